package model

import (
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Shorter names for the parts of a NetworkPolicy.
type (
	// Peer is one end that a rule admits.
	Peer = networkingv1.NetworkPolicyPeer
	// Port is a port, a range or a port name, with its protocol.
	Port = networkingv1.NetworkPolicyPort
	// IngressRule admits its peers on its ports. Without peers it admits everyone.
	IngressRule = networkingv1.NetworkPolicyIngressRule
	// EgressRule lets pods reach its peers on its ports. Without peers it lets them reach everyone.
	EgressRule = networkingv1.NetworkPolicyEgressRule
)

// The directions of a policy.
const (
	Ingress = networkingv1.PolicyTypeIngress
	Egress  = networkingv1.PolicyTypeEgress
)

// Selecting makes a selector of one requirement.
func Selecting(requirement metav1.LabelSelectorRequirement) metav1.LabelSelector {
	return metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
}

// OwnNamespace is the peer of every pod beside the policy.
func OwnNamespace() Peer { return Peer{PodSelector: &metav1.LabelSelector{}} }

// NamespacesLabelled is the peer of every pod in the namespaces that carry a label.
func NamespacesLabelled(key, value string) Peer {
	return Peer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}}
}

// NamespaceNamed is the peer of every pod in one namespace.
func NamespaceNamed(name string) Peer { return NamespacesLabelled(corev1.LabelMetadataName, name) }

// Named is the requirement that a namespace has one of the names.
func Named(names ...string) metav1.LabelSelectorRequirement {
	return selector.In(corev1.LabelMetadataName, names...)
}

// PodsIn is the peer of some pods in some namespaces.
func PodsIn(namespaces, pods metav1.LabelSelector) Peer {
	if pods.Size() == 0 {
		return Peer{NamespaceSelector: &namespaces}
	}
	return Peer{NamespaceSelector: &namespaces, PodSelector: &pods}
}

// Host is the peer of one address.
func Host(addr netip.Addr) Peer {
	return Peer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(addr, addr.BitLen()).String()}}
}

// TCP makes a port with its protocol written out, as the API server would default it.
func TCP(number int32) Port {
	return Port{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(number))}
}

// DefaultDeny shuts a protected pod whose fence is missing, where there is no egress wall to do so. Its name is no
// feature's, so it is never frozen.
const DefaultDeny = resource.NamePrefix + "default-deny"

// ProtectedEgress leads to the protected pods of a namespace whose walls do not. Its name is no feature's either.
const ProtectedEgress = resource.NamePrefix + "protected-egress"

// The two policies that open a namespace for open-until.
const (
	OpenIngress = resource.NamePrefix + "open-ingress"
	OpenEgress  = resource.NamePrefix + "open-egress"
)

// BreaksGlass reports whether a name is that of one of them.
func BreaksGlass(name string) bool { return name == OpenIngress || name == OpenEgress }

// CarveOuts is the annotation on an owned policy that counts the last expressions of its podSelector, which leave
// protected pods out. With it a frozen policy can be carved again.
const CarveOuts = labels.Prefix + "carve-outs"

// Governs reports whether a policy applies in a direction, by the API server's default if it does not say.
func Governs(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) bool {
	if len(policy.Spec.PolicyTypes) == 0 {
		return direction == Ingress || len(policy.Spec.Egress) > 0
	}
	return slices.Contains(policy.Spec.PolicyTypes, direction)
}
