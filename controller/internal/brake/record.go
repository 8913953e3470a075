package brake

import (
	"maps"
	"slices"
	"strings"
)

// Record says how each object was when a stage began, by a hash of its UID. One that no mark fits is left out.
type Record map[string]mark

type mark string

const (
	well mark = "well"
	// broken was well before a candidate that has since been replaced. The new one does not pass until it recovers.
	broken mark = "broken"
	// refused already had its pods refused, so that is not the candidate's doing.
	refused mark = "refused"
)

// carried starts the next record: what was once well is broken, until a check finds it well.
func (r Record) carried() Record {
	next := Record{}
	for id, was := range r {
		if was != refused {
			next[id] = broken
		}
	}
	return next
}

// String gives the stored form: a line for each object.
func (r Record) String() string {
	var text strings.Builder
	for _, id := range slices.Sorted(maps.Keys(r)) {
		text.WriteString(id + " " + string(r[id]) + "\n")
	}
	return text.String()
}

// ParseRecord reads the stored form.
func ParseRecord(text string) Record {
	record := Record{}
	for line := range strings.Lines(text) {
		id, was, _ := strings.Cut(strings.TrimSpace(line), " ")
		record[id] = mark(was)
	}
	return record
}
