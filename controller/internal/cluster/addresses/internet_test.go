package addresses

import (
	"net/netip"
	"slices"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

func admits(peers []model.Peer, ip netip.Addr) bool {
	holds := func(cidr string) bool { return netip.MustParsePrefix(cidr).Contains(ip) }
	return slices.ContainsFunc(peers, func(peer model.Peer) bool {
		return holds(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, holds)
	})
}

// Two sets of ranges that agree on both sides of every range's first address, and of its last, agree everywhere.
func TestThePlainRangesAreTheSameInternet(t *testing.T) {
	var private []netip.Prefix
	for _, text := range []string{"168.63.129.16/32", "10.1.0.0/16", "10.0.0.0/7", "2600:1f00::/40"} {
		private = append(private, netip.MustParsePrefix(text))
	}
	excepting := internet(private)
	plain := WithoutExcept(excepting)
	if slices.ContainsFunc(plain, func(peer model.Peer) bool { return len(peer.IPBlock.Except) > 0 }) {
		t.Fatalf("an except is left in %v", plain)
	}
	for _, peer := range slices.Concat(excepting, plain) {
		for _, cidr := range append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...) {
			prefix := netip.MustParsePrefix(cidr)
			octets := prefix.Addr().AsSlice()
			for bit := prefix.Bits(); bit < prefix.Addr().BitLen(); bit++ {
				octets[bit/8] |= 0x80 >> (bit % 8)
			}
			last, _ := netip.AddrFromSlice(octets)
			for _, ip := range []netip.Addr{prefix.Addr().Prev(), prefix.Addr(), last, last.Next()} {
				if got, want := admits(plain, ip), admits(excepting, ip); got != want {
					t.Errorf("%s is admitted: %t, want %t", ip, got, want)
				}
			}
		}
	}
}
