// Package e2e tests the hedgerow binary from outside, against a real control plane.
//
// A test that needs only its own namespaces and config entries calls t.Parallel, and names them with unique. A test
// that restarts the daemon, breaks the config, changes something cluster-wide or counts all requests calls serial. Go
// runs those one at a time, before the parallel ones.
//
// A whole run is divided into shards, each with a control plane and a daemon of its own.
// So no test may rely on another.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// shards is how many clusters run side by side, and parallelism how many parallel tests share each. Together they
	// are above the number of cores, because these tests mostly wait.
	shards      = 3
	parallelism = "4"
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
	harness.Shard(shards)
	harness.Main(m, harness.Options{Race: true}, func(ctx context.Context, c *harness.Cluster) error {
		cluster = c
		return launchLeader(ctx)
	}, checkAllRequests)
}

// checkAllRequests looks at every request that the daemons made during the tests. None may be for a Secret, and none
// may watch pods or other people's ConfigMaps.
func checkAllRequests() error {
	requests, err := cluster.Audit.Since(harness.Mark{})
	if err != nil {
		return err
	}
	if len(requests.Verb("watch").Resource("configmaps")) == 0 {
		return errors.New("the audit log lacks even the watch of the config")
	}
	forbidden := requests.Where(func(r harness.Request) bool {
		unselected := r.Resource == "configmaps" && !strings.Contains(r.URI, "Selector=")
		return r.Resource == "secrets" || r.Verb == "watch" && (r.Resource == "pods" || unselected)
	})
	if len(forbidden) > 0 {
		return fmt.Errorf("the daemon should have made none of these requests:\n%s", forbidden)
	}
	return nil
}

// serial marks a test that must have the cluster to itself.
func serial(t *testing.T) {
	t.Helper()
	// Setenv panics in a parallel test, and makes a later t.Parallel panic.
	t.Setenv(serialEnv, t.Name())
}

// unique returns a name that no other test has, for a namespace, tenant, profile, mesh or stack.
func unique(prefix string) string { return fmt.Sprintf("%s-%03d", prefix, lastName.Add(1)) }
