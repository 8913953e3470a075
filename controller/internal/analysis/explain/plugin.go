package explain

import (
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const pluginDiffers = "PluginDiffers"

// primaryNetwork is the label with which OVN-Kubernetes takes a namespace off the cluster's default network.
const primaryNetwork = "k8s.ovn.org/primary-user-defined-network"

// A quirk is a way in which a network plugin departs from the API, over an ipBlock.
type quirk struct {
	detected bool
	affects  func(addresses.Block) bool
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
		{traits.Entities, func(b addresses.Block) bool {
			return slices.ContainsFunc(pods, b.Contains)
		}, "with Cilium no ipBlock matches a pod, and one in %s was taken to; select the pod by its labels"},
		{traits.ExceptDenies, func(b addresses.Block) bool {
			return slices.ContainsFunc(all, func(ip netip.Addr) bool { return addresses.InAny(b.Except, ip) })
		}, "with the AWS VPC CNI an except in %s may refuse what another policy allows; write plain ranges instead"},
		{traits.IPv4Only, func(b addresses.Block) bool {
			return b.CIDR.Addr().Is6()
		}, "Azure NPM drops the whole of a policy that has an IPv6 block, as in %s; remove the block"},
	}
}

// PluginCaveats says where the network of some namespaces is known to treat their policies otherwise than the API
// says. Of the addresses, it looks at those of the given ends.
func PluginCaveats(w *rehearsal.World, namespaces []string, ends []inventory.Pod) (caveats []Caveat) {
	for _, q := range slices.DeleteFunc(quirks(w, ends), func(q quirk) bool { return !q.detected }) {
		affected := func(p model.Peer) bool { return p.IPBlock != nil && q.affects(addresses.ParseBlock(p.IPBlock)) }
		var names []string
		for _, namespace := range namespaces {
			for _, policy := range policiesIn(w, namespace) {
				if slices.ContainsFunc(model.PeersOf(policy), affected) {
					names = append(names, resource.Key(policy))
				}
			}
		}
		caveats = append(caveats, about(names, pluginDiffers, q.format)...)
	}
	apart := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool {
		namespace := w.Objects.Namespace(name)
		return namespace == nil || !metav1.HasLabel(namespace.ObjectMeta, primaryNetwork)
	})
	return append(caveats, about(apart, pluginDiffers, "on a user-defined network: %s; pods on different "+
		"networks may not connect, whatever the policies allow")...)
}
