package inspect

import (
	"context"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// TenantMap says who reaches whom among all tenants, for all the pods that could exist. It leaves out connections
// within a tenant, and those among namespaces of no tenant.
type TenantMap struct {
	// Namespaces holds all of them, by name.
	Namespaces []MappedNamespace `json:"namespaces"`
	// Groups holds the sets of namespaces that Ends refer to. Those of one set all have a tenant, or none has.
	Groups [][]string `json:"groups"`
	// Ends holds those of Connections, once each: many share an end, whose origins may be as many as the tenants.
	Ends        []GroupEnd         `json:"ends"`
	Connections []TenantConnection `json:"connections"`
	// Ranges holds what tenants' namespaces allow to and from addresses and domains.
	Ranges []Opening `json:"ranges"`
	// OneEnded holds the rules of tenants' namespaces that allow more than Connections has, since the other end refuses
	// or is no known namespace.
	OneEnded []Opening `json:"oneEnded"`
	// Denied holds the Deny rules of the tiers.
	Denied  []Opening `json:"denied"`
	Caveats []Caveat  `json:"caveats"`
	Notes   []string  `json:"notes"`
}

// MappedNamespace says whose a namespace is, and whether it has walls.
type MappedNamespace struct {
	Name   string `json:"name"`
	Tenant string `json:"tenant,omitempty"`
	// IngressWall and EgressWall mean that NetworkPolicies isolate every pod that could exist, in that direction.
	// Both are false while open-until holds the namespace open.
	IngressWall bool `json:"ingressWall"`
	EgressWall  bool `json:"egressWall"`
	// Remarks say why the walls are missing, or may not be what the config asks for.
	Remarks []string `json:"remarks,omitempty"`
}

// TenantConnection is open from each namespace of one end to each of another.
type TenantConnection struct {
	// From and To are indexes in TenantMap.Ends.
	From int `json:"from"`
	To   int `json:"to"`
	RulePorts
	// ByAddress means that it is open only for a pod whose address is in a range that a rule names.
	ByAddress bool `json:"byAddress"`
}

// GroupEnd is one end of a TenantConnection.
type GroupEnd struct {
	// Group is an index in TenantMap.Groups.
	Group int `json:"group"`
	Grounds
}

// Grounds says for which pods, and why, some namespaces let connections pass.
type Grounds struct {
	// SomePods means that only pods with certain labels are concerned.
	SomePods bool `json:"somePods"`
	// Origins is empty for a connection's end of no tenant.
	Origins []Origin `json:"origins"`
	// LimitedBy holds the rules of the tiers that deny a part, which may be all of it.
	LimitedBy []Origin `json:"limitedBy,omitempty"`
}

// Origin is where a rule comes from.
type Origin struct {
	// Kind is Config, BuiltIn, Mesh, Fence, Label, BreakGlass, NetworkPolicy, Tier or NoWall.
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// RulePorts are ports by number, and by a name such as "http/TCP", to which the destination may give any number.
type RulePorts struct {
	Ports     []reach.PortRange `json:"ports"`
	PortNames []string          `json:"portNames,omitempty"`
}

// Opening is what the rules of some namespaces say about some peers, whatever the other end says.
type Opening struct {
	Namespaces []string                `json:"namespaces"`
	Direction  networkingv1.PolicyType `json:"direction"`
	// Peers are for people to read: address ranges, domains, "internet", "anywhere", or selectors.
	Peers []string `json:"peers"`
	RulePorts
	Grounds
}

// MapByTenant judges the policies of every namespace as they are or, with a proposal, as the daemon would leave them.
func (s *Source) MapByTenant(ctx context.Context, p Proposal) (*TenantMap, error) {
	proposed, err := rehearsal.ParseProposal(p.Config, p.Stdin, p.Labels)
	if err != nil {
		return nil, err
	}
	graph, err := explain.TenantMap(ctx, s.source(), proposed)
	if err != nil {
		return nil, s.explained(err)
	}
	m := &TenantMap{
		Namespaces: each(graph.Namespaces, func(n audit.Namespace) MappedNamespace { return MappedNamespace(n) }),
		Groups:     [][]string{}, Ends: []GroupEnd{},
		Ranges: each(graph.Ranges, newOpening), OneEnded: each(graph.OneEnded, newOpening),
		Denied: each(graph.Denied, newOpening), Caveats: each(graph.Caveats, newCaveat), Notes: nonNil(graph.Notes),
	}
	groups, ends := map[*audit.Group]int{}, map[*audit.Side]int{}
	end := func(side *audit.Side) int {
		if _, known := groups[side.Group]; !known {
			groups[side.Group], m.Groups = len(m.Groups), append(m.Groups, side.Names)
		}
		if _, known := ends[side]; !known {
			ends[side], m.Ends = len(m.Ends), append(m.Ends, GroupEnd{groups[side.Group], newGrounds(*side)})
		}
		return ends[side]
	}
	m.Connections = each(graph.Connections, func(c audit.Connection) TenantConnection {
		return TenantConnection{end(c.From), end(c.To), newRulePorts(c.Ports), c.ByAddress}
	})
	return m, nil
}

func newOpening(o audit.Opening) Opening {
	return Opening{o.Names, o.Direction, o.Peers, newRulePorts(o.Ports), newGrounds(o.Side)}
}

func newRulePorts(p audit.Ports) RulePorts {
	return RulePorts{append([]reach.PortRange{}, p.Numbers.Ranges()...), p.Names}
}

func newGrounds(side audit.Side) Grounds {
	origin := func(o audit.Origin) Origin { return Origin(o) }
	return Grounds{side.SomePods, each(side.Origins, origin), each(side.LimitedBy, origin)}
}
