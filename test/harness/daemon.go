package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"hedgerow.dev/hedgerow/test/internal/tools"
)

// raceEnv is set by `make test` where the race detector can be built.
const raceEnv = "HEDGEROW_TEST_RACE"

const daemonName = "hedgerow"

// Daemon is one `hedgerow run` process. Its methods include Logs, Tail, LogPath, PID, Signal, Kill, Wait and Exited.
type Daemon struct {
	*process
	// URL is where it serves /metrics, /healthz and /readyz.
	URL string
}

// Binary returns the path of the hedgerow under test: Options.Binary, or else one built from the checkout.
func (c *Cluster) Binary(ctx context.Context) (string, error) {
	c.buildOnce.Do(func() {
		if c.binary == "" {
			c.binary, c.buildErr = tools.Hedgerow(ctx, c.race)
		}
	})
	return c.binary, c.buildErr
}

// wantsRace reports whether the hedgerow under test is to have the race detector.
func (o Options) wantsRace() bool {
	info, ok := debug.ReadBuildInfo()
	return o.Race && os.Getenv(raceEnv) != "" ||
		ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Hedgerow runs a command to its end, with the administrator's kubeconfig in KUBECONFIG. A non-zero exit is no error.
func (c *Cluster) Hedgerow(ctx context.Context, args ...string) (Result, error) {
	return c.HedgerowInput(ctx, "", args...)
}

// HedgerowInput is Hedgerow with standard input.
func (c *Cluster) HedgerowInput(ctx context.Context, stdin string, args ...string) (Result, error) {
	binary, err := c.Binary(ctx)
	if err != nil {
		return Result{}, err
	}
	result, err := c.run(ctx, binary, stdin, args)
	return result, errors.Join(err, raceIn("hedgerow", result.Stderr))
}

// StartDaemon starts a daemon with the shipped ServiceAccount's rights, and does not wait for it. The flags come last,
// so they can override --kubeconfig and --namespace.
func (c *Cluster) StartDaemon(ctx context.Context, flags ...string) (*Daemon, error) {
	binary, err := c.Binary(ctx)
	if err != nil {
		return nil, err
	}
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	listen := addresses[0].String()
	args := []string{"run", "--kubeconfig", c.DaemonKubeconfig, "--namespace", Namespace, "--listen", listen}
	p, err := c.spawn(daemonName, binary, append(args, flags...)...)
	if err != nil {
		return nil, err
	}
	return &Daemon{process: p, URL: "http://" + listen}, nil
}

// StartLeader is StartDaemon, and waits until the daemon leads.
func (c *Cluster) StartLeader(ctx context.Context, flags ...string) (*Daemon, error) {
	d, err := c.StartDaemon(ctx, flags...)
	if err != nil {
		return nil, err
	}
	return d, d.WaitLeader(ctx)
}

// DaemonLogs returns the last log lines of the newest daemon and of any other that still runs, to follow a failure.
func (c *Cluster) DaemonLogs() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var logs strings.Builder
	for _, p := range slices.Backward(c.processes) {
		if p.name == daemonName && (logs.Len() == 0 || !p.Exited()) {
			fmt.Fprintf(&logs, "\nThe log of daemon %d ends:\n%s", p.PID(), p.Tail(15))
		}
	}
	return logs.String()
}

// Get returns the body at a path such as /healthz. Any status but 200 is an error.
func (d *Daemon) Get(ctx context.Context, path string) (string, error) { return get(ctx, d.URL+path) }

// WaitReady waits until /readyz passes.
func (d *Daemon) WaitReady(ctx context.Context) error {
	return d.await(ctx, "ready", func(ctx context.Context) error {
		_, err := d.Get(ctx, "/readyz")
		return err
	})
}

// WaitLeader waits until the daemon is ready and leads.
func (d *Daemon) WaitLeader(ctx context.Context) error {
	if err := d.WaitReady(ctx); err != nil {
		return err
	}
	return d.await(ctx, "the leader", func(ctx context.Context) error {
		metrics, err := d.Metrics(ctx)
		if err == nil && metrics.Sum("hedgerow_leader") != 1 {
			return errors.New("hedgerow_leader is not 1")
		}
		return err
	})
}

// WaitIdle waits until the daemon has had no work for several polls in a row. A retry that waits out its backoff is
// not work.
func (d *Daemon) WaitIdle(ctx context.Context) error {
	const (
		syncs      = "hedgerow_reconcile_duration_seconds_count"
		quietPolls = 8
	)
	quiet, lastCount := 0, -1.0
	return d.await(ctx, "idle", func(ctx context.Context) error {
		metrics, err := d.Metrics(ctx)
		if err != nil {
			return err
		}
		if len(metrics.Select("workqueue_depth")) == 0 {
			return errors.New("/metrics has no workqueue_depth")
		}
		depth, running := metrics.Sum("workqueue_depth"), metrics.Sum("workqueue_unfinished_work_seconds")
		count := metrics.Sum(syncs)
		if quiet++; depth != 0 || running != 0 || count != lastCount {
			quiet, lastCount = 0, count
		}
		if quiet < quietPolls {
			return fmt.Errorf("%v keys queued, %vs of unfinished work, %v reconciles so far", depth, running, count)
		}
		return nil
	})
}

// Stop sends SIGTERM and returns the exit code. A daemon that does not end in time is killed, which is an error, as is
// a data race in its log.
func (d *Daemon) Stop(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	_ = d.Signal(syscall.SIGTERM) // It fails only if the daemon has ended, and Wait then says how.
	code, err := d.Wait(ctx)
	return code, errors.Join(err, raceIn(d.name, d.Logs()))
}
