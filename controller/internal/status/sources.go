package status

import (
	"context"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// ReportSources tells how a namespace's sync went to the objects that it was planned from. Every namespace that is
// planned from one has the same to say, so an Event is recorded once for each version of the object. A source that was
// rejected gives its own namespace a warning too.
func (r *Reporter) ReportSources(ctx context.Context, namespace string, outcome plan.Outcome) {
	var warnings []Warning
	events := slices.Clone(outcome.Events)
	for _, failure := range outcome.Failed {
		switch source := failure.Source; {
		case source.Name == "" || kube.Stale(failure.Err):
		case failure.Rejection != nil:
			events = append(events, model.SourceEvent{Source: source, Problem: *failure.Rejection})
			warnings = append(warnings, Warning{Problem: *failure.Rejection, Namespace: source.Namespace, About: source.Name})
		default:
			problem := model.Warning(model.WriteFailed, "in namespace %s: %s", namespace, explain(failure))
			events = append(events, model.SourceEvent{Source: source, Problem: problem})
		}
	}
	r.Warn(namespace, warnings)
	for _, event := range append(events, outcome.Copied...) {
		source := r.writer.Store.Get(event.Source)
		if source == nil || event.Version != "" && event.Version != source.GetResourceVersion() {
			continue
		}
		if r.first(event, source.GetResourceVersion()) {
			r.Record(ctx, event.Source.Kind, source, event.Problem)
		}
	}
}

// first reports whether an Event's reason is new for that version of its source.
func (r *Reporter) first(event model.SourceEvent, version string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorded[event.Source][event.Reason] == version {
		return false
	}
	if r.recorded[event.Source] == nil {
		r.recorded[event.Source] = map[model.Reason]string{}
	}
	r.recorded[event.Source][event.Reason] = version
	return true
}

// Observe forgets what was recorded on an object that has been deleted.
func (r *Reporter) Observe(event store.Event) {
	if event.New == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.recorded, resource.RefTo(event.Kind, event.Old))
	}
}
