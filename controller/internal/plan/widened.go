package plan

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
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
	if memory := p.in.Verdicts; len(others) == 0 || memory != nil && !memory.Due {
		p.Unjudged = len(others) > 0
		return
	}
	j := p.newJudge()
	var unsettled []*networkingv1.NetworkPolicy
	for _, foreign := range others {
		verdict := j.verdict(foreign)
		if verdict.Walls != "" {
			p.wish(labels.FeatureTenant).Warn(model.IsolationWidened,
				"NetworkPolicy %s admits more than the tenant's: %s; narrow or delete it, or add the rule to the config",
				foreign.Name, verdict.Walls)
		}
		for _, fence := range p.fences {
			if openings := verdict.Fences[fence.Name]; openings != "" && p.reachesBehind(foreign.Spec.PodSelector, fence) {
				p.reportWiderThanFence(foreign, fence, openings)
			}
		}
		if verdict.Unsettled {
			unsettled = append(unsettled, foreign)
		}
	}
	p.reportNotJudged(unsettled)
}

// othersPolicies gives those that are not hedgerow's, where there are walls or fences for them to open.
func (p *planner) othersPolicies() []*networkingv1.NetworkPolicy {
	var others []*networkingv1.NetworkPolicy
	for _, obj := range p.in.Here(model.NetworkPolicy) {
		if _, ours := model.Owner(model.NetworkPolicy, obj); !ours {
			others = append(others, obj.(*networkingv1.NetworkPolicy))
		}
	}
	if len(p.fences) == 0 && !p.wish(labels.FeatureTenant).Names(model.NetworkPolicy, model.TenantIngress) {
		return nil
	}
	return others
}

// reportNotJudged warns of the policies that are past a limit. One that may open a fence fails Ready too, as it would
// if it were known to.
func (p *planner) reportNotJudged(policies []*networkingv1.NetworkPolicy) {
	if len(policies) == 0 {
		return
	}
	p.Problems = append(p.Problems, model.Problem{Reason: model.NotJudged, Warning: true, Message: fmt.Sprintf(
		"it is not known what %s opens, because that is past a limit on the work of comparing, or on size (%s); "+
			"make the policies here smaller or fewer", namePolicies(policies), model.Limits)})
	for _, fence := range p.fences {
		wish := p.wish(fence.Feature)
		suspects := slices.DeleteFunc(slices.Clone(policies), func(policy *networkingv1.NetworkPolicy) bool {
			return tolerates(wish, policy) || !model.Governs(policy, model.Ingress) ||
				!model.Oversized(policy) && !p.reachesBehind(policy.Spec.PodSelector, fence)
		})
		if len(suspects) > 0 {
			wish.Fail(model.NotJudged, "%s was not judged, and may open the protected pods; make it smaller, or delete it",
				namePolicies(suspects))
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

func tolerates(wish *model.Wish, foreign *networkingv1.NetworkPolicy) bool {
	return slices.ContainsFunc(wish.Tolerate, func(pattern string) bool {
		matched, _ := path.Match(pattern, foreign.Name) // The config refuses a malformed pattern.
		return matched
	})
}

func (p *planner) reportWiderThanFence(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence, openings string) {
	wish := p.wish(fence.Feature)
	finding := fmt.Sprintf("NetworkPolicy %s opens the protected pods %s further: %s",
		foreign.Name, selector.String(model.Selecting(fence.Pods)), openings)
	if tolerates(wish, foreign) {
		wish.Warn(model.FenceWidened, "%s; the config tolerates that", finding)
		return
	}
	wish.Fail(model.FenceWidened, "%s; %s", finding, remedy(foreign, fence))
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
	p.revisitIn(overlapPoll)
	answer, _ := p.in.Pods(fence.Pods)
	if answer.Err != nil {
		p.wish(fence.Feature).Fail(model.WriteFailed, "cannot read the pods of NetworkPolicy %s, to tell whether "+
			"someone else's policy opens them, and will try again: %v", fence.Name, answer.Err)
		p.revisitIn(podPoll)
	}
	return slices.ContainsFunc(answer.Objects, func(pod model.Object) bool {
		return selector.Matches(pods, pod.GetLabels())
	})
}

// remedy says how to close what a policy opens, in the terms of whatever wrote it.
func remedy(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence) string {
	advice := "narrow or delete it"
	switch {
	case foreign.Labels["strimzi.io/cluster"] != "" || foreign.Labels[labels.ManagedBy] == "strimzi-cluster-operator":
		advice = "give each listener of the Kafka object networkPolicyPeers that name only " +
			selector.String(model.Selecting(fence.Pods)) + ", since the fence admits the clients, and give the broker " +
			"the client {any: true, ports: [PORT]} for a metrics or JMX port (STRIMZI_NETWORK_POLICY_GENERATION=false " +
			"closes it too, but a tenant's walls then keep the operator from Connect and Cruise Control)"
	case foreign.Labels["helm.sh/chart"] != "" || foreign.Labels[labels.ManagedBy] == "Helm":
		advice = "turn it off in its chart (in Bitnami's, set networkPolicy.enabled=false)"
	case fence.Feature == labels.FeatureNotebooks && strings.HasSuffix(foreign.Name, "-ctrl-np"):
		return "the notebook controller writes it and would put it back, so name that controller's namespace under " +
			"notebooks.from in the config, or on OpenShift AI set notebooks.preset to rhoai"
	}
	if fence.Feature == labels.FeatureMessaging {
		return advice + ", or list the policy under the stack's tolerate"
	}
	return advice + ", or admit the same peers under notebooks.from in the config"
}
