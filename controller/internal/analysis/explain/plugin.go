package explain

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const pluginDiffers = "PluginDiffers"

// primaryNetwork is the label with which OVN-Kubernetes takes a namespace off the cluster's default network.
const primaryNetwork = "k8s.ovn.org/primary-user-defined-network"

// A quirk is a way in which a network plugin departs from the API, over an ipBlock.
type quirk struct {
	detected bool
	affects  func(*networkingv1.IPBlock) bool
	// format takes the policies that have such a block.
	format string
}

func quirks(w *rehearsal.World, ends []inventory.Pod) []quirk {
	var pods, all []netip.Addr
	for _, end := range ends {
		if all = append(all, end.IPs...); end.Namespace != "" {
			pods = append(pods, end.IPs...)
		}
	}
	traits := w.Traits()
	return []quirk{
		{traits.Entities, func(b *networkingv1.IPBlock) bool {
			return slices.ContainsFunc(pods, func(ip netip.Addr) bool { return within(ip, b.CIDR) && !within(ip, b.Except...) })
		}, "with Cilium no ipBlock matches a pod, and one in %s was taken to; select the pod by its labels"},
		{traits.ExceptDenies, func(b *networkingv1.IPBlock) bool {
			return slices.ContainsFunc(all, func(ip netip.Addr) bool { return within(ip, b.Except...) })
		}, "with the AWS VPC CNI an except in %s may refuse what another policy allows; write plain ranges instead"},
		{traits.IPv4Only, func(b *networkingv1.IPBlock) bool {
			return strings.Contains(b.CIDR, ":")
		}, "Azure NPM drops the whole of a policy that has an IPv6 block, as in %s; remove the block"},
	}
}

func within(ip netip.Addr, cidrs ...string) bool {
	return slices.ContainsFunc(cidrs, func(text string) bool {
		prefix, err := netip.ParsePrefix(text)
		return err == nil && prefix.Contains(ip)
	})
}

// PluginCaveats says where the network of some namespaces is known to treat their policies otherwise than the API
// says. Of the addresses, it looks at those of the given ends.
func PluginCaveats(w *rehearsal.World, namespaces []string, ends []inventory.Pod) (caveats []Caveat) {
	for _, q := range slices.DeleteFunc(quirks(w, ends), func(q quirk) bool { return !q.detected }) {
		var names []string
		for _, namespace := range namespaces {
			for _, policy := range policiesIn(w, namespace) {
				if slices.ContainsFunc(blocksOf(policy), q.affects) {
					names = append(names, resource.Key(policy))
				}
			}
		}
		if len(names) > 0 {
			caveats = append(caveats, Caveat{pluginDiffers, fmt.Sprintf(q.format, inventory.Some(names))})
		}
	}
	apart := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool {
		namespace := w.Objects.Namespace(name)
		return namespace == nil || !metav1.HasLabel(namespace.ObjectMeta, primaryNetwork)
	})
	if len(apart) > 0 {
		caveats = append(caveats, Caveat{pluginDiffers, fmt.Sprintf("on a user-defined network: %s; pods on different "+
			"networks may not connect, whatever the policies allow", inventory.Some(apart))})
	}
	return caveats
}

func blocksOf(policy *networkingv1.NetworkPolicy) (blocks []*networkingv1.IPBlock) {
	var peers []networkingv1.NetworkPolicyPeer
	for _, rule := range policy.Spec.Ingress {
		peers = append(peers, rule.From...)
	}
	for _, rule := range policy.Spec.Egress {
		peers = append(peers, rule.To...)
	}
	for _, peer := range peers {
		if peer.IPBlock != nil {
			blocks = append(blocks, peer.IPBlock)
		}
	}
	return blocks
}
