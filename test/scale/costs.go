package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// notebookCost compares the CPU time for one namespace of many notebooks with that for one of a tenth as many.
func (t *trial) notebookCost(ctx context.Context) error {
	t.enter("notebooks by themselves")
	if err := errors.Join(t.setConfig(ctx, "{version: 1, notebooks: {preset: odh}}"), t.start(ctx)); err != nil {
		return err
	}
	few := t.scaled(notebooks / 10)
	// CPU time comes in steps of 10 ms, so the smaller is the mean of ten.
	small, err := t.fenceNotebooks(ctx, 10, few)
	if err != nil {
		return err
	}
	large, err := t.fenceNotebooks(ctx, 1, 10*few)
	if err != nil {
		return err
	}
	t.figures = append(t.figures, figure{
		work:  fmt.Sprintf("CPU for %d notebooks, against %d", 10*few, few),
		value: float64(large) / float64(small), limit: 12, unit: "times",
		basis: fmt.Sprintf("%s against %s", round(large), round(small)),
	})
	return nil
}

// fenceNotebooks gives the mean CPU time to serve namespaces that hold so many notebooks each, one after the other.
func (t *trial) fenceNotebooks(ctx context.Context, namespaces, count int) (time.Duration, error) {
	name := func(i int) string { return fmt.Sprintf("ns-%d-%d", count, i) }
	for i := range namespaces {
		if err := errors.Join(t.create(ctx, name(i), nil), t.addNotebooks(ctx, name(i), count)); err != nil {
			return 0, err
		}
	}
	mark := t.Audit.Mark()
	total, err := t.cost(ctx, func() error {
		for i := range namespaces {
			if err := t.label(ctx, name(i), map[string]string{labels.Tenant: hostile, labels.Notebooks: "true"}); err != nil {
				return err
			}
			if err := t.awaitReady(ctx, name(i)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = t.wantWrites(mark, "networkpolicies", namespaces*count)
	}
	return total / time.Duration(namespaces), err
}

// awaitReady asks the API server, since each look at the daemon's metrics would add to its CPU time.
func (t *trial) awaitReady(ctx context.Context, name string) error {
	return harness.Poll(ctx, patience, func(ctx context.Context) error {
		namespace, err := t.admin.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
		if err == nil && !ready(namespace) {
			return fmt.Errorf("namespace %s is not Ready: %v", name, namespace.Status.Conditions)
		}
		return err
	})
}

// wantWrites fails if the daemon has made too few writes of a resource, so that work left undone is not called cheap.
func (t *trial) wantWrites(mark harness.Mark, resource string, least int) error {
	requests, err := t.Audit.Since(mark)
	count := len(requests.Writes().Resource(resource).Where(func(r harness.Request) bool { return r.Code < 300 }))
	if err == nil && count < least {
		err = fmt.Errorf("the daemon wrote %d %s where %d were due. Its log ends:\n%s",
			count, resource, least, t.daemon.Tail(10))
	}
	return err
}

// podSettingCost measures the memory for a team's pod settings, and the CPU time for edits of one.
func (t *trial) podSettingCost(ctx context.Context) error {
	const edits = 5
	t.enter("pod settings by themselves")
	if err := inOrder(ctx, t.addTeam, t.addPodSettings, t.start); err != nil {
		return err
	}
	spaces := t.scaled(userSpaces)
	if err := t.wantWrites(harness.Mark{}, "poddefaults", podSettings*spaces); err != nil {
		return err
	}
	t.enter("edits of a pod setting")
	mark := t.Audit.Mark()
	total, err := t.cost(ctx, func() error {
		for edit := range edits {
			if err := errors.Join(t.putPodSetting(ctx, 0, 1+edit), t.rest(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := t.wantWrites(mark, "poddefaults", edits*spaces); err != nil {
		return err
	}
	t.figures = append(t.figures, figure{
		work:  "CPU for each write of an edit to a pod setting",
		value: total.Seconds() * 1000 / float64(edits*spaces), limit: 5, unit: "ms",
		basis: fmt.Sprintf("%s for %d edits of %d copies", round(total), edits, spaces),
	})
	return t.noteMemory(fmt.Sprintf("peak memory for %d pod settings in %d user spaces", podSettings, spaces), 200)
}
