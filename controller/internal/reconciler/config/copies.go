package config

import (
	"errors"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

// recordCopies brings the state's record of copies up to date, and warns of those that cannot be removed.
func (r *Reconciler) recordCopies(next state.State) state.State {
	next = next.WithCopies(r.Store, time.Now())
	var warnings []status.Warning
	for _, c := range next.Copied {
		if c.Dropped.IsZero() {
			continue
		}
		r.queue.AddAfter(resource.ConfigName, queue.Bulk, state.CopyLinger)
		err := r.Store.Served(c.Set())
		if c.Listed && err != nil && !errors.Is(err, model.ErrUnlisted) && !errors.Is(err, model.ErrNotServed) {
			problem := model.Warning(model.CopiesHeld, "the config no longer copies %s, and its copies may remain, because %v",
				c.Copies, err)
			problem.Feature = labels.FeatureTenant
			warnings = append(warnings, status.Warning{Problem: problem, Namespace: r.Namespace, About: c.String()})
		}
	}
	r.Reporter.Warn("copies/", warnings)
	return next
}
