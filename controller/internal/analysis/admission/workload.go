package admission

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// A podSet is the pods of one template, or one pod whose template is not known.
type podSet struct {
	name    string
	running []inventory.Pod
	// next is the pod that admission would make of the template, in each form that it may take.
	next []*nextPod
	scale
}

// scale says how many pods a workload always has, and how many more on some occasion.
type scale struct {
	steady, extra int64
	occasion      string
}

func (n *Namespace) podSets() []podSet {
	var sets []podSet
	orders := possibleDefaults(n.limitRanges)
	for _, w := range n.workloads {
		if job, ok := w.Object.(*batchv1.Job); ok && finished(job) {
			continue
		}
		if w.Object != nil {
			template := n.inject(w.Template, w.Pods)
			sets = append(sets, podSet{w.Name, w.Pods, withDefaults(template, orders), n.scaleOf(w)})
			continue
		}
		// An operator's pods need not be alike.
		for i, pod := range w.Pods {
			template := n.inject(asSubmitted(pod), nil)
			sets = append(sets, podSet{w.Name, w.Pods[i : i+1], withDefaults(template, orders), scale{steady: 1}})
		}
	}
	return sets
}

func finished(job *batchv1.Job) bool {
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return true
		}
	}
	return false
}

func (n *Namespace) scaleOf(w *inventory.Workload) scale {
	rollout, run := "in a rollout of "+w.Name, "while "+w.Name+" runs"
	switch obj := w.Object.(type) {
	case *appsv1.DaemonSet:
		nodes := int64(max(obj.Status.DesiredNumberScheduled, w.Replicas))
		return scale{nodes, surge(inventory.MaxSurge(obj), nodes), rollout}
	case *batchv1.Job:
		return scale{0, parallelism(&obj.Spec, obj.Spec.Suspend), run}
	case *batchv1.CronJob:
		return scale{0, parallelism(&obj.Spec.JobTemplate.Spec, obj.Spec.Suspend), run}
	}
	replicas := n.replicas(w, &w.Replicas)
	return scale{replicas, surge(inventory.MaxSurge(w.Object), replicas), rollout}
}

// API: an autoscaler raises its target to the minimum, but leaves one that was scaled to zero.
func (n *Namespace) replicas(w *inventory.Workload, stated *int32) int64 {
	replicas := ptr.Deref(stated, 1)
	if replicas <= 0 {
		return 0
	}
	return int64(max(replicas, n.minReplicas[scaleTarget{w.Kind, w.Name}]))
}

func surge(maxSurge *intstr.IntOrString, replicas int64) int64 {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(maxSurge, int(replicas), true) // None, if it is nil or malformed.
	return min(int64(pods), replicas)
}

func parallelism(job *batchv1.JobSpec, suspended *bool) int64 {
	if ptr.Deref(suspended, false) {
		return 0
	}
	pods := ptr.Deref(job.Parallelism, 1)
	return int64(min(pods, ptr.Deref(job.Completions, pods)))
}

// A claimSet is one claim that exists, or those that a StatefulSet has yet to make from one template.
type claimSet struct {
	name  string
	spec  *corev1.PersistentVolumeClaimSpec
	count int64
}

func (n *Namespace) claimSets() []claimSet {
	var sets []claimSet
	made := map[string]int64{} // by name, less the ordinal
	for _, claim := range n.claims {
		// The claim of an ephemeral volume counts with its pod.
		if owner := metav1.GetControllerOfNoCopy(claim); owner == nil || owner.Kind != "Pod" {
			sets = append(sets, claimSet{"claim " + claim.Name, &claim.Spec, 1})
			made[strings.TrimRight(claim.Name, "0123456789")]++
		}
	}
	for _, w := range n.workloads {
		owner, ok := w.Object.(*appsv1.StatefulSet)
		if !ok {
			continue
		}
		for _, template := range owner.Spec.VolumeClaimTemplates {
			if missing := n.replicas(w, owner.Spec.Replicas) - made[template.Name+"-"+w.Name+"-"]; missing > 0 {
				sets = append(sets, claimSet{w.Name, &template.Spec, missing})
			}
		}
	}
	return sets
}
