package model

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Istio's other labels on a Namespace.
const (
	InjectionLabel = "istio-injection"
	RevisionLabel  = "istio.io/rev"
	WaypointLabel  = "istio.io/use-waypoint"
)

// IstioRoot is where Istio runs, and has its mesh-wide policies, unless it was told otherwise.
const IstioRoot = "istio-system"

// Istio's ambient mode carries all traffic between enrolled pods over one port, which is all that a policy sees.
const (
	DataplaneLabel = "istio.io/dataplane-mode"
	Ambient        = "ambient"
	TunnelPort     = 15008
)

// Istiod leads to where proxies get their configuration and certificates, of every revision, in some namespaces.
func Istiod(namespaces ...Peer) EgressRule {
	rule := EgressRule{Ports: []Port{TCP(15012)}}
	for _, peer := range namespaces {
		peer.PodSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "istiod"}}
		rule.To = append(rule.To, peer)
	}
	return rule
}

// Probes admits the addresses that ambient mode gives to the kubelet's probes.
func Probes() IngressRule {
	return IngressRule{From: []Peer{
		Host(netip.MustParseAddr("169.254.7.127")),
		Host(netip.MustParseAddr("fd16:9254:7127:1337:ffff:ffff:ffff:ffff")),
	}}
}

// Tunnel admits, on the tunnel port, the pods that the rules name. It is empty when they name none. The tunnel leads to
// every port, so it is never opened to address ranges, or to a peer that means anyone.
func Tunnel(rules []IngressRule) []IngressRule {
	tunnel := IngressRule{Ports: []Port{TCP(TunnelPort)}}
	named := map[string]bool{}
	for _, rule := range rules {
		for _, peer := range rule.From {
			if peer.IPBlock == nil && !anyone(peer) && !named[peer.String()] {
				named[peer.String()] = true
				tunnel.From = append(tunnel.From, peer)
			}
		}
	}
	if len(tunnel.From) == 0 {
		return nil
	}
	return []IngressRule{tunnel}
}

// anyone reports whether a peer matches a pod with no label in a namespace with none.
func anyone(peer Peer) bool {
	unlabelled := func(s *metav1.LabelSelector) bool { return s == nil || selector.Matches(*s, nil) }
	return peer.NamespaceSelector != nil && unlabelled(peer.NamespaceSelector) && unlabelled(peer.PodSelector)
}
