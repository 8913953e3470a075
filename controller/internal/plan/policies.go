package plan

import (
	"cmp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// wantPolicies composes the fences and the features' policies.
func (p *planner) wantPolicies() {
	var policies []netpol.Policy
	var transport netpol.Transport
	for _, d := range p.desired {
		if !p.features.Opens(d.Name) {
			policies = append(policies, p.policiesOf(d)...)
		}
		transport.Gateway = cmp.Or(transport.Gateway, d.Network.Gateway)
		transport.Tunnel = transport.Tunnel || d.Network.Tunnel
	}
	if shut := netpol.Restricted(p.fences, policies, p.features.Walls); shut.Any() {
		for _, d := range p.desired {
			if opener, opens := p.features.Get(d.Name).(feature.Opener); opens {
				opener.Open(p.in, d.Desired, shut)
				policies = append(policies, p.policiesOf(d)...)
			}
		}
	}
	if primary := p.primary(); primary.Network.Apart && len(p.fences) > 0 {
		toFences := netpol.ToFences(p.fences)
		toFences.Feature = primary.Name
		policies = append(policies, toFences)
	}
	p.composed = netpol.Compose(p.fences, policies, p.features.Walls, transport)
	for _, policy := range p.composed.Policies {
		p.want(p.desiredBy(policy.Feature), resource.NetworkPolicy, policy.NetworkPolicy)
	}
	if p.in.Platform.Entities {
		p.wantCiliumPolicy()
	}
}

// policiesOf gives all of a feature's policies, ready to be composed.
func (p *planner) policiesOf(d *desired) []netpol.Policy {
	policies := slices.Concat(d.Policies, p.frozenPolicies(d))
	for i, policy := range policies {
		if p.primary().Network.Apart {
			policy = policy.WithoutNeighbours(p.Namespace.Name)
		}
		policy.Feature, policy.Supplement = d.Name, policy.Supplement || p.features.Opens(d.Name)
		policies[i] = policy
	}
	return policies
}

// frozenPolicies gives those that a frozen feature has here and does not name, so that they are carved like any other.
func (p *planner) frozenPolicies(d *desired) []netpol.Policy {
	if !d.Frozen {
		return nil
	}
	var frozen []netpol.Policy
	for _, owned := range d.Omitted(p.in.Owned[d.Name]) {
		object, ok := owned.Object.(*networkingv1.NetworkPolicy)
		if !ok {
			continue
		}
		// A feature with fences keeps no ingress policy: one that is not on record only claims to be a fence.
		if policy := netpol.Restore(object, d.Walls); policy.Direction == model.Egress || !p.features.Fences(d.Name) {
			frozen = append(frozen, policy)
		}
	}
	return frozen
}

func (p *planner) wantCiliumPolicy() {
	mirror := netpol.ForCilium(p.composed.Policies, p.fences, p.in.Topology)
	for _, policy := range mirror.Refused {
		p.desiredBy(policy.Feature).Warn(model.AddressesUnknown, "on Cilium, `apiServer: true` has no effect on the "+
			"protected pods of %s, since it would admit every node; write `any: true` with the one port instead", policy.Name)
	}
	if mirror.Policy == nil {
		return
	}
	if !p.primary().Knows(p.in, resource.CiliumPolicy, "opening the API server on Cilium") && mirror.Admits {
		// One that cannot be seen may still select the pods of a new fence.
		for _, fence := range p.fences {
			p.desiredBy(fence.Feature).Walled = false
		}
	}
	if p.in.Cluster.Served(resource.CiliumPolicy) == nil {
		p.want(p.primary(), resource.CiliumPolicy, mirror.Policy)
	}
}

// policies lists the NetworkPolicies that should exist.
func (p *planner) policies() []*networkingv1.NetworkPolicy {
	var policies []*networkingv1.NetworkPolicy
	for _, w := range p.wanted {
		if policy, ok := w.Object.(*networkingv1.NetworkPolicy); ok {
			policies = append(policies, policy)
		}
	}
	return policies
}

// reportUnenforced warns each feature whose policies the network may not enforce, wholly or in part.
func (p *planner) reportUnenforced() {
	if unread := p.in.UnreadSigns; len(unread) > 0 && len(p.composed.Policies) > 0 {
		p.Warn(model.PlatformUnknown, "the policies may not fit the cloud or the network plugin, because the daemon may "+
			"not read %s; apply this release's ClusterRole", strings.Join(unread, ", "))
	}
	for _, d := range p.desired {
		for _, fence := range p.fences {
			owner := p.desiredBy(fence.Feature)
			owner.Problems = append(owner.Problems, d.Network.FenceWarnings...)
		}
		for _, policy := range p.composed.Policies {
			if d.Network.Unenforced != "" && policy.Feature != d.Name {
				p.desiredBy(policy.Feature).Warn(model.PoliciesNotEnforced, "%s, so this feature's policies protect nothing; "+
					"move the cluster to a network plugin that enforces them", d.Network.Unenforced)
			}
		}
	}
}
