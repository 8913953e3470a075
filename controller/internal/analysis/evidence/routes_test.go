package evidence

import "testing"

func TestIngresses(t *testing.T) {
	const (
		web   = "defaultBackend: {service: {name: web, port: {number: 80}}}"
		nginx = "image: 'registry.k8s.io/ingress-nginx/controller:v1@sha256:0'"
	)
	ingress := func(metadata, spec string) string {
		return object("networking.k8s.io/v1", "Ingress", "shop/in"+metadata, "spec: {"+spec+"}")
	}
	class := func(metadata, controller string) string {
		return object("networking.k8s.io/v1", "IngressClass", "/c"+metadata, "spec: {controller: "+controller+"}")
	}
	of := func(controller string) string {
		return class("", controller) + ingress("", "ingressClassName: c, "+web)
	}
	from := func(client string) []string { return []string{client + " > shop/web 8080/TCP Ingress shop/in"} }
	lost := []string{gapOf(gapNoController, "Ingress shop/in")}
	runSourceCases(t, app("shop/web"), map[string]sourceCase{
		"a rule with a named port, and the default class": {
			class(", annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}", "k8s.io/ingress-nginx") +
				program("edge/nginx", "", nginx) +
				ingress("", "rules: [{}, {http: {paths: [{backend: {service: {name: web, port: {name: http}}}}]}}]"),
			from("edge/nginx"),
		},
		"an annotation, and no IngressClass": {
			ingress(", annotations: {kubernetes.io/ingress.class: traefik}", web) +
				program("edge/proxy", "", "image: 'traefik:3'") + program("demo/who", "", "image: traefik/whoami"),
			from("edge/proxy"),
		},
		"the one that claims the class": {
			of("k8s.io/ingress-nginx") + program("edge/public", "", nginx) +
				program("inner/nginx", "", nginx+", args: [--ingress-class, c]") +
				program("dns/external-dns", "", "args: [--ingress-class=c]"),
			from("inner/nginx"),
		},
		"a controller name of its own": {
			of("a.example/inner") + program("edge/public", "", nginx) +
				program("inner/nginx", "", nginx+", args: [--controller-class=a.example/inner]"),
			from("inner/nginx"),
		},
		"the one from the same chart": {
			class(", labels: {app.kubernetes.io/instance: b}", "traefik.io/ingress-controller") +
				ingress("", "ingressClassName: c, "+web) + program("a/proxy", "", "image: traefik") +
				program("b/proxy", "app.kubernetes.io/instance: b", "image: traefik"),
			from("b/proxy"),
		},
		"Contour's Envoy": {
			of("projectcontour.io/ingress-controller") + program("edge/contour", "", "image: contour") +
				program("edge/envoy", "", "image: contour}, {image: envoyproxy/envoy"),
			from("edge/envoy"),
		},
		"Kong, and not its Job": {
			of("ingress-controllers.konghq.com/kong") + program("edge/kong", "", "image: 'kong:3'") +
				object("batch/v1", "Job", "edge/migrate", "spec: {template: {spec: {containers: [{image: kong}]}}}"),
			from("edge/kong"),
		},
		"HAProxy": {
			of("haproxy.org/ingress-controller/haproxy") + program("edge/ha", "", "image: haproxytech/kubernetes-ingress"),
			from("edge/ha"),
		},
		"a cloud's load balancer": {of("ingress.k8s.aws/alb"), from("anyone")},
		"no controller":           {of("k8s.io/ingress-nginx"), lost},
		"no class":                {ingress("", web) + program("edge/nginx", "", nginx), lost},
		"two that fit":            {of("k8s.io/ingress-nginx") + program("a/a", "", nginx) + program("b/b", "", nginx), lost},
		"one for another class": {
			of("k8s.io/ingress-nginx") + program("a/a", "", nginx+", args: [--ingress-class=other]"), lost,
		},
		"no Service": {
			ingress("", "ingressClassName: gce, defaultBackend: {service: {name: gone, port: {number: 80}}}"),
			[]string{gapOf(gapNoService, "Ingress shop/in")},
		},
	})
}

func TestGatewayRoutes(t *testing.T) {
	const (
		api    = "gateway.networking.k8s.io/v1"
		parent = "{namespace: edge, name: g}"
		web    = "backendRefs: [{name: web, port: 80}]"
		pay    = "backendRefs: [{namespace: pay, name: api, port: 80}]"
	)
	gateway := func(namespaces string) string {
		return object(api, "Gateway", "edge/g",
			"spec: {gatewayClassName: nginx, listeners: [{name: l, allowedRoutes: {namespaces: {"+namespaces+"}}}]}")
	}
	route := func(kind, parent, rule string) string {
		return object(api, kind, "shop/r", "spec: {parentRefs: ["+parent+"], rules: [{"+rule+"}]}")
	}
	class := func(controller string) string {
		return object(api, "GatewayClass", "/nginx", "spec: {controllerName: "+controller+"}")
	}
	pods := program("edge/proxy", "gateway.networking.k8s.io/gateway-name: g", "")
	open, toWeb := gateway("from: All"), route("HTTPRoute", parent, web)
	need := []string{"edge/proxy > shop/web 8080/TCP HTTPRoute shop/r"}
	lost := func(cause string) []string { return []string{gapOf(cause, "HTTPRoute shop/r")} }
	grant := object(api, "ReferenceGrant", "pay/g",
		"spec: {from: [{kind: GRPCRoute, namespace: shop}], to: [{kind: Service}]}")
	runSourceCases(t, app("shop/web")+app("pay/api"), map[string]sourceCase{
		"its own pods": {open + pods + toWeb, need},
		"a selector": {
			gateway("from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: shop}}") + pods + toWeb, need,
		},
		"a mirror": {
			open + pods + route("HTTPRoute", parent, "filters: [{}, {requestMirror: {backendRef: {name: web, port: 80}}}]"),
			need,
		},
		"Envoy Gateway": {
			open + toWeb + program("envoy/proxy",
				"gateway.envoyproxy.io/owning-gateway-name: g, gateway.envoyproxy.io/owning-gateway-namespace: edge", ""),
			[]string{"envoy/proxy > shop/web 8080/TCP HTTPRoute shop/r"},
		},
		"the pods of its class": {
			open + toWeb + class("traefik.io/gateway-controller") + program("edge/proxy", "", "image: traefik"), need,
		},
		"an IngressClass of the same name": {
			open + toWeb + class("gateway.nginx.org/nginx-gateway-controller") +
				program("edge/nginx", "", "image: ingress-nginx/controller, args: [--ingress-class=nginx]"),
			lost(gapNoGateway),
		},
		"a grant": {
			open + pods + grant + route("GRPCRoute", parent, pay), []string{"edge/proxy > pay/api 8080/TCP GRPCRoute shop/r"},
		},
		"a grant for another kind": {open + pods + grant + route("HTTPRoute", parent, pay), lost(gapNoGrant)},
		"a closed listener":        {gateway("") + pods + toWeb, lost(gapNotAttached)},
		"another listener": {
			open + pods + route("HTTPRoute", "{namespace: edge, name: g, sectionName: x}", web), lost(gapNotAttached),
		},
		"no Gateway": {toWeb, lost(gapNoGateway)},
		"a mesh":     {route("HTTPRoute", "{kind: Service, name: web}", web), nil},
		"a bucket": {
			open + pods + route("HTTPRoute", parent, "backendRefs: [{kind: Bucket, name: web}]"), lost(gapNotAService),
		},
	})
}

func TestOpenShiftRoutes(t *testing.T) {
	route := func(spec, status string) string {
		return object("route.openshift.io/v1", "Route", "shop/r", "spec: {to: {name: web}, "+spec+"}, status: {"+status+"}")
	}
	routers := program("openshift-ingress/a", routerLabel+": default", "") +
		program("openshift-ingress/b", routerLabel+": inner", "")
	runSourceCases(t, routers+app("shop/web")+app("shop/next"), map[string]sourceCase{
		"a name, and two backends": {route("port: {targetPort: http}, alternateBackends: [{name: next}]", ""), []string{
			"openshift-ingress/a > shop/web 8080/TCP Route shop/r", "openshift-ingress/a > shop/next 8080/TCP Route shop/r",
		}},
		"a number, and a shard": {
			route("port: {targetPort: 8080}", "ingress: [{routerName: inner}]"),
			[]string{"openshift-ingress/b > shop/web 8080/TCP Route shop/r"},
		},
		"no port":   {route("", ""), []string{"openshift-ingress/a > shop/web 8080/TCP Route shop/r"}},
		"no router": {route("", "ingress: [{routerName: gone}]"), []string{gapOf(gapNoRouter, "Route shop/r")}},
	})
}

func TestVirtualServices(t *testing.T) {
	const api, web = "networking.istio.io/v1", "route: [{destination: {host: web}}]"
	service := func(spec string) string { return object(api, "VirtualService", "shop/v", "spec: {"+spec+"}") }
	common := app("shop/web") + app("pay/api") + program("istio/in", "istio: in", "") +
		object(api, "Gateway", "shop/g", "spec: {selector: {istio: in}}")
	need := []string{"istio/in > shop/web 8080/TCP VirtualService shop/v"}
	lost := func(cause string) []string { return []string{gapOf(cause, "VirtualService shop/v")} }
	runSourceCases(t, common, map[string]sourceCase{
		"short names":      {service("gateways: [mesh, g], http: [{" + web + "}]"), need},
		"a gateway's FQDN": {service("gateways: [g.shop.svc.cluster.local], tls: [{" + web + "}]"), need},
		"a match":          {service("tcp: [{match: [{gateways: [shop/g]}], " + web + "}]"), need},
		"only the mesh":    {service("gateways: [g], http: [{match: [{gateways: [mesh]}], " + web + "}]"), nil},
		"a mirror": {
			service("gateways: [./g], http: [{mirror: {host: api.pay.svc.cluster.local, port: {number: 80}}}]"),
			[]string{"istio/in > pay/api 8080/TCP VirtualService shop/v"},
		},
		"a delegate": {
			service("gateways: [g], http: [{delegate: {namespace: pay, name: d}}]") +
				object(api, "VirtualService", "pay/d", "spec: {http: [{route: [{destination: {host: api}}]}]}"),
			[]string{"istio/in > pay/api 8080/TCP VirtualService pay/d"},
		},
		"no delegate": {service("gateways: [g], http: [{delegate: {name: d}}]"), lost(gapNoDelegate)},
		"no Gateway":  {service("gateways: [gone], http: [{" + web + "}]"), lost(gapNoGateway)},
		"a host outside": {
			service("gateways: [g], http: [{route: [{destination: {host: a.example}}]}]"),
			[]string{gapOf(gapHostName, "a.example (VirtualService shop/v)")},
		},
	})
}
