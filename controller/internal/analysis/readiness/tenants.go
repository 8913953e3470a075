package readiness

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/budget"
)

// Tenant is how one stands against its limits.
type Tenant struct {
	Name          string
	MaxNamespaces *int
	// Namespaces are all that it has, and Waiting those of them that are past MaxNamespaces.
	Namespaces, Waiting []string
	Totals              []budget.Total
}

// tenants describes each that has a limit or, if some namespaces were asked for, each of those namespaces' that has.
func tenants(w *rehearsal.World, namespaces []string, asked bool) (limited []Tenant) {
	names := sets.New[string]()
	for _, namespace := range namespaces {
		names.Insert(w.TenantLabel(namespace))
	}
	if !asked {
		for _, cfg := range w.Configs() {
			names = names.Union(sets.KeySet(cfg.Tenants))
		}
	}
	for _, name := range sets.List(names) {
		limits := w.Limits(name)
		if limits.IsZero() {
			continue
		}
		t, ledger := Tenant{Name: name, MaxNamespaces: limits.MaxNamespaces, Namespaces: w.Members(name)}, w.Ledger(name)
		for _, namespace := range t.Namespaces {
			if ledger.Entry(namespace).Place == budget.Waiting {
				t.Waiting = append(t.Waiting, namespace)
			}
		}
		t.Totals = budget.Totals(w.Objects, name, limits.Budget)
		limited = append(limited, t)
	}
	return limited
}
