package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

type boundKind int

const (
	minimum boundKind = iota
	maximum
	ratio
)

// A bound is one minimum, maximum or ratio of a LimitRange.
type bound struct {
	boundKey
	amount apiresource.Quantity
	from   *corev1.LimitRange
}

type boundKey struct {
	on   corev1.LimitType
	kind boundKind
	name corev1.ResourceName
}

type bounds []bound

// tightest keeps one bound of each sort, since whatever meets that one meets the others.
func tightest(limitRanges []*corev1.LimitRange) bounds {
	var kept bounds
	index := map[boundKey]int{}
	keep := func(b bound) {
		switch i, known := index[b.boundKey]; {
		case !known:
			index[b.boundKey], kept = len(kept), append(kept, b)
		case b.kind == minimum && b.amount.Cmp(kept[i].amount) > 0, b.kind != minimum && b.amount.Cmp(kept[i].amount) < 0:
			kept[i] = b
		}
	}
	for _, from := range limitRanges {
		for _, item := range from.Spec.Limits {
			lists := []corev1.ResourceList{minimum: item.Min, maximum: item.Max, ratio: item.MaxLimitRequestRatio}
			for kind, list := range lists {
				for _, name := range names(list) {
					keep(bound{boundKey{item.Type, boundKind(kind), name}, list[name], from})
				}
			}
		}
	}
	return kept
}

// checkPod tries a pod, its containers and its ephemeral volumes.
func (all bounds) checkPod(pod *nextPod) []Refusal {
	options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
	faults := all.check(corev1.LimitTypePod, "the pod", corev1.ResourceRequirements{
		Requests: resourcehelper.PodRequests(&pod.Pod, options), Limits: resourcehelper.PodLimits(&pod.Pod, options),
	})
	for _, c := range containers(&pod.Spec) {
		faults = append(faults, all.check(corev1.LimitTypeContainer, c.Name, c.Resources)...)
	}
	for _, claim := range ephemeralClaims(&pod.Spec) {
		faults = append(faults, all.checkClaim(claim)...)
	}
	return faults
}

// API: both of a claim's bounds apply to its request.
func (all bounds) checkClaim(claim *corev1.PersistentVolumeClaimSpec) []Refusal {
	return all.check(corev1.LimitTypePersistentVolumeClaim, "the claim",
		corev1.ResourceRequirements{Requests: claim.Resources.Requests, Limits: claim.Resources.Requests})
}

func (all bounds) check(on corev1.LimitType, holder string, resources corev1.ResourceRequirements) []Refusal {
	var faults []Refusal
	for _, b := range all {
		if b.on != on {
			continue
		}
		if violation := b.violation(resources); violation != "" {
			source, _ := describe(resource.LimitRange, b.from)
			faults = append(faults, Refusal{detail: holder + " " + violation, rule: rule{
				PodRefused, "pods or claims would be refused by " + source,
				"state amounts within its bounds, bring containerDefaults within them, or have its owner change it",
			}})
		}
	}
	return faults
}

// API: a minimum needs a request, a maximum needs a limit, and a ratio needs both.
func (b bound) violation(r corev1.ResourceRequirements) string {
	request := r.Requests[b.name]
	switch limit, limited := r.Limits[b.name]; {
	case b.kind == minimum && request.Cmp(b.amount) < 0:
		return fmt.Sprintf("requests %s %s, under the minimum of %s", b.name, &request, &b.amount)
	case b.kind == maximum && !limited:
		return fmt.Sprintf("has no %s limit, and the maximum is %s", b.name, &b.amount)
	case b.kind == maximum && limit.Cmp(b.amount) > 0:
		return fmt.Sprintf("may use %s %s, over the maximum of %s", b.name, &limit, &b.amount)
	case b.kind == ratio && (request.IsZero() || limit.IsZero() ||
		float64(limit.MilliValue())/float64(request.MilliValue())*1000 > float64(b.amount.MilliValue())):
		return fmt.Sprintf("has a %s limit of %s for a request of %s, and the ratio may be at most %s",
			b.name, &limit, &request, &b.amount)
	}
	return ""
}
