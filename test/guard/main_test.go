// Package guard tests manifests/guard as impersonated users, with the daemon running under it. The guard is
// cluster-wide, so these tests have a control plane of their own, and run one at a time.
package guard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

// patience bounds every wait. Only a failure waits it out.
const patience = time.Minute

// What all tests share.
var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	ctx := context.Background()
	if cluster, err = harness.Start(ctx, harness.Options{NoControllerManager: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if _, err := cluster.Kubectl(ctx, "apply", "-f", "testdata"); err != nil {
		return err
	}
	if _, err := cluster.Kubectl(ctx, "apply", "-k", manifests("guard")); err != nil {
		return err
	}
	controllers, err := startControllers(ctx)
	if err != nil {
		return err
	}
	defer controllers.Kill()
	if err := startDaemon(ctx); err != nil {
		return err
	}
	// The API server loads all the policies that it has seen at once, and by now it has seen them all.
	probe := newNamespace("probe", "hedgerow.dev/tenant=other").dry()
	if err := harness.Poll(ctx, patience, func(ctx context.Context) error {
		return lead.refusal(ctx, probe, use("tenants", "other"))
	}); err != nil {
		return err
	}
	m.Run()
	return nil
}

// startControllers gives each controller its own ServiceAccount, as kubeadm does. The harness runs them as the
// administrator, whom the guard never stops.
func startControllers(ctx context.Context) (*child.Process, error) {
	program, err := tools.Find(ctx, "kube-controller-manager", os.Stderr)
	if err != nil {
		return nil, err
	}
	return child.Start(exec.Command(program, "--kubeconfig="+cluster.Kubeconfig, "--use-service-account-credentials",
		"--controllers=namespace-controller,garbage-collector-controller,resourcequota-controller,"+
			"validatingadmissionpolicy-status-controller",
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
		"--flex-volume-plugin-dir="+filepath.Join(cluster.Dir, "volume-plugins")))
}

func startDaemon(ctx context.Context) (err error) {
	if daemon, err = cluster.StartDaemon(ctx); err != nil {
		return err
	}
	return daemon.WaitLeader(ctx)
}

func manifests(path string) string { return filepath.Join(cluster.Root, "manifests", path) }

// ctxOf is t.Context, but stays usable in cleanups.
func ctxOf(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls check until it returns nil, and ends the test if it never does.
func eventually(t *testing.T, check func(context.Context) error) {
	t.Helper()
	if err := harness.Poll(ctxOf(t), patience, check); err != nil {
		t.Fatalf("%v\nThe daemon's log ends:\n%s", err, daemon.Tail(10))
	}
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	out, err := cluster.Kubectl(ctxOf(t), args...)
	must(t, err)
	return out
}
