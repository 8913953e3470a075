package rollout

import (
	"fmt"
	"slices"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

// RefusedError says why a request is not carried out.
type RefusedError string

func (e RefusedError) Error() string { return string(e) }

func refused(format string, args ...any) (state.Request, error) {
	return state.Request{}, RefusedError(fmt.Sprintf(format, args...))
}

// Promotion gives the request that passes the present stage, or all of them.
func (v View) Promotion(all bool) (state.Request, error) {
	r := v.Next.Rollout
	switch {
	case v.Next.Undo != nil:
		undone := v.Next.Undo.Held[0]
		return refused("there is nothing to promote, since revision %s was undone; "+
			"`hedgerow rollout undo %[1]s` puts it in force everywhere at once", undone)
	case r == nil:
		return refused("there is nothing to promote, since no config is being rolled out in stages")
	}
	request := state.Request{Verb: state.PromoteStage, Revision: r.Revision, Stage: r.Stage, Halted: r.Halted()}
	if all {
		request.Verb = state.PromoteAll
	}
	return request, nil
}

// Undo gives the request that puts the named revision in force or, with no name, the one before the last edit.
func (v View) Undo(name string) (state.Request, error) {
	if name == "" {
		var err error
		if name, err = v.before(); err != nil {
			return state.Request{}, err
		}
	}
	revision, err := v.Next.Find(name)
	if err != nil {
		return state.Request{}, err
	}
	everywhere := func(s state.State) bool { return s.Revision == revision && s.Rollout == nil }
	if everywhere(v.Saved) && everywhere(v.Next) && v.Lost == nil {
		return refused("there is nothing to undo, since revision %s is already in force everywhere", revision)
	}
	request := state.Request{Verb: state.UndoTo, Revision: revision, Given: state.GivenRevision(v.Given)}
	if _, err := v.Next.Carried(request, v.Given, v.Archive, time.Now()); err != nil {
		return state.Request{}, fmt.Errorf("%w; choose another from `hedgerow rollout history`", err)
	}
	return request, nil
}

// before gives the revision that an undo goes back to when it names none.
func (v View) before() (string, error) {
	s, before := v.Next, v.Next.Before()
	switch {
	case v.Lost != nil && s.Revision == v.Saved.Revision: // Some namespaces may still have the candidate.
		return s.Revision, nil
	case s.Rollout == nil && len(s.History) < 2:
		return "", RefusedError("there is nothing to undo, since no config is kept from before the one in force")
	case !slices.ContainsFunc(s.History, func(e state.Entry) bool { return e.Revision == before }):
		return "", RefusedError("the history does not show which config came before the one in force; " +
			"name a revision from `hedgerow rollout history`")
	case s.Undo != nil && s.Undo.Cause != "":
		// Whoever has seen the same failure, and is a little later, would lose the good config everywhere.
		return "", RefusedError(fmt.Sprintf("the daemon has already undone revision %s; to go back from revision %s as "+
			"well, run `hedgerow rollout undo %s`", s.Undo.Held[0], s.Revision, before))
	case s.Error != "" && s.Rollout == nil:
		// Whoever means the rejected edit would lose the good one before it.
		return "", RefusedError(fmt.Sprintf("%s is rejected, so that edit has changed nothing; to go back from "+
			"revision %s as well, run `hedgerow rollout undo %s`", config.ConfigMapKey, s.Revision, before))
	}
	return before, nil
}
