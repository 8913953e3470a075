package model

import networkingv1 "k8s.io/api/networking/v1"

// A Rule is an IngressRule or an EgressRule.
type Rule struct {
	Direction networkingv1.PolicyType
	Peers     []Peer
	Ports     []Port
}

// RulesOf gives a policy's rules in one direction, at their indexes in the spec, whether or not it Governs that.
func RulesOf(policy *networkingv1.NetworkPolicy, direction networkingv1.PolicyType) (rules []Rule) {
	if direction == Ingress {
		for _, r := range policy.Spec.Ingress {
			rules = append(rules, Rule{Ingress, r.From, r.Ports})
		}
		return rules
	}
	for _, r := range policy.Spec.Egress {
		rules = append(rules, Rule{Egress, r.To, r.Ports})
	}
	return rules
}

// PeersOf gives the peers of all a policy's rules.
func PeersOf(policy *networkingv1.NetworkPolicy) (peers []Peer) {
	for _, r := range append(RulesOf(policy, Ingress), RulesOf(policy, Egress)...) {
		peers = append(peers, r.Peers...)
	}
	return peers
}
