package selector

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Formula is a condition on labels and on ordered values, such as ports. It is immutable. The zero value is true.
type Formula struct {
	// A formula is a test or else, of its parts, any or all.
	test  *test
	any   bool
	parts []Formula
}

// A test is about one key: a label's if span is nil, and else an ordered value's.
type test struct {
	term
	span *Span
}

// Span is the strings from From up to, but not including, To. An empty To is no limit.
type Span struct{ From, To string }

// Contains reports whether s holds value.
func (s Span) Contains(value string) bool { return s.From <= value && (s.To == "" || value < s.To) }

func (s Span) intersect(other Span) Span {
	return Span{max(s.From, other.From), min(cmp.Or(s.To, other.To), cmp.Or(other.To, s.To))}
}

// Matching holds where the labels whose keys start with prefix match sel, once that is taken off.
func Matching(prefix string, sel metav1.LabelSelector) Formula {
	var tests []Formula
	for _, t := range boxOf(sel) {
		tests = append(tests, Formula{test: &test{term: term{prefix + t.key, t.domain}}})
	}
	return All(tests...)
}

// Within holds where the ordered value of that key is in a span.
func Within(key string, span Span) Formula {
	return Formula{test: &test{term: term{key: key}, span: &span}}
}

// All holds where each part does.
func All(parts ...Formula) Formula { return combine(false, parts) }

// Any holds where some part does, and so nowhere if there is none.
func Any(parts ...Formula) Formula { return combine(true, parts) }

func combine(isAny bool, parts []Formula) Formula {
	f := Formula{any: isAny}
	for _, part := range parts {
		switch {
		case !part.constant():
			f.parts = append(f.parts, part)
		case part.any != isAny:
			return part
		}
	}
	if len(f.parts) == 1 {
		return f.parts[0]
	}
	return f
}

func (f Formula) constant() bool { return f.test == nil && len(f.parts) == 0 }

// False reports whether f is false by its form alone. One that is not may still hold nowhere.
func (f Formula) False() bool { return f.constant() && f.any }

// Not holds where f does not.
func (f Formula) Not() Formula {
	var parts []Formula
	switch t := f.test; {
	case t == nil:
		for _, part := range f.parts {
			parts = append(parts, part.Not())
		}
		return combine(!f.any, parts)
	case t.span == nil:
		return Formula{test: &test{term: term{t.key, t.complement()}}}
	}
	if from := f.test.span.From; from != "" {
		parts = append(parts, Within(f.test.key, Span{To: from}))
	}
	if to := f.test.span.To; to != "" {
		parts = append(parts, Within(f.test.key, Span{From: to}))
	}
	return Any(parts...)
}

// Solution is some labels and values, all of which satisfy a formula.
type Solution struct {
	labels region
	spans  map[string]Span
}

// Span gives the values that an ordered key may have.
func (s *Solution) Span(key string) Span { return s.spans[key] }

// Labels gives as few labels as will do of those whose keys start with prefix, without that.
func (s *Solution) Labels(prefix string) map[string]string {
	labels := map[string]string{}
	for key, d := range s.labels {
		if key, ok := strings.CutPrefix(key, prefix); ok && !d.absent {
			labels[key] = d.example()
		}
	}
	return labels
}

func (d domain) example() string {
	if !d.allBut {
		return d.values[0]
	}
	value := "x"
	for i := 1; !d.has(value); i++ {
		value = "x" + strconv.Itoa(i)
	}
	return value
}

// Solve returns a solution of f, or nil if it has none or b is spent first. It tries alternatives in the order in which
// they are written, so the same formula has the same solution, and what narrows most should be written first.
func (b *Budget) Solve(f Formula) *Solution {
	s := &solver{Solution: Solution{region{}, map[string]Span{}}, budget: b}
	if !s.solve(f) {
		return nil
	}
	return &s.Solution
}

// A solver narrows a Solution until a formula holds throughout it.
type solver struct {
	Solution
	budget *Budget
	// undo holds what each key could be before it was narrowed, the latest last.
	undo []test
}

// solve may leave keys narrowed when it fails.
func (s *solver) solve(goal Formula) bool {
	for {
		if goal = s.simplify(goal); *s.budget < 0 || goal.constant() {
			return *s.budget >= 0 && !goal.any
		}
		conjuncts, narrowed := goal.conjuncts(nil), len(s.undo)
		for _, c := range conjuncts {
			if c.test != nil && !s.narrow(c.test) {
				return false
			}
		}
		if len(s.undo) == narrowed {
			return s.choose(conjuncts[0].parts, All(conjuncts[1:]...))
		}
	}
}

// choose solves one of the options together with the rest.
func (s *solver) choose(options []Formula, rest Formula) bool {
	mark := len(s.undo)
	for _, option := range options {
		if s.solve(All(option, rest)) {
			return true
		}
		for _, before := range slices.Backward(s.undo[mark:]) {
			s.set(before)
		}
		if s.undo = s.undo[:mark]; *s.budget < 0 {
			break
		}
	}
	return false
}

// conjuncts appends the tests and the alternatives that must all hold.
func (f Formula) conjuncts(list []Formula) []Formula {
	if f.test != nil || f.any {
		return append(list, f)
	}
	for _, part := range f.parts {
		list = part.conjuncts(list)
	}
	return list
}

// simplify takes out of f the tests that are settled.
func (s *solver) simplify(f Formula) Formula {
	if t := f.test; t != nil {
		switch some, all := s.compare(t); {
		case !some:
			return Any()
		case all:
			return All()
		}
		return f
	}
	parts := make([]Formula, 0, len(f.parts))
	for _, part := range f.parts {
		if part = s.simplify(part); !s.budget.Spend(1) || part.constant() && part.any != f.any {
			return part
		}
		parts = append(parts, part)
	}
	return combine(f.any, parts)
}

// compare reports whether t holds for some, and whether it holds for all, of what its key may still be.
func (s *solver) compare(t *test) (some, all bool) {
	if t.span == nil {
		return s.budget.compare(s.labels, box{t.term})
	}
	left := s.spans[t.key]
	both := left.intersect(*t.span)
	return both.Contains(both.From), both == left
}

// narrow makes t hold, and reports whether anything is left.
func (s *solver) narrow(t *test) bool {
	if some, _ := s.compare(t); !some {
		return false
	}
	before, after := test{term: term{t.key, s.labels.at(t.key)}}, *t
	if t.span == nil {
		after.domain = before.intersect(t.domain)
	} else {
		before.span = new(s.spans[t.key])
		after.span = new(before.span.intersect(*t.span))
	}
	s.undo = append(s.undo, before)
	s.set(after)
	return true
}

func (s *solver) set(t test) {
	if t.span == nil {
		s.labels[t.key] = t.domain
	} else {
		s.spans[t.key] = *t.span
	}
}
