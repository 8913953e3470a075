// Package status tells people how a namespace stands: through its conditions, Events and gauges.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/queue"
)

// Reporter is safe for concurrent use, but a namespace may be reported on only by the worker that holds its key.
type Reporter struct {
	*Recorder
	// queue has the namespaces' keys. One comes again when its report has had to wait, or has a new warning.
	queue *queue.Queue
	delay delay
	// Events has the keys of the outbox, for SyncEvents.
	Events *queue.Queue
	outbox outbox

	mu sync.Mutex
	// warnings is by the key whose write failed: a namespace, or a Kiali object. It is empty while all is well.
	warnings map[string][]Warning
	// recorded holds the resourceVersion of each source at which an Event of a reason was last recorded on it.
	recorded map[resource.Ref]map[model.Reason]string
}

// NewReporter returns a reporter that has said nothing yet.
func NewReporter(w *writer.Writer, keys, events *queue.Queue) *Reporter {
	return &Reporter{
		Recorder: NewRecorder(w), queue: keys, delay: newDelay(keys), Events: events, outbox: newOutbox(),
		warnings: map[string][]Warning{}, recorded: map[resource.Ref]map[model.Reason]string{},
	}
}

// Wrote keeps a change that was made until the namespace's next report.
func (r *Reporter) Wrote(pending *Pending, change model.Change, repair bool) {
	if pending.add(change, repair); repair {
		r.writer.Metrics.ObserveDrift(change.Kind.String())
	}
}

// DelayOthers makes other namespaces' reports wait a moment, because this one is being given its objects. unserved
// means that it has had none before.
func (r *Reporter) DelayOthers(namespace string, unserved bool) { r.delay.wrote(namespace, unserved) }

// Postpone reports whether a new namespace's first report would have to wait now. If so, its key comes again.
func (r *Reporter) Postpone(namespace string, pending *Pending) bool {
	pending.due = cmp.Or(pending.due, time.Now())
	return r.delay.postpone(namespace, pending.due, true)
}

// Report sets the gauges, the conditions through the server, and then the Events, unless other namespaces wait for
// their policies. finished means that all has been said, and that hedgerow has nothing more to do with the namespace.
func (r *Reporter) Report(
	ctx context.Context, outcome plan.Outcome, pending *Pending, server plan.Server,
) (finished bool, err error) {
	namespace, now := outcome.Namespace, time.Now()
	for _, warning := range r.warningsFor(namespace.Name) {
		outcome.Problems, outcome.Involved = append(outcome.Problems, warning.Problem), true
	}
	problems := Problems(outcome)
	pending.due = cmp.Or(pending.due, now)
	conditions := Conditions(outcome.Plan, problems, now)
	// While work is left, only Fenced is told, since pods may wait for it. A tenant could keep that up to hide a problem.
	early := (outcome.Deferred || outcome.Unjudged) && len(outcome.Failed) == 0 && now.Sub(pending.due) < longestDelay
	if early {
		conditions = keep(namespace, conditions, labels.ConditionReady, labels.ConditionWarning)
	} else {
		state := gauge(outcome.Plan, problems)
		if r.writer.Metrics.SetNamespace(namespace.Name, state); outcome.Deferred && state.Ready {
			conditions = keep(namespace, conditions, labels.ConditionReady)
		}
	}

	if Differ(namespace, conditions) {
		// A failure is told at once: to come again for the report would be to try the write again too.
		pressing := differIn(namespace, conditions, labels.ConditionFenced)
		if len(outcome.Failed) == 0 && r.delay.postpone(namespace.Name, pending.due, pressing) {
			return false, nil
		}
		after := &corev1.Namespace{ObjectMeta: namespace.ObjectMeta, Status: corev1.NamespaceStatus{Conditions: conditions}}
		change := model.Change{Verb: model.Report, Kind: resource.Namespace, Before: namespace, After: after}
		if _, err := server.Write(ctx, change); err != nil {
			return false, fmt.Errorf("set the conditions: %w", err)
		}
		r.delay.reported(namespace.Name)
	}
	if early {
		return false, nil
	}
	r.send(ctx, namespace, pending.events(outcome.Plan, problems))
	if *pending = (Pending{}); !outcome.Involved {
		r.writer.Metrics.ForgetNamespace(namespace.Name)
	}
	return !outcome.Involved, nil
}

func gauge(p plan.Plan, problems []model.Problem) metrics.NamespaceState {
	state := metrics.NamespaceState{
		Tenant: p.Intent.Tenant, Mesh: p.Namespace.Labels[labels.MemberOf],
		Ready: !slices.ContainsFunc(problems, func(p model.Problem) bool { return !p.Warning }),
	}
	// One that waits to join counts too, but a mistyped name must not become a series.
	if state.Mesh == "" && p.Config.Mesh(p.Intent.Mesh) != nil {
		state.Mesh = p.Intent.Mesh
	}
	for _, feature := range p.Features {
		if feature.Asked != "" {
			state.Features = append(state.Features, string(feature.Feature))
		}
	}
	for _, problem := range problems {
		state.Problems = append(state.Problems, string(problem.Reason))
	}
	return state
}
