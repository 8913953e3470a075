package controller

import (
	"context"
	"sync"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/backstop"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/budget"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/config"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/kiali"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/namespace"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/queue"
)

// leader holds the reconcilers. Nothing in it survives the loss of the Lease: the next leader starts afresh.
type leader struct {
	reporter   *status.Reporter
	config     *config.Reconciler
	namespaces *namespace.Reconciler
	kialis     *kiali.Reconciler
	backstop   *backstop.Reconciler
	budgets    *budget.Reconciler
}

func (d *daemon) newWriter(lease election.Lease) *writer.Writer {
	return &writer.Writer{Lease: lease, Store: d.store, Metrics: d.metrics, Log: d.Log}
}

// reconcile works until ctx ends, and returns when the keys in hand are done.
func (d *daemon) reconcile(ctx context.Context, lease election.Lease) {
	// The reporter shares the namespaces' queue, so that a namespace's status is written under its own key.
	keys := queue.New("namespaces", d.metrics.Workqueue())
	shared := &reconciler.Shared{Writer: d.newWriter(lease), Features: d.features}
	shared.Reporter = status.NewReporter(shared.Writer, keys, queue.New("events", d.metrics.Workqueue()))
	l := &leader{
		reporter: shared.Reporter, namespaces: namespace.New(shared, keys), kialis: kiali.New(shared),
		backstop: backstop.New(shared), budgets: budget.New(shared, keys),
	}
	l.config = config.New(shared, config.Options{
		Namespace: d.Namespace, Resolvers: d.resolvers, OnChange: l.enqueue, OnSync: d.setObstacle,
		Rewrites: l.namespaces.Rewrites, Standing: l.namespaces.Standing,
	})

	d.leader.Store(l)
	d.metrics.SetLeader(true)
	defer d.metrics.SetLeader(false)
	defer d.leader.Store(nil)

	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { l.config.Run(ctx) })
	running.Go(func() { l.namespaces.Run(ctx, d.Workers) })
	running.Go(func() { shared.Serve(ctx, l.reporter.Events, d.Workers, "namespace", l.reporter.SyncEvents) })
	running.Go(func() { l.kialis.Run(ctx) })
	running.Go(func() { l.backstop.Run(ctx) })
	running.Go(func() { l.budgets.Run(ctx) })
	for resync := time.Tick(d.Resync); ctx.Err() == nil; {
		select {
		case <-resync:
			l.enqueue(true)
		case <-ctx.Done():
		}
	}
}

// enqueue passes an informer's event on. A standby drops it, since a new leader starts by looking at everything.
func (d *daemon) enqueue(event store.Event) {
	if l := d.leader.Load(); l != nil {
		l.reporter.Observe(event)
		l.config.Enqueue(event)
		l.namespaces.Enqueue(event)
		l.kialis.Enqueue(event)
		l.backstop.Enqueue(event)
		l.budgets.Enqueue(event)
	}
}

// enqueue enqueues everything, or else what a change of the environment concerns.
func (l *leader) enqueue(everything bool) {
	l.backstop.EnqueueAll()
	l.budgets.EnqueueAll()
	if everything {
		l.namespaces.EnqueueAll()
	} else {
		l.namespaces.EnqueueOutdated()
	}
	l.kialis.EnqueueAll()
}
