// Package learn adds to a config what a change needs in order to break nothing: entries of connections.allow, and
// quotas, budgets and default limits that fit. Every addition is rehearsed with the daemon's planner.
package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
)

// Result is what was learnt.
type Result struct {
	// Config is the text with the Additions.
	Config    string
	Additions []edit.Change
	// Plan is that of the change under Config. Why says of each connection that it still breaks why none opens it.
	Plan *preview.Result
	Why  map[*evidence.Need]string
}

type learner struct {
	*preview.Change
	// unlearned is the outcome of the change as it was proposed, under the config in base. outcome and text have the
	// additions so far.
	unlearned, outcome *preview.Outcome
	base, text         string

	settings []edit.Change
	tasks    []*task
	entries  []*entry
}

// Run learns the config for a change.
func Run(ctx context.Context, source rehearsal.Source, options preview.Options) (*Result, error) {
	options.Newest = true // The learnt config replaces a candidate, so it must have that one's edits.
	change, err := preview.Open(ctx, source, options)
	if err != nil {
		return nil, err
	}
	l := &learner{Change: change, base: change.Config().Text}
	switch l.base {
	case "":
		return nil, errors.New("no config is in force, so there is none to add to; give one with --config")
	case config.BuiltinText:
		l.base = "version: 1\n" // Without the comment that calls it built in.
	}
	if l.unlearned, err = change.Rehearse(ctx, change.Proposal); err != nil {
		return nil, err
	}
	l.outcome, l.text = l.unlearned, l.base
	if err := l.fitResources(ctx); err != nil {
		return nil, err
	}
	if err := l.openConnections(ctx); err != nil {
		return nil, err
	}
	result := &Result{Config: l.text, Additions: l.changes(), Why: map[*evidence.Need]string{}}
	broken := sets.New(l.outcome.Broken...)
	for _, t := range l.tasks {
		if broken.Has(t.need) {
			result.Why[t.need] = t.why
		}
	}
	result.Plan, err = l.outcome.Report(ctx)
	return result, err
}

func (l *learner) changes() []edit.Change {
	return slices.Concat(l.settings, listEntries(l.entries, l.tasks))
}

// rehearse brings text and outcome up to date with the additions. The text is parsed as the daemon would parse it.
func (l *learner) rehearse(ctx context.Context) (err error) {
	if l.text, err = edit.Apply(l.base, l.changes()); err != nil {
		return fmt.Errorf("add to %s: %w", l.Config().Source, err)
	}
	proposal := l.Proposal
	proposal.Source = inventory.Config{Source: "<learnt config>", Text: l.text}
	if proposal.Config, err = proposal.Source.Parse(); err != nil {
		return err
	}
	l.outcome, err = l.Rehearse(ctx, proposal)
	return err
}
