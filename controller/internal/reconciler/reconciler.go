// Package reconciler holds what the daemon's reconcilers have in common. Each of them is a package below this one.
package reconciler

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/queue"
)

// stopGrace is how long a leader that is told to stop may take over the writes in hand. It leaves time to release the
// Lease within a pod's default grace period.
const stopGrace = 15 * time.Second

// Shared is what the reconcilers of one leader work with.
type Shared struct {
	*writer.Writer
	Reporter *status.Reporter
	Features *feature.Set
	// Latest is set by the config reconciler. It is nil until the config has been read, and the others then do nothing:
	// all their keys are enqueued afterwards.
	Latest atomic.Pointer[model.Environment]
}

// Serve calls sync for each key until ctx ends, and returns when the keys in hand are done. A key that fails is logged
// under the name field, and tried again.
func (s *Shared) Serve(
	ctx context.Context, keys *queue.Queue, workers int, field string, sync func(context.Context, string) error,
) {
	writes, cancel := context.WithCancel(s.Lease.Context())
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()

	keys.Run(ctx, workers,
		func(_ context.Context, key string) error { return sync(writes, key) },
		func(key string, err error) {
			log := s.Log.WithField(field, key)
			if kube.Stale(err) || errors.Is(err, election.ErrLeaseLost) || errors.Is(err, context.Canceled) {
				log.WithError(err).Debug("will plan again")
				return
			}
			log.Error("will try again: " + kube.Explain(err))
		})
}
