package plan

import (
	"maps"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// composePolicies turns fences and allowances into NetworkPolicies that do not cancel each other.
func (p *planner) composePolicies() {
	for _, fence := range p.fences {
		p.want(p.wish(fence.Feature), model.NetworkPolicy, render(model.Policy{
			Name: fence.Name, Direction: model.Ingress, Pods: model.Selecting(fence.Pods),
			Ingress: p.tunnel(fence.Rules, model.Probes()),
		}))
	}
	for _, wish := range p.wishes {
		if wish.Hold {
			wish.Policies = append(wish.Policies, p.heldPolicies(wish)...)
		}
	}
	isolated := p.wishesFor(isolates)
	restricted := p.wishesFor(func(a model.Policy) bool { return a.Name == model.TenantEgress })
	for _, wish := range p.wishes {
		for _, allowance := range wish.Policies {
			p.supplements[allowance.Name] = allowance.Supplement
			p.resting[allowance.Name] = allowance.Within != "" ||
				isolated && allowance.Direction == model.Ingress && !isolates(allowance)
			switch {
			case allowance.Direction == model.Egress && restricted:
				p.want(wish, model.NetworkPolicy, render(allowance))
			case allowance.Within != "":
				p.composeDoor(wish, allowance)
			case allowance.Direction == model.Ingress && (isolated || !allowance.Supplement):
				p.want(wish, model.NetworkPolicy, p.carve(allowance))
			}
		}
	}
}

// isolates reports whether an allowance, with the fences, leaves no pod open.
func isolates(a model.Policy) bool {
	return a.Direction == model.Ingress && !a.Supplement && selector.Covered(metav1.LabelSelector{}, a.Pods)
}

func (p *planner) composeDoor(wish *model.Wish, door model.Policy) {
	controlPlane := p.wish(labels.FeatureMesh).ControlPlane
	if !p.stands(door.Within) || door.ViaMesh && controlPlane == "" {
		return
	}
	if door.ViaMesh {
		for i := range door.Ingress {
			door.Ingress[i].From = []model.Peer{model.NamespaceNamed(controlPlane)}
		}
	}
	door.Ingress = p.tunnel(door.Ingress)
	p.want(wish, model.NetworkPolicy, p.carve(door))
}

// tunnel gives a protected pod's rules with, in an ambient mesh, the tunnel for their peers and the further rules.
func (p *planner) tunnel(rules []model.IngressRule, further ...model.IngressRule) []model.IngressRule {
	if !p.tunnelled() {
		return rules
	}
	return slices.Concat(rules, model.Tunnel(rules), further)
}

func (p *planner) tunnelled() bool {
	return p.wish(labels.FeatureMesh).Tunnel
}

func (p *planner) wishesFor(which func(model.Policy) bool) bool {
	return slices.ContainsFunc(p.wishes, func(w *model.Wish) bool { return slices.ContainsFunc(w.Policies, which) })
}

// heldPolicies wishes anew for the policies that a held feature has here, so that they are carved like any other.
func (p *planner) heldPolicies(wish *model.Wish) []model.Policy {
	var held []model.Policy
	for _, owned := range wish.Unnamed(p.in.Owned(wish.Feature)) {
		policy, ok := owned.Object.(*networkingv1.NetworkPolicy)
		if !ok {
			continue
		}
		// A feature with fences holds no ingress policy: one that is not on record only claims to be a fence.
		if allowance := model.AsWished(policy); allowance.Direction == model.Egress || !model.HasFences(wish.Feature) {
			held = append(held, allowance)
		}
	}
	return held
}

// carve renders an ingress allowance with every protected pod left out.
func (p *planner) carve(allowance model.Policy) *networkingv1.NetworkPolicy {
	count := 0
	for _, fence := range p.fences {
		if fence.Name != allowance.Within && selector.Overlap(allowance.Pods, model.Selecting(fence.Pods)) {
			allowance.Pods.MatchExpressions = append(slices.Clip(allowance.Pods.MatchExpressions), selector.Not(fence.Pods))
			count++
		}
	}
	policy := render(allowance)
	if count > 0 {
		metav1.SetMetaDataAnnotation(&policy.ObjectMeta, model.CarveOuts, strconv.Itoa(count))
	}
	return policy
}

func render(allowance model.Policy) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Name: allowance.Name, Labels: allowance.Labels, Annotations: maps.Clone(allowance.Annotations),
			OwnerReferences: allowance.Owners,
		},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: allowance.Pods,
			PolicyTypes: []networkingv1.PolicyType{allowance.Direction},
			Ingress:     allowance.Ingress,
			Egress:      allowance.Egress,
		},
	}
}

// policies lists the NetworkPolicies that will stand.
func (p *planner) policies() []*networkingv1.NetworkPolicy {
	var policies []*networkingv1.NetworkPolicy
	for _, w := range p.wanted {
		if policy, ok := w.Object.(*networkingv1.NetworkPolicy); ok {
			policies = append(policies, policy)
		}
	}
	return policies
}
