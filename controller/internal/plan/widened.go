package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// overlapPoll is how often pods are read again while only they can tell whether a policy opens a fence.
const overlapPoll = 30 * time.Second

// mostNamed is how many policies a message names.
const mostNamed = 5

// reportWideners names other people's policies that admit more than hedgerow's. They are never edited or deleted.
func (p *planner) reportWideners() {
	others := p.othersPolicies()
	if memory := p.verdicts; len(others) == 0 || memory != nil && !memory.Due {
		p.Unjudged = len(others) > 0
		return
	}
	j := p.newJudge()
	var settled, unsettled []*networkingv1.NetworkPolicy
	for _, foreign := range others {
		verdict := j.verdict(foreign)
		if verdict.Walls != "" {
			p.primary().Warn(model.IsolationWidened,
				"NetworkPolicy %s admits more than the %s's: %s; narrow or delete it, or add the rule to the config",
				foreign.Name, p.primary().Name, verdict.Walls)
		}
		for _, fence := range p.fences {
			if openings := verdict.Fences[fence.Name]; openings != "" && p.reachesBehind(foreign.Spec.PodSelector, fence) {
				p.reportWiderThanFence(foreign, fence, openings)
			}
		}
		if verdict.Unsettled {
			unsettled = append(unsettled, foreign)
		} else {
			settled = append(settled, foreign)
		}
	}
	p.reportNotJudged(unsettled)
	p.reportCancelled(settled)
}

// othersPolicies gives those that are not hedgerow's, where there are walls or fences for them to open.
func (p *planner) othersPolicies() []*networkingv1.NetworkPolicy {
	walls := p.features.Primary().Walls
	isWall := func(policy netpol.Composed) bool { return walls[policy.Name] == model.Ingress }
	if len(p.fences) == 0 && !slices.ContainsFunc(p.composed.Policies, isWall) {
		return nil
	}
	var others []*networkingv1.NetworkPolicy
	for _, obj := range p.in.Here(resource.NetworkPolicy) {
		if _, owned := resource.NetworkPolicy.Owner(obj); !owned {
			others = append(others, obj.(*networkingv1.NetworkPolicy))
		}
	}
	return others
}

// reportNotJudged warns of the policies that are past a limit. One that may open a fence fails Ready too, as it would
// if it were known to.
func (p *planner) reportNotJudged(policies []*networkingv1.NetworkPolicy) {
	if len(policies) == 0 {
		return
	}
	p.Warn(model.NotJudged,
		"it is not known what %s opens, because it is too complex to compare, or too large (the limits are %s); "+
			"make the policies here smaller or fewer", namePolicies(policies), resource.Limits)
	for _, fence := range p.fences {
		d := p.desiredBy(fence.Feature)
		suspects := slices.DeleteFunc(slices.Clone(policies), func(policy *networkingv1.NetworkPolicy) bool {
			return config.Matches(d.Tolerate, policy.Name) || !model.Governs(policy, model.Ingress) ||
				!resource.NetworkPolicy.Oversized(policy) && !p.reachesBehind(policy.Spec.PodSelector, fence)
		})
		if len(suspects) > 0 {
			d.Fail(model.NotJudged, "%s could not be compared with hedgerow's policies, and may open the protected pods; "+
				"make it smaller, or delete it", namePolicies(suspects))
		}
	}
}

func namePolicies(policies []*networkingv1.NetworkPolicy) string {
	var names []string
	for _, policy := range policies[:min(len(policies), mostNamed)] {
		names = append(names, policy.Name)
	}
	if more := len(policies) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("or any of %d more", more))
	}
	return "NetworkPolicy " + strings.Join(names, ", ")
}

func (p *planner) reportWiderThanFence(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence, openings string) {
	d := p.desiredBy(fence.Feature)
	finding := fmt.Sprintf("NetworkPolicy %s opens the protected pods %s further: %s",
		foreign.Name, selector.String(model.Selecting(fence.Pods)), openings)
	if config.Matches(d.Tolerate, foreign.Name) {
		d.Warn(model.FenceWidened, "%s; the config tolerates that", finding)
		return
	}
	usual := "narrow or delete it"
	if foreign.Labels["helm.sh/chart"] != "" || foreign.Labels[labels.ManagedBy] == "Helm" {
		usual = "turn it off in its chart (in Bitnami's, set networkPolicy.enabled=false)"
	}
	d.Fail(model.FenceWidened, "%s; %s", finding, p.features.Get(d.Name).(feature.Fencer).Remedy(foreign, fence, usual))
}

// reachesBehind reports whether a selector takes in pods of a fence. In theory app=web does too, since a pod could have
// both labels. So a selector that asks for other labels than the fence's counts only while such a pod exists.
func (p *planner) reachesBehind(pods metav1.LabelSelector, fence model.AppliedFence) bool {
	onlyFenced := model.Selecting(fence.Pods)
	if !selector.Overlap(pods, onlyFenced) {
		return false
	}
	values := fence.Pods.Values
	if len(values) == 0 {
		values = []string{""}
	}
	if selector.Covered(pods, onlyFenced) || slices.ContainsFunc(values, func(value string) bool {
		return selector.Matches(pods, map[string]string{fence.Pods.Key: value})
	}) {
		return true
	}
	p.RequeueAfter(overlapPoll)
	answer, _ := p.in.Pods(fence.Pods)
	if answer.Err != nil {
		p.desiredBy(fence.Feature).Fail(model.WriteFailed, "cannot read the pods of NetworkPolicy %s, to tell whether "+
			"someone else's policy opens them, and will try again: %v", fence.Name, answer.Err)
		p.RequeueAfter(podPoll)
	}
	return slices.ContainsFunc(answer.Objects, func(pod resource.Object) bool {
		return selector.Matches(pods, pod.GetLabels())
	})
}
