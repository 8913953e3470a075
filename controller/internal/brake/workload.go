package brake

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func workloadHealth(obj resource.Object) health {
	if deployment, ok := obj.(*appsv1.Deployment); ok {
		return deploymentHealth(deployment)
	}
	return statefulSetHealth(obj.(*appsv1.StatefulSet))
}

// deploymentHealth goes by the conditions. Available allows for a rolling update's maxUnavailable, and stays true while
// the pods of a new ReplicaSet are refused.
func deploymentHealth(d *appsv1.Deployment) health {
	now := health{trouble: "is not available"}
	for _, c := range d.Status.Conditions {
		switch {
		case c.Status != corev1.ConditionTrue:
		case c.Type == appsv1.DeploymentReplicaFailure && c.Reason == "FailedCreate":
			return health{trouble: "has its pods refused: " + c.Message, refused: true}
		case c.Type == appsv1.DeploymentAvailable:
			now = health{}
		}
	}
	return now
}

// statefulSetHealth goes by the counts, since a StatefulSet has no conditions. A rolling update takes one pod down at a
// time, and puts another in its place at once, unless that is refused.
func statefulSetHealth(s *appsv1.StatefulSet) health {
	wanted := ptr.Deref(s.Spec.Replicas, 1)
	least := wanted
	if s.Status.UpdateRevision != s.Status.CurrentRevision {
		least--
	}
	switch {
	case s.Status.Replicas < wanted:
		return health{trouble: fmt.Sprintf("has %d of its %d pods; its Events say if the others are refused",
			s.Status.Replicas, wanted)}
	case s.Status.AvailableReplicas < least:
		return health{trouble: fmt.Sprintf("is not available: %d of its %d pods are", s.Status.AvailableReplicas, wanted)}
	}
	return health{}
}
