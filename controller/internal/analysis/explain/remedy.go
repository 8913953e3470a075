package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Remedy is one way to allow a connection. inspect.Remedy describes the fields.
type Remedy struct {
	Labels []rehearsal.Label
	Rules  []Rule
	Notes  []string
}

// Rule is an addition to one list in the config. inspect.NewRule describes the fields.
type Rule struct {
	Path, Add []string
	Lines     string
}

// A trial is a world in which the daemon has done its work in some namespaces.
type trial struct {
	*rehearsal.World
	*rehearsal.Result
	names []string
}

// try rehearses a config and some labels in a copy of the trial's world. The result has only the writes that they add.
func (t trial) try(ctx context.Context, cfg *config.Config, labels ...rehearsal.Label) (_ trial, err error) {
	t.World = t.Fork(cfg, labels)
	t.Result, err = t.Rehearse(ctx, t.names)
	return t, err
}

// settle does the daemon's pending work in a copy of a world, so that none of it seems to come of a remedy.
func settle(ctx context.Context, w *rehearsal.World, names []string) (trial, error) {
	return trial{World: w, names: names}.try(ctx, w.State.Config)
}

// advice collects what is offered, and why the rest is not.
type advice struct {
	remedies []Remedy
	withheld []string
}

func (a *advice) withhold(format string, args ...any) {
	a.withheld = append(a.withheld, fmt.Sprintf(format, args...))
}

// remedies finds what would allow a refused connection and do no harm, the narrowest first. With none, it notes why.
func (c connection) remedies(ctx context.Context, judged *rehearsal.World, paths []Path) ([]Remedy, error) {
	w, err := c.plannable(ctx, judged)
	switch {
	case apierrors.IsForbidden(err):
		// The verdict is still good: it was made from whole lists, and only the advice needs more.
		judged.Note("what would allow it could not be worked out, since reading the config or other namespaces is " +
			"forbidden to you; ask a platform admin to run this command")
		return nil, nil
	case err != nil:
		return nil, err
	case w == nil:
		judged.Note("no remedy is offered, since %s", c.unmanaged(paths))
		return nil, nil
	}
	w.Progress.Report("trying what would allow it")
	before, err := settle(ctx, w, c.namespaces())
	if err != nil {
		judged.Note("what would allow it could not be worked out: %v", err)
		return nil, ctx.Err()
	}
	if allAllowed(c.judge(before.World)) {
		judged.Note("the labels and the config already allow it, but the policies do not follow them yet; " +
			"hedgerow status says why")
		return nil, nil
	}
	var found advice
	c.offerEntries(ctx, &found, judged, before)
	c.offerLabels(ctx, &found, before)
	if len(found.remedies) == 0 {
		judged.Note("no remedy is offered, since %s", found.withheld[0])
		for _, why := range found.withheld[1:] {
			judged.Note("%s", why)
		}
	}
	return found.remedies, ctx.Err()
}

// plannable gives a world in which the planner can be run, or nil if hedgerow has no part in either namespace.
func (c connection) plannable(ctx context.Context, w *rehearsal.World) (_ *rehearsal.World, err error) {
	if !slices.ContainsFunc(c.namespaces(), w.HasOwnLabel) {
		return nil, nil
	}
	if w.View.Environment == nil {
		w, err = w.Open(ctx, inventory.Need{Namespaces: c.namespaces(), Planner: true})
	}
	if err != nil || w.State.Config == nil {
		return nil, err
	}
	return w, nil
}

// refusing gives the namespaces whose policies refuse some of the paths.
func (c connection) refusing(paths []Path) []string {
	var from, to string
	for _, path := range paths {
		if !path.Egress.Allowed {
			from = c.from.Namespace
		}
		if !path.Ingress.Allowed {
			to = c.to.Namespace
		}
	}
	return namespacesOf(from, to)
}

// unmanaged says what to do where hedgerow's config cannot open the paths.
func (c connection) unmanaged(paths []Path) string {
	return fmt.Sprintf("hedgerow's config does not control what refuses it in %s; add a NetworkPolicy there that "+
		"allows it", strings.Join(c.refusing(paths), " and "))
}

// unready says of the first of some namespaces that would not be ready, why not. Its plan may then lack writes that
// follow once it is. A broken never does not count, since it holds none back.
func (t trial) unready(names ...string) string {
	for _, name := range names {
		for _, problem := range t.Problems[name] {
			if !problem.Warning && problem.Reason != model.ConnectionForbidden {
				return fmt.Sprintf("%s would not be ready (%s): %s", name, problem.Reason, problem.Message)
			}
		}
	}
	return ""
}

// warningsSince gives the warnings that the daemon would report, and did not in an earlier trial.
func (t trial) warningsSince(before trial) (warnings []string) {
	for _, name := range t.names {
		for _, problem := range t.Problems[name] {
			if problem.Warning && !slices.Contains(before.Problems[name], problem) {
				warnings = append(warnings, fmt.Sprintf("%s would have the warning %s: %s", name, problem.Reason, problem.Message))
			}
		}
	}
	return warnings
}
