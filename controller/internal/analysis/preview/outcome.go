package preview

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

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
	if o.future, err = proposed.Apply(ctx, c.even); err != nil {
		return nil, err
	}
	names := o.future.NamespaceNames()
	if len(c.asked) == 0 {
		o.shown.Insert(names...)
	}
	if o.done, err = o.future.Rehearse(ctx, names); err != nil {
		return nil, err
	}
	for i, e := range o.done.Edits {
		if e.Ref.Kind == resource.ResourceQuota {
			o.done.Edits[i].Before = c.start.Objects.Get(e.Ref) // A quota that does change is shown from what it is.
		}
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
	worksToday := func(p evidence.Pair) bool { return o.WorksToday(need.Key(), p) }
	switch _, inBase := o.allowedInBase[need.Key()]; {
	case len(refused) == 0:
	case slices.ContainsFunc(refused, worksToday), o.allowedInBase != nil && !inBase: // New files can bring a new need.
		o.Broken = append(o.Broken, need)
	default:
		o.Refused = append(o.Refused, need)
	}
}
