package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
)

// Settings returns what a namespace with these tenant and profile labels gets, and the name of its profile. The
// tenant need not be in the config, and profileLabel may be empty. ok is false when there is no such profile.
//
// Parse checks a tenant's overrides against its own profile only. Where the label picks another, and a default
// request then exceeds its limit, the request is lowered to the limit.
func (c *Config) Settings(tenant, profileLabel string) (s *Settings, profileName string, ok bool) {
	t := c.Tenants[tenant]
	if t != nil && (profileLabel == "" || profileLabel == t.Profile) {
		return t.settings, t.Profile, true
	}
	profileName = cmp.Or(profileLabel, DefaultProfile)
	s, ok = c.Profiles[profileName]
	if ok && t != nil && t.overridesApply(profileName) {
		s = t.overrides.over(c.declared[profileName]).withRequests()
	}
	return s, profileName, ok
}

// overridesApply reports whether the tenant changes anything in a profile.
func (t *Tenant) overridesApply(profile string) bool {
	return profile != AdoptProfile && !reflect.ValueOf(t.overrides).IsZero()
}

func (c *Config) readTenants(v value) {
	c.Listed, c.Tenants = map[string]string{}, map[string]*Tenant{}
	entries := v.entries()
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.key == AnyTenant }); i >= 0 {
		o := entries[i].object("maxNamespaces", "budget")
		c.anyTenant = readLimits(o, Limits{})
		o.get("budget").checkBudget(c.anyTenant.Budget, DefaultProfile, c.Profiles[DefaultProfile])
		entries = slices.Delete(entries, i, i+1)
	}
	profiles, ids := slices.Sorted(maps.Keys(c.Profiles)), map[string]string{}
	for _, e := range entries {
		labelName("tenant name").check(e.value, e.key)
		o := e.object(layerKeys("id", "profile", "namespaces", "access", "maxNamespaces", "budget")...)
		t := c.readTenant(o, e.key, profiles)
		if other, taken := ids[t.ID]; taken {
			o.get("id").fail("%s is also the id of tenant %s; give each tenant a different id", quoted(t.ID), quoted(other))
		} else if t.ID != "" {
			ids[t.ID] = e.key
		}
		c.Tenants[e.key] = t
	}
}

func (c *Config) readTenant(o object, name string, profiles []string) *Tenant {
	own := readLayer(o)
	t := &Tenant{
		ID:         o.get("id").name(labelName("tenant id")),
		Profile:    cmp.Or(o.get("profile").name(labelName("profile name")), DefaultProfile),
		Namespaces: c.readNamespaces(o.get("namespaces"), name),
		Access:     readAccess(o.get("access"), false),
		Ingress:    own.ingress,
		Egress:     own.egress,
		Limits:     readLimits(o, c.anyTenant),
		overrides:  own.overrides,
	}
	if t.settings = c.Profiles[t.Profile]; t.settings == nil {
		o.get("profile").fail("there is no profile %s%s; define it under profiles",
			quoted(t.Profile), o.hint(t.Profile, profiles))
	} else if t.overridesApply(t.Profile) {
		t.settings = own.apply(c.declared[t.Profile]).withRequests()
	}
	if budget := o.get("budget"); budget.present() || t.settings != c.Profiles[DefaultProfile] {
		budget.checkBudget(t.Limits.Budget, t.Profile, t.settings)
	}
	if most := t.Limits.MaxNamespaces; most != nil && len(t.Namespaces) > *most {
		o.get("namespaces").fail("lists %d namespaces, and maxNamespaces allows %d; list fewer, or raise it for this tenant",
			len(t.Namespaces), *most)
	}
	return t
}

func (c *Config) readNamespaces(v value, tenant string) []string {
	var all []string
	for _, item := range v.items() {
		name := item.name(namespaceName())
		switch owner, taken := c.Listed[name]; {
		case name == "" || taken && owner == tenant:
		case taken:
			item.fail("%s is also listed by tenant %s; a namespace can have only one tenant, so remove it from one",
				quoted(name), quoted(owner))
		case c.Excluded(name):
			item.fail("%s is excluded by cluster.exclude; remove it here, or change that list", quoted(name))
		default:
			c.Listed[name] = tenant
			all = append(all, name)
		}
	}
	return all
}
