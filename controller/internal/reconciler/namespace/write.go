package namespace

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/drift"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

const (
	// longSync is more writes than a namespace with every feature takes. After that many, a sync makes way for news of
	// its own namespace, which may be a revocation.
	longSync = 16
	// promptExtras is how many extras a sync writes out of turn. Coming again for so few would cost more than they do.
	promptExtras = 4
)

// server is the plan.Server of one sync. Every write of the sync passes it, the conditions' too.
type server struct {
	*Reconciler
	*history
	name string
	// unserved means that the namespace has never had its conditions.
	unserved bool
	// admitted means that it is the namespace's turn in the backlog. extras is how many it may write otherwise.
	admitted       bool
	writes, extras int
}

func (r *Reconciler) newServer(name string) *server {
	namespace, exists := r.Store.Get(resource.Ref{Kind: resource.Namespace, Name: name}).(*corev1.Namespace)
	s := &server{Reconciler: r, history: r.historyOf(name), name: name, unserved: !exists || plan.Unserved(namespace)}
	var waiting bool
	if s.admitted, waiting = r.backlog.place(name); !waiting {
		s.extras = promptExtras
	}
	return s
}

// Read asks the API server itself.
func (s *server) Read(ctx context.Context, read model.Read) model.Answer {
	return s.Store.Read(ctx, read)
}

// Write makes a change, unless someone keeps undoing it or more pressing work waits. In both cases the key comes again.
func (s *server) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	if wait := s.drift.Backoff(change, time.Now()); wait > 0 {
		s.queue.AddAfter(s.name, queue.Urgent, wait)
		return nil, drift.ErrBackoff
	}
	if change.Verb != model.Report && s.yields(change) {
		return nil, plan.ErrDeferred
	}
	stored, err := s.Writer.Write(ctx, change)
	if err != nil {
		return nil, err
	}
	if s.writes++; isExtra(change) {
		s.extras--
	} else if change.Kind != resource.Namespace && !change.Routine {
		s.Reporter.DelayOthers(s.name, s.unserved)
	}
	s.Reporter.Wrote(&s.unreported, change, s.drift.Wrote(change, time.Now()))
	return stored, nil
}

// yields reports whether a change is put off.
func (s *server) yields(change model.Change) bool {
	switch {
	case s.writes >= longSync && s.queue.Again(s.name, queue.Bulk):
		s.queue.Add(s.name, queue.Urgent)
	case isExtra(change) && !s.admitted && s.extras <= 0:
		s.backlog.add(s.name)
	default:
		return false
	}
	return true
}

// isExtra reports whether a change writes an object of PhaseBacklog, or creates one that a tenant's object owns.
// Tenants decide how many of those there are, and none of them closes anything.
func isExtra(change model.Change) bool {
	return change.Kind.Phase() == resource.PhaseBacklog && change.Verb != model.Delete ||
		change.Verb == model.Create && len(change.After.GetOwnerReferences()) > 0
}
