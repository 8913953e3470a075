package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// threeStages take one tenant, a quarter of all, and the rest.
	threeStages = "rollout: {stages: [{tenants: [tenant-0], soak: 0s}, {percent: 25, soak: 0s}]}\n"
	// largeConfig is nearly the most that a config may have.
	largeConfig = 895 << 10
	// tolerance is the percentage by which a median may be longer, and still count as no slower.
	tolerance = 10
)

// editor changes the quotas of the base case on one control plane.
type editor struct {
	*trial
	// pods is the quota of every tenant but the first, which has firstPods.
	pods, firstPods int
	// tenants is added to the section of that name.
	tenants string
}

// series is one sort of change: how long each took, and the daemon's requests for them all.
type series struct {
	times    []time.Duration
	requests harness.Requests
}

// turns is how often each change is timed. One costs as much as hundreds of single events.
func (s settings) turns() int { return (s.samples + 2) / 3 }

func (e *editor) config() string {
	return baseCase().config(e.pods, 0) +
		fmt.Sprintf("tenants:\n  %s: {quota: {pods: %d}}\n%s", tenantOf(0), e.firstPods, e.tenants)
}

func (t *trial) newEditor(ctx context.Context) (e *editor, err error) {
	e = &editor{trial: t, pods: 1, firstPods: 1}
	if err := errors.Join(t.setConfig(ctx, e.config()), t.buildWalls(ctx)); err != nil {
		return nil, err
	}
	t.observer, err = observe(ctx, t.rig)
	return e, err
}

// settle waits until a config is in force everywhere, and the daemon is idle.
func (e *editor) settle(ctx context.Context, text string) error {
	if err := harness.Poll(ctx, patience, func(ctx context.Context) error {
		state, err := e.admin.CoreV1().ConfigMaps(harness.Namespace).Get(ctx, "hedgerow-state", metav1.GetOptions{})
		if err == nil && state.Data["config.yaml"] != text {
			return fmt.Errorf("the config is not in force: %s%s", state.Data["error"], state.Data["rollout"])
		}
		return err
	}); err != nil {
		return err
	}
	return e.rest(ctx)
}

// change times something until so many quotas have changed. It must leave text in force.
func (e *editor) change(ctx context.Context, s *series, quotas int, text string, do func() error) error {
	mark := e.Audit.Mark()
	took, err := e.timed(ctx, quotaUpdated, quotas, do)
	if err != nil {
		return err
	}
	if err := e.settle(ctx, text); err != nil {
		return err
	}
	requests, err := e.Audit.Since(mark)
	s.times, s.requests = append(s.times, took), append(s.requests, requests...)
	return err
}

// edit changes the quota of the first tenant, or of all. No text comes twice, so each is a new revision.
func (e *editor) edit(ctx context.Context, s *series, everywhere bool) error {
	quotas := tenantSize
	if e.firstPods++; everywhere {
		e.pods, quotas = e.firstPods, e.namespaces
	}
	text := e.config()
	return e.change(ctx, s, quotas, text, func() error { return e.setConfig(ctx, text) })
}

// prepare puts a config in force that changes no namespace.
func (e *editor) prepare(ctx context.Context, text string) error {
	if err := e.setConfig(ctx, text); err != nil {
		return err
	}
	return e.settle(ctx, text)
}

func (e *editor) command(ctx context.Context, args ...string) error {
	result, err := e.Hedgerow(ctx, args...)
	if err == nil && result.Code != 0 {
		err = fmt.Errorf("hedgerow %s exited with code %d: %s", args, result.Code, result.Stderr)
	}
	return err
}

// stagesAndUndo takes turns between an edit, its undo, and an edit in stages.
func (t *trial) stagesAndUndo(ctx context.Context) error {
	e, err := t.newEditor(ctx)
	if err != nil {
		return err
	}
	t.enter("edits, undos and edits in stages")
	var edits, undos, staged series
	var starts []time.Duration
	for range t.turns() {
		before, start := e.config(), time.Now()
		if err := e.command(ctx, "--version"); err != nil {
			return err
		}
		starts = append(starts, time.Since(start))
		undo := func() error { return e.command(ctx, "rollout", "undo") }
		if err := inOrder(ctx,
			func(ctx context.Context) error { return e.edit(ctx, &edits, true) },
			func(ctx context.Context) error { return e.change(ctx, &undos, t.namespaces, before, undo) },
			// The stages of the config in force govern the next edit, which takes them out again.
			func(ctx context.Context) error { return e.prepare(ctx, before+threeStages) },
			func(ctx context.Context) error { return e.edit(ctx, &staged, true) },
		); err != nil {
			return err
		}
	}
	t.figures = append(t.figures, longer("an edit in 3 stages with no soak, against one at once", staged, edits, noTarget))
	t.figures = append(t.figures, compareRequests(staged, edits)...)
	t.figures = append(t.figures, longer("an undo, against an edit", undos, edits, tolerance), figure{
		work: "... of which the command's start", value: 1000 * percentile(starts, 50).Seconds(), limit: noTarget,
		unit: "ms", basis: spread(starts),
	})
	return nil
}

// againstEarlier compares edits with no rollout section with those of an earlier daemon, on a second control plane.
func (t *trial) againstEarlier(ctx context.Context) error {
	s := t.settings
	s.binary = s.earlier
	_, err := measureParts(ctx, s, func(earlier *trial, ctx context.Context) error {
		var editors [2]*editor
		for i, each := range []*trial{t, earlier} {
			var err error
			if editors[i], err = each.newEditor(ctx); err != nil {
				return err
			}
		}
		for _, tenants := range []string{"", idleTenants()} {
			for _, e := range editors {
				e.tenants = tenants
				if err := e.prepare(ctx, e.config()); err != nil {
					return err
				}
			}
			if err := t.compareEdits(ctx, editors); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// compareEdits has two daemons take turns, and take turns at going first.
func (t *trial) compareEdits(ctx context.Context, editors [2]*editor) error {
	size := fmt.Sprintf("a config of %.1f KiB", float64(len(editors[0].config()))/1024)
	t.enter("edits of " + size + ", with this binary and the earlier one")
	var all, one [2]series
	for turn := range 2 * t.turns() {
		i := (turn + turn/2) % 2
		if err := errors.Join(editors[i].edit(ctx, &all[i], true), editors[i].edit(ctx, &one[i], false)); err != nil {
			return err
		}
	}
	t.figures = append(t.figures, longer("an edit of "+size+", against the earlier binary", all[0], all[1], tolerance))
	t.figures = append(t.figures, compareRequests(all[0], all[1])...)
	t.figures = append(t.figures, longer("the same for one tenant's quota", one[0], one[1], tolerance))
	return nil
}

// idleTenants make a config large. They have no namespaces, and their groups' names do not compress well.
func idleTenants() string {
	var text strings.Builder
	for i := 0; text.Len() < largeConfig; i++ {
		fmt.Fprintf(&text, "  idle-%d: {quota: {pods: 10}, access: [{clusterRole: edit, groups: [group-%x]}]}\n",
			i, sha256.Sum224(fmt.Append(nil, i)))
	}
	return text.String()
}

// longer compares the medians of two series.
func longer(work string, s, base series, limit float64) figure {
	return figure{
		work: work, value: 100 * (float64(percentile(s.times, 50))/float64(percentile(base.times, 50)) - 1),
		limit: limit, unit: "% longer",
		basis: fmt.Sprintf("%s against %s, medians of %d", spread(s.times), spread(base.times), len(s.times)),
	}
}

// compareRequests gives the requests that one series has made beyond another of the same length.
func compareRequests(s, base series) []figure {
	elsewhere := func(s series) harness.Requests { return s.requests.Writes().Outside(harness.Namespace) }
	further := func(work, unit string, of func(series) harness.Requests) figure {
		return figure{
			work: work, value: float64(len(of(s))-len(of(base))) / float64(len(s.times)), limit: noTarget, unit: unit,
			basis: byKind(of(s), len(s.times)) + " against " + byKind(of(base), len(s.times)),
		}
	}
	// A write that is saved in one namespace, or of one kind, makes up for no other.
	excess := further("... further writes in namespaces, in all turns", "writes", elsewhere)
	excess.value, excess.limit = 0, 0
	place := func(r harness.Request) string { return r.Namespace + " " + kindOf(r) }
	allowed := tally(elsewhere(base), place)
	for key, count := range tally(elsewhere(s), place) {
		excess.value += float64(max(0, count-allowed[key]))
	}
	return []figure{
		excess,
		further("... further writes at home, for each edit", "writes", func(s series) harness.Requests {
			return s.requests.Writes().In(harness.Namespace).Where(notLease)
		}),
		further("... further reads, for each edit", "reads", func(s series) harness.Requests {
			return s.requests.Verb("get", "list").Where(notLease)
		}),
	}
}
