// Package selector is an algebra on label selectors. Its answers hold for every possible label set, where a key is
// absent or has one of infinitely many values, and not only for the objects that exist today.
//
// A requirement with an unknown operator, or with values that do not fit its operator, matches nothing.
package selector

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// And returns a selector that matches what both a and b match. It shares no memory with them, and repeats no
// requirement.
func And(a, b metav1.LabelSelector) metav1.LabelSelector {
	var both metav1.LabelSelector
	if len(a.MatchLabels)+len(b.MatchLabels) > 0 {
		both.MatchLabels = make(map[string]string, len(a.MatchLabels)+len(b.MatchLabels))
		maps.Copy(both.MatchLabels, a.MatchLabels)
	}
	requirements := slices.Concat(a.MatchExpressions, b.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(b.MatchLabels)) {
		value := b.MatchLabels[key]
		if other, ok := both.MatchLabels[key]; ok && other != value {
			// A map holds one value per key, and overwriting it would turn "nothing" into "what b matches".
			requirements = append(requirements, In(key, value))
			continue
		}
		both.MatchLabels[key] = value
	}
	seen := make(map[string]bool, len(requirements))
	for _, r := range requirements {
		id := strings.Join(append([]string{r.Key, string(r.Operator)}, r.Values...), "\x00")
		if !seen[id] {
			seen[id] = true
			both.MatchExpressions = append(both.MatchExpressions, *r.DeepCopy())
		}
	}
	return both
}

// Not returns the requirement that matches exactly what r does not. A malformed one stays malformed.
func Not(r metav1.LabelSelectorRequirement) metav1.LabelSelectorRequirement {
	r.Values = slices.Clone(r.Values)
	switch r.Operator {
	case metav1.LabelSelectorOpIn:
		r.Operator = metav1.LabelSelectorOpNotIn
	case metav1.LabelSelectorOpNotIn:
		r.Operator = metav1.LabelSelectorOpIn
	case metav1.LabelSelectorOpExists:
		r.Operator = metav1.LabelSelectorOpDoesNotExist
	case metav1.LabelSelectorOpDoesNotExist:
		r.Operator = metav1.LabelSelectorOpExists
	}
	return r
}

// Matches reports whether sel matches labels. It does not allocate.
func Matches(sel metav1.LabelSelector, labels map[string]string) bool {
	for key, want := range sel.MatchLabels {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	for _, r := range sel.MatchExpressions {
		if !satisfies(r, labels) {
			return false
		}
	}
	return true
}

func satisfies(r metav1.LabelSelectorRequirement, labels map[string]string) bool {
	value, present := labels[r.Key]
	switch r.Operator {
	case metav1.LabelSelectorOpIn:
		return present && slices.Contains(r.Values, value)
	case metav1.LabelSelectorOpNotIn:
		return len(r.Values) > 0 && (!present || !slices.Contains(r.Values, value))
	case metav1.LabelSelectorOpExists:
		return len(r.Values) == 0 && present
	case metav1.LabelSelectorOpDoesNotExist:
		return len(r.Values) == 0 && !present
	}
	return false
}

// String returns sel as kubectl's --selector takes it, sorted by key. The selector that matches everything is "".
func String(sel metav1.LabelSelector) string {
	requirements := Requirements(sel)
	parts := make([]string, len(requirements))
	for i, r := range requirements {
		parts[i] = format(r)
	}
	return strings.Join(slices.Compact(parts), ",")
}

func format(r metav1.LabelSelectorRequirement) string {
	values := sortedSet(r.Values)
	switch {
	case r.Operator == metav1.LabelSelectorOpExists:
		return r.Key
	case r.Operator == metav1.LabelSelectorOpDoesNotExist:
		return "!" + r.Key
	case r.Operator == metav1.LabelSelectorOpIn && len(values) == 1:
		return r.Key + "=" + values[0]
	case r.Operator == metav1.LabelSelectorOpNotIn && len(values) == 1:
		return r.Key + "!=" + values[0]
	}
	return r.Key + " " + strings.ToLower(string(r.Operator)) + " (" + strings.Join(values, ",") + ")"
}

// Requirements returns the labels and the expressions of sel as one list, sorted by key.
func Requirements(sel metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	all := make([]metav1.LabelSelectorRequirement, 0, len(sel.MatchLabels)+len(sel.MatchExpressions))
	for key, value := range sel.MatchLabels {
		all = append(all, In(key, value))
	}
	all = append(all, sel.MatchExpressions...)
	slices.SortStableFunc(all, func(a, b metav1.LabelSelectorRequirement) int { return strings.Compare(a.Key, b.Key) })
	return all
}

// In returns the requirement that key has one of the values.
func In(key string, values ...string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: values}
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
