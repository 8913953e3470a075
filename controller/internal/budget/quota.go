package budget

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// QuotaName is that of the one ResourceQuota which hedgerow gives a namespace.
const QuotaName = resource.NamePrefix + string(labels.FeatureTenant)

// QuotaIn gives a namespace's quota of that name, whichever tenant it is from, or nil.
func QuotaIn(cluster model.Cluster, namespace string) *corev1.ResourceQuota {
	ref := resource.Ref{Kind: resource.ResourceQuota, Namespace: namespace, Name: QuotaName}
	quota, _ := cluster.Get(ref).(*corev1.ResourceQuota)
	return quota
}

// QuotaOf gives the quota that a namespace has from a tenant, or nil.
func QuotaOf(cluster model.Cluster, namespace, tenant string) *corev1.ResourceQuota {
	return IfFrom(tenant, QuotaIn(cluster, namespace))
}

// IfFrom gives the quota if it is from that tenant, or nil. Until it is rewritten, that of a namespace which has moved
// is still its former tenant's.
func IfFrom(tenant string, quota *corev1.ResourceQuota) *corev1.ResourceQuota {
	if quota != nil && quota.Labels[labels.Tenant] == tenant {
		return quota
	}
	return nil
}

// Keys lists those of a budget, sorted.
func Keys(budget corev1.ResourceList) []corev1.ResourceName { return slices.Sorted(maps.Keys(budget)) }

// Has reports whether a list has all the amounts of a part.
func Has(list, part corev1.ResourceList) bool {
	for key, amount := range part {
		if other, found := list[key]; !found || other.Cmp(amount) != 0 {
			return false
		}
	}
	return true
}

// Hard gives the budget's part of a namespace's quota: its grant. But if pods have come since that was decided, it does
// not go below their use, but for the keys that are over the budget. quota may be nil, and caps is the profile's.
func Hard(
	granted corev1.ResourceList, quota *corev1.ResourceQuota, caps corev1.ResourceList, over []corev1.ResourceName,
) corev1.ResourceList {
	hard := maps.Clone(granted)
	for key, grant := range granted {
		if quota == nil || slices.Contains(over, key) {
			continue
		}
		used := min(units(quota.Status.Used, key), units(quota.Spec.Hard, key), limitOf(caps, key))
		if used > config.Units(key, grant) {
			hard[key] = config.Amount(key, used, grant)
		}
	}
	return hard
}

// Exceeds reports whether a grant is above a profile's quota, and so is about to be lowered.
func Exceeds(grant, caps corev1.ResourceList) bool {
	return slices.ContainsFunc(Keys(grant), func(key corev1.ResourceName) bool {
		return units(grant, key) > limitOf(caps, key)
	})
}

// unlimited is above every amount.
const unlimited = 1 << 51

func units(list corev1.ResourceList, key corev1.ResourceName) int64 {
	return config.Units(key, list[key])
}

// limitOf gives what a quota allows of a resource, under either of its names.
func limitOf(hard corev1.ResourceList, key corev1.ResourceName) int64 {
	limit := int64(unlimited)
	for _, name := range []corev1.ResourceName{key, config.Synonym(key)} {
		if _, found := hard[name]; found {
			limit = min(limit, units(hard, name))
		}
	}
	return limit
}

// Total is how a tenant stands in one key of its budget, by its quotas.
type Total struct {
	Key                   corev1.ResourceName
	Budget, Granted, Used apiresource.Quantity
}

// Totals adds up the quotas that a tenant's namespaces have from it.
func Totals(cluster model.Cluster, tenant string, budget corev1.ResourceList) []Total {
	var quotas []*corev1.ResourceQuota
	for _, namespace := range cluster.List(model.Query{Kind: resource.Namespace, Scope: resource.TenantScope(tenant)}) {
		if quota := QuotaOf(cluster, namespace.GetName(), tenant); quota != nil {
			quotas = append(quotas, quota)
		}
	}
	var totals []Total
	for _, key := range Keys(budget) {
		granted := sum(quotas, func(q *corev1.ResourceQuota) int64 { return units(q.Spec.Hard, key) })
		used := sum(quotas, func(q *corev1.ResourceQuota) int64 { return units(q.Status.Used, key) })
		totals = append(totals,
			Total{key, budget[key], config.Amount(key, granted, budget[key]), config.Amount(key, used, budget[key])})
	}
	return totals
}
