package controller

import (
	"context"

	"github.com/sirupsen/logrus"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// writer is the one path by which the daemon changes the cluster. It is a plan.Server.
type writer struct {
	*daemon
	mandate election.Mandate
}

// Read asks the API server itself.
func (w *writer) Read(ctx context.Context, read model.Read) model.Answer {
	return w.store.Read(ctx, read)
}

// Write makes a change while the Lease holds, counts and logs it, and shows it in the store.
func (w *writer) Write(ctx context.Context, change model.Change) (model.Object, error) {
	if err := w.mandate.Check(); err != nil {
		return nil, err
	}
	stored, err := w.store.Write(ctx, change)
	w.metrics.ObserveWrite(change.Kind.String(), change.Verb.API(), result(err))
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
