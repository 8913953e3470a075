package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/kube"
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
	view := model.View{Environment: env, Cluster: reading, Now: start, Grace: fenceGrace}
	outcome := plan.Converge(ctx, view, name, t.serve(name, journal))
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

	for _, repair := range journal.Record(outcome, time.Now()) {
		t.metrics.ObserveDrift(repair.Kind.String())
	}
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
		failures = append(failures, t.report(ctx, outcome, journal))
	}
	return errors.Join(failures...)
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

// namespaceServer is the plan.Server of one sync.
type namespaceServer struct {
	*writer
	term     *term
	name     string
	newcomer bool
	journal  *report.Journal
}

func (t *term) serve(name string, journal *report.Journal) namespaceServer {
	namespace, exists := t.store.Get(model.Ref{Kind: model.Namespace, Name: name}).(*corev1.Namespace)
	return namespaceServer{
		writer: t.writer, term: t, name: name, newcomer: !exists || plan.Unserved(namespace), journal: journal,
	}
}

// Write puts off the repair of an object that someone keeps undoing, and tells the lull of the rest.
func (s namespaceServer) Write(ctx context.Context, change model.Change) (model.Object, error) {
	if wait := s.journal.Respite(change, time.Now()); wait > 0 {
		s.term.namespaces.AddAfter(s.name, queue.Urgent, wait)
		return nil, report.ErrContested
	}
	stored, err := s.writer.Write(ctx, change)
	if err == nil {
		s.term.lull.wrote(s.name, s.newcomer)
	}
	return stored, err
}

func (t *term) forget(name string) {
	t.journals.drop(name)
	t.metrics.ForgetNamespace(name)
}
