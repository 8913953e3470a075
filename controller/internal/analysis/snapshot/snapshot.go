// Package snapshot holds a cluster's objects in memory, for whoever plans without the daemon's caches.
package snapshot

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Snapshot is a model.Cluster. It may be read concurrently, but not while it is changed.
type Snapshot struct {
	// base, in a fork, has whatever objects does not mention. There a nil object is one that was removed.
	base model.WholeCluster
	// objects has them by name. Only a cluster-scoped kind has other scopes than its namespaces, so names are unique.
	objects map[scope]map[string]resource.Object
	// unserved holds the optional kinds that the cluster lacks.
	unserved []resource.Kind
	// refused holds the signs of platforms, and the Dispensable kinds, that may not be read, each with the refusal.
	refused map[resource.Ref]error
}

type scope struct {
	kind resource.Kind
	key  string
}

// Lister is kube.Client.List.
type Lister func(context.Context, model.Read) ([]resource.Object, error)

// New returns an empty snapshot.
func New() *Snapshot {
	return &Snapshot{objects: map[scope]map[string]resource.Object{}, refused: map[resource.Ref]error{}}
}

// Fork returns a copy that costs only what is changed in it. The original must not change while the copy is in use.
func (s *Snapshot) Fork() *Snapshot {
	fork := Over(s)
	fork.refused = s.refused
	return fork
}

// Over returns a snapshot that shows the objects of base until they are changed in it. It never changes base.
func Over(base model.WholeCluster) *Snapshot {
	s := New()
	s.base = base
	return s
}

// Load lists every kind that the daemon watches as a whole, and finds the signs of platforms.
func Load(ctx context.Context, list Lister) (*Snapshot, error) {
	refs := slices.DeleteFunc(platform.SignRefs(), func(ref resource.Ref) bool { return !unlisted(ref.Kind) })
	for _, kind := range slices.DeleteFunc(all.Features.Kinds(nil), unlisted) {
		refs = append(refs, resource.Ref{Kind: kind})
	}
	return LoadOnly(ctx, list, refs...)
}

func unlisted(kind resource.Kind) bool {
	watch := kind.Info().Watch
	return watch == resource.Never || watch == resource.WhenNamed || kind == resource.Definition
}

// LoadOnly lists whole kinds, or signs by name, concurrently. The lists are not of one instant, but none is older than
// the call. It returns all of them or an error, since an answer from a part would be wrong. But it goes on without the
// Dispensable kinds and the signs that may not be read: the daemon has saved what it found of the signs.
func LoadOnly(ctx context.Context, list Lister, refs ...resource.Ref) (*Snapshot, error) {
	s := New()
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, ref := range refs {
		group.Go(func() error {
			objects, err := list(ctx, model.ReadOf(ref))
			mu.Lock()
			defer mu.Unlock()
			switch {
			case errors.Is(err, model.ErrNotServed):
				s.Withdraw(ref.Kind)
			case apierrors.IsForbidden(err) && (ref.Name != "" || ref.Kind.Info().Dispensable):
				s.refused[ref] = err
			case err != nil:
				return err
			}
			for _, obj := range objects {
				s.Put(ref.Kind, obj)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s, nil
}

// Withdraw makes an optional kind one that the cluster lacks.
func (s *Snapshot) Withdraw(kind resource.Kind) { s.unserved = append(s.unserved, kind) }

// Served implements model.Cluster.
func (s *Snapshot) Served(kind resource.Kind) error {
	if slices.Contains(s.unserved, kind) {
		return model.ErrNotServed
	}
	if s.base != nil {
		return s.base.Served(kind)
	}
	return s.refused[resource.Ref{Kind: kind}]
}

// Put adds an object, or replaces the one of the same name. The object must not be changed afterwards.
func (s *Snapshot) Put(kind resource.Kind, obj resource.Object) {
	ref := resource.RefTo(kind, obj)
	s.Remove(ref) // A Namespace's scopes can change.
	for _, key := range kind.Scopes(obj) {
		s.set(scope{kind, key}, ref.Name, obj)
	}
}

func (s *Snapshot) set(in scope, name string, obj resource.Object) {
	if s.objects[in] == nil {
		s.objects[in] = map[string]resource.Object{}
	}
	s.objects[in][name] = obj
}

// Remove takes an object away, if it is there.
func (s *Snapshot) Remove(ref resource.Ref) {
	if obj, _ := s.own(ref); obj != nil {
		for _, key := range ref.Kind.Scopes(obj) {
			delete(s.objects[scope{ref.Kind, key}], ref.Name)
		}
	}
	if s.base != nil {
		s.set(scope{ref.Kind, ref.Namespace}, ref.Name, nil)
	}
}

// own is Get without the base.
func (s *Snapshot) own(ref resource.Ref) (obj resource.Object, mentioned bool) {
	obj, mentioned = s.objects[scope{ref.Kind, ref.Namespace}][ref.Name]
	return obj, mentioned
}

// Get returns the object, or nil.
func (s *Snapshot) Get(ref resource.Ref) resource.Object {
	obj, mentioned := s.own(ref)
	if !mentioned && s.base != nil {
		return s.base.Get(ref)
	}
	return obj
}

// Lookup is Get, but fails for a sign that may not be read.
func (s *Snapshot) Lookup(ref resource.Ref) (resource.Object, error) {
	return s.Get(ref), s.refused[ref]
}

// List returns the objects that match, sorted by name.
func (s *Snapshot) List(query model.Query) []resource.Object {
	var found []resource.Object
	if s.base != nil {
		found = s.inherit(query.Kind, s.base.List(query))
	}
	for _, obj := range s.objects[scope{query.Kind, query.Scope}] {
		if obj != nil && query.Matches(obj) {
			found = append(found, obj)
		}
	}
	return resource.SortByName(found)
}

// All returns a kind's objects in every scope, sorted by namespace and name.
func (s *Snapshot) All(kind resource.Kind) []resource.Object {
	var found []resource.Object
	if s.base != nil {
		found = s.inherit(kind, s.base.All(kind))
	}
	for in, objects := range s.objects {
		if in.kind != kind {
			continue
		}
		for _, obj := range objects {
			if obj != nil && obj.GetNamespace() == in.key {
				found = append(found, obj)
			}
		}
	}
	return resource.SortByName(found)
}

// inherit keeps those of the base's objects that the fork has neither replaced nor removed.
func (s *Snapshot) inherit(kind resource.Kind, objects []resource.Object) []resource.Object {
	return slices.DeleteFunc(objects, func(obj resource.Object) bool {
		_, mentioned := s.own(resource.RefTo(kind, obj))
		return mentioned
	})
}

// Pristine reports whether no object is hedgerow's.
func (s *Snapshot) Pristine() bool { return all.Features.Pristine(nil, s.All) }

// Namespace returns the namespace of that name, or nil.
func (s *Snapshot) Namespace(name string) *corev1.Namespace {
	namespace, _ := s.Get(resource.Ref{Kind: resource.Namespace, Name: name}).(*corev1.Namespace)
	return namespace
}

// As gives objects their Go type, which all of them must have.
func As[T resource.Object](objects []resource.Object) []T {
	typed := make([]T, len(objects))
	for i, obj := range objects {
		typed[i] = obj.(T)
	}
	return typed
}

// Names gives the objects' names.
func Names(objects []resource.Object) []string {
	names := make([]string, len(objects))
	for i, obj := range objects {
		names[i] = obj.GetName()
	}
	return names
}
