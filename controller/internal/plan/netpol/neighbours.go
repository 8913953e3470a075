package netpol

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// WithoutNeighbours gives a policy whose first rule no longer takes in the pods of its own namespace, if it is marked
// as one whose first rule does.
func (p Policy) WithoutNeighbours(namespace string) Policy {
	switch {
	case !p.Neighbours:
	case p.Direction == model.Ingress:
		first := p.Ingress[0]
		if p.Ingress, first.From = p.Ingress[1:], others(first.From, namespace); len(first.From) > 0 {
			p.Ingress = append([]model.IngressRule{first}, p.Ingress...)
		}
	default:
		first := p.Egress[0]
		if p.Egress, first.To = p.Egress[1:], others(first.To, namespace); len(first.To) > 0 {
			p.Egress = append([]model.EgressRule{first}, p.Egress...)
		}
	}
	return p
}

func others(peers []model.Peer, namespace string) []model.Peer {
	peers = slices.DeleteFunc(slices.Clone(peers), func(peer model.Peer) bool { return peer.NamespaceSelector == nil })
	for i, peer := range peers {
		if _, named := peer.NamespaceSelector.MatchLabels[corev1.LabelMetadataName]; !named {
			elsewhere := model.Selecting(selector.Not(model.Named(namespace)))
			peers[i].NamespaceSelector = new(selector.And(*peer.NamespaceSelector, elsewhere))
		}
	}
	return peers
}

// ToFences lets every pod call the protected pods beside it, so that their fences alone decide. Without it, walls that
// leave the neighbours out would cut a broker off from its members and its clients.
func ToFences(fences []model.AppliedFence) Policy {
	var rule model.EgressRule
	for _, fence := range fences {
		rule.To = append(rule.To, model.Peer{PodSelector: new(model.Selecting(fence.Pods))})
	}
	return Policy{Name: model.ProtectedEgress, Direction: model.Egress, Egress: []model.EgressRule{rule}}
}
