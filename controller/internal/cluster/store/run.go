package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/model"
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
	sweep := time.NewTicker(sweepPeriod)
	defer sweep.Stop()
	for {
		if err := s.adjust(ctx, &informers); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.stir:
		case <-sweep.C:
			for _, cache := range s.running() {
				cache.sweep()
			}
		}
	}
}

// Follow sets the objects of WhenNamed kinds that are watched, and waits a little for those that are new, so that they
// are not taken for missing.
func (s *Store) Follow(ctx context.Context, refs []model.Ref) {
	s.mu.Lock()
	fresh := slices.DeleteFunc(slices.Clone(refs), func(ref model.Ref) bool { return s.caches[ref] != nil })
	s.named = refs
	s.mu.Unlock()
	s.poke()
	// One that takes longer enqueues its dependents when it comes.
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, followPatience, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(fresh, func(ref model.Ref) bool {
			cache := s.cache(ref)
			return cache == nil || !cache.informer.HasSynced()
		}), nil
	})
}

func (s *Store) poke() {
	select {
	case s.stir <- struct{}{}:
	default:
	}
}

func (s *Store) running() map[model.Ref]*kindCache {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return maps.Clone(s.caches)
}

// wanted gives what should be watched, each with the UID of its definition: one that was installed anew shares no
// history with the old.
func (s *Store) wanted() map[model.Ref]types.UID {
	wanted := map[model.Ref]types.UID{}
	for _, kind := range model.Kinds() {
		switch kind.Info().Watch {
		case model.Always:
			wanted[model.Ref{Kind: kind}] = ""
		case model.WhenDefined:
			if definition := s.Get(kind.Definition()); definition != nil {
				wanted[model.Ref{Kind: kind}] = definition.GetUID()
			}
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, ref := range slices.Concat(s.named, s.signs) {
		wanted[ref] = ""
	}
	return wanted
}

// adjust stops the informers that are no longer wanted, and starts those that are missing.
func (s *Store) adjust(ctx context.Context, informers *sync.WaitGroup) error {
	wanted := s.wanted()
	for source, cache := range s.running() {
		if definition, ok := wanted[source]; ok && definition == cache.definition {
			delete(wanted, source)
			continue
		}
		cache.stop()
		s.mu.Lock()
		delete(s.caches, source)
		s.mu.Unlock()
		s.announce(source.Kind, "no longer following an optional API")
	}
	for source, definition := range wanted {
		cache, err := s.newCache(source)
		if err != nil {
			return fmt.Errorf("set up the informer of %s: %w", source.Kind.Resource(), err)
		}
		var running context.Context
		running, cache.stop = context.WithCancel(ctx)
		cache.definition = definition
		s.mu.Lock()
		s.caches[source] = cache
		s.mu.Unlock()
		informers.Go(func() { cache.informer.RunWithContext(running) })
		if bounded(source.Kind) {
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
func (s *Store) announce(kind model.Kind, news string) {
	if kind.Info().Watch != model.WhenDefined {
		return
	}
	if news != "" {
		s.log.WithField("resource", kind.Resource()).Info(news)
	}
	s.handle(Event{Kind: model.Definition, New: &metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Name: kind.Resource()},
	}})
}
