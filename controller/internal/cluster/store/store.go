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
	"hedgerow.dev/hedgerow/controller/internal/model"
)

var (
	errUnlisted = errors.New("it has not been listed yet")
	errLost     = errors.New("it can no longer be followed")
)

// Event is a change to a watched object. Old is nil for a new object, and New for a deleted one.
type Event struct {
	Kind     model.Kind
	Old, New model.Object
	// OwnWrite means that the daemon made this change, or has written the object since.
	OwnWrite bool
}

// Objects gives the versions of the object that the event has: one or two.
func (e Event) Objects() []model.Object {
	switch {
	case e.Old == nil:
		return []model.Object{e.New}
	case e.New == nil:
		return []model.Object{e.Old}
	default:
		return []model.Object{e.Old, e.New}
	}
}

// Store is a model.Cluster that follows an API server. It is safe for concurrent use.
type Store struct {
	client *kube.Client
	log    logrus.FieldLogger
	handle func(Event)
	// stir tells Run that other informers may be needed.
	stir chan struct{}

	mu sync.RWMutex
	// caches is keyed by what each watches: a kind or, for a WhenNamed kind, one object.
	caches map[model.Ref]*kindCache
	named  []model.Ref
	// signs are the signs of platforms that have a watch each.
	signs []model.Ref
}

// New returns a store that tells handle of each change, once it runs. handle must not block. When an optional kind can
// be read, or no longer can, that is told as a change to its Definition.
func New(client *kube.Client, log logrus.FieldLogger, handle func(Event)) *Store {
	return &Store{
		client: client, log: log, handle: handle, stir: make(chan struct{}, 1), caches: map[model.Ref]*kindCache{},
		signs: slices.DeleteFunc(model.Signs(), func(ref model.Ref) bool { return ref.Kind.Info().Watch != model.WhenNamed }),
	}
}

// cache gives the cache that would hold an object, or nil.
func (s *Store) cache(ref model.Ref) *kindCache {
	if ref.Kind.Info().Watch != model.WhenNamed {
		ref = model.Ref{Kind: ref.Kind}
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
	for _, kind := range model.Kinds() {
		watch := kind.Info().Watch
		if watch != model.Always && watch != model.WhenDefined {
			continue
		}
		if err := s.Served(kind); err != nil && (watch == model.Always || errors.Is(err, errUnlisted)) {
			missing = append(missing, fmt.Errorf("%s: %w", kind.Resource(), err))
		}
	}
	for ref, cache := range s.running() {
		if err := cache.synced(); ref.Kind == model.ControlPlane && errors.Is(err, errLost) {
			missing = append(missing, fmt.Errorf("%s: %w", ref, err))
		}
	}
	for _, ref := range s.signs {
		if cache := s.cache(ref); cache == nil || !cache.informer.HasSynced() && cache.refusal() == nil {
			missing = append(missing, fmt.Errorf("%s: %w", ref, errUnlisted))
		}
	}
	return errors.Join(missing...)
}

// Served implements model.Cluster.
func (s *Store) Served(kind model.Kind) error {
	if kind.Info().Watch == model.WhenDefined && s.Get(kind.Definition()) == nil {
		return model.ErrNotServed
	}
	if cache := s.cache(model.Ref{Kind: kind}); cache != nil {
		return cache.synced()
	}
	return errUnlisted
}

// Get implements model.Cluster.
func (s *Store) Get(ref model.Ref) model.Object {
	if cache := s.cache(ref); cache != nil {
		return cache.get(ref.Namespace, ref.Name)
	}
	return nil
}

// Lookup is Get, but fails for a sign that the daemon may not watch, or has yet to list.
func (s *Store) Lookup(ref model.Ref) (model.Object, error) {
	if cache := s.cache(ref); cache != nil && slices.Contains(s.signs, ref) {
		if err := cmp.Or(cache.refusal(), cache.synced()); err != nil {
			return nil, err
		}
	}
	return s.Get(ref), nil
}

// List implements model.Cluster.
func (s *Store) List(query model.Query) []model.Object {
	if cache := s.cache(model.Ref{Kind: query.Kind}); cache != nil {
		return cache.list(query)
	}
	return nil
}

// All returns what the informer of a kind holds, in no order.
func (s *Store) All(kind model.Kind) []model.Object {
	if cache := s.cache(model.Ref{Kind: kind}); cache != nil {
		return objects(cache.informer.GetStore().List())
	}
	return nil
}

// Write makes a change, and shows it at once. The object that it returns is the store's.
func (s *Store) Write(ctx context.Context, change model.Change) (model.Object, error) {
	cache := s.cache(change.Ref())
	if cache == nil {
		return s.client.Write(ctx, change)
	}
	defer cache.holdEvents(change.Ref())()
	stored, err := s.client.Write(ctx, change)
	switch {
	case err != nil:
	case change.Removes():
		cache.remember(write{object: change.Before, deleted: true})
	default:
		kept := trim(change.Kind, stored)
		cache.ledger.vouch(kept)
		cache.remember(write{object: kept})
	}
	return stored, err
}

func objects(items []any) []model.Object {
	all := make([]model.Object, len(items))
	for i, item := range items {
		all[i] = unwrap(item)
	}
	return all
}
