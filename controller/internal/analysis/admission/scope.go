package admission

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func scopes(quota *corev1.ResourceQuota) []corev1.ScopedResourceSelectorRequirement {
	var all []corev1.ScopedResourceSelectorRequirement
	for _, scope := range quota.Spec.Scopes {
		all = append(all, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		all = append(all, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return all
}

// covers reports whether a quota counts a pod. One with a scope that is not known here counts none.
func covers(quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(scopes(quota), func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return !inScope(scope, pod)
	})
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		takes := corev1.ResourceList(podUsage(pod))
		return (takes.Cpu().IsZero() && takes.Memory().IsZero()) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		named := class != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, class))
		return named == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return false
	}
}
