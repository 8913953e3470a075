package namespace

import (
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/queue"
)

// Enqueue turns an informer's event into keys. Someone waits for a change in a namespace itself, so that goes first; a
// change that many namespaces follow is a rollout.
func (r *Reconciler) Enqueue(event store.Event) {
	name, dependents := model.RefTo(event.Kind, event.Objects()[0]).Home(), r.dependencies.Dependents(event)
	if event.Kind == model.Kiali {
		dependents = append(dependents, name) // It may warn of that Kiali, also after the daemon's own write.
	}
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
		if event.Kind == model.PodSetting {
			r.backlog.add(dependent)
		} else {
			r.queue.Add(dependent, queue.Bulk)
		}
	}
}

// concernsItsNamespace is false for the objects that the plan of their own namespace never reads.
func concernsItsNamespace(event store.Event) bool {
	if event.Kind == model.Kiali || event.Kind.Info().Watch == model.WhenNamed || state.DependsOn(event.Kind) {
		return false
	}
	if event.Kind.Info().Ownership != model.ByName || event.Kind == model.NetworkPolicy {
		return true
	}
	_, ours := model.Owner(event.Kind, event.Objects()[0])
	return ours
}

// EnqueueAffected enqueues the namespaces whose plans a change of the environment concerns, or with nil all of them.
func (r *Reconciler) EnqueueAffected(difference *plan.Difference) {
	env := r.Environment.Load()
	if env == nil {
		return
	}
	for _, obj := range r.Store.All(model.Namespace) {
		// The informer may not show the daemon's own last write to it yet.
		namespace, exists := r.Store.Get(model.RefTo(model.Namespace, obj)).(*corev1.Namespace)
		switch {
		case !exists:
		case difference == nil && plan.Unserved(namespace):
			r.queue.Add(namespace.Name, queue.Urgent) // It was labelled while nobody led, and is open.
		case difference == nil || difference.Affects(namespace):
			r.queue.Add(namespace.Name, queue.Bulk)
		}
	}
	if env.Config == nil {
		return
	}
	for name := range env.Config.Listed {
		if r.Store.Get(model.Ref{Kind: model.Namespace, Name: name}) == nil {
			r.queue.Add(name, queue.Bulk)
		}
	}
}
