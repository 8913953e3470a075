package evidence

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const (
	gapNoGateway   = "no gateway's pods were found for these, so add the Gateway and its workload, or allow it by hand"
	gapNotAttached = "no listener of the Gateway admits these, so check its allowedRoutes"
	gapNoGrant     = "these name a Service in another namespace that no ReferenceGrant opens to them, so add the grant"
	gapNotAService = "these have a backend that is not a Service, so allow it by hand"

	gatewayGroup = "gateway.networking.k8s.io"
)

var (
	httpRouteKind      = schema.GroupKind{Group: gatewayGroup, Kind: "HTTPRoute"}
	grpcRouteKind      = schema.GroupKind{Group: gatewayGroup, Kind: "GRPCRoute"}
	gatewayKind        = schema.GroupKind{Group: gatewayGroup, Kind: "Gateway"}
	gatewayClassKind   = schema.GroupKind{Group: gatewayGroup, Kind: "GatewayClass"}
	referenceGrantKind = schema.GroupKind{Group: gatewayGroup, Kind: "ReferenceGrant"}
)

// A gatewayRef has the fields of every reference in the Gateway API.
type gatewayRef struct {
	Group       string `json:"group"`
	Kind        string `json:"kind"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
	SectionName string `json:"sectionName"`
	Port        int32  `json:"port"`
}

type gatewayRoute struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParentRefs []gatewayRef `json:"parentRefs"`
		Rules      []struct {
			BackendRefs []gatewayRef `json:"backendRefs"`
			Filters     []struct {
				RequestMirror *struct {
					BackendRef gatewayRef `json:"backendRef"`
				} `json:"requestMirror"`
			} `json:"filters"`
		} `json:"rules"`
	} `json:"spec"`
}

type gateway struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		GatewayClassName string            `json:"gatewayClassName"`
		Listeners        []gatewayListener `json:"listeners"`
	} `json:"spec"`
}

type gatewayListener struct {
	Name          string `json:"name"`
	Port          int32  `json:"port"`
	AllowedRoutes struct {
		Namespaces struct {
			From     string               `json:"from"`
			Selector metav1.LabelSelector `json:"selector"`
		} `json:"namespaces"`
	} `json:"allowedRoutes"`
}

type gatewayClass struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ControllerName string `json:"controllerName"`
	} `json:"spec"`
}

type referenceGrant struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		From []gatewayRef `json:"from"`
		To   []gatewayRef `json:"to"`
	} `json:"spec"`
}

// gatewayRoutes shows that a Gateway's pods call the backends of its HTTPRoutes and GRPCRoutes.
type gatewayRoutes struct{}

func (gatewayRoutes) kinds() []schema.GroupKind {
	return []schema.GroupKind{httpRouteKind, grpcRouteKind, gatewayKind, gatewayClassKind, referenceGrantKind}
}

func (gatewayRoutes) find(f *finder) {
	gateways := decode[gateway](f, gatewayKind)
	pods, named, grants := f.gatewayPods(gateways), byName(gateways), f.serviceGrants()
	for _, kind := range []schema.GroupKind{httpRouteKind, grpcRouteKind} {
		for _, route := range decode[gatewayRoute](f, kind) {
			e := Evidence{kind.Kind, nameOf(route)}
			var from []Party
			for _, parent := range route.Spec.ParentRefs {
				switch g := named[cmp.Or(parent.Namespace, route.Namespace)+"/"+parent.Name]; {
				case parent.Kind == "Service": // A mesh's route, which does not say who calls.
				case cmp.Or(parent.Kind, gatewayKind.Kind) != gatewayKind.Kind || len(pods[g]) == 0:
					f.lost(route.Namespace, gapNoGateway, e)
				case !g.admits(parent, route.Namespace, f.namespaceLabels(route.Namespace)):
					f.lost(route.Namespace, gapNotAttached, e)
				default:
					from = append(from, pods[g]...)
				}
			}
			if len(from) > 0 {
				f.needRouteBackends(from, route, grants, e)
			}
		}
	}
}

func (f *finder) needRouteBackends(from []Party, route *gatewayRoute, grants map[serviceGrant]bool, e Evidence) {
	var refs []gatewayRef
	for _, rule := range route.Spec.Rules {
		refs = append(refs, rule.BackendRefs...)
		for _, filter := range rule.Filters {
			if filter.RequestMirror != nil {
				refs = append(refs, filter.RequestMirror.BackendRef)
			}
		}
	}
	for _, ref := range refs {
		namespace := cmp.Or(ref.Namespace, route.Namespace)
		granted := func(name string) bool { return grants[serviceGrant{e.Kind, route.Namespace, namespace, name}] }
		switch {
		case ref.Group != "" || cmp.Or(ref.Kind, "Service") != "Service":
			f.lost(namespace, gapNotAService, e)
		case namespace != route.Namespace && !granted(ref.Name) && !granted(""):
			f.lost(namespace, gapNoGrant, e)
		default:
			f.needBackend(from, backend{namespace: namespace, name: ref.Name, port: intstr.FromInt32(ref.Port)}, e)
		}
	}
}

// A serviceGrant lets routes of one kind and namespace name a Service or, with no name, all in its namespace.
type serviceGrant struct{ routeKind, routeNamespace, namespace, name string }

func (f *finder) serviceGrants() map[serviceGrant]bool {
	grants := map[serviceGrant]bool{}
	for _, grant := range decode[referenceGrant](f, referenceGrantKind) {
		for _, from := range grant.Spec.From {
			for _, to := range grant.Spec.To {
				if to.Kind == "Service" {
					grants[serviceGrant{from.Kind, from.Namespace, grant.Namespace, to.Name}] = true
				}
			}
		}
	}
	return grants
}

// admits reports whether a listener that a route asks for takes routes from its namespace.
func (g *gateway) admits(parent gatewayRef, namespace string, labels map[string]string) bool {
	return slices.ContainsFunc(g.Spec.Listeners, func(l gatewayListener) bool {
		if cmp.Or(parent.SectionName, l.Name) != l.Name || cmp.Or(parent.Port, l.Port) != l.Port {
			return false
		}
		switch allowed := l.AllowedRoutes.Namespaces; allowed.From {
		case "All":
			return true
		case "Selector":
			return selector.Matches(allowed.Selector, labels)
		}
		return namespace == g.Namespace
	})
}

// gatewayPods finds the pods that were started for each Gateway, or else those that its class shares.
func (f *finder) gatewayPods(gateways []*gateway) map[*gateway][]Party {
	if len(gateways) == 0 {
		return nil
	}
	classes := map[string]proxyClass{}
	for _, class := range decode[gatewayClass](f, gatewayClassKind) {
		classes[class.Name] = proxyClass{class.Name, class.Spec.ControllerName, class.Labels[instanceLabel]}
	}
	index, proxies, pods := f.pods(), f.findProxies(), map[*gateway][]Party{}
	for _, g := range gateways {
		own := slices.Concat(
			index.find(inNamespaces(g.Namespace), withLabels(map[string]string{gatewayGroup + "/gateway-name": g.Name})),
			oneInstallation(index.find(metav1.LabelSelector{}, withLabels(map[string]string{
				"gateway.envoyproxy.io/owning-gateway-name":      g.Name,
				"gateway.envoyproxy.io/owning-gateway-namespace": g.Namespace,
			}))))
		switch class, known := classes[g.Spec.GatewayClassName]; {
		case len(own) > 0:
			pods[g] = own
		case known:
			pods[g] = proxies.of(class)
		case strings.HasPrefix(g.Spec.GatewayClassName, "gke-l7-"): // These are built in, so no manifest has them.
			pods[g] = []Party{anyone()}
		}
	}
	return pods
}
