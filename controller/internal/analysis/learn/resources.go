package learn

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// A setting is an amount in a tenant's entry.
type setting struct {
	admission.Fix
	tenant string
}

// fitResources raises the amounts in tenants' entries until no next pod or claim is refused that a config could let in.
func (l *learner) fitResources(ctx context.Context) error {
	settings, names := map[string]setting{}, l.outcome.Shown()
	for {
		raised := l.restored(settings)
		if len(raised) == 0 {
			raised = l.raises(names, settings)
		}
		if len(raised) == 0 {
			return nil
		}
		for key, s := range raised {
			// A tenant's entry goes over the profiles of all its namespaces, and must take nothing from any of them.
			for _, namespace := range l.namespacesOf(s.tenant) {
				names.Insert(namespace.GetName())
				if has := l.amountIn(namespace.GetName(), s.Path); s.Amount.Cmp(has) < 0 {
					s.Amount = has
				}
			}
			settings[key] = s
		}
		l.settings = nil
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			s := settings[key]
			l.settings = append(l.settings, edit.Change{
				Path: append([]string{"tenants", s.tenant}, s.Path...), Value: s.Amount.String(), Comment: []string{s.Evidence},
			})
		}
		if err := l.rehearse(ctx); err != nil {
			return err
		}
	}
}

func (s setting) key() string { return s.tenant + " " + strings.Join(s.Path, " ") }

// ofTenant reports whether the setting limits a whole tenant, and not each of its namespaces.
func (s setting) ofTenant() bool { return s.Path[0] == "budget" || s.Path[0] == "maxNamespaces" }

// restored gives the keys that a tenant had from the budget of "*", and has lost by getting one of its own.
func (l *learner) restored(settings map[string]setting) map[string]setting {
	lost := map[string]setting{}
	for _, s := range settings {
		has := l.outcome.World().Limits(s.tenant).Budget
		for key, amount := range l.unlearned.World().Limits(s.tenant).Budget {
			if _, kept := has[key]; !kept {
				fix := admission.Fix{Path: []string{"budget", string(key)}, Amount: amount, Evidence: `as under "*"`}
				lost[setting{fix, s.tenant}.key()] = setting{fix, s.tenant}
			}
		}
	}
	return lost
}

// raises gives the largest fix for each setting, if it goes beyond the config and the additions so far. One that does
// not has no effect, as in a namespace that is paused. Default limits come alone, since quotas count them, and so does
// maxNamespaces, since a budget counts only the namespaces that are served.
func (l *learner) raises(names sets.Set[string], settings map[string]setting) map[string]setting {
	first, quotas := map[string]setting{}, map[string]setting{}
	refusals, _ := l.outcome.TryNextPods(names)
	for _, name := range slices.Sorted(maps.Keys(refusals)) {
		for _, refusal := range refusals[name] {
			tenant := l.tenantOf(name)
			if fix := refusal.Fix; fix == nil || tenant == "" || fix.Amount.Cmp(l.amountIn(name, fix.Path)) <= 0 {
				continue
			}
			s, raised := setting{*refusal.Fix, tenant}, first
			if s.Path[0] == "quota" || s.Path[0] == "budget" {
				raised = quotas
			}
			if !s.ofTenant() {
				s.Evidence = name + ": " + s.Evidence
			}
			if s.exceeds(settings) && s.exceeds(raised) {
				raised[s.key()] = s
			}
		}
	}
	if len(first) > 0 {
		return first
	}
	return quotas
}

func (s setting) exceeds(others map[string]setting) bool {
	other, set := others[s.key()]
	return !set || other.Amount.Cmp(s.Amount) < 0
}

func (l *learner) tenantOf(namespace string) string {
	return l.unlearned.World().TenantLabel(namespace)
}

func (l *learner) namespacesOf(tenant string) []resource.Object {
	return l.unlearned.World().Objects.List(model.Query{Kind: resource.Namespace, Scope: resource.TenantScope(tenant)})
}

// amountIn gives what the config has for a namespace at a path, without the additions, or zero. The tenant's own
// profile stands in for one that is unknown.
func (l *learner) amountIn(namespace string, path []string) apiresource.Quantity {
	w, tenant := l.unlearned.World(), l.tenantOf(namespace)
	settings, _, known := w.State.Config.Settings(tenant, w.Objects.Namespace(namespace).Labels[labels.Profile])
	if !known {
		settings, _, _ = w.State.Config.Settings(tenant, "")
	}
	if len(path) < 2 {
		return apiresource.Quantity{}
	}
	lists := map[string]corev1.ResourceList{
		"quota": settings.Quota, "limits": settings.Limits, "requests": settings.Requests,
	}
	return lists[path[len(path)-2]][corev1.ResourceName(path[len(path)-1])]
}
