package evidence

import (
	"cmp"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A hostResolver follows a mention to the pods or the address that it means.
type hostResolver struct {
	*finder
	services map[netip.Addr]*corev1.Service
	pods     map[netip.Addr]Party
}

func (f *finder) newHostResolver() hostResolver {
	r := hostResolver{f, map[netip.Addr]*corev1.Service{}, map[netip.Addr]Party{}}
	for _, service := range snapshot.As[*corev1.Service](f.Objects.All(resource.Service)) {
		for _, ip := range inventory.ClusterIPs(service) {
			r.services[ip] = service
		}
	}
	for _, w := range f.everyWorkload() {
		for i, pod := range w.Pods {
			for _, ip := range pod.IPs {
				if !pod.OnHostNetwork() { // Its address is the node's.
					r.pods[ip] = podsOf(w, w.Pods[i:i+1]...)
				}
			}
		}
	}
	return r
}

func (r hostResolver) follow(from Party, m mention, e Evidence) {
	if ip, ok := addressOf(m.host); ok {
		r.needAddress(from, ip, cmp.Or(m.port, m.usualPort), e)
		return
	}
	_, full := qualified(m.host)
	dotted := strings.Contains(m.host, ".")
	service, pod := r.lookup(from.Namespace, m.host)
	switch {
	case service != nil:
		port := intstr.FromInt32(cmp.Or(m.port, m.usualPort))
		if m.portName != "" {
			port = intstr.FromString(m.portName)
		}
		// A word and a number, such as redis:7, are a host only if the Service has that port, or lists none.
		if _, ok := portOf(service, port); ok || len(service.Spec.Ports) == 0 || m.certain || dotted {
			r.needNamed([]Party{from}, service, pod, port, e)
		}
	case m.host == "localhost" || strings.HasPrefix(m.host, "kubernetes.default"):
	case full || m.port != 0 && m.certain && !dotted:
		r.gap(from.Namespace, gapNoService, hostIn(m.host, m.port, e))
	case m.port != 0 && dotted:
		r.gap(from.Namespace, gapHostName, hostIn(m.host, m.port, e))
	}
}

// addressOf reads an IP address, or the name that DNS has for a pod's, such as 10-0-0-1.shop.pod.cluster.local.
func addressOf(host string) (netip.Addr, bool) {
	if labels := strings.Split(host, "."); len(labels) > 2 && labels[2] == "pod" {
		host = strings.ReplaceAll(labels[0], "-", ".")
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil
}

func (r hostResolver) needAddress(from Party, ip netip.Addr, number int32, e Evidence) {
	if number == 0 || !ip.IsGlobalUnicast() {
		return
	}
	if service := r.services[ip]; service != nil {
		r.needNamed([]Party{from}, service, "", intstr.FromInt32(number), e)
		return
	}
	to, ok := r.pods[ip]
	if !ok {
		to = addresses(netip.PrefixFrom(ip, ip.BitLen()))
	}
	r.need(from, to, reach.Port{Number: number, Protocol: corev1.ProtocolTCP}, e)
}
