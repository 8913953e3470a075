package status

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

func involved(problems ...model.Problem) plan.Outcome {
	said := feature.Status{Problems: problems}
	return plan.Outcome{Plan: plan.Plan{Namespace: &corev1.Namespace{}, Involved: true, Status: said}}
}

func conditionsOf(outcome plan.Outcome, now time.Time) []corev1.NamespaceCondition {
	return Conditions(outcome.Plan, Problems(outcome), now)
}

func TestOnlyAFailureTakesReadyAway(t *testing.T) {
	refused := func(rejection *model.Problem) plan.Outcome {
		outcome := involved()
		change := policyChange(model.Delete, labels.FeatureTenant, "wall")
		outcome.Failed = []plan.Failure{{Change: change, Err: errors.New("no"), Rejection: rejection}}
		return outcome
	}
	warning := model.Warning(model.Opened, "open")
	for name, c := range map[string]struct {
		outcome plan.Outcome
		want    []string
	}{
		"not involved": {},
		"a warning": {
			involved(warning), []string{"Ready True Reconciled: no feature is asked for", "Warning True Opened: open"},
		},
		"two failures": {
			involved(model.Problem{Reason: model.Paused, Message: "a"}, model.Problem{Reason: model.NoConfig, Message: "b"}),
			[]string{"Ready False Paused: a | b (NoConfig)"},
		},
		"a write that is tried again": {
			refused(nil),
			[]string{"Ready False WriteFailed: tenant: cannot delete NetworkPolicy wall, and will try again: no"},
		},
		"a write that is rejected for good": {
			refused(&warning), []string{"Ready True Reconciled: no feature is asked for", "Warning True Opened: open"},
		},
	} {
		var got []string
		for _, condition := range conditionsOf(c.outcome, time.Now()) {
			got = append(got, fmt.Sprintf("%s %s %s: %s", strings.TrimPrefix(string(condition.Type), labels.Prefix),
				condition.Status, condition.Reason, condition.Message))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the conditions are %q, want %q", name, got, c.want)
		}
	}
}

func TestTheTransitionTimeFollowsTheStatusAlone(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	namespace := &corev1.Namespace{}
	for hour, step := range []struct {
		problems []model.Problem
		since    int
	}{{nil, 0}, {nil, 0}, {[]model.Problem{{Reason: model.Paused}}, 2}, {[]model.Problem{{Reason: model.NoConfig}}, 2}} {
		outcome := involved(step.problems...)
		outcome.Namespace = namespace
		namespace.Status.Conditions = conditionsOf(outcome, start.Add(time.Duration(hour)*time.Hour))
		if got := namespace.Status.Conditions[0].LastTransitionTime.Hour(); got != step.since {
			t.Errorf("at hour %d Ready dates from hour %d, want %d", hour, got, step.since)
		}
	}
}

func TestManyLongProblemsGiveAShortCondition(t *testing.T) {
	long := model.Problem{Reason: model.InvalidLabel, Message: strings.Repeat("é", 1<<20)}
	message := conditionsOf(involved(slices.Repeat([]model.Problem{long}, 20)...), time.Now())[0].Message
	if len(message) > maxMessage || strings.Count(message, " | ") < 5 {
		t.Errorf("the message has %d bytes and %d problems", len(message), strings.Count(message, " | ")+1)
	}
}

func TestAWarningFromElsewhereIsShownOnceUntilItsLastCauseGoes(t *testing.T) {
	r := NewReporter(nil, queue.New("test", nil), nil)
	warning := []Warning{{Problem: model.Warning(model.InvalidPodSetting, "bad"), Namespace: "team", About: "gpu"}}
	for _, step := range []struct {
		key      string
		warnings []Warning
		changed  bool
		shown    int
	}{{"ada", warning, true, 1}, {"ada", warning, false, 1}, {"bob", warning, true, 1}, {"ada", nil, true, 1},
		{"bob", nil, true, 0}} {
		changed := r.Warn(step.key, step.warnings)
		if shown := len(r.warningsFor("team")); changed != step.changed || shown != step.shown {
			t.Errorf("after %+v: changed is %t, and %d are shown", step, changed, shown)
		}
	}
}
