package reach

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// The unknowns of a connection. source and target are the key of that end's address, and the prefix of its labels. A
// label with the prefix portName is a name that the target gives the port, and one with unaddressed says that the
// target is among the nodes or domains of a tier's rule.
const (
	source      = "from:"
	target      = "to:"
	portKey     = "port"
	portName    = "name:"
	unaddressed = "unaddressed:"
)

// A member is any one of a group.
type member struct {
	*Group
	key       string
	namespace map[string]string // as in party
}

// A condition is a gate whose ends are not known: it says on what the gate's decision depends.
type condition struct {
	direction  networkingv1.PolicyType
	own, other member
	named      bool // the destination can name its ports
	budget     *selector.Budget
}

// byPolicies is gate.decide below the Admin tier.
func (c *condition) byPolicies(policies []*policy, baseline tier) selector.Formula {
	var allowed, free []selector.Formula
	walled := slices.ContainsFunc(policies, func(p *policy) bool {
		return p.side(c.direction).isolates && len(p.pods.MatchLabels)+len(p.pods.MatchExpressions) == 0
	})
	for _, p := range policies {
		s := p.side(c.direction)
		var rules []selector.Formula
		for i := 0; i < len(s.rules) && p.malformed == nil; i++ {
			if match := c.matches(&s.rules[i], selector.Any()); !match.False() {
				rules = append(rules, match)
			}
		}
		if c.budget.Spend(1); len(rules) > 0 {
			allowed = append(allowed, selector.All(c.matching(c.own.key, p.pods), selector.Any(rules...)))
		}
		if s.isolates && !walled {
			free = append(free, c.matching(c.own.key, p.pods).Not())
		}
	}
	if !walled {
		allowed = append(allowed, selector.All(append(free, c.under(baseline, selector.All()))...))
	}
	return selector.Any(allowed...)
}

// under is tier.decide, where what the tier leaves undecided passes on the condition below.
func (c *condition) under(t tier, below selector.Formula) selector.Formula {
	accepted, spared := selector.Any(), selector.All()
	for _, p := range slices.Backward(t) {
		rules, subject := p.rules(c.direction), c.is(c.own, &p.subject)
		for i := len(rules) - 1; i >= 0 && !subject.False(); i-- {
			r, besides := &rules[i], selector.Any()
			if r.partial && c.other.Namespace == "" {
				besides = flag(unaddressed, r.String())
			}
			match := selector.All(subject, c.matches(&r.rule, besides))
			if r.Action == Accept {
				accepted = selector.Any(match, accepted)
			} else {
				accepted = selector.All(accepted, match.Not())
			}
			if r.Action == Deny {
				spared = selector.All(spared, match.Not())
			} else {
				spared = selector.Any(match, spared)
			}
		}
	}
	return selector.Any(accepted, selector.All(below, spared))
}

// matches holds where the other end is a peer of r, or besides holds, and the port is one of r's.
func (c *condition) matches(r *rule, besides selector.Formula) selector.Formula {
	peers := []selector.Formula{besides}
	for i := range r.peers {
		if peer := c.is(c.other, &r.peers[i]); !peer.False() {
			peers = append(peers, peer)
		}
	}
	admitted := selector.Any(peers...)
	if admitted.False() || r.allPorts {
		return admitted
	}
	c.budget.Spend(len(r.ports))
	return selector.All(admitted, onPorts(r.ports, c.named))
}

// is is peer.matches.
func (c *condition) is(m member, p *peer) selector.Formula {
	c.budget.Spend(selector.Size(p.namespaces))
	switch {
	case p.everyone:
		return selector.All()
	case p.block != nil:
		c.budget.Spend(len(p.block.except) + len(m.Except))
		return m.inBlock(p.block)
	case m.namespace == nil || !selector.Matches(p.namespaces, m.namespace):
		return selector.Any()
	}
	return c.matching(m.key, p.pods)
}

func (c *condition) matching(prefix string, sel metav1.LabelSelector) selector.Formula {
	c.budget.Spend(selector.Size(sel))
	return selector.Matching(prefix, sel)
}

func (m member) inBlock(b *block) selector.Formula {
	// Most blocks plainly hold no member, and a wall then shuts a pair with nothing to solve.
	if !slices.ContainsFunc(m.Addresses, func(shared netip.Prefix) bool {
		if !shared.Overlaps(b.cidr) {
			return false
		}
		if b.cidr.Bits() > shared.Bits() {
			shared = b.cidr
		}
		holds := func(p netip.Prefix) bool { return p.Bits() <= shared.Bits() && p.Overlaps(shared) }
		return !slices.ContainsFunc(b.except, holds) && !slices.ContainsFunc(m.Except, holds)
	}) {
		return selector.Any()
	}
	return selector.All(m.in(b.cidr), m.in(b.except...).Not())
}

// bounds holds where m is one of its group.
func (m member) bounds() selector.Formula {
	pods := selector.Matching(m.key, m.Pods)
	if len(m.Addresses) == 0 {
		return pods
	}
	return selector.All(pods, m.in(m.Addresses...), m.in(m.Except...).Not())
}

func (m member) in(prefixes ...netip.Prefix) selector.Formula {
	each := make([]selector.Formula, len(prefixes))
	for i, p := range prefixes {
		p = p.Masked()
		span := selector.Span{From: addressValue(p.Addr()), To: string([]byte{byte(p.Addr().BitLen() + 1)})}
		if next := after(p); next.IsValid() {
			span.To = addressValue(next)
		}
		each[i] = selector.Within(m.key, span)
	}
	return selector.Any(each...)
}

// addressValue sorts as addresses do, with IPv4 first.
func addressValue(addr netip.Addr) string {
	return string(append([]byte{byte(addr.BitLen())}, addr.AsSlice()...))
}

// portValue sorts by protocol and number. The number may be one past the last.
func portValue(protocol corev1.Protocol, number int32) string {
	return string([]byte{byte(rank(protocol)) + byte(number>>16), byte(number >> 8), byte(number)})
}

// onPorts is rule.opens. named means that the destination can name its ports.
func onPorts(specs []portSpec, named bool) selector.Formula {
	var each []selector.Formula
	numbered := func(protocol corev1.Protocol, first, last int32) selector.Formula {
		return selector.Within(portKey, selector.Span{From: portValue(protocol, first), To: portValue(protocol, last+1)})
	}
	for _, spec := range specs {
		if spec.name == "" {
			each = append(each, numbered(spec.Protocol, spec.First, spec.Last))
		} else if named {
			each = append(each, selector.All(flag(portName, spec.name), numbered(spec.Protocol, 1, maxPort)))
		}
	}
	return selector.Any(each...)
}

// flag is an unknown that is true or false.
func flag(prefix, name string) selector.Formula {
	return selector.Matching(prefix, metav1.LabelSelector{MatchLabels: map[string]string{name: ""}})
}
