package config

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/metrics"
)

// report sets the gauges, and records the Events for a change of the state.
func (r *Reconciler) report(ctx context.Context, given *corev1.ConfigMap, before, after state.State) {
	gauges := metrics.Rollout{
		Revision: after.Revision, Halted: after.Rollout.Halted(), Undone: after.Undo != nil, LostRevisions: len(r.lost),
	}
	if rollout := after.Rollout; rollout != nil {
		gauges.Candidate, gauges.Stage, gauges.Stages = rollout.Revision, rollout.Stage, after.Config.Rollout.Last()
	}
	r.Metrics.SetConfigValid(after.Error == "")
	r.Metrics.SetRollout(gauges)
	for _, event := range append(configEvents(before, after), rolloutEvents(before, after)...) {
		r.announce(ctx, given, event)
	}
}

func (r *Reconciler) announce(ctx context.Context, given *corev1.ConfigMap, event model.Problem) {
	r.Reporter.RecordOnConfig(ctx, r.Namespace, given, event)
}

func normal(reason model.Reason, format string, args ...any) model.Problem {
	return model.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// configEvents tells what has become of the ConfigMap's text.
func configEvents(before, after state.State) (events []model.Problem) {
	if undo := after.Undo; undo != nil && (before.Undo == nil || !undo.Since.Equal(before.Undo.Since)) {
		events = append(events, model.Warning(model.ConfigUndone, "%s", after.DescribeUndo()))
	}
	old, _ := before.Newest()
	text, _ := after.Newest()
	switch {
	case after.Error != "" && after.Error == before.Error && old == text, after.Error == "" && after.Undo != nil:
	case after.Error != "" && after.Config == nil:
		events = append(events, model.Warning(model.ConfigRejected,
			"no config is in force, so everything stays as it is: %s", after.Error))
	case after.Error != "":
		events = append(events, model.Warning(model.ConfigRejected,
			"revision %s stays in force: %s", after.Revision, after.Error))
	case old == text && before.Error == "" && before.Undo == nil:
	case after.Rollout != nil:
		events = append(events, normal(model.ConfigAccepted, "revision %s is rolled out in %d stages; until then %s is in "+
			"force", after.Rollout.Revision, after.Config.Rollout.Last(), after.Revision))
	case after.Text == config.BuiltinText:
		events = append(events, normal(model.ConfigAccepted, "no config was given, so the built-in one is in force"))
	default:
		events = append(events, normal(model.ConfigAccepted, "revision %s is in force", after.Revision))
	}
	return events
}

// rolloutEvents tells how far a candidate has come.
func rolloutEvents(before, after state.State) (events []model.Problem) {
	old, now := before.Rollout, after.Rollout
	if now == nil {
		if old != nil && old.Revision == after.Revision {
			events = append(events, normal(model.RolloutCompleted, "revision %s is in force everywhere", after.Revision))
		}
		return events
	}
	if old == nil || old.Revision != now.Revision {
		old = &state.Rollout{}
	}
	if now.Stage != old.Stage {
		events = append(events, normal(model.StageStarted, "revision %s has reached %s", now.Revision, after.StageName()))
	}
	if now.Halted() && now.Failure != old.Failure {
		events = append(events, model.Warning(model.RolloutHalted, "%s", after.DescribeRollout()))
	}
	return events
}
