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

const (
	// longSync is more writes than a namespace with every feature takes. After that many, a sync makes way for news of
	// its own namespace, which may be a revocation.
	longSync = 16
	// promptExtras is how many extras a sync writes out of turn. Coming again for so few would cost more than they do.
	promptExtras = 4
)

// namespaceServer is the plan.Server of one sync. Every write of the sync passes it, the conditions' too.
type namespaceServer struct {
	*writer
	term     *term
	name     string
	newcomer bool
	journal  *report.Journal
	// admitted means that it is the namespace's turn in the backlog. extras is how many it may write otherwise.
	admitted       bool
	writes, extras int
}

func (t *term) serve(name string, journal *report.Journal) *namespaceServer {
	namespace, exists := t.store.Get(model.Ref{Kind: model.Namespace, Name: name}).(*corev1.Namespace)
	s := &namespaceServer{
		writer: t.writer, term: t, name: name, newcomer: !exists || plan.Unserved(namespace), journal: journal,
	}
	var waiting bool
	if s.admitted, waiting = t.backlog.place(name); !waiting {
		s.extras = promptExtras
	}
	return s
}

// Write makes a change, unless someone keeps undoing it or more pressing work waits. In both cases the key comes again.
func (s *namespaceServer) Write(ctx context.Context, change model.Change) (model.Object, error) {
	if wait := s.journal.Respite(change, time.Now()); wait > 0 {
		s.term.namespaces.AddAfter(s.name, queue.Urgent, wait)
		return nil, report.ErrContested
	}
	if change.Verb != model.Report && s.yields(change) {
		return nil, plan.ErrDeferred
	}
	stored, err := s.writer.Write(ctx, change)
	if err != nil {
		return nil, err
	}
	if s.writes++; isExtra(change) {
		s.extras--
	} else if change.Verb != model.Report {
		s.term.lull.wrote(s.name, s.newcomer)
	}
	if s.journal.Wrote(change, time.Now()) {
		s.metrics.ObserveDrift(change.Kind.String())
	}
	return stored, nil
}

// yields reports whether a change is put off.
func (s *namespaceServer) yields(change model.Change) bool {
	switch keys := s.term.namespaces; {
	case s.writes >= longSync && keys.Again(s.name, queue.Bulk):
		keys.Add(s.name, queue.Urgent)
	case isExtra(change) && !s.admitted && s.extras <= 0:
		s.term.backlog.add(s.name)
	default:
		return false
	}
	return true
}

// isExtra reports whether a change writes a PodDefault, or creates the policy of one Notebook. Tenants decide how many
// of those there are, and none of them closes anything.
func isExtra(change model.Change) bool {
	return change.Kind == model.PodDefault && change.Verb != model.Delete ||
		change.Verb == model.Create && len(change.After.GetOwnerReferences()) > 0
}
