package readiness

import (
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Backstop is a fresh plan of the backstop, with the verdict.
type Backstop struct {
	backstop.Result
	Converged bool
}

// judgeBackstop gives nil where the backstop is off and gone.
func judgeBackstop(w *rehearsal.World) *Backstop {
	b := &Backstop{Result: backstop.Plan(w.View.Features, w.View.Environment, w.Objects, w.View.Now)}
	if !backstop.On(w.View.Environment) && len(b.Changes)+len(b.Problems) == 0 {
		return nil
	}
	// Only the daemon knows that a write is refused. It warns of that on its own namespace.
	warning, _ := resource.Condition(w.Objects.Namespace(w.View.Home), labels.ConditionWarning)
	if len(b.Changes) > 0 && strings.Contains(warning.Reason+warning.Message, string(model.WriteFailed)) {
		b.Fail(model.WriteFailed, "%s", strings.TrimPrefix(warning.Message, string(labels.FeatureBackstop)+": "))
	}
	b.Converged = len(b.Changes) == 0 && !slices.ContainsFunc(b.Problems, func(p model.Problem) bool { return !p.Warning })
	return b
}
