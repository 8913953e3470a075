// Package e2e tests the hedgerow binary from outside, against one real control plane and one daemon.
//
// A test that needs only its own namespaces and config entries calls t.Parallel, and names them with unique. A test
// that restarts the daemon, breaks the config, changes something cluster-wide or counts all requests calls serial. Go
// runs those one at a time, before the parallel ones.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// parallelism is above the number of cores, go test's default, because these tests mostly wait.
	parallelism = "8"
	// serialEnv is set while a serial test runs.
	serialEnv = "HEDGEROW_SERIAL_TEST"
)

// What all tests share. Only serial tests replace daemon.
var (
	cluster   *harness.Cluster
	daemon    *harness.Daemon
	fragments configFragments
	lastName  atomic.Int64
)

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", parallelism); err != nil {
		panic(err)
	}
	harness.Main(m, harness.Options{}, func(ctx context.Context, c *harness.Cluster) error {
		cluster = c
		return launchLeader(ctx)
	})
}

// serial marks a test that must have the cluster to itself.
func serial(t *testing.T) {
	t.Helper()
	// Setenv panics in a parallel test, and makes a later t.Parallel panic.
	t.Setenv(serialEnv, t.Name())
}

// unique returns a name that no other test has, for a namespace, tenant, profile, mesh or stack.
func unique(prefix string) string { return fmt.Sprintf("%s-%03d", prefix, lastName.Add(1)) }
