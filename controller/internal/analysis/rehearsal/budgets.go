package rehearsal

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// maxSteps is far more than the writes of a ledger that one sharing out takes.
	maxSteps = 50
	// longWait is longer than anything that a budget waits for.
	longWait = time.Hour
	// moveTime is how long a quota that differs from its grant is taken to be following it.
	moveTime = 10 * time.Second
)

// budgeter does the budget reconciler's work on a world, and the quota controller's.
type budgeter struct {
	*World
	server *server
	// names are the namespaces that are being rehearsed. In any other, only the amounts of a share are written.
	names sets.Set[string]
}

// Limits gives a tenant's, by the revision that it follows.
func (w *World) Limits(tenant string) config.Limits {
	return w.View.For("", tenant).Config.Limits(tenant)
}

// Ledger gives a tenant's, which is empty if it has none.
func (w *World) Ledger(tenant string) *budget.Ledger {
	stored, _ := w.Objects.Get(budget.LedgerOf(w.View.Home, tenant)).(*corev1.ConfigMap)
	return budget.Decode(stored)
}

// Members lists a tenant's namespaces, but for those that hedgerow keeps out of.
func (w *World) Members(tenant string) (names []string) {
	cfg := w.View.For("", tenant).Reader()
	for _, namespace := range w.Objects.List(model.Query{Kind: resource.Namespace, Scope: resource.TenantScope(tenant)}) {
		if !cfg.Excludes(namespace.GetName()) {
			names = append(names, namespace.GetName())
		}
	}
	return names
}

// Caps gives the quota of a namespace's profile.
func (w *World) Caps(name string) corev1.ResourceList {
	tenant, namespace := w.TenantLabel(name), w.Objects.Namespace(name)
	if cfg := w.View.For(name, tenant).Config; cfg != nil && namespace != nil {
		if settings, _, known := cfg.Settings(tenant, namespace.Labels[labels.Profile]); known {
			return settings.Quota
		}
	}
	return nil
}

// Evened returns a fork in which each tenant that has only room to move has moved it. The daemon moves room by demand,
// which no rehearsal knows, so this is no part of any change.
func (w *World) Evened(ctx context.Context) (*World, error) {
	even := w.Fork(w.State.Config, nil)
	b := &budgeter{World: even, server: newServer(even.Objects, w.Assumed)}
	for _, ledger := range w.Objects.All(resource.Ledger) {
		if tenant := resource.Label(ledger, labels.Tenant); w.atRest(tenant) {
			if _, err := b.share(ctx, tenant); err != nil {
				return nil, err
			}
		}
	}
	return even, nil
}

// atRest reports whether a tenant's ledger has its budget and its namespaces, and their quotas follow it.
func (w *World) atRest(tenant string) bool {
	old := w.Ledger(tenant)
	next := old
	step := budget.Plan(w.View.Environment, w.Objects, tenant, budget.Recent{}, w.View.Now.Add(w.waited))
	if change := step.Change; change != nil {
		stored, _ := change.After.(*corev1.ConfigMap)
		next = budget.Decode(stored)
	}
	stays := func(a, b budget.Entry) bool {
		quota, caps := budget.QuotaOf(w.Objects, a.Name, tenant), w.Caps(a.Name)
		follows := a.Grant == nil || quota != nil && (w.View.Now.Sub(a.Changed).Abs() < moveTime ||
			budget.Has(quota.Spec.Hard, budget.Hard(a.Grant, quota, caps, old.Over)))
		return a.Name == b.Name && a.Place == b.Place && !a.Joining && !b.Joining && follows && !budget.Exceeds(a.Grant, caps)
	}
	return resource.SameQuantities(old.Budget, next.Budget) && slices.EqualFunc(old.Entries, next.Entries, stays)
}

// shareAll is share for each tenant that has a limit or a ledger, and has or had one of the namespaces.
func (b *budgeter) shareAll(ctx context.Context) (wrote bool, err error) {
	tenants := sets.New[string]()
	for name := range b.names {
		if tenant := b.TenantLabel(name); !b.Limits(tenant).IsZero() {
			tenants.Insert(tenant)
		}
	}
	for _, ledger := range b.Objects.All(resource.Ledger) {
		tenant := resource.Label(ledger, labels.Tenant)
		if !tenants.Has(tenant) &&
			slices.ContainsFunc(b.Ledger(tenant).Entries, func(e budget.Entry) bool { return b.names.Has(e.Name) }) {
			tenants.Insert(tenant)
		}
	}
	for _, tenant := range sets.List(tenants) {
		changed, err := b.share(ctx, tenant)
		if err != nil {
			return false, err
		}
		wrote = wrote || changed
	}
	return wrote, nil
}

// share writes a tenant's ledger and quotas, and lets time pass, until nothing more would come of either.
func (b *budgeter) share(ctx context.Context, tenant string) (wrote bool, err error) {
	members := b.Members(tenant)
	for _, name := range members {
		wrote = b.enforce(name) || wrote
	}
	for step := range maxSteps {
		next := budget.Plan(b.View.Environment, b.Objects, tenant, budget.Recent{}, b.View.Now.Add(b.waited))
		busy := next.Change != nil
		if busy {
			_, _ = b.Objects.Write(ctx, *next.Change) // A snapshot refuses no ConfigMap.
		}
		if step == 0 && len(b.names) == 0 {
			next.Concerned = members // No other plan brings those that lag up to their grants.
		}
		for _, name := range next.Concerned {
			busy = b.writeQuota(ctx, name) || busy
		}
		if wrote = wrote || busy; !busy && next.Due.IsZero() {
			return wrote, nil
		} else if !busy {
			b.waited += longWait
		}
	}
	return false, fmt.Errorf("the budget of tenant %s does not settle; report this as a bug in hedgerow", tenant)
}

// writeQuota makes that one of a namespace's planned writes, if there is one.
func (b *budgeter) writeQuota(ctx context.Context, name string) bool {
	for _, change := range plan.Answered(ctx, b.View, name, b.server).Changes {
		if change.Kind == resource.ResourceQuota && change.Ref().Name == budget.QuotaName &&
			(change.Routine || b.names.Has(name)) {
			_, _ = b.server.Write(ctx, change) // A snapshot refuses no quota.
			b.enforce(name)
			return true
		}
	}
	return false
}

// enforce gives a quota with a share the status that the quota controller would, and reports whether that is news.
func (b *budgeter) enforce(name string) bool {
	quota := budget.QuotaIn(b.Objects, name)
	if quota == nil || quota.Annotations[labels.Budget] == "" {
		return false
	}
	// A write has no status, so the last one that was seen is with the edit.
	earlier, _ := b.server.edits[resource.RefTo(resource.ResourceQuota, quota)].Before.(*corev1.ResourceQuota)
	if earlier == nil {
		earlier = quota
	}
	counted := sync.OnceValue(func() corev1.ResourceList {
		workloads, assumed := b.server.assumed[name]
		if !assumed {
			workloads = inventory.Workloads(b.Objects, name)
		}
		return b.admission().Namespace(b.Objects, name, workloads).Used(assumed)
	})
	status := corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{}}
	for key := range quota.Spec.Hard {
		used, kept := earlier.Status.Used[key]
		if !kept || b.Offline() {
			used = counted()[key]
		}
		status.Used[key] = used
	}
	if resource.SameQuantities(quota.Status.Hard, status.Hard) && resource.SameQuantities(quota.Status.Used, status.Used) {
		return false
	}
	enforced := *quota
	enforced.Status = status
	b.Objects.Put(resource.ResourceQuota, &enforced)
	return true
}
