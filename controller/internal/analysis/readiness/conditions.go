package readiness

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// ReadConditions is for a caller who may not read what a plan needs. It gives what the daemon last reported on each
// namespace, and reads nothing but the Namespaces.
func ReadConditions(ctx context.Context, cluster *inventory.Cluster, names []string) (found []Namespace, err error) {
	for _, name := range sets.List(sets.New(names...)) {
		if err := inventory.CheckNamespaceName(name); err != nil {
			return nil, err
		}
		answer := cluster.Client.Read(ctx, model.Read{Kind: resource.Namespace, Name: name})
		namespace, exists := answer.First().(*corev1.Namespace)
		switch {
		case apierrors.IsForbidden(answer.Err):
			return nil, kube.Advise(answer.Err, "check the name, or ask for the role view in "+name)
		case answer.Err != nil:
			return nil, answer.Err
		case !exists:
			return nil, fmt.Errorf("namespace %q does not exist; check its name", name)
		}
		found = append(found, reported(namespace))
	}
	return found, nil
}

// reported takes a namespace's conditions at their word, unless its labels show that they are out of date.
func reported(namespace *corev1.Namespace) Namespace {
	n := Namespace{Name: namespace.Name, Reason: Pending}
	n.Intent = labels.Parse(namespace.Labels, namespace.Annotations)
	n.Profile = n.Intent.Profile
	for _, condition := range namespace.Status.Conditions {
		if labels.IsOwn(string(condition.Type)) {
			n.Conditions = append(n.Conditions, condition)
		}
	}
	ready, hasReady := resource.Condition(namespace, labels.ConditionReady)
	failed := hasReady && ready.Status != corev1.ConditionTrue
	if failed {
		n.Problems = append(n.Problems, model.Problem{Reason: model.Reason(ready.Reason), Message: ready.Message})
	}
	if warning, ok := resource.Condition(namespace, labels.ConditionWarning); ok {
		n.Problems = append(n.Problems,
			model.Problem{Reason: model.Reason(warning.Reason), Message: warning.Message, Warning: true})
	}
	switch {
	case namespace.DeletionTimestamp != nil:
		n.Reason = terminating
	case failed:
		n.Reason = ready.Reason
	case !hasReady && len(n.Intent.Features())+len(n.Intent.Mistakes) == 0:
		n.Reason = unmanaged
	case hasReady && !outdated(ready.Message, n.Intent):
		n.Reason, n.Ready = ready.Reason, true
	}
	return n
}

// outdated reports whether the message of a true Ready condition tells of other features than the labels ask for. A
// Namespace has no generation, so nothing else shows which labels the daemon has seen.
func outdated(message string, intent labels.Intent) bool {
	if intent.Paused || slices.ContainsFunc(intent.Mistakes, func(m labels.Mistake) bool { return !m.Annotation }) {
		return true // The daemon answers both with a failure.
	}
	told := sets.New(strings.Split(message, "; ")...)
	agrees := func(asked bool, start, rest string) bool {
		for part := range told {
			// What follows in brackets may come from the config.
			if short, _, _ := strings.Cut(part, " ("); strings.HasPrefix(part, start) {
				told.Delete(part)
				return asked && (part == start+rest || short == start+rest)
			}
		}
		return !asked
	}
	tenant := intent.Tenant
	if intent.Profile != "" {
		tenant += " (profile " + intent.Profile + ")"
	}
	current := agrees(intent.Tenant != "", "tenant ", tenant) &&
		agrees(intent.Mesh != "", "mesh ", intent.Mesh) &&
		agrees(len(intent.Clients) > 0, "messaging client of ", strings.Join(intent.Clients, ", ")) &&
		agrees(intent.Messaging != "", "messaging ", intent.Messaging) &&
		agrees(intent.Notebooks, "notebooks", "") &&
		agrees(intent.Team != "" && intent.Space != "", "team ", intent.Team+" ("+intent.Space+" space)")
	return !current && !strings.HasSuffix(message, "...") // One that was cut short proves nothing.
}
