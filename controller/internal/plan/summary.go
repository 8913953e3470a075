package plan

import (
	"slices"

	"hedgerow.dev/hedgerow/labels"
)

// Summary is how far one feature has come in a namespace.
type Summary struct {
	Feature labels.Feature
	// Asked says what was asked of the feature. It is empty when nothing was.
	Asked string
	// Present means that something of the feature's is here, or is about to be.
	Present bool
}

// summarize adds a feature to the plan's Features and, if its policies have been in place and have not gone, to Fenced.
func (p *planner) summarize(d *desired) {
	pending := slices.ContainsFunc(p.steps, func(s *step) bool { return s.Feature == d.Name })
	recorded := p.in.Applied.Has(d.Name)
	summary := Summary{Feature: d.Name, Asked: d.Summary, Present: pending || recorded || len(p.in.Owned[d.Name]) > 0}
	p.Features = append(p.Features, summary)
	p.Involved = p.Involved || summary.Asked != "" || summary.Present

	// Frozen walls are on no record, as frozen fences are.
	remains := d.Walled || pending || recorded || d.Frozen && !p.features.Fences(d.Name)
	if d.Walled && !d.WithholdFenced && p.inPlace(d.Name, p.steps) || remains && p.in.WasFenced(d.Name) {
		p.Fenced = append(p.Fenced, d.Name)
	}
}

// inPlace reports whether no step is left on a feature's policies. A fence also needs the others' carve-outs.
func (p *planner) inPlace(feature labels.Feature, steps []*step) bool {
	return !slices.ContainsFunc(steps, func(s *step) bool {
		return s.Kind.IsPolicy() && (s.Feature == feature || s.Before != nil && p.features.Fences(feature))
	})
}
