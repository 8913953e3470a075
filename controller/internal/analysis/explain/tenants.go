package explain

import (
	"context"
	"slices"

	"k8s.io/pod-security-admission/api"

	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// TenantGraph says who reaches whom among all tenants. inspect.TenantMap describes the fields.
type TenantGraph struct {
	*audit.Report
	Caveats []Caveat
	Notes   []string
}

// TenantMap judges the policies of every namespace, for all the pods that could exist.
func TenantMap(ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal) (*TenantGraph, error) {
	w, err := openAll(ctx, source, proposed)
	if err != nil {
		return nil, err
	}
	report, err := audit.Tenants(ctx, w)
	if err != nil {
		return nil, err
	}
	var all, tenants []string
	for _, namespace := range report.Namespaces {
		if all = append(all, namespace.Name); namespace.Tenant != "" {
			tenants = append(tenants, namespace.Name)
		}
	}
	return &TenantGraph{Report: report, Notes: w.Notes(), Caveats: slices.Concat(
		enforcementCaveats(w, tenants), caveats(w, all, report.HostNetworked),
		TierCaveats(w, all, tierRules(w, all)), PluginCaveats(w, all, nil),
	)}, nil
}

// tierRules lists those that are about some of the namespaces, since each may decide for a pod that could exist.
func tierRules(w *rehearsal.World, namespaces []string) (rules []reach.TierRule) {
	network := w.Network()
	for _, name := range namespaces {
		for _, r := range network.TierRulesIn(name) {
			rules = append(rules, r.TierRule)
		}
	}
	return rules
}

// enforcementCaveats gives the ways round all policies at once.
func enforcementCaveats(w *rehearsal.World, tenants []string) (caveats []Caveat) {
	if !w.Traits().Enforces {
		caveats = append(caveats, Caveat{pluginDiffers,
			"nothing shows that the network plugin enforces NetworkPolicies; hedgerow doctor --probe tests that"})
	}
	lax := slices.DeleteFunc(slices.Clone(tenants), func(name string) bool {
		level := api.Level(w.Objects.Namespace(name).Labels[api.EnforceLevelLabel])
		return level == api.LevelBaseline || level == api.LevelRestricted
	})
	return append(caveats, about(lax, "HostNetwork", "a pod on the host's network passes the walls, and no "+
		api.EnforceLevelLabel+" label forbids one in %s")...)
}
