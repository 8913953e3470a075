package plan

import (
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Standing is how far one feature has come in a namespace.
type Standing struct {
	Feature labels.Feature
	// Summary says what was asked of the feature. It is empty when nothing was.
	Summary string
	// Present means that something of the feature's is here, or is about to be.
	Present bool
	Wall    Wall
}

// Wall is the state of a feature's policies.
type Wall uint8

// The states of a wall.
const (
	// WallUnsettled is a wall that is being changed or held.
	WallUnsettled Wall = iota
	WallStands
	WallGone
)

func (p *planner) standing(wish *model.Wish) Standing {
	standing := Standing{Feature: wish.Feature, Summary: wish.Summary}
	pending := slices.ContainsFunc(p.steps, func(s *step) bool { return s.Feature == wish.Feature })
	standing.Present = pending || p.in.Applied.Has(wish.Feature) || len(p.in.Owned(wish.Feature)) > 0
	switch {
	case wish.Walled && wallStands(wish.Feature, p.steps):
		standing.Wall = WallStands
	case wish.Hold && !model.HasFences(wish.Feature):
		// A held wall is on no record, as a held fence is.
	case !wish.Walled && !pending && !p.in.Applied.Has(wish.Feature):
		standing.Wall = WallGone
	}
	return standing
}

// wallStands reports whether a feature's policies are as wished. A fence also needs the others' carve-outs.
func wallStands(feature labels.Feature, steps []*step) bool {
	return !slices.ContainsFunc(steps, func(s *step) bool {
		return s.Kind.IsPolicy() && (s.Feature == feature || model.HasFences(feature) && s.Before != nil)
	})
}
