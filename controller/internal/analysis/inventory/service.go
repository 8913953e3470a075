package inventory

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// SelectorOf gives a Service's selector, and whether it selects any pods. API: a Service with no selector selects
// nothing, and one with an external name ignores its selector.
func SelectorOf(service *corev1.Service) (metav1.LabelSelector, bool) {
	return metav1.LabelSelector{MatchLabels: service.Spec.Selector},
		len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
}

// Behind returns those of the Ends that a Service selects among the workloads of its namespace.
func Behind(service *corev1.Service, workloads []*Workload) []Pod {
	wanted, selects := SelectorOf(service)
	if !selects {
		return nil
	}
	var pods []Pod
	for _, workload := range workloads {
		for _, pod := range workload.Ends() {
			if selector.Matches(wanted, pod.Labels) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// Target gives the port of a pod that a Service's port leads to. It is false when the pod lacks the port's name.
func Target(port corev1.ServicePort, pod Pod) (reach.Port, bool) {
	protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
	if port.TargetPort.Type == intstr.Int || port.TargetPort.StrVal == "" {
		return reach.Port{Number: cmp.Or(port.TargetPort.IntVal, port.Port), Protocol: protocol}, true
	}
	for _, declared := range pod.Ports {
		if declared.Name == port.TargetPort.StrVal && cmp.Or(declared.Protocol, corev1.ProtocolTCP) == protocol {
			return reach.Port{Number: declared.ContainerPort, Protocol: protocol}, true
		}
	}
	return reach.Port{}, false
}

// ClusterIPs gives a Service's own addresses. A headless one has none.
func ClusterIPs(service *corev1.Service) []netip.Addr {
	return parseIPs(slices.Concat([]string{service.Spec.ClusterIP}, service.Spec.ClusterIPs))
}

// NamespaceOf gives the namespace of the first of the pods and Services that has an address, or "".
func NamespaceOf(ip netip.Addr, objects []resource.Object) string {
	for _, obj := range objects {
		var own []netip.Addr
		switch obj := obj.(type) {
		case *corev1.Pod:
			if !finished(obj) {
				own = PodIPs(obj)
			}
		case *corev1.Service:
			own = ClusterIPs(obj)
		}
		if slices.Contains(own, ip) {
			return obj.GetNamespace()
		}
	}
	return ""
}
