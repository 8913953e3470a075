package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

// trial is one part of a case with targets, on a control plane of its own.
type trial struct {
	*rig
	daemon  *harness.Daemon
	figures []figure
	// stage is what is being done, since began, and abort ends the trial.
	stage string
	began time.Time
	abort context.CancelCauseFunc
}

func (t *trial) run(ctx context.Context, do part) error {
	ctx, t.abort = context.WithCancelCause(ctx)
	defer t.abort(nil)
	t.began = time.Now()
	for _, kind := range []string{"notebooks", "poddefaults"} {
		definition := filepath.Join(t.Root, "test", "testdata", "crds", "kubeflow.org_"+kind+".yaml")
		for _, args := range [][]string{{"create"}, {"wait", "--for=condition=Established"}} {
			if _, err := t.Kubectl(ctx, append(args, "-f", definition)...); err != nil {
				return err
			}
		}
	}
	if err := do(t, ctx); err != nil {
		return fmt.Errorf("%s: %w", t.stage, cmp.Or(context.Cause(ctx), err))
	}
	return nil
}

func (t *trial) enter(stage string) {
	t.stage = stage
	fmt.Fprintf(os.Stderr, "%5s  %s\n", time.Since(t.began).Round(time.Second), stage)
}

// scaled gives a count at the size that was asked for.
func (s settings) scaled(count int) int { return (count*s.size + 99) / 100 }

// start starts a daemon under the memory cap, and waits until it leads and has nothing to do.
func (t *trial) start(ctx context.Context) (err error) {
	if t.daemon, err = t.StartDaemon(ctx); err != nil {
		return err
	}
	go t.enforceCap(ctx, t.daemon)
	if err := t.daemon.WaitLeader(ctx); err != nil {
		return err
	}
	return t.rest(ctx)
}

// buildWalls starts a daemon on namespaces in tenants of ten, and waits until it has served them.
func (t *trial) buildWalls(ctx context.Context) error {
	t.enter("the walls")
	if err := each(ctx, t.namespaces, func(ctx context.Context, i int) error {
		return t.create(ctx, nameOf(i), t.labelsOf(i))
	}); err != nil {
		return err
	}
	return inOrder(ctx, t.start, t.allReady, t.rest)
}

// allReady also shows that each never entry, if there are any, was decided and is kept.
func (t *trial) allReady(ctx context.Context) error {
	return each(ctx, t.namespaces, func(ctx context.Context, i int) error { return t.awaitReady(ctx, nameOf(i)) })
}

// busy reports whether a key waits or is in a worker's hands. The gauges would not do: they show a sync late.
func (t *trial) busy(ctx context.Context) (bool, error) {
	metrics, err := t.daemon.Metrics(ctx)
	return metrics.Sum("workqueue_adds_total") > metrics.Sum("workqueue_work_duration_seconds_count"), err
}

// whileBusy does something once, and again until the daemon has nothing to do.
func (t *trial) whileBusy(ctx context.Context, do func(context.Context) error) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if err := do(ctx); err != nil {
			return err
		}
		if busy, err := t.busy(ctx); err != nil || !busy {
			return err
		}
	}
	return fmt.Errorf("the daemon is still busy after %s", patience)
}

// rest waits until the daemon has had nothing to do for a while.
func (t *trial) rest(ctx context.Context) error {
	if err := t.whileBusy(ctx, func(context.Context) error {
		time.Sleep(restBetween)
		return nil
	}); err != nil {
		return err
	}
	return t.daemon.WaitIdle(ctx)
}

func (t *trial) enforceCap(ctx context.Context, daemon *harness.Daemon) {
	for ; ctx.Err() == nil && !daemon.Exited(); time.Sleep(50 * time.Millisecond) {
		if peak, err := peakMemory(daemon); err == nil && peak > float64(t.memoryCap) {
			t.abort(fmt.Errorf("the daemon reached %.0f MiB and was killed, since -memory-cap is %d", peak, t.memoryCap))
			daemon.Kill()
		}
	}
}

func (t *trial) noteMemory(work string, limit float64) error {
	peak, err := peakMemory(t.daemon)
	if err == nil && peak == 0 {
		err = errors.New("only Linux tells a process's peak memory; run this case there")
	}
	if err == nil {
		t.figures = append(t.figures, figure{work: work, value: peak, limit: limit, unit: "MiB"})
	}
	return err
}

// cost does something, and gives the daemon's CPU time from before that until it is idle again.
func (t *trial) cost(ctx context.Context, do func() error) (time.Duration, error) {
	before, err := t.daemon.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	if err := do(); err != nil {
		return 0, err
	}
	if err := t.rest(ctx); err != nil {
		return 0, err
	}
	after, err := t.daemon.Metrics(ctx)
	return time.Duration((after.Sum(cpuSeconds) - before.Sum(cpuSeconds)) * float64(time.Second)), err
}

// inOrder stops at the first step that fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
