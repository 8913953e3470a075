package state

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// HistoryLength is how many accepted configs are kept.
const HistoryLength = 10

// Entry is an accepted config. Its text is in the archive.
type Entry struct {
	Revision string `json:"revision"`
	// Accepted is zero for a config that was accepted before there was a history.
	Accepted time.Time `json:"accepted,omitzero"`
	// Previous is the revision that was in force then, if any.
	Previous string `json:"previous,omitempty"`
}

// Undo says that the config in force is not the ConfigMap's, because that one was undone.
type Undo struct {
	// Held are the revisions that the ConfigMap may have without ending the undo. The first is the one that was undone.
	Held  []string  `json:"held"`
	Since time.Time `json:"since"`
	// Cause is the failure of a stage. It is empty if someone asked for the undo.
	Cause string `json:"cause,omitempty"`
}

// Holds reports whether there is an undo, and it keeps a revision from being accepted.
func (u *Undo) Holds(revision string) bool { return u != nil && slices.Contains(u.Held, revision) }

func possibleHistory(history []Entry) bool {
	return len(history) > 0 && len(history) <= HistoryLength &&
		!slices.ContainsFunc(history, func(e Entry) bool { return e.Revision == "" })
}

// historyWith gives the history with a new first entry. However many candidates fail, the config in force stays in it,
// and so does the one before that.
func (s State) historyWith(entry Entry) []Entry {
	history := slices.DeleteFunc(slices.Clone(s.History), func(e Entry) bool { return e.Revision == entry.Revision })
	history = slices.Insert(history, 0, entry)
	for i := len(history) - 1; len(history) > HistoryLength; i-- {
		if revision := history[i].Revision; revision != s.Revision && revision != s.Entry(s.Revision).Previous {
			history = slices.Delete(history, i, i+1)
		}
	}
	return history
}

// Entry finds a revision in the history, or gives the zero value.
func (s State) Entry(revision string) Entry {
	if i := slices.IndexFunc(s.History, func(e Entry) bool { return e.Revision == revision }); i >= 0 {
		return s.History[i]
	}
	return Entry{}
}

// withHistory gives a history to a state that has none: one that the first release wrote, or that was deleted. It has
// the config in force, and whatever the archive still holds.
func (s State) withHistory(archived Archive) State {
	if s.History != nil {
		return s
	}
	for _, entry := range archived.entries() {
		s.History = s.historyWith(entry)
	}
	if s.Config != nil && s.Entry(s.Revision).Revision == "" {
		s.History = s.historyWith(Entry{Revision: s.Revision})
	}
	return s
}

// Find gives the revision in the history that a name, or its start, stands for.
func (s State) Find(name string) (string, error) {
	var all, found []string
	for _, entry := range s.History {
		if all = append(all, entry.Revision); strings.HasPrefix(entry.Revision, strings.ToLower(name)) {
			found = append(found, entry.Revision)
		}
	}
	// A short name is likelier a place in the list, as kubectl has them, than the start of a revision.
	switch {
	case len(all) == 0:
		return "", errors.New("no config has been accepted yet, so there is no revision")
	case len(found) != 1 || len(name) < 4:
		return "", fmt.Errorf("there is no revision %s; those that are kept, newest first, are %s",
			quote.Name(quote.Clip(name, 40)), strings.Join(all, ", "))
	}
	return found[0], nil
}

// Before gives the revision that an undo goes back to: the one in force while there is a candidate, and otherwise the
// one that it replaced. It is empty if there is none, and may have left the history.
func (s State) Before() string {
	if s.Rollout != nil {
		return s.Revision
	}
	return s.Entry(s.Revision).Previous
}

// undone puts a config in force everywhere, and keeps it there against the text that was last accepted.
func (s State) undone(text string, cfg *config.Config, cause string, now time.Time) State {
	var held []string
	if s.Undo != nil {
		held = slices.Clone(s.Undo.Held)
	} else if newest, accepted := s.Newest(); accepted != nil {
		held = []string{Revision(newest)}
	}
	if s.Veto != nil { // The veto may not hold under another config.
		held, s.Error, s.Veto = append(held, s.Veto.Revision), "", nil
	}
	s = s.withInForce(text, cfg)
	held, s.Undo = slices.DeleteFunc(held, func(revision string) bool { return revision == s.Revision }), nil
	if len(held) > 0 {
		s.Undo = &Undo{Held: held, Since: now.UTC(), Cause: cause}
	}
	return s
}
