package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// allowsEach is how many entries each namespace is the source of, and the destination of.
const allowsEach = 5

// declarations is the case connections.
type declarations struct {
	*trial
	// edits is added to the port of the first entry.
	edits int
}

func (t *trial) connections(ctx context.Context) error {
	d := &declarations{trial: t}
	if err := inOrder(ctx, d.buildWalls, d.declare, d.countEdits, d.timeAccepting); err != nil {
		return err
	}
	return t.noteMemory("peak memory", noTarget)
}

// callee gives the destination of a namespace's nth entry, which is in one of the next two tenants.
func (d *declarations) callee(i, n int) string { return nameOf((i + tenantSize + n) % d.namespaces) }

// config has every allow entry. Each never entry keeps a whole tenant from the one before it, which no allow opens.
func (d *declarations) config(never bool) string {
	var text strings.Builder
	text.WriteString("version: 1\nconnections:\n  allow:\n")
	for entry := range d.namespaces * allowsEach {
		i, n, port := entry/allowsEach, entry%allowsEach, 8000
		if entry == 0 {
			port += d.edits
		}
		fmt.Fprintf(&text, "  - {from: {namespace: %s, podSelector: app=from-%d}, "+
			"to: {namespace: %s, podSelector: app=to-%[2]d}, ports: [%[4]d]}\n", nameOf(i), n, d.callee(i, n), port)
	}
	if never {
		text.WriteString("  never:\n")
		for i := 0; i < d.namespaces; i += tenantSize {
			fmt.Fprintf(&text, "  - {from: {tenant: %s}, to: {tenant: %s}}\n",
				tenantOf((i+tenantSize)%d.namespaces), tenantOf(i))
		}
	}
	return text.String()
}

// accept gives the time from an edit of the config until hedgerow-state has it. It returns when the daemon is idle.
func (d *declarations) accept(ctx context.Context, text string) (time.Duration, error) {
	states, err := d.admin.CoreV1().ConfigMaps(harness.Namespace).Watch(ctx, metav1.ListOptions{
		FieldSelector: "metadata.name=hedgerow-state", TimeoutSeconds: new(int64(patience.Seconds())),
	})
	if err != nil {
		return 0, err
	}
	defer states.Stop()
	<-states.ResultChan() // The state as it is now.
	start := time.Now()
	if err := d.setConfig(ctx, text); err != nil {
		return 0, err
	}
	for event := range states.ResultChan() {
		switch state, ok := event.Object.(*corev1.ConfigMap); {
		case ok && state.Data["error"] != "":
			return 0, fmt.Errorf("the config was rejected: %s", state.Data["error"])
		case ok && state.Data["config.yaml"] == text:
			took := time.Since(start)
			return took, d.rest(ctx)
		}
	}
	return 0, errors.New("the watch of hedgerow-state ended before the config was accepted")
}

// apply has a config accepted, and gives the writes and the number of reconciles that follow.
func (d *declarations) apply(ctx context.Context, text string) (harness.Requests, float64, error) {
	before, err := d.daemon.Metrics(ctx)
	if err != nil {
		return nil, 0, err
	}
	mark := d.Audit.Mark()
	if _, err := d.accept(ctx, text); err != nil {
		return nil, 0, err
	}
	requests, auditErr := d.Audit.Since(mark)
	after, err := d.daemon.Metrics(ctx)
	return requests.Writes().Outside(harness.Namespace), after.Sum(reconciles) - before.Sum(reconciles),
		errors.Join(auditErr, err)
}

// declare adds all allow entries at once.
func (d *declarations) declare(ctx context.Context) error {
	d.enter("all allow entries")
	text, mark, start := d.config(false), d.Audit.Mark(), time.Now()
	writes, _, err := d.apply(ctx, text)
	if err = errors.Join(err, d.wantWrites(mark, "networkpolicies", d.namespaces)); err != nil {
		return err
	}
	policies := writes.Resource("networkpolicies")
	d.figures = append(d.figures, figure{
		work:  fmt.Sprintf("%d allow entries, until the last policy is written", d.namespaces*allowsEach),
		value: policies[len(policies)-1].Time.Sub(start).Seconds(), limit: noTarget, unit: "s",
		basis: fmt.Sprintf("a config of %d KiB", len(text)>>10),
	}, figure{
		work: "... and the writes for them", value: float64(len(writes)), limit: noTarget, unit: "writes",
		basis: fmt.Sprintf("%d of policies, %d of Events", len(policies), len(writes.Resource("events"))),
	})
	return d.noteMemory("... and peak memory so far", noTarget)
}

// countEdits changes the port of one entry, without the never entries and then with them.
func (d *declarations) countEdits(ctx context.Context) error {
	d.enter("an edit of one entry")
	source, destination := nameOf(0), d.callee(0, 0)
	count := func(work string, never bool, mostReconciles float64) error {
		d.edits++
		writes, syncs, err := d.apply(ctx, d.config(never))
		if err != nil {
			return err
		}
		policies := writes.Resource("networkpolicies")
		if len(policies.In(source)) == 0 || len(policies.In(destination)) == 0 {
			return fmt.Errorf("the edit did not reach both %s and %s. The writes:\n%s", source, destination, writes)
		}
		d.figures = append(d.figures, figure{
			work: work + ", outside its two ends", value: float64(len(writes.Outside(source).Outside(destination))),
			unit: "writes", basis: fmt.Sprintf("%d writes in all, %d of policies", len(writes), len(policies)),
		}, figure{work: "... and in the whole cluster", value: syncs, limit: mostReconciles, unit: "reconciles"})
		return nil
	}
	// Each end is reconciled for the edit, perhaps for its write's event, and a few times until its report is made.
	if err := count("an edit of one entry", false, 20); err != nil {
		return err
	}
	if _, err := d.accept(ctx, d.config(true)); err != nil {
		return err
	}
	return errors.Join(count("the same beside the never entries", true, noTarget), d.allReady(ctx))
}

// timeAccepting takes turns between three configs, each with another port in one entry: one without the never entries,
// one that adds them, and one that keeps them.
func (d *declarations) timeAccepting(ctx context.Context) error {
	d.enter("configs with and without never entries")
	var times [3][]time.Duration
	for turn := range d.samples * len(times) {
		d.edits++
		which := turn % len(times)
		took, err := d.accept(ctx, d.config(which > 0))
		if err != nil {
			return err
		}
		times[which] = append(times[which], took)
	}
	without := percentile(times[0], 50)
	for i, verb := range []string{"adds", "keeps"} {
		with := percentile(times[1+i], 50)
		d.figures = append(d.figures, figure{
			work:  fmt.Sprintf("accepting a config that %s %d never entries", verb, (d.namespaces-1)/tenantSize+1),
			value: 100 * (float64(with)/float64(without) - 1), limit: 10, unit: "% longer",
			basis: fmt.Sprintf("%s against %s, medians of %d", round(with), round(without), d.samples),
		})
	}
	return d.allReady(ctx)
}
