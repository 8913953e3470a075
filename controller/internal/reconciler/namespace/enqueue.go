package namespace

import (
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

// Enqueue turns an informer's event into keys. Someone waits for a change in a namespace itself, so that goes first; a
// change that many namespaces follow is a rollout.
func (r *Reconciler) Enqueue(event store.Event) {
	if event.Kind == resource.Ledger && event.OwnWrite {
		return // Its writer enqueues just the namespaces whose entries have changed.
	}
	name, dependents := resource.RefTo(event.Kind, event.Objects()[0]).Home(), r.dependencies.Dependents(event)
	own := !event.OwnWrite && name != "" && concernsItsNamespace(event)
	if !own && len(dependents) == 0 {
		return
	}
	if !event.Matters() {
		if own && event.ChangesConditions() {
			r.queue.Add(name, queue.Report)
		}
		return
	}
	if own {
		r.queue.Add(name, queue.Urgent)
	}
	for _, dependent := range dependents {
		if event.Kind.Info().Backlog {
			r.backlog.add(dependent)
		} else {
			r.queue.Add(dependent, queue.Bulk)
		}
	}
}

// concernsItsNamespace is false for the objects that the plan of their own namespace never reads.
func concernsItsNamespace(event store.Event) bool {
	if event.Kind.Info().ByReference || state.DependsOn(event.Kind) {
		return false
	}
	if event.Kind.Info().Ownership != resource.ByName || event.Kind == resource.NetworkPolicy {
		return true
	}
	_, owned := event.Kind.Owner(event.Objects()[0])
	return owned
}

// EnqueueAll enqueues every namespace.
func (r *Reconciler) EnqueueAll() {
	r.looks.clear()
	for _, obj := range r.Store.All(resource.Namespace) {
		// The informer may not show the daemon's own last write to it yet.
		namespace, exists := r.Store.Get(resource.RefTo(resource.Namespace, obj)).(*corev1.Namespace)
		if exists && plan.Unserved(namespace) {
			r.queue.Add(namespace.Name, queue.Urgent) // It was labelled while nobody led, and is open.
		} else if exists {
			r.queue.Add(namespace.Name, queue.Bulk)
		}
	}
	r.enqueueMissing()
}

// EnqueueOutdated enqueues the namespaces whose plans rest on something that has changed in their environment.
func (r *Reconciler) EnqueueOutdated() {
	for _, name := range r.bases.outdated() {
		r.queue.Add(name, queue.Bulk)
	}
	r.enqueueMissing()
}

// enqueueMissing enqueues the namespaces that the config lists and the cluster lacks.
func (r *Reconciler) enqueueMissing() {
	env := r.Latest.Load()
	if env == nil || env.Config == nil {
		return
	}
	for _, revision := range env.Revisions() {
		for name := range revision.Config.Listed {
			if r.Store.Get(resource.Ref{Kind: resource.Namespace, Name: name}) == nil {
				r.queue.Add(name, queue.Bulk)
			}
		}
	}
}
