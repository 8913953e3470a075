package admission

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// A nextPod is a pod as it comes to validation.
type nextPod struct {
	corev1.Pod
	// defaulted lists the limits that it got from a LimitRange.
	defaulted []defaultedLimit
}

type defaultedLimit struct {
	container *corev1.Container
	name      corev1.ResourceName
	from      *corev1.LimitRange
}

// withDefaults gives the pods that LimitRanges may make of a template. API: the first default for a resource holds,
// and LimitRanges come in no fixed order, so each is tried first. They are applied again after a webhook has changed
// the pod, so injected containers get defaults too.
func (n *Namespace) withDefaults(template inventory.Pod) []*nextPod {
	pods := make([]*nextPod, max(len(n.limitRanges), 1))
	for first := range pods {
		pod := &nextPod{Pod: *asStored(template)}
		for _, limitRange := range slices.Concat(n.limitRanges[first:], n.limitRanges[:first]) {
			pod.applyDefaults(limitRange)
		}
		pods[first] = pod
	}
	return pods
}

func (p *nextPod) applyDefaults(limitRange *corev1.LimitRange) {
	defaults := ContainerDefaults(limitRange)
	for _, c := range containers(&p.Spec) {
		for _, name := range names(defaults.Limits) {
			if _, stated := c.Resources.Limits[name]; !stated {
				p.defaulted = append(p.defaulted, defaultedLimit{c, name, limitRange})
			}
		}
		c.Resources.Limits = overlay(defaults.Limits, c.Resources.Limits)
		c.Resources.Requests = overlay(defaults.Requests, c.Resources.Requests)
	}
}

// ContainerDefaults gives what a LimitRange sets where a container states nothing. API: a default limit that is left
// out is the maximum, and a default request is the default limit, or else the minimum.
func ContainerDefaults(limitRange *corev1.LimitRange) (defaults corev1.ResourceRequirements) {
	for _, item := range limitRange.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			defaults.Limits = overlay(item.Max, item.Default)
			defaults.Requests = overlay(item.Min, defaults.Limits, item.DefaultRequest)
		}
	}
	return defaults
}

// asStored gives a pod whose containers and their resources may be changed. API: a request that is left out equals the
// limit. A manifest has not been given that default.
func asStored(pod inventory.Pod) *corev1.Pod {
	spec := *pod.Spec
	spec.InitContainers, spec.Containers = slices.Clone(spec.InitContainers), slices.Clone(spec.Containers)
	fill := func(r *corev1.ResourceRequirements) {
		r.Limits, r.Requests = overlay(r.Limits), overlay(r.Limits, r.Requests)
	}
	for _, c := range containers(&spec) {
		fill(&c.Resources)
	}
	if spec.Resources = spec.Resources.DeepCopy(); spec.Resources != nil {
		fill(spec.Resources)
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: pod.Annotations}, Spec: spec}
}

// setByLimitRange matches one clause of the annotation in which the API server records the defaults that it gave a pod.
var setByLimitRange = regexp.MustCompile(`[:;] ([^:;]+) (request|limit) for (?:init )?container ([^;]+)`)

// asSubmitted takes from an existing pod the defaults that it once got, since its successor gets those of its own day.
func asSubmitted(pod inventory.Pod) inventory.Pod {
	pod.Spec = &asStored(pod).Spec
	for _, clause := range setByLimitRange.FindAllStringSubmatch(pod.Annotations["kubernetes.io/limit-ranger"], -1) {
		for _, c := range containers(pod.Spec) {
			if c.Name != clause[3] {
				continue
			}
			amounts := c.Resources.Requests
			if clause[2] == "limit" {
				amounts = c.Resources.Limits
			}
			for name := range strings.SplitSeq(clause[1], ", ") {
				delete(amounts, corev1.ResourceName(name))
			}
		}
	}
	return pod
}

// checkDefaults finds the requests above a default limit, which make a pod invalid.
func (p *nextPod) checkDefaults() []Refusal {
	var faults []Refusal
	for _, d := range p.defaulted {
		request, limit := d.container.Resources.Requests[d.name], d.container.Resources.Limits[d.name]
		if request.Cmp(limit) <= 0 {
			continue
		}
		source, own := describe(resource.LimitRange, d.from)
		asks := fmt.Sprintf("%s requests %s %s", d.container.Name, d.name, &request)
		fault := Refusal{
			rule: rule{PodRefused, "pods would be refused for a request above the default limit of " + source,
				"give those containers limits of their own"},
			detail: fmt.Sprintf("%s, over %s", asks, &limit),
		}
		if own {
			fault.remedy += ", or raise containerDefaults.limits"
			fault.Fix = &Fix{[]string{"containerDefaults", "limits", string(d.name)}, request, asks + " and has no limit"}
		}
		faults = append(faults, fault)
	}
	return faults
}

// overlay gives a new list with the entries of all. The last one to have a name decides.
func overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}

func names(list corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(list)) }
