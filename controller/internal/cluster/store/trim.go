package store

import (
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// manyLabels is the weight from which a Namespace keeps only the labels that plans read: some 500.
const manyLabels = 64 << 10

// trim takes from an object what no plan reads, in place if it can.
func (s *Store) trim(kind resource.Kind, obj resource.Object) resource.Object {
	obj = s.trimmer.Trim(kind, obj)
	obj.SetName(shared(obj.GetName()))
	namespace, ok := obj.(*corev1.Namespace)
	if !ok {
		return obj
	}
	var applied model.Applied
	many := resource.WeightOf(namespace.Labels) > manyLabels
	if many || strings.Contains(namespace.Annotations[labels.Applied], `"annotations":`) {
		applied, _ = model.ParseApplied(namespace) // With one that cannot be read, nothing is written.
	}
	namespace.Annotations = resource.Pick(namespace.Annotations, func(key string) bool {
		_, written := applied.Annotations[key]
		return written || labels.IsOwn(key)
	})
	namespace.Finalizers, namespace.OwnerReferences, namespace.Spec = nil, nil, corev1.NamespaceSpec{}
	namespace.Status = corev1.NamespaceStatus{Conditions: slices.Clone(slices.DeleteFunc(namespace.Status.Conditions,
		func(c corev1.NamespaceCondition) bool { return !labels.IsOwn(string(c.Type)) }))}
	for i := range namespace.Status.Conditions {
		c := &namespace.Status.Conditions[i]
		c.Type, c.Status, c.Reason, c.Message = shared(c.Type), shared(c.Status), shared(c.Reason), shared(c.Message)
	}
	if many {
		namespace.Labels = resource.Pick(namespace.Labels, func(key string) bool {
			_, written := applied.Labels[key]
			return written || labels.IsOwn(key) || key == corev1.LabelMetadataName || slices.Contains(s.Labels, key)
		})
	}
	return namespace
}

// shared gives an equal text, which the objects that come between two garbage collections all share.
func shared[T ~string](text T) T { return unique.Make(text).Value() }
