package netpol

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// DropIPv6 takes the IPv6 blocks out of a policy, for a plugin that would drop the whole policy for one. A rule that
// loses its last peer goes too, since it would then admit everyone. The rules are shared, and are not changed.
func DropIPv6(spec *networkingv1.NetworkPolicySpec) {
	ingress, egress := spec.Ingress, spec.Egress
	spec.Ingress, spec.Egress = nil, nil
	for _, rule := range ingress {
		if peers, ok := withoutIPv6(rule.From); ok {
			spec.Ingress = append(spec.Ingress, model.IngressRule{From: peers, Ports: rule.Ports})
		}
	}
	for _, rule := range egress {
		if peers, ok := withoutIPv6(rule.To); ok {
			spec.Egress = append(spec.Egress, model.EgressRule{To: peers, Ports: rule.Ports})
		}
	}
}

func withoutIPv6(peers []model.Peer) (kept []model.Peer, ok bool) {
	kept = slices.DeleteFunc(slices.Clone(peers), func(peer model.Peer) bool {
		return peer.IPBlock != nil && strings.Contains(peer.IPBlock.CIDR, ":")
	})
	return kept, len(kept) > 0 || len(peers) == 0
}

// maxExcepted bounds what others' policies can add to hedgerow's.
const maxExcepted = 1000

// Excepted gives the rule that names each range which the policies list under `except` for egress, if they list any.
// A plugin that keeps such a range shut opens it for no wider rule.
func Excepted(policies []*networkingv1.NetworkPolicy) []model.EgressRule {
	var ranges []string
	for _, policy := range policies {
		for _, rule := range policy.Spec.Egress {
			for _, peer := range rule.To {
				if peer.IPBlock != nil {
					ranges = append(ranges, peer.IPBlock.Except...)
				}
			}
		}
	}
	slices.Sort(ranges)
	ranges = slices.Compact(ranges)
	var rule model.EgressRule
	for _, cidr := range ranges[:min(len(ranges), maxExcepted)] {
		rule.To = append(rule.To, model.Peer{IPBlock: &networkingv1.IPBlock{CIDR: cidr}})
	}
	if len(rule.To) == 0 {
		return nil
	}
	return []model.EgressRule{rule}
}
