package plan

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// denyByDefault wants every pod of a walled namespace selected for ingress, with no rule. The walls leave protected
// pods out, so one whose fence is refused or deleted would otherwise be open to all. The tenant's egress wall is over
// all pods already, and does this where there is one.
func (p *planner) denyByDefault() {
	wall := slices.IndexFunc(p.wanted, func(w wanted) bool {
		name := w.Object.GetName()
		return isIngressWall(name) && !p.resting[name]
	})
	if wall < 0 || len(p.fences) == 0 {
		return
	}
	for _, policy := range p.policies() {
		if policy.Name == model.TenantEgress {
			policy.Spec.PolicyTypes = append(policy.Spec.PolicyTypes, model.Ingress)
			return
		}
	}
	deny := render(model.Policy{Name: model.DefaultDeny, Direction: model.Ingress})
	p.want(p.wanted[wall].wish, model.NetworkPolicy, deny)
}

// deniesByDefault reports whether a policy, which may be nil, is one that does so.
func deniesByDefault(obj model.Object) bool {
	policy, ok := obj.(*networkingv1.NetworkPolicy)
	return ok && (policy.Name == model.DefaultDeny || policy.Name == model.TenantEgress) &&
		model.Governs(policy, model.Ingress)
}
