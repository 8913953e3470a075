//go:build packets && linux

package packets

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// shop is the namespace that has every feature.
const shop = "shop"

const everyFeatureConfig = `
version: 1
tenants:
  acme:
    network:
      ingress:
        - {namespace: edge, to: app=web, ports: [http]}
        - {cidrs: [192.168.7.0/24, "fd00:7::/64"], ports: [8000-8080/UDP]}
      egress:
        - {cidrs: [10.20.0.0/16, "fd00:20::/48"], ports: [5432]}
meshes:
  main:
    namespace: istio-system
    ingress: [{namespace: monitoring, ports: [15020]}]
messaging:
  events:
    untrusted: user-action-pod
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: app=zookeeper, clients: [{podSelector: app=kafka}]}
      - name: kafka
        preset: kafka
        podSelector: app=kafka
        clients:
          - podSelector: app=orders
          - {namespace: monitoring, podSelector: app=prometheus, ports: [9404]}
notebooks: {preset: odh}
`

// The mesh template is in force where it stands, too. It leaves istiod out, which it would otherwise isolate.
const everyFeatureObjects = `
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: proxied, namespace: shop}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: meshed, namespace: shop, annotations: {opendatahub.io/service-mesh: "true"}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: gateway, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}
spec:
  podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [istiod]}]}
  ingress: [{from: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: gateway}}}]}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: tracking, namespace: vision, labels: {hedgerow.dev/pod-setting: "true"}}
data: {desc: Log runs}
`

// standInCRD takes a plural, a kind and a version.
const standInCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.kubeflow.org}
spec:
  group: kubeflow.org
  scope: Namespaced
  names: {plural: %[1]s, kind: %[2]s}
  versions:
    - name: %[3]s
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// Names of hosts, and ports, for the table.
const (
	ordinary   = "web orders untrusted "
	kafkas     = "kafka-0 kafka-1 "
	notebooks  = "proxied meshed orphan "
	inShop     = ordinary + kafkas + notebooks + "zookeeper "
	peers      = "sibling member istiod "
	unisolated = "controller ingress gateway prometheus dns "
	outsiders  = "dns-service api-service api-endpoint public private office database "

	everyPort = "53 53/UDP 443 2181 5432 6443 8080 8080/UDP 8443 8888 9092 9092/UDP 9093 9404 15020"
)

// expectedTable is all that may connect, into, out of and within shop. It is written from what the manual promises,
// never from the policies that the daemon writes.
func expectedTable() []opening {
	return []opening{
		// The tenant and the mesh open both ends, but no broker or notebook.
		{inShop + peers, ordinary, everyPort},
		{inShop, peers, everyPort},

		// What else a tenant may call.
		{inShop, "public", everyPort},
		{inShop, "dns dns-service", "53 53/UDP"},
		{inShop, "api-service", "443"},
		{inShop, "api-endpoint", "6443"},
		{inShop, "database", "5432"},

		// The tenant's ingress rules, the mesh's, and the mesh's template. None opens a broker or a notebook.
		{"ingress", "web", "8080"},
		{"office", ordinary, "8080/UDP"},
		{"prometheus", ordinary, "15020"},
		{"gateway", ordinary, everyPort},

		// Brokers. An untrusted pod is no client, here or in the client namespace, and ZooKeeper has no remote ones.
		{kafkas, kafkas, "9092 9093"},
		{"orders client", kafkas, "9092"},
		{"prometheus", kafkas, "9404"},
		{kafkas, "zookeeper", "2181"},

		// Notebooks. The proxy admits everyone, but another tenant's pods may not send to it.
		{"controller", notebooks, "8888"},
		{"istiod", "meshed", "8888"},
		{inShop + peers + unisolated + outsiders, "proxied", "8443"},
	}
}

func TestNamespaceWithEveryFeature(t *testing.T) {
	b := newTestbed(t)
	probes := b.enforceAround(t, everyFeatureHosts(t, b), everyPort, shop)

	converge(t, b)
	b.catchUp(t)
	b.wantTable(t, probes, expectedTable())
}

func everyFeatureHosts(t *testing.T, b *testbed) []*host {
	t.Helper()
	b.namespace(t, shop, "hedgerow.dev/tenant=acme,hedgerow.dev/mesh=main,hedgerow.dev/messaging=events,"+
		"hedgerow.dev/notebooks=true,hedgerow.dev/team=vision,hedgerow.dev/space=user")
	b.namespace(t, "vision", "hedgerow.dev/team=vision,hedgerow.dev/space=team")
	b.namespace(t, "warehouse", "hedgerow.dev/tenant=acme")
	b.namespace(t, "rival", "hedgerow.dev/tenant=globex")
	b.namespace(t, "partner", "hedgerow.dev/tenant=initech,hedgerow.dev/mesh=main")
	b.namespace(t, "billing", "hedgerow.dev/tenant=hooli,client.hedgerow.dev/shop=true")
	for _, name := range []string{"istio-system", "opendatahub", "edge", "gateway", "monitoring"} {
		b.namespace(t, name, "")
	}
	http := corev1.ContainerPort{Name: "http", ContainerPort: 8080}
	return []*host{
		b.pod(t, shop, "web", "app=web", http),
		b.pod(t, shop, "orders", "app=orders", http),
		b.pod(t, shop, "untrusted", "app=orders,user-action-pod=true"),
		b.pod(t, shop, "kafka-0", "app=kafka"),
		b.pod(t, shop, "kafka-1", "app=kafka"),
		b.pod(t, shop, "zookeeper", "app=zookeeper"),
		b.pod(t, shop, "proxied", "notebook-name=proxied"),
		b.pod(t, shop, "meshed", "notebook-name=meshed"),
		// It has no Notebook, and a label that a tenant's rule opens.
		b.pod(t, shop, "orphan", "notebook-name=orphan,app=web", http),

		// A client's label means nothing in another namespace.
		b.pod(t, "warehouse", "sibling", "app=orders"),
		b.pod(t, "rival", "rival", "app=orders"),
		b.pod(t, "partner", "member", "app=kafka"),
		b.pod(t, "billing", "client", "app=invoices"),
		b.pod(t, "billing", "untrusted-client", "app=invoices,user-action-pod=true"),
		b.pod(t, "istio-system", "istiod", "app=istiod"),
		b.pod(t, "opendatahub", "controller", "app=notebook-controller"),
		b.pod(t, "edge", "ingress", "app=ingress"),
		b.pod(t, "gateway", "gateway", "app=gateway"),
		b.pod(t, "monitoring", "prometheus", "app=prometheus"),
		b.pod(t, "kube-system", "dns", "k8s-app=kube-dns"),

		// No Service is translated here, so each address is a host of its own.
		outside(t, "dns-service", harness.DNSServiceIP),
		outside(t, "api-service", harness.APIServiceIP),
		outside(t, "api-endpoint", harness.APIEndpointIP),
		// The ranges for documentation are special-purpose, and so not "the internet".
		outside(t, "public", "100.128.0.1", "2000::1"),
		outside(t, "private", "10.21.0.1", "fd00:21::1"),
		outside(t, "office", "192.168.7.1", "fd00:7::1"),
		outside(t, "database", "10.20.0.1", "fd00:20::1"),
	}
}

// converge gives the daemon its input, and waits until it has written all that follows from it.
func converge(t *testing.T, b *testbed) {
	t.Helper()
	crds := fmt.Sprintf(standInCRD, "notebooks", "Notebook", "v1") + "---" +
		fmt.Sprintf(standInCRD, "poddefaults", "PodDefault", "v1alpha1")
	b.MustKubectlInput(t, crds, "create", "-f", "-")
	b.MustKubectl(t, "wait", "crd", "--all", "--for=condition=Established")
	b.MustKubectlInput(t, everyFeatureObjects, "create", "-f", "-")
	b.startDaemon(t)
	b.configure(t, everyFeatureConfig)
	b.waitReady(t, "--selector", labels.Tenant)
	// A team changes no policy, so no packet shows that it is in force.
	b.MustKubectl(t, "get", "poddefault", "tracking", "--namespace", shop)
}
