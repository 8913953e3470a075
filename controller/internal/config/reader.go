package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Reader is how one plan reads a config. It records each lookup, so that an edit reaches just the namespaces that read
// what it changed. No feature has to declare those, or can forget to.
type Reader struct {
	config  *Config
	home    string
	lookups []Lookup
}

// Lookup is one thing that was read.
type Lookup struct {
	Key LookupKey
	// Differs reports whether two configs answer it differently.
	Differs func(old, next *Config) bool
}

// LookupKey is equal for lookups that have the same answer in any config.
type LookupKey struct{ what, name string }

func lookUp[T any](r *Reader, what, name string, get func(c *Config, name string) T) T {
	return lookUpUnless(r, what, name, get, nil)
}

// lookUpUnless is lookUp with a quick test, which may be nil, that is true only where two configs answer alike.
func lookUpUnless[T any](
	r *Reader, what, name string, get func(c *Config, name string) T, alike func(old, next *Config) bool,
) T {
	key := LookupKey{what, name}
	if !slices.ContainsFunc(r.lookups, func(l Lookup) bool { return l.Key == key }) {
		differs := func(old, next *Config) bool {
			return (alike == nil || !alike(old, next)) && !reflect.DeepEqual(get(old, name), get(next, name))
		}
		r.lookups = append(r.lookups, Lookup{key, differs})
	}
	return get(cmp.Or(r.config, &empty), name)
}

var empty Config

// NewReader reads a config for a daemon in the namespace home. A nil config reads as one with no entries.
func NewReader(c *Config, home string) *Reader { return &Reader{config: c, home: home} }

// Lookups gives what has been read.
func (r *Reader) Lookups() []Lookup { return slices.Clone(r.lookups) }

// Excludes reports whether hedgerow keeps out of a namespace.
func (r *Reader) Excludes(namespace string) bool {
	return namespace == r.home || lookUp(r, "excluded", namespace, (*Config).Excluded)
}

// Lister gives the tenant that lists a namespace, or "".
func (r *Reader) Lister(namespace string) string {
	tenant := lookUp(r, "listed", namespace, func(c *Config, name string) string { return c.Listed[name] })
	if tenant == "" || r.Excludes(namespace) {
		return ""
	}
	return tenant
}

// Tenant gives a tenant's entry, or nil.
func (r *Reader) Tenant(name string) *Tenant {
	return lookUp(r, "tenant", name, func(c *Config, name string) *Tenant { return c.Tenants[name] })
}

// Limits gives a tenant's.
func (r *Reader) Limits(tenant string) Limits { return lookUp(r, "limits", tenant, (*Config).Limits) }

// Profile is what Config.Settings gives. Settings is nil if the profile is unknown.
type Profile struct {
	Name string
	*Settings
}

// Profile gives the profile of a tenant's namespace, whose profile label may be empty.
func (r *Reader) Profile(tenant, label string) Profile {
	return lookUp(r, "profile", tenant+"/"+label, func(c *Config, both string) (p Profile) {
		tenant, label, _ := strings.Cut(both, "/") // No label's value has a slash.
		p.Settings, p.Name, _ = c.Settings(tenant, label)
		return p
	})
}

// Mesh gives a mesh's entry, or nil.
func (r *Reader) Mesh(name string) *Mesh {
	return lookUp(r, "mesh", name, func(c *Config, name string) *Mesh { return c.Meshes[name] })
}

// MeshesIn gives the meshes whose control plane is in a namespace.
func (r *Reader) MeshesIn(namespace string) map[string]*Mesh {
	return lookUp(r, "meshes in", namespace, func(c *Config, namespace string) map[string]*Mesh {
		return c.meshesWith(func(m *Mesh) bool { return m.Namespace == namespace })
	})
}

// MeshesShownBy gives the meshes that name a Kiali object, as namespace/name.
func (r *Reader) MeshesShownBy(kiali string) map[string]*Mesh {
	return lookUp(r, "meshes shown by", kiali, func(c *Config, kiali string) map[string]*Mesh {
		return c.meshesWith(func(m *Mesh) bool { return m.Kiali.Namespace+"/"+m.Kiali.Name == kiali })
	})
}

func (c *Config) meshesWith(keep func(*Mesh) bool) map[string]*Mesh {
	meshes := map[string]*Mesh{}
	for name, mesh := range c.Meshes {
		if keep(mesh) {
			meshes[name] = mesh
		}
	}
	return meshes
}

// Stack gives an entry of messaging, or nil.
func (r *Reader) Stack(name string) *Stack {
	return lookUp(r, "stack", name, func(c *Config, name string) *Stack { return c.Stacks[name] })
}

// Notebooks gives the section of that name.
func (r *Reader) Notebooks() Notebooks {
	return lookUp(r, "notebooks", "", func(c *Config, _ string) Notebooks { return c.Notebooks })
}

// Allowed gives the entries of connections.allow that have an end in a namespace. They are not numbered, so that a new
// entry concerns no other namespace than its own.
func (r *Reader) Allowed(namespace string, labels map[string]string) []Connection {
	return lookUpUnless(r, "allowed", namespace, func(c *Config, _ string) (entries []Connection) {
		for _, entry := range c.Connections.allowAt.find(c.Connections.Allow, labels) {
			entries = append(entries, entry.Connection)
		}
		return entries
	}, func(old, next *Config) bool { return old.Connections.allowAlike(&next.Connections, labels) })
}

// Never gives the entries of connections.never that have an end in a namespace.
func (r *Reader) Never(namespace string, labels map[string]string) []Numbered {
	return lookUp(r, "never", namespace, func(c *Config, _ string) []Numbered {
		return c.Connections.neverAt.find(c.Connections.Never, labels)
	})
}

// Backstop gives cluster.backstop.
func (r *Reader) Backstop() bool {
	return lookUp(r, "backstop", "", func(c *Config, _ string) bool { return c.Cluster.Backstop })
}

// ProfileNames lists the profiles, sorted.
func (r *Reader) ProfileNames() []string {
	return lookUp(r, "profiles", "", func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Profiles)) })
}

// MeshNames lists the meshes, sorted.
func (r *Reader) MeshNames() []string {
	return lookUp(r, "meshes", "", func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Meshes)) })
}

// StackNames lists the entries of messaging, sorted.
func (r *Reader) StackNames() []string {
	return lookUp(r, "stacks", "", func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Stacks)) })
}
