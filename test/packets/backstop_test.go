//go:build packets && linux

package packets

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/labels"
)

const tierGroup = "policy.networking.k8s.io"

// backstopConfig takes the value of cluster.backstop.
const backstopConfig = `
version: 1
cluster: {backstop: %t}
connections:
  never:
    - {from: {namespace: staging}, to: {tenant: payments}}
    - from: {namespace: shop, podSelector: app=web}
      to: {namespace: payments, podSelector: app=database}
      ports: [5400-5500, 53/UDP]
    - {from: {namespace: staging}, to: {cidrs: [10.20.0.0/16, "fd00:20::/48"]}, ports: [5432]}
`

const allowAll = `
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-all}
spec: {podSelector: {}, ingress: [{}], egress: [{}]}
`

func TestBackstop(t *testing.T) {
	t.Run("ClusterNetworkPolicy", func(t *testing.T) { testBackstop(t, "v1alpha2", "clusternetworkpolicies") })
	t.Run("AdminNetworkPolicy", func(t *testing.T) {
		testBackstop(t, "v1alpha1", "adminnetworkpolicies", "baselineadminnetworkpolicies")
	})
}

func testBackstop(t *testing.T, version string, resources ...string) {
	const (
		ports    = "53 53/UDP 5432 8080"
		others   = "checkout adopted tool warehouse "
		everyone = others + "web tester backend database "
	)
	b := newTestbed(t)
	b.installTiers(t, version, resources)
	b.namespace(t, shop, "hedgerow.dev/tenant=shop")
	b.namespace(t, "staging", "hedgerow.dev/tenant=shop")
	b.namespace(t, "payments", "hedgerow.dev/tenant=payments")
	b.namespace(t, "legacy", "hedgerow.dev/tenant=legacy,hedgerow.dev/profile=adopt")
	b.namespace(t, "tools", "")
	b.namespace(t, "late", "")
	probes := b.enforceAround(t, []*host{
		b.pod(t, shop, "web", "app=web"),
		b.pod(t, shop, "checkout", "app=checkout"),
		b.pod(t, "staging", "tester", "app=web"),
		b.pod(t, "payments", "backend", "app=backend"),
		b.pod(t, "payments", "database", "app=database"),
		b.pod(t, "legacy", "adopted", ""),
		b.pod(t, "tools", "tool", ""),
		b.pod(t, "late", "latecomer", ""),
		outside(t, "warehouse", "10.20.0.1", "fd00:20::1"),
	}, ports, shop, "staging", "payments", "legacy", "tools", "late")

	b.startDaemon(t)
	b.configure(t, fmt.Sprintf(backstopConfig, false))
	b.waitReady(t, shop, "staging", "payments")
	for _, namespace := range []string{shop, "staging", "payments"} {
		b.MustKubectlInput(t, allowAll, "create", "--validate=false", "--namespace", namespace, "-f", "-")
	}
	b.catchUp(t)
	wantAgreement(t, b.send(t, probes), "allow-all without the backstop", func(probe) bool { return true })

	b.configure(t, fmt.Sprintf(backstopConfig, true))
	b.waitReady(t, shop, "staging", "payments")
	// catchUp cannot cover the tiers, since the one BaselineAdminNetworkPolicy is hedgerow's.
	b.enforcer.Kill()
	b.startEnforcer(t)
	allButNever := []opening{
		{everyone, "web checkout tester adopted tool", ports},
		{others + "web backend database", "backend warehouse", ports},
		{others + "backend", "database", ports},
		{"web", "database", "53 8080"},
		{"tester", "warehouse", "53 53/UDP 8080"},
	}
	t.Run("allow-all does not undo a never", func(t *testing.T) {
		b.wantTable(t, probes, append(allButNever,
			opening{everyone, "latecomer", ports}, opening{"latecomer", everyone, ports}))
	})

	b.daemon.MustStop(t)
	b.MustKubectl(t, "label", "namespace", "late", labels.Tenant+"=late")
	b.catchUp(t)
	t.Run("a namespace that is labelled while the daemon is down is shut to other pods", func(t *testing.T) {
		// The deny is of ingress, where no tier has a peer for a source outside the cluster.
		b.wantTable(t, probes, append(allButNever,
			opening{"warehouse", "latecomer", ports}, opening{"latecomer", everyone, ports}))
	})
}

// installTiers defines some resources, and gives the daemon the backstop's rights.
func (b *testbed) installTiers(t *testing.T, version string, resources []string) {
	t.Helper()
	data := cmp.Or(os.Getenv("HEDGEROW_SHARED"), filepath.Join(b.Root, "test", "testdata"))
	for _, resource := range resources {
		b.MustKubectl(t, "create", "--validate=false", "-f", filepath.Join(data, "crds", tierGroup+"_"+resource+".yaml"))
		b.tiers = append(b.tiers, schema.GroupVersionResource{Group: tierGroup, Version: version, Resource: resource})
	}
	b.MustKubectl(t, "apply", "--validate=false", "-f", filepath.Join(b.Root, "manifests/components/backstop/rbac.yaml"))
	b.MustKubectl(t, "wait", "crd", "--all", "--for=condition=Established")
	b.WaitRight(t, authorizationv1.ResourceAttributes{Verb: "create", Group: tierGroup, Resource: resources[0]}, true)
}
