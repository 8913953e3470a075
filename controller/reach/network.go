// Package reach evaluates Kubernetes NetworkPolicies, and the cluster-scoped tiers above and below them, with no
// cluster. A [Network] says who may connect to whom, and which rule decides. [Excess] compares policies with each
// other, for all the pods that there could ever be.
//
// Objects may come from files: the API server's defaults are applied here, and a policy that it would refuse allows
// nothing. What the API leaves to the network plugin is not modelled: host-network pods, traffic from a pod's own
// node, and address translation.
package reach

import (
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const (
	ingress = networkingv1.PolicyTypeIngress
	egress  = networkingv1.PolicyTypeEgress
)

// Endpoint is one end of a connection: a pod, real or hypothetical, or a host outside the cluster.
type Endpoint struct {
	// Namespace is empty for a host outside the cluster.
	Namespace string
	// Name is the pod's. Ends with the same namespace and name are one pod, which always reaches itself, so leave it
	// empty for "some pod with these labels".
	Name   string
	Labels map[string]string
	// IPs are what an ipBlock is matched against. An end with none matches no ipBlock.
	IPs []netip.Addr
	// Ports are those of the pod's containers. They give port names their meaning when this end is the destination.
	Ports []corev1.ContainerPort
}

// Verdict is the answer of both ends to a connection.
type Verdict struct {
	Egress  Decision `json:"egress"`  // the source's
	Ingress Decision `json:"ingress"` // the destination's
}

// Allowed reports whether the connection may be made, which needs both ends to allow it.
func (v Verdict) Allowed() bool { return v.Egress.Allowed && v.Ingress.Allowed }

// Decision is the answer of one end. The NetworkPolicies that it names are in that end's namespace.
type Decision struct {
	// Allowed is true when a pod calls itself. Otherwise DecidedBy settles it, if set. Otherwise it is true when the
	// end is not isolated, or when a rule allows the connection.
	Allowed bool `json:"allowed"`
	// Isolated is true when a NetworkPolicy selects this end in this direction. IsolatedBy names them all, sorted.
	Isolated   bool     `json:"isolated"`
	IsolatedBy []string `json:"isolatedBy,omitempty"`
	// Policy is the first policy, by name, that allows the connection, or empty. When it is set, Rule is the index of
	// the first rule that does, in its spec.ingress or spec.egress.
	Policy string `json:"policy,omitempty"`
	Rule   int    `json:"rule"`
	// DecidedBy is the rule of a tier that has the last word, if any has. Policy is then empty.
	DecidedBy *TierRule `json:"decidedBy,omitempty"`
	// PassedBy are the rules that left the decision to the next tier: at most one of each tier.
	PassedBy []TierRule `json:"passedBy,omitempty"`
}

// Network is a set of namespaces and their policies. It is safe for concurrent use.
type Network struct {
	namespaces      map[string]*namespace
	admin, baseline tier
}

type namespace struct {
	labels  map[string]string
	sources []*networkingv1.NetworkPolicy

	// Policies are parsed on first use: one question about a large cluster reads two namespaces.
	once   sync.Once
	parsed selector.Index[*policy]
}

// New returns the network of the given objects, which it keeps and which must not change afterwards. A namespace that
// is not given has no label but its name.
func New(namespaces []*corev1.Namespace, policies []*networkingv1.NetworkPolicy) *Network {
	n := &Network{namespaces: make(map[string]*namespace, len(namespaces))}
	for _, ns := range namespaces {
		n.namespaces[ns.Name] = newNamespace(ns.Name, ns.Labels)
	}
	for _, np := range policies {
		name := namespaceOf(np)
		ns := n.lookup(name)
		ns.sources = append(ns.sources, np)
		n.namespaces[name] = ns
	}
	return n
}

func newNamespace(name string, labels map[string]string) *namespace {
	// API: the server sets this label on every namespace, over whatever the manifest says.
	if labels[corev1.LabelMetadataName] != name {
		named := make(map[string]string, len(labels)+1)
		maps.Copy(named, labels)
		named[corev1.LabelMetadataName] = name
		labels = named
	}
	return &namespace{labels: labels}
}

func (n *Network) lookup(name string) *namespace {
	if ns, ok := n.namespaces[name]; ok {
		return ns
	}
	return newNamespace(name, nil)
}

// index has the policies in order of name.
func (ns *namespace) index() selector.Index[*policy] {
	ns.once.Do(func() {
		parsed := make([]*policy, len(ns.sources))
		for i, np := range ns.sources {
			parsed[i] = parse(np)
		}
		slices.SortStableFunc(parsed, func(a, b *policy) int { return strings.Compare(a.name, b.name) })
		ns.parsed = selector.NewIndex(parsed, func(p *policy) metav1.LabelSelector { return p.pods })
	})
	return ns.parsed
}

func (ns *namespace) policies() []*policy { return ns.index().Items() }

// Check evaluates a connection to one port. Between dual-stack ends it is allowed when both allow it over the same
// address family. When no family does, the verdict is that of the first one that one end allows, if any.
func (n *Network) Check(from, to Endpoint, port Port) Verdict {
	var best Verdict
	for i, r := range routes(&from, &to) {
		v := Verdict{Egress: n.gate(egress, &from, &to, r).decide(port), Ingress: n.gate(ingress, &from, &to, r).decide(port)}
		if v.Allowed() {
			return v
		}
		if i == 0 || (!best.oneAllows() && v.oneAllows()) {
			best = v
		}
	}
	return best
}

func (v Verdict) oneAllows() bool { return v.Egress.Allowed || v.Ingress.Allowed }

// Ports returns every port for which Check allows the connection.
func (n *Network) Ports(from, to Endpoint) PortSet {
	var open PortSet
	for _, r := range routes(&from, &to) {
		if in := n.gate(ingress, &from, &to, r).ports(); !in.IsEmpty() {
			open = open.Union(in.Intersect(n.gate(egress, &from, &to, r).ports()))
		}
	}
	return open
}

// IngressPorts returns the ports on which to accepts connections from from, whether or not from may send them.
func (n *Network) IngressPorts(from, to Endpoint) PortSet { return n.portsAt(ingress, &from, &to) }

// EgressPorts returns the ports on which from may send connections to to, whether or not to accepts them.
func (n *Network) EgressPorts(from, to Endpoint) PortSet { return n.portsAt(egress, &from, &to) }

func (n *Network) portsAt(direction networkingv1.PolicyType, from, to *Endpoint) PortSet {
	var open PortSet
	for _, r := range routes(from, to) {
		open = open.Union(n.gate(direction, from, to, r).ports())
	}
	return open
}

// A route is a pair of addresses that a packet could carry. One that is unknown is invalid.
type route struct {
	source, destination netip.Addr
}

// routes returns at least one route. Ends that share no family get one without addresses, which no ipBlock matches.
func routes(from, to *Endpoint) []route {
	var found []route
	for _, source := range orUnknown(from.IPs) {
		for _, destination := range orUnknown(to.IPs) {
			s, d := source.Unmap().WithZone(""), destination.Unmap().WithZone("")
			if !s.IsValid() || !d.IsValid() || s.Is4() == d.Is4() {
				found = append(found, route{s, d})
			}
		}
	}
	return orUnknown(found)
}

func orUnknown[T any](known []T) []T {
	if len(known) == 0 {
		return make([]T, 1)
	}
	return known
}

// A gate is one end of a connection, with all that its decision depends on.
type gate struct {
	direction       networkingv1.PolicyType
	policies        []*policy
	admin, baseline tier
	own, other      party
	declared        []corev1.ContainerPort // the destination's
	loopback        bool
}

func (n *Network) gate(direction networkingv1.PolicyType, from, to *Endpoint, r route) gate {
	own, other, otherAddr := from, to, r.destination
	if direction == ingress {
		own, other, otherAddr = to, from, r.source
	}
	g := gate{
		direction: direction, declared: to.Ports,
		admin: n.admin, baseline: n.baseline,
		own: n.party(own, netip.Addr{}), other: n.party(other, otherAddr),
		// API: a pod cannot block access to itself.
		loopback: own.Name != "" && own.Name == other.Name && own.Namespace == other.Namespace,
	}
	// API: a policy selects pods in its own namespace only.
	if ns, ok := n.namespaces[own.Namespace]; ok {
		g.policies = ns.index().Candidates(own.Labels)
	}
	return g
}

func (n *Network) party(end *Endpoint, addr netip.Addr) party {
	p := party{labels: end.Labels, addr: addr}
	if end.Namespace != "" {
		p.namespace = n.lookup(end.Namespace).labels
	}
	return p
}

// rules returns the rules of p that count at this gate, and whether p isolates it.
func (g gate) rules(p *policy) (rules []rule, isolates bool) {
	s := p.side(g.direction)
	if !s.isolates || !selector.Matches(p.pods, g.own.labels) {
		return nil, false
	}
	if p.malformed != nil {
		return nil, true
	}
	return s.rules, true
}

// API: a pod that no policy selects in a direction allows everything in that direction. Otherwise it allows the union
// of what the rules of those policies allow. The Admin tier comes before all that, and the Baseline tier judges only
// what no NetworkPolicy isolates.
func (g gate) decide(port Port) Decision {
	var d Decision
	for _, p := range g.policies {
		rules, isolates := g.rules(p)
		if isolates {
			d.Isolated, d.IsolatedBy = true, append(d.IsolatedBy, p.name)
		}
		for i := 0; i < len(rules) && !d.Allowed; i++ {
			if rules[i].opens(port, g.declared) && rules[i].admits(&g.other) {
				d.Allowed, d.Policy, d.Rule = true, p.name, i
			}
		}
	}
	d.Allowed = d.Allowed || !d.Isolated || g.loopback
	if !g.loopback && !g.admin.decide(&g, port, &d) && !d.Isolated {
		g.baseline.decide(&g, port, &d)
	}
	return d
}

// ports is decide for all ports at once.
func (g gate) ports() PortSet {
	var open []PortRange
	isolated := false
	for _, p := range g.policies {
		rules, isolates := g.rules(p)
		isolated = isolated || isolates
		for i := range rules {
			if rules[i].admits(&g.other) {
				open = slices.AppendSeq(open, rules[i].rangesAt(g.declared))
			}
		}
	}
	switch {
	case g.loopback:
		return AllPorts()
	case isolated:
		return g.admin.over(&g, NewPortSet(open...))
	}
	return g.admin.over(&g, g.baseline.over(&g, AllPorts()))
}
