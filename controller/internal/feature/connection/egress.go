package connection

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// A way is how the pods of an end are reached in some of its namespaces.
type way struct {
	pods       metav1.LabelSelector
	tunnel     bool
	namespaces []string
}

// toPods gives the egress to an end of pods. Protected pods are left out here too: a fence may admit the source, as a
// notebook's proxy admits everyone, and then only the source's own wall stands between them. So the namespaces with
// such pods, and those behind a tunnel, get rules of their own. One rule serves all others, present and future.
func toPods(in *feature.Input, entry config.Connection) []model.EgressRule {
	var ways []way
	var apart []string
	for _, namespace := range model.Namespaces(in.Cluster, *entry.To.Namespaces) {
		fences := feature.Recall(in.Memo, namespace, fencesOf)
		pods := netpol.Unprotected(entry.To.Pods, fences, netpol.FenceOver(entry.To.Pods, fences))
		tunnel := tunnelled(namespace.Labels, entry)
		if !tunnel && len(pods.MatchExpressions) == len(entry.To.Pods.MatchExpressions) {
			continue
		}
		i := slices.IndexFunc(ways, func(w way) bool {
			return w.tunnel == tunnel && selector.String(w.pods) == selector.String(pods)
		})
		if i < 0 {
			i, ways = len(ways), append(ways, way{pods: pods, tunnel: tunnel})
		}
		ways[i].namespaces, apart = append(ways[i].namespaces, namespace.Name), append(apart, namespace.Name)
	}

	var rules []model.EgressRule
	add := func(namespaces, pods metav1.LabelSelector, ports []model.Port) {
		rules = append(rules, model.EgressRule{To: []model.Peer{model.PodsIn(namespaces, pods)}, Ports: ports})
	}
	if len(apart) == 0 {
		add(*entry.To.Namespaces, entry.To.Pods, entry.Ports)
	} else if rest := selector.Not(model.Named(apart...)); selector.Overlap(*entry.To.Namespaces, model.Selecting(rest)) {
		add(selector.And(*entry.To.Namespaces, model.Selecting(rest)), entry.To.Pods, entry.Ports)
	}
	for _, w := range ways {
		ports := entry.Ports
		if w.tunnel {
			ports = append(slices.Clip(ports), model.TCP(model.TunnelPort))
		}
		// The end's own selector stays, so that a namespace which leaves the tenant is shut at once.
		add(selector.And(*entry.To.Namespaces, model.Selecting(model.Named(w.namespaces...))), w.pods, ports)
	}
	return rules
}

// fencesOf gives none for a record that cannot be read. The fences themselves still stand there.
func fencesOf(namespace *corev1.Namespace) []model.AppliedFence {
	applied, _ := model.ParseApplied(namespace)
	return applied.Fences
}
