package store

import (
	"slices"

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
	namespace, ok := obj.(*corev1.Namespace)
	if !ok {
		return obj
	}
	namespace.Annotations = resource.Pick(namespace.Annotations, labels.IsOwn)
	namespace.Finalizers, namespace.OwnerReferences, namespace.Spec = nil, nil, corev1.NamespaceSpec{}
	namespace.Status = corev1.NamespaceStatus{Conditions: slices.Clone(slices.DeleteFunc(namespace.Status.Conditions,
		func(c corev1.NamespaceCondition) bool { return !labels.IsOwn(string(c.Type)) }))}
	if resource.WeightOf(namespace.Labels) > manyLabels {
		applied, _ := model.ParseApplied(namespace) // With one that cannot be read, no label is written.
		namespace.Labels = resource.Pick(namespace.Labels, func(key string) bool {
			_, written := applied.Labels[key]
			return written || labels.IsOwn(key) || key == corev1.LabelMetadataName || slices.Contains(s.Labels, key)
		})
	}
	return namespace
}
