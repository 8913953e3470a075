package reach

import (
	"errors"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// ErrUndecided means that a [Search] spent its budget before it had an answer.
var ErrUndecided = errors.New("the policies are too complex to decide it within the budget")

// Group is every pod that could exist with some labels in one namespace, or else some hosts outside the cluster.
type Group struct {
	// Namespace is empty for hosts.
	Namespace string
	Pods      metav1.LabelSelector
	// Addresses, less Except, are those that a member may have. With none, no ipBlock matches it.
	Addresses, Except []netip.Prefix
}

// Question asks for a connection between two groups.
type Question struct {
	From, To Group
	// Ports are as in a rule, so none means all. A pod may give any name to any port.
	Ports []networkingv1.NetworkPolicyPort
	// Only, if set, asks about that direction alone, so that the other end's policies are not read.
	Only networkingv1.PolicyType
}

// Connection is an answer to a Question.
type Connection struct {
	From, To Endpoint
	Port     Port
	// Verdict is that of [Network.Check], unless only one direction was asked about. It refuses the connection if that
	// is allowed only should a host be one of the nodes or domains that a tier's rule names.
	Verdict Verdict
}

// Search asks about all the pods that could exist, where a [Network] asks about given ones. It is for one goroutine.
type Search struct {
	labels   func(namespace string) map[string]string
	policies func(namespace string) []*networkingv1.NetworkPolicy
	// network holds the namespaces that have been met, and read names those of them that have their policies.
	network *Network
	read    map[string]bool
}

// NewSearch returns a search that calls each function at most once for a namespace, and only when it must.
func NewSearch(
	labels func(namespace string) map[string]string, policies func(namespace string) []*networkingv1.NetworkPolicy,
	tiers []*ClusterPolicy,
) *Search {
	return &Search{labels: labels, policies: policies, network: New(nil, nil).WithTiers(tiers), read: map[string]bool{}}
}

// Find returns a connection that s allows and that each of refusing does not, or nil if there is none. The same
// question has the same answer. The work is taken from the budget, in the units of [Baseline.Compare].
func (s *Search) Find(q Question, budget *int, refusing ...*Search) (*Connection, error) {
	b := (*selector.Budget)(budget)
	goal := s.goal(&q, b, refusing)
	if goal.False() {
		return nil, nil
	}
	bounds, err := q.bounds()
	if err != nil {
		return nil, err
	}
	solution := b.Solve(selector.All(goal, bounds))
	switch {
	case *b < 0:
		return nil, ErrUndecided
	case solution == nil:
		return nil, nil
	}
	found := q.example(solution)
	if q.Only == "" {
		found.Verdict = s.network.Check(found.From, found.To, found.Port)
	}
	return found, nil
}

func (s *Search) goal(q *Question, budget *selector.Budget, refusing []*Search) selector.Formula {
	out, in := s.allows(q, egress, budget), s.allows(q, ingress, budget)
	goal := selector.All(out, in)
	if goal.False() {
		return goal
	}
	for i, other := range refusing {
		keptIn, keptOut := other.allows(q, egress, budget).Not(), other.allows(q, ingress, budget).Not()
		if i == 0 {
			// With a case for each direction, a rule that both networks have is dismissed as soon as it is tried.
			goal = selector.Any(selector.All(out, in, keptIn), selector.All(in, out, keptOut))
		} else {
			goal = selector.All(goal, selector.Any(keptIn, keptOut))
		}
	}
	return goal
}

// allows gives the condition on which one end lets a connection pass.
func (s *Search) allows(q *Question, direction networkingv1.PolicyType, budget *selector.Budget) selector.Formula {
	c := condition{direction: direction, budget: budget, own: s.member(source, &q.From), other: s.member(target, &q.To)}
	if c.named = q.To.Namespace != ""; direction == ingress {
		c.own, c.other = c.other, c.own
	}
	name := c.own.Namespace
	if name == "" || q.Only != "" && q.Only != direction {
		return selector.All()
	}
	ns := s.network.namespaces[name]
	if !s.read[name] {
		ns.sources, s.read[name] = s.policies(name), true
	}
	return c.under(s.network.admin, c.byPolicies(ns.policies(), s.network.baseline))
}

func (s *Search) member(key string, g *Group) member {
	m := member{Group: g, key: key}
	if name := g.Namespace; name != "" {
		if s.network.namespaces[name] == nil {
			s.network.namespaces[name] = newNamespace(name, s.labels(name))
		}
		m.namespace = s.network.namespaces[name].labels
	}
	return m
}

// bounds gives the condition on which a connection is one of those that q asks about.
func (q *Question) bounds() (selector.Formula, error) {
	var ps parser
	asked := ps.rule(nil, q.Ports, "question", 0)
	from, to := member{Group: &q.From, key: source}, member{Group: &q.To, key: target}
	family := selector.All()
	if len(from.Addresses) > 0 && len(to.Addresses) > 0 {
		v4, v6 := netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)
		family = selector.Any(selector.All(from.in(v4), to.in(v4)), selector.All(from.in(v6), to.in(v6)))
	}
	return selector.All(onPorts(asked.ports, q.To.Namespace != ""), family, from.bounds(), to.bounds()),
		errors.Join(ps.errs...)
}

// usualPort is the example wherever it will do.
const usualPort = 80

func (q *Question) example(solution *selector.Solution) *Connection {
	port := Port{Number: usualPort, Protocol: corev1.ProtocolTCP}
	if span := solution.Span(portKey); !span.Contains(portValue(port.Protocol, port.Number)) {
		port = Port{Protocol: protocols()[span.From[0]], Number: int32(span.From[1])<<8 | int32(span.From[2])}
	}
	c := &Connection{From: q.From.example(source, solution), To: q.To.example(target, solution), Port: port}
	for _, name := range slices.Sorted(maps.Keys(solution.Labels(portName))) {
		c.To.Ports = append(c.To.Ports, corev1.ContainerPort{Name: name, ContainerPort: port.Number, Protocol: port.Protocol})
	}
	return c
}

func (g *Group) example(key string, solution *selector.Solution) Endpoint {
	end := Endpoint{Namespace: g.Namespace, Labels: solution.Labels(key)}
	if span := solution.Span(key); len(g.Addresses) > 0 {
		addr, _ := netip.AddrFromSlice([]byte(span.From[1:]))
		// The first address of a range looks like the range itself.
		if next := addr.Next(); next.IsValid() && span.Contains(addressValue(next)) {
			addr = next
		}
		end.IPs = []netip.Addr{addr}
	}
	return end
}
