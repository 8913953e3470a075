package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

func (c *comparison) warn(namespace string, reason model.Reason, format string, args ...any) {
	c.Warnings.add(namespace, model.Warning(reason, format, args...))
}

func (c *comparison) addWarnings(edits []rehearsal.Edit) {
	for _, backend := range c.present.Backends {
		if c.shown.Has(backend.Namespace) {
			c.warnOfBackend(backend)
		}
	}
	for _, e := range edits {
		switch after := e.After.(type) {
		case *corev1.ResourceQuota:
			before, _ := e.Before.(*corev1.ResourceQuota)
			c.warnOfQuota(after.Namespace, impact.Changed(cmp.Or(before, &corev1.ResourceQuota{}).Spec.Hard, after.Spec.Hard))
		case *corev1.LimitRange:
			c.warnOfLimits(after.Namespace, impact.Changed(defaultLimits(e.Before), defaultLimits(after)))
		case *appsv1.StatefulSet, *appsv1.Deployment:
			if e.Before != nil && !equality.Semantic.DeepEqual(inventory.Template(e.Before), inventory.Template(after)) {
				c.warn(e.Ref.Namespace, "BrokerRestart", "%s would be restarted, and its clients would have to reconnect; "+
					"apply the change when that is acceptable", e.Ref)
			}
		}
	}
}

// warnOfBackend warns if the API server would lose some pod behind a webhook or an aggregated API.
func (c *comparison) warnOfBackend(backend inventory.Backend) {
	ref := resource.Ref{Kind: resource.Service, Namespace: backend.Namespace, Name: backend.Service}
	service, found := c.present.Objects.Get(ref).(*corev1.Service)
	if !found {
		return
	}
	callers := c.apiServerCallers()
	for _, pod := range inventory.Behind(service, c.workloads[backend.Namespace]) {
		for _, port := range service.Spec.Ports {
			target, ok := inventory.Target(port, pod)
			if ok && port.Port == backend.Port && !pod.OnHostNetwork() && slices.ContainsFunc(callers,
				func(caller reach.Endpoint) bool { return c.network.Cut(caller, pod.Endpoint).Contains(target) }) {
				c.warn(backend.Namespace, "BackendCutOff", "the API server would no longer reach Service %s on port %d, the "+
					"backend of %s %s; %s", backend.Service, backend.Port, backend.Kind, backend.Name,
					c.backendRemedy(service, target))
				return
			}
		}
	}
}

func (c *comparison) backendRemedy(service *corev1.Service, target reach.Port) string {
	if !c.future.View.Platform.CallersUnknown() {
		return "add {apiServer: true} to the tenant's network.ingress"
	}
	return fmt.Sprintf("on this platform no rule can name where its calls come from, so add {any: true, to: %s, ports: "+
		"[%d]} to the tenant's network.ingress", explain.Scalar(k8slabels.Set(service.Spec.Selector).String()), target.Number)
}

// warnOfQuota warns if usage is already above a new limit.
func (c *comparison) warnOfQuota(namespace string, limits corev1.ResourceList) {
	usage := c.usage(namespace)
	var excesses []string
	for _, key := range usage.Above(limits) {
		excesses = append(excesses, fmt.Sprintf("%s is %s, over %s", key, new(usage[key]), new(limits[key])))
	}
	if len(excesses) > 0 {
		c.warn(namespace, "QuotaExceeded", "usage is already above the new quota (%s), so nothing that adds to it could be "+
			"created, not even a pod's replacement; raise the quota, or choose a larger profile", strings.Join(excesses, "; "))
	}
}

// usage counts pods and Services. Where an existing quota has counted, its figures win, and cover other kinds too.
func (c *comparison) usage(namespace string) impact.Usage {
	usage, objects := impact.Usage{}, c.present.Objects
	for _, w := range c.workloads[namespace] {
		for _, pod := range w.Pods {
			usage.AddPods(pod.Spec, 1)
		}
		if len(w.Pods) == 0 && c.present.Offline() {
			usage.AddPods(w.Template.Spec, int64(w.Replicas))
		}
	}
	for _, service := range objects.List(model.Query{Kind: resource.Service, Scope: namespace}) {
		usage.AddService(service.(*corev1.Service))
	}
	for _, quota := range quotas(objects, namespace) {
		if len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
			maps.Copy(usage, quota.Status.Used)
		}
	}
	return usage
}

func quotas(objects *snapshot.Snapshot, namespace string) []*corev1.ResourceQuota {
	return snapshot.As[*corev1.ResourceQuota](objects.List(model.Query{Kind: resource.ResourceQuota, Scope: namespace}))
}

func defaultLimits(obj resource.Object) corev1.ResourceList {
	if limitRange, exists := obj.(*corev1.LimitRange); exists {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				return item.Default
			}
		}
	}
	return nil
}

// warnOfLimits warns of the containers that would get new default limits at their next start.
func (c *comparison) warnOfLimits(namespace string, limits corev1.ResourceList) {
	var defaulted, refused, amounts []string
	for _, w := range c.workloads[namespace] {
		for _, container := range slices.Concat(w.Template.Spec.InitContainers, w.Template.Spec.Containers) {
			lacks, exceeds := impact.Defaulted(container.Resources, limits)
			if lacks {
				defaulted = append(defaulted, w.Name+"/"+container.Name)
			}
			if exceeds {
				refused = append(refused, w.Name+"/"+container.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		amounts = append(amounts, fmt.Sprintf("%s %s", name, new(limits[name])))
	}
	if len(refused) > 0 {
		c.warn(namespace, "RequestAboveLimit", "containers request more than the default limits (%s), so their next pods "+
			"would be refused: %s; give them limits of their own",
			strings.Join(amounts, ", "), inventory.Some(refused))
	}
	if len(defaulted) > 0 {
		c.warn(namespace, "DefaultLimits", "containers would get default limits (%s) at their next start: %s; "+
			"if those are too low, give them limits of their own, or change containerDefaults",
			strings.Join(amounts, ", "), inventory.Some(defaulted))
	}
}

// withQuotaRefusal corrects a namespace's problems if an existing quota has no room for the NetworkPolicies that it
// would gain. The API server would refuse those, and a rehearsal refuses nothing.
func (c *comparison) withQuotaRefusal(namespace string, problems []model.Problem) []model.Problem {
	present, policies := c.present.Objects, model.Query{Kind: resource.NetworkPolicy, Scope: namespace}
	count := len(c.future.Objects.List(policies))
	if count <= len(present.List(policies)) {
		return problems
	}
	for _, quota := range quotas(c.future.Objects, namespace) {
		limit, limited := quota.Spec.Hard[corev1.ResourceName("count/"+resource.NetworkPolicy.Resource())]
		if !limited || limit.CmpInt64(int64(count)) >= 0 ||
			present.Get(resource.RefTo(resource.ResourceQuota, quota)) == nil {
			continue
		}
		if present.Get(resource.Ref{Kind: resource.NetworkPolicy, Namespace: namespace, Name: model.OpenIngress}) == nil {
			problems = slices.DeleteFunc(problems, func(p model.Problem) bool { return p.Reason == model.Opened })
		}
		return append(problems, model.Problem{Reason: model.WriteFailed, Message: "ResourceQuota " + quota.Name +
			" has no room for all the new NetworkPolicies, so part of this plan would be refused; raise its " +
			"count/networkpolicies.networking.k8s.io"})
	}
	return problems
}
