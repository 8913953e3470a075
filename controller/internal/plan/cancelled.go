package plan

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// reportCancelled names other people's policies that would keep some of the namespace's pods apart, and cannot, because
// the walls let those reach each other.
func (p *planner) reportCancelled(others []*networkingv1.NetworkPolicy) {
	if p.primary().Network.Apart || p.Unjudged {
		return
	}
	cancelled := sets.New[string]()
	budget := selector.Budget(SyncAllowance)
	for _, wall := range p.composed.Policies {
		direction, isWall := p.primary().Walls[wall.Name]
		if !isWall {
			continue
		}
		// The walls take nothing from a pod that one of the policies opens to the whole namespace anyway.
		var open []metav1.LabelSelector
		var finer []*networkingv1.NetworkPolicy
		for _, policy := range others {
			if some, all := p.neighboursIn(policy, direction); all {
				open = append(open, policy.Spec.PodSelector)
			} else if some {
				finer = append(finer, policy)
			}
		}
		for _, policy := range finer {
			if budget > 0 && !budget.Covered(selector.And(policy.Spec.PodSelector, wall.Spec.PodSelector), open...) &&
				budget > 0 {
				cancelled.Insert(policy.Name)
			}
		}
	}
	if len(cancelled) > 0 {
		p.primary().Warn(model.PolicyCancelled, "the walls let all pods of this namespace reach each other, which cancels "+
			"what NetworkPolicy %s refuses among them; set network.sameNamespace to false in the config to let it decide",
			quote.List(sets.List(cancelled), mostNamed))
	}
}

// neighboursIn reports whether a policy has a say about the namespace's own pods in a direction, by naming some of them
// or by having no rule, and whether it lets all of them through on every port.
func (p *planner) neighboursIn(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (some, all bool) {
	if !model.Governs(policy, direction) {
		return false, false
	}
	rules := model.RulesOf(policy, direction)
	for _, rule := range rules {
		all = all || len(rule.Peers)+len(rule.Ports) == 0
		for _, peer := range rule.Peers {
			if peer.IPBlock == nil &&
				(peer.NamespaceSelector == nil || selector.Matches(*peer.NamespaceSelector, p.Namespace.Labels)) {
				some = true
				all = all || len(rule.Ports) == 0 && (peer.PodSelector == nil || peer.PodSelector.Size() == 0)
			}
		}
	}
	return some || len(rules) == 0, all
}
