package preview

import (
	"context"
	"errors"
	"io"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Options is inspect.PlanOptions, which describes the fields.
type Options struct {
	Config                    string
	Stdin                     io.Reader
	Labels, Namespaces, Flows []string
	Base                      *rehearsal.Source
	// Newest makes the candidate of a rollout the proposed config, unless there is another.
	Newest bool
}

// A Change is a proposal, with all that is known before it is rehearsed.
type Change struct {
	Proposal rehearsal.Proposal
	Judge    *evidence.Judge
	// Workloads are those that the change is about.
	Workloads inventory.ByNamespace
	// Today has the policies of the present.
	Today *reach.Network

	// start is what the proposal is applied to: the present or, with a base, the present with the new files applied.
	present, start *rehearsal.World
	// even is start, with the room in its budgets moved as a rehearsal would move it anyway.
	even *rehearsal.World
	// earlier are the workloads of the present.
	earlier  inventory.ByNamespace
	evidence *evidence.Found
	// allowedInBase has the verdict on each connection that the base needs. It is nil without a base.
	allowedInBase map[evidence.Key]bool
	asked         []string
}

// Open reads the present, and the evidence.
func Open(ctx context.Context, source rehearsal.Source, options Options) (c *Change, err error) {
	c = &Change{asked: options.Namespaces}
	if c.Proposal, err = rehearsal.ParseProposal(options.Config, options.Stdin, options.Labels); err != nil {
		return nil, err
	}
	c.start, err = source.Open(ctx,
		inventory.Need{Planner: true, Extras: slices.Concat(evidence.Kinds(), admission.Kinds())})
	if err != nil {
		return nil, err
	}
	c.present = c.start
	if options.Newest && c.Proposal.Config == nil && c.start.State.Rollout != nil {
		c.Proposal.Config, c.Proposal.Source = c.start.Newest()
	}
	if options.Base != nil {
		err = c.openBase(ctx, *options.Base)
	} else if source.Offline() && !c.Proposal.Empty() {
		// Otherwise all that the files lack would seem to come of the proposal.
		_, err = c.present.Serve(ctx, c.present.NamespaceNames())
	}
	if err != nil {
		return nil, err
	}
	if err := c.gather(ctx, evidence.Logs{Paths: options.Flows, Stdin: options.Stdin}); err != nil {
		return nil, err
	}
	if c.start.Offline() {
		c.start.Assumed = c.Workloads
	}
	c.even, err = c.start.Evened(ctx)
	return c, err
}

// openBase makes the base the present, and all that the files change a part of the proposal.
func (c *Change) openBase(ctx context.Context, base rehearsal.Source) (err error) {
	head := c.start
	if !head.Offline() || !base.Offline() {
		return errors.New("--base compares two sets of files; give the new ones with -f")
	}
	if c.present, err = base.Open(ctx, inventory.Need{}); err != nil {
		return err
	}
	if _, err := c.present.Serve(ctx, c.present.NamespaceNames()); err != nil {
		return err
	}
	if c.Proposal.Config == nil {
		c.Proposal.Config, c.Proposal.Source = head.Newest()
	}
	if c.start, err = c.present.Synced(head); err != nil {
		return err
	}
	if head.State.Text == config.BuiltinText && c.present.State.Text != config.BuiltinText &&
		c.Proposal.Config == head.State.Config {
		c.start.Note("the base has a config and the new files have none, so the built-in one is planned; " +
			"a running daemon keeps its last config until it is given another, such as `version: 1`")
	}
	return nil
}

func (c *Change) gather(ctx context.Context, logs evidence.Logs) (err error) {
	proposed, err := c.Proposal.Apply(ctx, c.start)
	if err != nil {
		return err
	}
	if _, err := rehearsal.Choose(proposed.NamespaceNames(), c.asked); err != nil {
		return err
	}
	c.start.Progress.Report("looking for needed connections")
	c.Today, c.Judge = c.present.Network(), evidence.NewJudge(proposed)
	c.Workloads = c.start.Workloads(c.present, proposed)
	c.earlier, c.evidence = c.Workloads, evidence.Gather(&c.start.Inventory, c.Workloads)
	if c.start == c.present {
		return logs.AddTo(ctx, c.evidence)
	}
	c.earlier, c.allowedInBase = c.present.Workloads(c.present, proposed), map[evidence.Key]bool{}
	found := evidence.Gather(&c.present.Inventory, c.earlier)
	if err := logs.AddTo(ctx, c.evidence, found); err != nil {
		return err
	}
	for _, need := range found.Needs {
		c.allowedInBase[need.Key()] = len(c.Judge.Refused(c.Today, need)) == 0
	}
	return nil
}

// WorksToday reports whether a pair of a connection's ends is allowed now. A workload that the new files give other
// labels is judged by those that it has in the base.
func (c *Change) WorksToday(key evidence.Key, pair evidence.Pair) bool {
	return c.allowedInBase[key] || c.Today.Check(pair.From, pair.To, key.Port).Allowed()
}

// Config gives the text of the config that the proposal has or keeps. It is empty if none is in force.
func (c *Change) Config() inventory.Config {
	if c.Proposal.Config != nil {
		return c.Proposal.Source
	}
	_, source := c.start.Newest()
	return source
}
