package e2e

import (
	"context"
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func launchLeader(ctx context.Context, flags ...string) error {
	started, err := cluster.StartDaemon(ctx, flags...)
	if err != nil {
		return err
	}
	daemon = started
	return daemon.WaitLeader(ctx)
}

// stopDaemon stops the shared daemon with SIGTERM. If the test does not start it again, its cleanup does.
func stopDaemon(t *testing.T) {
	t.Helper()
	serial(t)
	t.Cleanup(func() { reviveDaemon(t) })
	daemon.MustStop(t)
}

// startDaemon starts the shared daemon, and waits until it leads. Flags last until the test ends.
func startDaemon(t *testing.T, flags ...string) {
	t.Helper()
	serial(t)
	harness.Must(t, launchLeader(harness.Context(t), flags...))
	if started := daemon; len(flags) > 0 {
		t.Cleanup(func() {
			if !started.Exited() {
				started.MustStop(t)
			}
			reviveDaemon(t)
		})
	}
}

func restartDaemon(t *testing.T, flags ...string) {
	t.Helper()
	stopDaemon(t)
	startDaemon(t, flags...)
}

func reviveDaemon(t *testing.T) {
	t.Helper()
	if daemon.Exited() {
		harness.Must(t, launchLeader(harness.Context(t)))
	}
}

// startStandby starts a further replica, which ends with the test, and waits until it is ready.
func startStandby(t *testing.T, flags ...string) *harness.Daemon {
	t.Helper()
	serial(t)
	standby, err := cluster.StartDaemon(harness.Context(t), flags...)
	harness.Must(t, err)
	t.Cleanup(func() {
		if !standby.Exited() {
			standby.MustStop(t)
		}
		reviveDaemon(t)
	})
	harness.Must(t, standby.WaitReady(harness.Context(t)))
	return standby
}

// settle waits until the daemon has nothing to do. In a parallel test that waits for the other tests too, so prefer
// to wait for a condition, which is written after the objects.
func settle(t *testing.T) {
	t.Helper()
	harness.Must(t, daemon.WaitIdle(harness.Context(t)))
}

func scrape(t *testing.T) harness.Metrics {
	t.Helper()
	metrics, err := daemon.Metrics(harness.Context(t))
	harness.Must(t, err)
	return metrics
}

// waitMetric waits until the series with these labels, each key=value, add up to want.
func waitMetric(t *testing.T, want float64, name string, labels ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if got := scrape(t).Sum(name, labels...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}

// objectWrites returns the daemon's writes in or on a namespace, less its conditions and Events.
func objectWrites(t *testing.T, mark harness.Mark, namespace string) harness.Requests {
	t.Helper()
	return cluster.RequestsSince(t, mark).In(namespace).Writes().Where(func(r harness.Request) bool {
		return r.Resource != "events" && r.Subresource != "status"
	})
}

func wantNoRequests(t *testing.T, requests harness.Requests) {
	t.Helper()
	if len(requests) > 0 {
		t.Errorf("the daemon should have made none of these requests:\n%s", requests)
	}
}
