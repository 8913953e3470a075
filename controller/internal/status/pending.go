package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// mostEvents bounds the repairs, and the problems, that one report tells as Events. A tenant can cause any number.
const mostEvents = 10

// Pending is what has been done in a namespace since its last report.
type Pending struct {
	// due is since when a report has been waiting, or zero.
	due     time.Time
	changed []labels.Feature
	// single holds the Events that are about one write each.
	single []model.Problem
}

func (n *Pending) add(change model.Change, repair bool) {
	switch name := change.Ref().Name; {
	case repair:
		n.addEvent(Repaired(change))
	case name == model.OpenIngress && change.Verb == model.Delete:
		n.addEvent(model.Problem{Reason: model.Closed, Message: "the policies of " + labels.OpenUntil + " are removed"})
	case !model.BreaksGlass(name) && change.Verb != model.Report && !change.Routine:
		n.changed = appendNew(n.changed, change.Feature)
	}
}

func (n *Pending) addEvent(event model.Problem) {
	if len(n.single) < mostEvents {
		n.single = appendNew(n.single, event)
	}
}

func describeRepair(change model.Change) string {
	switch change.Verb {
	case model.Create:
		return fmt.Sprintf("%s had been deleted, and hedgerow has created it again", change.Ref())
	case model.Delete:
		return fmt.Sprintf("%s was not created by hedgerow, and has been removed; names that start with %s are reserved",
			change.Ref(), resource.NamePrefix)
	default:
		return fmt.Sprintf("%s had been changed, and hedgerow has reverted the edit; change the config instead", change.Ref())
	}
}

// events gives those that are due. p holds the Namespace with the conditions that it had before this report: a problem
// that those already tell of is not told again.
func (n *Pending) events(p plan.Plan, problems []model.Problem) []model.Problem {
	events := n.single
	var applied, removed []string
	for _, feature := range p.Features {
		switch {
		case !slices.Contains(n.changed, feature.Feature):
		case feature.Asked != "":
			applied = append(applied, feature.Asked)
		case !feature.Present:
			removed = append(removed, string(feature.Feature))
		}
	}
	if len(applied) > 0 {
		events = append(events, model.Problem{Reason: model.AppliedEvent, Message: "applied " + strings.Join(applied, "; ")})
	}
	if len(removed) > 0 {
		events = append(events, model.Problem{Reason: model.RemovedEvent, Message: "removed " + strings.Join(removed, ", ")})
	}
	return append(events, newProblems(p, problems)...)
}

func newProblems(p plan.Plan, problems []model.Problem) []model.Problem {
	if !p.Involved {
		return nil
	}
	ready, _ := resource.Condition(p.Namespace, labels.ConditionReady)
	warning, _ := resource.Condition(p.Namespace, labels.ConditionWarning)
	var events []model.Problem
	for _, problem := range problems {
		told := ready.Message
		if problem.Warning {
			told = warning.Message
		}
		// A message that was cut short cannot say what it left out.
		if !strings.Contains(told, problem.String()) && len(told) < maxMessage-maxProblem && len(events) < mostEvents {
			events = append(events, model.Problem{Reason: problem.Reason, Message: problem.String(),
				Warning: problem.Reason != model.RollingOut})
		}
	}
	return events
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// Repaired gives the Event for a change that undid someone else's.
func Repaired(change model.Change) model.Problem {
	return model.Problem{Reason: model.DriftRepaired, Message: describeRepair(change), Warning: true}
}
