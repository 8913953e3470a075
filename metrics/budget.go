package metrics

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

// Budget says how a tenant stands in one resource, in cores, bytes or objects.
type Budget struct {
	// Resource is a key of a ResourceQuota.
	Resource              string
	Budget, Granted, Used float64
}

type budgets struct {
	budget, granted, used *prometheus.GaugeVec

	mu sync.Mutex
	// shown has the resources for which each tenant has series.
	shown map[string]map[string]bool
}

func newBudgets(f factory) *budgets {
	gauge := func(name, help string) *prometheus.GaugeVec { return f.gauge(name, help, "tenant", "resource") }
	return &budgets{
		budget:  gauge("hedgerow_tenant_budget", "A tenant's budget, in cores, bytes or objects."),
		granted: gauge("hedgerow_tenant_budget_granted", "The sum of the quotas of a tenant with a budget."),
		used:    gauge("hedgerow_tenant_budget_used", "What a tenant with a budget uses, as its quotas count it."),
		shown:   map[string]map[string]bool{},
	}
}

// SetBudget replaces a tenant's series. With no budgets it has none.
func (m *Metrics) SetBudget(tenant string, all []Budget) {
	b, tenant, shown := m.budgets, text(tenant), map[string]bool{}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, one := range all {
		name := text(one.Resource)
		shown[name] = true
		b.budget.WithLabelValues(tenant, name).Set(one.Budget)
		b.granted.WithLabelValues(tenant, name).Set(one.Granted)
		b.used.WithLabelValues(tenant, name).Set(one.Used)
	}
	b.show(tenant, shown)
}

// show removes a tenant's series but for those of some resources.
func (b *budgets) show(tenant string, resources map[string]bool) {
	for name := range b.shown[tenant] {
		for _, gauge := range []*prometheus.GaugeVec{b.budget, b.granted, b.used} {
			if !resources[name] {
				gauge.DeleteLabelValues(tenant, name)
			}
		}
	}
	if b.shown[tenant] = resources; len(resources) == 0 {
		delete(b.shown, tenant)
	}
}

func (b *budgets) reset() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for tenant := range b.shown {
		b.show(tenant, nil)
	}
}
