// Package impact works out what a change does to what runs in a cluster. It touches no client.
//
// No step compares all pairs of workloads. The workloads of a namespace that no policy tells apart form a class. A
// peer that matches in few namespaces ties the classes that name it to those that it matches, and tied classes are
// judged pair by pair. Between all others only the broad peers count, and the classes that those do not tell apart
// form a crowd, which is judged once.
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

// State is what decides who reaches whom. What a change leaves alone is the same pointer before and after it.
type State struct {
	Namespaces []*corev1.Namespace
	// Policies are well formed, and sorted by name within a namespace.
	Policies []*networkingv1.NetworkPolicy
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
		reach.New(old.Namespaces, old.Policies), reach.New(next.Namespaces, next.Policies),
	}}
}

// A shift is what becomes of the connections from one end to another.
type shift struct{ cut, opened reach.PortSet }

func (c *Change) shift(from, to reach.Endpoint) shift {
	old, next := c.networks[before].Ports(from, to), c.networks[after].Ports(from, to)
	if old.Equal(next) {
		return shift{}
	}
	return shift{cut: old.Subtract(next), opened: next.Subtract(old)}
}

func (s shift) none() bool { return s.cut.IsEmpty() && s.opened.IsEmpty() }

// with adds the part of another shift that is on the given ports.
func (s shift) with(other shift, ports reach.PortSet) shift {
	return shift{s.cut.Union(other.cut.Intersect(ports)), s.opened.Union(other.opened.Intersect(ports))}
}

// routed is shift for ends that have an address family in common, or may have. Others have no connection to lose.
func (c *Change) routed(from, to reach.Endpoint) shift {
	shared := len(from.IPs) == 0 || len(to.IPs) == 0 || slices.ContainsFunc(from.IPs, func(a netip.Addr) bool {
		return slices.ContainsFunc(to.IPs, func(b netip.Addr) bool { return a.Is4() == b.Is4() })
	})
	if !shared {
		return shift{}
	}
	return c.shift(from, to)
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
	return sets.List(keys)
}

// Connections returns what is cut and opened. If focus names namespaces, one end is in one of them.
func (c *Change) Connections(workloads []Workload, landmarks []Landmark, focus []string) []Connection {
	return c.survey(workloads, landmarks, focus, narrowLimit).summarise()
}

// A survey collects the shifts of the near classes.
type survey struct {
	*Change
	crowds []*crowd
	// judged holds the shifts between classes of different namespaces, by their kinds or by their crowds.
	judged   map[[2]int]shift
	findings []finding
}

// A finding is a shift between a near class and a landmark, another class, or a crowd less the classes tied to it.
type finding struct {
	shift
	near    *class
	inbound bool

	landmark string
	far      *class
	crowd    *crowd
	// size counts the workloads at the far end.
	size int
}

func (c *Change) survey(workloads []Workload, landmarks []Landmark, focus []string, limit int) *survey {
	s := &survey{Change: c, judged: map[[2]int]shift{}}
	places := placesOf(c.states)
	if !slices.ContainsFunc(slices.Collect(maps.Values(places)), func(p *place) bool { return p.changed }) {
		return s
	}
	classes := classify(places, workloads)
	for _, class := range classes {
		class.near = slices.Contains(focus, class.place.name) || len(focus) == 0 && class.place.changed
	}
	s.crowds = gather(classes, limit)
	// DNS runs in a namespace, and a change there concerns everyone.
	moved := slices.ContainsFunc(landmarks, func(l Landmark) bool {
		return slices.ContainsFunc(l.Targets, func(t Target) bool {
			return places[t.End.Namespace] != nil && places[t.End.Namespace].changed
		})
	})
	for _, class := range classes {
		if class.near || moved && len(focus) == 0 {
			s.judgeLandmarks(class, landmarks)
		}
		if class.near {
			s.judgeNeighbours(class)
			s.judgeStrangers(class)
		}
	}
	return s
}

func (s *survey) note(f finding) {
	if !f.none() {
		s.findings = append(s.findings, f)
	}
}

func (s *survey) judgeLandmarks(near *class, landmarks []Landmark) {
	for _, landmark := range landmarks {
		var out, in shift
		for _, target := range landmark.Targets {
			out = out.with(s.routed(near.end, target.End), target.Ports)
		}
		for _, source := range landmark.Sources {
			in = in.with(s.routed(source, near.end), reach.AllPorts())
		}
		s.note(finding{shift: out, near: near, landmark: landmark.Name})
		s.note(finding{shift: in, near: near, landmark: landmark.Name, inbound: true})
	}
}

// judgeNeighbours covers the class's own namespace. The class is one of them: a workload's pods call each other.
func (s *survey) judgeNeighbours(near *class) {
	if !near.place.changed {
		return
	}
	for _, far := range near.place.classes {
		s.note(finding{shift: s.shift(near.end, far.end), near: near, far: far, size: len(far.members)})
	}
}

// judgeStrangers covers the other namespaces. A pair of near classes is left to its source.
func (s *survey) judgeStrangers(near *class) {
	apart := map[*crowd]int{}
	for _, far := range near.place.classes {
		apart[far.crowd] += len(far.members)
	}
	for _, far := range near.tied {
		apart[far.crowd] += len(far.members)
		s.judgeBothWays(finding{near: near, far: far, size: len(far.members)}, far, near.kind, far.kind)
	}
	for _, crowd := range s.crowds {
		if size := crowd.size - apart[crowd]; size > 0 {
			s.judgeBothWays(finding{near: near, crowd: crowd, size: size}, crowd.stranger(near), near.crowd.id, crowd.id)
		}
	}
}

func (s *survey) judgeBothWays(f finding, far *class, nearID, farID int) {
	f.shift = s.judge(f.near, far, [2]int{nearID, farID})
	s.note(f)
	if !far.near {
		f.shift, f.inbound = s.judge(far, f.near, [2]int{farID, nearID}), true
		s.note(f)
	}
}

func (s *survey) judge(from, to *class, key [2]int) shift {
	found, ok := s.judged[key]
	if !ok {
		found = s.shift(from.end, to.end)
		s.judged[key] = found
	}
	return found
}
