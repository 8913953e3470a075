package plan

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// step is a change, with the steps that must succeed before it.
type step struct {
	model.Change
	needs []*step
	// blocked means that the step cannot be taken now, and so neither can those that need it.
	blocked bool
}

func appendStep(steps []*step, s *step) []*step {
	if s == nil {
		return steps
	}
	return append(steps, s)
}

// need makes the step wait for those of the earlier ones that which accepts.
func (s *step) need(earlier []*step, which func(*step) bool) {
	for _, other := range earlier {
		if other != s && which(other) {
			s.needs = append(s.needs, other)
		}
	}
}

// sequence puts every change in order. From first to last: fences go on record; labels that come first; what is
// taken away, access before all; policies; the other objects, access after all; edits of shared objects; labels that
// come last; and fences that have gone leave the record.
func (p *planner) sequence() {
	removals, policies, writes := split(p.diff())
	policies = p.orderPolicies(policies)
	p.goBehindFences(slices.Concat(policies, writes))
	edits := p.editSteps()
	record, forget := p.recordFences(), p.forgetFences()
	applied := p.in.Applied
	// A record that no step waits for can go along with the labels, which saves a write.
	along := record != nil && len(policies)+len(edits) == 0
	if along {
		applied.Fences = p.fenceRecords()
	}
	early, late := p.labelSteps(applied)
	if along && len(early)+len(late) > 0 {
		record = nil
	}

	p.steps = slices.Concat(
		appendStep(nil, record), early, removals, policies, writes, edits, late, appendStep(nil, forget))
	for i, s := range p.steps {
		s.need(p.steps[:i], func(earlier *step) bool {
			switch {
			case s == forget:
				return earlier.Kind.IsPolicy()
			case slices.Contains(late, s), slices.Contains(edits, s):
				return earlier.Feature == s.Feature || earlier == record && model.HasFences(s.Feature)
			case earlier == record:
				return s.Kind == model.NetworkPolicy && p.stands(s.Ref().Name)
			default:
				return p.depends(s, earlier)
			}
		})
		if s == forget || uncovers(s) {
			s.blocked = s.blocked || !p.confirmed()
		}
	}
}

// split sorts the steps on owned objects into those before the policies, the policies, and those after.
func split(steps []*step) (removals, policies, writes []*step) {
	for _, s := range steps {
		switch {
		case s.Kind == model.NetworkPolicy:
			policies = append(policies, s)
		case s.Verb == model.Delete && !s.Kind.IsPolicy() || revokes(s):
			removals = append(removals, s)
		default:
			writes = append(writes, s)
		}
	}
	if len(policies)+len(writes) > 1 {
		for _, s := range writes {
			removals = appendStep(removals, revocation(s))
		}
	}
	slices.SortStableFunc(removals, func(a, b *step) int { return cmp.Compare(b.Kind, a.Kind) })
	slices.SortStableFunc(writes, func(a, b *step) int { return cmp.Compare(a.Kind, b.Kind) })
	return removals, policies, writes
}

func (p *planner) editSteps() []*step {
	var steps []*step
	for _, wish := range p.wishes {
		for _, change := range wish.Edits {
			change.Feature = wish.Feature
			steps = append(steps, &step{Change: change})
		}
	}
	return steps
}

// labelSteps gives the changes of labels that go before the objects, and those that go after.
func (p *planner) labelSteps(applied model.Applied) (early, late []*step) {
	want := p.wantedLabels()
	for _, wish := range p.wishes {
		if s, sets := p.relabel(wish, want, applied); sets == wish.LabelsLast {
			early = appendStep(early, p.unforge(wish, applied))
			late = appendStep(late, s)
		} else {
			early = appendStep(early, s)
		}
	}
	return early, late
}

// depends reports whether a step on an owned object must not be taken if an earlier one failed.
func (p *planner) depends(s, earlier *step) bool {
	if s.Kind == model.CiliumPolicy {
		// It mirrors the policies, so it must not come, go, or take in a protected pod, before they have.
		return uncovers(earlier) || earlier.Kind == model.NetworkPolicy && earlier.Verb == model.Create
	}
	if s.Kind == model.RoleBinding && s.Verb != model.Delete && !revokes(s) {
		// Nobody gets into a namespace before its walls and limits stand.
		return earlier.Verb != model.Delete &&
			(earlier.Feature == s.Feature && earlier.Kind < s.Kind ||
				earlier.Kind == model.NetworkPolicy && p.stands(earlier.Ref().Name))
	}
	if s.Feature != earlier.Feature || (s.Verb == model.Delete) != (earlier.Verb == model.Delete) {
		return false
	}
	if s.Verb == model.Delete {
		// Walls and limits go only once everybody is out, and a quota refuses the pods that lack default limits.
		return s.Kind < model.RoleBinding && earlier.Kind == model.RoleBinding ||
			s.Kind == model.LimitRange && earlier.Kind == model.ResourceQuota
	}
	return s.Kind == model.ResourceQuota && earlier.Kind == model.LimitRange
}

// revokes reports whether a step only takes subjects out of a RoleBinding, which need wait for nothing.
func revokes(s *step) bool {
	before, wasBinding := s.Before.(*rbacv1.RoleBinding)
	after, isBinding := s.After.(*rbacv1.RoleBinding)
	return wasBinding && isBinding && !slices.ContainsFunc(after.Subjects, func(subject rbacv1.Subject) bool {
		return !slices.Contains(before.Subjects, subject)
	})
}

// revocation gives the half of a RoleBinding's update that takes subjects out, or nil. That half need not wait for the
// walls and limits, as letting others in does.
func revocation(s *step) *step {
	before, wasBinding := s.Before.(*rbacv1.RoleBinding)
	after, isBinding := s.After.(*rbacv1.RoleBinding)
	if !wasBinding || !isBinding {
		return nil
	}
	half := &step{Change: s.Change}
	after = after.DeepCopy()
	after.Subjects = slices.DeleteFunc(after.Subjects, func(subject rbacv1.Subject) bool {
		return !slices.Contains(before.Subjects, subject)
	})
	if half.After = after; len(after.Subjects) == len(before.Subjects) {
		return nil
	}
	return half
}

// confirmed reports whether this plan rests on a live read of the Namespace and its policies, and asks for one if not.
// Caches lag, and a wall must not come down on an old word.
func (p *planner) confirmed() bool {
	name := p.in.Namespace.Name
	confirmed := true
	for _, read := range []model.Read{{Kind: model.Namespace, Name: name}, {Kind: model.NetworkPolicy, Namespace: name}} {
		answer, answered := p.in.Read(read)
		confirmed = confirmed && answered && answer.Err == nil
		if answer.Err != nil && !slices.ContainsFunc(p.Problems, isWriteFailure) {
			p.fail(model.WriteFailed, "no policy is removed, because the live read that comes first failed: %v", answer.Err)
			p.revisitIn(podPoll)
		}
	}
	return confirmed
}

func isWriteFailure(problem model.Problem) bool { return problem.Reason == model.WriteFailed }

// flatten gives the changes that can be made now, with their needs as indexes.
func flatten(steps []*step) []model.Change {
	var changes []model.Change
	index := make(map[*step]int, len(steps))
	for _, s := range steps {
		change := s.Change
		for _, need := range s.needs {
			s.blocked = s.blocked || need.blocked
			change.Needs = append(change.Needs, index[need])
		}
		if !s.blocked {
			index[s] = len(changes)
			changes = append(changes, change)
		}
	}
	return changes
}
