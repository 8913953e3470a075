package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/labels"
)

// mostEvents bounds the repairs, and the problems, that one report tells as Events. A tenant can cause any number.
const mostEvents = 10

// Note is an Event in the making.
type Note struct {
	Reason  model.Reason
	Message string
	Warning bool
}

// Journal follows one namespace from sync to sync. It tells a repair from a change of mind, and keeps what was done
// until that is reported. It is a nicety: after a restart, a repair counts as a change like any other.
type Journal struct {
	drift     drift
	contests  map[subject]contest
	lastWrite time.Time
	// Verdicts is the planner's to keep.
	Verdicts model.Verdicts

	// Due is since when there has been something to report, or zero. It is the caller's to keep.
	Due     time.Time
	changed []labels.Feature
	notes   []Note
}

// NewJournal returns an empty journal.
func NewJournal() *Journal { return &Journal{drift: newDrift()} }

// Wrote takes in a change that was made, and reports whether it repaired an owned object.
func (j *Journal) Wrote(change model.Change, now time.Time) (repair bool) {
	undoes := j.drift.undoes(change)
	j.lastWrite = now
	if j.drift.wrote(change); undoes {
		j.contested(change, now)
	}
	repair = undoes && change.Kind.Info().Ownership != model.NotOwned
	switch name := change.Ref().Name; {
	case repair:
		j.note(Note{Reason: model.DriftRepaired, Message: describeRepair(change), Warning: true})
	case name == model.OpenIngress && change.Verb == model.Delete:
		j.note(Note{Reason: model.Closed, Message: "what " + labels.OpenUntil + " opened is closed"})
	case !model.BreaksGlass(name) && change.Verb != model.Report:
		j.changed = appendNew(j.changed, change.Feature)
	}
	return repair
}

func (j *Journal) note(note Note) {
	if len(j.notes) < mostEvents {
		j.notes = appendNew(j.notes, note)
	}
}

// Record takes in how a sync ended.
func (j *Journal) Record(outcome plan.Outcome) {
	if len(outcome.Changes) == 0 && !outcome.Halted {
		j.drift.settle(outcome.Ours)
	}
}

func describeRepair(change model.Change) string {
	switch change.Verb {
	case model.Create:
		return fmt.Sprintf("%s had been deleted, and is back", change.Ref())
	case model.Delete:
		return fmt.Sprintf("%s was not hedgerow's work, and is removed; names that start with %s are reserved",
			change.Ref(), model.NamePrefix)
	default:
		return fmt.Sprintf("%s had been changed, and is as it was; change the config instead", change.Ref())
	}
}

// Pending reports whether anything was done that has not been told.
func (j *Journal) Pending() bool { return len(j.changed)+len(j.notes) > 0 }

// Drain gives the Events that are due, and forgets them. p holds the Namespace with the conditions that it had before
// this report: a problem that those already tell of is no news.
func (j *Journal) Drain(p plan.Plan, problems []model.Problem) []Note {
	notes := j.notes
	var applied, removed []string
	for _, feature := range p.Features {
		switch {
		case !slices.Contains(j.changed, feature.Feature):
		case feature.Summary != "":
			applied = append(applied, feature.Summary)
		case !feature.Present:
			removed = append(removed, string(feature.Feature))
		}
	}
	if len(applied) > 0 {
		notes = append(notes, Note{Reason: model.AppliedEvent, Message: "applied " + strings.Join(applied, "; ")})
	}
	if len(removed) > 0 {
		notes = append(notes, Note{Reason: model.RemovedEvent, Message: "removed " + strings.Join(removed, ", ")})
	}
	j.changed, j.notes = nil, nil
	return append(notes, news(p, problems)...)
}

func news(p plan.Plan, problems []model.Problem) []Note {
	if !p.Involved {
		return nil
	}
	ready, _ := model.Condition(p.Namespace, labels.ConditionReady)
	warning, _ := model.Condition(p.Namespace, labels.ConditionWarning)
	var notes []Note
	for _, problem := range problems {
		told := ready.Message
		if problem.Warning {
			told = warning.Message
		}
		// A message that was cut short cannot say what it left out.
		if !strings.Contains(told, problem.String()) && len(told) < maxMessage-maxProblem && len(notes) < mostEvents {
			notes = append(notes, Note{Reason: problem.Reason, Message: problem.String(),
				Warning: problem.Reason != model.RollingOut})
		}
	}
	return notes
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
