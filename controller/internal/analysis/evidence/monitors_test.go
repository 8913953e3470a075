package evidence

import "testing"

func TestMonitors(t *testing.T) {
	const api = "monitoring.coreos.com/v1"
	monitor := func(kind, id, spec string) string {
		return object(api, kind, id, "spec: {selector: {matchLabels: {app: web}}, "+spec+"}")
	}
	server := func(spec string) string { return object(api, "Prometheus", "mon/k8s", "spec: {"+spec+"}") }
	need := func(namespace, rest string) string { return "mon/prometheus-k8s > " + namespace + "/web " + rest }
	byName := monitor("ServiceMonitor", "shop/m, labels: {team: a}", "endpoints: [{port: http}, {port: other}]")
	found := []string{need("shop", "8080/TCP ServiceMonitor shop/m")}
	lost := []string{gapOf(gapNoPrometheus, "ServiceMonitor shop/m")}
	common := app("shop/web") + app("blog/web") +
		workload("StatefulSet", "mon/prometheus-k8s", "", "containers: [{image: 'prom/prometheus:v3'}]") +
		program("mon/exporter", "app.kubernetes.io/name: prometheus, app.kubernetes.io/component: exporter", "")
	runSourceCases(t, common, map[string]sourceCase{
		"no Prometheus object": {byName, found},
		"two servers":          {byName + program("b/b", "", "image: prometheus"), lost},
		"selected": {
			byName + server("serviceMonitorSelector: {matchLabels: {team: a}}, serviceMonitorNamespaceSelector: {}"), found,
		},
		"another team's": {
			byName + server("serviceMonitorSelector: {matchLabels: {team: b}}, serviceMonitorNamespaceSelector: {}"), lost,
		},
		"only the server's namespace": {byName + server("serviceMonitorSelector: {}"), lost},
		"only PodMonitors":            {byName + server("podMonitorSelector: {}, podMonitorNamespaceSelector: {}"), lost},
		"a target port, anywhere": {
			monitor("ServiceMonitor", "mon/m", "namespaceSelector: {any: true}, endpoints: [{targetPort: 9100}]"),
			[]string{need("shop", "9100/TCP ServiceMonitor mon/m"), need("blog", "9100/TCP ServiceMonitor mon/m")},
		},
		"pods, by name and number": {
			monitor("PodMonitor", "mon/m",
				"namespaceSelector: {matchNames: [blog]}, podMetricsEndpoints: [{port: web}, {portNumber: 9100}, {}]"),
			[]string{
				need("blog", "8080/TCP PodMonitor mon/m"), need("blog", "9100/TCP PodMonitor mon/m"),
				gapOf(gapScrapePort, "PodMonitor mon/m"),
			},
		},
		"namespace selectors ignored": {
			monitor("PodMonitor", "mon/m", "namespaceSelector: {any: true}, podMetricsEndpoints: [{port: web}]") +
				server("podMonitorSelector: {}, ignoreNamespaceSelectors: true"),
			nil,
		},
	})
}

func TestScrapeAnnotations(t *testing.T) {
	const scrape, evidence = "prometheus.io/scrape: 'true'", "Annotation prometheus.io/scrape on "
	pod := func(annotations, ports string) string {
		return workload("Deployment", "shop/a", "annotations: {"+annotations+"}", "containers: [{ports: ["+ports+"]}]")
	}
	server := program("mon/server", "", "image: prometheus")
	need := []string{"mon/server > shop/a 9100/TCP " + evidence + "Deployment shop/a"}
	runSourceCases(t, app("shop/web"), map[string]sourceCase{
		"a port":        {server + pod(scrape+", prometheus.io/port: '9100'", "{containerPort: 80}"), need},
		"the only port": {server + pod(scrape, "{containerPort: 9100}"), need},
		"beside the operator's": {
			server + pod(scrape, "{containerPort: 9100}") +
				program("b/b", "app.kubernetes.io/managed-by: prometheus-operator", "image: prometheus"),
			need,
		},
		"turned off": {server + pod("prometheus.io/scrape: 'false'", "{containerPort: 80}"), nil},
		"two ports": {
			server + pod(scrape, "{containerPort: 80}, {containerPort: 81}"),
			[]string{gapOf(gapScrapePort, evidence+"Deployment shop/a")},
		},
		"no Prometheus": {pod(scrape, "{containerPort: 80}"), []string{gapOf(gapNoPrometheus, evidence+"Deployment shop/a")}},
		"a Service": {
			server + object("v1", "Service", "shop/s, annotations: {"+scrape+"}",
				"spec: {selector: {app: web}, ports: [{port: 80, targetPort: web}]}"),
			[]string{"mon/server > shop/web 8080/TCP " + evidence + "Service shop/s"},
		},
	})
}
