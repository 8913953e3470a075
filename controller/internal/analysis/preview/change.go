package preview

import (
	"context"
	"errors"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Options is inspect.PlanOptions, which describes the fields.
type Options struct {
	Config                    string
	Stdin                     io.Reader
	Labels, Namespaces, Flows []string
	Base                      *rehearsal.Source
}

// A Change is a proposal, with all that is known before it is rehearsed.
type Change struct {
	Proposal rehearsal.Proposal
	Judge    *evidence.Judge
	// Today has the policies of the present.
	Today *reach.Network

	// start is what the proposal is applied to: the present or, with a base, the present with the new files applied.
	present, start *rehearsal.World
	// earlier are the workloads of the present, and workloads those of start.
	earlier, workloads inventory.ByNamespace
	evidence           *evidence.Found
	// refusedInBase is nil without a base.
	refusedInBase sets.Set[evidence.Key]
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
	if options.Base != nil {
		err = c.openBase(ctx, *options.Base)
	} else if source.Offline() && !c.Proposal.Empty() {
		// Otherwise all that the files lack would seem to come of the proposal.
		_, err = c.present.Serve(ctx, c.present.NamespaceNames())
	}
	if err != nil {
		return nil, err
	}
	return c, c.gather(ctx, evidence.Logs{Paths: options.Flows, Stdin: options.Stdin})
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
		c.Proposal.Config, c.Proposal.Source = head.State.Config, head.ConfigSource()
	}
	c.start = c.present.Synced(head)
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
	c.Today, c.Judge, c.workloads = c.present.Network(), evidence.NewJudge(proposed), c.start.Workloads()
	c.earlier, c.evidence = c.workloads, evidence.Gather(&c.start.Inventory, c.workloads)
	if c.start == c.present {
		return logs.AddTo(ctx, c.evidence)
	}
	c.earlier, c.refusedInBase = c.present.Workloads(), sets.New[evidence.Key]()
	found := evidence.Gather(&c.present.Inventory, c.earlier)
	if err := logs.AddTo(ctx, c.evidence, found); err != nil {
		return err
	}
	for _, need := range found.Needs {
		if len(c.Judge.Refused(c.Today, need)) > 0 {
			c.refusedInBase.Insert(need.Key())
		}
	}
	return nil
}

// Workloads gives those that the change is about.
func (c *Change) Workloads() inventory.ByNamespace { return c.workloads }

// Config gives the text of the config that the proposal has or keeps. It is empty if none is in force.
func (c *Change) Config() inventory.Config {
	if c.Proposal.Config != nil {
		return c.Proposal.Source
	}
	return c.start.ConfigSource()
}

// An Outcome is the end of a rehearsal.
type Outcome struct {
	*Change
	// Network has the policies that the daemon would leave.
	Network *reach.Network
	// Broken has the needed connections that the change breaks, and Refused those that are refused with it or without.
	Broken, Refused []*evidence.Need

	proposed rehearsal.Proposal
	future   *rehearsal.World
	done     *rehearsal.Result
	// shown holds the namespaces that the result is about.
	shown sets.Set[string]
}

// World is the cluster as the daemon would leave it.
func (o *Outcome) World() *rehearsal.World { return o.future }

// Shown gives the namespaces that were asked about, or all.
func (o *Outcome) Shown() sets.Set[string] { return o.shown.Clone() }

// Rehearse does the daemon's work to its end, on a copy. The proposal is the change's own, or that with another config.
func (c *Change) Rehearse(ctx context.Context, proposed rehearsal.Proposal) (o *Outcome, err error) {
	o = &Outcome{Change: c, proposed: proposed, shown: sets.New(c.asked...)}
	if o.future, err = proposed.Apply(ctx, c.start); err != nil {
		return nil, err
	}
	names := o.future.NamespaceNames()
	if len(c.asked) == 0 {
		o.shown.Insert(names...)
	}
	var assumed inventory.ByNamespace
	if c.start.Offline() {
		assumed = c.workloads // Manifests seldom include the pods.
	}
	if o.done, err = o.future.Rehearse(ctx, names, assumed); err != nil {
		return nil, err
	}
	o.Network = o.future.Network()
	for _, need := range c.evidence.Needs {
		if o.shown.HasAny(need.From.Namespace, need.To.Namespace) {
			o.judge(need)
		}
	}
	return o, nil
}

func (o *Outcome) judge(need *evidence.Need) {
	refused := o.Judge.Refused(o.Network, need)
	worksToday := func(p evidence.Pair) bool { return o.Today.Check(p.From, p.To, need.Port).Allowed() }
	switch {
	case len(refused) == 0:
	// New files can also bring a connection that the walls refuse, or take from a pod the label that they admit.
	case slices.ContainsFunc(refused, worksToday) || o.refusedInBase != nil && !o.refusedInBase.Has(need.Key()):
		o.Broken = append(o.Broken, need)
	default:
		o.Refused = append(o.Refused, need)
	}
}
