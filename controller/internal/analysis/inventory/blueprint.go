package inventory

import (
	"cmp"
	"maps"
	"reflect"
	"strings"
	"unsafe"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// UnknownValue stands for the value of a label that a controller makes up. No label can have it, so a selector finds
// that the label exists, and that it has none of the values that the selector names. It is still a plain word, since
// the name of a rehearsed ReplicaSet ends in it.
const UnknownValue = ":unknown"

// The labels that controllers add to pods, where the API's own name for one is missing or long.
const (
	podNameLabel          = appsv1.StatefulSetPodNameLabel
	podIndexLabel         = appsv1.PodIndexLabel
	jobIndexLabel         = batchv1.JobCompletionIndexAnnotation
	daemonGenerationLabel = "pod-template-generation"
	oldJobNameLabel       = "job-name"
	oldJobUIDLabel        = "controller-uid"
	rolloutHashLabel      = "rollouts-pod-template-hash"
	deploymentConfigLabel = "deploymentconfig"
	deploymentLabel       = "deployment"
	machineUIDLabel       = "kubevirt.io/created-by"
	versionLabel          = "app.kubernetes.io/version"
)

// generatedLabels lists those whose values no manifest can know.
func generatedLabels() []string {
	return []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, daemonGenerationLabel,
		batchv1.ControllerUidLabel, oldJobUIDLabel, rolloutHashLabel, machineUIDLabel,
	}
}

// A blueprint says which pods an object starts.
type blueprint struct {
	template *corev1.PodTemplateSpec
	// partial means that an operator makes up the pods' spec, of which the template has only a part.
	partial bool
	// unknown lists the labels that the controller adds with values of its own.
	unknown  []string
	replicas int32
	// series and roles are for pods whose labels differ.
	series []series
	roles  []role

	// borrows names the object that has the template.
	borrows *workloadRef
	// generates names the StatefulSet that an operator makes for the object.
	generates string
	scrapes   *Scrapes
	// moreShards means that series lacks some.
	moreShards bool
}

// blueprintOf gives an empty one for an object that starts no pods.
func blueprintOf(obj resource.Object) (b blueprint) {
	const revision = appsv1.ControllerRevisionHashLabelKey
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		b.template, b.replicas = &obj.Spec.Template, ptr.Deref(obj.Spec.Replicas, 1)
		b.unknown = []string{appsv1.DefaultDeploymentUniqueLabelKey}
	case *appsv1.StatefulSet:
		first := ptr.Deref(obj.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
		return statefulBlueprint(obj.Name, &obj.Spec.Template, first, ptr.Deref(obj.Spec.Replicas, 1))
	case *appsv1.DaemonSet:
		b.template, b.replicas, b.unknown = &obj.Spec.Template, 1, []string{revision, daemonGenerationLabel}
	case *appsv1.ReplicaSet:
		b.template, b.replicas = &obj.Spec.Template, ptr.Deref(obj.Spec.Replicas, 1)
	case *corev1.ReplicationController:
		b.template, b.replicas = obj.Spec.Template, ptr.Deref(obj.Spec.Replicas, 1)
	case *batchv1.CronJob:
		return jobBlueprint(obj.Name, UnknownValue, &obj.Spec.JobTemplate.Spec)
	case *batchv1.Job:
		if obj.GenerateName != "" && obj.UID == "" { // The server has yet to name it.
			return jobBlueprint(obj.Name, UnknownValue, &obj.Spec)
		}
		return jobBlueprint(obj.Name, obj.Name, &obj.Spec)
	case interface{ blueprint() blueprint }:
		b = obj.blueprint()
	}
	if b.template == nil {
		b.template = &corev1.PodTemplateSpec{}
	}
	return b
}

func statefulBlueprint(name string, template *corev1.PodTemplateSpec, first, replicas int32) blueprint {
	return blueprint{
		template: template, replicas: replicas, series: []series{newSeries(name, podIndexLabel, first, replicas)},
		unknown: []string{appsv1.ControllerRevisionHashLabelKey, podNameLabel, podIndexLabel},
	}
}

func jobBlueprint(workload, job string, spec *batchv1.JobSpec) blueprint {
	b := blueprint{template: &spec.Template}
	// API: the server labels a Job's template with its name and UID, unless the Job brings its own selector.
	if !ptr.Deref(spec.ManualSelector, false) {
		b.template = relabelled(b.template, map[string]string{
			oldJobNameLabel: job, batchv1.JobNameLabel: job,
			oldJobUIDLabel: UnknownValue, batchv1.ControllerUidLabel: UnknownValue,
		}, spec.Template.Labels)
	}
	if ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion {
		b.unknown = []string{jobIndexLabel}
		b.series = []series{newSeries(workload, jobIndexLabel, 0, ptr.Deref(spec.Completions, 1))}
	}
	return b
}

// Replicas gives Workload.Replicas for an object.
func Replicas(obj resource.Object) int32 { return blueprintOf(obj).replicas }

// Template gives the template of the pods that an object starts.
func Template(obj resource.Object) *corev1.PodTemplateSpec { return blueprintOf(obj).template }

// relabelled gives a template, which may be nil, with other labels.
func relabelled(template *corev1.PodTemplateSpec, labels ...map[string]string) *corev1.PodTemplateSpec {
	changed := *cmp.Or(template, &corev1.PodTemplateSpec{})
	changed.Labels = merged(labels...)
	return &changed
}

// merged gives a new map, in which the last value for a key counts.
func merged(all ...map[string]string) map[string]string {
	sum := map[string]string{}
	for _, one := range all {
		maps.Copy(sum, one)
	}
	return sum
}

// A labelCache lets templates that share a map of labels go on sharing one.
type labelCache map[labelsAdded]map[string]string

type labelsAdded struct {
	to   unsafe.Pointer
	keys string
}

func (c labelCache) withUnknown(labels map[string]string, keys []string) map[string]string {
	if len(keys) == 0 {
		return labels
	}
	id := labelsAdded{reflect.ValueOf(labels).UnsafePointer(), strings.Join(keys, ",")}
	if c[id] == nil {
		c[id] = merged(labels)
		for _, key := range keys {
			c[id][key] = UnknownValue
		}
	}
	return c[id]
}
