package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

const longestOpening = 24 * time.Hour

// breakGlass wants the policies that open a namespace, for as long as open-until says. It is no feature, because
// nothing may hold these: no mistake, no pause and no missing config keeps a namespace open past its time.
func (p *planner) breakGlass() {
	if p.open(true) {
		p.wantOpening()
	}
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

// open reports whether the namespace is to be open now, and says so, or why not.
func (p *planner) open(recordReadable bool) bool {
	until := p.in.Intent.OpenUntil
	if until.IsZero() {
		return false
	}
	// A warning that comes first is never cut off, which matters to the one that is looked for below.
	warn := func(reason model.Reason, message string) {
		p.Problems = slices.Insert(p.Problems, 0, model.Problem{Reason: reason, Message: message, Warning: true})
	}
	when := until.UTC().Format(time.RFC3339)
	tooFar := fmt.Sprintf("the annotation %s was over 24 hours ahead when it was set to %s, so it opens nothing; "+
		"set a nearer time", labels.OpenUntil, when)
	told, _ := model.Condition(p.in.Namespace, labels.ConditionWarning)

	switch left := until.Sub(p.in.Now); {
	case left <= 0:
		warn(model.InvalidLabel, fmt.Sprintf("the annotation %s is %s, which is past, so it opens nothing; remove it",
			labels.OpenUntil, when))
	case left > longestOpening || strings.Contains(told.Message, tooFar):
		// Once refused it stays so, or the namespace would open by itself a day before that time.
		warn(model.InvalidLabel, tooFar)
	case p.in.Excludes(p.in.Namespace.Name):
		warn(model.InvalidLabel, fmt.Sprintf("the annotation %s opens nothing in an excluded namespace; remove it",
			labels.OpenUntil))
	case !recordReadable:
		warn(model.InvalidLabel, fmt.Sprintf("the annotation %s opens nothing while %s cannot be read, since that names "+
			"the protected pods; restore or remove that", labels.OpenUntil, labels.Applied))
	default:
		warn(model.Opened, fmt.Sprintf("all traffic is allowed in and out until %s, but into protected pods; "+
			"remove the annotation %s to close sooner", when, labels.OpenUntil))
		p.revisitIn(left)
		return true
	}
	return false
}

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
	if p.open(recordReadable) {
		p.fences = slices.Concat(p.in.Applied.Fences, p.namedFences())
		p.wantOpening()
	}
	for _, s := range p.diff() {
		if s.Kind == model.NetworkPolicy && model.BreaksGlass(s.Ref().Name) {
			s.blocked = s.blocked || uncovers(s) && !p.confirmed()
			p.steps = append(p.steps, s)
		}
	}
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
