// Package backstop keeps the cluster-scoped denies of cluster.backstop as they should be.
package backstop

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/drift"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

const (
	// key is no namespace's name, since the reporter keeps warnings by both.
	key = "cluster.backstop"
	// gather lets a burst of changed namespaces share a sync, which looks at all of them.
	gather = 50 * time.Millisecond
)

// Reconciler has one key.
type Reconciler struct {
	*reconciler.Shared
	queue *queue.Queue
	drift *drift.Tracker
}

// New returns a reconciler with nothing enqueued.
func New(shared *reconciler.Shared) *Reconciler {
	return &Reconciler{Shared: shared, queue: queue.New("backstop", shared.Metrics.Workqueue()), drift: drift.NewTracker()}
}

// Run works until ctx ends, and returns when the sync in hand is done.
func (r *Reconciler) Run(ctx context.Context) { r.Serve(ctx, r.queue, 1, "key", r.sync) }

// EnqueueAll asks for a sync.
func (r *Reconciler) EnqueueAll() { r.queue.Add(key, queue.Urgent) }

// Enqueue asks for a sync if an informer's event may change the plan.
func (r *Reconciler) Enqueue(event store.Event) {
	env, ref := r.Latest.Load(), resource.RefTo(event.Kind, event.Objects()[0])
	spared := func(namespace resource.Object) bool { return backstop.Spares(r.Features, env, namespace) }
	switch {
	case env == nil:
	case slices.ContainsFunc(tier.Kinds(), func(kind resource.Kind) bool { return kind.Definition() == ref }),
		slices.Contains(tier.Kinds(), event.Kind) && !event.OwnWrite && event.Matters():
		r.EnqueueAll()
	case event.Kind == resource.Namespace && backstop.On(env) && slices.ContainsFunc(event.Objects(), spared) &&
		event.Matters():
		r.queue.AddAfter(key, queue.Urgent, gather)
	}
}

func (r *Reconciler) sync(ctx context.Context, _ string) error {
	env, now := r.Latest.Load(), time.Now()
	if env == nil {
		return nil
	}
	planned := backstop.Plan(r.Features, env, r.Store, now)
	if len(planned.Changes) == 0 {
		r.drift.Converged(backstop.Owned(r.Store))
	}
	outcome := plan.CarryOut(ctx, r.Features, planned.Changes, server{r, env.Home})
	loops, expiry := r.drift.Loops(now)
	if planned.RequeueAfter(expiry); planned.After > 0 {
		r.queue.AddAfter(key, queue.Urgent, planned.After)
	}
	outcome.Failed = slices.DeleteFunc(outcome.Failed, func(f plan.Failure) bool {
		return errors.Is(f.Err, drift.ErrBackoff)
	})
	// A missing right fails every write alike, so the first stands for all.
	var err error
	if len(outcome.Failed) > 0 {
		outcome.Failed, err = outcome.Failed[:1], outcome.Failed[0].Err
	}
	if !planned.Pending && !kube.Stale(err) && ctx.Err() == nil {
		r.report(ctx, env.Home, slices.Concat(status.Problems(outcome), planned.Problems, loops))
	}
	return err
}

// report shows the problems on the daemon's own namespace and on the config, since they are no tenant's.
func (r *Reconciler) report(ctx context.Context, home string, problems []model.Problem) {
	var warnings []status.Warning
	for _, problem := range problems {
		problem.Feature, problem.Warning = labels.FeatureBackstop, true
		warnings = append(warnings, status.Warning{Problem: problem, Namespace: home, About: problem.Message})
	}
	if r.Reporter.Warn(key, warnings) {
		for _, warning := range warnings {
			r.record(ctx, home, warning.Problem)
		}
	}
}

func (r *Reconciler) record(ctx context.Context, home string, event model.Problem) {
	ref := resource.Ref{Kind: resource.Config, Namespace: home, Name: resource.ConfigName}
	given, _ := r.Store.Get(ref).(*corev1.ConfigMap)
	r.Reporter.RecordOnConfig(ctx, home, given, event)
}

// server is the plan.Writer of one sync.
type server struct {
	*Reconciler
	home string
}

// Write makes a change, unless someone keeps undoing it. The key then comes again.
func (s server) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	if wait := s.drift.Backoff(change, time.Now()); wait > 0 {
		s.queue.AddAfter(key, queue.Urgent, wait)
		return nil, drift.ErrBackoff
	}
	stored, err := s.Writer.Write(ctx, change)
	if err == nil && s.drift.Wrote(change, time.Now()) {
		s.Metrics.ObserveDrift(change.Kind.String())
		s.record(ctx, s.home, status.Repaired(change))
	}
	return stored, err
}
