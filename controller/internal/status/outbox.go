package status

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

// outbox holds the Events that nobody waits for, while other namespaces wait for their objects or conditions.
type outbox struct {
	turns <-chan time.Time

	mu sync.Mutex
	// held has at most one report's Events for each namespace.
	held map[string]heldEvents
}

type heldEvents struct {
	uid    types.UID
	since  time.Time
	events []model.Problem
}

func newOutbox() outbox { return outbox{turns: time.Tick(quietPeriod), held: map[string]heldEvents{}} }

func (o *outbox) since(name string) time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.held[name].since
}

// take removes a namespace's Events, and gives them.
func (o *outbox) take(name string) heldEvents {
	o.mu.Lock()
	defer o.mu.Unlock()
	defer delete(o.held, name)
	return o.held[name]
}

func (o *outbox) put(name string, events heldEvents) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.held[name] = events
}

// send logs a report's Events, and records them after any that are held. They may be held in turn, unless one tells of
// a problem or of break-glass: a stop loses what is held, and the next leader would not tell that again.
func (r *Reporter) send(ctx context.Context, namespace *corev1.Namespace, events []model.Problem) {
	if len(events) == 0 {
		return
	}
	for _, event := range events {
		r.log(resource.Namespace, namespace, event)
	}
	r.storeAll(ctx, namespace.Name, r.outbox.take(namespace.Name))
	report := heldEvents{uid: namespace.UID, since: time.Now(), events: events}
	urgent := func(e model.Problem) bool {
		return e.Reason != model.AppliedEvent && e.Reason != model.RemovedEvent && e.Reason != model.DriftRepaired
	}
	if slices.ContainsFunc(events, urgent) || r.delay.idle(namespace.Name) {
		r.storeAll(ctx, namespace.Name, report)
		return
	}
	r.outbox.put(namespace.Name, report)
	r.Events.Add(namespace.Name, queue.Report)
}

// SyncEvents records the Events that are held for a key of Events, once there is no other work. If that takes longer
// than longestDelay, all workers together take one key in each quietPeriod.
func (r *Reporter) SyncEvents(ctx context.Context, name string) error {
	since := r.outbox.since(name)
	if since.IsZero() {
		return nil // A later report has taken them along.
	}
	for served := false; !served && !r.delay.idle(name) && ctx.Err() == nil; {
		select {
		case now := <-r.outbox.turns:
			served = now.Sub(since) >= longestDelay
		case <-time.After(quietPeriod):
		}
	}
	r.storeAll(ctx, name, r.outbox.take(name))
	return nil
}

func (r *Reporter) storeAll(ctx context.Context, name string, report heldEvents) {
	for _, event := range report.events {
		r.store(ctx, resource.Namespace, &metav1.ObjectMeta{Name: name, UID: report.uid}, event, report.since)
	}
}
