// Package store holds the daemon's view of the cluster: an informer for each watched kind, which also shows the
// daemon's own writes before the watch brings them back.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sirupsen/logrus"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

var errLost = errors.New("it can no longer be followed")

// Options configures a Store.
type Options struct {
	// Kinds are watched as their descriptors say. Follow adds to them.
	Kinds []resource.Kind
	// Labels are the keys that plans read. They stay on an object that has too many labels to keep all.
	Labels []string
	// Handle is told of each change, and must not block. When an optional kind can be read, or no longer can, that is
	// told as a change to its Definition.
	Handle func(Event)
	Log    logrus.FieldLogger
}

// Store is a model.Cluster that follows an API server. It is safe for concurrent use.
type Store struct {
	Options
	client  *kube.Client
	trimmer resource.Trimmer
	// changed tells Run that other informers may be needed.
	changed chan struct{}

	mu sync.RWMutex
	// caches is keyed by what each watches: a kind or, for a WhenNamed kind, one object.
	caches   map[resource.Ref]*kindCache
	followed []resource.Ref
	// signs are the signs of platforms that have a watch each.
	signs []resource.Ref
}

// New returns a store that is empty until it runs.
func New(client *kube.Client, options Options) *Store {
	unnamed := func(ref resource.Ref) bool { return ref.Kind.Info().Watch != resource.WhenNamed }
	return &Store{
		Options: options, client: client, trimmer: resource.Trimmer{Labels: options.Labels}, changed: make(chan struct{}, 1),
		caches: map[resource.Ref]*kindCache{}, signs: slices.DeleteFunc(platform.SignRefs(), unnamed),
	}
}

// cache gives the cache that would hold an object, or nil.
func (s *Store) cache(ref resource.Ref) *kindCache {
	if ref.Kind.Info().Watch != resource.WhenNamed {
		ref = resource.Ref{Kind: ref.Kind}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.caches[ref]
}

// Synced returns nil while every kind has been listed and may still be followed, and else what is missing and why. An
// optional kind that cannot be read holds up only the features that need it, and a sign that may not be read holds up
// nothing. An API server that is away is no failure, since another replica would do no better.
func (s *Store) Synced() error {
	var missing []error
	for _, kind := range s.Kinds {
		watch := kind.Info().Watch
		if watch != resource.Always && watch != resource.WhenDefined {
			continue
		}
		if err := s.Served(kind); err != nil && (watch == resource.Always || errors.Is(err, model.ErrUnlisted)) {
			missing = append(missing, fmt.Errorf("%s: %w", kind.Resource(), err))
		}
	}
	for ref, cache := range s.running() {
		if err := cache.synced(); ref.Name != "" && !slices.Contains(s.signs, ref) && errors.Is(err, errLost) {
			missing = append(missing, fmt.Errorf("%s: %w", ref, err))
		}
	}
	for _, ref := range s.signs {
		if cache := s.cache(ref); cache == nil || !cache.informer.HasSynced() && cache.refusal() == nil {
			missing = append(missing, fmt.Errorf("%s: %w", ref, model.ErrUnlisted))
		}
	}
	return errors.Join(missing...)
}

// Served implements model.Cluster.
func (s *Store) Served(kind resource.Kind) error {
	if kind.Info().Watch == resource.WhenDefined && s.Get(kind.Definition()) == nil {
		return model.ErrNotServed
	}
	if cache := s.cache(resource.Ref{Kind: kind}); cache != nil {
		return cache.synced()
	}
	return model.ErrUnlisted
}

// Get implements model.Cluster.
func (s *Store) Get(ref resource.Ref) resource.Object {
	if cache := s.cache(ref); cache != nil {
		return cache.get(ref.Namespace, ref.Name)
	}
	return nil
}

// Lookup is Get, but fails for a sign that the daemon may not watch, or has yet to list.
func (s *Store) Lookup(ref resource.Ref) (resource.Object, error) {
	if cache := s.cache(ref); cache != nil && slices.Contains(s.signs, ref) {
		if err := cmp.Or(cache.refusal(), cache.synced()); err != nil {
			return nil, err
		}
	}
	return s.Get(ref), nil
}

// List implements model.Cluster.
func (s *Store) List(query model.Query) []resource.Object {
	if cache := s.cache(resource.Ref{Kind: query.Kind}); cache != nil {
		return cache.list(query)
	}
	return nil
}

// All returns what the informer of a kind holds, in no order.
func (s *Store) All(kind resource.Kind) []resource.Object {
	if cache := s.cache(resource.Ref{Kind: kind}); cache != nil {
		return objects(cache.informer.GetStore().List())
	}
	return nil
}

// Write makes a change, and shows it at once. The object that it returns is the store's.
func (s *Store) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	cache := s.cache(change.Ref())
	if cache == nil {
		return s.client.Write(ctx, change)
	}
	defer cache.holdEvents(change.Ref())()
	stored, err := s.client.Write(ctx, change)
	switch {
	case err != nil:
	case change.Removes() && (stored == nil || len(stored.GetFinalizers()) == 0):
		cache.remember(write{object: change.Before, deleted: true})
	default:
		kept := s.trim(change.Kind, stored)
		cache.ledger.pin(kept)
		cache.remember(write{object: kept})
	}
	return stored, err
}

func objects(items []any) []resource.Object {
	all := make([]resource.Object, len(items))
	for i, item := range items {
		all[i] = unwrap(item)
	}
	return all
}
