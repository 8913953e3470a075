package addresses

import (
	"net/netip"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	netutils "k8s.io/utils/net"
)

// A Block is an ipBlock.
type Block struct {
	CIDR   netip.Prefix
	Except []netip.Prefix
}

// ParseBlock reads each range as ParseCIDR does.
func ParseBlock(written *networkingv1.IPBlock) Block {
	b := Block{CIDR: ParseCIDR(written.CIDR)}
	for _, text := range written.Except {
		b.Except = append(b.Except, ParseCIDR(text))
	}
	return b
}

// ParseCIDR reads the range of an ipBlock as leniently as the API server once did. What is none contains no address.
func ParseCIDR(text string) netip.Prefix {
	_, network, err := netutils.ParseCIDRSloppy(text)
	if err != nil {
		return netip.Prefix{}
	}
	prefix, _ := netip.ParsePrefix(network.String())
	return prefix
}

// Contains reports whether the block matches an address.
func (b Block) Contains(ip netip.Addr) bool { return b.CIDR.Contains(ip) && !InAny(b.Except, ip) }

// Overlaps may say yes where several exceptions together take all that the two share.
func (b Block) Overlaps(other Block) bool {
	shared := b.CIDR
	if other.CIDR.Bits() > shared.Bits() {
		shared = other.CIDR
	}
	holds := func(except netip.Prefix) bool { return except.Bits() <= shared.Bits() && except.Overlaps(shared) }
	return b.CIDR.Overlaps(other.CIDR) &&
		!slices.ContainsFunc(b.Except, holds) && !slices.ContainsFunc(other.Except, holds)
}

// OverlapsAny reports whether the block takes in part of one of the ranges.
func (b Block) OverlapsAny(ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return b.Overlaps(Block{CIDR: r}) })
}

// InAny reports whether one of the ranges holds an address.
func InAny(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(ip) })
}
