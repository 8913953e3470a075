package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Access binds a ClusterRole in each of a tenant's namespaces.
type Access struct {
	ClusterRole     string           `yaml:"clusterRole"`
	Groups          []string         `yaml:"groups,omitempty"`
	Users           []string         `yaml:"users,omitempty"`
	ServiceAccounts []ServiceAccount `yaml:"serviceAccounts,omitempty"`
}

// ServiceAccount names a subject. An empty Namespace means the namespace of the binding.
type ServiceAccount ObjectName

// Filled gives a profile's entry with its placeholders filled in.
func (a Access) Filled(tenant, namespace string) Access {
	filled := Access{ClusterRole: a.ClusterRole}
	for _, group := range a.Groups {
		filled.Groups = append(filled.Groups, Fill(group, tenant, namespace))
	}
	for _, user := range a.Users {
		filled.Users = append(filled.Users, Fill(user, tenant, namespace))
	}
	for _, account := range a.ServiceAccounts {
		filled.ServiceAccounts = append(filled.ServiceAccounts,
			ServiceAccount{Namespace: Fill(account.Namespace, tenant, namespace), Name: Fill(account.Name, tenant, namespace)})
	}
	return filled
}

// readAccess reads a tenant's list or, with placeholders, a profile's.
func readAccess(v value, placeholders bool) []Access {
	namespace, name := namespaceName(), objectName("ServiceAccount name")
	if placeholders {
		namespace, name = namespace.filled(), name.filled()
	}
	var all []Access
	for _, item := range v.items() {
		o := item.object("clusterRole", "groups", "users", "serviceAccounts")
		role := o.require("clusterRole", "name one such as view, edit or admin")
		groups, users, accounts := o.get("groups").items(), o.get("users").items(), o.get("serviceAccounts").items()
		if len(groups)+len(users)+len(accounts) == 0 && !o.malformed {
			o.fail("gives access to nobody; add groups, users or serviceAccounts, or remove the entry")
		}
		a := Access{ClusterRole: role.name(roleName())}
		if placeholders {
			if strings.Contains(a.ClusterRole, "${") {
				role.fail("nothing is filled in here, since the daemon may bind only the roles that are named; name one")
			}
			unknown := func(subject value) bool { return !subject.checkPlaceholders() }
			groups, users, accounts = slices.DeleteFunc(groups, unknown), slices.DeleteFunc(users, unknown),
				slices.DeleteFunc(accounts, unknown)
		}
		a.Groups, a.Users = names(groups, subjectName("group name")), names(users, subjectName("user name"))
		for _, account := range accounts {
			a.ServiceAccounts = append(a.ServiceAccounts, ServiceAccount(account.qualifiedName(namespace, name, "")))
		}
		all = append(all, a)
	}
	return mergeAccess(all)
}

// mergeAccess joins the entries that name the same ClusterRole, because each role has one binding.
func mergeAccess(entries []Access) []Access {
	byRole := map[string]Access{}
	for _, entry := range entries {
		a := byRole[entry.ClusterRole]
		byRole[entry.ClusterRole] = Access{
			ClusterRole: entry.ClusterRole, Groups: append(a.Groups, entry.Groups...), Users: append(a.Users, entry.Users...),
			ServiceAccounts: append(a.ServiceAccounts, entry.ServiceAccounts...),
		}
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

// countSubjects is the cost of inheriting access; see maxInherited.
func countSubjects(entries []Access) (n int) {
	for _, a := range entries {
		n += len(a.Groups) + len(a.Users) + len(a.ServiceAccounts)
	}
	return n
}
