package e2e

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// revokeAtHome takes a verb on ConfigMaps out of the daemon's Role, until the result is called or the test ends.
func revokeAtHome(t *testing.T, verb string) (restore func()) {
	t.Helper()
	shipped := cluster.MustKubectl(t, "get", "role/hedgerow", "-n", harness.Namespace, "-o", "jsonpath={.rules}")
	set := func(rules string, want bool) {
		cluster.MustKubectl(t, "patch", "role/hedgerow", "-n", harness.Namespace, "--patch", `{"rules": `+rules+`}`)
		cluster.WaitRight(t, authorizationv1.ResourceAttributes{
			Verb: verb, Resource: "configmaps", Namespace: harness.Namespace, Name: "hedgerow-state",
		}, want)
	}
	restore = func() { set(shipped, true) }
	t.Cleanup(restore)
	set(strings.Replace(shipped, `"`+verb+`"`, `"watch"`, 1), false)
	return restore
}

func TestLeaderThatCannotReadOrSaveItsConfigIsNotReady(t *testing.T) {
	serial(t)
	borrowConfig(t)
	for verb, cause := range map[string]string{"get": "read ConfigMap", "update": "save ConfigMap"} {
		restore := revokeAtHome(t, verb)
		writeConfig(t, fmt.Sprintf("version: 1\ntenants: {%s: {}}", unique("acme")))
		cluster.Eventually(t, func() error {
			body, _ := daemon.Get(harness.Context(t), "/readyz")
			return mentions(body, cause, "forbidden")
		})
		metrics := scrape(t)
		harness.Must(t, same([]float64{1, 0}, []float64{metrics.Sum("hedgerow_leader"), metrics.Sum("hedgerow_ready")}))

		restore()
		waitMetric(t, 1, "hedgerow_ready")
	}
}

// An image can be upgraded before its ClusterRole is.
func TestDaemonThatMayNotLookForOtherInstallationsServes(t *testing.T) {
	revoke(t, "list", "rbac.authorization.k8s.io", "clusterrolebindings")
	restartDaemon(t)
	waitReady(t, newNamespace(t, tenantIs+unique("acme")))
	harness.Must(t, mentions(daemon.Logs(), "a second installation would go unnoticed"))
}

func TestTenantsTextStaysTextInEvents(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitEvent(t, ns, "Applied")
	cluster.MustKubectl(t, "create", "rolebinding", "hedgerow-\x1b[2J; run: x", "-n", ns, "--clusterrole=view", "--user=u")
	waitEvent(t, ns, "DriftRepaired", `hedgerow-\x1b[2J; run: x`)
}
