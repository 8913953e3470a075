// Package writer is the one path by which the daemon changes the cluster.
package writer

import (
	"context"

	"github.com/sirupsen/logrus"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/metrics"
)

// Writer writes for as long as its Lease holds.
type Writer struct {
	Lease   election.Lease
	Store   *store.Store
	Metrics *metrics.Metrics
	Log     logrus.FieldLogger
}

// Write makes a change, shows it in the store, and counts and logs it.
func (w *Writer) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	if err := w.Lease.Check(); err != nil {
		return nil, err
	}
	stored, err := w.Store.Write(ctx, change)
	w.Metrics.ObserveWrite(change.Kind.String(), change.Verb.API(), result(err))
	if err != nil {
		return nil, err
	}
	ref := change.Ref()
	w.Log.WithFields(logrus.Fields{
		"verb": change.Verb, "kind": ref.Kind.String(), "namespace": ref.Namespace, "name": ref.Name,
	}).Debug("wrote")
	return stored, nil
}

func result(err error) string {
	switch {
	case err == nil:
		return "success"
	case kube.Stale(err):
		return "conflict"
	default:
		return "error"
	}
}
