package plan

import (
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

const longestOpening = 24 * time.Hour

// breakGlass wants the policies that open a namespace, for as long as open-until says. It is no feature, because
// nothing may freeze these: no mistake, no pause and no missing config keeps a namespace open past its time.
func (p *planner) breakGlass() {
	if p.opens(true) {
		p.wantOpening()
	}
	p.reportOpening()
}

func (p *planner) wantOpening() {
	// An object's label must name a feature, and it is the primary one's walls that this opens.
	owner := &desired{p.features.Primary(), &feature.Desired{}}
	everyone := netpol.Policy{Name: model.OpenIngress, Direction: model.Ingress, Ingress: []model.IngressRule{{}}}
	p.want(owner, resource.NetworkPolicy, everyone.Carve(p.fences))
	if restricting := p.egressPolicies(); len(restricting) > 0 {
		anywhere := netpol.Policy{Name: model.OpenEgress, Direction: model.Egress, Egress: []model.EgressRule{{}}}
		if p.in.Platform.ExceptDenies {
			anywhere.Egress = append(anywhere.Egress, netpol.Excepted(restricting)...)
		}
		p.want(owner, resource.NetworkPolicy, anywhere.Render())
	}
}

// opens reports whether the namespace is to be open now, and says why not.
func (p *planner) opens(recordReadable bool) bool {
	until := p.Intent.OpenUntil
	switch left := until.Sub(p.in.Now); {
	case until.IsZero():
	case left <= 0:
		p.warnFirst(model.InvalidLabel, "the annotation %s is %s, which is past, so it opens nothing; remove it",
			labels.OpenUntil, stamp(until))
	case left > longestOpening || p.refusedBefore(until):
		// Once refused it stays so, or the namespace would open by itself a day before that time.
		p.OpenRefused = until
		p.warnFirst(model.InvalidLabel, "the annotation %s is %s, which was over 24 hours ahead when it was set, so it is "+
			"rejected for good and opens nothing; set a new time", labels.OpenUntil, stamp(until))
	case p.Config.Excludes(p.Namespace.Name):
		p.warnFirst(model.InvalidLabel, "the annotation %s opens nothing in an excluded namespace; remove it",
			labels.OpenUntil)
	case !recordReadable:
		p.warnFirst(model.InvalidLabel, "the annotation %s opens nothing while %s cannot be read, since that names the "+
			"protected pods; restore or remove that", labels.OpenUntil, labels.Applied)
	default:
		p.RequeueAfter(left)
		return true
	}
	return false
}

// refusedBefore looks at the conditions, which no tenant can set. Release 0.1.0 has no OpenRefused condition, and
// records a refusal only in the sentence with which its Warning starts.
func (p *planner) refusedBefore(until time.Time) bool {
	refused, _ := resource.Condition(p.Namespace, labels.ConditionOpenRefused)
	warning, _ := resource.Condition(p.Namespace, labels.ConditionWarning)
	return refused.Message == stamp(until) || strings.HasPrefix(warning.Message,
		"the annotation "+labels.OpenUntil+" was over 24 hours ahead when it was set to "+stamp(until))
}

// reportOpening says what the existing policies let through, which a refused write keeps from being what is asked.
func (p *planner) reportOpening() {
	var open, missing []string
	for _, name := range []string{model.OpenIngress, model.OpenEgress} {
		ref := resource.Ref{Kind: resource.NetworkPolicy, Namespace: p.Namespace.Name, Name: name}
		have, exists := p.existing[ref].(*networkingv1.NetworkPolicy)
		i := slices.IndexFunc(p.wanted, func(w wanted) bool { return w.Ref() == ref })
		switch {
		case i >= 0 && (!exists || !opensAsMuch(have, p.wanted[i].Object.(*networkingv1.NetworkPolicy))):
			missing = append(missing, name)
		case exists:
			open = append(open, name)
		}
	}
	asked := slices.ContainsFunc(p.wanted, func(w wanted) bool { return w.Object.GetName() == model.OpenIngress })
	switch {
	case len(open) == 0:
	case !asked:
		p.warnFirst(model.Opened, "all traffic is still allowed by NetworkPolicy %s, which has yet to be removed; check "+
			"that the daemon runs, and that no admission policy refuses the deletion", strings.Join(open, " and "))
	case len(missing) > 0:
		p.warnFirst(model.WriteFailed, "the annotation %s opens only one direction: NetworkPolicy %s exists, and %s has "+
			"yet to be written; check that no quota or admission policy refuses it", labels.OpenUntil, open[0], missing[0])
	default:
		p.warnFirst(model.Opened, "all traffic is allowed in and out until %s, except into protected pods; "+
			"remove the annotation %s to close sooner", stamp(p.Intent.OpenUntil), labels.OpenUntil)
	}
}

// opensAsMuch reports whether a policy has the rules of another, for at least the same pods.
func opensAsMuch(have, want *networkingv1.NetworkPolicy) bool {
	narrowed := have.DeepCopy()
	narrowed.Spec.PodSelector = want.Spec.PodSelector
	return resource.NetworkPolicy.SameContent(narrowed, want) &&
		selector.Covered(want.Spec.PodSelector, have.Spec.PodSelector)
}

// warnFirst puts a warning ahead of all others.
func (p *planner) warnFirst(reason model.Reason, format string, args ...any) {
	p.Problems = slices.Insert(p.Problems, 0, model.Warning(reason, format, args...))
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// egressPolicies gives the policies, of hedgerow's or not, that will restrict egress here.
func (p *planner) egressPolicies() []*networkingv1.NetworkPolicy {
	policies := p.policies()
	for _, obj := range p.in.Here(resource.NetworkPolicy) {
		if !model.BreaksGlass(obj.GetName()) && (p.Halted || p.existing[resource.RefTo(resource.NetworkPolicy, obj)] == nil) {
			policies = append(policies, obj.(*networkingv1.NetworkPolicy))
		}
	}
	return slices.DeleteFunc(policies, func(policy *networkingv1.NetworkPolicy) bool {
		return !model.Governs(policy, model.Egress)
	})
}

// onlyBreakGlass plans a namespace in which nothing else may be written. Without its record the protected pods are
// not known, and it can only be closed.
func (p *planner) onlyBreakGlass(view View, recordReadable bool) {
	if p.opens(recordReadable) {
		if p.fences = p.in.Applied.Fences; view.Config != nil {
			p.fences = slices.Concat(p.fences, p.namedFences())
		}
		p.wantOpening()
	}
	p.reportOpening()
	p.steps = filter(p.diff(), func(s *step) bool {
		return s.Kind == resource.NetworkPolicy && model.BreaksGlass(s.Ref().Name)
	})
	p.confirm(filter(p.steps, p.uncovers))
	// Whatever the annotation says, it gets its answer.
	_, annotated := p.Namespace.Annotations[labels.OpenUntil]
	p.Involved = p.Involved || annotated && !view.Retiring
	p.Changes, p.Reads = flatten(p.steps), p.in.Asked
}

// namedFences gives the fences that the labels and the config ask for, which a pause may have kept from being written.
func (p *planner) namedFences() []model.AppliedFence {
	var fences []model.AppliedFence
	in := *p.in // What the features ask to read is of no use here.
	for _, f := range p.features.List {
		for _, fence := range f.Desired(&in).Fences {
			fences = append(fences, model.AppliedFence{Name: fence.Name, Pods: fence.Pods})
		}
	}
	return fences
}
