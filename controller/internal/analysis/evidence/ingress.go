package evidence

import (
	"cmp"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const gapNoController = "no single ingress controller was found for these, " +
	"so add its manifests and its IngressClass, or allow it by hand"

var (
	ingressKind      = schema.GroupKind{Group: networkingv1.GroupName, Kind: "Ingress"}
	ingressClassKind = schema.GroupKind{Group: networkingv1.GroupName, Kind: "IngressClass"}
)

// ingresses shows that an Ingress's controller calls its backends.
type ingresses struct{}

func (ingresses) kinds() []schema.GroupKind { return []schema.GroupKind{ingressKind, ingressClassKind} }

func (ingresses) find(f *finder) {
	classes := map[string]proxyClass{}
	var byDefault networkingv1.IngressClass
	for _, class := range decode[networkingv1.IngressClass](f, ingressClassKind) {
		classes[class.Name] = proxyClass{class.Name, class.Spec.Controller, class.Labels[instanceLabel]}
		// API: of several defaults, the newest counts.
		if class.Annotations[networkingv1.AnnotationIsDefaultIngressClass] == "true" &&
			(byDefault.Name == "" || byDefault.CreationTimestamp.Before(&class.CreationTimestamp)) {
			byDefault = *class
		}
	}
	proxies := f.findProxies()
	for _, ingress := range decode[networkingv1.Ingress](f, ingressKind) {
		name := cmp.Or(ingress.Annotations["kubernetes.io/ingress.class"], byDefault.Name)
		if ingress.Spec.IngressClassName != nil {
			name = *ingress.Spec.IngressClassName
		}
		e := Evidence{ingressKind.Kind, nameOf(ingress)}
		controller := proxies.of(cmp.Or(classes[name], proxyClass{name: name}))
		if len(controller) == 0 {
			f.lost(ingress.Namespace, gapNoController, e)
			continue
		}
		for _, b := range ingressBackends(ingress) {
			f.needBackend(controller, b, e)
		}
	}
}

func ingressBackends(ingress *networkingv1.Ingress) (backends []backend) {
	add := func(b *networkingv1.IngressBackend) {
		if b == nil || b.Service == nil {
			return
		}
		port := intstr.FromInt32(b.Service.Port.Number)
		if b.Service.Port.Name != "" {
			port = intstr.FromString(b.Service.Port.Name)
		}
		backends = append(backends, backend{namespace: ingress.Namespace, name: b.Service.Name, port: port})
	}
	add(ingress.Spec.DefaultBackend)
	for _, rule := range ingress.Spec.Rules {
		if rule.HTTP != nil {
			for _, path := range rule.HTTP.Paths {
				add(&path.Backend)
			}
		}
	}
	return backends
}
