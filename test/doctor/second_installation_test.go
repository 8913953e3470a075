package doctor

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// The parts of an installation that are in its namespace, and so can be forged by whoever has one.
const (
	namespacedParts = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: hedgerow, namespace: %[1]s}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: hedgerow, namespace: %[1]s}, rules: %[2]s}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: hedgerow},
  metadata: {name: hedgerow, namespace: %[1]s, labels: {app.kubernetes.io/name: hedgerow}},
  subjects: [{kind: ServiceAccount, name: hedgerow, namespace: %[1]s}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hedgerow-config, namespace: %[1]s},
  data: {config.yaml: "version: 1"}}`
	forgedLease = `{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: hedgerow, namespace: a-forger},
  spec: {holderIdentity: forger, leaseDurationSeconds: 15, renewTime: "2999-01-01T00:00:00.000000Z"}}`
	secondBinding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding,
  metadata: {name: second, labels: {app.kubernetes.io/name: hedgerow}}, roleRef: {kind: ClusterRole, name: hedgerow},
  subjects: [{kind: ServiceAccount, name: hedgerow, namespace: second}]}`

	yields = "OtherInstallation: hedgerow is installed in namespace " + harness.Namespace
)

// startSecond installs hedgerow in the namespace second, after a tenant has forged all that it can of an installation.
func startSecond(t *testing.T) *harness.Daemon {
	t.Helper()
	rules := cluster.MustKubectl(t, "get", "role", "hedgerow", "--namespace", harness.Namespace, "-o", "jsonpath={.rules}")
	for _, name := range []string{"a-forger", "second"} {
		cluster.MustKubectl(t, "create", "namespace", name)
		create(t, fmt.Sprintf(namespacedParts, name, rules))
	}
	create(t, forgedLease, secondBinding)
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), "second", harness.ServiceAccount)
	harness.Must(t, err)
	second, err := cluster.StartDaemon(t.Context(), "--namespace=second", "--kubeconfig="+kubeconfig)
	harness.Must(t, err)
	t.Cleanup(second.Kill)
	return second
}

func waitYields(t *testing.T, d *harness.Daemon) {
	t.Helper()
	cluster.EventuallyContext(t, func(ctx context.Context) error {
		if body, _ := d.Get(ctx, "/readyz"); !strings.Contains(body, yields) {
			return fmt.Errorf("/readyz says %q", body)
		}
		return nil
	})
}

func wantStatusYields(t *testing.T) {
	t.Helper()
	result, err := cluster.Hedgerow(t.Context(), "status", "--namespace=second")
	harness.Must(t, err)
	if result.Code != 1 || !strings.Contains(result.Stdout, "Daemon: "+yields) {
		t.Errorf("status does not say that the daemon yields: %+v", result)
	}
}

func TestSecondInstallationYieldsUntilTheFirstHasGone(t *testing.T) {
	second := startSecond(t)
	waitYields(t, second)
	want(t, "--namespace=second", "fault daemon: "+yields)
	want(t, "", "ok daemon: leads", "warning daemon: OtherInstallation: hedgerow is installed in second too")
	events := cluster.MustKubectl(t, "get", "events", "-n=second", "--field-selector=reason=OtherInstallation", "-o=name")
	if events == "" || !strings.Contains(second.Logs(), "reason=OtherInstallation") {
		t.Errorf("want an Event and a line in the log; the Events are %q, and the log is:\n%s", events, second.Logs())
	}

	t.Log("The first is down for long, and still installed.")
	daemon.MustStop(t)
	cluster.MustKubectl(t, "patch", "lease/hedgerow", "--namespace", harness.Namespace,
		"--patch", `{"spec": {"renewTime": "2020-01-01T00:00:00.000000Z"}}`)
	wantStatusYields(t)
	metrics, err := second.Metrics(t.Context())
	harness.Must(t, err)
	if writes := metrics.Select("hedgerow_writes_total"); writes.Sum("hedgerow_writes_total") != 1 ||
		metrics.Sum("hedgerow_leader")+metrics.Sum("hedgerow_ready") != 0 {
		t.Errorf("the second leads, is ready, or wrote more than its Event: %v", writes)
	}

	t.Log("The first goes. The forged Lease is older than the second's, and does not count.")
	cluster.MustKubectl(t, "delete", "deployment/hedgerow", "--namespace", harness.Namespace)
	harness.Must(t, second.WaitLeader(t.Context()))

	t.Log("The first comes back.")
	cluster.MustKubectl(t, "apply", "-k", filepath.Join(cluster.Root, "manifests"))
	harness.Must(t, startDaemon(harness.Context(t)))
	waitYields(t, second)
}
