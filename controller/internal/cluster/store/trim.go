package store

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// manyLabels is the weight from which a Namespace keeps only the labels that plans read: some 500.
	manyLabels = 64 << 10
	// longestBool is the length of the longest text that can mean true or false.
	longestBool = len("false")
)

// trim takes from an object what no plan reads, in place if it can. That saves memory, and makes a change to such a
// part no change at all. An owned object keeps all that an update has to send back, but for a custom one's spec.
func trim(kind model.Kind, obj model.Object) model.Object {
	obj.SetManagedFields(nil)
	_, owned := model.Owner(kind, obj)
	switch {
	case kind == model.Notebook:
		return outline(obj)
	case !owned && kind.Info().Ownership != model.NotOwned && kind != model.NetworkPolicy && kind != model.RoleBinding:
		// Only its name can be in the way. Policies are judged, and they and bindings can be a mesh's templates.
		return bare(kind, obj)
	case kind.Info().Ownership == model.ByLabel:
		return condense(obj)
	case kind == model.CiliumPolicy:
		delete(obj.(*unstructured.Unstructured).Object, "status")
	case !owned:
		dropAnnotations(obj, func(key string) bool { return key == corev1.LastAppliedConfigAnnotation })
	}
	switch obj := obj.(type) {
	case *corev1.Namespace:
		trimNamespace(obj)
	case *corev1.Pod:
		return trimPod(obj)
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

func trimNamespace(namespace *corev1.Namespace) {
	dropAnnotations(namespace, func(key string) bool { return !labels.IsOwn(key) })
	namespace.Finalizers, namespace.OwnerReferences, namespace.Spec = nil, nil, corev1.NamespaceSpec{}
	namespace.Status = corev1.NamespaceStatus{Conditions: slices.Clone(slices.DeleteFunc(namespace.Status.Conditions,
		func(c corev1.NamespaceCondition) bool { return !labels.IsOwn(string(c.Type)) }))}
	if model.WeightOf(namespace.Labels) > manyLabels {
		applied, _ := model.ParseApplied(namespace) // With one that cannot be read, no label is written.
		namespace.Labels = pick(namespace.Labels, func(key string) bool {
			_, written := applied.Labels[key]
			return written || labels.IsOwn(key) || slices.Contains(othersLabels, key)
		})
	}
}

// othersLabels are the labels of a Namespace that plans read, whoever set them.
var othersLabels = []string{
	corev1.LabelMetadataName, model.InjectionLabel, model.RevisionLabel, model.DataplaneLabel, model.WaypointLabel,
	"maistra.io/member-of", "app.kubernetes.io/part-of",
}

// trimPod keeps what tells which fence a pod is behind, since when, and what runs it.
func trimPod(pod *corev1.Pod) *corev1.Pod {
	small := &corev1.Pod{ObjectMeta: identity(pod), Status: corev1.PodStatus{Phase: pod.Status.Phase}}
	small.Labels = pod.Labels
	if controller := metav1.GetControllerOf(pod); controller != nil {
		small.OwnerReferences = []metav1.OwnerReference{*controller}
	}
	return small
}

// outline gives a Notebook without its pod and its status.
func outline(notebook model.Object) model.Object {
	small := bare(model.Notebook, notebook)
	if meshed, ok := notebook.GetAnnotations()[model.NotebookMeshAnnotation]; ok && len(meshed) <= longestBool {
		small.SetAnnotations(map[string]string{model.NotebookMeshAnnotation: meshed})
	}
	return small
}

// condense gives an owned custom object with a digest for its spec. Others' metadata on it stays only if it is light.
func condense(obj model.Object) model.Object {
	small := &model.Condensed{Content: model.Content(obj)}
	small.ObjectMeta = identity(obj)
	small.Labels, small.Annotations = obj.GetLabels(), obj.GetAnnotations()
	small.Finalizers, small.OwnerReferences = obj.GetFinalizers(), obj.GetOwnerReferences()
	if model.Weight(small) > smallMarked {
		small.Labels, small.Annotations = fewLabels(small.Labels), sourceOnly(small)
		small.Finalizers, small.OwnerReferences = ifLight(small.Finalizers), ifLight(small.OwnerReferences)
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
	if kept := pick(annotations, func(key string) bool { return !drop(key) }); len(kept) != len(annotations) {
		obj.SetAnnotations(kept)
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
