package allow

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Peers gives the ways to name some pods of the workloads in own, the plainest first. all has every workload of their
// namespace. The first way need not leave out those that are welcome.
func Peers(pods []inventory.Pod, own, all []*inventory.Workload, welcome func(inventory.End) bool) []Peer {
	var today, next, strangers, others []inventory.Pod
	for _, w := range own {
		// A template lacks what only today's pods have, such as the name of a Job.
		today, next = append(today, w.Pods...), append(next, w.Template)
	}
	for _, w := range all {
		if slices.Contains(own, w) {
			continue
		}
		if others = append(others, w.Template); !welcome(w.End()) {
			strangers = append(strangers, w.Template)
		}
	}
	named := Peer{Namespace: own[0].Namespace}
	exact := named
	named.Pods.MatchLabels = inventory.NamingLabels(slices.Concat(today, next), strangers)
	exact.Pods = only(slices.Concat(pods, next), others)
	// Pods with no labels are told apart only by those that they lack.
	if len(named.Pods.MatchLabels) == 0 || named.String() == exact.String() {
		return []Peer{exact}
	}
	return []Peer{named, exact}
}

// only selects pods by all their lasting labels, and by the absence of a label that another pod has beyond those.
func only(pods, others []inventory.Pod) metav1.LabelSelector {
	sel := metav1.LabelSelector{MatchLabels: inventory.LastingLabels(pods)}
	for _, other := range others {
		for _, key := range slices.Sorted(maps.Keys(inventory.LastingLabels([]inventory.Pod{other}))) {
			has := func(pod inventory.Pod) bool { return k8slabels.Set(pod.Labels).Has(key) }
			if selector.Matches(sel, other.Labels) && !slices.ContainsFunc(pods, has) {
				sel.MatchExpressions = append(sel.MatchExpressions,
					metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpDoesNotExist})
			}
		}
	}
	return sel
}
