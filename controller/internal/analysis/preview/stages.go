package preview

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// CutDuringRollout warns of needed connections that are refused only while their ends follow different revisions.
const CutDuringRollout = "CutDuringRollout"

// Stage is inspect.PlanStage, which describes the fields.
type Stage struct {
	Number                       int
	Soak                         string
	Tenants, Namespaces, Changed []string
}

// staging is the move in stages to the config that is planned.
type staging struct {
	*comparison
	// before has the proposed labels, and the config in force.
	before *rehearsal.World
	next   *config.Config
	// written holds the namespaces that the change writes to, and rewired those where that bears on connections.
	written, rewired sets.Set[string]
}

// inForce gives the state that decides how a new config is applied. Among files, a dump of hedgerow-state has the say.
func (c *comparison) inForce() state.State {
	if c.present.Offline() {
		if saved, _ := inventory.SavedState(c.present.Objects); saved.Config != nil && saved.Text != c.present.State.Text {
			return saved
		}
	}
	return c.present.State
}

// addRollout says how the planned config would reach the namespaces.
func (c *comparison) addRollout(ctx context.Context) error {
	inForce, planned := c.inForce(), c.future.State
	if inForce.Undo.Holds(state.Revision(planned.Text)) {
		c.note("an undo stands against this very text, so applying it changes nothing; the rest is what would come of " +
			"it after any edit, even of a comment")
	}
	switch {
	case planned.Rollout != nil:
		c.note("%s", planned.DescribeRollout())
		c.note("each namespace is planned by the revision that it follows now; to see the rest of the rollout, run "+
			"hedgerow rollout history %s | hedgerow plan --config -", planned.Rollout.Revision)
	case planned.Undo != nil:
		c.note("%s; this plan uses the config in force", planned.DescribeUndo())
	case planned.Text == inForce.Text:
		if inForce.Rollout != nil {
			c.note("this is the config in force, so it applies at once, and ends the rollout of revision %s",
				inForce.Rollout.Revision)
		}
	case inForce.Config.Stages(planned.Config):
		return c.addStages(ctx, inForce)
	case inForce.Config != nil && len(inForce.Config.Rollout.Stages) > 0:
		c.note("this config applies at once and not in stages, since outside its rollout section it means the same as " +
			"the one in force")
	}
	return nil
}

func (c *comparison) addStages(ctx context.Context, inForce state.State) (err error) {
	s := staging{
		comparison: c, before: c.start.Fork(c.start.State.Config, c.proposed.Labels), next: c.future.State.Config,
		written: sets.New[string](), rewired: sets.New[string](),
	}
	s.before.SetState(c.start.View.Home, inForce)
	for _, e := range c.done.Edits {
		if s.written.Insert(e.Ref.Home()); e.Ref.Kind == resource.NetworkPolicy || e.Ref.Kind == resource.Namespace {
			s.rewired.Insert(e.Ref.Home())
		}
	}
	first := 1
	if r := inForce.Rollout; r != nil && r.Text == c.future.State.Text {
		first = r.Stage + 1
		c.note("%s", inForce.DescribeRollout())
	} else if r != nil {
		c.note("this config would replace revision %s, which is being rolled out, and start at the first stage", r.Revision)
	}
	s.list()
	for stage, halted := first, false; stage < inForce.Config.Rollout.Last(); stage++ {
		c.start.Progress.Report("rehearsing stage %d", stage)
		w := s.at(stage)
		if !halted {
			if halted, err = s.checkNevers(ctx, w); err != nil {
				return err
			}
		}
		if err := s.checkNeeds(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

func (s staging) stageOf(namespace string) int {
	return s.before.State.Config.StageOf(s.next, namespace, s.before.TenantLabel(namespace))
}

// list sorts hedgerow's namespaces into the stages, and notes each stage that would test nothing.
func (s staging) list() {
	old, under := s.before.State.Config, s.before.State.Rollout
	members := make([][]string, old.Rollout.Last())
	for _, name := range s.future.NamespaceNames() {
		if _, involved := s.done.Problems[name]; involved || s.written.Has(name) {
			members[s.stageOf(name)-1] = append(members[s.stageOf(name)-1], name)
		}
	}
	for i, names := range members {
		stage, tenants := Stage{Number: i + 1, Namespaces: []string{}, Changed: []string{}}, sets.New[string]()
		for _, name := range names {
			if !s.shown.Has(name) {
				continue
			}
			tenants.Insert(cmp.Or(s.before.TenantLabel(name), old.Listed[name], s.next.Listed[name]))
			if stage.Namespaces = append(stage.Namespaces, name); s.written.Has(name) {
				stage.Changed = append(stage.Changed, name)
			}
		}
		last := stage.Number == len(members)
		if stage.Tenants = sets.List(tenants.Delete("")); !last {
			stage.Soak = old.Rollout.Soak(stage.Number).String()
		}
		s.Stages = append(s.Stages, stage)
		switch {
		case last:
		case len(names) == 0:
			s.note("stage %d takes no namespace, so it would test nothing; see rollout.stages[%d] of the config in force",
				stage.Number, i)
		case !s.written.HasAny(names...) && (under == nil || stage.Number > under.Stage): // It may have the change already.
			s.note("no namespace of stage %d would change, so it would test nothing", stage.Number)
		}
	}
}

// at gives the cluster as a stage begins, but with nothing written yet.
func (s staging) at(stage int) *rehearsal.World {
	during := s.before.State
	during.Rollout, during.Undo = &state.Rollout{Config: s.next, Stage: stage}, nil
	w := s.before.Fork(during.Config, nil)
	w.SetState(w.View.Home, during)
	w.PoliciesOnly = true
	return w
}

// checkNevers reports whether the daemon would halt before a stage.
func (s staging) checkNevers(ctx context.Context, w *rehearsal.World) (bool, error) {
	p := veto.Proposed(s.before, w)
	if s.before.State.Rollout == nil { // Otherwise some go back to the config in force meanwhile.
		p.Rewrites = s.written.Has
	}
	opened, err := p.Between(ctx)
	if opened != "" {
		s.Problems.add(w.View.Home, model.Problem{Reason: model.RolloutHalted, Message: "the daemon would halt before " +
			w.State.StageName() + ", which would open " + opened +
			"; split the edit in two, or first put both ends in one stage"})
	}
	return opened != "", err
}

// checkNeeds warns of the needed connections that a stage would cut, and that work before and after the rollout. Only
// one whose ends both change, and in different stages, can be in a third state between the two.
func (s staging) checkNeeds(ctx context.Context, w *rehearsal.World) error {
	var split []*evidence.Need
	ends, stage := sets.New[string](), w.State.Rollout.Stage
	for _, need := range s.evidence.Needs {
		from, to := need.From.Namespace, need.To.Namespace
		if s.rewired.HasAll(from, to) && s.shown.HasAny(from, to) && (s.stageOf(from) <= stage) != (s.stageOf(to) <= stage) {
			split = append(split, need)
			ends.Insert(from, to)
		}
	}
	if len(split) == 0 {
		return nil
	}
	if err := w.FetchNamed(ctx); err != nil {
		return err
	}
	if _, err := w.Rehearse(ctx, sets.List(ends)); err != nil {
		return err
	}
	var cut []string
	network, where := w.Network(), sets.New[string]()
	for _, need := range split {
		if slices.ContainsFunc(s.Judge.Refused(network, need), func(p evidence.Pair) bool {
			return s.WorksToday(need.Key(), p) && s.Network.Check(p.From, p.To, need.Port).Allowed()
		}) {
			cut = append(cut, need.Key().String())
			where.Insert(need.From.Namespace, need.To.Namespace)
		}
	}
	warning := model.Warning(CutDuringRollout, "%s would cut these needed connections until both ends have the new "+
		"config: %s; allow the old and the new way in one edit, and drop the old in the next",
		w.State.StageName(), inventory.Some(cut))
	for _, name := range sets.List(where) {
		s.Warnings.add(name, warning)
	}
	return nil
}
