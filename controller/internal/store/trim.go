package store

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// trim takes from an object, in place, what no plan reads. That saves memory, and makes a change to such a part no
// change at all. An owned object keeps all that an update has to send back.
func trim(kind model.Kind, obj model.Object) model.Object {
	obj.SetManagedFields(nil)
	if _, owned := model.Owner(kind, obj); !owned {
		dropAnnotations(obj, func(key string) bool { return key == corev1.LastAppliedConfigAnnotation })
	}
	if kind == model.Notebook {
		return outline(obj.(*unstructured.Unstructured))
	}
	if kind == model.CiliumPolicy {
		delete(obj.(*unstructured.Unstructured).Object, "status")
	}
	switch obj := obj.(type) {
	case *corev1.Namespace:
		dropAnnotations(obj, func(key string) bool { return !labels.IsOwn(key) })
		obj.Spec, obj.Status.Phase = corev1.NamespaceSpec{}, ""
		obj.Status.Conditions = slices.DeleteFunc(obj.Status.Conditions,
			func(c corev1.NamespaceCondition) bool { return !labels.IsOwn(string(c.Type)) })
	case *corev1.ResourceQuota:
		obj.Status = corev1.ResourceQuotaStatus{}
	case *corev1.Service:
		obj.Status = corev1.ServiceStatus{}
	case *metav1.PartialObjectMetadata:
		obj.ObjectMeta = identity(obj)
	case *appsv1.Deployment:
		generation, spec, status := obj.Generation, obj.Spec, obj.Status
		*obj = appsv1.Deployment{ObjectMeta: identity(obj), Status: appsv1.DeploymentStatus{
			ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas,
			UpdatedReplicas: status.UpdatedReplicas, AvailableReplicas: min(status.AvailableReplicas, 1),
		}}
		obj.Generation, obj.Spec.Selector = generation, spec.Selector
		obj.Spec.Template.Spec.HostNetwork = spec.Template.Spec.HostNetwork
	case *appsv1.DaemonSet:
		*obj = appsv1.DaemonSet{ObjectMeta: identity(obj), Status: appsv1.DaemonSetStatus{
			ObservedGeneration:     min(obj.Status.ObservedGeneration, 1),
			DesiredNumberScheduled: min(obj.Status.DesiredNumberScheduled, 1),
		}}
	}
	return obj
}

// outline gives a Notebook without its pod and its status.
func outline(notebook *unstructured.Unstructured) model.Object {
	small := model.Notebook.New()
	small.SetNamespace(notebook.GetNamespace())
	small.SetName(notebook.GetName())
	small.SetUID(notebook.GetUID())
	small.SetResourceVersion(notebook.GetResourceVersion())
	small.SetDeletionTimestamp(notebook.GetDeletionTimestamp())
	if meshed, ok := notebook.GetAnnotations()[model.NotebookMeshAnnotation]; ok {
		small.SetAnnotations(map[string]string{model.NotebookMeshAnnotation: meshed})
	}
	return small
}

func identity(obj model.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(),
		CreationTimestamp: obj.GetCreationTimestamp(),
		ResourceVersion:   obj.GetResourceVersion(), DeletionTimestamp: obj.GetDeletionTimestamp(),
	}
}

func dropAnnotations(obj model.Object, drop func(key string) bool) {
	annotations := obj.GetAnnotations()
	count := len(annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool { return drop(key) })
	if len(annotations) != count {
		obj.SetAnnotations(annotations)
	}
}

// Matters reports whether an event changes anything that a plan reads, other than a Namespace's conditions.
func (e Event) Matters() bool {
	if e.Old == nil || e.New == nil {
		return true
	}
	unchanged := e.Old.DeepCopyObject().(model.Object)
	unchanged.SetResourceVersion(e.New.GetResourceVersion())
	if namespace, ok := unchanged.(*corev1.Namespace); ok {
		namespace.Status = e.New.(*corev1.Namespace).Status
	}
	return !equality.Semantic.DeepEqual(unchanged, e.New)
}

// ChangesConditions reports whether an event changes hedgerow's conditions on a Namespace.
func (e Event) ChangesConditions() bool {
	before, wasNamespace := e.Old.(*corev1.Namespace)
	after, isNamespace := e.New.(*corev1.Namespace)
	return wasNamespace && isNamespace && !equality.Semantic.DeepEqual(before.Status, after.Status)
}
