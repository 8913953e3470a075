package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

// value is a place in the config. Its readers report what is wrong and return something harmless, so that parsing
// goes on and all errors are reported together. An absent value reads as the default, with no error.
type value struct {
	report *report
	node   *yaml.Node // never an alias; nil when absent
	path   string
	line   int
}

func (v value) present() bool { return v.node != nil }

func (v value) null() bool { return v.is(yaml.ScalarNode) && v.node.Tag == "!!null" }

func (v value) is(kind yaml.Kind) bool { return v.present() && v.node.Kind == kind }

// isKeyword reports whether v is one of the words, ignoring case.
func (v value) isKeyword(words ...string) bool {
	return v.is(yaml.ScalarNode) &&
		slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(strings.TrimSpace(v.node.Value), word) })
}

func (v value) fail(format string, args ...any) {
	v.report.add(Error{Line: v.line, Path: v.path, Message: fmt.Sprintf(format, args...)})
}

// succeeds runs read and reports whether it found no error, so that one mistake is not reported twice.
func (v value) succeeds(read func()) bool {
	before := v.report.count
	read()
	return v.report.count == before
}

// hint is spell.Hint, but spends no time on a message that will not be shown.
func (v value) hint(word string, known []string) string {
	if v.report.full() {
		return ""
	}
	return spell.Hint(word, known)
}

func (v value) child(n *yaml.Node, path string, line int) value {
	if n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return value{report: v.report, node: n, path: path, line: line}
}

func (v value) pathTo(key string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' }
	if key == "" || strings.ContainsFunc(key, odd) {
		key = quoted(key)
	}
	if v.path == "" {
		return quote.Clip(key, 100)
	}
	return v.path + "." + quote.Clip(key, 100)
}

func (v value) mismatch(want string) {
	switch {
	case v.null():
		v.fail("has no value; write %s, or remove the key", want)
	case v.is(yaml.MappingNode):
		v.fail("is a map; write %s", want)
	case v.is(yaml.SequenceNode):
		v.fail("is a list; write %s", want)
	default:
		v.fail("is %s; write %s", quoted(v.node.Value), want)
	}
}

// items returns the elements of a list. One value stands for a list of one, and null for an empty one.
func (v value) items() []value {
	switch {
	case !v.present() || v.null():
		return nil
	case !v.is(yaml.SequenceNode):
		return []value{v}
	}
	items := make([]value, len(v.node.Content))
	for i, n := range v.node.Content {
		items[i] = v.child(n, fmt.Sprintf("%s[%d]", v.path, i), n.Line)
	}
	return items
}

// nonEmptyItems is items for a list that may be absent but not empty.
func (v value) nonEmptyItems(advice string) []value {
	items := v.items()
	if v.present() && len(items) == 0 {
		v.fail("is empty; %s", advice)
	}
	return items
}

// nonNull rejects null where it is ambiguous, such as for a list that replaces a default.
func (v value) nonNull(want string) value {
	if v.null() {
		v.mismatch(want)
	}
	return v
}

func (v value) nonNullList() value { return v.nonNull("a list, [] for an empty one") }

// entry is a key of a map, with its value.
type entry struct {
	key string
	value
}

// readNamed reads a map whose keys are names that a label can select.
func readNamed[T any](v value, what string, read func(entry) T) map[string]T {
	all := map[string]T{}
	for _, e := range v.entries() {
		labelName(what).check(e.value, e.key)
		all[e.key] = read(e)
	}
	return all
}

// entries returns a map's keys in the order written, and then those that it merges with "<<". Null is an empty map.
func (v value) entries() []entry {
	if !v.present() || v.null() {
		return nil
	}
	return v.appendEntries(nil, map[string]bool{})
}

func (v value) appendEntries(all []entry, taken map[string]bool) []entry {
	if !v.is(yaml.MappingNode) {
		v.mismatch(`a map of "key: value"`)
		return all
	}
	var merged []value
	lines := map[string]int{}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := v.child(pair[0], v.path, pair[0].Line)
		if !key.is(yaml.ScalarNode) {
			key.fail("has a map or list as a key; look for doubled braces or a template that was not filled in")
			continue
		}
		e := entry{key.node.Value, v.child(pair[1], v.pathTo(key.node.Value), key.line)}
		if first, seen := lines[e.key]; seen {
			e.fail("duplicate key (first on line %d); keep one", first)
			continue
		}
		lines[e.key] = key.line
		if key.node.Tag == "!!merge" {
			merged = e.items()
		} else if !taken[e.key] {
			taken[e.key] = true
			all = append(all, e)
		}
	}
	for _, m := range merged {
		m.path = v.path
		all = m.appendEntries(all, taken)
	}
	return all
}

// object is a map with a fixed set of keys.
type object struct {
	value
	fields []entry

	// malformed is set after an error, such as a misspelt key, that may explain why a key is missing.
	malformed bool
}

func (v value) object(keys ...string) object {
	o := object{value: v}
	o.malformed = !v.succeeds(func() {
		for _, e := range v.entries() {
			if slices.Contains(keys, e.key) {
				o.fields = append(o.fields, e)
			} else {
				e.unknownKey(keys)
			}
		}
	})
	return o
}

func (e entry) unknownKey(keys []string) {
	switch hint := e.hint(e.key, keys); {
	case e.null() && strings.Contains(e.key, ":"):
		e.fail("unknown key; put a space after the colon")
	case e.null() && strings.ContainsAny(e.key, "=)"):
		e.fail("unknown key; inside braces, put a selector that has a comma in quotes")
	case hint != "":
		e.fail("unknown key%s", hint)
	default:
		e.fail("unknown key; the keys here are %s", strings.Join(keys, ", "))
	}
}

func (o object) get(key string) value {
	for _, e := range o.fields {
		if e.key == key {
			return e.value
		}
	}
	return o.child(nil, o.pathTo(key), o.line)
}

// require is get for a key that has no default.
func (o object) require(key, advice string) value {
	v := o.get(key)
	if !v.present() && !o.malformed {
		o.fail("is missing %q; %s", key, advice)
	}
	return v
}
