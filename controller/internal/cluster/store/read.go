package store

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// maxAnswer bounds, by weight, a live list of a kind that is not cached. It has room for some 3,000 pods.
	maxAnswer = 8 << 20
	// refillPeriod keeps a tenant that goes back and forth over a limit from causing a list each time.
	refillPeriod = 5 * time.Second
)

// Read answers a live read within the limits of the caches. A list that cannot be cut down to them fails.
func (s *Store) Read(ctx context.Context, read model.Read) model.Answer {
	if read.Name != "" {
		answer := s.client.Read(ctx, read)
		if obj := answer.First(); obj != nil && read.Kind == resource.Namespace {
			annotations := obj.GetAnnotations() // All stay, for a plan that is about to replace one.
			s.trim(read.Kind, obj).SetAnnotations(annotations)
		}
		return answer
	}
	var items []any
	limits, cache, total := ledger{kind: read.Kind, trimmer: s.trimmer}, s.cache(resource.Ref{Kind: read.Kind}), 0
	err := s.client.Each(ctx, read, func(obj resource.Object) error {
		if cache != nil {
			known := cache.get(obj.GetNamespace(), obj.GetName())
			if known == nil || known.GetResourceVersion() != obj.GetResourceVersion() {
				known = limits.admit(s.trim(read.Kind, obj))
			}
			items = append(items, known)
			return nil
		}
		if obj.SetManagedFields(nil); read.Kind == resource.Pod {
			obj = s.trim(read.Kind, obj)
		}
		if total += resource.WeightOf(obj); total > maxAnswer {
			return fmt.Errorf("the %s take more than %d MiB of memory; delete some, or make them smaller",
				read.Kind.Resource(), maxAnswer>>20)
		}
		items = append(items, obj)
		return nil
	})
	if err != nil {
		return model.Answer{Err: err}
	}
	return model.Answer{Objects: resource.SortByName(objects(items))}
}

// Each streams a live list past the caches and their limits, for a caller that keeps little of it.
func (s *Store) Each(ctx context.Context, read model.Read, visit kube.Visit) error {
	return s.client.Each(ctx, read, visit)
}

// Watch starts one that no cache is behind.
func (s *Store) Watch(ctx context.Context, read model.Read, options metav1.ListOptions) (watch.Interface, error) {
	return s.client.Watch(ctx, read, options)
}

// ClusterScoped is the client's.
func (s *Store) ClusterScoped(ctx context.Context, copies resource.Copies) bool {
	return s.client.ClusterScoped(ctx, copies)
}

// refill reads again, until ctx ends, the objects that had to make room and have it now.
func (c *kindCache) refill(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, namespace := range c.ledger.refillable() {
			// After a failure the stubs go on being reported, and the next round tries again.
			_ = c.store.client.Each(ctx, model.Read{Kind: c.kind, Namespace: namespace}, func(obj resource.Object) error {
				if obj = c.store.trim(c.kind, obj); c.ledger.restore(obj) {
					c.store.Handle(Event{Kind: c.kind, New: obj})
				}
				return nil
			})
		}
	}, refillPeriod)
}

// catchUpPatience is how long CatchUp waits, so that a cache that stays behind is told of.
const catchUpPatience = 10 * time.Second

// CatchUp returns nil once the caches show every Namespace and ledger as it was at the call, or later, and every quota
// if there is a ledger. A new leader needs that. A create has no precondition: planned without a fence that the last
// leader recorded, it would uncover its pods. And no precondition on one quota protects their sum.
func (s *Store) CatchUp(ctx context.Context) error {
	if err := s.catchUp(ctx, resource.Ref{Kind: resource.Namespace}); err != nil {
		return err
	}
	err := s.catchUp(ctx, resource.Ref{Kind: resource.Ledger})
	switch none := len(s.All(resource.Ledger)) == 0; {
	case none && (err == nil || apierrors.IsForbidden(err)):
		return nil // If the refusal hides one, creating it again fails, and nothing is granted.
	case err != nil:
		return err
	}
	return s.catchUp(ctx, resource.Ref{Kind: resource.ResourceQuota})
}

func (s *Store) catchUp(ctx context.Context, set resource.Ref) error {
	// The list's own resourceVersion would not do: a quiet watch reaches that only with its next bookmark.
	var newest string
	if err := s.client.Each(ctx, model.ReadOf(set), func(obj resource.Object) error {
		if version := obj.GetResourceVersion(); newest == "" || reached(version, newest) {
			newest = version
		}
		return nil
	}); err != nil {
		return fmt.Errorf("list %s: %w", set.Kind.Resource(), err)
	}
	cached := s.cache(set).informer.GetStore()
	caughtUp := func(context.Context) (bool, error) {
		return newest == "" || reached(cached.LastStoreSyncResourceVersion(), newest), nil
	}
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, catchUpPatience, true, caughtUp); err != nil {
		return fmt.Errorf("the watch of %s is behind the API server, so nothing is written yet: %w", set.Kind.Resource(), err)
	}
	return nil
}
