package budget

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// member is an entry of the ledger in the making, with what is known of its namespace.
type member struct {
	Entry
	// namespace is nil if it is gone, or no longer the tenant's. quota is nil if it has none from the tenant.
	namespace *corev1.Namespace
	quota     *corev1.ResourceQuota
	activity  Activity
	// limited means that its profile gives it a quota, which has at most caps. untouchable means that none is written now.
	limited, untouchable bool
	caps                 corev1.ResourceList
}

// findMembers gives those that the ledger has, and then the new ones, oldest first.
func (p *planner) findMembers(cfg *config.Reader) {
	present := map[string]*corev1.Namespace{}
	var fresh []*corev1.Namespace
	for _, obj := range p.cluster.List(model.Query{Kind: resource.Namespace, Scope: resource.TenantScope(p.tenant)}) {
		if namespace := obj.(*corev1.Namespace); namespace.Name != p.env.Home && !p.env.Config.Excluded(namespace.Name) {
			if present[namespace.Name] = namespace; p.old.Entry(namespace.Name).Place == "" {
				fresh = append(fresh, namespace)
			}
		}
	}
	slices.SortStableFunc(fresh, func(a, b *corev1.Namespace) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	// One that has left and come back has joined last.
	entries := slices.DeleteFunc(slices.Clone(p.old.Entries), func(e Entry) bool {
		return e.Place == "" && present[e.Name] != nil
	})
	for _, namespace := range fresh {
		entry := p.old.Entry(namespace.Name)
		entry.Name = namespace.Name
		entries = append(entries, entry)
	}
	for _, entry := range entries {
		m := &member{
			Entry: entry, namespace: present[entry.Name], quota: QuotaOf(p.cluster, entry.Name, p.tenant),
			activity: p.recent.Activities[entry.Name],
		}
		if p.members = append(p.members, m); m.namespace != nil {
			p.readProfile(m, cfg)
		}
	}
}

// readProfile comes to the same as the tenant feature does, which writes the quota.
func (p *planner) readProfile(m *member, cfg *config.Reader) {
	intent := labels.Parse(m.namespace.Labels, m.namespace.Annotations)
	m.untouchable = intent.Paused || m.namespace.DeletionTimestamp != nil
	if profile := cfg.Profile(p.tenant, intent.Profile); profile.Settings != nil && !feature.ProfileGarbled(intent) {
		m.limited, m.caps = profile.Name != config.AdoptProfile, profile.Quota
		return
	}
	// What came from a profile is frozen, so its share can shrink and not grow.
	if frozen := QuotaIn(p.cluster, m.Name); frozen != nil {
		m.limited, m.caps = true, frozen.Spec.Hard
	} else {
		m.limited = (&feature.Input{Namespace: m.namespace}).WasFenced(labels.FeatureTenant)
	}
}

// seat gives each namespace its place. One that has been served keeps its own, whatever the limit is. One that is
// terminating gets none, since it may never go.
func (p *planner) seat() {
	served := 0
	for _, m := range p.members {
		switch {
		case m.namespace == nil:
			m.Place = ""
		case m.Place == Served || m.Place == "" && !p.old.capped && p.wasServed(m):
			m.Place, served = Served, served+1
		default:
			m.Place = Waiting
		}
	}
	for _, m := range p.members {
		limit := p.limits.MaxNamespaces
		if m.Place == Waiting && (limit == nil || served < *limit && m.namespace.DeletionTimestamp == nil) {
			m.Place, served = Served, served+1
		}
	}
}

// wasServed recognises a namespace that the tenant had before it had a limit, or before its ledger was lost.
func (p *planner) wasServed(m *member) bool {
	if m.quota != nil && limitOf(m.quota.Spec.Hard, corev1.ResourcePods) > 0 {
		return true
	}
	// Under a profile with no quota and no access, only the condition tells.
	ready, _ := resource.Condition(m.namespace, labels.ConditionReady)
	return ready.Status == corev1.ConditionTrue && strings.HasPrefix(ready.Message, Summary(p.tenant)+" ") ||
		slices.ContainsFunc(p.cluster.List(model.Query{Kind: resource.RoleBinding, Scope: m.Name}),
			func(binding resource.Object) bool {
				return resource.RoleBinding.Marked(binding) && resource.Label(binding, labels.Tenant) == p.tenant
			})
}

// Failed reports whether the daemon has said that a namespace is not Ready.
func Failed(namespace *corev1.Namespace) bool {
	ready, _ := resource.Condition(namespace, labels.ConditionReady)
	return ready.Status == corev1.ConditionFalse
}

// Summary is how a Ready condition starts in a tenant's namespace.
func Summary(tenant string) string { return "tenant " + tenant }
