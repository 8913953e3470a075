package admission

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"
)

// usage is what some objects take, by the keys of a ResourceQuota.
type usage corev1.ResourceList

func number(n int) apiresource.Quantity {
	return *apiresource.NewQuantity(int64(n), apiresource.DecimalSI)
}

// add adds other so many times, and returns u.
func (u usage) add(other usage, times int64) usage {
	for key, amount := range other {
		amount = amount.DeepCopy()
		amount.Mul(times) // An inexact product will do.
		amount.Add(u[key])
		u[key] = amount
	}
	return u
}

// raise makes each amount at least that of other, and returns u.
func (u usage) raise(other usage) usage {
	for key, amount := range other {
		if amount.Cmp(u[key]) > 0 {
			u[key] = amount
		}
	}
	return u
}

// API: a quota counts limits only of the three resources that may be overcommitted. It takes their requests, and those
// of huge pages, under two keys.
func podUsage(pod *corev1.Pod) usage {
	u := usage{corev1.ResourcePods: number(1), "count/pods": number(1)}
	for name, amount := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		if u["requests."+name] = amount; !strings.Contains(string(name), "/") {
			u[name] = amount
		}
	}
	for name, amount := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			u["limits."+name] = amount
		}
	}
	for _, claim := range ephemeralClaims(&pod.Spec) {
		u.add(claimUsage(claim), 1)
	}
	return u
}

func ephemeralClaims(pod *corev1.PodSpec) []*corev1.PersistentVolumeClaimSpec {
	var claims []*corev1.PersistentVolumeClaimSpec
	for _, volume := range pod.Volumes {
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			claims = append(claims, &volume.Ephemeral.VolumeClaimTemplate.Spec)
		}
	}
	return claims
}

func claimUsage(claim *corev1.PersistentVolumeClaimSpec) usage {
	u, prefixes := usage{"count/persistentvolumeclaims": number(1)}, []corev1.ResourceName{""}
	if class := ptr.Deref(claim.StorageClassName, ""); class != "" {
		prefixes = append(prefixes, corev1.ResourceName(class+".storageclass.storage.k8s.io/"))
	}
	for _, prefix := range prefixes {
		u[prefix+corev1.ResourcePersistentVolumeClaims] = number(1)
		u[prefix+corev1.ResourceRequestsStorage] = claim.Resources.Requests[corev1.ResourceStorage]
	}
	return u
}

func serviceUsage(service *corev1.ServiceSpec) usage {
	u := usage{corev1.ResourceServices: number(1), "count/services": number(1)}
	balanced := service.Type == corev1.ServiceTypeLoadBalancer
	if balanced {
		u[corev1.ResourceServicesLoadBalancers] = number(1)
	}
	allocates := service.Type == corev1.ServiceTypeNodePort ||
		balanced && ptr.Deref(service.AllocateLoadBalancerNodePorts, true)
	for _, port := range service.Ports {
		if allocates || port.NodePort != 0 {
			u.add(usage{corev1.ResourceServicesNodePorts: number(1)}, 1)
		}
	}
	return u
}

// Kubernetes puts kube-root-ca.crt into every namespace, and manifests leave it out.
func configMapUsage(names []string) usage {
	count := number(len(sorted(append([]string{"kube-root-ca.crt"}, names...))))
	return usage{corev1.ResourceConfigMaps: count, "count/configmaps": count}
}
