package model

import (
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fence is the one policy that says who may reach a set of protected pods.
type Fence struct {
	// Name must change whenever Pods does, so that the old fence can stay over the old pods.
	Name  string
	Pods  metav1.LabelSelectorRequirement
	Rules []networkingv1.NetworkPolicyIngressRule

	Progress Progress
}

// Policy is an allowance in one direction. The planner carves protected pods out of each ingress policy, and writes an
// egress policy only where TenantEgress restricts egress.
type Policy struct {
	Name      string
	Direction networkingv1.PolicyType
	Pods      metav1.LabelSelector
	Ingress   []networkingv1.NetworkPolicyIngressRule
	Egress    []networkingv1.NetworkPolicyEgressRule

	Labels, Annotations map[string]string
	Owners              []metav1.OwnerReference

	// Within names a fence that this ingress policy is a door in. It is not carved round that one, and is written only
	// while that stands.
	Within string
	// ViaMesh makes the mesh's control plane the peer of a door's rules. Outside a mesh the door is not written.
	ViaMesh bool

	// Supplement marks an ingress policy that must not isolate anything by itself: it is written only where another
	// policy isolates every pod.
	Supplement bool
}

// The walls: the policies that isolate a tenant's namespace, and a mesh's member.
const (
	TenantIngress = NamePrefix + "tenant-ingress"
	TenantEgress  = NamePrefix + "tenant-egress"
	MeshIngress   = NamePrefix + "mesh-ingress"
)

// DefaultDeny shuts a protected pod whose fence is missing, where there is no TenantEgress to do so. It is no
// feature's, so none holds it.
const DefaultDeny = NamePrefix + "default-deny"

// The two policies that open a namespace for open-until.
const (
	OpenIngress = NamePrefix + "open-ingress"
	OpenEgress  = NamePrefix + "open-egress"
)

// BreaksGlass reports whether a name is that of one of them.
func BreaksGlass(name string) bool { return name == OpenIngress || name == OpenEgress }
