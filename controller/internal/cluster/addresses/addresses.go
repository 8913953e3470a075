// Package addresses finds where the cluster's DNS and API server are, and remembers where they recently were.
package addresses

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// grace is how long a departed address stays, so that a rolling control plane does not rewrite every namespace.
const grace = time.Hour

// Role says what is found at an address.
type Role string

// The roles. Whether a Service's address is translated before policies apply is up to the network plugin, so both it
// and its backends are needed.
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
func Kinds() []resource.Kind {
	return []resource.Kind{resource.APIServerService, resource.APIServerEndpoints, resource.DNSService,
		resource.OpenShiftDNSService}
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
				if kind == resource.APIServerService {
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
	// The Service usually has a metrics port too, which tenants must not reach.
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
			if service.Namespace == resource.OpenShiftDNSService.Info().Namespace {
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

// Parse reads stored addresses. It rejects those that Discover could not have found, since the API server would reject
// every policy that names one.
func Parse(text string) ([]Known, error) {
	var known []Known
	if err := json.Unmarshal([]byte(text), &known); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(known, func(k Known) bool { return !k.valid() }); i >= 0 {
		return nil, fmt.Errorf("entry %d has an invalid address, namespace, port or protocol", i+1)
	}
	return known, nil
}

func (a Address) valid() bool {
	problems := validation.IsValidPortNum(int(a.Port.IntVal))
	if a.Port.Type == intstr.String {
		problems = validation.IsValidPortName(a.Port.StrVal)
	}
	if !a.IP.IsValid() {
		problems = append(problems, validation.IsDNS1123Label(a.Namespace)...)
	}
	protocols := []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
	return len(problems) == 0 && slices.Contains(protocols, a.Protocol) && a.IP.Zone() == "" && !a.IP.Is4In6()
}
