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
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// overlapPoll is how often pods are read again while only they can tell whether a policy opens a fence.
const overlapPoll = 30 * time.Second

// reportWideners names other people's policies that admit more than hedgerow's. They are never edited or deleted.
func (p *planner) reportWideners() {
	for _, obj := range p.in.Here(model.NetworkPolicy) {
		if p.have(model.RefTo(model.NetworkPolicy, obj)) != nil {
			continue
		}
		foreign := obj.(*networkingv1.NetworkPolicy)
		p.reportWiderThanTenant(foreign)
		for _, fence := range p.fences {
			p.reportWiderThanFence(foreign, fence)
		}
	}
}

func (p *planner) reportWiderThanFence(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence) {
	pods := model.Selecting(fence.Pods)
	openings := reach.Excess(foreign, pods, model.Ingress, p.policies())
	if len(openings) == 0 || !p.reachesBehind(foreign.Spec.PodSelector, fence) {
		return
	}
	wish := p.wish(fence.Feature)
	finding := fmt.Sprintf("NetworkPolicy %s opens the protected pods %s further: %s",
		foreign.Name, selector.String(pods), describe(openings))
	if slices.ContainsFunc(wish.Tolerate, func(pattern string) bool {
		matched, _ := path.Match(pattern, foreign.Name) // The config refuses a malformed pattern.
		return matched
	}) {
		wish.Warn(model.FenceWidened, "%s; the config tolerates that", finding)
		return
	}
	wish.Fail(model.FenceWidened, "%s; %s", finding, remedy(foreign, fence))
}

// reachesBehind reports whether a selector takes in pods of a fence. In theory app=web does too, since a pod could have
// both labels. So a selector that asks for other labels than the fence's counts only while such a pod exists.
func (p *planner) reachesBehind(pods metav1.LabelSelector, fence model.AppliedFence) bool {
	onlyFenced := model.Selecting(fence.Pods)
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

func (p *planner) reportWiderThanTenant(foreign *networkingv1.NetworkPolicy) {
	baseline := p.policies()
	var openings []reach.Opening
	for _, wall := range baseline {
		if wall.Name == model.TenantIngress || wall.Name == model.TenantEgress {
			openings = append(openings, reach.Excess(foreign, wall.Spec.PodSelector, wall.Spec.PolicyTypes[0], baseline)...)
		}
	}
	if len(openings) > 0 {
		p.wish(labels.FeatureTenant).Warn(model.IsolationWidened,
			"NetworkPolicy %s admits more than the tenant's: %s; narrow or delete it, or add the rule to the config",
			foreign.Name, describe(openings))
	}
}

// describe lists the first few openings.
func describe(openings []reach.Opening) string {
	const most = 3
	var phrases []string
	for _, opening := range openings {
		if phrase := opening.String(); !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	if len(phrases) > most {
		phrases = append(phrases[:most], "and more")
	}
	return strings.Join(phrases, ", ")
}
