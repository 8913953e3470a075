package preview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func (c *comparison) warnOfAdmission(edits []rehearsal.Edit) {
	for _, e := range edits {
		switch after := e.After.(type) {
		case *corev1.ResourceQuota:
			before, _ := e.Before.(*corev1.ResourceQuota)
			c.warnOfQuota(after.Namespace, impact.Changed(cmp.Or(before, &corev1.ResourceQuota{}).Spec.Hard, after.Spec.Hard))
		case *corev1.LimitRange:
			c.warnOfLimits(after.Namespace, impact.Changed(defaultLimits(e.Before), defaultLimits(after)))
		}
	}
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
