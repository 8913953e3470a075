package rehearsal

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Network evaluates all the world's policies, as they are now.
func (w *World) Network() *reach.Network {
	return reach.New(snapshot.As[*corev1.Namespace](w.Objects.All(resource.Namespace)),
		snapshot.As[*networkingv1.NetworkPolicy](w.Objects.All(resource.NetworkPolicy))).WithTiers(w.Tiers().Policies)
}

// Workloads lists those of every namespace, to be judged in this world and in the others.
func (w *World) Workloads(others ...*World) inventory.ByNamespace {
	alternatives := make([]inventory.Alternative, len(others))
	for i, other := range others {
		alternatives[i] = inventory.Alternative{Objects: other.Objects, Configs: other.Configs()}
	}
	return inventory.WorkloadsOf(w.Objects, w.NamespaceNames(), alternatives...)
}

// APIServers gives the API server's endpoints, or else the addresses that the config has for it.
func (w *World) APIServers() (ends []reach.Endpoint) {
	for _, known := range w.State.Addresses {
		if known.Role == addresses.APIServerEndpoint && known.Departed.IsZero() {
			ends = append(ends, reach.Endpoint{IPs: []netip.Addr{known.IP}})
		}
	}
	if len(ends) == 0 {
		return Examples(w.View.APIServerPeers())
	}
	return ends
}

// Examples gives, for each peer that is plain enough to tell, an end that it matches.
func Examples(peers []model.Peer) (ends []reach.Endpoint) {
	for _, peer := range peers {
		pods := ptr.Deref(peer.PodSelector, metav1.LabelSelector{})
		namespace := ptr.Deref(peer.NamespaceSelector, metav1.LabelSelector{}).MatchLabels[corev1.LabelMetadataName]
		if namespace != "" && len(pods.MatchExpressions) == 0 {
			ends = append(ends, reach.Endpoint{Namespace: namespace, Labels: pods.MatchLabels})
		} else if prefix, err := netip.ParsePrefix(ptr.Deref(peer.IPBlock, networkingv1.IPBlock{}).CIDR); err == nil {
			ends = append(ends, reach.Endpoint{IPs: []netip.Addr{prefix.Addr()}})
		}
	}
	return ends
}
