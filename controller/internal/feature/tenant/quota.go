package tenant

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// limit asks for the quota: caps, with what the tenant's ledger grants of its budget. It gives the namespace's place.
func (t tenancy) limit(caps corev1.ResourceList) budget.Place {
	limits := t.in.Config.Limits(t.name)
	if limits.IsZero() {
		t.ownQuota(caps, nil)
		return budget.Served
	}
	ledger := &budget.Ledger{}
	if stored, ok := t.in.Cluster.Get(budget.LedgerOf(t.in.Home, t.name)).(*corev1.ConfigMap); ok {
		ledger = feature.Recall(t.in.Memo, stored, budget.Decode)
	}
	entry := ledger.Entry(t.in.Namespace.Name)
	if limits.MaxNamespaces == nil {
		entry.Place = budget.Served
	}
	switch {
	case entry.Place == budget.Waiting:
		t.shutOut(caps, limits)
	case entry.Place == "" || !slices.Equal(budget.Keys(entry.Grant), budget.Keys(limits.Budget)) && limits.Budget != nil:
		t.Keep(resource.ResourceQuota, t.in.Named(resource.ResourceQuota, budget.QuotaName))
		t.await("the daemon has yet to enter this namespace in the ledger of tenant %s", t.name)
	case limits.Budget == nil:
		t.ownQuota(caps, nil)
	default:
		t.share(caps, limits, ledger, entry)
	}
	return entry.Place
}

func (t tenancy) existingQuota() *corev1.ResourceQuota {
	quota, _ := t.in.Named(resource.ResourceQuota, budget.QuotaName).(*corev1.ResourceQuota)
	return budget.IfFrom(t.name, quota)
}

// share asks for a quota with the namespace's grant, and waits until the API server enforces that.
func (t tenancy) share(caps corev1.ResourceList, limits config.Limits, ledger *budget.Ledger, entry budget.Entry) {
	existing := t.existingQuota()
	hard := budget.Hard(entry.Grant, existing, caps, ledger.Over)
	quota := t.ownQuota(caps, hard)
	if existing != nil && resource.SameQuantities(merge(existing.Spec.Hard, hard), quota.Spec.Hard) &&
		existing.Annotations[labels.Budget] == quota.Annotations[labels.Budget] {
		t.Routine = resource.RefTo(resource.ResourceQuota, existing)
	}
	if entry.Joining || !resource.SameQuantities(ledger.Budget, limits.Budget) || budget.Exceeds(entry.Grant, caps) {
		t.await("the budget of tenant %s is being shared out", t.name)
	} else {
		t.awaitEnforced(hard)
	}
	if len(ledger.Over) > 0 {
		t.Warn(model.OverBudget, "tenant %s uses more %s than its budget, so its namespaces get no more; nothing is "+
			"evicted; scale something down, or raise the budget", t.name, quote.Join(ledger.Over, ", "))
	}
}

// awaitEnforced waits until the quota's status has the budget's part of it.
func (t tenancy) awaitEnforced(budgeted corev1.ResourceList) {
	existing := t.existingQuota()
	if existing == nil || !budget.Has(existing.Status.Hard, budgeted) {
		t.await("the API server does not yet enforce this namespace's share of the budget of tenant %s; if that lasts, "+
			"check that the quota controller of kube-controller-manager is running", t.name)
	}
}

func (t tenancy) await(format string, args ...any) {
	t.WithholdAccess, t.WithholdFenced = true, true
	t.Await(model.QuotaPending, format, args...)
}

// shutOut asks for the quota of a namespace that is past maxNamespaces.
func (t tenancy) shutOut(caps corev1.ResourceList, limits config.Limits) {
	zero, nothing := apiresource.MustParse("0"), corev1.ResourceList{}
	for key := range limits.Budget {
		nothing[key] = zero
	}
	t.ownQuota(merge(caps, corev1.ResourceList{corev1.ResourcePods: zero}), nothing)
	t.Fail(model.OverNamespaceLimit, "tenant %s had reached its maxNamespaces of %d when this namespace joined, so it "+
		"gets no pods and no access; delete another, or raise maxNamespaces", t.name, *limits.MaxNamespaces)
	if limits.Budget != nil {
		t.awaitEnforced(nothing)
	}
}

// ownQuota asks for a quota with the profile's keys and the budget's, unless there is none of either.
func (t tenancy) ownQuota(caps, budgeted corev1.ResourceList) *corev1.ResourceQuota {
	quota := &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: budget.QuotaName}, Spec: corev1.ResourceQuotaSpec{Hard: caps},
	}
	if len(budgeted) > 0 {
		quota.Spec.Hard = merge(caps, budgeted)
		quota.Annotations = map[string]string{labels.Budget: quote.Join(budget.Keys(budgeted), " ")}
	}
	if len(quota.Spec.Hard) > 0 {
		t.Own(resource.ResourceQuota, quota)
	}
	return quota
}

func merge(base, over corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}
