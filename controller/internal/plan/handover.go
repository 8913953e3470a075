package plan

import (
	"cmp"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// orderPolicies orders the steps on policies so that no pod is ever more open than both before and after.
//
// Each policy admits, at any moment, what it did before or what it will after. So the one danger is a pod that no
// policy selects for a moment, which admits everything. A policy therefore lets go of a pod only after those that take
// the pod over have done so. A policy that rests on a wall or a fence takes no pod over, and so each step is compared
// with a few others only.
func (p *planner) orderPolicies(steps []*step) []*step {
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	takers := filter(steps, func(s *step) bool { return s.After != nil && !p.composed.Resting[s.Ref().Name] })
	walls := filter(steps, func(s *step) bool { return p.features.Walls[s.Ref().Name] != "" })
	for _, s := range steps {
		if letsGo(s) {
			s.need(takers, func(taker *step) bool { return p.handsOver(s, taker) })
		}
		s.need(walls, func(wall *step) bool { return p.comesAfter(s, wall) })
	}
	for _, wall := range walls {
		wall.need(steps, func(s *step) bool { return p.goesBefore(s, wall) })
	}
	ordered, stuck := sortByNeeds(steps)
	for len(stuck) > 0 {
		var freed []*step
		freed, stuck = sortByNeeds(p.bridge(stuck))
		ordered = append(ordered, freed...)
	}
	return ordered
}

// sortByNeeds keeps the steps in their order, but puts each off until those of them that it needs have come. The steps
// in a circle, and those that need them, are stuck.
func sortByNeeds(steps []*step) (ordered, stuck []*step) {
	// A step waits for its own turn, and for each of its needs.
	waits, neededBy := make(map[*step]int, len(steps)), map[*step][]*step{}
	for _, s := range steps {
		waits[s] = 1
	}
	for _, s := range steps {
		for _, need := range s.needs {
			if waits[need] > 0 {
				waits[s]++
				neededBy[need] = append(neededBy[need], s)
			}
		}
	}
	var release func([]*step)
	release = func(waiting []*step) {
		for _, s := range waiting {
			if waits[s]--; waits[s] == 0 {
				ordered = append(ordered, s)
				release(neededBy[s])
			}
		}
	}
	release(steps)
	return ordered, filter(steps, func(s *step) bool { return waits[s] > 0 })
}

// rank gives the order among steps that do not need each other: fences are the first to come and the last to go, and
// walls come before what rests on them.
func (p *planner) rank(s *step) int {
	name := s.Ref().Name
	_, recorded := p.in.Applied.Fence(name)
	switch {
	case p.isFence(name):
		return 0
	case p.composed.Resting[name]:
		return 2
	case s.Verb != model.Delete:
		return 1
	case !recorded:
		return 3
	default:
		return 4
	}
}

// letsGo reports whether a step may leave a pod without a policy that made it less open.
func letsGo(s *step) bool {
	if s.Verb == model.Delete && model.BreaksGlass(s.Ref().Name) {
		return false // It admits everything, so no pod is more open without it.
	}
	return slices.ContainsFunc(directions(), func(direction networkingv1.PolicyType) bool {
		had := selected(s.Before, direction)
		return len(had) > 0 && !selector.Covered(had[0], selected(s.After, direction)...)
	})
}

func directions() []networkingv1.PolicyType {
	return []networkingv1.PolicyType{model.Ingress, model.Egress}
}

// handsOver reports whether one step lets go of a pod that the other takes over.
func (p *planner) handsOver(from, to *step) bool {
	for _, direction := range directions() {
		had, takes := selected(from.Before, direction), selected(to.After, direction)
		if direction == model.Ingress && p.features.Walls.DeniesByDefault(to.After) {
			continue // A pod is let go to a policy that admits its peers, not to one that shuts it.
		}
		keep := slices.Concat(selected(from.After, direction), selected(to.Before, direction))
		if len(had) > 0 && len(takes) > 0 && !selector.Covered(selector.And(had[0], takes[0]), keep...) {
			return true
		}
	}
	return false
}

// comesAfter reports whether a step must wait for a new wall. A policy that only adds to a wall, or denies by default,
// would without it cut pods off from all but its own peers.
func (p *planner) comesAfter(s, wall *step) bool {
	switch {
	case wall.Verb != model.Create:
		return false
	case p.features.Walls[wall.Ref().Name] == model.Egress:
		return s.Verb == model.Create && len(selected(s.After, model.Egress)) > 0
	case p.features.Walls.DeniesByDefault(s.After):
		return !p.features.Walls.DeniesByDefault(s.Before) && wall.Feature == s.Feature
	default:
		return s.Verb == model.Create && p.composed.Supplements[s.Ref().Name] &&
			(p.addsTo(s, wall) || wall.Feature == p.features.Primary().Name)
	}
}

// goesBefore reports whether a wall's removal must wait for a step, for the same reason.
func (p *planner) goesBefore(s, wall *step) bool {
	switch {
	case wall.Verb != model.Delete || s.Verb != model.Delete:
		return false
	case p.features.Walls[wall.Ref().Name] == model.Egress:
		return len(selected(s.Before, model.Egress)) > 0
	default:
		return s.Ref().Name == model.DefaultDeny || p.addsTo(s, wall) && len(selected(s.Before, model.Ingress)) > 0
	}
}

// addsTo reports whether a step is on a policy of the wall's own feature, or of one that opens any wall.
func (p *planner) addsTo(s, wall *step) bool {
	return s.Feature == wall.Feature || p.features.Opens(s.Feature)
}

// selected gives the selector of the pods that a policy isolates in a direction: none, or one.
func selected(obj resource.Object, direction networkingv1.PolicyType) []metav1.LabelSelector {
	if policy, ok := obj.(*networkingv1.NetworkPolicy); ok && model.Governs(policy, direction) {
		return []metav1.LabelSelector{policy.Spec.PodSelector}
	}
	return nil
}

// uncovers reports whether a step deletes a policy, or takes a carve-out away.
func (p *planner) uncovers(s *step) bool {
	if s.Kind != resource.NetworkPolicy || s.Verb == model.Create || p.features.Walls.DeniesByDefault(s.After) {
		return false
	}
	after := selected(s.After, model.Ingress)
	return s.Verb == model.Delete || len(after) > 0 && !selector.Covered(after[0], selected(s.Before, model.Ingress)...)
}

// bridge breaks a circle of updates that hand pods to each other, as when two templates swap selectors. A policy with
// no rules selects one update's pods meanwhile. No feature desires it, so a later plan removes it.
func (p *planner) bridge(steps []*step) []*step {
	s := steps[slices.IndexFunc(steps, func(s *step) bool { return s.Verb == model.Update && len(s.needs) > 0 })]
	before := s.Before.(*networkingv1.NetworkPolicy)
	bridge := &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: before.Namespace,
			Name:      resource.Name("bridge", resource.Hash(before.Name+before.Spec.PodSelector.String())),
			Labels:    resource.OwnerLabels(s.Feature),
		},
		Spec: networkingv1.NetworkPolicySpec{PodSelector: before.Spec.PodSelector, PolicyTypes: before.Spec.PolicyTypes},
	}
	s.needs = nil
	if p.existing[resource.RefTo(resource.NetworkPolicy, bridge)] != nil {
		// It is left from a plan that was cut short. Its removal waits for whatever takes its pods over.
		return steps
	}
	create := &step{Change: model.Change{Verb: model.Create, Kind: s.Kind, After: bridge, Feature: s.Feature}}
	s.needs = []*step{create}
	return append(steps, create)
}
