package evidence

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// A labelIndex finds things by their labels and their namespaces' labels. It looks only at those that meet the rarest
// requirement, so a question from each namespace does not cost a pass over all the others.
type labelIndex[T any] struct {
	finder  *finder
	entries []labelled[T]
	byTerm  map[labelTerm][]int
}

type labelled[T any] struct {
	item                    T
	labels, namespaceLabels map[string]string
}

// A labelTerm is a label with one value, or with any.
type labelTerm struct {
	ofNamespace, anyValue bool
	key, value            string
}

func newLabelIndex[T any](f *finder) *labelIndex[T] {
	return &labelIndex[T]{finder: f, byTerm: map[labelTerm][]int{}}
}

func indexObjects[P metav1.Object](f *finder, objects []P) *labelIndex[P] {
	index := newLabelIndex[P](f)
	for _, obj := range objects {
		index.add(obj, obj.GetNamespace(), obj.GetLabels())
	}
	return index
}

func (x *labelIndex[T]) add(item T, namespace string, labels map[string]string) {
	entry := labelled[T]{item, labels, x.finder.namespaceLabels(namespace)}
	note := func(ofNamespace bool, labels map[string]string) {
		for key, value := range labels {
			for _, term := range []labelTerm{{ofNamespace, false, key, value}, {ofNamespace, true, key, ""}} {
				x.byTerm[term] = append(x.byTerm[term], len(x.entries))
			}
		}
	}
	note(false, entry.labels)
	note(true, entry.namespaceLabels)
	x.byTerm[labelTerm{}] = append(x.byTerm[labelTerm{}], len(x.entries))
	x.entries = append(x.entries, entry)
}

// find gives what both selectors match, in the order in which it was added.
func (x *labelIndex[T]) find(namespaces, own metav1.LabelSelector) (items []T) {
	rarest, fewest := [][]int{x.byTerm[labelTerm{}]}, len(x.entries)
	narrow := func(ofNamespace bool, sel metav1.LabelSelector) {
		for _, r := range selector.Requirements(sel) {
			if lists, count := x.meeting(ofNamespace, r); count < fewest {
				rarest, fewest = lists, count
			}
		}
	}
	narrow(true, namespaces)
	narrow(false, own)
	candidates := slices.Concat(rarest...)
	slices.Sort(candidates)
	for _, i := range slices.Compact(candidates) {
		if e := x.entries[i]; selector.Matches(own, e.labels) && selector.Matches(namespaces, e.namespaceLabels) {
			items = append(items, e.item)
		}
	}
	return items
}

// meeting gives lists that hold every entry which meets a requirement, and their total length.
func (x *labelIndex[T]) meeting(ofNamespace bool, r metav1.LabelSelectorRequirement) (lists [][]int, count int) {
	switch r.Operator {
	case metav1.LabelSelectorOpIn:
		for _, value := range r.Values {
			list := x.byTerm[labelTerm{ofNamespace, false, r.Key, value}]
			lists, count = append(lists, list), count+len(list)
		}
		return lists, count
	case metav1.LabelSelectorOpExists:
		list := x.byTerm[labelTerm{ofNamespace, true, r.Key, ""}]
		return [][]int{list}, len(list)
	}
	return nil, len(x.entries)
}

// A podIndex is a labelIndex of every workload's Ends.
type podIndex struct{ pods *labelIndex[Party] }

func (f *finder) indexPods() podIndex {
	index := newLabelIndex[Party](f)
	for _, w := range f.everyWorkload() {
		for i, pod := range w.Ends() {
			index.add(podsOf(w, w.Ends()[i:i+1]...), w.Namespace, pod.Labels)
		}
	}
	return podIndex{index}
}

// find gives one Party for each workload with pods that match.
func (x podIndex) find(namespaces, pods metav1.LabelSelector) (parties []Party) {
	for _, one := range x.pods.find(namespaces, pods) {
		if last := len(parties) - 1; last >= 0 && parties[last].Workload == one.Workload {
			parties[last].Pods = append(parties[last].Pods, one.Pods...)
		} else {
			parties = append(parties, one)
		}
	}
	return parties
}

// everyWorkload gives the workloads in the order of their namespaces.
func (f *finder) everyWorkload() (all []*inventory.Workload) {
	for _, namespace := range slices.Sorted(maps.Keys(f.workloads)) {
		all = append(all, f.workloads[namespace]...)
	}
	return all
}

func (f *finder) namespaceLabels(name string) map[string]string {
	if namespace := f.Objects.Namespace(name); namespace != nil {
		return namespace.Labels
	}
	return map[string]string{corev1.LabelMetadataName: name}
}

// inNamespaces selects namespaces by name.
func inNamespaces(names ...string) metav1.LabelSelector {
	return metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{selector.In(corev1.LabelMetadataName, names...)},
	}
}

func withLabels(labels map[string]string) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: labels}
}
