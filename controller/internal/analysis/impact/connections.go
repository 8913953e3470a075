// Package impact works out what a change does to what runs in a cluster. It touches no client.
//
// No step compares all pairs of workloads. The workloads of a namespace that no policy tells apart form a class. A
// peer that matches in few namespaces ties the classes that name it to those that it matches, and tied classes are
// judged pair by pair. Between all others only the broad peers count, and the classes that those do not tell apart
// form a group, which is judged once.
package impact

import (
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// State is what decides who reaches whom. A NetworkPolicy that a change leaves alone is the same pointer before and
// after it.
type State struct {
	Namespaces []*corev1.Namespace
	// Policies are well formed, and sorted by name within a namespace.
	Policies []*networkingv1.NetworkPolicy
	Tiers    []*reach.ClusterPolicy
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
type Change struct {
	states   [2]State
	networks [2]*reach.Network
}

// The indexes of what is kept for both states.
const (
	before = iota
	after
)

// Compare returns the change from one state to another.
func Compare(old, next State) *Change {
	return &Change{states: [2]State{old, next}, networks: [2]*reach.Network{
		reach.New(old.Namespaces, old.Policies).WithTiers(old.Tiers),
		reach.New(next.Namespaces, next.Policies).WithTiers(next.Tiers),
	}}
}

// A delta is what becomes of the connections from one end to another.
type delta struct{ cut, opened reach.PortSet }

func (c *Change) delta(from, to reach.Endpoint) delta {
	old, next := c.networks[before].Ports(from, to), c.networks[after].Ports(from, to)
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
	for side, network := range c.networks {
		if len(c.states[side].Tiers) == 0 {
			continue
		}
		for _, r := range network.Rulings(from, to) {
			if !r.Ports.Intersect(ports).IsEmpty() {
				rules = append(rules, r.TierRule)
			}
		}
	}
	return rules
}

// Cut returns the ports on which from reaches to before the change, and not after it.
func (c *Change) Cut(from, to reach.Endpoint) reach.PortSet { return c.routed(from, to).cut }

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
		for _, rule := range policy.Spec.Ingress {
			for _, peer := range rule.From {
				add(peer.PodSelector)
			}
		}
		for _, rule := range policy.Spec.Egress {
			for _, peer := range rule.To {
				add(peer.PodSelector)
			}
		}
	}
	for side, state := range c.states {
		for _, namespace := range state.Namespaces {
			for _, rule := range c.networks[side].TierRulesIn(namespace.Name) {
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
	return c.scan(workloads, landmarks, focus, narrowLimit).summarise()
}

// A scan collects the deltas of the near classes.
type scan struct {
	*Change
	groups []*group
	// judged holds the deltas between classes of different namespaces, by their signatures or by their groups.
	judged   map[[2]int]delta
	findings []finding
}

// A finding is a delta between a near class and a landmark, another class, or a group less the classes tied to it.
type finding struct {
	delta
	near    *class
	inbound bool

	landmark *Landmark
	far      *class
	group    *group
	// size counts the workloads at the far end.
	size int
}

// farEnds gives ends that stand for the far end.
func (f finding) farEnds() (ends []reach.Endpoint) {
	switch {
	case f.far != nil:
		return []reach.Endpoint{f.far.end}
	case f.group != nil:
		return []reach.Endpoint{f.group.firstUntied(f.near).end}
	case f.inbound:
		return f.landmark.Sources
	}
	for _, target := range f.landmark.Targets {
		ends = append(ends, target.End)
	}
	return ends
}

func (c *Change) scan(workloads []Workload, landmarks []Landmark, focus []string, limit int) *scan {
	s := &scan{Change: c, judged: map[[2]int]delta{}}
	namespaces := c.namespaces(workloads)
	if !slices.ContainsFunc(slices.Collect(maps.Values(namespaces)), func(ns *namespace) bool { return ns.changed }) {
		return s
	}
	classes := classify(namespaces, workloads)
	for _, class := range classes {
		class.near = slices.Contains(focus, class.namespace.name) || len(focus) == 0 && class.namespace.changed
	}
	s.groups = groupClasses(classes, limit)
	// DNS runs in a namespace, and a change there concerns everyone.
	moved := slices.ContainsFunc(landmarks, func(l Landmark) bool {
		return slices.ContainsFunc(l.Targets, func(t Target) bool {
			return namespaces[t.End.Namespace] != nil && namespaces[t.End.Namespace].changed
		})
	})
	for _, class := range classes {
		if class.near || moved && len(focus) == 0 {
			s.judgeLandmarks(class, landmarks)
		}
		if class.near {
			s.judgeOwnNamespace(class)
			s.judgeOtherNamespaces(class)
		}
	}
	return s
}

func (s *scan) note(f finding) {
	if !f.none() {
		s.findings = append(s.findings, f)
	}
}

func (s *scan) judgeLandmarks(near *class, landmarks []Landmark) {
	for i, landmark := range landmarks {
		var out, in delta
		for _, target := range landmark.Targets {
			out = out.with(s.routed(near.end, target.End), target.Ports)
		}
		for _, source := range landmark.Sources {
			in = in.with(s.routed(source, near.end), reach.AllPorts())
		}
		s.note(finding{delta: out, near: near, landmark: &landmarks[i]})
		s.note(finding{delta: in, near: near, landmark: &landmarks[i], inbound: true})
	}
}

// judgeOwnNamespace covers the class's own namespace. The class is one of them: a workload's pods call each other.
func (s *scan) judgeOwnNamespace(near *class) {
	if !near.namespace.changed {
		return
	}
	for _, far := range near.namespace.classes {
		s.note(finding{delta: s.delta(near.end, far.end), near: near, far: far, size: len(far.members)})
	}
}

// judgeOtherNamespaces covers the other namespaces. A pair of near classes is left to its source.
func (s *scan) judgeOtherNamespaces(near *class) {
	apart := map[*group]int{}
	for _, far := range near.namespace.classes {
		apart[far.group] += len(far.members)
	}
	for _, far := range near.tied {
		apart[far.group] += len(far.members)
		s.judgeBothWays(finding{near: near, far: far, size: len(far.members)}, far, near.signature, far.signature)
	}
	for _, group := range s.groups {
		if size := group.size - apart[group]; size > 0 {
			s.judgeBothWays(finding{near: near, group: group, size: size}, group.firstUntied(near), near.group.id, group.id)
		}
	}
}

func (s *scan) judgeBothWays(f finding, far *class, nearID, farID int) {
	f.delta = s.judge(f.near, far, [2]int{nearID, farID})
	s.note(f)
	if !far.near {
		f.delta, f.inbound = s.judge(far, f.near, [2]int{farID, nearID}), true
		s.note(f)
	}
}

func (s *scan) judge(from, to *class, key [2]int) delta {
	found, ok := s.judged[key]
	if !ok {
		found = s.delta(from.end, to.end)
		s.judged[key] = found
	}
	return found
}
