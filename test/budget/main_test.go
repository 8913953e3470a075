// Package budget tests budgets and caps on namespaces from outside, against the real quota controller.
//
// Each test has a tenant of its own in the one config. A test that stops the daemon or the controller manager does not
// call t.Parallel, so Go runs it alone.
package budget

import (
	"context"
	"flag"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// What all tests share.
var (
	cluster     *harness.Cluster
	daemon      *harness.Daemon
	controllers harness.Program
)

func TestMain(m *testing.M) {
	// The tests mostly wait.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	options := harness.Options{Race: true, NoControllerManager: true}
	harness.Main(m, options, func(ctx context.Context, c *harness.Cluster) (err error) {
		cluster = c
		if err := startControllers(ctx); err != nil {
			return err
		}
		return startDaemon(ctx)
	})
}

func startControllers(ctx context.Context) (err error) {
	controllers, err = cluster.StartControllers(ctx, []string{
		"namespace-controller", "resourcequota-controller", "replicaset-controller", "statefulset-controller",
		"clusterrole-aggregation-controller",
	})
	return err
}

// startDaemon does without the Lease, which a killed daemon would hold for 15 seconds.
func startDaemon(ctx context.Context) (err error) {
	daemon, err = cluster.StartLeader(ctx, "--leader-elect=false")
	return err
}
