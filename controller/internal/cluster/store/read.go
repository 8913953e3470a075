package store

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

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
			answer.Objects[0] = s.trim(read.Kind, obj)
		}
		return answer
	}
	var items []any
	limits, cache, total := ledger{kind: read.Kind, trimmer: s.trimmer}, s.cache(resource.Ref{Kind: read.Kind}), 0
	err := s.client.ReadEach(ctx, read, func(obj resource.Object) error {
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

// refill reads again, until ctx ends, the objects that had to make room and have it now.
func (c *kindCache) refill(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, namespace := range c.ledger.refillable() {
			read := model.Read{Kind: c.kind, Namespace: namespace, Selector: c.kind.Info().Selector}
			// After a failure the stubs go on being reported, and the next round tries again.
			_ = c.store.client.ReadEach(ctx, read, func(obj resource.Object) error {
				if obj = c.store.trim(c.kind, obj); c.ledger.restore(obj) {
					c.store.Handle(Event{Kind: c.kind, New: obj})
				}
				return nil
			})
		}
	}, refillPeriod)
}
