package plan

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Difference tells which namespaces a change of environment concerns, without planning them. It is for one goroutine.
type Difference struct {
	old, env *model.Environment
	// addresses means that DNS, the API server or the internet is somewhere else, or the platform another.
	addresses bool
	// tenancies remembers the answer for a tenant and a profile, which many namespaces share.
	tenancies map[[2]string]bool
}

// Compare returns the difference between two environments.
func Compare(old, env *model.Environment) *Difference {
	return &Difference{
		old: old, env: env, tenancies: map[[2]string]bool{},
		addresses: differ(old.DNS, env.DNS) || differ(old.APIServer, env.APIServer) || differ(old.Internet, env.Internet) ||
			differ(old.APIEndpoints, env.APIEndpoints) || differ(old.Platform, env.Platform) ||
			differ(old.UnreadSigns, env.UnreadSigns) || old.DNSUnknown != env.DNSUnknown,
	}
}

// None reports whether the two are the same.
func (d *Difference) None() bool { return d.old.Config == d.env.Config && !d.addresses }

// Affects reports whether the namespace's plan may have changed. It errs towards yes.
func (d *Difference) Affects(namespace *corev1.Namespace) bool {
	old, cfg, name := d.old.Config, d.env.Config, namespace.Name
	if old == nil || cfg == nil || d.old.Excludes(name) != d.env.Excludes(name) || old.Listed[name] != cfg.Listed[name] {
		return true
	}
	intent := labels.Parse(namespace.Labels, namespace.Annotations)
	return d.addresses && (len(intent.Features()) > 0 || namespace.Annotations[labels.Applied] != "" ||
		!intent.OpenUntil.IsZero()) ||
		intent.Tenant != "" && d.affectsTenant(intent) ||
		entryDiffers(intent.Mesh, old.Meshes, cfg.Meshes) ||
		entryDiffers(namespace.Labels[labels.MemberOf], old.Meshes, cfg.Meshes) ||
		differ(hosted(old, name), hosted(cfg, name)) ||
		entryDiffers(intent.Messaging, old.Stacks, cfg.Stacks) ||
		differ(old.Notebooks, cfg.Notebooks) && hasNotebooks(namespace, intent) ||
		intent.Team != "" && differ(old.Cluster.Exclude, cfg.Cluster.Exclude)
}

// hasNotebooks is true also while the fence outlives its label, since the notebooks' own policies follow the config.
func hasNotebooks(namespace *corev1.Namespace, intent labels.Intent) bool {
	applied, _ := model.ParseApplied(namespace) // With one that cannot be read, nothing is written anyway.
	return intent.Notebooks || applied.Has(labels.FeatureNotebooks)
}

func (d *Difference) affectsTenant(intent labels.Intent) bool {
	key := [2]string{intent.Tenant, intent.Profile}
	affected, known := d.tenancies[key]
	if !known {
		old, cfg := d.old.Config, d.env.Config
		before, _, _ := old.Settings(intent.Tenant, intent.Profile)
		after, _, _ := cfg.Settings(intent.Tenant, intent.Profile)
		affected = differ(before, after) || differ(old.Tenants[intent.Tenant], cfg.Tenants[intent.Tenant]) ||
			intent.Profile != "" && unknownAmongOthers(intent.Profile, old.Profiles, cfg.Profiles)
		d.tenancies[key] = affected
	}
	return affected
}

// hosted gives the meshes whose control plane is in a namespace.
func hosted(cfg *config.Config, namespace string) map[string]*config.Mesh {
	meshes := map[string]*config.Mesh{}
	for name, mesh := range cfg.Meshes {
		if mesh.Namespace == namespace {
			meshes[name] = mesh
		}
	}
	return meshes
}

// entryDiffers reports whether what the config has to say to a label's value has changed.
func entryDiffers[T any](name string, old, next map[string]*T) bool {
	return name != "" && (differ(old[name], next[name]) || unknownAmongOthers(name, old, next))
}

// unknownAmongOthers reports whether a name is unknown while the known ones changed, and so the spelling on offer.
func unknownAmongOthers[T any](name string, old, next map[string]*T) bool {
	return next[name] == nil && !slices.Equal(slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(next)))
}

func differ[T any](a, b T) bool { return !reflect.DeepEqual(a, b) }
