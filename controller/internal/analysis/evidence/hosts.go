package evidence

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A holder is the Service or the one pod that has an address.
type holder struct {
	service *corev1.Service
	pod     Party
}

// onHostNetwork reports whether the address is really that of the pod's node.
func (h holder) onHostNetwork() bool {
	return slices.ContainsFunc(h.pod.Pods, inventory.Pod.OnHostNetwork)
}

func (f *finder) indexAddresses() map[netip.Addr]holder {
	holders := map[netip.Addr]holder{}
	for _, w := range f.everyWorkload() {
		for i, pod := range w.Pods {
			for _, ip := range pod.IPs {
				holders[ip] = holder{pod: podsOf(w, w.Pods[i:i+1]...)}
			}
		}
	}
	for _, service := range f.services() {
		for _, ip := range inventory.ClusterIPs(service) {
			holders[ip] = holder{service: service}
		}
	}
	return holders
}

// needHost follows a mention to the pods or the address that it means.
func (f *finder) needHost(from Party, m mention, e Evidence) {
	number := cmp.Or(m.port, m.usualPort)
	if ip, ok := inventory.AddressOf(m.host); ok {
		f.needAddress(from, ip, number, e)
		return
	}
	_, full := inventory.Qualified(m.host)
	_, domain, dotted := strings.Cut(m.host, ".")
	service, pod := f.lookup(from.Namespace, m.host)
	switch {
	case service != nil:
		port := intstr.FromInt32(number)
		if m.portName != "" {
			port = intstr.FromString(m.portName)
		}
		// A word and a number, such as redis:7, are a host only if the Service has that port, or lists none.
		if _, ok := portOf(service, port); ok || len(service.Spec.Ports) == 0 || m.certain || dotted {
			f.needNamed([]Party{from}, service, pod, port, e)
		}
	case m.host == "localhost" || strings.HasPrefix(m.host, "kubernetes.default"):
	case full, m.certain && m.port != 0 && !dotted, m.certain && number != 0 && f.Objects.Namespace(domain) != nil:
		f.gap(from.Namespace, gapNoService, hostIn(m.host, m.port, e))
	case !dotted || m.port == 0 && slices.Contains([]int32{0, 80, 443}, m.usualPort): // Most such URLs are only links.
	case m.certain:
		f.gap(from.Namespace, gapHostName, hostIn(m.host, number, e))
	default: // It may as well be a user and a password, so it is not printed.
		f.gap(from.Namespace, gapHostName, "a name in "+e.String())
	}
}

func (f *finder) needAddress(from Party, ip netip.Addr, number int32, e Evidence) {
	port := reach.Port{Number: number, Protocol: corev1.ProtocolTCP}
	switch h := f.holders[ip]; {
	case !ip.IsGlobalUnicast():
	case h.service != nil:
		f.needNamed([]Party{from}, h.service, "", intstr.FromInt32(number), e)
	case number == 0:
		f.gap(from.Namespace, gapNoPort, hostIn(ip.String(), 0, e))
	case h.pod.Workload != nil && !h.onHostNetwork():
		f.need(from, h.pod, port, e)
	default:
		f.need(from, hostsIn(netip.PrefixFrom(ip, ip.BitLen())), port, e)
	}
}
