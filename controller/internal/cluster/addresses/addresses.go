// Package addresses finds where the cluster's DNS and API server are, and remembers where they recently were.
package addresses

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

// grace is how long a departed address stays, so that a rolling control plane does not rewrite every namespace.
const grace = time.Hour

// Role says what is found at an address.
type Role string

// The roles. Whether a Service's address is translated before policies apply is up to the network plugin, so both it
// and what stands behind it are needed.
const (
	DNSService        Role = "dnsService"
	DNSPods           Role = "dnsPods"
	DNSResolver       Role = "dnsResolver"
	APIServerService  Role = "apiServerService"
	APIServerEndpoint Role = "apiServerEndpoint"
)

// Address is one port of one host, or of the pods that a selector matches. Its JSON form is stored.
type Address struct {
	Role      Role               `json:"role"`
	IP        netip.Addr         `json:"ip,omitzero"`
	Namespace string             `json:"namespace,omitempty"`
	Selector  string             `json:"selector,omitempty"`
	Port      intstr.IntOrString `json:"port"`
	Protocol  corev1.Protocol    `json:"protocol"`
}

// Known is an address that is in use, or was lately.
type Known struct {
	Address
	Departed metav1.Time `json:"departed,omitzero"`
}

// Kinds lists the kinds that Discover reads.
func Kinds() []model.Kind {
	return []model.Kind{model.APIServerService, model.APIServerEndpoints, model.DNSService, model.OpenShiftDNSService}
}

// Discover gives the addresses that the cluster shows now.
func Discover(cluster model.Cluster) []Address {
	var found []Address
	for _, kind := range Kinds() {
		for _, obj := range cluster.List(model.Query{Kind: kind, Scope: kind.Info().Namespace}) {
			switch obj := obj.(type) {
			case *discoveryv1.EndpointSlice:
				found = append(found, endpoints(obj)...)
			case *corev1.Service:
				if kind == model.APIServerService {
					found = append(found, clusterIPs(APIServerService, obj, obj.Spec.Ports)...)
				} else {
					found = append(found, dns(obj)...)
				}
			}
		}
	}
	return found
}

func endpoints(slice *discoveryv1.EndpointSlice) []Address {
	var found []Address
	for _, endpoint := range slice.Endpoints {
		for _, port := range slice.Ports {
			if port.Port != nil {
				found = append(found, hosts(APIServerEndpoint, endpoint.Addresses, *port.Port, corev1.ProtocolTCP)...)
			}
		}
	}
	return found
}

func dns(service *corev1.Service) []Address {
	// The Service usually has a metrics port too, which is none of a tenant's business.
	ports := slices.DeleteFunc(slices.Clone(service.Spec.Ports), func(p corev1.ServicePort) bool { return p.Port != 53 })
	found := clusterIPs(DNSService, service, ports)
	if len(service.Spec.Selector) == 0 {
		return found
	}
	for _, port := range ports {
		pods := Address{
			Role: DNSPods, Namespace: service.Namespace, Selector: k8slabels.Set(service.Spec.Selector).String(),
			Port: port.TargetPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP),
		}
		if pods.Port == (intstr.IntOrString{}) {
			pods.Port = intstr.FromInt32(port.Port)
		}
		found = append(found, pods)
		if pods.Port.Type == intstr.String {
			// Not every network plugin resolves port names. CoreDNS listens on 53, and OpenShift's on 5353.
			pods.Port = intstr.FromInt32(53)
			if service.Namespace == model.OpenShiftDNSService.Info().Namespace {
				pods.Port = intstr.FromInt32(5353)
			}
			found = append(found, pods)
		}
	}
	return found
}

func clusterIPs(role Role, service *corev1.Service, ports []corev1.ServicePort) []Address {
	ips := append([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs...)
	var found []Address
	for _, port := range ports {
		found = append(found, hosts(role, ips, port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP))...)
	}
	return found
}

func hosts(role Role, ips []string, port int32, protocol corev1.Protocol) []Address {
	var found []Address
	for _, text := range ips {
		// A headless Service has "None", and an EndpointSlice may hold host names.
		if ip, err := netip.ParseAddr(text); err == nil {
			found = append(found, Address{Role: role, IP: ip.Unmap(), Port: intstr.FromInt32(port), Protocol: protocol})
		}
	}
	return found
}

// Follow brings what is known up to date with what was found, and says when the next departed address expires (zero if
// none will). A role with no address now keeps all that it had: an empty answer is more likely an outage than a move.
func Follow(known []Known, found []Address, now time.Time) (next []Known, expiry time.Time) {
	for _, address := range found {
		next = append(next, Known{Address: address})
	}
	for _, old := range known {
		if slices.Contains(found, old.Address) {
			continue
		}
		if slices.ContainsFunc(found, func(a Address) bool { return a.Role == old.Role }) {
			if old.Departed.IsZero() {
				old.Departed = metav1.NewTime(now.Truncate(time.Second))
			}
			ends := old.Departed.Add(grace)
			if !now.Before(ends) {
				continue
			}
			if expiry.IsZero() || ends.Before(expiry) {
				expiry = ends
			}
		}
		next = append(next, old)
	}
	slices.SortFunc(next, func(a, b Known) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), a.IP.Compare(b.IP), cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Selector, b.Selector), cmp.Compare(a.Port.String(), b.Port.String()),
			cmp.Compare(a.Protocol, b.Protocol))
	})
	return slices.CompactFunc(next, func(a, b Known) bool { return a.Address == b.Address }), expiry
}
