package selector_test

import (
	"slices"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

func indexOf(all []metav1.LabelSelector) selector.Index[int] {
	items := make([]int, len(all))
	for i := range items {
		items[i] = i
	}
	return selector.NewIndex(items, func(i int) metav1.LabelSelector { return all[i] })
}

func TestIndexFindsEveryMatchOnceAndInOrder(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		all, set := rapid.SliceOfN(selectors(), 6, 14).Draw(t, "selectors"), rapid.SampledFrom(sets).Draw(t, "labels")
		index, misses := indexOf(all), func(i int) bool { return !selector.Matches(all[i], set) }
		got := slices.DeleteFunc(slices.Clone(index.Candidates(set)), misses)
		if want := slices.DeleteFunc(slices.Clone(index.Items()), misses); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestIndexGoesByTheLabelThatTellsItemsApart(t *testing.T) {
	var all []metav1.LabelSelector
	for i := range 100 {
		all = append(all, metav1.LabelSelector{MatchLabels: map[string]string{"app": "shop", "part": strconv.Itoa(i)}})
	}
	if got := indexOf(all).Candidates(all[7].MatchLabels); !slices.Equal(got, []int{7}) {
		t.Errorf("the candidates are %v, want only 7", got)
	}
}
