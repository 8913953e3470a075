package inventory

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// applyDefaults fills in what the API server would, as far as a plan or a verdict depends on it.
func applyDefaults(obj resource.Object) {
	switch obj := obj.(type) {
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&obj.ObjectMeta, corev1.LabelMetadataName, obj.Name)
	case *networkingv1.NetworkPolicy:
		defaultPolicy(&obj.Spec)
	case *corev1.Service:
		for i := range obj.Spec.Ports {
			obj.Spec.Ports[i].Protocol = cmp.Or(obj.Spec.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	case *rbacv1.RoleBinding:
		obj.RoleRef.APIGroup = cmp.Or(obj.RoleRef.APIGroup, rbacv1.GroupName)
		for i, subject := range obj.Subjects {
			if subject.Kind != rbacv1.ServiceAccountKind {
				obj.Subjects[i].APIGroup = cmp.Or(subject.APIGroup, rbacv1.GroupName)
			}
		}
	case *appsv1.Deployment:
		obj.Spec.Replicas = cmp.Or(obj.Spec.Replicas, new(int32(1)))
		// A manifest says what is meant to run. Without this, no mesh would have its control plane.
		if obj.Status.Size() == new(appsv1.DeploymentStatus).Size() && *obj.Spec.Replicas > 0 {
			RollOut(obj)
		}
	case *appsv1.StatefulSet:
		obj.Spec.Replicas = cmp.Or(obj.Spec.Replicas, new(int32(1)))
	}
}

// RollOut gives a Deployment or a StatefulSet the status that it has once all its pods are ready.
func RollOut(obj resource.Object) {
	n := Replicas(obj)
	switch obj := obj.(type) {
	case *appsv1.StatefulSet:
		obj.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: obj.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n,
		}
	case *appsv1.Deployment:
		obj.Status = appsv1.DeploymentStatus{
			ObservedGeneration: obj.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue}},
		}
	}
}

func defaultPolicy(spec *networkingv1.NetworkPolicySpec) {
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
}

func defaultPorts(ports []networkingv1.NetworkPolicyPort) {
	for i := range ports {
		ports[i].Protocol = cmp.Or(ports[i].Protocol, new(corev1.ProtocolTCP))
	}
}
