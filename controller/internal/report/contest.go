package report

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
)

const (
	// promptRepairs is how often in a row one object is repaired at once. After that the pause before each doubles.
	promptRepairs = 10
	firstPause    = 250 * time.Millisecond
	longestPause  = 30 * time.Second
	// truce is how long an object must stay as it was written for its repairs to be forgotten.
	truce = time.Minute
)

// ErrContested is why a repair is put off.
var ErrContested = errors.New("someone keeps undoing it, so each repair waits longer than the last")

// subject is what can be fought over: an object, or a Namespace's conditions.
type subject struct {
	model.Ref
	conditions bool
}

func subjectOf(change model.Change) subject {
	return subject{change.Ref(), change.Verb == model.Report}
}

func (s subject) String() string {
	if s.conditions {
		return "the conditions of " + s.Ref.String()
	}
	return s.Ref.String()
}

// contest counts the repairs of one subject.
type contest struct {
	repairs int
	last    time.Time
}

func (c contest) pause() time.Duration {
	if c.repairs < promptRepairs {
		return 0
	}
	return min(firstPause<<min(c.repairs-promptRepairs, 10), longestPause)
}

// Respite gives how long a change must still wait, if it is yet another repair of an object that someone keeps undoing.
// Two controllers that each answer the other at once would write for ever, as fast as the API server lets them.
func (j *Journal) Respite(change model.Change, now time.Time) time.Duration {
	c := j.contests[subjectOf(change)]
	if c.pause() == 0 || !j.drift.undoes(change) {
		return 0
	}
	return max(0, c.last.Add(c.pause()).Sub(now))
}

func (j *Journal) contested(change model.Change, now time.Time) {
	if j.contests == nil {
		j.contests = map[subject]contest{}
	}
	j.contests[subjectOf(change)] = contest{repairs: j.contests[subjectOf(change)].repairs + 1, last: now}
}

// Contests gives a warning for each object that someone keeps undoing, and how soon the first of them may lapse.
func (j *Journal) Contests(now time.Time) (problems []model.Problem, lapse time.Duration) {
	maps.DeleteFunc(j.contests, func(_ subject, c contest) bool { return now.Sub(c.last) >= truce })
	for about, c := range j.contests {
		if c.repairs < promptRepairs {
			continue
		}
		problems = append(problems, model.Problem{Reason: model.DriftLoop, Warning: true, Message: fmt.Sprintf(
			"someone keeps undoing hedgerow's work on %s, so its repairs are slowed; find them in its managedFields or "+
				"the audit log, and make them leave it alone", about)})
		if left := truce - now.Sub(c.last); lapse == 0 || left < lapse {
			lapse = left
		}
	}
	slices.SortFunc(problems, func(a, b model.Problem) int { return strings.Compare(a.Message, b.Message) })
	return problems, lapse
}

// Quiet reports whether nothing has been written for long enough that a fight would be forgotten.
func (j *Journal) Quiet(now time.Time) bool { return now.Sub(j.lastWrite) >= truce }
