//go:build packets && linux

package packets

import (
	"os"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/test/harness"
)

const allowConfig = `
version: 1
tenants:
  payments: {network: {sameNamespace: false}}
messaging:
  events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}
connections:
  allow:
    - from: {namespace: shop, podSelector: app=checkout}
      to: {namespace: payments, podSelector: app=backend}
      ports: [9898, 9898/UDP]
    - from: {namespace: payments, podSelector: app=backend}
      to: {namespace: payments, podSelector: app=database}
      ports: [5432]
    - {from: {any: true}, to: {namespace: shop, podSelector: app=web}, ports: [http]}
    - {from: {tenant: shop, podSelector: app=web}, to: {cidrs: [10.20.0.1, "fd00:20::1"]}, ports: [5432]}
    - {from: {namespace: tools}, to: {namespace: payments, podSelector: app=database}}
    - {from: {namespace: payments, podSelector: app=backend}, to: {namespace: tools}, ports: [8080]}
    - from: {namespace: shop, podSelector: app=checkout}
      to: {namespace: events, podSelector: app=kafka}
      ports: [9092]
    - {from: {namespace: shop, podSelector: app=web}, to: {namespace: events}, ports: [9092]}
    - {from: {namespace: staging}, to: {tenant: data, podSelector: tier=data}, ports: [9092]}
`

func TestAllow(t *testing.T) {
	const (
		ports     = "5432 8080 9092 9898 9898/UDP"
		shops     = "checkout web staging-checkout staging-web "
		payments  = "backend database "
		unguarded = "tool warehouse neighbour "
	)
	b := newTestbed(t)
	b.namespace(t, shop, "hedgerow.dev/tenant=shop")
	b.namespace(t, "staging", "hedgerow.dev/tenant=shop")
	b.namespace(t, "payments", "hedgerow.dev/tenant=payments")
	b.namespace(t, "ledger", "hedgerow.dev/tenant=payments")
	b.namespace(t, "events", "hedgerow.dev/tenant=data,hedgerow.dev/messaging=events")
	b.namespace(t, "tools", "")
	http := corev1.ContainerPort{Name: "http", ContainerPort: 8080}
	probes := b.enforceAround(t, []*host{
		b.pod(t, shop, "checkout", "app=checkout", http),
		b.pod(t, shop, "web", "app=web", http),
		b.pod(t, "payments", "backend", "app=backend"),
		b.pod(t, "payments", "database", "app=database"),
		b.pod(t, "events", "kafka", "app=kafka,tier=data"),
		b.pod(t, "events", "exporter", "app=exporter,tier=data"),
		b.pod(t, "tools", "tool", ""),
		// The same labels, in the tenants' other namespaces.
		b.pod(t, "staging", "staging-checkout", "app=checkout"),
		b.pod(t, "staging", "staging-web", "app=web", http),
		b.pod(t, "ledger", "ledger-backend", "app=backend"),
		outside(t, "warehouse", "10.20.0.1", "fd00:20::1"),
		outside(t, "neighbour", "10.20.0.2", "fd00:20::2"),
	}, ports, shop, "staging", "payments", "ledger", "events", "tools")

	b.startDaemon(t)
	b.configure(t, allowConfig)
	b.waitReady(t, shop, "staging", "payments", "ledger", "events")
	b.catchUp(t)
	b.wantTable(t, probes, []opening{
		// The walls. Those of the tenant payments open nothing inside a namespace.
		{shops, shops, ports},
		{payments, "ledger-backend", ports},
		{"ledger-backend", payments, ports},
		{"kafka", "exporter", ports},
		// An entry isolates nothing that was open.
		{unguarded, unguarded, ports},

		// The entries, in their order. The source "any" opens the way out of every tenant too.
		{"checkout", "backend", "9898 9898/UDP"},
		{"backend", "database", "5432"},
		{payments + "ledger-backend kafka exporter " + unguarded, "web", "8080"},
		{"web staging-web", "warehouse", "5432"},
		{"tool", "database", ports},
		{"backend", "tool", "8080"},
		// Only the entry that selects nothing but brokers passes their fence.
		{"checkout", "kafka", "9092"},
		{"web staging-checkout staging-web", "exporter", "9092"},
	})
}

// Online Boutique comes with a NetworkPolicy for each of its programs.
func TestTeamsOwnPolicies(t *testing.T) {
	const boutique, ports = "shop-staging", "3550 5050 6379 7000 7070 8080 8080/UDP 9555 50051"
	shared := os.Getenv("HEDGEROW_SHARED")
	if shared == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with company/cluster")
	}
	b := newTestbed(t)
	b.namespace(t, boutique, "hedgerow.dev/tenant=shop")
	b.namespace(t, shop, "hedgerow.dev/tenant=shop")
	sibling := b.pod(t, shop, "sibling", "app=frontend")
	hosts := []*host{sibling}
	var policies []byte
	for _, object := range harness.Parse(t, harness.ReadFile(t, shared, "company", "cluster", boutique+".yaml")) {
		switch object.GetKind() {
		case "Deployment":
			var d appsv1.Deployment
			harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &d))
			hosts = append(hosts, b.pod(t, boutique, d.Name, labels.FormatLabels(d.Spec.Template.Labels)))
		case "NetworkPolicy":
			text, err := object.MarshalJSON()
			harness.Must(t, err)
			policies = append(policies, text...)
		}
	}
	probes := b.enforceAround(t, hosts, ports, boutique)
	send := func() map[probe]bool {
		b.catchUp(t)
		connected := b.send(t, probes)
		b.wantReachToAgree(t, connected)
		return connected
	}

	b.MustKubectlInput(t, string(policies), "create", "--validate=false", "-f", "-")
	own, counts := send(), tally{}
	counts.add(own)
	counts.report(t)

	b.startDaemon(t)
	b.waitReady(t, boutique, shop)
	wantAgreement(t, send(), "the default walls, which cancel the team's policies", func(probe) bool { return true })

	b.configure(t, "{version: 1, tenants: {shop: {network: {sameNamespace: false}}}}")
	wantAgreement(t, send(), "the team's policies, and the walls between namespaces", func(p probe) bool {
		return own[p] || p.from == sibling
	})
}
