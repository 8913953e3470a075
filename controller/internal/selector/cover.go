package selector

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// defaultBudget is some milliseconds of work, and far more than selectors that people write need.
const defaultBudget Budget = 200_000

// Overlap reports whether some label set matches both a and b.
func Overlap(a, b metav1.LabelSelector) bool {
	both := append(Requirements(a), Requirements(b)...)
	return !boxOf(metav1.LabelSelector{MatchExpressions: both}).isEmpty()
}

// Covered reports whether every label set that matches a also matches one of by. The question is co-NP-complete, so
// the work is bounded: true is always right, and false is right unless the selectors were built to be hard.
func Covered(a metav1.LabelSelector, by ...metav1.LabelSelector) bool {
	budget := defaultBudget
	return budget.Covered(a, by...)
}

// Budget is an amount of work, counted in keys and values looked at, that many questions can share.
type Budget int

// Spend takes n from the budget, and reports whether it was there to take.
func (b *Budget) Spend(n int) bool {
	*b -= Budget(n)
	return *b >= 0
}

// Covered is like the function of that name, but draws on b, and answers false once b is spent.
func (b *Budget) Covered(a metav1.LabelSelector, by ...metav1.LabelSelector) bool {
	if !b.Spend(Size(a)) {
		return false
	}
	start := boxOf(a)
	if start.isEmpty() {
		return true
	}
	covers := make([]box, 0, len(by))
	for _, sel := range by {
		if !b.Spend(Size(sel)) {
			return false
		}
		covers = append(covers, boxOf(sel))
	}
	left := make(region, len(start))
	for _, t := range start {
		left[t.key] = t.domain
	}
	return b.subtract(left, covers)
}

// subtract reports whether nothing remains of left, which is not empty, once covers are taken from it.
func (b *Budget) subtract(left region, covers []box) bool {
	var useful []box
	for _, cover := range covers {
		overlaps, contains := b.compare(left, cover)
		switch {
		case *b < 0:
			return false
		case contains:
			return true
		case overlaps:
			useful = append(useful, cover)
		}
	}
	if len(useful) == 0 {
		return false
	}
	// What lies outside a box is a union of disjoint pieces: those that fail its first term, those that pass the
	// first and fail the second, and so on. The other covers must take each piece.
	for _, t := range useful[0] {
		before := left.at(t.key)
		defer func() { left[t.key] = before }()
		left[t.key] = before.intersect(t.complement())
		if !left[t.key].isEmpty() && !b.subtract(left, useful[1:]) {
			return false
		}
		left[t.key] = before.intersect(t.domain)
	}
	return true
}

// compare reports whether cover matches some, and whether it matches all, of left.
func (b *Budget) compare(left region, cover box) (overlaps, contains bool) {
	contains = true
	for _, t := range cover {
		d := left.at(t.key)
		if !b.Spend(1+len(d.values)+len(t.values)) || d.intersect(t.domain).isEmpty() {
			return false, false
		}
		contains = contains && d.intersect(t.complement()).isEmpty()
	}
	return true, contains
}

// Size gives the work of one look at sel, in the units of a Budget.
func Size(sel metav1.LabelSelector) int {
	n := 1 + len(sel.MatchLabels)
	for _, r := range sel.MatchExpressions {
		n += 1 + len(r.Values)
	}
	return n
}

// A box is a selector in normal form: one term per key, sorted by key.
type box []term

type term struct {
	key string
	domain
}

func boxOf(sel metav1.LabelSelector) box {
	var terms box
	for rest := Requirements(sel); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Key == rest[0].Key {
			n++
		}
		terms = append(terms, term{rest[0].Key, domainOfAll(rest[:n])})
		rest = rest[n:]
	}
	return terms
}

func (b box) isEmpty() bool { return slices.ContainsFunc(b, term.isEmpty) }

// A region is a box that is being narrowed. A key that it lacks is unconstrained.
type region map[string]domain

func (r region) at(key string) domain {
	if d, ok := r[key]; ok {
		return d
	}
	return domain{absent: true, allBut: true}
}

// A domain is a set of the states that one key may be in. The zero value is the empty set.
type domain struct {
	absent bool     // the key may be missing
	allBut bool     // values lists what the key may not be, rather than what it may be
	values []string // sorted, and never changed
}

func domainOf(r metav1.LabelSelectorRequirement) domain {
	values := sortedSet(r.Values)
	switch listed := len(values) > 0; {
	case r.Operator == metav1.LabelSelectorOpIn:
		return domain{values: values}
	case r.Operator == metav1.LabelSelectorOpNotIn && listed:
		return domain{absent: true, allBut: true, values: values}
	case r.Operator == metav1.LabelSelectorOpExists && !listed:
		return domain{allBut: true}
	case r.Operator == metav1.LabelSelectorOpDoesNotExist && !listed:
		return domain{absent: true}
	}
	return domain{}
}

// domainOfAll intersects one or more requirements on one key. Halving avoids quadratic time on thousands of them.
func domainOfAll(rs []metav1.LabelSelectorRequirement) domain {
	if len(rs) == 1 {
		return domainOf(rs[0])
	}
	return domainOfAll(rs[:len(rs)/2]).intersect(domainOfAll(rs[len(rs)/2:]))
}

func (d domain) isEmpty() bool {
	return !d.absent && !d.allBut && len(d.values) == 0
}

func (d domain) has(value string) bool {
	_, listed := slices.BinarySearch(d.values, value)
	return listed != d.allBut
}

func (d domain) complement() domain {
	return domain{absent: !d.absent, allBut: !d.allBut, values: d.values}
}

func (d domain) intersect(other domain) domain {
	both := domain{absent: d.absent && other.absent, allBut: d.allBut && other.allBut}
	if both.allBut {
		both.values = sortedSet(slices.Concat(d.values, other.values))
		return both
	}
	if d.allBut {
		d, other = other, d
	}
	for _, value := range d.values {
		if other.has(value) {
			both.values = append(both.values, value)
		}
	}
	return both
}
