package inventory

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Workload is a set of pods with one owner, or a pod with none.
type Workload struct {
	// Kind may be any, since a pod may have any owner.
	Kind, Namespace, Name string
	// Object holds the whole spec of the pods. It is nil for a bare pod, for an owner that is not known, and where an
	// operator makes up the spec.
	Object resource.Object
	// Template stands for any pod that it would start. With no Object, its Spec is that of the first pod or, if there is
	// none, as much of one as connections depend on.
	Template Pod
	// Replicas is how many pods it is meant to keep running. A Job keeps none, and a DaemonSet at least one.
	Replicas int32
	// Pods are those that exist and have not finished, sorted by name.
	Pods []Pod
	// Scrapes is set for a Prometheus or a PrometheusAgent.
	Scrapes *Scrapes

	// standIns take the place of Pods while there are none.
	standIns []Pod
	series   []series
	// aliases name other objects that are part of the workload.
	aliases []owner
}

// ByNamespace holds the workloads of several namespaces.
type ByNamespace map[string][]*Workload

// Pod is a pod as a connection's end. A template has no name and no address.
type Pod struct {
	reach.Endpoint
	// Foreseen marks a pod that has a name, and does not exist yet.
	Foreseen bool
	// Annotations and Spec are shared, and must not be changed.
	Annotations map[string]string
	Spec        *corev1.PodSpec
}

// OnHostNetwork reports whether the pod shares its node's network.
func (p Pod) OnHostNetwork() bool { return p.Spec != nil && p.Spec.HostNetwork }

// Ends returns what a question about the workload is asked of: its pods or, with none, those that it would start. There
// is at least one, and they must not be changed.
func (w *Workload) Ends() []Pod {
	if len(w.Pods) > 0 {
		return w.Pods
	}
	return w.standIns
}

// Sketchy reports whether nothing shows the resources and privileges of the workload's pods.
func (w *Workload) Sketchy() bool { return w.Object == nil && len(w.Pods) == 0 }

// Workloads lists a namespace's workloads, sorted by name and kind. What a controller has generated for one, such as a
// Deployment's ReplicaSets, is not a workload of its own.
func Workloads(cluster model.WholeCluster, namespace string) []*Workload {
	return newLister(cluster).list(namespace)
}

// An Alternative is another state of a cluster, in which its workloads are to be judged too.
type Alternative struct {
	Objects model.WholeCluster
	Configs []*config.Config
}

// WorkloadsOf is Workloads for many namespaces, which share the work and the memory. A replica that a selector of an
// alternative names is one of its workload's Ends too.
func WorkloadsOf(cluster model.WholeCluster, namespaces []string, others ...Alternative) ByNamespace {
	l, all := newLister(cluster, others...), make(ByNamespace, len(namespaces))
	for _, namespace := range namespaces {
		all[namespace] = l.list(namespace)
	}
	return all
}

type lister struct {
	cluster model.WholeCluster
	labels  labelCache
	// singledOut takes a look at the whole cluster, so only a long series calls it.
	singledOut func() singledOut
}

func newLister(cluster model.WholeCluster, others ...Alternative) *lister {
	all := append([]Alternative{{Objects: cluster}}, others...)
	return &lister{cluster, labelCache{}, sync.OnceValue(func() singledOut { return findSingledOut(all) })}
}

type owner struct{ kind, name string }

// A listing is the workloads of one namespace, while they are put together.
type listing struct {
	*lister
	namespace string
	found     map[owner]*Workload
	// parents leads from a generated object to its workload.
	parents map[owner]owner
	// lent has the objects whose pods a Rollout runs in their place.
	lent map[owner]*Workload
}

func (l *lister) list(namespace string) []*Workload {
	n := listing{l, namespace, map[owner]*Workload{}, map[owner]owner{}, map[owner]*Workload{}}
	var operated []operatedObject
	for _, kind := range kindTable {
		for _, obj := range l.cluster.List(model.Query{Kind: kind.Kind, Scope: namespace}) {
			if b := blueprintOf(obj); b.generates != "" {
				operated = append(operated, operatedObject{owner{kind.String(), obj.GetName()}, b})
			} else {
				n.add(kind, obj, b)
			}
		}
	}
	for _, obj := range l.cluster.List(model.Query{Kind: resource.Pod, Scope: namespace}) {
		n.addPod(obj.(*corev1.Pod))
	}
	for key, borrower := range n.lent {
		if lender := n.found[key]; lender != nil && len(lender.Pods) == 0 {
			borrower.aliases = append(borrower.aliases, key)
			delete(n.found, key)
		}
	}
	n.addOperated(operated)
	for _, w := range n.found {
		if len(w.Pods) == 0 {
			w.standIns = n.standInsOf(w)
		}
	}
	return slices.SortedFunc(maps.Values(n.found), byNameAndKind)
}

func byNameAndKind(a, b *Workload) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

func (n *listing) add(kind workloadKind, obj resource.Object, b blueprint) {
	self := owner{kind.String(), obj.GetName()}
	if ref := metav1.GetControllerOfNoCopy(obj); ref != nil && kind.generated {
		if parent := (owner{ref.Kind, ref.Name}); n.found[parent] != nil {
			n.parents[self] = parent
			return
		}
	}
	b, idle := b.withBorrowed(n.cluster, n.namespace)
	w := n.start(self, b)
	if !b.partial {
		w.Object = obj
	}
	if kind.Kind == virtualMachineKind {
		w.aliases = []owner{{machineInstance, self.name}}
	}
	if idle {
		n.lent[b.borrows.owner()] = w
	}
}

// start adds a workload that has no pods yet.
func (n *listing) start(self owner, b blueprint) *Workload {
	w := &Workload{Kind: self.kind, Namespace: n.namespace, Name: self.name, Replicas: b.replicas}
	w.Template = newPod(n.namespace, &b.template.ObjectMeta, &b.template.Spec)
	w.Template.Labels = n.labels.withUnknown(w.Template.Labels, b.unknown)
	for _, role := range b.roles {
		w.standIns = append(w.standIns, role.pod(w))
	}
	for _, s := range b.series {
		s.template = &w.Template
		w.series = append(w.series, s)
	}
	n.found[self] = w
	return w
}

func (n *listing) addPod(pod *corev1.Pod) {
	if finished(pod) {
		return
	}
	top, end := n.ownerOf(pod), newPod(n.namespace, &pod.ObjectMeta, &pod.Spec)
	w := n.found[top]
	if w == nil {
		w = &Workload{Kind: top.kind, Namespace: n.namespace, Name: top.name, Template: end}
		n.found[top] = w
	} else if w.Sketchy() {
		w.Template.Spec = end.Spec
	}
	end.Name, end.IPs = pod.Name, PodIPs(pod)
	w.Pods = append(w.Pods, end)
}

// finished reports whether a pod will never run again. Its address may be another's by now.
func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (n *listing) ownerOf(pod *corev1.Pod) owner {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || ref.Kind == "Node" { // A static pod's owner says only where it runs.
		return owner{resource.Pod.String(), pod.Name}
	}
	// Files often hold a workload and its pods, and not the object between them.
	var top owner
	unhashed := func(kind resource.Kind, key string) {
		if name, hashed := strings.CutSuffix(ref.Name, "-"+pod.Labels[key]); hashed {
			top = owner{kind.String(), name}
		}
	}
	switch ref.Kind {
	case resource.ReplicaSet.String():
		unhashed(resource.Deployment, appsv1.DefaultDeploymentUniqueLabelKey)
		unhashed(rolloutKind, rolloutHashLabel)
	case resource.ReplicationController.String():
		top = owner{deploymentConfigKind.String(), pod.Labels[deploymentConfigLabel]}
	case machineInstance:
		top = owner{virtualMachineKind.String(), ref.Name}
	}
	if n.found[top] != nil {
		return top
	}
	direct := owner{ref.Kind, ref.Name}
	return cmp.Or(n.parents[direct], direct)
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
