package inventory

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A ServiceName is what a DNS name means in the cluster. Pod is the host name of one pod behind a headless Service.
type ServiceName struct{ Pod, Service, Namespace string }

// Qualified reads [POD.]SERVICE.NAMESPACE.svc, which any cluster domain may follow.
func Qualified(host string) (ServiceName, bool) {
	switch labels := strings.Split(host, "."); {
	case len(labels) > 2 && labels[2] == "svc":
		return ServiceName{"", labels[0], labels[1]}, true
	case len(labels) > 3 && labels[3] == "svc":
		return ServiceName{labels[0], labels[1], labels[2]}, true
	}
	return ServiceName{}, false
}

// Meanings lists what a host name could mean to a pod in a namespace, in the order in which its resolver tries them.
func Meanings(host, namespace string) (names []ServiceName) {
	for _, search := range []string{"." + namespace + ".svc", ".svc"} {
		if name, ok := Qualified(host + search); ok && name.Namespace != "" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// Resolves reports whether DNS has the name, given the Service that it is of, or nil if there is none.
func (n ServiceName) Resolves(service *corev1.Service) bool {
	return service != nil && (n.Pod == "" || Headless(service))
}

// Headless reports whether a Service's name leads straight to its pods.
func Headless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

// AddressOf reads an IP address, or the name that DNS has for a pod's, such as 10-0-0-1.shop.pod.cluster.local.
func AddressOf(host string) (netip.Addr, bool) {
	if labels := strings.Split(host, "."); len(labels) > 2 && labels[2] == "pod" {
		host = strings.ReplaceAll(labels[0], "-", ".")
	}
	ip, err := netip.ParseAddr(host)
	return ip.Unmap(), err == nil
}

// UsualPort gives the port of a URL that states none, or 0.
func UsualPort(scheme string) int32 {
	scheme, _, _ = strings.Cut(scheme, "+") // As in postgresql+asyncpg.
	return map[string]int32{
		"http": 80, "ws": 80, "https": 443, "wss": 443, "postgres": 5432, "postgresql": 5432, "mysql": 3306,
		"redis": 6379, "rediss": 6379, "mongodb": 27017, "amqp": 5672, "amqps": 5671, "nats": 4222, "mqtt": 1883,
		"ldap": 389, "ldaps": 636,
	}[scheme]
}
