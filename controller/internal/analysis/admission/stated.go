package admission

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// checkStated finds the containers that lack an amount that a quota demands of each.
func (n *Namespace) checkStated(pod *nextPod) []Refusal {
	if resourcehelper.IsPodLevelResourcesSet(&pod.Pod) {
		return nil
	}
	var faults []Refusal
	for _, quota := range n.quotas {
		if !covers(quota, &pod.Pod) {
			continue
		}
		for _, demand := range config.Demands(quota.Spec.Hard) {
			for _, c := range containers(&pod.Spec) {
				if !demand.MetBy(c.Resources) {
					faults = append(faults, unstated(quota, demand, c))
				}
			}
		}
	}
	return faults
}

// No default is the smallest that works, so the fix is the built-in one, or the container's request if that is more.
func unstated(quota *corev1.ResourceQuota, demand config.Demand, c *corev1.Container) Refusal {
	source, own := describe(resource.ResourceQuota, quota)
	fault := Refusal{
		rule: rule{PodRefused, "pods would be refused for leaving out an amount that " + source + " counts",
			"state it in those containers, or set containerDefaults"},
		detail: fmt.Sprintf("%s has no %s", c.Name, demand),
	}
	if own {
		amount := usage{demand.Resource: demand.Builtin()}.raise(usage(c.Resources.Requests))[demand.Resource]
		path := []string{"containerDefaults", demand.List, string(demand.Resource)}
		fault.Fix = &Fix{path, amount, fault.detail + ", which a quota counts"}
	}
	return fault
}
