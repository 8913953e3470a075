// Package preview compares a cluster with what the daemon would make of it, under another config or other labels: the
// objects that it would write, the connections that would be cut or opened, and the harm that may come of it.
package preview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// Result is what would change.
type Result struct {
	// Needs are those that would break.
	Needs       []*evidence.Need
	Flows       *evidence.Flows
	Objects     []ObjectChange
	Connections []impact.Connection
	Stages      []Stage
	// Problems are the daemon's own, and Warnings the harm that the change may do.
	Problems, Warnings Problems
	// Refusals holds, by namespace, the next pods and claims that the change would have the API server refuse.
	Refusals map[string][]admission.Refusal
	Caveats  []explain.Caveat
	Notes    []string
}

// Problems lists each problem once, in the order of first mention, with the namespaces that would have it.
type Problems struct {
	List       []model.Problem
	Namespaces map[model.Problem][]string
}

func (p *Problems) add(namespace string, problem model.Problem) {
	if p.Namespaces == nil {
		p.Namespaces = map[model.Problem][]string{}
	}
	if p.Namespaces[problem] == nil {
		p.List = append(p.List, problem)
	}
	if known := p.Namespaces[problem]; len(known) == 0 || known[len(known)-1] != namespace {
		p.Namespaces[problem] = append(known, namespace)
	}
}

// A comparison sets the present beside the end of a rehearsal.
type comparison struct {
	Result
	*Outcome
	network *impact.Change
}

// Run rehearses a change, and reports on it. A paused namespace that is asked about by name is taken to be resumed.
func Run(ctx context.Context, source rehearsal.Source, options Options) (*Result, error) {
	change, err := Open(ctx, source, options)
	if err != nil {
		return nil, err
	}
	for _, name := range options.Namespaces {
		if ns := change.start.Objects.Namespace(name); ns != nil && labels.Parse(nil, ns.Annotations).Paused {
			change.Proposal.Resumed = append(change.Proposal.Resumed, name)
		}
	}
	outcome, err := change.Rehearse(ctx, change.Proposal)
	if err != nil {
		return nil, err
	}
	return outcome.Report(ctx)
}

// Report compares the outcome with the present. The change cannot be rehearsed again afterwards.
func (o *Outcome) Report(ctx context.Context) (_ *Result, err error) {
	c := &comparison{Outcome: o, Result: Result{Needs: o.Broken, Notes: slices.Clone(o.future.Notes())}}
	if err := c.addAcceptance(ctx); err != nil {
		return nil, err
	}
	o.evidence.Needs = nil // The outcome has those that matter, and the rest of the report needs the memory.
	o.start.Progress.Report("comparing connections")
	edits := slices.DeleteFunc(slices.Clone(o.done.Edits), func(e rehearsal.Edit) bool {
		return e.Ref.Home() != "" && !c.shown.Has(e.Ref.Home())
	})
	if c.Objects, err = c.objectChanges(edits); err != nil {
		return nil, err
	}
	shown := sets.List(o.shown)
	c.network = impact.Compare(networkState(o.present, o.Today), networkState(o.future, o.Network))
	c.Connections = c.network.Connections(c.ends(), c.landmarks(), o.asked)
	c.Caveats = c.caveats(shown)
	for _, name := range shown {
		if slices.Contains(o.proposed.Resumed, name) {
			c.Problems.add(name, model.Problem{Reason: model.Paused, Message: "the namespace is paused, so this plan " +
				"shows what resuming it would do; remove the annotation " + labels.Paused + " to resume"})
		}
		for _, problem := range c.withQuotaRefusal(name, o.done.Problems[name]) {
			c.Problems.add(name, problem)
		}
	}
	for _, problem := range o.done.Backstop {
		c.Problems.add(o.future.View.Home, problem)
	}
	c.addWarnings(edits)
	c.notePaused()
	c.noteConfig()
	c.noteEvidence()
	return &c.Result, nil
}

// addAcceptance says why the daemon would reject the config, or else how it would apply it.
func (c *comparison) addAcceptance(ctx context.Context) error {
	reasons, err := veto.Reasons(ctx, c.start, c.future, c.proposed)
	if err != nil {
		return err
	}
	if reasons == nil {
		return c.addRollout(ctx)
	}
	for _, reason := range reasons {
		c.Problems.add(c.future.View.Home, model.Problem{Reason: model.ConfigRejected, Message: reason})
	}
	c.note("the daemon would reject this config, and so change nothing; the rest is what would come of it")
	return nil
}
