// Package namespace reconciles one namespace at a time: it plans, writes what differs, and reports.
package namespace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/drift"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/queue"
)

// patience is how long a problem that should pass by itself goes unreported.
const patience = 10 * time.Second

// Reconciler has a namespace's name as its key.
type Reconciler struct {
	*reconciler.Shared
	queue        *queue.Queue
	backlog      backlog
	dependencies *store.Dependencies
	bases        *bases
	looks        looks
	// memo is shared by the plans of all namespaces.
	memo feature.Memo
	// judging is held by the one worker that is comparing other people's policies with hedgerow's.
	judging sync.Mutex

	mu        sync.Mutex
	histories map[string]*history
}

// history is what one sync of a namespace leaves to the next. Only the worker that holds the key uses it.
type history struct {
	drift      *drift.Tracker
	verdicts   plan.Verdicts
	unreported status.Pending
	// awaitedSince is when the namespace began to have problems that should pass by themselves, or zero.
	awaitedSince time.Time
}

// New returns a reconciler that serves the queue.
func New(shared *reconciler.Shared, keys *queue.Queue) *Reconciler {
	return &Reconciler{
		Shared: shared, queue: keys, histories: map[string]*history{}, dependencies: store.NewDependencies(),
		bases:   newBases(shared.Features, shared.Latest.Load),
		looks:   looks{times: map[string]time.Time{}},
		backlog: backlog{queue: keys, waiting: map[string]bool{}},
	}
}

// Run works until ctx ends, and returns when the namespaces in hand are done.
func (r *Reconciler) Run(ctx context.Context, workers int) {
	r.Serve(ctx, r.queue, workers, "namespace", r.sync)
	for name := range r.histories {
		r.forget(name)
	}
}

func (r *Reconciler) sync(ctx context.Context, name string) error {
	start, server := time.Now(), r.newServer(name)
	if server.admitted {
		defer r.backlog.done()
	}
	env := r.Latest.Load()
	if env == nil {
		return nil
	}
	defer func() { r.Metrics.ObserveReconcile(time.Since(start)) }()

	outcome := r.converge(ctx, env, server)
	defer func() { // The report reads the config too.
		if r.bases.record(name, env, outcome) {
			r.queue.Add(name, queue.Bulk)
		}
	}()
	if outcome.Looked {
		r.looks.record(name, start)
	}
	r.Reporter.ReportSources(ctx, name, outcome)
	failures := retriable(outcome)
	if outcome.Namespace == nil {
		r.forget(name)
		return errors.Join(failures...)
	}

	if len(outcome.Changes) == 0 && !outcome.Halted {
		server.drift.Converged(outcome.Owned)
	}
	loops, expiry := server.drift.Loops(start)
	outcome.Problems = append(outcome.Problems, loops...)
	if outcome.RequeueAfter(expiry); outcome.After > 0 {
		r.queue.AddAfter(name, queue.Urgent, outcome.After)
	}
	// An outcome that was overtaken says nothing true of the namespace; the next one will.
	if r.awaits(server, outcome, start) || outcome.Pending || slices.ContainsFunc(failures, kube.Stale) {
		return errors.Join(failures...)
	}
	finished, err := r.Reporter.Report(ctx, outcome, &server.unreported, server)
	// The history outlasts the last write a little, so that a fight over a forged label meets its backoff too.
	if finished && server.drift.Quiet(start) {
		r.forget(name)
	}
	if errors.Is(err, drift.ErrBackoff) {
		err = nil
	}
	return errors.Join(append(failures, err)...)
}

// awaits reports whether the report waits for something that should pass in a moment. If so, the key comes again.
func (r *Reconciler) awaits(server *server, outcome plan.Outcome, now time.Time) bool {
	if !slices.ContainsFunc(outcome.Problems, func(p model.Problem) bool { return p.Awaited }) {
		server.awaitedSince = time.Time{}
		return false
	}
	server.awaitedSince = cmp.Or(server.awaitedSince, now)
	left := patience - now.Sub(server.awaitedSince)
	if left > 0 {
		r.queue.AddAfter(server.name, queue.Report, left)
	}
	return left > 0 && len(outcome.Failed) == 0
}

// converge makes the writes, and only then judges others' policies. One worker at a time does that, for a few
// milliseconds, so that it cannot keep the others from their walls. What is left brings the key again.
func (r *Reconciler) converge(ctx context.Context, env *model.Environment, server *server) plan.Outcome {
	cluster, verdicts := r.dependencies.Track(r.Store, server.name), &server.verdicts
	defer cluster.Done()
	view := plan.View{
		Features: r.Features, Environment: env, Cluster: cluster, Now: time.Now(),
		Grace: fenceGrace, LastLook: r.looks.last(server.name), Memo: &r.memo, Verdicts: verdicts,
		Postpone: func() bool { return server.unserved && r.Reporter.Postpone(server.name, &server.unreported) },
	}
	verdicts.Due, verdicts.Allowance = false, 0
	outcome := plan.Converge(ctx, view, server.name, server)
	if !outcome.Unjudged {
		verdicts.ByPolicy = nil
		return outcome
	}
	if verdicts.Due = true; r.judging.TryLock() {
		defer r.judging.Unlock()
		verdicts.Allowance = plan.SyncAllowance
	}
	if outcome.Continue(ctx, view, server.name, server); outcome.Unjudged {
		r.queue.AddAfter(server.name, queue.Report, judgingPause(verdicts))
	}
	return outcome
}

// judgingPause is longer for a sync that did not get its turn, since coming again costs two plans.
func judgingPause(verdicts *plan.Verdicts) time.Duration {
	if verdicts.Allowance < 0 {
		return 10 * time.Millisecond
	}
	return wait.Jitter(100*time.Millisecond, 2)
}

// retriable gives the failures that the queue's backoff is the answer to.
func retriable(outcome plan.Outcome) []error {
	var failures []error
	for _, failure := range outcome.Failed {
		if failure.Rejection == nil && !errors.Is(failure.Err, drift.ErrBackoff) {
			failures = append(failures, fmt.Errorf("%s: %w", failure.Change, failure.Err))
		}
	}
	return failures
}

func (r *Reconciler) historyOf(name string) *history {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.histories[name] == nil {
		r.histories[name] = &history{drift: drift.NewTracker()}
	}
	return r.histories[name]
}

func (r *Reconciler) forget(name string) {
	r.Metrics.ForgetNamespace(name)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.histories, name)
}
