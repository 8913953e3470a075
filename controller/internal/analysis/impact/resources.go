package impact

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// Usage is what a namespace holds, by the keys of a ResourceQuota.
type Usage corev1.ResourceList

func (u Usage) add(key corev1.ResourceName, amount resource.Quantity, times int64) {
	amount = amount.DeepCopy()
	amount.Mul(times) // An inexact product will do.
	amount.Add(u[key])
	u[key] = amount
}

func (u Usage) count(key corev1.ResourceName, n int64) {
	u.add(key, *resource.NewQuantity(1, resource.DecimalSI), n)
}

// AddPods counts n pods with one spec.
func (u Usage) AddPods(spec *corev1.PodSpec, n int64) {
	u.count(corev1.ResourcePods, n)
	u.count("count/pods", n)
	pod := &corev1.Pod{Spec: withDefaultRequests(*spec)}
	options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
	for name, amount := range resourcehelper.PodRequests(pod, options) {
		u.add(name, amount, n)
		u.add("requests."+name, amount, n)
	}
	for name, amount := range resourcehelper.PodLimits(pod, options) {
		u.add("limits."+name, amount, n)
	}
}

// API: a request that is left out equals the limit. A template has not been given that default.
func withDefaultRequests(spec corev1.PodSpec) corev1.PodSpec {
	fill := func(r *corev1.ResourceRequirements) {
		requests := corev1.ResourceList{}
		maps.Copy(requests, r.Limits)
		maps.Copy(requests, r.Requests)
		r.Requests = requests
	}
	spec.InitContainers, spec.Containers = slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			fill(&containers[i].Resources)
		}
	}
	if spec.Resources = spec.Resources.DeepCopy(); spec.Resources != nil {
		fill(spec.Resources)
	}
	return spec
}

// AddService counts a Service.
func (u Usage) AddService(service *corev1.Service) {
	u.count(corev1.ResourceServices, 1)
	u.count("count/services", 1)
	spec := &service.Spec
	balanced := spec.Type == corev1.ServiceTypeLoadBalancer
	if balanced {
		u.count(corev1.ResourceServicesLoadBalancers, 1)
	}
	allocates := spec.Type == corev1.ServiceTypeNodePort ||
		balanced && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
	for _, port := range spec.Ports {
		if allocates || port.NodePort != 0 {
			u.count(corev1.ResourceServicesNodePorts, 1)
		}
	}
}

// Above returns, sorted, the keys whose usage is above a limit.
func (u Usage) Above(hard corev1.ResourceList) []corev1.ResourceName {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(hard)), func(key corev1.ResourceName) bool {
		used := u[key]
		return used.Cmp(hard[key]) <= 0
	})
}

// Changed returns the entries of next that old lacks, or has with another amount.
func Changed(old, next corev1.ResourceList) corev1.ResourceList {
	changed := corev1.ResourceList{}
	for name, amount := range next {
		if earlier, had := old[name]; !had || !earlier.Equal(amount) {
			changed[name] = amount
		}
	}
	return changed
}

// Defaulted reports whether a container would get one of the default limits, and whether it requests more than that
// limit, for which the API server would refuse its pod.
func Defaulted(container corev1.ResourceRequirements, limits corev1.ResourceList) (lacks, exceeds bool) {
	for name, limit := range limits {
		if _, has := container.Limits[name]; !has {
			lacks, exceeds = true, exceeds || limit.Cmp(container.Requests[name]) < 0
		}
	}
	return lacks, exceeds
}
