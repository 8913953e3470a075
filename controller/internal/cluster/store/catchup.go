package store

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/pager"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// catchUpPatience is how long CatchUp waits, so that a cache that stays behind is told of.
const catchUpPatience = 10 * time.Second

// CatchUp returns nil once the cache shows every Namespace as it was at the call, or later. A new leader needs that,
// since a create has no precondition: planned without a fence that the last leader recorded, it would uncover its pods.
func (s *Store) CatchUp(ctx context.Context) error {
	set := resource.Ref{Kind: resource.Namespace}
	// The list's own resourceVersion would not do: a quiet watch reaches that only with its next bookmark.
	var newest string
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
		defer cancel()
		page, err := s.client.Each(ctx, set, options, func(obj resource.Object) error {
			if version := obj.GetResourceVersion(); newest == "" || reached(version, newest) {
				newest = version
			}
			return nil
		})
		return &metav1.List{ListMeta: page}, err
	})
	if _, _, err := pages.List(ctx, metav1.ListOptions{}); err != nil {
		return fmt.Errorf("list namespaces: %w", err)
	}
	cached := s.cache(set).informer.GetStore()
	caughtUp := func(context.Context) (bool, error) {
		return reached(cached.LastStoreSyncResourceVersion(), newest), nil
	}
	if err := wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, catchUpPatience, true, caughtUp); err != nil {
		return fmt.Errorf("the watch of namespaces is behind the API server, so nothing is written yet: %w", err)
	}
	return nil
}
