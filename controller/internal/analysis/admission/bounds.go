package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// checkBounds holds a pod, its containers and its ephemeral volumes against the LimitRanges' bounds.
func (n *Namespace) checkBounds(pod *nextPod) []Refusal {
	options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
	faults := n.outOfBounds(corev1.LimitTypePod, "the pod", corev1.ResourceRequirements{
		Requests: resourcehelper.PodRequests(&pod.Pod, options), Limits: resourcehelper.PodLimits(&pod.Pod, options),
	})
	for _, c := range containers(&pod.Spec) {
		faults = append(faults, n.outOfBounds(corev1.LimitTypeContainer, c.Name, c.Resources)...)
	}
	for _, claim := range ephemeralClaims(&pod.Spec) {
		faults = append(faults, n.checkClaimBounds(claim)...)
	}
	return faults
}

// API: both of a claim's bounds apply to its request.
func (n *Namespace) checkClaimBounds(claim *corev1.PersistentVolumeClaimSpec) []Refusal {
	return n.outOfBounds(corev1.LimitTypePersistentVolumeClaim, "the claim",
		corev1.ResourceRequirements{Requests: claim.Resources.Requests, Limits: claim.Resources.Requests})
}

func (n *Namespace) outOfBounds(kind corev1.LimitType, holder string, resources corev1.ResourceRequirements) []Refusal {
	var faults []Refusal
	for _, limitRange := range n.limitRanges {
		for _, item := range limitRange.Spec.Limits {
			if item.Type != kind {
				continue
			}
			for _, violation := range violations(item, resources) {
				source, _ := describe(resource.LimitRange, limitRange)
				faults = append(faults, Refusal{detail: holder + " " + violation, rule: rule{
					PodRefused, "pods or claims would be refused by " + source,
					"state amounts within its bounds, bring containerDefaults within them, or have its owner change it",
				}})
			}
		}
	}
	return faults
}

// API: a minimum needs a request, a maximum needs a limit, and a ratio needs both.
func violations(item corev1.LimitRangeItem, r corev1.ResourceRequirements) []string {
	var found []string
	for _, name := range names(item.Min) {
		if request, least := r.Requests[name], item.Min[name]; request.Cmp(least) < 0 {
			found = append(found, fmt.Sprintf("requests %s %s, under the minimum of %s", name, &request, &least))
		}
	}
	for _, name := range names(item.Max) {
		most := item.Max[name]
		if limit, limited := r.Limits[name]; !limited {
			found = append(found, fmt.Sprintf("has no %s limit, and the maximum is %s", name, &most))
		} else if limit.Cmp(most) > 0 {
			found = append(found, fmt.Sprintf("may use %s %s, over the maximum of %s", name, &limit, &most))
		}
	}
	for _, name := range names(item.MaxLimitRequestRatio) {
		request, limit, ratio := r.Requests[name], r.Limits[name], item.MaxLimitRequestRatio[name]
		if request.IsZero() || limit.IsZero() ||
			float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(ratio.MilliValue()) {
			found = append(found, fmt.Sprintf("has a %s limit of %s for a request of %s, and the ratio may be at most %s",
				name, &limit, &request, &ratio))
		}
	}
	return found
}
