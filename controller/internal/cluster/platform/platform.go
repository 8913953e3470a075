// Package platform knows the clouds and network plugins that policies have to fit: how each is detected, and what it
// changes. The rest of hedgerow is given addresses, peers and limits, and never a platform's name.
package platform

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
)

// Name is a platform's name, as the config writes it.
type Name string

// Names lists every platform.
func Names() []Name {
	var names []Name
	for _, row := range table() {
		names = append(names, row.name)
	}
	return names
}

// Traits is what the platforms of one cluster need of its policies, and what they do not support.
type Traits struct {
	// DNS leads to the caches and resolvers that run on nodes, and Identity to the agents that give out cloud
	// credentials. OnHost repeats those of them that Cilium treats as the pod's own node.
	DNS, Identity, OnHost []networkingv1.NetworkPolicyEgressRule

	// NoDNSService means that pods ask a resolver on their node, with no Service in front of it.
	NoDNSService bool

	// Callers are where the API server's calls come from, beside its own addresses.
	Callers []networkingv1.NetworkPolicyPeer
	// callersHidden means that those calls arrive from unknown addresses. callersNamed means that a rule can match them
	// anyway, through Callers or a Cilium entity.
	callersHidden, callersNamed bool

	// Entities means that no ipBlock matches a node, so that a CiliumNetworkPolicy has to name it.
	Entities bool
	// IPv4Only means that a policy with an IPv6 block is dropped whole.
	IPv4Only bool
	// ExceptDenies means that a range under `except` stays closed, whatever other policies allow, unless one names it.
	ExceptDenies bool
	// Enforces means that something runs which enforces NetworkPolicies. Without it, that is not known.
	Enforces bool
}

// CallersUnknown reports whether the API server's calls to pods come from addresses that no rule can match.
func (t Traits) CallersUnknown() bool { return t.callersHidden && !t.callersNamed }

// Effect is one thing that a platform changes.
type Effect struct {
	// Platform is empty for what applies on every cluster.
	Platform Name
	// Says tells people what changes.
	Says string
	Traits

	// It applies where one of with is found, if any is given, and none of without.
	with, without []Sign
}

// Effects gives what the named platforms change, given the signs that were found.
func (d Detection) Effects(names []Name) []Effect {
	effects := []Effect{everywhere()}
	for _, row := range table() {
		for _, effect := range row.effects {
			if slices.Contains(names, row.name) && (effect.with == nil || d.hasAny(effect.with)) && !d.hasAny(effect.without) {
				effect.Platform = row.name
				effects = append(effects, effect)
			}
		}
	}
	return effects
}

// Traits adds the Effects up.
func (d Detection) Traits(names []Name) Traits {
	var all Traits
	for _, e := range d.Effects(names) {
		all = Traits{
			DNS: slices.Concat(all.DNS, e.DNS), Identity: slices.Concat(all.Identity, e.Identity),
			OnHost: slices.Concat(all.OnHost, e.OnHost), Callers: slices.Concat(all.Callers, e.Callers),
			callersHidden: all.callersHidden || e.callersHidden, callersNamed: all.callersNamed || e.callersNamed,
			NoDNSService: all.NoDNSService || e.NoDNSService,
			Entities:     all.Entities || e.Entities, IPv4Only: all.IPv4Only || e.IPv4Only,
			ExceptDenies: all.ExceptDenies || e.ExceptDenies, Enforces: all.Enforces || e.Enforces,
		}
	}
	return all
}
