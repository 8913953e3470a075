package selector

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// fewItems is how many items are tried faster than they are looked up.
const fewItems = 8

type label struct{ key, value string }

// An Index finds the items whose selectors may match some labels, without trying them all.
type Index[T any] struct {
	items []T
	// byLabel holds each item under a label that it requires, and unanchored those that require none.
	byLabel    map[label][]int
	unanchored []int
}

// NewIndex files each item under the requirement that the fewest other items share. It keeps the slice.
func NewIndex[T any](items []T, selectorOf func(T) metav1.LabelSelector) Index[T] {
	x := Index[T]{items: items}
	if len(items) <= fewItems {
		return x
	}
	x.byLabel = map[label][]int{}
	choices, frequency := make([][][]label, len(items)), map[label]int{}
	for i, item := range items {
		choices[i] = anchors(selectorOf(item))
		for _, l := range slices.Concat(choices[i]...) {
			frequency[l]++
		}
	}
	shared := func(choice []label) (n int) {
		for _, l := range choice {
			n += frequency[l]
		}
		return n
	}
	for i := range items {
		if len(choices[i]) == 0 {
			x.unanchored = append(x.unanchored, i)
			continue
		}
		for _, l := range slices.MinFunc(choices[i], func(a, b []label) int { return cmp.Compare(shared(a), shared(b)) }) {
			x.byLabel[l] = append(x.byLabel[l], i)
		}
	}
	return x
}

// anchors gives lists of labels. Whatever the selector matches has one label of each.
func anchors(sel metav1.LabelSelector) (choices [][]label) {
	for _, r := range Requirements(sel) {
		if r.Operator == metav1.LabelSelectorOpIn {
			oneOf := make([]label, len(r.Values))
			for i, value := range r.Values {
				oneOf[i] = label{r.Key, value}
			}
			choices = append(choices, oneOf)
		}
	}
	return choices
}

// Items returns all of them, which must not be changed.
func (x Index[T]) Items() []T { return x.items }

// Candidates returns, in their order, the items that match the labels, and some that do not. They must not be changed.
func (x Index[T]) Candidates(labels map[string]string) []T {
	if x.byLabel == nil {
		return x.items
	}
	found := slices.Clone(x.unanchored)
	for key, value := range labels {
		found = append(found, x.byLabel[label{key, value}]...)
	}
	slices.Sort(found)
	items := make([]T, 0, len(found))
	for _, i := range slices.Compact(found) {
		items = append(items, x.items[i])
	}
	return items
}
