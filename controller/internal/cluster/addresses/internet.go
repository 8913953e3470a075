package addresses

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// internet gives the peers of every public address: IPv4 and IPv6 global unicast, less the special-purpose ranges in
// IANA's registries, and less the cluster's own private ones.
func internet(private []netip.Prefix) []model.Peer {
	closed := slices.Clone(private)
	for _, text := range []string{
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
		"192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
		"224.0.0.0/4", "240.0.0.0/4",
		"2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
	} {
		closed = append(closed, netip.MustParsePrefix(text))
	}
	slices.SortFunc(closed, netip.Prefix.Compare)
	closed = slices.Compact(closed)

	var peers []model.Peer
	for _, public := range []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("2000::/3")} {
		if block, ok := without(public, closed); ok {
			peers = append(peers, model.Peer{IPBlock: block})
		}
	}
	return peers
}

// PodRanges gives the ranges from which pods get their addresses: the usual ones, and a cluster's own private ones.
func PodRanges(private ...netip.Prefix) []netip.Prefix {
	var ranges []netip.Prefix
	for _, text := range []string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return append(ranges, private...)
}

// without gives what is left of a range, if anything is. The API server wants each exception strictly inside it.
func without(whole netip.Prefix, closed []netip.Prefix) (*networkingv1.IPBlock, bool) {
	block := &networkingv1.IPBlock{CIDR: whole.String()}
	for _, prefix := range closed {
		if !prefix.Overlaps(whole) {
			continue
		}
		if prefix.Bits() <= whole.Bits() {
			return nil, false
		}
		block.Except = append(block.Except, prefix.String())
	}
	return block, true
}

// WithoutExcept gives the same addresses as some ipBlocks, in blocks that have no `except`.
func WithoutExcept(peers []model.Peer) []model.Peer {
	var plain []model.Peer
	for _, peer := range peers {
		var closed []netip.Prefix
		for _, text := range peer.IPBlock.Except {
			closed = append(closed, netip.MustParsePrefix(text))
		}
		plain = appendRest(plain, netip.MustParsePrefix(peer.IPBlock.CIDR), closed)
	}
	return plain
}

// appendRest halves a range until each part is wholly open or wholly closed, and appends the open ones.
func appendRest(peers []model.Peer, whole netip.Prefix, closed []netip.Prefix) []model.Peer {
	closed = slices.DeleteFunc(slices.Clone(closed), func(p netip.Prefix) bool { return !p.Overlaps(whole) })
	switch {
	case len(closed) == 0:
		return append(peers, model.Peer{IPBlock: &networkingv1.IPBlock{CIDR: whole.String()}})
	case slices.ContainsFunc(closed, func(p netip.Prefix) bool { return p.Bits() <= whole.Bits() }):
		return peers
	}
	bits, octets := whole.Bits(), whole.Addr().AsSlice()
	octets[bits/8] |= 0x80 >> (bits % 8)
	upper, _ := netip.AddrFromSlice(octets) // The length is that of an address.
	peers = appendRest(peers, netip.PrefixFrom(whole.Addr(), bits+1), closed)
	return appendRest(peers, netip.PrefixFrom(upper, bits+1), closed)
}
