package rehearsal

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Internet gives an IPv4 and an IPv6 address that stand for the internet: public ones that the worlds' policies and
// configs single out as little as any. They are only matched against ipBlocks.
func Internet(worlds ...*World) []netip.Addr {
	named := sets.New[netip.Prefix]()
	for _, w := range worlds {
		w.addRanges(named)
	}
	// narrowest is the length of the longest range that holds an address.
	narrowest := func(addr netip.Addr) int {
		bits := addr.BitLen()
		for bits > 0 && !named.Has(netip.PrefixFrom(addr, bits).Masked()) {
			bits--
		}
		return bits
	}
	var v4, v6 []netip.Addr
	for n := range byte(116) { // From 11.0.0.1 to 126.0.0.1, and from 2600::1 to 2d30::1. All are public.
		v4 = append(v4, netip.AddrFrom4([4]byte{11 + n, 3: 1}))
		v6 = append(v6, netip.AddrFrom16([16]byte{0x26 + n>>4, n << 4, 15: 1}))
	}
	plainest := func(a, b netip.Addr) int { return cmp.Compare(narrowest(a), narrowest(b)) }
	return []netip.Addr{slices.MinFunc(v4, plainest), slices.MinFunc(v6, plainest)}
}

// addRanges adds those that the world's config calls private, and those that its policies name.
func (w *World) addRanges(named sets.Set[netip.Prefix]) {
	for _, cfg := range w.Configs() {
		named.Insert(cfg.Cluster.PrivateCIDRs...)
	}
	texts := sets.New[string]()
	add := func(peers []model.Peer) {
		for _, peer := range peers {
			if peer.IPBlock != nil {
				texts.Insert(peer.IPBlock.CIDR).Insert(peer.IPBlock.Except...)
			}
		}
	}
	for _, policy := range snapshot.As[*networkingv1.NetworkPolicy](w.Objects.All(resource.NetworkPolicy)) {
		add(model.PeersOf(policy))
	}
	if tiers := w.Tiers().Policies; len(tiers) > 0 {
		network := reach.New(snapshot.As[*corev1.Namespace](w.Objects.All(resource.Namespace)), nil).WithTiers(tiers)
		for _, name := range w.NamespaceNames() {
			for _, rule := range network.TierRulesIn(name) {
				add(rule.Peers)
			}
		}
	}
	for text := range texts {
		named.Insert(addresses.ParseCIDR(text))
	}
}
