package selector_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/test/harness/property"
)

// A drawn is a formula with its meaning, for some labels and one ordered value.
type drawn struct {
	selector.Formula
	holds func(set labels.Set, value string) bool
}

func drawFormula(t *rapid.T, depth int) drawn {
	switch shape := rapid.IntRange(0, min(4, 1+3*depth)).Draw(t, "shape"); shape {
	case 0:
		sel := selectors().Draw(t, "selector")
		return drawn{selector.Matching("pod:", sel), func(set labels.Set, _ string) bool {
			return selector.Matches(sel, set)
		}}
	case 1:
		span := selector.Span{From: property.OneOf(t, "", "1", "2"), To: property.OneOf(t, "", "1", "2", "3")}
		return drawn{selector.Within("n", span), func(_ labels.Set, value string) bool { return span.Contains(value) }}
	case 2:
		f := drawFormula(t, depth-1)
		return drawn{f.Not(), func(set labels.Set, value string) bool { return !f.holds(set, value) }}
	default:
		a, b := drawFormula(t, depth-1), drawFormula(t, depth-1)
		if shape == 3 {
			return drawn{selector.Any(a.Formula, b.Formula), func(set labels.Set, value string) bool {
				return a.holds(set, value) || b.holds(set, value)
			}}
		}
		return drawn{selector.All(a.Formula, b.Formula), func(set labels.Set, value string) bool {
			return a.holds(set, value) && b.holds(set, value)
		}}
	}
}

func TestSolveAgreesWithBruteForce(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawFormula(t, 3), drawFormula(t, 3)
		holds := func(set labels.Set, value string) bool { return a.holds(set, value) && !b.holds(set, value) }
		budget := selector.Budget(1_000_000)
		solution := budget.Solve(selector.All(a.Formula, b.Not()))
		if solution != nil && !holds(solution.Labels("pod:"), solution.Span("n").From) {
			t.Fatalf("it does not hold for %v and %q", solution.Labels("pod:"), solution.Span("n"))
		}
		if solution == nil && slices.ContainsFunc(sets, func(set labels.Set) bool {
			return holds(set, "0") || holds(set, "1") || holds(set, "2") || holds(set, "3")
		}) {
			t.Fatalf("a solution was missed, with %d of the budget left", budget)
		}
	})
}
