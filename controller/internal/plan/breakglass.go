package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

const longestOpening = 24 * time.Hour

// breakGlass wants the policies that open a namespace, for as long as open-until says. It is no feature, because
// nothing may hold these: no mistake, no pause and no missing config keeps a namespace open past its time.
func (p *planner) breakGlass() {
	if p.opens(true) {
		p.wantOpening()
	}
	p.reportOpening()
}

func (p *planner) wantOpening() {
	// The label names one of the five features, and it is the tenant's walls that this opens.
	wish := &model.Wish{Feature: labels.FeatureTenant}
	everyone := model.Policy{Name: model.OpenIngress, Direction: model.Ingress, Ingress: []model.IngressRule{{}}}
	p.want(wish, model.NetworkPolicy, p.carve(everyone))
	if restricting := p.egressPolicies(); len(restricting) > 0 {
		anywhere := model.Policy{Name: model.OpenEgress, Direction: model.Egress, Egress: []model.EgressRule{{}}}
		if p.in.Platform.ExceptDenies {
			anywhere.Egress = append(anywhere.Egress, excepted(restricting)...)
		}
		p.want(wish, model.NetworkPolicy, render(anywhere))
	}
}

// opens reports whether the namespace is to be open now, and says why not.
func (p *planner) opens(recordReadable bool) bool {
	until := p.in.Intent.OpenUntil
	if until.IsZero() {
		return false
	}
	told, _ := model.Condition(p.in.Namespace, labels.ConditionWarning)

	switch left := until.Sub(p.in.Now); {
	case left <= 0:
		p.warnFirst(model.InvalidLabel, fmt.Sprintf("the annotation %s is %s, which is past, so it opens nothing; remove it",
			labels.OpenUntil, stamp(until)))
	case left > longestOpening || strings.HasPrefix(told.Message, tooFar(until)):
		// Once refused it stays so, or the namespace would open by itself a day before that time.
		p.warnFirst(model.InvalidLabel, tooFar(until))
	case p.in.Excludes(p.in.Namespace.Name):
		p.warnFirst(model.InvalidLabel, fmt.Sprintf("the annotation %s opens nothing in an excluded namespace; remove it",
			labels.OpenUntil))
	case !recordReadable:
		p.warnFirst(model.InvalidLabel, fmt.Sprintf("the annotation %s opens nothing while %s cannot be read, since "+
			"that names the protected pods; restore or remove that", labels.OpenUntil, labels.Applied))
	default:
		p.revisitIn(left)
		return true
	}
	return false
}

// reportOpening says what the policies that stand let through, which a refused write keeps from being what is asked.
func (p *planner) reportOpening() {
	var open, missing []string
	for _, name := range []string{model.OpenIngress, model.OpenEgress} {
		ref := model.Ref{Kind: model.NetworkPolicy, Namespace: p.in.Namespace.Name, Name: name}
		have, stands := p.have(ref).(*networkingv1.NetworkPolicy)
		i := slices.IndexFunc(p.wanted, func(w wanted) bool { return w.Ref() == ref })
		switch {
		case i >= 0 && (!stands || !opensAsMuch(have, p.wanted[i].Object.(*networkingv1.NetworkPolicy))):
			missing = append(missing, name)
		case stands:
			open = append(open, name)
		}
	}
	asked := slices.ContainsFunc(p.wanted, func(w wanted) bool { return w.Object.GetName() == model.OpenIngress })
	switch {
	case len(open) == 0:
	case !asked:
		p.warnFirst(model.Opened, fmt.Sprintf("all traffic is still allowed by NetworkPolicy %s, which has yet to be "+
			"removed; see that the daemon runs, and that nothing refuses the deletion", strings.Join(open, " and ")))
	case len(missing) > 0:
		p.warnFirst(model.WriteFailed, fmt.Sprintf("the annotation %s opens only one direction: NetworkPolicy %s stands, "+
			"and %s has yet to be written; see that nothing refuses it", labels.OpenUntil, open[0], missing[0]))
	default:
		p.warnFirst(model.Opened, fmt.Sprintf("all traffic is allowed in and out until %s, but into protected pods; "+
			"remove the annotation %s to close sooner", stamp(p.in.Intent.OpenUntil), labels.OpenUntil))
	}
}

// opensAsMuch reports whether a policy has the rules of another, for at least the same pods.
func opensAsMuch(have, want *networkingv1.NetworkPolicy) bool {
	narrowed := have.DeepCopy()
	narrowed.Spec.PodSelector = want.Spec.PodSelector
	return model.SameContent(narrowed, want) && selector.Covered(want.Spec.PodSelector, have.Spec.PodSelector)
}

// warnFirst puts a warning ahead of all others but tooFar. That counts only at the start of the condition, where no
// tenant's text can stand.
func (p *planner) warnFirst(reason model.Reason, message string) {
	at := 0
	if len(p.Problems) > 0 && p.Problems[0].Message == tooFar(p.in.Intent.OpenUntil) {
		at++
	}
	p.Problems = slices.Insert(p.Problems, at, model.Problem{Reason: reason, Message: message, Warning: true})
}

func tooFar(until time.Time) string {
	return fmt.Sprintf("the annotation %s was over 24 hours ahead when it was set to %s, so it opens nothing; "+
		"set a nearer time", labels.OpenUntil, stamp(until))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// egressPolicies gives the policies, of hedgerow's or not, that will restrict egress here.
func (p *planner) egressPolicies() []*networkingv1.NetworkPolicy {
	policies := p.policies()
	for _, obj := range p.in.Here(model.NetworkPolicy) {
		if !model.BreaksGlass(obj.GetName()) && (p.Halted || p.have(model.RefTo(model.NetworkPolicy, obj)) == nil) {
			policies = append(policies, obj.(*networkingv1.NetworkPolicy))
		}
	}
	return slices.DeleteFunc(policies, func(policy *networkingv1.NetworkPolicy) bool {
		return !model.Governs(policy, model.Egress)
	})
}

// onlyBreakGlass plans a namespace in which nothing else may be written. Without its record the protected pods are
// not known, and it can only be closed.
func (p *planner) onlyBreakGlass(recordReadable bool) {
	if p.opens(recordReadable) {
		p.fences = slices.Concat(p.in.Applied.Fences, p.namedFences())
		p.wantOpening()
	}
	p.reportOpening()
	p.steps = filter(p.diff(), func(s *step) bool {
		return s.Kind == model.NetworkPolicy && model.BreaksGlass(s.Ref().Name)
	})
	p.confirm(filter(p.steps, uncovers))
	// Whatever the annotation says, it gets its answer.
	_, annotated := p.in.Namespace.Annotations[labels.OpenUntil]
	p.Involved = p.Involved || annotated && !p.in.Retiring
	p.Changes, p.Reads = flatten(p.steps), p.in.Asked
}

// namedFences gives the fences that the labels and the config ask for, which a pause may have kept from standing.
func (p *planner) namedFences() []model.AppliedFence {
	if p.in.Config == nil {
		return nil
	}
	var fences []model.AppliedFence
	in := *p.in // What the features ask to read is of no use here.
	for _, wish := range wishes(&in) {
		for _, fence := range wish.Fences {
			fences = append(fences, model.AppliedFence{Name: fence.Name, Pods: fence.Pods})
		}
	}
	return fences
}
