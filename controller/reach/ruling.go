package reach

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Ruling is a rule of a tier, and the ports on which it has the last word at its end of a connection.
type Ruling struct {
	TierRule
	Ports PortSet
}

// Rulings returns the rules that accept ports which [Network.Ports] gives, and those that deny ports which it does not.
func (n *Network) Rulings(from, to Endpoint) []Ruling {
	if len(n.admin)+len(n.baseline) == 0 {
		return nil
	}
	var found []Ruling
	for _, r := range routes(&from, &to) {
		for _, direction := range []networkingv1.PolicyType{egress, ingress} {
			g := n.gate(direction, &from, &to, r)
			if g.loopback {
				return nil
			}
			left := g.admin.rule(&g, AllPorts(), &found)
			if len(g.baseline) > 0 && !g.decide(Port{}).Isolated {
				g.baseline.rule(&g, left, &found)
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	open := n.Ports(from, to)
	for i, r := range found {
		if found[i].Ports = r.Ports.Subtract(open); r.Action == Accept {
			found[i].Ports = r.Ports.Intersect(open)
		}
	}
	return slices.DeleteFunc(found, func(r Ruling) bool { return r.Ports.IsEmpty() })
}

// rule adds to found what t decides of some ports, and returns those that it leaves to the next tier.
func (t tier) rule(g *gate, unmatched PortSet, found *[]Ruling) PortSet {
	var passed PortSet
	for _, r := range t.matching(g) {
		ports := r.portsAt(g.declared).Intersect(unmatched)
		unmatched = unmatched.Subtract(ports)
		if r.Action == Pass {
			passed = passed.Union(ports)
		} else if i := slices.IndexFunc(*found, func(f Ruling) bool { return f.TierRule == r.TierRule }); i >= 0 {
			(*found)[i].Ports = (*found)[i].Ports.Union(ports) // It has matched over another address family.
		} else {
			*found = append(*found, Ruling{r.TierRule, ports})
		}
	}
	return unmatched.Union(passed)
}

// TierRulesIn returns the rules of the tiers that are about some pods of a namespace. Those of one direction are in the
// order in which they are tried. They must not be changed.
func (n *Network) TierRulesIn(namespace string) []*TierRuleSpec {
	var specs []*TierRuleSpec
	labels := n.lookup(namespace).labels
	for _, p := range slices.Concat(n.admin, n.baseline) {
		if selector.Matches(p.subject.namespaces, labels) {
			specs = append(specs, p.specs...)
		}
	}
	return specs
}
