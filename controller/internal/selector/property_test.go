package selector_test

import (
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 1000) }

func keys() []string   { return []string{"a", "b", "c"} }
func values() []string { return []string{"", "x", "y"} }

// universe has one label set for each that the drawn selectors can tell apart.
func universe() []labels.Set {
	sets := []labels.Set{{}}
	for _, key := range keys() {
		for _, without := range slices.Clone(sets) {
			for _, value := range append(values(), "unnamed") {
				with := maps.Clone(without)
				with[key] = value
				sets = append(sets, with)
			}
		}
	}
	return sets
}

func requirements() *rapid.Generator[metav1.LabelSelectorRequirement] {
	operators := rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"})
	return rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		r := metav1.LabelSelectorRequirement{Key: rapid.SampledFrom(keys()).Draw(t, "key"), Operator: operators.Draw(t, "op")}
		if r.Operator == "In" || r.Operator == "NotIn" {
			r.Values = rapid.SliceOfN(rapid.SampledFrom(values()), 1, 3).Draw(t, "values")
		}
		return r
	})
}

func selectors() *rapid.Generator[metav1.LabelSelector] {
	return rapid.Custom(func(t *rapid.T) metav1.LabelSelector {
		return metav1.LabelSelector{
			MatchLabels:      rapid.MapOfN(rapid.SampledFrom(keys()), rapid.SampledFrom(values()), 0, 1).Draw(t, "labels"),
			MatchExpressions: rapid.SliceOfN(requirements(), 0, 2).Draw(t, "expressions"),
		}
	})
}

func TestMatchesAndStringAgreeWithKubernetes(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		sel := selectors().Draw(t, "selector")
		theirs, err := metav1.LabelSelectorAsSelector(&sel)
		if err != nil {
			t.Fatal(err)
		}
		reread, err := labels.Parse(selector.String(sel))
		if err != nil {
			t.Fatal(err)
		}
		for _, set := range sets {
			if want := theirs.Matches(set); selector.Matches(sel, set) != want || reread.Matches(set) != want {
				t.Fatalf("%q on {%v}: Kubernetes says %t", selector.String(sel), set, want)
			}
		}
	})
}

func TestAndAndOverlapAgreeWithBruteForce(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		a, b := selectors().Draw(t, "a"), selectors().Draw(t, "b")
		both, overlap := selector.And(a, b), false
		for _, set := range sets {
			want := selector.Matches(a, set) && selector.Matches(b, set)
			if selector.Matches(both, set) != want {
				t.Fatalf("And on {%v}: want %t", set, want)
			}
			overlap = overlap || want
		}
		if selector.Overlap(a, b) != overlap {
			t.Fatalf("Overlap: want %t", overlap)
		}
	})
}

func TestNotIsTheComplement(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		r := requirements().Draw(t, "requirement")
		for _, set := range sets {
			if selector.Matches(only(r), set) == selector.Matches(only(selector.Not(r)), set) {
				t.Fatalf("both agree on {%v}", set)
			}
		}
	})
}

func TestCoveredAgreesWithBruteForce(t *testing.T) {
	sets := universe()
	rapid.Check(t, func(t *rapid.T) {
		a, by := selectors().Draw(t, "a"), rapid.SliceOfN(selectors(), 0, 8).Draw(t, "by")
		// Without this, nearly every yes would come from one selector that covers all of a.
		by = slices.DeleteFunc(by, func(sel metav1.LabelSelector) bool { return len(by) > 2 && selector.Covered(a, sel) })
		escapes := slices.ContainsFunc(sets, func(set labels.Set) bool {
			matches := func(sel metav1.LabelSelector) bool { return selector.Matches(sel, set) }
			return matches(a) && !slices.ContainsFunc(by, matches)
		})
		if selector.Covered(a, by...) == escapes {
			t.Fatalf("Covered: want %t", !escapes)
		}
	})
}
