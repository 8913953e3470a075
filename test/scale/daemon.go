package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	reconciles = "hedgerow_reconcile_duration_seconds_count"
	cpuSeconds = "process_cpu_seconds_total"
	// newcomerPace is the time between new namespaces during a rollout.
	newcomerPace = 40 * time.Millisecond
)

// daemonRun takes the daemon through each piece of work.
type daemonRun struct {
	*rig
	result *result
	leader *harness.Daemon
	// served is how many namespaces are labelled.
	served int
	// pprof is the address of the leader's profiles, or "".
	pprof string
}

func nothing(context.Context, int) error { return nil }

// run does the same work each time, whichever daemon it is and however fast.
func (d *daemonRun) run(ctx context.Context) error {
	if err := d.steps(ctx, d.start, d.burst, d.changeQuota, d.singles, d.editOneTenant); err != nil {
		return err
	}
	return d.takeStock(ctx)
}

// steps lets the cluster come to rest after each step.
func (d *daemonRun) steps(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := inOrder(ctx, step, d.awaitQuotaController, d.rest); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemonRun) rest(ctx context.Context) error { return d.leader.WaitIdle(ctx) }

func (d *daemonRun) configure(ctx context.Context, pods, firstTenantsPods int) error {
	return d.setConfig(ctx, d.scenario.config(pods, firstTenantsPods))
}

func (d *daemonRun) start(ctx context.Context) (err error) {
	if err := d.configure(ctx, 20, 0); err != nil {
		return err
	}
	d.leader, err = d.StartLeader(ctx, "--pprof="+d.pprof)
	return err
}

// writes gives the daemon's writes since a mark, once it is idle, less those in its own namespace.
func (d *daemonRun) writes(ctx context.Context, mark harness.Mark) (harness.Requests, error) {
	if err := d.rest(ctx); err != nil {
		return nil, err
	}
	requests, err := d.Audit.Since(mark)
	return requests.Writes().Outside(harness.Namespace), err
}

func (d *daemonRun) burst(ctx context.Context) (err error) {
	finishProfiles := d.profile(ctx, "burst", d.namespaces*d.scenario.objects)
	r, mark, cost, start := d.result, d.Audit.Mark(), d.meter(), time.Now()
	if _, err = d.timed(ctx, turnedReady, d.namespaces, func() error {
		r.burst, err = d.timeBurst(ctx, nothing)
		r.burstCost = cost()
		return err
	}); err != nil {
		return err
	}
	r.readyCost, d.served = cost(), d.namespaces
	writes, err := d.writes(ctx, mark)
	if err != nil {
		return err
	}
	r.ready = d.observer.lastReady().Sub(start)
	r.conditionWrites = len(writes.Where(func(w harness.Request) bool { return w.Subresource == "status" }))
	r.namespaceWrites = len(writes.Resource("namespaces")) - r.conditionWrites
	r.eventWrites = len(writes.Resource("events"))
	r.objectWrites = len(writes) - r.conditionWrites - r.namespaceWrites - r.eventWrites
	return finishProfiles()
}

func (d *daemonRun) changeQuota(ctx context.Context) (err error) {
	finishProfiles := d.profile(ctx, "quota", d.served)
	cost := d.meter()
	d.result.quota, err = d.timed(ctx, quotaUpdated, d.served, func() error { return d.configure(ctx, 30, 0) })
	d.result.quotaCost = cost()
	return errors.Join(err, finishProfiles())
}

func (d *daemonRun) singles(ctx context.Context) (err error) {
	if d.result.newcomer, err = d.timeNewcomer(ctx, nothing); err != nil {
		return err
	}
	d.served += d.samples
	d.result.repair, err = d.timeRepair(ctx, nothing)
	return err
}

func (d *daemonRun) editOneTenant(ctx context.Context) error {
	before, err := d.leader.Metrics(ctx)
	if err != nil {
		return err
	}
	mark := d.Audit.Mark()
	if _, err := d.timed(ctx, quotaUpdated, tenantSize, func() error { return d.configure(ctx, 30, 35) }); err != nil {
		return err
	}
	writes, err := d.writes(ctx, mark)
	if err != nil {
		return err
	}
	after, err := d.leader.Metrics(ctx)
	d.result.tenantReconciles = int(after.Sum(reconciles) - before.Sum(reconciles))
	d.result.strayWrites = len(writes.Where(func(w harness.Request) bool { return w.Namespace >= nameOf(tenantSize) }))
	return err
}

// newcomersInRollout creates namespaces at a steady pace for as long as a change of every quota takes.
func (d *daemonRun) newcomersInRollout(ctx context.Context) (err error) {
	first, objects := d.served, d.observer.count(created)
	var began []time.Time
	target := d.observer.count(quotaUpdated) + first
	if d.result.rollout, err = d.timed(ctx, quotaUpdated, first, func() error {
		if err := d.configure(ctx, 40, 0); err != nil {
			return err
		}
		// One that came before the config was in force would get two quotas, and be counted as part of the rollout.
		if _, err := d.observer.await(ctx, quotaUpdated, target-first+1); err != nil {
			return err
		}
		// Newcomers go first, so an endless stream of them would hold up a slow daemon's rollout for ever.
		for ; len(began) == 0 || len(began) < first/tenantSize && d.observer.count(quotaUpdated) < target; d.served++ {
			began = append(began, time.Now())
			if err := d.create(ctx, nameOf(d.served), d.labelsOf(d.served)); err != nil {
				return err
			}
			time.Sleep(newcomerPace)
		}
		return nil
	}); err != nil {
		return err
	}
	if _, err := d.observer.await(ctx, created, objects+len(began)*d.scenario.objects); err != nil {
		return err
	}
	var waits []time.Duration
	for i, start := range began {
		waits = append(waits, d.observer.completed(nameOf(first+i)).Sub(start))
	}
	d.result.newcomerP99 = percentile(waits, 99)
	return nil
}

// failOver counts the writes of an idle leader and of its successors, and times each takeover.
func (d *daemonRun) failOver(ctx context.Context) (err error) {
	if d.scenario.full { // A budget's room may still move.
		if err := d.awaitSilence(ctx); err != nil {
			return err
		}
	}
	mark := d.Audit.Mark()
	if d.result.laterPeakMiB, err = peakMemory(d.leader); err != nil {
		return err
	}
	if d.result.afterStop, err = d.replace(ctx, syscall.SIGTERM); err != nil {
		return err
	}
	if d.kill && d.scenario.name == "base" {
		if d.result.afterKill, err = d.replace(ctx, syscall.SIGKILL); err != nil {
			return err
		}
	}
	writes, err := d.writes(ctx, mark)
	d.result.failoverWrites = len(writes)
	return err
}

func (d *daemonRun) replace(ctx context.Context, signal syscall.Signal) (time.Duration, error) {
	standby, err := d.StartDaemon(ctx)
	if err == nil {
		err = standby.WaitReady(ctx)
	}
	if err != nil {
		return 0, fmt.Errorf("start a standby: %w", err)
	}
	start := time.Now()
	if err := d.leader.Signal(signal); err != nil {
		return 0, err
	}
	d.leader = standby
	if err := standby.WaitLeader(ctx); err != nil {
		return 0, err
	}
	took := time.Since(start)
	if err := standby.WaitIdle(ctx); err != nil {
		return 0, err
	}
	peak, err := peakMemory(standby)
	d.result.laterPeakMiB = max(d.result.laterPeakMiB, peak)
	return took, err
}
