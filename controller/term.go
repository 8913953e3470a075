package controller

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/queue"
)

// stopGrace is how long a leader that is told to stop may take over the writes in hand. It leaves time to release the
// Lease within a pod's default grace period.
const stopGrace = 15 * time.Second

// term is one spell of leadership. Nothing in it survives the loss of the Lease: the next leader starts afresh.
type term struct {
	*daemon
	mandate election.Mandate
	writer  *writer
	events  *recorder

	configs    *queue.Queue
	namespaces *queue.Queue
	meshes     *queue.Queue // keyed by Kiali object, which meshes may share

	// state is the config worker's own. It is nil until it has been read.
	state *state.State
	// env is nil until then too, and no namespace is planned without it.
	env atomic.Pointer[model.Environment]

	readers   store.Readers
	lull      lull
	backlog   backlog
	journals  journals
	notices   notices
	referrals referrals
	kialis    kialiRests
}

func newTerm(d *daemon, mandate election.Mandate) *term {
	writer := &writer{daemon: d, mandate: mandate}
	t := &term{
		daemon: d, mandate: mandate, writer: writer, events: newRecorder(writer),
		configs:    queue.New("config", d.metrics.Workqueue()),
		namespaces: queue.New("namespaces", d.metrics.Workqueue()),
		meshes:     queue.New("meshes", d.metrics.Workqueue()),
		notices:    notices{told: map[model.Ref]map[model.Reason]string{}},
		referrals:  referrals{byReporter: map[string][]report.Referral{}},
		kialis:     kialiRests{},
	}
	t.lull.queue, t.lull.parked = t.namespaces, map[string]parked{}
	t.backlog.queue, t.backlog.waiting = t.namespaces, map[string]bool{}
	return t
}

// run works until ctx ends, and returns when the keys in hand are done.
func (t *term) run(ctx context.Context) {
	writes, cancel := context.WithCancel(t.mandate.Context())
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	var workers sync.WaitGroup
	serve := func(q *queue.Queue, field string, count int, sync func(context.Context, string) error) {
		workers.Go(func() {
			q.Run(ctx, count,
				func(_ context.Context, key string) error { return sync(writes, key) },
				func(key string, err error) { t.logRetry(field, key, err) })
		})
	}
	t.configs.Add(model.ConfigName, queue.Urgent)
	serve(t.configs, "config", 1, func(ctx context.Context, key string) error {
		// A leader that cannot read or save its config serves nobody, or serves from one that is out of date.
		err := t.syncConfig(ctx, key)
		t.setObstacle(err)
		return err
	})
	serve(t.namespaces, "namespace", t.Workers, t.syncNamespace)
	serve(t.meshes, "kiali", 1, t.syncKiali)

	resync := time.NewTicker(t.Resync)
	defer resync.Stop()
	for ctx.Err() == nil {
		select {
		case <-resync.C:
			t.wakeAll()
		case <-ctx.Done():
		}
	}
	workers.Wait()
	for _, name := range t.journals.names() {
		t.metrics.ForgetNamespace(name)
	}
}

func (t *term) logRetry(field, key string, err error) {
	log := t.Log.WithField(field, key)
	if kube.Stale(err) || errors.Is(err, election.ErrDeposed) || errors.Is(err, context.Canceled) {
		log.WithError(err).Debug("will plan again")
		return
	}
	log.Error("will try again: " + kube.Explain(err))
}
