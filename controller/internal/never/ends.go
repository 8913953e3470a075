package never

import (
	"errors"
	"iter"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

var errNoAPIServer = errors.New("the API server's addresses are not known; list them under cluster.apiServer")

// questions yields one for each pair of groups at the ends of an entry, or for those with an end here if that is not
// nil. Beside an error it yields the pairs that are known.
func (n *Network) questions(entry config.Connection, here *corev1.Namespace) (_ iter.Seq[reach.Question], err error) {
	groups := func(end config.End, isSource bool) []reach.Group {
		found := n.groups(end, isSource)
		if end.APIServer && len(found) == 0 {
			err = errNoAPIServer
		}
		return found
	}
	type sides struct{ from, to []reach.Group }
	var all []sides
	if here == nil {
		all = append(all, sides{groups(entry.From, true), groups(entry.To, false)})
	}
	if here != nil && entry.From.Selects(here.Labels) {
		all = append(all, sides{[]reach.Group{n.pods(here.Name, entry.From.Pods)}, groups(entry.To, false)})
	}
	if here != nil && entry.To.Selects(here.Labels) {
		all = append(all, sides{groups(entry.From, true), []reach.Group{n.pods(here.Name, entry.To.Pods)}})
	}
	return func(yield func(reach.Question) bool) {
		for _, s := range all {
			for _, to := range s.to {
				ports := n.ports(entry.Ports, to)
				for _, from := range s.from {
					if !yield(reach.Question{From: from, To: to, Ports: ports}) {
						return
					}
				}
			}
		}
	}, err
}

// ports adds the tunnel, which leads to every TCP port of a pod in ambient mode.
func (n *Network) ports(forbidden []model.Port, to reach.Group) []model.Port {
	isTCP := func(port model.Port) bool { return *port.Protocol == corev1.ProtocolTCP }
	if to.Namespace != "" && slices.ContainsFunc(forbidden, isTCP) &&
		n.labels(to.Namespace)[model.DataplaneLabel] == model.Ambient {
		return append(slices.Clip(forbidden), model.TCP(model.TunnelPort))
	}
	return forbidden
}

func (n *Network) groups(end config.End, isSource bool) []reach.Group {
	everyHost := reach.Group{Addresses: []netip.Prefix{
		netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0),
	}}
	switch {
	case end.Namespaces != nil:
		return n.podsIn(*end.Namespaces, end.Pods)
	case end.Any:
		return append(n.podsIn(metav1.LabelSelector{}, end.Pods), everyHost)
	case !end.APIServer:
		return []reach.Group{{Addresses: end.CIDRs}}
	case !isSource:
		return n.peers(n.topology.APIServerPeers())
	case n.topology.Platform.CallersUnknown():
		return []reach.Group{everyHost}
	}
	return n.peers(slices.Concat(n.topology.APIServerPeers(), n.topology.Platform.Callers))
}

func (n *Network) peers(peers []model.Peer) (groups []reach.Group) {
	var none metav1.LabelSelector
	for _, peer := range peers {
		if peer.IPBlock == nil {
			groups = append(groups, n.podsIn(ptr.Deref(peer.NamespaceSelector, none), ptr.Deref(peer.PodSelector, none))...)
		} else if block, err := netip.ParsePrefix(peer.IPBlock.CIDR); err == nil {
			groups = append(groups, reach.Group{Addresses: []netip.Prefix{block}})
		}
	}
	return groups
}

// podsIn leaves out a namespace that is being deleted, where no pod can be created, and whose policies go first.
func (n *Network) podsIn(namespaces, pods metav1.LabelSelector) (groups []reach.Group) {
	for _, namespace := range model.Namespaces(n.cluster, namespaces) {
		if namespace.DeletionTimestamp == nil {
			groups = append(groups, n.pods(namespace.Name, pods))
		}
	}
	return groups
}

func (n *Network) pods(namespace string, pods metav1.LabelSelector) reach.Group {
	group := reach.Group{Namespace: namespace, Pods: pods}
	// Cilium matches no pod by its address.
	if !n.topology.Platform.Entities {
		group.Addresses = n.topology.PodRanges
	}
	return group
}
