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

// fitResources raises default limits and quotas until no next pod or claim is refused that a config could let in.
func (l *learner) fitResources(ctx context.Context) error {
	settings, names := map[string]setting{}, l.outcome.Shown()
	for {
		raised := l.raises(names, settings)
		if len(raised) == 0 {
			return nil
		}
		for _, s := range raised {
			// A tenant's entry goes over the profiles of all its namespaces, and must take nothing from any of them.
			for _, namespace := range l.namespacesOf(s.tenant) {
				if names.Insert(namespace.GetName()); s.Amount.Cmp(l.amountIn(namespace, s.Path)) < 0 {
					s.Amount = l.amountIn(namespace, s.Path)
				}
			}
			if known, set := settings[s.key()]; !set || known.Amount.Cmp(s.Amount) < 0 {
				settings[s.key()] = s
			}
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

// raises gives the fixes that go beyond the settings so far. Default limits come alone, since quotas count them.
func (l *learner) raises(names sets.Set[string], settings map[string]setting) []setting {
	var limits, quotas []setting
	refusals, _ := l.outcome.TryNextPods(names)
	for _, name := range slices.Sorted(maps.Keys(refusals)) {
		for _, refusal := range refusals[name] {
			tenant := l.tenantOf(name)
			if refusal.Fix == nil || tenant == "" {
				continue
			}
			s := setting{*refusal.Fix, tenant}
			s.Evidence = name + ": " + s.Evidence
			switch known, set := settings[s.key()]; {
			case set && known.Amount.Cmp(s.Amount) >= 0: // It had no effect, as in a namespace that is paused.
			case s.Path[0] == "quota":
				quotas = append(quotas, s)
			default:
				limits = append(limits, s)
			}
		}
	}
	if limits != nil {
		return limits
	}
	return quotas
}

func (l *learner) tenantOf(namespace string) string {
	return l.unlearned.World().Objects.Namespace(namespace).Labels[labels.Tenant]
}

func (l *learner) namespacesOf(tenant string) []resource.Object {
	return l.unlearned.World().Objects.List(model.Query{Kind: resource.Namespace, Scope: resource.TenantScope(tenant)})
}

// amountIn gives what a namespace has at a path without the additions, or zero.
func (l *learner) amountIn(namespace resource.Object, path []string) apiresource.Quantity {
	own := namespace.GetLabels()
	settings, _, known := l.unlearned.World().State.Config.Settings(own[labels.Tenant], own[labels.Profile])
	if !known {
		return apiresource.Quantity{}
	}
	lists := map[string]corev1.ResourceList{"quota": settings.Quota, "limits": settings.Limits, "requests": settings.Requests}
	return lists[path[len(path)-2]][corev1.ResourceName(path[len(path)-1])]
}
