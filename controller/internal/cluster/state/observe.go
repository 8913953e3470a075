package state

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Cluster is what Observe looks at.
type Cluster interface {
	model.Cluster
	// Lookup is Get, but fails where it is not known whether the object exists.
	Lookup(ref resource.Ref) (resource.Object, error)
}

// DependsOn reports whether a kind's objects go into the state, so that plans see them only through the environment.
func DependsOn(kind resource.Kind) bool {
	return kind == resource.Config || kind == resource.State || kind == resource.Archive ||
		slices.Contains(addresses.Kinds(), kind)
}

// Observe returns the state after looking at the cluster's addresses and at the signs of its platforms, and says when
// the next departed address expires (zero if none will). resolvers are the daemon's own.
func (s State) Observe(cluster Cluster, resolvers []addresses.Address, now time.Time) (next State, expiry time.Time) {
	s.Addresses, expiry = addresses.Follow(s.Addresses, append(addresses.Discover(cluster), resolvers...), now)
	s.Platform = platform.Detect(s.Platform, func(sign platform.Sign) (metav1.Object, error) {
		if isTenant(cluster, sign.Namespace) {
			return nil, nil
		}
		return cluster.Lookup(sign.Ref)
	})
	return s, expiry
}

// isTenant reports whether a tenant could forge a sign in a namespace. A tenant label on kube-system is ignored.
func isTenant(cluster model.Cluster, name string) bool {
	namespace := cluster.Get(resource.Ref{Kind: resource.Namespace, Name: name})
	return name != metav1.NamespaceSystem && namespace != nil && namespace.GetLabels()[labels.Tenant] != ""
}

// Platforms gives those in force: the config's, or else those that were detected.
func (s State) Platforms() []platform.Name {
	if s.Config != nil && s.Config.Cluster.Platforms != nil {
		return s.Config.Cluster.Platforms
	}
	return s.Platform.Names
}

// With gives the state as if a config applied everywhere. Its Text and Revision stay.
func (s State) With(cfg *config.Config) State {
	s.Config, s.Rollout = cfg, nil
	return s
}

// Environment gives what the namespaces are planned against, for a daemon in the namespace home.
func (s State) Environment(home string) *model.Environment {
	if r := s.Rollout; r != nil {
		candidate := s.With(r.Config).Environment(home)
		if r.Stage >= s.Config.Rollout.Last() {
			return candidate // Everyone has it, so what belongs to no tenant follows.
		}
		inForce := s.With(s.Config).Environment(home)
		inForce.Candidate, inForce.Stage = candidate, r.Stage
		return inForce
	}
	env, names := addresses.Environment(home, s.Config, s.Addresses), s.Platforms()
	env.Former = s.former()
	if env.Platform = s.Platform.Traits(names); env.Platform.ExceptDenies {
		env.Internet = addresses.WithoutExcept(env.Internet)
	}
	if env.Platform.NoDNSService {
		env.DNSUnknown = len(env.DNS) == 0
	}
	// With `platform: none` no sign counts.
	if names == nil || len(names) > 0 {
		env.UnreadSigns = s.Platform.Unread
	}
	return env
}
