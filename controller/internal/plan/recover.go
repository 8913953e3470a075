package plan

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// maxRecovered is twice the fences that a stack can have. It bounds what forged policies can add to a record.
const maxRecovered = 64

// recoverFences stands in for a record that was lost, as by `kubectl replace`. The Fenced condition outlasts that, and
// no tenant can set it. While it lists a feature that has no fence on record, the oldest policies that can be that
// feature's fences count as such. At any other time a policy that is not on record is drift.
func (p *planner) recoverFences(name labels.Feature, fencer feature.Fencer) {
	in := p.in
	if p.stored.Has(name) || !in.WasFenced(name) {
		return
	}
	var found []model.AppliedFence
	for _, owned := range in.Owned[name] {
		policy, ok := owned.Object.(*networkingv1.NetworkPolicy)
		if !ok {
			continue
		}
		fence, ok := fencer.Recognize(in, policy)
		record := model.AppliedFence{
			Name: policy.Name, Feature: name, Pods: fence.Pods, Since: policy.CreationTimestamp,
			OldDrop: in.Intent.Drops(string(name)),
		}
		if ok && record.Valid() {
			record.Rules, record.Partial = p.trusted(policy.Spec.Ingress, fence.Rules)
			found = append(found, record)
		}
	}
	slices.SortStableFunc(found, func(a, b model.AppliedFence) int { return a.Since.Compare(b.Since.Time) })
	in.Applied.Fences = slices.Concat(in.Applied.Fences, found[:min(len(found), maxRecovered)])
	sortFences(in.Applied.Fences)
}

// trusted keeps those of a policy's rules that are vouched for, and reports whether it may have had others.
func (p *planner) trusted(existing, vouched []model.IngressRule) (rules []model.IngressRule, partial bool) {
	known := map[string]bool{}
	for _, rule := range p.essence(vouched) {
		known[string(encode(rule))] = true
	}
	existing = p.essence(existing)
	rules = slices.DeleteFunc(slices.Clone(existing), func(r model.IngressRule) bool { return !known[string(encode(r))] })
	return rules, len(rules) < len(existing) || len(rules) == 0 && len(known) > 0
}
