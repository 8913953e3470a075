package inspect

import (
	"context"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rollout"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

// History lists the accepted configs that are kept.
type History struct {
	// Revisions has the newest first.
	Revisions []Revision `json:"revisions"`
}

// RevisionState says what part a revision plays now.
type RevisionState string

// The states of a revision.
const (
	RevisionInForce   RevisionState = "inForce"
	RevisionCandidate RevisionState = "candidate"
	// RevisionUndone means that an undo stands against it.
	RevisionUndone  RevisionState = "undone"
	RevisionEarlier RevisionState = "earlier"
)

// Revision is an accepted config.
type Revision struct {
	Revision string `json:"revision"`
	// Accepted is zero for a config that was accepted before there was a history.
	Accepted time.Time     `json:"accepted,omitzero"`
	State    RevisionState `json:"state"`
	// Problem says that the text has been deleted or garbled.
	Problem string `json:"problem,omitempty"`
	// Text is the config as it was typed. Only Cluster.Revision gives it.
	Text string `json:"text,omitempty"`
}

// History lists the revisions. It only needs to list the ConfigMaps in the daemon's namespace.
func (c *Cluster) History(ctx context.Context) (*History, error) {
	view, err := rollout.Read(ctx, c.cluster)
	if err != nil {
		return nil, err
	}
	return &History{each(view.Saved.History, func(entry state.Entry) Revision {
		revision := newRevision(view.Saved, entry)
		if _, err := view.Saved.TextOf(entry.Revision, view.Archive); err != nil {
			revision.Problem = err.Error()
		}
		return revision
	})}, nil
}

// Revision gives one with its text. The name may be cut to its first four characters. It is an error if the text has
// been deleted or garbled.
func (c *Cluster) Revision(ctx context.Context, name string) (*Revision, error) {
	view, err := rollout.Read(ctx, c.cluster)
	if err != nil {
		return nil, err
	}
	name, text, err := view.Text(name)
	if err != nil {
		return nil, err
	}
	revision := newRevision(view.Saved, view.Saved.Entry(name))
	revision.Text = text
	return &revision, nil
}

func newRevision(s state.State, entry state.Entry) Revision {
	revision := Revision{Revision: entry.Revision, Accepted: entry.Accepted, State: RevisionEarlier}
	switch {
	case entry.Revision == s.Revision:
		revision.State = RevisionInForce
	case s.Rollout != nil && entry.Revision == s.Rollout.Revision:
		revision.State = RevisionCandidate
	case s.Undo.Holds(entry.Revision):
		revision.State = RevisionUndone
	}
	return revision
}
