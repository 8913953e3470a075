package rehearsal

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Synced returns a fork of a world of files, as it is once other files have been applied in their place, and before the
// daemon has seen that. What the daemon wrote in it stays, and so does its config. Its notes are those of both.
func (w *World) Synced(next *World) (*World, error) {
	synced, old := w.Fork(w.State.Config, nil), w.files.Objects
	for _, kind := range slices.Concat(all.Features.Kinds(nil), inventory.CustomKinds()) {
		for _, obj := range w.Objects.All(kind) {
			ref := resource.RefTo(kind, obj)
			pruned := func(ref resource.Ref) bool { return old.Get(ref) != nil && next.Objects.Get(ref) == nil }
			if pruned(ref) || pruned(resource.Ref{Kind: resource.Namespace, Name: ref.Namespace}) {
				synced.Objects.Remove(ref)
			}
		}
		for _, obj := range next.Objects.All(kind) {
			ref := resource.RefTo(kind, obj)
			was := old.Get(ref)
			if reflect.DeepEqual(was, obj) {
				continue
			}
			if kind == resource.Namespace && w.Objects.Get(ref) != nil {
				obj = applyNamespace(w.Objects.Namespace(ref.Name), old.Namespace(ref.Name), obj.(*corev1.Namespace))
			}
			synced.Objects.Put(kind, obj)
		}
	}
	synced.Foreign, synced.Extras, synced.admission = next.Foreign, next.Extras, next.admission
	synced.notes = slices.Clone(next.notes)
	for _, note := range w.notes {
		if !slices.Contains(next.notes, note) {
			synced.Note("in the base, %s", note)
		}
	}
	synced.SetState(w.View.Home, w.State)
	return synced, synced.syncSources(next.files)
}

// applyNamespace keeps the labels and annotations that were never in the manifest, as kubectl apply does. was may be
// nil.
func applyNamespace(live, was, next *corev1.Namespace) *corev1.Namespace {
	merge := func(live, was, next map[string]string) map[string]string {
		merged := map[string]string{}
		for key, value := range live {
			if _, declared := was[key]; !declared {
				merged[key] = value
			}
		}
		maps.Copy(merged, next)
		return merged
	}
	if was == nil {
		was = &corev1.Namespace{}
	}
	applied := live.DeepCopy()
	applied.Labels = merge(live.Labels, was.Labels, next.Labels)
	applied.Annotations = merge(live.Annotations, was.Annotations, next.Annotations)
	return applied
}
