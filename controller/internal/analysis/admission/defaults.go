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
	// overDefault has a refusal for each request above a default limit, which makes a pod invalid.
	overDefault []Refusal
}

// mergedDefaults are what all of a namespace's LimitRanges set, when they are applied in one order.
type mergedDefaults struct {
	corev1.ResourceRequirements
	// from has the source of each limit.
	from map[corev1.ResourceName]*corev1.LimitRange
}

// maxOrders keeps the cost of a pod from growing with the number of LimitRanges.
const maxOrders = 8

// possibleDefaults puts each LimitRange first in turn, starting with hedgerow's. API: the first default for a resource
// holds, and LimitRanges come in no fixed order.
func possibleDefaults(limitRanges []*corev1.LimitRange) []mergedDefaults {
	start := max(0, slices.IndexFunc(limitRanges, func(l *corev1.LimitRange) bool {
		_, own := resource.LimitRange.Owner(l)
		return own
	}))
	orders := make([]mergedDefaults, min(max(len(limitRanges), 1), maxOrders))
	for first := range orders {
		d := &orders[first]
		d.Limits, d.Requests, d.from = overlay(), overlay(), map[corev1.ResourceName]*corev1.LimitRange{}
		for i := range slices.Backward(limitRanges) {
			from := limitRanges[(start+first+i)%len(limitRanges)]
			set := ContainerDefaults(from)
			maps.Copy(d.Requests, set.Requests)
			for name, limit := range set.Limits {
				d.Limits[name], d.from[name] = limit, from
			}
		}
	}
	return orders
}

// withDefaults gives the pods that LimitRanges may make of a template. API: they are applied again after a webhook has
// changed the pod, so injected containers get defaults too.
func withDefaults(template inventory.Pod, orders []mergedDefaults) []*nextPod {
	pods := make([]*nextPod, len(orders))
	for i, d := range orders {
		pod := &nextPod{Pod: *asStored(template)}
		for _, c := range containers(&pod.Spec) {
			c.Resources.Requests = overlay(d.Requests, c.Resources.Requests)
			for _, name := range names(d.Limits) {
				if _, stated := c.Resources.Limits[name]; stated {
					continue
				}
				c.Resources.Limits[name] = d.Limits[name]
				if request := c.Resources.Requests[name]; request.Cmp(d.Limits[name]) > 0 {
					pod.overDefault = append(pod.overDefault, overDefault(c, name, d.from[name]))
				}
			}
		}
		pods[i] = pod
	}
	return pods
}

func overDefault(c *corev1.Container, name corev1.ResourceName, from *corev1.LimitRange) Refusal {
	request, limit := c.Resources.Requests[name], c.Resources.Limits[name]
	source, own := describe(resource.LimitRange, from)
	asks := fmt.Sprintf("%s requests %s %s", c.Name, name, &request)
	fault := Refusal{
		rule: rule{PodRefused, "pods would be refused for a request above the default limit of " + source,
			"give those containers limits of their own"},
		detail: fmt.Sprintf("%s, over %s", asks, &limit),
	}
	if own {
		fault.remedy += ", or raise containerDefaults.limits"
		fault.Fix = &Fix{[]string{"containerDefaults", "limits", string(name)}, request, asks + " and has no limit"}
	}
	return fault
}

// ContainerDefaults gives what a LimitRange sets where a container states nothing. API: a default limit that is left
// out is the maximum, and a default request is the default limit, or else the minimum.
func ContainerDefaults(limitRange *corev1.LimitRange) (set corev1.ResourceRequirements) {
	for _, item := range limitRange.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			set.Limits = overlay(item.Max, item.Default)
			set.Requests = overlay(item.Min, set.Limits, item.DefaultRequest)
		}
	}
	return set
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
	named := byName(pod.Spec)
	for _, clause := range setByLimitRange.FindAllStringSubmatch(pod.Annotations["kubernetes.io/limit-ranger"], -1) {
		if c := named[clause[3]]; c != nil {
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

// overlay gives a new list with the entries of all. The last one to have a name decides.
func overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}

func names(list corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(list)) }
