package evidence

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const gapSourceRange = "these have a source range that is not a CIDR, so correct it"

// exposedServices shows that hosts outside the cluster call the pods of a Service that is open to them.
type exposedServices struct{}

func (exposedServices) kinds() []schema.GroupKind { return nil }

func (exposedServices) find(f *finder) {
	for _, service := range snapshot.As[*corev1.Service](f.Objects.All(resource.Service)) {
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
			from = append(from, addresses(prefix))
		}
	}
	return from
}
