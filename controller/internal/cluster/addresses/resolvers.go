package addresses

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Resolvers gives the nameservers in the text of a resolv.conf. Loopback is left out, since no policy applies to it.
func Resolvers(text string) []Address {
	var found []Address
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		if len(words) < 2 || words[0] != "nameserver" {
			continue
		}
		ip, err := netip.ParseAddr(words[1])
		if ip = ip.Unmap().WithZone(""); err != nil || ip.IsLoopback() || ip.IsUnspecified() {
			continue
		}
		for _, protocol := range []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP} {
			found = append(found, Address{Role: DNSResolver, IP: ip, Port: intstr.FromInt32(53), Protocol: protocol})
		}
	}
	return found
}
