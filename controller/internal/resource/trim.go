package resource

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/labels"
)

const (
	// lightPart is the most that a stub keeps of any one part of its object, by weight.
	lightPart = 2 << 10
	// LightObject is the weight up to which an owned object is always cached whole.
	LightObject = 8 << 10
)

// Trimmer cuts objects down for a cache.
type Trimmer struct {
	// Labels are the keys that plans read. They stay where an object has too many labels to keep them all.
	Labels []string
}

// Trim takes from an object what no plan reads, in place if it can. That saves memory, and makes a change to such a
// part no change at all. An owned object keeps all that an update has to send back, but for a custom one's spec.
func (t Trimmer) Trim(kind Kind, obj Object) Object {
	obj.SetManagedFields(nil)
	d := kind.Info()
	switch _, owned := kind.Owner(obj); {
	case !owned && kind.Owned() && !d.ReadsOthers:
		return Bare(kind.New(), obj) // Only its name can be in the way.
	case owned && kind.OwnedByLabel() && !kind.Typed() && !d.ClusterScoped:
		return t.condense(kind, obj)
	case !owned:
		annotations := obj.GetAnnotations()
		if _, ok := annotations[corev1.LastAppliedConfigAnnotation]; ok {
			obj.SetAnnotations(Pick(annotations, func(key string) bool { return key != corev1.LastAppliedConfigAnnotation }))
		}
	}
	if d.Hooks.Trim != nil {
		return d.Hooks.Trim(obj)
	}
	return obj
}

// Stub gives what stands for an object that is not kept: enough to name it, to find it by its labels, and to replace or
// delete it if it is hedgerow's.
func (t Trimmer) Stub(kind Kind, obj Object, weight int) Object {
	stub := Bare(kind.New(), obj)
	stub.SetGeneration(-int64(max(weight, 1)))
	stub.SetLabels(t.fewLabels(obj.GetLabels()))
	if _, owned := kind.Owner(obj); owned {
		stub.SetAnnotations(sourceOnly(obj))
	}
	if fill := kind.Info().Hooks.Stub; fill != nil {
		fill(obj, stub)
	}
	return stub
}

// condense gives an owned custom object with a digest for its spec. Others' metadata on it stays only if it is light.
func (t Trimmer) condense(kind Kind, obj Object) Object {
	small := Bare(&Condensed{Digest: DigestOf(obj), Fields: kind.keptFields(obj)}, obj)
	small.Labels, small.Annotations = obj.GetLabels(), obj.GetAnnotations()
	small.Finalizers, small.OwnerReferences = obj.GetFinalizers(), obj.GetOwnerReferences()
	if Weight(&small.PartialObjectMetadata) > LightObject {
		small.Labels, small.Annotations = t.fewLabels(small.Labels), sourceOnly(small)
		small.Finalizers, small.OwnerReferences = ifLight(small.Finalizers), ifLight(small.OwnerReferences)
	}
	return small
}

func (t Trimmer) fewLabels(all map[string]string) map[string]string {
	if WeightOf(all) <= lightPart {
		return all
	}
	return Pick(all, func(key string) bool {
		return slices.Contains([]string{labels.ManagedBy, labels.OwningFeature, labels.Copy, labels.Tenant}, key) ||
			slices.Contains(t.Labels, key)
	})
}

// Bare gives an empty object the identity of another, and returns it.
func Bare[T Object](small T, obj Object) T {
	small.SetNamespace(obj.GetNamespace())
	small.SetName(obj.GetName())
	small.SetUID(obj.GetUID())
	small.SetResourceVersion(obj.GetResourceVersion())
	small.SetCreationTimestamp(obj.GetCreationTimestamp())
	small.SetDeletionTimestamp(obj.GetDeletionTimestamp())
	return small
}

func sourceOnly(obj Object) map[string]string {
	return ifLight(Pick(obj.GetAnnotations(), func(key string) bool { return key == SourceAnnotation }))
}

// Pick gives the entries to keep, or nil. It makes a new map, since one never gives back the memory of
// the keys that are deleted from it.
func Pick[M ~map[K]V, K comparable, V any](from M, keep func(key K) bool) M {
	var kept M
	for key, value := range from {
		if !keep(key) {
			continue
		}
		if kept == nil {
			kept = M{}
		}
		kept[key] = value
	}
	return kept
}

func ifLight[T any](part T) (light T) {
	if WeightOf(part) <= lightPart {
		return part
	}
	return light
}
