package evidence

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	gapSourceRange = "these have a source range that is not a CIDR, so correct it"
	gapNodeAddress = "the pods of these may see a node's address in place of one in the source ranges, " +
		"so set externalTrafficPolicy: Local, or allow the nodes' addresses by hand"
)

// exposedServices shows that hosts outside the cluster call the pods of a Service that is open to them.
type exposedServices struct{}

func (exposedServices) kinds() []schema.GroupKind { return nil }

func (exposedServices) find(f *finder) {
	for _, service := range f.services() {
		e, from := Evidence{string(service.Spec.Type), nameOf(service)}, []Party{anyone()}
		switch {
		case service.Spec.Type == corev1.ServiceTypeLoadBalancer:
			from = f.sourceRanges(service, e)
		case service.Spec.Type == corev1.ServiceTypeNodePort:
		case len(service.Spec.ExternalIPs) > 0:
			e.Kind = "ExternalIP"
		default:
			continue
		}
		pods := f.behind(service)
		for _, port := range service.Spec.Ports {
			f.needEach(from, pods, port, service.Namespace, e)
		}
	}
}

// sourceRanges gives those whom a load balancer admits.
func (f *finder) sourceRanges(service *corev1.Service, e Evidence) (from []Party) {
	ranges := service.Spec.LoadBalancerSourceRanges
	if annotation := service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]; len(ranges) == 0 {
		if annotation == "" {
			return []Party{anyone()}
		}
		ranges = strings.Split(annotation, ",")
	}
	for _, text := range ranges {
		switch prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); {
		case err != nil:
			f.lost(service.Namespace, gapSourceRange, e)
		case prefix.Bits() == 0:
			return []Party{anyone()}
		default:
			from = append(from, hostsIn(prefix))
		}
	}
	if service.Spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		f.lost(service.Namespace, gapNodeAddress, e)
	}
	return from
}
