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

// Lookup is one thing that was read. The daemon keeps a dozen for each namespace, so it is small.
type Lookup struct {
	Key LookupKey
	// labels are those of the namespace that the key names, where the answer depends on them.
	labels map[string]string
}

// LookupKey is equal for lookups that have the same answer in any config.
type LookupKey struct {
	differs *func(old, next *Config, l Lookup) bool
	name    string
}

// Differs reports whether two configs answer the lookup differently.
func (l Lookup) Differs(old, next *Config) bool { return (*l.Key.differs)(old, next, l) }

// question is one way to read a config.
type question[T any] struct {
	get     func(c *Config, name string, labels map[string]string) T
	differs func(old, next *Config, l Lookup) bool
}

// byLabels returns a question about a namespace. alike, unless nil, is a quick test that is true only where two configs
// answer alike.
func byLabels[T any](
	get func(c *Config, name string, labels map[string]string) T,
	alike func(old, next *Config, labels map[string]string) bool,
) *question[T] {
	return &question[T]{get: get, differs: func(old, next *Config, l Lookup) bool {
		return (alike == nil || !alike(old, next, l.labels)) &&
			!reflect.DeepEqual(get(old, l.Key.name, l.labels), get(next, l.Key.name, l.labels))
	}}
}

func byName[T any](get func(c *Config, name string) T) *question[T] {
	return byLabels(func(c *Config, name string, _ map[string]string) T { return get(c, name) }, nil)
}

func (q *question[T]) ask(r *Reader, name string, labels map[string]string) T {
	key := LookupKey{&q.differs, name}
	if !slices.ContainsFunc(r.lookups, func(l Lookup) bool { return l.Key == key }) {
		r.lookups = append(r.lookups, Lookup{key, labels})
	}
	return q.get(cmp.Or(r.config, &empty), name, labels)
}

// The questions. The methods of Reader describe them.
var (
	askExcluded = byName((*Config).Excluded)
	askLister   = byName(func(c *Config, namespace string) string { return c.Listed[namespace] })
	askTenant   = byName(func(c *Config, name string) *Tenant { return c.Tenants[name] })
	askLimits   = byName((*Config).Limits)
	askProfile  = byName(func(c *Config, both string) (p Profile) {
		tenant, label, _ := strings.Cut(both, "/") // No label's value has a slash.
		p.Settings, p.Name, _ = c.Settings(tenant, label)
		return p
	})
	askMesh     = byName(func(c *Config, name string) *Mesh { return c.Meshes[name] })
	askMeshesIn = byName(func(c *Config, namespace string) map[string]*Mesh {
		return c.meshesWith(func(m *Mesh) bool { return m.Namespace == namespace })
	})
	askMeshesShownBy = byName(func(c *Config, kiali string) map[string]*Mesh {
		return c.meshesWith(func(m *Mesh) bool { return m.Kiali.Namespace+"/"+m.Kiali.Name == kiali })
	})
	askStack     = byName(func(c *Config, name string) *Stack { return c.Stacks[name] })
	askNotebooks = byName(func(c *Config, _ string) Notebooks { return c.Notebooks })
	askAllowed   = byLabels(func(c *Config, _ string, labels map[string]string) (entries []Connection) {
		for _, entry := range c.Connections.allowAt.find(c.Connections.Allow, labels) {
			entries = append(entries, entry.Connection)
		}
		return entries
	}, func(old, next *Config, labels map[string]string) bool {
		return old.Connections.allowAlike(&next.Connections, labels)
	})
	askNever = byLabels(func(c *Config, _ string, labels map[string]string) []Numbered {
		return c.Connections.neverAt.find(c.Connections.Never, labels)
	}, nil)
	askBackstop     = byName(func(c *Config, _ string) bool { return c.Cluster.Backstop })
	askProfileNames = byName(func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Profiles)) })
	askMeshNames    = byName(func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Meshes)) })
	askStackNames   = byName(func(c *Config, _ string) []string { return slices.Sorted(maps.Keys(c.Stacks)) })
)

var empty Config

// NewReader reads a config for a daemon in the namespace home. A nil config reads as one with no entries.
func NewReader(c *Config, home string) *Reader { return &Reader{config: c, home: home} }

// Lookups gives what has been read.
func (r *Reader) Lookups() []Lookup { return slices.Clone(r.lookups) }

// Excludes reports whether hedgerow keeps out of a namespace.
func (r *Reader) Excludes(namespace string) bool {
	return namespace == r.home || askExcluded.ask(r, namespace, nil)
}

// Lister gives the tenant that lists a namespace, or "".
func (r *Reader) Lister(namespace string) string {
	tenant := askLister.ask(r, namespace, nil)
	if tenant == "" || r.Excludes(namespace) {
		return ""
	}
	return tenant
}

// Tenant gives a tenant's entry, or nil.
func (r *Reader) Tenant(name string) *Tenant { return askTenant.ask(r, name, nil) }

// Limits gives a tenant's.
func (r *Reader) Limits(tenant string) Limits { return askLimits.ask(r, tenant, nil) }

// Profile is what Config.Settings gives. Settings is nil if the profile is unknown.
type Profile struct {
	Name string
	*Settings
}

// Profile gives the profile of a tenant's namespace, whose profile label may be empty.
func (r *Reader) Profile(tenant, label string) Profile {
	return askProfile.ask(r, tenant+"/"+label, nil)
}

// Mesh gives a mesh's entry, or nil.
func (r *Reader) Mesh(name string) *Mesh { return askMesh.ask(r, name, nil) }

// MeshesIn gives the meshes whose control plane is in a namespace.
func (r *Reader) MeshesIn(namespace string) map[string]*Mesh {
	return askMeshesIn.ask(r, namespace, nil)
}

// MeshesShownBy gives the meshes that name a Kiali object, as namespace/name.
func (r *Reader) MeshesShownBy(kiali string) map[string]*Mesh {
	return askMeshesShownBy.ask(r, kiali, nil)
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
func (r *Reader) Stack(name string) *Stack { return askStack.ask(r, name, nil) }

// Notebooks gives the section of that name.
func (r *Reader) Notebooks() Notebooks { return askNotebooks.ask(r, "", nil) }

// Allowed gives the entries of connections.allow that have an end in a namespace. They are not numbered, so that a new
// entry concerns no other namespace than its own.
func (r *Reader) Allowed(namespace string, labels map[string]string) []Connection {
	return askAllowed.ask(r, namespace, labels)
}

// Never gives the entries of connections.never that have an end in a namespace.
func (r *Reader) Never(namespace string, labels map[string]string) []Numbered {
	return askNever.ask(r, namespace, labels)
}

// Backstop gives cluster.backstop.
func (r *Reader) Backstop() bool { return askBackstop.ask(r, "", nil) }

// ProfileNames lists the profiles, sorted.
func (r *Reader) ProfileNames() []string { return askProfileNames.ask(r, "", nil) }

// MeshNames lists the meshes, sorted.
func (r *Reader) MeshNames() []string { return askMeshNames.ask(r, "", nil) }

// StackNames lists the entries of messaging, sorted.
func (r *Reader) StackNames() []string { return askStackNames.ask(r, "", nil) }
