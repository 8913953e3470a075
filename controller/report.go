package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
)

// report sets the conditions, the metrics and the Events, unless other namespaces wait for their policies.
func (t *term) report(ctx context.Context, outcome plan.Outcome, server *namespaceServer) error {
	namespace, journal, now := outcome.Namespace, server.journal, time.Now()
	problems := report.Problems(outcome)
	conditions := report.Conditions(outcome.Plan, problems, now)
	// While work is left, only Fenced is told, since pods may wait for it. A tenant could keep that up to hide a problem.
	unfinished := outcome.Deferred || outcome.Unjudged
	if unfinished {
		journal.Due = cmp.Or(journal.Due, now)
	}
	early := unfinished && len(outcome.Failed) == 0 && now.Sub(journal.Due) < longestDeferral
	if early {
		conditions = report.Keep(namespace, conditions, labels.ConditionReady, labels.ConditionWarning)
	} else if t.metrics.SetNamespace(namespace.Name, t.gauge(outcome.Plan, problems)); outcome.Deferred &&
		!slices.ContainsFunc(problems, func(p model.Problem) bool { return !p.Warning }) {
		conditions = report.Keep(namespace, conditions, labels.ConditionReady)
	}

	changed := report.Differ(namespace, conditions, labels.ConditionReady, labels.ConditionWarning, labels.ConditionFenced)
	// A failure is told at once: to come again for the report would be to try the write again too.
	if (changed || journal.Pending() && !early) && len(outcome.Failed) == 0 {
		journal.Due = cmp.Or(journal.Due, now)
		pressing := report.Differ(namespace, conditions, labels.ConditionFenced)
		if t.lull.postpone(namespace.Name, parked{since: journal.Due, pressing: pressing}) {
			return nil
		}
	}
	if changed {
		after := &corev1.Namespace{ObjectMeta: namespace.ObjectMeta, Status: corev1.NamespaceStatus{Conditions: conditions}}
		change := model.Change{Verb: model.Report, Kind: model.Namespace, Before: namespace, After: after}
		if _, err := server.Write(ctx, change); errors.Is(err, report.ErrContested) {
			return nil
		} else if err != nil {
			return fmt.Errorf("set the conditions: %w", err)
		}
	}
	if early {
		return nil
	}
	journal.Due = time.Time{}
	for _, note := range journal.Drain(outcome.Plan, problems) {
		t.events.emit(ctx, model.Namespace, namespace, note)
	}
	// The journal outlasts the last write a little, so that a fight over a forged label meets its backoff too.
	if !outcome.Involved && journal.Quiet(now) {
		t.forget(namespace.Name)
	} else if !outcome.Involved {
		t.metrics.ForgetNamespace(namespace.Name)
	}
	return nil
}

func (t *term) gauge(p plan.Plan, problems []model.Problem) metrics.NamespaceState {
	state := metrics.NamespaceState{Tenant: p.Intent.Tenant, Mesh: p.Namespace.Labels[labels.MemberOf], Ready: true}
	// One that waits to join counts too, but a mistyped name must not become a series.
	if cfg := t.env.Load().Config; state.Mesh == "" && cfg != nil && cfg.Meshes[p.Intent.Mesh] != nil {
		state.Mesh = p.Intent.Mesh
	}
	for _, feature := range p.Features {
		if feature.Summary != "" {
			state.Features = append(state.Features, string(feature.Feature))
		}
	}
	for _, problem := range problems {
		state.Ready = state.Ready && problem.Warning
		state.Problems = append(state.Problems, string(problem.Reason))
	}
	return state
}
