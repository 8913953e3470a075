package feature

import (
	"maps"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Set is the features that a daemon or a command runs with. It never changes.
type Set struct {
	// List is in order of precedence: where two features want the same label, the earlier has it.
	List []Feature
	// Walls and ReadsLabels are those of all the features.
	Walls       netpol.Walls
	ReadsLabels []string

	kinds  []resource.Kind
	byName map[labels.Feature]Feature
}

// NewSet returns the set of the features.
func NewSet(list ...Feature) *Set {
	s := &Set{List: list, Walls: netpol.Walls{}, byName: map[labels.Feature]Feature{}}
	s.kinds = append(resource.Core(), tier.Kinds()...)
	for _, feature := range list {
		info := feature.Info()
		s.byName[info.Name] = feature
		s.kinds = append(s.kinds, info.Kinds...)
		s.ReadsLabels = append(append(s.ReadsLabels, info.Label), info.ReadsLabels...)
		maps.Copy(s.Walls, info.Walls)
	}
	s.kinds = append(s.kinds, resource.Unwatched()...)
	return s
}

// Get gives the feature of that name, or nil.
func (s *Set) Get(name labels.Feature) Feature { return s.byName[name] }

// Primary gives the first feature, whose walls are the namespace's own. Others' policies are compared with those walls,
// and it owns what is no feature's: the policies of open-until, and the namespaces that the config lists.
func (s *Set) Primary() Info { return s.List[0].Info() }

// Fences reports whether the feature of that name is a Fencer.
func (s *Set) Fences(name labels.Feature) bool {
	_, fences := s.Get(name).(Fencer)
	return fences
}

// Opens reports whether the feature of that name is an Opener.
func (s *Set) Opens(name labels.Feature) bool {
	_, opens := s.Get(name).(Opener)
	return opens
}

// Watches gives what a config, which may be nil, makes the features watch.
func (s *Set) Watches(cfg *config.Config) []resource.Ref {
	var refs []resource.Ref
	for _, feature := range s.List {
		if watcher, ok := feature.(Watcher); ok && cfg != nil {
			refs = append(refs, watcher.Watches(cfg)...)
		}
	}
	return refs
}

// WatchesIn is Watches for each revision of an environment, with its former kinds.
func (s *Set) WatchesIn(env *model.Environment) (refs []resource.Ref) {
	for _, revision := range env.Revisions() {
		refs = append(refs, s.Watches(revision.Config)...)
		for _, kind := range revision.Former {
			refs = append(refs, resource.Ref{Kind: kind})
		}
	}
	return refs
}

// Kinds lists every kind that is read or written under a config, which may be nil. The order is always the same.
func (s *Set) Kinds(cfg *config.Config) []resource.Kind {
	kinds := slices.Clone(s.kinds)
	for _, ref := range s.Watches(cfg) {
		if !slices.Contains(kinds, ref.Kind) {
			kinds = append(kinds, ref.Kind)
		}
	}
	return kinds
}

// OwnedKinds lists the kinds that hedgerow may own objects of in a namespace that follows one revision.
func (s *Set) OwnedKinds(env *model.Environment) []resource.Kind {
	return slices.DeleteFunc(append(s.Kinds(env.Config), env.Former...), func(kind resource.Kind) bool {
		return !kind.Owned() || kind.Info().ClusterScoped
	})
}

// Pristine reports whether none of the objects that list gives is hedgerow's.
func (s *Set) Pristine(cfg *config.Config, list func(resource.Kind) []resource.Object) bool {
	return !slices.ContainsFunc(s.Kinds(cfg), func(kind resource.Kind) bool {
		return kind.Owned() && slices.ContainsFunc(list(kind), resource.Labelled)
	})
}
