package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const selectorForms = `a selector such as app=web, "app in (a,b)" or {app: web}, or {} for all`

type requirement = metav1.LabelSelectorRequirement

// selector reads a selector in any of its forms. It is nil when absent or wrong.
func (v value) selector() *metav1.LabelSelector {
	var all []requirement
	read := v.stringSelector
	if v.is(yaml.MappingNode) {
		read = v.mapSelector
	}
	if !v.present() || !v.succeeds(func() { all = read() }) {
		return nil
	}
	if !selector.Overlap(metav1.LabelSelector{MatchExpressions: all}, metav1.LabelSelector{}) {
		v.fail(`matches nothing, because all of its parts must be true at once; for either of two, write "key in (a,b)"`)
		return nil
	}
	return canonical(all...)
}

// soundsLikeKeyword reports whether text is a valid selector that was more likely meant as a keyword.
func soundsLikeKeyword(text string) bool {
	return slices.Contains([]string{"all", "any", "none", "true", "false", "yes", "no"}, strings.ToLower(text))
}

func (v value) stringSelector() []requirement {
	text, ok := v.text(selectorForms)
	if !ok {
		return nil
	}
	parsed, err := k8slabels.ParseToRequirements(text)
	switch {
	case text == "":
		v.fail("is empty; write %s", selectorForms)
	case soundsLikeKeyword(text):
		v.fail("%s would select by a label of that name; write %s", quoted(text), selectorForms)
	case err != nil:
		v.fail("%s is not a valid selector, or a label in it is not valid; write %s", quoted(text), selectorForms)
	case strings.Contains(strings.Join(strings.Fields(text), ""), "()"):
		v.fail("%s has an empty list of values; name at least one", quoted(text))
	}
	operators := map[selection.Operator]metav1.LabelSelectorOperator{
		selection.Equals: "In", selection.DoubleEquals: "In", selection.In: "In",
		selection.NotEquals: "NotIn", selection.NotIn: "NotIn",
		selection.Exists: "Exists", selection.DoesNotExist: "DoesNotExist",
	}
	var all []requirement
	for _, r := range parsed {
		operator, ok := operators[r.Operator()]
		if !ok {
			v.fail(`a policy cannot select with "<" or ">"; list the values with "in"`)
		}
		all = append(all, requirement{Key: r.Key(), Operator: operator, Values: r.ValuesUnsorted()})
	}
	return all
}

func (v value) mapSelector() []requirement {
	var all []requirement
	var plain, structured bool
	for _, e := range v.entries() {
		switch e.key {
		case "matchLabels":
			structured = true
			for _, label := range e.nonNull("a map of labels").entries() {
				all = append(all, label.equality())
			}
		case "matchExpressions":
			structured = true
			for _, item := range e.nonNull("a list of expressions").items() {
				all = append(all, item.expression())
			}
		default:
			if e.is(yaml.MappingNode) || e.is(yaml.SequenceNode) {
				e.fail(`a label has one value%s; for several, write "key in (a,b)"`,
					e.hint(e.key, []string{"matchLabels", "matchExpressions"}))
				continue
			}
			plain = true
			all = append(all, e.equality())
		}
	}
	if plain && structured {
		v.fail("mixes plain labels with matchLabels or matchExpressions; move the labels under matchLabels")
	}
	return all
}

func (e entry) equality() requirement {
	if !labelKey().check(e.value, e.key) {
		return requirement{}
	}
	return selector.In(e.key, e.name(labelValue()))
}

func (v value) expression() requirement {
	o := v.object("key", "operator", "values")
	r := requirement{
		Key: o.require("key", "name the label").name(labelKey()),
		Operator: oneOf(o.require("operator", "write In, NotIn, Exists or DoesNotExist"), "",
			metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn,
			metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist),
		Values: names(o.get("values").items(), labelValue()),
	}
	takesValues := r.Operator == metav1.LabelSelectorOpIn || r.Operator == metav1.LabelSelectorOpNotIn
	switch {
	case r.Operator == "" || o.malformed:
	case takesValues && len(r.Values) == 0:
		v.fail("%s needs values; name at least one", r.Operator)
	case !takesValues && len(r.Values) > 0:
		o.get("values").fail("%s takes no values; remove them, or use In or NotIn", r.Operator)
	}
	return r
}

// canonical gives every spelling of a selector the same form, so that a new spelling rewrites no policy. The
// requirements must not contradict each other.
func canonical(all ...requirement) *metav1.LabelSelector {
	var sel metav1.LabelSelector
	for _, r := range all {
		r.Values = sortedSet(r.Values)
		if r.Operator != metav1.LabelSelectorOpIn || len(r.Values) != 1 {
			sel.MatchExpressions = append(sel.MatchExpressions, r)
			continue
		}
		if sel.MatchLabels == nil {
			sel.MatchLabels = map[string]string{}
		}
		sel.MatchLabels[r.Key] = r.Values[0]
	}
	compare := func(a, b requirement) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Operator, b.Operator),
			slices.Compare(a.Values, b.Values))
	}
	slices.SortFunc(sel.MatchExpressions, compare)
	sel.MatchExpressions = slices.CompactFunc(sel.MatchExpressions, func(a, b requirement) bool {
		return compare(a, b) == 0
	})
	return &sel
}
