package addresses

import (
	"net/netip"

	netutils "k8s.io/utils/net"
)

// ParseCIDR reads the range of an ipBlock as leniently as the API server once did. What is none contains no address.
func ParseCIDR(text string) netip.Prefix {
	_, network, err := netutils.ParseCIDRSloppy(text)
	if err != nil {
		return netip.Prefix{}
	}
	prefix, _ := netip.ParsePrefix(network.String())
	return prefix
}
