package inventory

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Workload is a set of pods with one owner, or a pod with none.
type Workload struct {
	// Kind may be any, since a pod may have any owner.
	Kind, Namespace, Name string
	// Object is nil for a bare pod, and for an owner that is not known.
	Object resource.Object
	// Template stands for the pods that it would start. For an owner that is not known, it is the first pod.
	Template Pod
	// Replicas is how many pods it is meant to keep running. A Job keeps none, and a DaemonSet at least one.
	Replicas int32
	// Pods are those that exist and have not finished, sorted by name.
	Pods []Pod
}

// ByNamespace holds the workloads of several namespaces.
type ByNamespace map[string][]*Workload

// Pod is a pod as a connection's end. A template has no name and no address.
type Pod struct {
	reach.Endpoint
	// Annotations and Spec are shared, and must not be changed.
	Annotations map[string]string
	Spec        *corev1.PodSpec
}

// OnHostNetwork reports whether the pod shares its node's network.
func (p Pod) OnHostNetwork() bool { return p.Spec != nil && p.Spec.HostNetwork }

// Ends returns what a question about the workload is asked of: its pods or, with none, its template.
func (w *Workload) Ends() []Pod {
	if len(w.Pods) == 0 {
		return []Pod{w.Template}
	}
	return w.Pods
}

func workloadKinds() []resource.Kind {
	return []resource.Kind{
		resource.Deployment, resource.StatefulSet, resource.DaemonSet, resource.CronJob, resource.ReplicationController,
		resource.ReplicaSet, resource.Job,
	}
}

// MeansKind reports whether a kind is meant by a spelling that kubectl takes, such as "deploy". None means any kind.
func MeansKind(spelling, kind string) bool {
	short := map[string]string{
		"Pod": "po", "Service": "svc", "Deployment": "deploy", "StatefulSet": "sts", "DaemonSet": "ds",
		"ReplicaSet": "rs", "ReplicationController": "rc", "CronJob": "cj",
	}
	return slices.ContainsFunc([]string{"", kind, kind + "s", short[kind]},
		func(known string) bool { return strings.EqualFold(spelling, known) })
}

type owner struct{ kind, name string }

// Workloads lists a namespace's workloads, sorted by name and kind. A Deployment's ReplicaSets and a CronJob's Jobs are
// not workloads of their own.
func Workloads(cluster model.Cluster, namespace string) []*Workload {
	found := map[owner]*Workload{}
	parents := map[owner]owner{}
	for _, kind := range workloadKinds() {
		for _, obj := range cluster.List(model.Query{Kind: kind, Scope: namespace}) {
			self, template := owner{kind.String(), obj.GetName()}, Template(obj)
			if ref := metav1.GetControllerOfNoCopy(obj); ref != nil && (kind == resource.ReplicaSet || kind == resource.Job) &&
				found[owner{ref.Kind, ref.Name}] != nil {
				parents[self] = owner{ref.Kind, ref.Name}
				continue
			}
			found[self] = &Workload{
				Object: obj, Template: newPod(namespace, &template.ObjectMeta, &template.Spec), Replicas: Replicas(obj),
			}
		}
	}
	for _, obj := range cluster.List(model.Query{Kind: resource.Pod, Scope: namespace}) {
		pod := obj.(*corev1.Pod)
		if finished(pod) {
			continue
		}
		top := ownerOf(pod, found)
		top = cmp.Or(parents[top], top)
		end := newPod(namespace, &pod.ObjectMeta, &pod.Spec)
		if found[top] == nil {
			found[top] = &Workload{Template: end}
		}
		end.Name, end.IPs = pod.Name, PodIPs(pod)
		found[top].Pods = append(found[top].Pods, end)
	}
	for key, workload := range found {
		workload.Kind, workload.Namespace, workload.Name = key.kind, namespace, key.name
	}
	return slices.SortedFunc(maps.Values(found), func(a, b *Workload) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// finished reports whether a pod will never run again. Its address may be another's by now.
func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func ownerOf(pod *corev1.Pod, known map[owner]*Workload) owner {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || ref.Kind == "Node" { // A static pod's owner says only where it runs.
		return owner{resource.Pod.String(), pod.Name}
	}
	// Files often hold a Deployment and its pods, and not the ReplicaSet between them.
	name, hashed := strings.CutSuffix(ref.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if deployment := (owner{resource.Deployment.String(), name}); hashed && known[deployment] != nil {
		return deployment
	}
	return owner{ref.Kind, ref.Name}
}

// Replicas gives Workload.Replicas for an object.
func Replicas(obj resource.Object) int32 {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return ptr.Deref(obj.Spec.Replicas, 1)
	case *appsv1.StatefulSet:
		return ptr.Deref(obj.Spec.Replicas, 1)
	case *appsv1.DaemonSet:
		return 1
	}
	return 0
}

// Template gives the template of the pods that an object starts.
func Template(obj resource.Object) *corev1.PodTemplateSpec {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template
	case *appsv1.StatefulSet:
		return &obj.Spec.Template
	case *appsv1.DaemonSet:
		return &obj.Spec.Template
	case *appsv1.ReplicaSet:
		return &obj.Spec.Template
	case *batchv1.CronJob:
		return &obj.Spec.JobTemplate.Spec.Template
	case *batchv1.Job:
		// API: the server labels a Job's pods with its name, unless the Job brings its own selector.
		template := obj.Spec.Template
		if obj.Spec.ManualSelector == nil || !*obj.Spec.ManualSelector {
			template.Labels = map[string]string{"job-name": obj.Name, batchv1.JobNameLabel: obj.Name}
			maps.Copy(template.Labels, obj.Spec.Template.Labels)
		}
		return &template
	case *corev1.ReplicationController:
		if obj.Spec.Template != nil {
			return obj.Spec.Template
		}
	}
	return &corev1.PodTemplateSpec{}
}

func newPod(namespace string, meta *metav1.ObjectMeta, spec *corev1.PodSpec) Pod {
	pod := Pod{Annotations: meta.Annotations, Spec: spec}
	pod.Namespace, pod.Labels = namespace, meta.Labels
	for i := range spec.Containers {
		pod.Ports = append(pod.Ports, spec.Containers[i].Ports...)
	}
	for i := range spec.InitContainers {
		// An init container that always restarts is a sidecar, and serves as long as the others do.
		if c := &spec.InitContainers[i]; c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			pod.Ports = append(pod.Ports, c.Ports...)
		}
	}
	return pod
}

// PodIPs gives a pod's addresses.
func PodIPs(pod *corev1.Pod) []netip.Addr {
	texts := []string{pod.Status.PodIP}
	for _, ip := range pod.Status.PodIPs {
		texts = append(texts, ip.IP)
	}
	return parseIPs(texts)
}

func parseIPs(texts []string) []netip.Addr {
	var ips []netip.Addr
	for _, text := range texts {
		if ip, err := netip.ParseAddr(text); err == nil && !slices.Contains(ips, ip.Unmap()) {
			ips = append(ips, ip.Unmap())
		}
	}
	return ips
}
