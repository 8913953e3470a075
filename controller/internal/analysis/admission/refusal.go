package admission

import (
	"fmt"
	"slices"
	"strings"

	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// The reasons of refusals. Only plan gives them, so they are not among those of a condition or an Event.
const (
	// PodRefused is for a pod or a claim that would be refused even in an empty namespace.
	PodRefused = "PodRefused"
	// QuotaExceeded is for a quota with no room for all that the namespace needs.
	QuotaExceeded = "QuotaExceeded"
)

// maxDetails is enough for every key of the built-in quota that pods use.
const maxDetails = 8

// Refusal is one fault of one workload, or one key of a quota that is too small.
type Refusal struct {
	rule
	// Subjects names the workloads and claims that it stops.
	Subjects []string
	// Fix is nil unless a change to hedgerow's config would cure it.
	Fix *Fix

	detail string
}

// A rule is what the refusals in one warning have in common.
type rule struct {
	Reason        model.Reason
	cause, remedy string
}

// Fix is a value for a tenant's entry in the config. Of several with one path, the largest satisfies all.
type Fix struct {
	// Path is below the tenant, such as {"containerDefaults", "limits", "memory"} or {"budget", "requests.cpu"}.
	Path   []string
	Amount apiresource.Quantity
	// Evidence is a short phrase, such as "6 claims hold 600Gi". The names in it are not escaped.
	Evidence string
}

// Message names the cause, the subjects, the amounts and the next step.
func (r Refusal) Message() string { return r.message(r.Subjects, []string{r.detail}) }

func (r rule) message(subjects, details []string) string {
	if len(details) > maxDetails {
		details = append(details[:maxDetails], fmt.Sprintf("and %d more", len(details)-maxDetails))
	}
	return fmt.Sprintf("%s: %s (%s); %s", r.cause, inventory.Some(subjects), strings.Join(details, "; "), r.remedy)
}

// Warnings sums up one namespace's refusals, with one warning for each cause.
func Warnings(refusals []Refusal) []model.Problem {
	var rules []rule
	subjects, details := map[rule][]string{}, map[rule][]string{}
	for _, r := range refusals {
		if details[r.rule] == nil {
			rules = append(rules, r.rule)
		}
		subjects[r.rule], details[r.rule] = append(subjects[r.rule], r.Subjects...), append(details[r.rule], r.detail)
	}
	warnings := make([]model.Problem, len(rules))
	for i, r := range rules {
		warnings[i] = model.Warning(r.Reason, "%s", r.message(sorted(subjects[r]), sorted(details[r])))
	}
	return warnings
}

func sorted(names []string) []string { return sets.List(sets.New(names...)) }

// of gives the faults that checks found in a pod or a claim their subject.
func of(subject string, faults ...[]Refusal) []Refusal {
	refusals := slices.Concat(faults...)
	for i := range refusals {
		refusals[i].Subjects = []string{subject}
		if fix := refusals[i].Fix; fix != nil {
			fix.Evidence = subject + "/" + fix.Evidence
		}
	}
	return refusals
}

// describe names a LimitRange or a ResourceQuota, and says whose it is unless it is hedgerow's.
func describe(kind resource.Kind, obj resource.Object) (name string, own bool) {
	name = kind.String() + " " + quote.Name(obj.GetName())
	if _, own = kind.Owner(obj); own {
		return name, true
	}
	if manager := resource.Label(obj, labels.ManagedBy); manager != "" {
		name += " (managed by " + quote.Name(manager) + ")"
	}
	return "someone else's " + name, false
}
