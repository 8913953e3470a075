// Package e2e tests the hedgerow binary from outside, against one real control plane and one daemon.
//
// A test that needs only its own namespaces and config entries calls t.Parallel, and names them with unique. A test
// that restarts the daemon, breaks the config, changes something cluster-wide or counts all requests calls serial. Go
// runs those one at a time, before the parallel ones.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// patience bounds every wait. Only a failure waits it out.
	patience = time.Minute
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
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	if err := flag.Set("test.parallel", parallelism); err != nil {
		return err
	}
	flag.Parse()
	ctx := context.Background()
	if cluster, err = harness.Start(ctx, harness.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := launchLeader(ctx); err != nil {
		return err
	}
	m.Run()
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

// ctxOf is t.Context, but stays usable in cleanups.
func ctxOf(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls check until it returns nil, and ends the test if it never does.
func eventually(t *testing.T, check func() error) {
	t.Helper()
	if err := harness.Poll(ctxOf(t), patience, func(context.Context) error { return check() }); err != nil {
		t.Fatalf("%v\nThe daemon's log ends:\n%s", err, daemon.Tail(10))
	}
}
