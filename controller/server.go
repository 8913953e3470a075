package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/queue"
)

// longSync is more writes than a namespace with every feature takes. After that many, a sync makes way for news of its
// own namespace, which may be a revocation.
const longSync = 16

// namespaceServer is the plan.Server of one sync. Every write of the sync passes it, the conditions' too.
type namespaceServer struct {
	*writer
	term     *term
	name     string
	newcomer bool
	journal  *report.Journal
	// writes counts all that were made, and copies the PodDefaults among them.
	writes, copies int
	// copiesWait means that the rest of those are for a later sync.
	copiesWait bool
}

func (t *term) serve(name string, journal *report.Journal) *namespaceServer {
	namespace, exists := t.store.Get(model.Ref{Kind: model.Namespace, Name: name}).(*corev1.Namespace)
	return &namespaceServer{
		writer: t.writer, term: t, name: name, newcomer: !exists || plan.Unserved(namespace), journal: journal,
	}
}

// Write makes a change, unless someone keeps undoing it or more pressing work waits. In both cases the key comes again.
func (s *namespaceServer) Write(ctx context.Context, change model.Change) (model.Object, error) {
	if wait := s.journal.Respite(change, time.Now()); wait > 0 {
		s.term.namespaces.AddAfter(s.name, queue.Urgent, wait)
		return nil, report.ErrContested
	}
	copying := change.Kind == model.PodDefault && change.Verb != model.Delete
	if change.Verb != model.Report && s.yields(copying) {
		return nil, plan.ErrDeferred
	}
	stored, err := s.writer.Write(ctx, change)
	if err != nil {
		return nil, err
	}
	if s.writes++; copying {
		s.copies++
	} else if change.Verb != model.Report {
		s.term.lull.wrote(s.name, s.newcomer)
	}
	if s.journal.Wrote(change, time.Now()) {
		s.metrics.ObserveDrift(change.Kind.String())
	}
	return stored, nil
}

// yields reports whether a change is put off. Copies of pod settings wait, as reports do, for every other
// namespace's walls. A sync's first does not: coming again for it would cost more than the write.
func (s *namespaceServer) yields(copying bool) bool {
	keys := s.term.namespaces
	if s.writes >= longSync && keys.Again(s.name, queue.Bulk) {
		keys.Add(s.name, queue.Urgent)
		return true
	}
	if copying && !s.copiesWait && s.copies > 0 {
		s.copiesWait = s.term.lull.postpone(s.name, parked{since: time.Now()})
	}
	return copying && s.copiesWait
}
