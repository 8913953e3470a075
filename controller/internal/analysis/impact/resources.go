package impact

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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
	for name, amount := range podTotal(spec, requestsOf) {
		u.add(name, amount, n)
		u.add("requests."+name, amount, n)
	}
	for name, amount := range podTotal(spec, limitsOf) {
		u.add("limits."+name, amount, n)
	}
}

func limitsOf(r *corev1.ResourceRequirements) corev1.ResourceList { return r.Limits }

// API: a request that is left out equals the limit.
func requestsOf(r *corev1.ResourceRequirements) corev1.ResourceList {
	requests := corev1.ResourceList{}
	maps.Copy(requests, r.Limits)
	maps.Copy(requests, r.Requests)
	return requests
}

// API: a pod takes the most that runs at one time: its containers and sidecars, or an init container and the sidecars
// that started before it. What the pod states for itself replaces that.
func podTotal(spec *corev1.PodSpec, of func(*corev1.ResourceRequirements) corev1.ResourceList) Usage {
	running, peak := Usage{}, Usage{}
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		for name, amount := range of(&c.Resources) {
			amount = amount.DeepCopy()
			if amount.Add(running[name]); sidecar {
				running[name] = amount
			} else if amount.Cmp(peak[name]) > 0 {
				peak[name] = amount
			}
		}
	}
	for i := range spec.Containers {
		for name, amount := range of(&spec.Containers[i].Resources) {
			running.add(name, amount, 1)
		}
	}
	for name, amount := range peak {
		if amount.Cmp(running[name]) > 0 {
			running[name] = amount
		}
	}
	if spec.Resources != nil {
		maps.Copy(running, of(spec.Resources))
	}
	return running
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

// Fresh returns the entries of next that old lacks, or has with another amount.
func Fresh(old, next corev1.ResourceList) corev1.ResourceList {
	fresh := corev1.ResourceList{}
	for name, amount := range next {
		if earlier, had := old[name]; !had || !earlier.Equal(amount) {
			fresh[name] = amount
		}
	}
	return fresh
}

// Defaulted names the containers of a pod that would get one of the default limits. refused names those of them that
// request more than that limit, for which the API server would refuse the pod.
func Defaulted(spec *corev1.PodSpec, limits corev1.ResourceList) (defaulted, refused []string) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			lacks, exceeds := false, false
			for name, limit := range limits {
				if _, has := c.Resources.Limits[name]; !has {
					lacks, exceeds = true, exceeds || limit.Cmp(c.Resources.Requests[name]) < 0
				}
			}
			if lacks {
				defaulted = append(defaulted, c.Name)
			}
			if exceeds {
				refused = append(refused, c.Name)
			}
		}
	}
	return defaulted, refused
}
