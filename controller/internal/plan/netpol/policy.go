// Package netpol turns what the features allow and what they protect into network policies that do not cancel each
// other. It is pure, and knows no feature.
package netpol

import (
	"maps"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Policy allows traffic in one direction. Protected pods are carved out of each ingress policy, and an egress policy
// is written only where a wall restricts egress.
type Policy struct {
	Name      string
	Direction networkingv1.PolicyType
	Pods      metav1.LabelSelector
	Ingress   []model.IngressRule
	Egress    []model.EgressRule

	Labels, Annotations map[string]string
	Owners              []metav1.OwnerReference

	// ExceptionTo names a fence that this ingress policy opens further. It is written only while that fence exists.
	ExceptionTo string
	// ViaGateway makes Transport.Gateway the peer of an exception's rules. With no gateway it is not written.
	ViaGateway bool

	// Supplement marks a policy that must not isolate anything by itself: it is written only where another
	// policy isolates every pod.
	Supplement bool

	// Neighbours marks a policy whose first rule is what a label grants, which takes in the namespace's own pods.
	Neighbours bool

	// Feature is filled in by the planner.
	Feature labels.Feature
}

// Walls gives, by name, the direction of each policy that isolates a whole namespace.
type Walls map[string]networkingv1.PolicyType

// Render gives the policy as an object, with no pod carved out.
func (p Policy) Render() *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Name: p.Name, Labels: p.Labels, Annotations: maps.Clone(p.Annotations), OwnerReferences: p.Owners,
		},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: p.Pods, PolicyTypes: []networkingv1.PolicyType{p.Direction}, Ingress: p.Ingress, Egress: p.Egress,
		},
	}
}

// Restore turns an owned object back into the policy that it was composed from, so that it can be composed again.
func Restore(object *networkingv1.NetworkPolicy, walls Walls) Policy {
	p := Policy{
		Name: object.Name, Labels: object.Labels, Annotations: maps.Clone(object.Annotations), Pods: object.Spec.PodSelector,
	}
	delete(p.Annotations, model.CarveOuts)
	// An egress wall may have the type Ingress too, to deny by default.
	if model.Governs(object, model.Egress) && (walls[p.Name] == model.Egress || !model.Governs(object, model.Ingress)) {
		p.Direction, p.Egress = model.Egress, object.Spec.Egress
		return p
	}
	p.Direction, p.Ingress = model.Ingress, object.Spec.Ingress
	count, err := strconv.Atoi(object.Annotations[model.CarveOuts])
	if expressions := p.Pods.MatchExpressions; err == nil && count > 0 && count <= len(expressions) {
		p.Pods.MatchExpressions = slices.Clip(expressions[:len(expressions)-count])
	}
	return p
}

// DeniesByDefault reports whether an object, which may be nil, selects every pod for ingress and admits nothing.
func (w Walls) DeniesByDefault(obj resource.Object) bool {
	policy, ok := obj.(*networkingv1.NetworkPolicy)
	return ok && (policy.Name == model.DefaultDeny || w[policy.Name] == model.Egress) &&
		model.Governs(policy, model.Ingress)
}
