package store

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Event is a change to a watched object. Old is nil for a new object, and New for a deleted one.
type Event struct {
	Kind     resource.Kind
	Old, New resource.Object
	// OwnWrite means that the daemon made this change, or has written the object since.
	OwnWrite bool
}

// Objects gives the versions of the object that the event has: one or two.
func (e Event) Objects() []resource.Object {
	return slices.DeleteFunc([]resource.Object{e.Old, e.New}, func(obj resource.Object) bool { return obj == nil })
}

// Matters reports whether an event changes anything that a plan reads, other than a Namespace's conditions and a
// quota's use.
func (e Event) Matters() bool {
	if e.Old == nil || e.New == nil {
		return true
	}
	unchanged := e.Old.DeepCopyObject().(resource.Object)
	unchanged.SetResourceVersion(e.New.GetResourceVersion())
	if namespace, ok := unchanged.(*corev1.Namespace); ok {
		namespace.Status = e.New.(*corev1.Namespace).Status
	}
	if quota, ok := unchanged.(*corev1.ResourceQuota); ok {
		quota.Status.Used = e.New.(*corev1.ResourceQuota).Status.Used
	}
	return !equality.Semantic.DeepEqual(unchanged, e.New)
}

// ChangesConditions reports whether an event changes hedgerow's conditions on a Namespace.
func (e Event) ChangesConditions() bool {
	before, wasNamespace := e.Old.(*corev1.Namespace)
	after, isNamespace := e.New.(*corev1.Namespace)
	return wasNamespace && isNamespace && !equality.Semantic.DeepEqual(before.Status, after.Status)
}
