package model

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/config"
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

// NamesClients reports whether a peer is the namespaces that are labelled as clients of the brokers in home.
func NamesClients(peer Peer, home string) bool {
	return peer.NamespaceSelector != nil && peer.NamespaceSelector.MatchLabels[labels.ClientPrefix+home] == "true"
}

// NamespaceNamed is the peer of every pod in one namespace.
func NamespaceNamed(name string) Peer { return NamespacesLabelled(corev1.LabelMetadataName, name) }

// Host is the peer of one address.
func Host(addr netip.Addr) Peer {
	return Peer{IPBlock: &networkingv1.IPBlock{CIDR: netip.PrefixFrom(addr, addr.BitLen()).String()}}
}

// TCP makes a port with its protocol written out, as the API server would default it.
func TCP(number int32) Port {
	return Port{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(number))}
}

// Peers resolves an ingress rule of the config. Kubernetes reads a rule without peers as "everyone", so a rule whose
// peers are all unknown is reported and must be left out: ok is then false.
func (w *Wish) Peers(env *Environment, rule config.Rule) (peers []Peer, ok bool) {
	if rule.APIServer && env.Platform.CallersUnknown() {
		w.Warn(AddressesUnknown, "on this platform the API server may call pods from addresses that no rule can name, so "+
			"`apiServer: true` may not admit it; write `any: true` with the webhook's port and `to` instead")
	}
	return w.resolve(env, rule, env.Platform.Callers)
}

// Destinations resolves egress rules of the config, and leaves out those whose peers are all unknown.
func (w *Wish) Destinations(env *Environment, rules []config.Rule) []EgressRule {
	var resolved []EgressRule
	for _, rule := range rules {
		if peers, ok := w.resolve(env, rule, nil); ok {
			resolved = append(resolved, EgressRule{To: peers, Ports: rule.Ports})
		}
	}
	return resolved
}

func (w *Wish) resolve(env *Environment, rule config.Rule, callers []Peer) (peers []Peer, ok bool) {
	if !rule.APIServer {
		return slices.Clone(rule.Peers), true
	}
	if peers = append(env.APIServerPeers(), callers...); len(peers) == 0 {
		w.WarnOfNoAPIServer()
	}
	return peers, len(peers) > 0
}

// WarnOfNoAPIServer says that a rule was left out for want of the API server's addresses.
func (w *Wish) WarnOfNoAPIServer() {
	w.Warn(AddressesUnknown, "no address of the API server was found, so no rule names it; "+
		"list its addresses under cluster.apiServer in the config")
}

// Admit wishes for ingress rules of the config. A policy has one podSelector, so each distinct `to` gets a policy of
// its own, named after base; the rules that open all pods are added to base.
func (w *Wish) Admit(env *Environment, base Policy, rules []config.Rule) {
	base.Direction = Ingress
	policies, index := []Policy{base}, map[string]int{base.Name: 0}
	for _, rule := range rules {
		peers, ok := w.Peers(env, rule)
		if !ok {
			continue
		}
		target := Policy{Name: base.Name, Direction: Ingress, Supplement: true}
		if rule.To != nil {
			target.Name, target.Pods = base.Name+"-"+Hash(selector.String(*rule.To)), *rule.To
		}
		i, known := index[target.Name]
		if !known {
			i, index[target.Name] = len(policies), len(policies)
			policies = append(policies, target)
		}
		policies[i].Ingress = append(policies[i].Ingress, IngressRule{From: peers, Ports: rule.Ports})
	}
	if base.Supplement && len(policies[0].Ingress) == 0 {
		policies = policies[1:]
	}
	w.Policies = append(w.Policies, policies...)
}

// LetOut wishes for an egress policy over all pods, unless there are no rules.
func (w *Wish) LetOut(name string, rules ...EgressRule) {
	if len(rules) > 0 {
		w.Policies = append(w.Policies, Policy{Name: name, Direction: Egress, Egress: rules})
	}
}

// CarveOuts is the annotation on an owned policy that counts the last expressions of its podSelector, which leave
// protected pods out. With it a held policy can be carved anew.
const CarveOuts = labels.Prefix + "carve-outs"

// Uncarved gives the podSelector of an owned policy as its feature wished it.
func Uncarved(policy *networkingv1.NetworkPolicy) metav1.LabelSelector {
	pods := policy.Spec.PodSelector
	count, err := strconv.Atoi(policy.Annotations[CarveOuts])
	if err == nil && count > 0 && count <= len(pods.MatchExpressions) {
		pods.MatchExpressions = slices.Clip(pods.MatchExpressions[:len(pods.MatchExpressions)-count])
	}
	return pods
}

// Governs reports whether a policy applies in a direction, by the API server's default if it does not say.
func Governs(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) bool {
	if len(policy.Spec.PolicyTypes) == 0 {
		return direction == Ingress || len(policy.Spec.Egress) > 0
	}
	return slices.Contains(policy.Spec.PolicyTypes, direction)
}

// AsWished turns an owned policy that stands back into the wish for it.
func AsWished(policy *networkingv1.NetworkPolicy) Policy {
	wish := Policy{Name: policy.Name, Labels: policy.Labels, Annotations: maps.Clone(policy.Annotations)}
	delete(wish.Annotations, CarveOuts)
	if Governs(policy, Egress) && (policy.Name == TenantEgress || !Governs(policy, Ingress)) {
		wish.Direction, wish.Pods, wish.Egress = Egress, policy.Spec.PodSelector, policy.Spec.Egress
	} else {
		wish.Direction, wish.Pods, wish.Ingress = Ingress, Uncarved(policy), policy.Spec.Ingress
	}
	return wish
}
