package store

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// stubPart is the most that a stub keeps of any one part of its object, by weight.
const stubPart = 2 << 10

// stub gives what stands for an object that is not kept: enough to name it, to find it by its labels, and to replace or
// delete it if it is hedgerow's. model.IsStub knows it by the weight.
func stub(kind model.Kind, obj model.Object, weight int) model.Object {
	small := bare(kind, obj)
	small.SetGeneration(-int64(max(weight, 1)))
	small.SetLabels(fewLabels(obj.GetLabels()))
	_, owned := model.Owner(kind, obj)
	if owned {
		small.SetAnnotations(sourceOnly(obj))
	}
	switch obj := obj.(type) {
	case *networkingv1.NetworkPolicy:
		spec := &small.(*networkingv1.NetworkPolicy).Spec
		spec.PolicyTypes = obj.Spec.PolicyTypes
		if owned {
			spec.PodSelector = ifLight(obj.Spec.PodSelector)
		}
	case *rbacv1.RoleBinding:
		small.(*rbacv1.RoleBinding).RoleRef = ifLight(obj.RoleRef)
	case *corev1.ResourceQuota:
		small.(*corev1.ResourceQuota).Spec.Scopes = ifLight(obj.Spec.Scopes)
	}
	return small
}

// bare gives an object with nothing but its identity.
func bare(kind model.Kind, obj model.Object) model.Object {
	small := kind.New()
	small.SetNamespace(obj.GetNamespace())
	small.SetName(obj.GetName())
	small.SetUID(obj.GetUID())
	small.SetResourceVersion(obj.GetResourceVersion())
	small.SetCreationTimestamp(obj.GetCreationTimestamp())
	small.SetDeletionTimestamp(obj.GetDeletionTimestamp())
	return small
}

// fewLabels gives all the labels if they are few, and else those that say whose the object is.
func fewLabels(all map[string]string) map[string]string {
	if model.WeightOf(all) <= stubPart {
		return all
	}
	return pick(all, func(key string) bool {
		return key == labels.ManagedBy || key == labels.OwningFeature || key == labels.Tenant || key == labels.Team ||
			key == labels.Mesh || key == labels.MeshTemplate
	})
}

// sourceOnly gives the annotation that says what an owned object was made from.
func sourceOnly(obj model.Object) map[string]string {
	return ifLight(pick(obj.GetAnnotations(), func(key string) bool { return key == model.Source }))
}

// pick makes a new map, since one never gives back the memory of the keys that are deleted from it.
func pick(from map[string]string, keep func(key string) bool) map[string]string {
	var kept map[string]string
	for key, value := range from {
		if !keep(key) {
			continue
		}
		if kept == nil {
			kept = map[string]string{}
		}
		kept[key] = value
	}
	return kept
}

func ifLight[T any](part T) (light T) {
	if model.WeightOf(part) <= stubPart {
		return part
	}
	return light
}
