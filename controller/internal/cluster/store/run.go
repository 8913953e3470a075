package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// sweepPeriod is how often the store looks for writes that the watch will never bring back.
	sweepPeriod = 5 * time.Second
	// followPatience is how long Follow waits for a new informer.
	followPatience = 2 * time.Second
)

// Run keeps an informer running for each kind that can be watched, until ctx ends. It returns when they all have.
func (s *Store) Run(ctx context.Context) error {
	var informers sync.WaitGroup
	defer informers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for sweep := time.Tick(sweepPeriod); ; {
		if err := s.adjust(ctx, &informers); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.changed:
		case <-sweep:
			for _, cache := range s.running() {
				cache.sweep()
			}
		}
	}
}

// Follow sets what is watched beside Kinds: single objects of WhenNamed kinds and, by a reference with no name, whole
// kinds. It waits a little for those that are new, so that their objects are not taken for missing.
func (s *Store) Follow(ctx context.Context, refs []resource.Ref) {
	s.mu.Lock()
	s.followed = refs
	s.mu.Unlock()
	wanted := s.wanted()
	fresh := slices.DeleteFunc(slices.Collect(maps.Keys(wanted)), func(ref resource.Ref) bool {
		cache := s.cache(ref)
		return cache != nil && cache.terms.covers(wanted[ref])
	})
	s.signal()
	// One that takes longer enqueues its dependents when it comes.
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, followPatience, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(fresh, func(ref resource.Ref) bool {
			cache := s.cache(ref)
			return cache == nil || !cache.terms.covers(wanted[ref]) || errors.Is(cache.synced(), model.ErrUnlisted)
		}), nil
	})
}

// Discovers reports whether a reference is to the Definition of a WhenDiscovered kind that is followed.
func (s *Store) Discovers(definition resource.Ref) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return definition.Kind == resource.Definition && slices.ContainsFunc(s.followed, func(ref resource.Ref) bool {
		return ref.Kind.Info().Watch == resource.WhenDiscovered && ref.Kind.Definition() == definition
	})
}

func (s *Store) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *Store) running() map[resource.Ref]*kindCache {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return maps.Clone(s.caches)
}

// terms are what a cache was filled under. It is replaced when they change.
type terms struct {
	// definition is the UID of a custom kind's. One that was installed anew shares no history with the old.
	definition types.UID
	// sources are the namespaces in which other people's objects of a WhenDiscovered kind are read.
	sources []string
}

func (t terms) reads(kind resource.Kind, namespace string) bool {
	return kind.Info().Watch != resource.WhenDiscovered || slices.Contains(t.sources, namespace)
}

// covers reports whether a cache has all that other terms ask for. It may keep a source that is no longer read.
func (t terms) covers(other terms) bool {
	return t.definition == other.definition &&
		!slices.ContainsFunc(other.sources, func(namespace string) bool { return !slices.Contains(t.sources, namespace) })
}

// wanted gives what should be watched.
func (s *Store) wanted() map[resource.Ref]terms {
	s.mu.RLock()
	refs := slices.Concat(s.followed, s.signs)
	s.mu.RUnlock()
	for _, kind := range s.Kinds {
		refs = append(refs, resource.Ref{Kind: kind})
	}
	wanted := map[resource.Ref]terms{}
	for _, ref := range refs {
		switch watch := ref.Kind.Info().Watch; {
		case watch == resource.Always, ref.Name != "":
			wanted[ref] = terms{}
		case watch == resource.WhenDiscovered:
			set := resource.Ref{Kind: ref.Kind}
			all := wanted[set]
			if ref.Namespace != "" {
				all.sources = append(all.sources, ref.Namespace)
			}
			wanted[set] = all
		case watch == resource.WhenDefined:
			if definition := s.Get(ref.Kind.Definition()); definition != nil {
				wanted[ref] = terms{definition: definition.GetUID()}
			}
		}
	}
	return wanted
}

// adjust stops the informers that are no longer wanted, and starts those that are missing.
func (s *Store) adjust(ctx context.Context, informers *sync.WaitGroup) error {
	wanted := s.wanted()
	for source, cache := range s.running() {
		if terms, ok := wanted[source]; ok && cache.terms.covers(terms) {
			delete(wanted, source)
			continue
		}
		cache.stop()
		s.mu.Lock()
		delete(s.caches, source)
		s.mu.Unlock()
		s.announce(source.Kind, "no longer following an optional API")
	}
	for source, terms := range wanted {
		cache, err := s.newCache(source, terms)
		if err != nil {
			return fmt.Errorf("set up the informer of %s: %w", source.Kind.Resource(), err)
		}
		var running context.Context
		running, cache.stop = context.WithCancel(ctx)
		s.mu.Lock()
		s.caches[source] = cache
		s.mu.Unlock()
		informers.Go(func() { cache.informer.RunWithContext(running) })
		if source.Kind.Info().Budget > 0 {
			informers.Go(func() { cache.refill(running) })
		}
		informers.Go(func() {
			select {
			case <-cache.informer.HasSyncedChecker().Done():
				s.announce(source.Kind, "following an optional API")
				cache.announceSign()
			case <-running.Done():
			}
		})
	}
	return nil
}

// announce tells that what Served says of an optional kind has changed.
func (s *Store) announce(kind resource.Kind, news string) {
	if watch := kind.Info().Watch; watch != resource.WhenDefined && watch != resource.WhenDiscovered {
		return
	}
	if news != "" {
		s.logAbout(kind).Info(news)
	}
	s.Handle(Event{Kind: resource.Definition, New: &metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Name: kind.Resource()},
	}})
}

func (s *Store) logAbout(kind resource.Kind) logrus.FieldLogger {
	log := s.Log.WithField("resource", kind.Resource())
	if info := kind.Info(); info.Watch == resource.WhenDiscovered {
		return log.WithField("name", info.Only)
	}
	return log
}
