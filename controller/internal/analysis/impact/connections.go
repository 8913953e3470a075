// Package impact works out what a change does to what runs in a cluster. It touches no client.
//
// No step compares all pairs of workloads. The workloads of a namespace that no policy tells apart form a class, and a
// partition says which pairs of classes stand for the others: one within each namespace, and one across them.
package impact

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// State is what decides who reaches whom. A NetworkPolicy that a change leaves alone is the same pointer before and
// after it.
type State struct {
	Namespaces []*corev1.Namespace
	// Policies are well formed, and sorted by name within a namespace.
	Policies []*networkingv1.NetworkPolicy
	// Network has those, and the tiers.
	Network *reach.Network
}

// Workload is the pods of one controller, or one bare pod.
type Workload struct {
	Name string
	// End has no name: it stands for any of the pods.
	End reach.Endpoint
}

// Landmark is an end that is no workload, such as the internet.
type Landmark struct {
	Name string
	// Targets are where it is called, and Sources where it calls from.
	Targets []Target
	Sources []reach.Endpoint
}

// Target is an end, with the ports on which it is of use.
type Target struct {
	End   reach.Endpoint
	Ports reach.PortSet
}

// Change is two states of one cluster.
type Change struct{ states [2]State }

// The indexes of what is kept for both states.
const (
	before = iota
	after
)

// Compare returns the change from one state to another.
func Compare(old, next State) *Change { return &Change{[2]State{old, next}} }

// A delta is what becomes of the connections from one end to another.
type delta struct{ cut, opened reach.PortSet }

func (c *Change) delta(from, to reach.Endpoint) delta {
	old, next := c.states[before].Network.Ports(from, to), c.states[after].Network.Ports(from, to)
	if old.Equal(next) {
		return delta{}
	}
	return delta{cut: old.Subtract(next), opened: next.Subtract(old)}
}

func (s delta) none() bool { return s.cut.IsEmpty() && s.opened.IsEmpty() }

// with adds the part of another delta that is on the given ports.
func (s delta) with(other delta, ports reach.PortSet) delta {
	return delta{s.cut.Union(other.cut.Intersect(ports)), s.opened.Union(other.opened.Intersect(ports))}
}

// routed is delta for ends that have an address family in common, or may have. Others have no connection to lose.
func (c *Change) routed(from, to reach.Endpoint) delta {
	shared := len(from.IPs) == 0 || len(to.IPs) == 0 || slices.ContainsFunc(from.IPs, func(a netip.Addr) bool {
		return slices.ContainsFunc(to.IPs, func(b netip.Addr) bool { return a.Is4() == b.Is4() })
	})
	if !shared {
		return delta{}
	}
	return c.delta(from, to)
}

// deciders returns the rules of the tiers that decide some of the ports between two ends, before or after the change.
func (c *Change) deciders(from, to reach.Endpoint, ports reach.PortSet) (rules []reach.TierRule) {
	for _, state := range c.states {
		for _, r := range state.Network.Rulings(from, to) {
			if !r.Ports.Intersect(ports).IsEmpty() {
				rules = append(rules, r.TierRule)
			}
		}
	}
	return rules
}

// PodKeys returns, sorted, the keys of the pod labels that some policy looks at.
func (c *Change) PodKeys() []string {
	keys := sets.New[string]()
	add := func(pods *metav1.LabelSelector) {
		for _, r := range selector.Requirements(ptr.Deref(pods, metav1.LabelSelector{})) {
			keys.Insert(r.Key)
		}
	}
	for _, policy := range slices.Concat(c.states[before].Policies, c.states[after].Policies) {
		add(&policy.Spec.PodSelector)
		for _, peer := range model.PeersOf(policy) {
			add(peer.PodSelector)
		}
	}
	for _, state := range c.states {
		for _, namespace := range state.Namespaces {
			for _, rule := range state.Network.TierRulesIn(namespace.Name) {
				add(&rule.Pods)
				for _, peer := range rule.Peers {
					add(peer.PodSelector)
				}
			}
		}
	}
	return sets.List(keys)
}

// Connections returns what is cut and opened. If focus names namespaces, one end is in one of them.
func (c *Change) Connections(workloads []Workload, landmarks []Landmark, focus []string) []Connection {
	return c.summarise(c.scan(workloads, landmarks, focus, narrowLimit))
}
