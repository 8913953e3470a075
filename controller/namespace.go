package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/queue"
)

// fenceGrace lets brokers start behind a new fence before it is called empty, and spares a burst of labels those reads.
const fenceGrace = 5 * time.Minute

// syncNamespace plans one namespace, writes what differs, and reports.
func (t *term) syncNamespace(ctx context.Context, name string) error {
	env := t.env.Load()
	if env == nil {
		return nil // Every namespace is woken when the config has been read.
	}
	start := time.Now()
	defer func() { t.metrics.ObserveReconcile(time.Since(start)) }()

	journal := t.journals.of(name)
	reading := t.readers.Begin(t.store, name)
	server := t.serve(name, journal)
	if server.admitted {
		defer t.backlog.done()
	}
	view := model.View{Environment: env, Cluster: reading, Now: start, Grace: fenceGrace, Memo: &t.journals.memo}
	outcome := t.converge(ctx, view, server)
	reading.Done()
	if latest := t.env.Load(); latest != env && len(outcome.Done) > 0 && !plan.Compare(env, latest).None() {
		// The config changed meanwhile, and a namespace that this sync has only just created was not woken for that.
		t.namespaces.Add(name, queue.Bulk)
	}
	t.refer(name, report.Referrals(outcome))
	failures := retriable(outcome)
	if outcome.Namespace == nil {
		t.forget(name)
		return errors.Join(failures...)
	}

	journal.Record(outcome)
	contests, lapse := journal.Contests(start)
	outcome.Problems = append(outcome.Problems, contests...)
	for _, referral := range t.referrals.to(name) {
		outcome.Problems, outcome.Involved = append(outcome.Problems, referral.Problem), true
	}
	for _, delay := range []time.Duration{outcome.Revisit, lapse} {
		if delay > 0 {
			t.namespaces.AddAfter(name, queue.Urgent, delay)
		}
	}
	t.tellSources(ctx, outcome)
	// An outcome that was overtaken says nothing true of the namespace; the next one will.
	if !outcome.Pending && !slices.ContainsFunc(failures, kube.Stale) {
		failures = append(failures, t.report(ctx, outcome, server))
	}
	return errors.Join(failures...)
}

// converge makes the writes, and only then judges others' policies. One worker at a time does that, for a few
// milliseconds, so that it cannot keep the others from their walls. What is left brings the key again.
func (t *term) converge(ctx context.Context, view model.View, server *namespaceServer) plan.Outcome {
	verdicts := &server.journal.Verdicts
	view.Verdicts, verdicts.Due, verdicts.Allowance = verdicts, false, 0
	outcome := plan.Converge(ctx, view, server.name, server)
	if !outcome.Unjudged {
		verdicts.ByPolicy = nil
		return outcome
	}
	if verdicts.Due = true; t.journals.judging.TryLock() {
		defer t.journals.judging.Unlock()
		verdicts.Allowance = plan.SyncAllowance
	}
	if outcome.Continue(ctx, view, server.name, server); outcome.Unjudged {
		t.namespaces.AddAfter(server.name, queue.Report, judgingPause(verdicts))
	}
	return outcome
}

// judgingPause is longer for a sync that did not get its turn, since coming again costs two plans.
func judgingPause(verdicts *model.Verdicts) time.Duration {
	if verdicts.Allowance < 0 {
		return 10 * time.Millisecond
	}
	return wait.Jitter(100*time.Millisecond, 2)
}

// retriable gives the failures that the queue's backoff is the answer to.
func retriable(outcome plan.Outcome) []error {
	var failures []error
	for _, failure := range outcome.Failed {
		if !report.Hopeless(failure) && !errors.Is(failure.Err, report.ErrContested) {
			failures = append(failures, fmt.Errorf("%s: %w", failure.Change, failure.Err))
		}
	}
	return failures
}

func (t *term) forget(name string) {
	t.journals.drop(name)
	t.metrics.ForgetNamespace(name)
}
