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
	c.Listed = map[string]string{}
	profiles, ids := slices.Sorted(maps.Keys(c.Profiles)), map[string]string{}
	c.Tenants = readNamed(v, "tenant name", func(e entry) *Tenant {
		o := e.object(layerKeys("id", "profile", "namespaces", "access")...)
		own := readLayer(o)
		t := &Tenant{
			ID:         o.get("id").name(labelName("tenant id")),
			Profile:    cmp.Or(o.get("profile").name(labelName("profile name")), DefaultProfile),
			Namespaces: c.readNamespaces(o.get("namespaces"), e.key),
			Access:     readAccess(o.get("access")),
			Ingress:    own.ingress,
			Egress:     own.egress,
			overrides:  own.overrides,
		}
		if other, taken := ids[t.ID]; taken {
			o.get("id").fail("%s is also the id of tenant %s; give each tenant a different id", quoted(t.ID), quoted(other))
		} else if t.ID != "" {
			ids[t.ID] = e.key
		}
		if t.settings = c.Profiles[t.Profile]; t.settings == nil {
			o.get("profile").fail("there is no profile %s%s; define it under profiles",
				quoted(t.Profile), o.hint(t.Profile, profiles))
		} else if t.overridesApply(t.Profile) {
			t.settings = own.apply(c.declared[t.Profile]).withRequests()
		}
		return t
	})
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

// readAccess merges the entries that name the same ClusterRole, because each role has one binding.
func readAccess(v value) []Access {
	byRole := map[string]Access{}
	for _, item := range v.items() {
		o := item.object("clusterRole", "groups", "users", "serviceAccounts")
		role := o.require("clusterRole", "name one such as view, edit or admin").name(roleName())
		groups, users, accounts := o.get("groups").items(), o.get("users").items(), o.get("serviceAccounts").items()
		if len(groups)+len(users)+len(accounts) == 0 && !o.malformed {
			o.fail("gives access to nobody; add groups, users or serviceAccounts, or remove the entry")
		}
		a := byRole[role]
		a.ClusterRole = role
		a.Groups = append(a.Groups, names(groups, subjectName("group name"))...)
		a.Users = append(a.Users, names(users, subjectName("user name"))...)
		for _, account := range accounts {
			name := account.qualifiedName(objectName("ServiceAccount name"), ObjectName{})
			a.ServiceAccounts = append(a.ServiceAccounts, ServiceAccount(name))
		}
		byRole[role] = a
	}
	var all []Access
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		a := byRole[role]
		a.Groups, a.Users = sortedSet(a.Groups), sortedSet(a.Users)
		slices.SortFunc(a.ServiceAccounts, func(x, y ServiceAccount) int {
			return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
		})
		a.ServiceAccounts = slices.Compact(a.ServiceAccounts)
		all = append(all, a)
	}
	return all
}
