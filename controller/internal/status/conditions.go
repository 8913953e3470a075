package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// maxProblem and maxMessage keep a namespace's status small, whatever its tenant puts into its objects.
	maxProblem = 1 << 10
	maxMessage = 8 << 10
)

// Problems gives all that is wrong after an outcome: what the plan found, and the writes that failed.
func Problems(outcome plan.Outcome) []model.Problem {
	problems := slices.Clone(outcome.Problems)
	for _, failure := range outcome.Failed {
		problem := model.Problem{Feature: failure.Feature, Reason: model.WriteFailed, Message: explain(failure)}
		if failure.Rejection != nil {
			problem = *failure.Rejection
		}
		problems = append(problems, problem)
	}
	for i := range problems {
		problems[i].Message = printable(problems[i].Message, maxProblem)
	}
	return problems
}

func explain(failure plan.Failure) string {
	cause := kube.Explain(failure.Err)
	binding, isBinding := failure.After.(*rbacv1.RoleBinding)
	if isBinding && (kube.Escalates(failure.Err) || apierrors.IsNotFound(failure.Err)) {
		cause = fmt.Sprintf("the daemon may not bind ClusterRole %[1]q; check that it exists, and add this rule to the "+
			"daemon's ClusterRole: {apiGroups: [%[2]s], resources: [clusterroles], resourceNames: [%[1]q], verbs: [bind]}",
			binding.RoleRef.Name, rbacv1.GroupName)
	}
	if grant := failure.Kind.Info().Grant; grant != "" && kube.LacksRight(failure.Err) {
		cause = "the daemon lacks the right; " + grant
	}
	return fmt.Sprintf("cannot %s, and will try again: %s", failure.Change, cause)
}

// Conditions gives the conditions that the planned namespace should have.
func Conditions(p plan.Plan, problems []model.Problem, now time.Time) []corev1.NamespaceCondition {
	if !p.Involved {
		return nil
	}
	var conditions []corev1.NamespaceCondition
	add := func(conditionType string, status corev1.ConditionStatus, reason model.Reason, message string) {
		since := metav1.NewTime(now.Truncate(time.Second))
		if old, ok := resource.Condition(p.Namespace, conditionType); ok && old.Status == status {
			since = old.LastTransitionTime
		}
		conditions = append(conditions, corev1.NamespaceCondition{
			Type: corev1.NamespaceConditionType(conditionType), Status: status, LastTransitionTime: since,
			Reason: string(reason), Message: printable(message, maxMessage),
		})
	}
	failures, warnings := divide(problems)
	if len(failures) > 0 {
		add(labels.ConditionReady, corev1.ConditionFalse, failures[0].Reason, join(failures))
	} else {
		add(labels.ConditionReady, corev1.ConditionTrue, model.Reconciled, applied(p))
	}
	if len(warnings) > 0 {
		add(labels.ConditionWarning, corev1.ConditionTrue, warnings[0].Reason, join(warnings))
	}
	if len(p.Fenced) > 0 {
		add(labels.ConditionFenced, corev1.ConditionTrue, model.Reconciled, quote.Join(p.Fenced, model.FencedSeparator))
	}
	if !p.OpenRefused.IsZero() {
		add(labels.ConditionOpenRefused, corev1.ConditionTrue, model.InvalidLabel, p.OpenRefused.UTC().Format(time.RFC3339))
	}
	return conditions
}

// Differ reports whether hedgerow's conditions on a Namespace are other than those given.
func Differ(namespace *corev1.Namespace, conditions []corev1.NamespaceCondition) bool {
	return differIn(namespace, conditions,
		labels.ConditionReady, labels.ConditionWarning, labels.ConditionFenced, labels.ConditionOpenRefused)
}

func differIn(namespace *corev1.Namespace, conditions []corev1.NamespaceCondition, types ...string) bool {
	wanted := &corev1.Namespace{Status: corev1.NamespaceStatus{Conditions: conditions}}
	return slices.ContainsFunc(types, func(conditionType string) bool {
		have, _ := resource.Condition(namespace, conditionType)
		want, _ := resource.Condition(wanted, conditionType)
		return have.Status != want.Status || have.Reason != want.Reason || have.Message != want.Message
	})
}

// keep gives the conditions with those of some types as the Namespace has them, if it does.
func keep(
	namespace *corev1.Namespace, conditions []corev1.NamespaceCondition, types ...string,
) []corev1.NamespaceCondition {
	conditions = slices.DeleteFunc(conditions, func(c corev1.NamespaceCondition) bool {
		return slices.Contains(types, string(c.Type))
	})
	for _, conditionType := range types {
		if old, ok := resource.Condition(namespace, conditionType); ok {
			conditions = append(conditions, old)
		}
	}
	return conditions
}

func divide(problems []model.Problem) (failures, warnings []model.Problem) {
	for _, problem := range problems {
		if problem.Warning {
			warnings = append(warnings, problem)
		} else {
			failures = append(failures, problem)
		}
	}
	return failures, warnings
}

// join words several problems. The condition's reason is that of the first, so the others name their own.
func join(problems []model.Problem) string {
	parts := make([]string, len(problems))
	for i, problem := range problems {
		parts[i] = problem.String()
		if problem.Reason != problems[0].Reason {
			parts[i] += " (" + string(problem.Reason) + ")"
		}
	}
	return strings.Join(parts, " | ")
}

func applied(p plan.Plan) string {
	var parts []string
	for _, feature := range p.Features {
		if feature.Asked != "" {
			parts = append(parts, feature.Asked)
		}
	}
	if len(parts) == 0 {
		return "no feature is asked for"
	}
	return strings.Join(parts, "; ")
}

// printable escapes what is not text, and shortens the result to at most limit bytes.
func printable(text string, limit int) string { return quote.Clip(quote.Text(text), limit-len("...")) }
