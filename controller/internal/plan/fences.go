package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// podPoll is how often a fence that waits for its pods looks again. Pods are never watched.
const podPoll = 5 * time.Second

// settleFences decides which fences should exist: the desired ones, and recorded ones that may not go yet.
func (p *planner) settleFences() {
	var covered []metav1.LabelSelector
	for _, d := range p.desired {
		for _, fence := range d.Fences {
			record, recorded := p.in.Applied.Fence(fence.Name)
			if !recorded {
				record.Since, record.Progress = metav1.NewTime(p.in.Now.Truncate(time.Second)), fence.Progress
			}
			record.Name, record.Feature, record.Pods, record.Rules = fence.Name, d.Name, fence.Pods, fence.Rules
			record.Partial, record.Digest = false, ""
			record.OldDrop = p.Intent.Drops(string(d.Name))
			p.fences = append(p.fences, record)
			covered = append(covered, model.Selecting(fence.Pods))
		}
	}
	for _, old := range p.in.Applied.Fences {
		old.OldDrop = old.OldDrop && p.Intent.Drops(string(old.Feature))
		if !p.isFence(old.Name) && p.lingers(old, covered) {
			p.fences = append(p.fences, p.complete(old))
		}
	}
	sortFences(p.fences)
}

// goBehindFences lets each feature whose fences are in place see to the pods behind them.
func (p *planner) goBehindFences(policies []*step) {
	for _, d := range p.desired {
		runner, runs := p.features.Get(d.Name).(feature.Runner)
		if !runs || !p.inPlace(d.Name, policies) {
			continue
		}
		runner.BehindFences(p.in, d.Desired)
		for _, fence := range d.Fences {
			i := slices.IndexFunc(p.fences, func(f model.AppliedFence) bool { return f.Name == fence.Name })
			p.fences[i].Progress = fence.Progress
		}
	}
}

// isFence reports whether a name is that of a fence that should exist.
func (p *planner) isFence(name string) bool {
	return slices.ContainsFunc(p.fences, func(f model.AppliedFence) bool { return f.Name == name })
}

// lingers reports whether a fence that is no longer desired must stay. Not knowing keeps it.
func (p *planner) lingers(fence model.AppliedFence, covered []metav1.LabelSelector) bool {
	d, pods := p.desiredBy(fence.Feature), model.Selecting(fence.Pods)
	if d.Frozen {
		return true
	}
	// An annotation that was left lying must not let a typo in the config uncover a broker.
	dropped := p.Intent.Drops(string(fence.Feature)) && (len(d.Fences) == 0 || !fence.OldDrop)
	if dropped || selector.Covered(pods, covered...) {
		return false
	}
	answer, answered := p.in.Pods(fence.Pods)
	if !answered {
		return true
	}
	if answer.Err != nil {
		d.Fail(model.WaitingForPods, "NetworkPolicy %s stays, because its pods (%s) could not be read: %v",
			fence.Name, selector.String(pods), answer.Err)
		d.RequeueAfter(podPoll)
		return true
	}
	exposed := slices.ContainsFunc(answer.Objects, func(pod resource.Object) bool {
		return !slices.ContainsFunc(covered, func(s metav1.LabelSelector) bool {
			return selector.Matches(s, pod.GetLabels())
		})
	})
	if exposed {
		annotate := "annotate the namespace"
		if fence.OldDrop {
			annotate = "remove, and then set anew, the annotation"
		}
		// The message names no pod, so that it does not change with each one that goes.
		d.Fail(model.WaitingForPods, "NetworkPolicy %s is no longer asked for, and stays while pods with %s exist; "+
			"delete them, or %s %s=%s to uncover them",
			fence.Name, selector.String(pods), annotate, labels.Drop, fence.Feature)
		d.RequeueAfter(podPoll)
	}
	return exposed
}

func sortFences(fences []model.AppliedFence) {
	slices.SortFunc(fences, func(a, b model.AppliedFence) int { return cmp.Compare(a.Name, b.Name) })
}
