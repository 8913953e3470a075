// Package guard tests manifests/guard as impersonated users, with the daemon running under it. The guard is
// cluster-wide, so these tests have a control plane of their own, and run one at a time.
package guard

import (
	"context"
	"path/filepath"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// What all tests share.
var (
	cluster *harness.Cluster
	daemon  *harness.Daemon
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{NoControllerManager: true}, setUp) }

func setUp(ctx context.Context, c *harness.Cluster) error {
	cluster = c
	const tiers = "../testdata/crds/policy.networking.k8s.io_"
	if _, err := cluster.Kubectl(ctx, "apply", "-f", "testdata", "-f", tiers+"clusternetworkpolicies.yaml",
		"-f", tiers+"adminnetworkpolicies.yaml", "-f", tiers+"baselineadminnetworkpolicies.yaml"); err != nil {
		return err
	}
	// max-namespaces stays throughout: once it is deleted, the API server no longer follows its parameters.
	for _, folder := range []string{"guard/components/max-namespaces", "guard"} {
		if _, err := cluster.Kubectl(ctx, "apply", "-k", manifests(folder)); err != nil {
			return err
		}
	}
	if err := startControllers(ctx); err != nil {
		return err
	}
	if err := startDaemon(ctx); err != nil {
		return err
	}
	// The API server loads all the policies that it has seen at once, and by now it has seen them all.
	probe := newNamespace("probe", "hedgerow.dev/tenant=other").dry()
	return harness.Poll(ctx, harness.Patience, func(ctx context.Context) error {
		return lead.refusal(ctx, probe, use("tenants", "other"))
	})
}

// startControllers gives each controller its own ServiceAccount, as kubeadm does. By default the harness runs them as
// the administrator, whom the guard never stops.
func startControllers(ctx context.Context) error {
	_, err := cluster.StartControllers(ctx, []string{
		"namespace-controller", "garbage-collector-controller", "resourcequota-controller",
		"validatingadmissionpolicy-status-controller", "clusterrole-aggregation-controller",
		"endpoints-controller", "endpointslice-controller",
	}, "--use-service-account-credentials")
	return err
}

func startDaemon(ctx context.Context) (err error) {
	daemon, err = cluster.StartLeader(ctx)
	return err
}

func manifests(path string) string { return filepath.Join(cluster.Root, "manifests", path) }
