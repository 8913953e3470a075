package state

import (
	"errors"
	"slices"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// CopyLinger is how long copies are still looked for after their entry has gone, since one may be on its way.
const CopyLinger = time.Minute

// Copied is a kind and name of which there may be copies. Once no config names it, nothing else would find them.
type Copied struct {
	resource.Copies
	// Listed means that the daemon has had the right to see them, and so may have made some.
	Listed bool `json:"listed,omitempty"`
	// Dropped, unless zero, is since when no revision has named it.
	Dropped time.Time `json:"dropped,omitzero"`
}

// possibleCopies refuses a record with no name, for which every object of the kind would be watched.
func possibleCopies(records []Copied) bool {
	return !slices.ContainsFunc(records, func(c Copied) bool { return c.APIVersion == "" || c.Kind == "" || c.Name == "" })
}

// WithCopies returns the state with all that its revisions copy on record, and without what is known to be gone.
func (s State) WithCopies(cluster model.WholeCluster, now time.Time) State {
	var named []config.Copy
	if _, newest := s.Newest(); newest != nil {
		named = slices.Concat(newest.Copies, s.Config.Copies)
	}
	records := slices.Clone(s.Copied)
	for _, entry := range named {
		if !slices.ContainsFunc(records, func(c Copied) bool { return c.Same(entry.Copies) }) {
			records = append(records, Copied{Copies: entry.Copies})
		}
	}
	s.Copied = nil
	for _, c := range records {
		if i := slices.IndexFunc(named, func(entry config.Copy) bool { return entry.Same(c.Copies) }); i >= 0 {
			c.Copies, c.Dropped = named[i].Copies, time.Time{}
		} else if c.Dropped.IsZero() {
			c.Dropped = now.UTC().Truncate(time.Second)
		}
		unread := cluster.Served(c.Set())
		c.Listed = c.Listed || unread == nil
		gone := !c.Listed || errors.Is(unread, model.ErrNotServed) ||
			unread == nil && !slices.ContainsFunc(cluster.All(c.Set()), c.owns)
		if c.Dropped.IsZero() || now.Sub(c.Dropped) < CopyLinger || !gone {
			s.Copied = append(s.Copied, c)
		}
	}
	return s
}

func (c Copied) owns(obj resource.Object) bool {
	_, owned := c.Set().Owner(obj)
	return owned
}

// former gives the kinds on record that the config in force does not name.
func (s State) former() (kinds []resource.Kind) {
	for _, c := range s.Copied {
		if s.Config == nil || !slices.ContainsFunc(s.Config.Copies, func(e config.Copy) bool { return e.Same(c.Copies) }) {
			kinds = append(kinds, c.Set())
		}
	}
	return kinds
}
