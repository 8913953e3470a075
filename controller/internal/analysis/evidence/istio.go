package evidence

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

const gapNoDelegate = "these delegate to a VirtualService that was not found, so add its manifest"

var (
	virtualServiceKind = schema.GroupKind{Group: "networking.istio.io", Kind: "VirtualService"}
	istioGatewayKind   = schema.GroupKind{Group: "networking.istio.io", Kind: "Gateway"}
)

type istioGateway struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector map[string]string `json:"selector"`
	} `json:"spec"`
}

type virtualService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Gateways []string     `json:"gateways"`
		HTTP     []istioRoute `json:"http"`
		TLS      []istioRoute `json:"tls"`
		TCP      []istioRoute `json:"tcp"`
	} `json:"spec"`
}

type istioRoute struct {
	Match []struct {
		Gateways []string `json:"gateways"`
	} `json:"match"`
	Route    []istioTarget     `json:"route"`
	Mirrors  []istioTarget     `json:"mirrors"`
	Mirror   *istioDestination `json:"mirror"`
	Delegate *struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"delegate"`
}

type istioTarget struct {
	Destination istioDestination `json:"destination"`
}

type istioDestination struct {
	Host string `json:"host"`
	Port struct {
		Number int32 `json:"number"`
	} `json:"port"`
}

// virtualServices shows that the pods of an Istio Gateway call the destinations of its VirtualServices.
type virtualServices struct{}

func (virtualServices) kinds() []schema.GroupKind {
	return []schema.GroupKind{virtualServiceKind, istioGatewayKind}
}

func (virtualServices) find(f *finder) {
	services := decode[virtualService](f, virtualServiceKind)
	if len(services) == 0 {
		return
	}
	pods, named := f.istioGatewayPods(), byName(services)
	for _, vs := range services {
		for _, route := range slices.Concat(vs.Spec.HTTP, vs.Spec.TLS, vs.Spec.TCP) {
			for _, name := range vs.gatewaysOf(route) {
				f.needIstioRoute(pods[name], vs, route, named)
			}
		}
	}
}

// needIstioRoute follows a route, and those of its delegate, from the pods of one Gateway.
func (f *finder) needIstioRoute(from []Party, vs *virtualService, route istioRoute, named map[string]*virtualService) {
	e := Evidence{virtualServiceKind.Kind, nameOf(vs)}
	if len(from) == 0 {
		f.lost(vs.Namespace, gapNoGateway, e)
		return
	}
	f.needDestinations(from, vs.Namespace, route, e)
	if route.Delegate == nil {
		return
	}
	delegate := named[cmp.Or(route.Delegate.Namespace, vs.Namespace)+"/"+route.Delegate.Name]
	if delegate == nil {
		f.lost(route.Delegate.Namespace, gapNoDelegate, e)
		return
	}
	for _, route := range delegate.Spec.HTTP { // Istio: a delegate cannot delegate again.
		f.needDestinations(from, delegate.Namespace, route, Evidence{e.Kind, nameOf(delegate)})
	}
}

// istioGatewayPods gives each Gateway's pods by its nameOf. A selector holds in every namespace, but where it matches
// in several, only the pods beside the Gateway are sure to be meant.
func (f *finder) istioGatewayPods() map[string][]Party {
	index, pods := f.pods(), map[string][]Party{}
	for _, g := range decode[istioGateway](f, istioGatewayKind) {
		if len(g.Spec.Selector) == 0 {
			continue
		}
		found := index.find(inNamespaces(g.Namespace), withLabels(g.Spec.Selector))
		if len(found) == 0 {
			found = oneInstallation(index.find(metav1.LabelSelector{}, withLabels(g.Spec.Selector)))
		}
		pods[nameOf(g)] = found
	}
	return pods
}

// gatewaysOf gives the Gateways that a route holds for, each as "namespace/name".
func (vs *virtualService) gatewaysOf(route istioRoute) (names []string) {
	var refs []string
	everywhere := len(route.Match) == 0
	for _, match := range route.Match {
		refs, everywhere = append(refs, match.Gateways...), everywhere || len(match.Gateways) == 0
	}
	if everywhere {
		refs = append(refs, vs.Spec.Gateways...)
	}
	for _, ref := range refs {
		if full, ok := inventory.Qualified(ref); ok {
			names = append(names, full.Namespace+"/"+full.Service)
		} else if namespace, name, ok := strings.Cut(ref, "/"); ok && namespace != "." {
			names = append(names, ref)
		} else if ref != "mesh" {
			names = append(names, vs.Namespace+"/"+cmp.Or(name, ref))
		}
	}
	return names
}

func (f *finder) needDestinations(from []Party, namespace string, route istioRoute, e Evidence) {
	targets := slices.Concat(route.Route, route.Mirrors)
	if route.Mirror != nil {
		targets = append(targets, istioTarget{*route.Mirror})
	}
	for _, target := range targets {
		host, port := target.Destination.Host, target.Destination.Port.Number
		name, ok := inventory.Qualified(host)
		if !strings.Contains(host, ".") { // Istio completes only a name that has no dot.
			name, ok = inventory.ServiceName{Service: host, Namespace: namespace}, true
		}
		if !ok {
			f.gap("", gapHostName, hostIn(host, port, e))
			continue
		}
		f.needBackend(from, backend{namespace: name.Namespace, name: name.Service, port: intstr.FromInt32(port)}, e)
	}
}
