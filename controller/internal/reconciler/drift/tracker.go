// Package drift tells a repair from a change that hedgerow chose, and backs off when someone keeps undoing its work.
// Two controllers that each answer the other at once would write for ever, as fast as the API server lets them.
package drift

import (
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const (
	// promptRepairs is how often in a row one object is repaired at once. After that the pause before each doubles.
	promptRepairs = 10
	firstPause    = 250 * time.Millisecond
	longestPause  = 30 * time.Second
	// forgetAfter is how long an object must stay as it was written for its repairs to be forgotten.
	forgetAfter = time.Minute
)

// ErrBackoff is why a repair is put off.
var ErrBackoff = errors.New("someone keeps undoing it, so each repair waits longer than the last")

// Tracker follows the writes in one namespace. A new one knows of none, so after a restart a repair counts as a change
// like any other.
type Tracker struct {
	written
	repairs   map[subject]repairs
	lastWrite time.Time
}

// subject is what can be fought over: an object, or a Namespace's conditions.
type subject struct {
	resource.Ref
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

// repairs counts those of one subject.
type repairs struct {
	count int
	last  time.Time
}

// NewTracker returns a tracker that knows of no write.
func NewTracker() *Tracker {
	return &Tracker{written: written{seed: maphash.MakeSeed(), owned: map[uint64]uint64{}, parts: map[uint64]uint64{}}}
}

// Backoff gives how long a change must still wait.
func (t *Tracker) Backoff(change model.Change, now time.Time) time.Duration {
	r := t.repairs[subjectOf(change)]
	if r.count < promptRepairs || !t.undoes(change) {
		return 0
	}
	pause := min(firstPause<<min(r.count-promptRepairs, 10), longestPause)
	return max(0, r.last.Add(pause).Sub(now))
}

// Wrote takes in a change that was made, and reports whether it repaired an owned object.
func (t *Tracker) Wrote(change model.Change, now time.Time) (repair bool) {
	undoes := t.undoes(change)
	t.lastWrite = now
	if t.add(change); !undoes {
		return false
	}
	if t.repairs == nil {
		t.repairs = map[subject]repairs{}
	}
	t.repairs[subjectOf(change)] = repairs{count: t.repairs[subjectOf(change)].count + 1, last: now}
	return change.Kind.Owned()
}

// Loops gives a warning for each object that someone keeps undoing, and how soon the first of them may expire.
func (t *Tracker) Loops(now time.Time) (problems []model.Problem, expiry time.Duration) {
	maps.DeleteFunc(t.repairs, func(_ subject, r repairs) bool { return now.Sub(r.last) >= forgetAfter })
	for about, r := range t.repairs {
		if r.count < promptRepairs {
			continue
		}
		problems = append(problems, model.Warning(model.DriftLoop,
			"someone keeps undoing hedgerow's work on %s, so its repairs are slowed; find the other writer in its "+
				"managedFields or the audit log, and make it stop", about))
		if left := forgetAfter - now.Sub(r.last); expiry == 0 || left < expiry {
			expiry = left
		}
	}
	slices.SortFunc(problems, func(a, b model.Problem) int { return strings.Compare(a.Message, b.Message) })
	return problems, expiry
}

// Quiet reports whether nothing has been written for long enough that a fight would be forgotten.
func (t *Tracker) Quiet(now time.Time) bool { return now.Sub(t.lastWrite) >= forgetAfter }
