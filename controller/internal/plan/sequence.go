package plan

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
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

func filter(steps []*step, keep func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return !keep(s) })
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
	records := p.fenceRecords()
	record, forget := p.recordFences(records), p.forgetFences()
	applied := p.stored
	// A record that no step waits for can go along with the labels, which saves a write. Its own step then comes after
	// theirs, for when they wait or fail.
	var trailing *step
	if record != nil && len(policies)+len(edits) == 0 {
		applied.Fences = records
		record, trailing = nil, record
	}
	early, late := p.labelSteps(applied)

	p.steps = slices.Concat(appendStep(nil, record), early, removals, policies, writes)
	earlier := map[resource.Phase][]*step{}
	for _, s := range p.steps {
		if record != nil && s.Kind == resource.NetworkPolicy && p.isFence(s.Ref().Name) {
			s.needs = append(s.needs, record)
		}
		if s != record {
			p.depend(s, earlier)
			earlier[s.Kind.Phase()] = append(earlier[s.Kind.Phase()], s)
		}
	}
	for _, s := range slices.Concat(edits, late) {
		fences := p.features.Fences(s.Feature)
		s.need(p.steps, func(e *step) bool { return e.Feature == s.Feature || e == record && fences })
		p.steps = append(p.steps, s)
	}
	if forget != nil {
		forget.need(p.steps, func(e *step) bool { return e.Kind.IsPolicy() })
	}
	p.steps = appendStep(appendStep(p.steps, trailing), forget)
	p.confirm(filter(p.steps, func(s *step) bool { return s == forget || p.uncovers(s) }))
}

// split sorts the steps on owned objects into those before the policies, the policies, and those after.
func split(steps []*step) (removals, policies, writes []*step) {
	var backlog []*step
	for _, s := range steps {
		switch {
		case s.Kind == resource.NetworkPolicy:
			policies = append(policies, s)
		case s.Verb == model.Delete && s.Kind.Phase() == resource.PhaseBacklog:
			backlog = append(backlog, s)
		case s.Verb == model.Delete && !s.Kind.IsPolicy() || revokes(s):
			removals = append(removals, s)
		default:
			writes = append(writes, s)
		}
	}
	// The half of a RoleBinding's update that takes subjects out need not wait, as letting others in does.
	for _, s := range writes {
		half, _ := withoutNewSubjects(s)
		if half == nil || len(policies)+len(writes) == 1 && !s.blocked {
			continue
		}
		if len(half.Subjects) != len(s.Before.(*rbacv1.RoleBinding).Subjects) {
			revocation := &step{Change: s.Change}
			revocation.After, removals = half, append(removals, revocation)
		}
	}
	// No wall waits for the backlog's removals.
	writes = append(backlog, writes...)
	slices.SortStableFunc(removals, func(a, b *step) int { return cmp.Compare(b.Kind.Phase(), a.Kind.Phase()) })
	slices.SortStableFunc(writes, func(a, b *step) int { return cmp.Compare(a.Kind.Phase(), b.Kind.Phase()) })
	return removals, policies, writes
}

func (p *planner) editSteps() []*step {
	var steps []*step
	for _, d := range p.desired {
		for _, change := range d.Edits {
			change.Feature = d.Name
			steps = append(steps, &step{Change: change})
		}
	}
	return steps
}

// labelSteps gives the changes of labels that go before the objects, and those that go after.
func (p *planner) labelSteps(applied model.Applied) (early, late []*step) {
	want := p.wantedLabels()
	for _, d := range p.desired {
		if s, sets := p.relabel(d, want, applied); sets == d.Labels.Last {
			early = appendStep(early, p.unforge(d, want, applied))
			late = appendStep(late, s)
		} else {
			early = appendStep(early, s)
		}
	}
	return early, late
}

// depend makes a step on an owned object wait for the earlier ones without which it must not be taken.
func (p *planner) depend(s *step, earlier map[resource.Phase][]*step) {
	deletes := s.Verb == model.Delete
	alike := func(e *step) bool { return e.Feature == s.Feature && (e.Verb == model.Delete) == deletes }
	switch phase := s.Kind.Phase(); {
	case phase == resource.PhaseMirror:
		// A mirror must not come, go, or select a protected pod, before the policies have.
		s.need(earlier[resource.PhasePolicy], func(e *step) bool { return e.Verb == model.Create || p.uncovers(e) })
	case admits(s):
		// Nobody gets into a namespace before its walls, limits and copies are in place.
		for before := range resource.PhaseAccess {
			s.need(earlier[before], func(e *step) bool {
				return alike(e) || before == resource.PhaseCopy && e.Feature == s.Feature ||
					before == resource.PhasePolicy && p.isFence(e.Ref().Name)
			})
		}
	case phase == resource.PhaseCopy:
		// Those who are being put out, such as a former tenant's people, must not get to read it.
		s.need(earlier[resource.PhaseAccess], func(e *step) bool { return e.Feature == s.Feature && !s.Removes() })
	case deletes && phase < resource.PhaseAccess:
		// Walls and limits go only once everybody is out, and a quota refuses the pods that lack default limits.
		s.need(earlier[resource.PhaseAccess], alike)
		if phase == resource.PhaseDefaults {
			s.need(earlier[resource.PhaseQuota], alike)
		}
	case phase == resource.PhaseQuota:
		s.need(earlier[resource.PhaseDefaults], alike)
	}
}

// withoutNewSubjects gives what a step makes of a RoleBinding, less the subjects that it adds, and reports whether it
// adds any. The binding is nil for a step that updates none.
func withoutNewSubjects(s *step) (binding *rbacv1.RoleBinding, adds bool) {
	before, wasBinding := s.Before.(*rbacv1.RoleBinding)
	after, isBinding := s.After.(*rbacv1.RoleBinding)
	if !wasBinding || !isBinding {
		return nil, false
	}
	binding = after.DeepCopy()
	binding.Subjects = slices.DeleteFunc(binding.Subjects, func(subject rbacv1.Subject) bool {
		return !slices.Contains(before.Subjects, subject)
	})
	return binding, len(binding.Subjects) < len(after.Subjects)
}

// admits reports whether a step may let someone new in.
func admits(s *step) bool {
	return s.Kind.Phase() == resource.PhaseAccess && !s.Removes() && !revokes(s)
}

// revokes reports whether a step only takes subjects out of a RoleBinding, which need wait for nothing.
func revokes(s *step) bool {
	binding, adds := withoutNewSubjects(s)
	return binding != nil && !adds
}

// confirm blocks the steps unless this plan rests on a live read of the Namespace and its policies, and asks for one.
// Caches lag, and a wall must not come down because of a label that has since changed.
func (p *planner) confirm(steps []*step) {
	if len(steps) == 0 {
		return
	}
	name := p.Namespace.Name
	namespace, knowsNamespace := p.in.Read(model.Read{Kind: resource.Namespace, Name: name})
	policies, knowsPolicies := p.in.Read(model.Read{Kind: resource.NetworkPolicy, Namespace: name})
	err := cmp.Or(namespace.Err, policies.Err)
	if err != nil {
		p.Fail(model.WriteFailed, "no policy is removed, because the namespace and its policies could not first be read "+
			"from the API server: %v", err)
		p.RequeueAfter(podPoll)
	}
	for _, s := range steps {
		s.blocked = s.blocked || !knowsNamespace || !knowsPolicies || err != nil
	}
}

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
