package controller

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/queue"
)

// wake turns an informer's event into keys. Someone waits for a change in a namespace itself, so that goes first; a
// change that many namespaces follow is a rollout.
func (t *term) wake(event store.Event) {
	if event.Kind == model.Config || event.Kind == model.State || slices.Contains(addresses.Kinds(), event.Kind) {
		if !event.Echo && event.Matters() {
			t.configs.Add(model.ConfigName, queue.Urgent)
		}
		return
	}
	ref := model.RefTo(event.Kind, event.Objects()[0])
	// Whether a sign counts depends on its namespace's labels too.
	bears := func(sign model.Ref) bool {
		return sign == ref || ref.Kind == model.Namespace && sign.Namespace == ref.Name
	}
	if slices.ContainsFunc(t.signs, bears) && event.Matters() {
		t.configs.Add(model.ConfigName, queue.Urgent)
	}
	if event.New == nil {
		t.notices.forget(ref)
	}
	t.wakeKiali(event)
	readers := t.readers.Of(event)
	name := ref.Home()
	own := !event.Echo && name != "" && concernsItsNamespace(event)
	if !own && len(readers) == 0 {
		return
	}
	if !event.Matters() {
		if own && event.ChangesConditions() {
			t.namespaces.Add(name, queue.Report)
		}
		return
	}
	if own {
		t.namespaces.Add(name, queue.Urgent)
	}
	for _, reader := range readers {
		if event.Kind == model.PodSetting {
			t.backlog.add(reader)
		} else {
			t.namespaces.Add(reader, queue.Bulk)
		}
	}
}

// concernsItsNamespace is false for the objects that the plan of their own namespace never reads.
func concernsItsNamespace(event store.Event) bool {
	if event.Kind == model.Kiali || event.Kind.Info().Watch == model.WhenNamed {
		return false
	}
	if event.Kind.Info().Ownership != model.ByName || event.Kind == model.NetworkPolicy {
		return true
	}
	_, ours := model.Owner(event.Kind, event.Objects()[0])
	return ours
}

// wakeAll wakes every namespace. Those that were labelled while nobody led are open, and go first.
func (t *term) wakeAll() {
	env := t.env.Load()
	if env == nil {
		return
	}
	for _, obj := range t.store.All(model.Namespace) {
		priority := queue.Bulk
		if plan.Unserved(obj.(*corev1.Namespace)) {
			priority = queue.Urgent
		}
		t.namespaces.Add(obj.GetName(), priority)
	}
	t.wakeMissing(env)
	t.wakeEveryKiali()
}

// wakeAffected wakes the namespaces whose plans can differ between two environments.
func (t *term) wakeAffected(old, env *model.Environment) {
	difference := plan.Compare(old, env)
	if difference.None() {
		return
	}
	for _, obj := range t.store.All(model.Namespace) {
		// The informer may not show the daemon's own last write to it yet.
		namespace, ok := t.store.Get(model.RefTo(model.Namespace, obj)).(*corev1.Namespace)
		if ok && difference.Affects(namespace) {
			t.namespaces.Add(namespace.Name, queue.Bulk)
		}
	}
	t.wakeMissing(env)
	t.wakeEveryKiali()
}

// wakeMissing wakes the namespaces that a tenant lists and that do not exist.
func (t *term) wakeMissing(env *model.Environment) {
	if env.Config == nil {
		return
	}
	for name := range env.Config.Listed {
		if t.store.Get(model.Ref{Kind: model.Namespace, Name: name}) == nil {
			t.namespaces.Add(name, queue.Bulk)
		}
	}
}
