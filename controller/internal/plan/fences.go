package plan

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// podPoll is how often a fence that waits for its pods looks again. Pods are never watched.
const podPoll = 5 * time.Second

// settleFences decides which fences will stand: those wished for, and recorded ones that may not go yet.
func (p *planner) settleFences() {
	var wished []metav1.LabelSelector
	for _, wish := range p.wishes {
		for _, fence := range wish.Fences {
			record, recorded := p.in.Applied.Fence(fence.Name)
			if !recorded {
				record.Since, record.Progress = metav1.NewTime(p.in.Now.Truncate(time.Second)), fence.Progress
			}
			record.Name, record.Feature, record.Pods, record.Rules = fence.Name, wish.Feature, fence.Pods, fence.Rules
			record.Partial, record.Digest = false, ""
			record.OldDrop = p.in.Intent.Drops(string(wish.Feature))
			p.fences = append(p.fences, record)
			wished = append(wished, model.Selecting(fence.Pods))
		}
	}
	for _, old := range p.in.Applied.Fences {
		old.OldDrop = old.OldDrop && p.in.Intent.Drops(string(old.Feature))
		if !p.stands(old.Name) && p.lingers(old, wished) {
			p.fences = append(p.fences, p.complete(old))
		}
	}
	sortFences(p.fences)
}

// goBehindFences lets each feature whose fences stand see to the pods behind them.
func (p *planner) goBehindFences(policies []*step) {
	for _, wish := range p.wishes {
		if wish.Behind == nil || !wallStands(wish.Feature, policies) {
			continue
		}
		wish.Behind()
		for _, fence := range wish.Fences {
			i := slices.IndexFunc(p.fences, func(f model.AppliedFence) bool { return f.Name == fence.Name })
			p.fences[i].Progress = fence.Progress
		}
	}
}

func (p *planner) stands(name string) bool {
	return slices.ContainsFunc(p.fences, func(f model.AppliedFence) bool { return f.Name == name })
}

// lingers reports whether a fence that is no longer wished for must stay. Not knowing keeps it.
func (p *planner) lingers(fence model.AppliedFence, wished []metav1.LabelSelector) bool {
	wish, pods := p.wish(fence.Feature), model.Selecting(fence.Pods)
	if wish.Hold {
		return true
	}
	// An annotation that was left lying must not let a typo in the config uncover a broker.
	dropped := p.in.Intent.Drops(string(fence.Feature)) && (len(wish.Fences) == 0 || !fence.OldDrop)
	if dropped || selector.Covered(pods, wished...) {
		return false
	}
	answer, answered := p.in.Pods(fence.Pods)
	if !answered {
		return true
	}
	if answer.Err != nil {
		wish.Fail(model.WaitingForPods, "NetworkPolicy %s stays, because its pods (%s) could not be read: %v",
			fence.Name, selector.String(pods), answer.Err)
		wish.RevisitIn(podPoll)
		return true
	}
	exposed := slices.ContainsFunc(answer.Objects, func(pod model.Object) bool {
		return !slices.ContainsFunc(wished, func(s metav1.LabelSelector) bool { return selector.Matches(s, pod.GetLabels()) })
	})
	if exposed {
		annotate := "annotate the namespace"
		if fence.OldDrop {
			annotate = "remove, and then set anew, the annotation"
		}
		// The message names no pod, so that it does not change with each one that goes.
		wish.Fail(model.WaitingForPods, "NetworkPolicy %s is no longer asked for, and stays while pods with %s exist; "+
			"delete them, or %s %s=%s to uncover them",
			fence.Name, selector.String(pods), annotate, labels.Drop, fence.Feature)
		wish.RevisitIn(podPoll)
	}
	return exposed
}

func sortFences(fences []model.AppliedFence) {
	slices.SortFunc(fences, func(a, b model.AppliedFence) int { return cmp.Compare(a.Name, b.Name) })
}
