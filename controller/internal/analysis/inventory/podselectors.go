package inventory

import (
	"encoding/json"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A selectorUse is a selector of pods, and where it stands.
type selectorUse struct {
	metav1.LabelSelector
	by resource.Ref
	// namespace is that of the pods, or empty if they may be in any.
	namespace string
}

// valuesOf gives the values that the selector names for some labels.
func (u selectorUse) valuesOf(keys ...string) (values []string) {
	for _, key := range keys {
		if value, ok := u.MatchLabels[key]; ok {
			values = append(values, value)
		}
	}
	for _, r := range u.MatchExpressions {
		if slices.Contains(keys, r.Key) {
			values = append(values, r.Values...)
		}
	}
	return values
}

// podSelectors gives those of every Service and policy.
func podSelectors(cluster model.WholeCluster) iter.Seq[selectorUse] {
	return func(yield func(selectorUse) bool) {
		for _, kind := range append(tier.Kinds(), resource.Service, resource.NetworkPolicy) {
			for _, obj := range cluster.All(kind) {
				for _, use := range selectorsOf(obj) {
					if use.by = resource.RefTo(kind, obj); !yield(use) {
						return
					}
				}
			}
		}
	}
}

func selectorsOf(obj resource.Object) (uses []selectorUse) {
	switch obj := obj.(type) {
	case *corev1.Service:
		return []selectorUse{{LabelSelector: metav1.LabelSelector{MatchLabels: obj.Spec.Selector}, namespace: obj.Namespace}}
	case *networkingv1.NetworkPolicy:
		for _, peer := range append(model.PeersOf(obj), model.Peer{PodSelector: &obj.Spec.PodSelector}) {
			if peer.PodSelector != nil && peer.NamespaceSelector != nil {
				uses = append(uses, selectorUse{LabelSelector: *peer.PodSelector})
			} else if peer.PodSelector != nil {
				uses = append(uses, selectorUse{LabelSelector: *peer.PodSelector, namespace: obj.Namespace})
			}
		}
		return uses
	}
	return selectorsOfTier(obj)
}

func selectorsOfTier(obj resource.Object) (uses []selectorUse) {
	type peer struct {
		Pods struct{ PodSelector metav1.LabelSelector }
	}
	var policy struct {
		Spec struct {
			Subject         peer
			Ingress, Egress []struct{ From, To []peer }
		}
	}
	text, _ := json.Marshal(obj)
	_ = json.Unmarshal(text, &policy) // Tiers reports a malformed one.
	peers := []peer{policy.Spec.Subject}
	for _, rule := range slices.Concat(policy.Spec.Ingress, policy.Spec.Egress) {
		peers = append(append(peers, rule.From...), rule.To...)
	}
	for _, p := range peers {
		uses = append(uses, selectorUse{LabelSelector: p.Pods.PodSelector})
	}
	return uses
}

// selectorsOfConfig gives those that the daemon may put in its policies, and those of the nevers.
func selectorsOfConfig(cfg *config.Config) (uses []selectorUse) {
	add := func(pods *metav1.LabelSelector) {
		if pods != nil {
			uses = append(uses, selectorUse{LabelSelector: *pods})
		}
	}
	addRules := func(lists ...[]config.Rule) {
		for _, rule := range slices.Concat(lists...) {
			add(rule.To)
			for _, peer := range rule.Peers {
				add(peer.PodSelector)
			}
		}
	}
	addRules(cfg.Cluster.DNS, cfg.Cluster.APIServer, cfg.Notebooks.From)
	for _, profile := range cfg.Profiles {
		addRules(profile.Network.Ingress, profile.Network.Egress)
	}
	for _, tenant := range cfg.Tenants {
		addRules(tenant.Ingress, tenant.Egress)
	}
	for _, mesh := range cfg.Meshes {
		addRules(mesh.Ingress, mesh.Egress)
	}
	for _, stack := range cfg.Stacks {
		for _, broker := range stack.Brokers {
			add(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{broker.Pods}})
			addRules(broker.Clients)
		}
	}
	for _, entry := range slices.Concat(cfg.Connections.Allow, cfg.Connections.Never) {
		add(&entry.From.Pods)
		add(&entry.To.Pods)
	}
	return uses
}
