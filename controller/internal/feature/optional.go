package feature

import (
	"errors"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// definitionGrace is how long an API may take from being defined to being listed before that is a failure.
const definitionGrace = 10 * time.Second

// Needs reports whether an optional kind can be used, and fails if not. purpose says what it is needed for. One that is
// just arriving is waited for in silence: else each namespace would fail for a moment, with an Event.
func (d *Desired) Needs(in *Input, kind resource.Kind, purpose string) bool {
	err := in.Cluster.Served(kind)
	if definition := in.Cluster.Get(kind.Definition()); definition != nil {
		left := definition.GetCreationTimestamp().Add(definitionGrace).Sub(in.Now)
		if definition.GetDeletionTimestamp() != nil {
			err = model.ErrNotServed // The API server deletes its objects, and would refuse each repair.
		} else if err != nil && left > 0 {
			d.Pending = true
			d.RequeueAfter(left)
			return false
		}
	}
	if err != nil {
		d.Fail(model.APIMissing, "%s needs the API %s, and %v", purpose, kind.Resource(), err)
	}
	return err == nil
}

// Knows is Needs for a kind that may as well be absent.
func (d *Desired) Knows(in *Input, kind resource.Kind, purpose string) bool {
	err := in.Cluster.Served(kind)
	return err == nil || errors.Is(err, model.ErrNotServed) || d.Needs(in, kind, purpose)
}
