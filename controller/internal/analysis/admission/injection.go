package admission

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// The containers that Istio injects. With its CNI plugin, istio-validation takes the place of istio-init.
const (
	istioProxy      = "istio-proxy"
	istioInit       = "istio-init"
	istioValidation = "istio-validation"
)

// istioPrefix starts the keys of a pod's labels and annotations that steer injection.
const istioPrefix = "sidecar.istio.io/"

// An injection is the containers that webhooks add to a pod.
type injection struct{ initContainers, containers []corev1.Container }

func injected(spec *corev1.PodSpec, keep func(name string) bool) injection {
	drop := func(c corev1.Container) bool { return !keep(c.Name) }
	return injection{
		slices.DeleteFunc(slices.Clone(spec.InitContainers), drop), slices.DeleteFunc(slices.Clone(spec.Containers), drop),
	}
}

func (i injection) into(pod inventory.Pod) inventory.Pod {
	spec := *pod.Spec
	spec.InitContainers = slices.Concat(i.initContainers, spec.InitContainers)
	spec.Containers = slices.Concat(spec.Containers, i.containers)
	pod.Spec = &spec
	return pod
}

func isIstio(container string) bool {
	return container == istioProxy || container == istioInit || container == istioValidation
}

func byName(spec *corev1.PodSpec) map[string]*corev1.Container {
	named := map[string]*corev1.Container{}
	for _, c := range containers(spec) {
		named[c.Name] = c
	}
	return named
}

func containers(spec *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// inject adds to a template what webhooks would. A running pod shows that best, so the containers that it has beyond
// its template are added again. Istio's come and go with the labels, unless the labels did not account for them.
func (n *Namespace) inject(template inventory.Pod, running []inventory.Pod) inventory.Pod {
	wanted := wantsSidecar(n.labels, template)
	if len(running) > 0 {
		stated := byName(template.Spec)
		sidecarStays := wanted || !wantsSidecar(labelsOf(n.cluster.found, n.name), template)
		template = injected(asSubmitted(running[0]).Spec, func(name string) bool {
			return stated[name] == nil && (sidecarStays || !isIstio(name))
		}).into(template)
	}
	if !wanted || byName(template.Spec)[istioProxy] != nil {
		return template
	}
	template = n.sidecar.into(template)
	if resources, annotated := annotatedResources(template.Annotations); annotated {
		for _, c := range containers(template.Spec) {
			if isIstio(c.Name) {
				c.Resources = resources
			}
		}
	}
	return template
}

// wantsSidecar follows the selectors of Istio's webhooks, and the injector's own exceptions.
func wantsSidecar(namespaceLabels map[string]string, pod inventory.Pod) bool {
	const key = istioPrefix + "inject"
	if pod.OnHostNetwork() || cmp.Or(pod.Labels[key], pod.Annotations[key]) == "false" {
		return false
	}
	if value, set := namespaceLabels[model.InjectionLabel]; set {
		return value == "enabled"
	}
	return cmp.Or(namespaceLabels[model.RevisionLabel], pod.Labels[model.RevisionLabel]) != "" || pod.Labels[key] == "true"
}

// annotatedResources gives the resources that a pod asks for its sidecar. One such annotation drops all the usual ones.
func annotatedResources(annotations map[string]string) (resources corev1.ResourceRequirements, annotated bool) {
	read := func(suffix string) corev1.ResourceList {
		amounts := corev1.ResourceList{}
		for name, key := range map[corev1.ResourceName]string{"cpu": "proxyCPU", "memory": "proxyMemory"} {
			var amount apiresource.Quantity
			text := []byte(strconv.Quote(annotations[istioPrefix+key+suffix]))
			if document.CheckQuantities(text, &amount) == nil && amount.UnmarshalJSON(text) == nil {
				amounts[name], annotated = amount, true
			}
		}
		return amounts
	}
	resources.Requests, resources.Limits = read(""), read("Limit")
	return resources, annotated
}

// usualSidecar is that of some pod in the cluster that Istio has injected, or else that of a default installation.
func usualSidecar(objects *snapshot.Snapshot) injection {
	for _, pod := range snapshot.As[*corev1.Pod](objects.All(resource.Pod)) {
		// A gateway has a proxy too, but nothing that redirects traffic to it.
		has := byName(&pod.Spec)
		if has[istioProxy] == nil || cmp.Or(has[istioInit], has[istioValidation]) == nil {
			continue
		}
		if _, annotated := annotatedResources(pod.Annotations); !annotated {
			return injected(asSubmitted(inventory.Pod{Annotations: pod.Annotations, Spec: &pod.Spec}).Spec, isIstio)
		}
	}
	return defaultSidecar(slices.Contains(snapshot.Names(objects.All(resource.DaemonSet)), "istio-cni-node"))
}

func defaultSidecar(withCNI bool) injection {
	q := apiresource.MustParse
	setup := corev1.Container{
		Name: istioValidation,
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: q("100m"), corev1.ResourceMemory: q("128Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceCPU: q("2"), corev1.ResourceMemory: q("1Gi")},
		},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), RunAsNonRoot: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
	}
	// A native sidecar also runs beside the pod's init containers, so it never counts for less than the older kind.
	proxy := setup
	proxy.Name, proxy.RestartPolicy = istioProxy, new(corev1.ContainerRestartPolicyAlways)
	if !withCNI {
		setup.Name, setup.SecurityContext = istioInit, &corev1.SecurityContext{
			RunAsUser: new(int64(0)), Capabilities: &corev1.Capabilities{Add: []corev1.Capability{"NET_ADMIN", "NET_RAW"}},
		}
	}
	return injection{initContainers: []corev1.Container{setup, proxy}}
}
