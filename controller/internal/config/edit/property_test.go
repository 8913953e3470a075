package edit_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/test/harness"
)

// meaning gives maps, lists, text and nil, with the aliases and merges written out.
func meaning(n *yaml.Node) any {
	switch {
	case n.Kind == yaml.AliasNode:
		return meaning(n.Alias)
	case n.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range n.Content {
			items = append(items, meaning(item))
		}
		return items
	case n.Kind == yaml.MappingNode:
		fields, own := map[string]any{}, map[string]any{}
		for pair := range slices.Chunk(n.Content, 2) {
			key := pair[0]
			if key.Alias != nil {
				key = key.Alias
			}
			if key.Tag != "!!merge" {
				own[key.Value] = meaning(pair[1])
				continue
			}
			for _, merged := range slices.Backward(asList(meaning(pair[1]))) {
				maps.Copy(fields, merged.(map[string]any))
			}
		}
		maps.Copy(fields, own)
		return fields
	case n.Tag == "!!null":
		return nil
	}
	return n.Value
}

func asList(v any) []any {
	if list, is := v.([]any); is || v == nil {
		return list
	}
	return []any{v}
}

func meaningOf(t *testing.T, text string) any {
	docs, err := document.All([]byte(text))
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return meaning(docs[0].Root)
}

func changed(v any, path []string, value any, appends bool) any {
	switch {
	case len(path) == 0 && appends:
		return append(asList(v), value)
	case len(path) == 0:
		return value
	}
	fields, isMap := v.(map[string]any)
	if !isMap {
		fields = map[string]any{}
	}
	fields[path[0]] = changed(fields[path[0]], path[1:], value, appends)
	return fields
}

// checkMeaning applies changes to a text, and expects what they do to its meaning.
func checkMeaning(t *testing.T, text string, changes []edit.Change) (string, error) {
	got, err := edit.Apply(text, changes)
	if err != nil {
		return "", err
	}
	want := meaningOf(t, text)
	for _, c := range changes {
		want = changed(want, c.Path, meaningOf(t, c.Value), c.Append)
	}
	if diff := cmp.Diff(want, meaningOf(t, got)); diff != "" {
		t.Fatalf("%v on\n%s\ngave\n%s\n(-want +got):\n%s", changes, text, got, diff)
	}
	return got, nil
}

var tenantNames = []string{"acme", "007", "no", "null"}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func drawChanges(r *rand.Rand, comment string) (changes []edit.Change) {
	for range 1 + r.IntN(4) {
		tenant := "tenants/" + pick(r, tenantNames...)
		changes = append(changes, pick(r,
			add("connections/allow", connection, comment), set(tenant+"/quota/pods", "30", comment),
			set(tenant+"/quota", "{secrets: 1}"), add(tenant+"/network/ingress", "{namespace: c}", comment)))
	}
	return changes
}

// A speller writes a config in a random way.
type speller struct {
	*rand.Rand
	step     string
	anchors  map[string][]string // by the kind of value
	comments []string
}

// A shape is a kind of value: one of some words, a list of one kind, or a map whose keys each have a kind.
type shape struct {
	words []string
	item  string
	keys  [][2]string
}

var shapes = map[string]shape{
	"tenants":     {words: []string{""}, keys: [][2]string{{"acme", "tenant"}, {"007", "tenant"}, {"null", "tenant"}}},
	"tenant":      {words: []string{"", "~"}, keys: [][2]string{{"quota", "quota"}, {"network", "network"}}},
	"quota":       {words: []string{"none", "{}"}, keys: [][2]string{{"pods", "number"}, {"'secrets'", "number"}}},
	"number":      {words: []string{"5", `"6"`, "null"}},
	"network":     {words: []string{""}, keys: [][2]string{{"ingress", "rules"}, {"egress", "rules"}}},
	"rules":       {words: []string{"", "[]", "{namespace: a}"}, item: "rule"},
	"rule":        {words: []string{"{namespace: b}"}, keys: [][2]string{{"namespace", "name"}}},
	"name":        {words: []string{"d"}},
	"connections": {words: []string{"", "{}"}, keys: [][2]string{{"allow", "allow"}}},
	"allow":       {words: []string{"", "[]", connection}, item: "connection"},
	"connection":  {words: []string{connection}},
}

// comment gives, now and then, a new comment between two texts.
func (s *speller) comment(before, after string) string {
	if s.IntN(4) > 0 {
		return ""
	}
	s.comments = append(s.comments, fmt.Sprintf("# c%d.", len(s.comments)))
	return before + s.comments[len(s.comments)-1] + after
}

// value writes what follows a key's colon or an item's dash. In block style it ends the line.
func (s *speller) value(kind, indent string, inFlow bool) string {
	shape, known, anchor := shapes[kind], s.anchors[kind], ""
	end := func() string {
		if inFlow {
			return ""
		}
		return s.comment(" ", "") + "\n" + s.comment(indent, "\n") + pick(s.Rand, "", "", "\n")
	}
	if len(known) > 0 && s.IntN(3) == 0 {
		return " *" + pick(s.Rand, known...) + end()
	}
	if s.IntN(4) == 0 {
		anchor = fmt.Sprintf(" &%s%d", kind, len(known))
		s.anchors[kind] = append(known, anchor[2:])
	}
	if shape.keys == nil && shape.item == "" || s.IntN(4) == 0 {
		return anchor + " " + pick(s.Rand, shape.words...) + end()
	}
	flow := inFlow || s.IntN(3) == 0
	entries := s.entries(shape, indent+s.step, flow, known)
	switch {
	case !flow:
		return anchor + s.comment(" ", "") + "\n" + strings.Join(entries, "")
	case shape.item != "":
		return anchor + " [" + strings.Join(entries, ",") + "]" + end()
	}
	return anchor + " {" + strings.Join(entries, ", ") + "}" + end()
}

func (s *speller) entries(shape shape, indent string, flow bool, mergeable []string) (entries []string) {
	entry := func(lead, kind string) {
		if !flow {
			lead = s.comment(indent, "\n") + indent + lead
		}
		entries = append(entries, lead+s.value(kind, indent, flow))
	}
	for i, key := range shape.keys {
		if i == 0 || s.IntN(3) > 0 {
			entry(key[0]+":", key[1])
		}
	}
	if shape.item != "" {
		for range 1 + s.IntN(2) {
			entry(map[bool]string{false: "-"}[flow], shape.item)
		}
	} else if len(mergeable) > 0 && !flow {
		entries = append(entries, indent+"<<: *"+pick(s.Rand, mergeable...)+"\n")
	}
	return entries
}

func TestAnySpellingKeepsItsMeaningAndComments(t *testing.T) {
	valid := 0
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := speller{Rand: r, step: pick(r, "  ", "    "), anchors: map[string][]string{}}
		text := pick(r, "", "\ufeff", "---\n") + s.comment("", "\n") + "version:   1\n" +
			"tenants:" + s.value("tenants", "", false) +
			"connections:" + s.value("connections", "", false) + pick(r, "", "---\n", "...\n")
		text = strings.ReplaceAll(strings.TrimSuffix(text, pick(r, "", "\n")), "\n", pick(r, "\n", "\r\n"))
		if _, err := config.Parse([]byte(text)); err != nil {
			continue // It merges what is not a map.
		}
		valid++
		changes := drawChanges(r, "why")
		got, err := checkMeaning(t, text, changes)
		if err != nil {
			t.Fatalf("seed %d: %v\n%v on\n%s", seed, err, changes, text)
		}
		if !strings.Contains(got, "version:   1") {
			t.Fatalf("seed %d: the layout is lost after %v on\n%s\nwhich gave\n%s", seed, changes, text, got)
		}
		for _, comment := range s.comments {
			if n := strings.Count(got, comment); n == 0 || n > 1 && !strings.Contains(text, "*") {
				t.Fatalf("seed %d: %q is there %d times after %v on\n%s\nwhich gave\n%s", seed, comment, n, changes, text, got)
			}
		}
	}
	if valid < 450 {
		t.Errorf("only %d configs were valid", valid)
	}
}

func FuzzApply(f *testing.F) {
	full, err := os.ReadFile("../testdata/full.yaml")
	harness.Must(f, err)
	f.Add(string(full), "why", uint64(0))
	for _, c := range diffs {
		before, _ := sides(c.diff)
		f.Add(before, "a\nb", uint64(1))
	}
	for seed := range uint64(8) {
		f.Add("? version\n: 1\n? connections\n: ? allow\n  :", "why", seed)
		f.Add("version: 1\rtenants: !!map\r  acme: # a\u2028    quota:\r      pods: |\r        5", "why", seed)
		f.Add("\xff\xfe"+strings.Join(strings.Split("version: 1\n", ""), "\x00")+"\x00", "why", seed)
		f.Add("%YAML 1.2\n---\n  version: 1\n  tenants: {&k acme: {id: *k}, no: {<<: [{quota: none}]}}\n--- ~", "why", seed)
	}
	f.Fuzz(func(t *testing.T, text, comment string, seed uint64) {
		changes := drawChanges(rand.New(rand.NewPCG(seed, 0)), comment)
		if _, err := config.Parse([]byte(text)); err != nil {
			_, _ = edit.Apply(text, changes) // It must not panic.
			return
		}
		// A new connection may be one that the config forbids.
		if _, err := checkMeaning(t, text, changes); err != nil && !errors.As(err, new(config.Errors)) {
			t.Fatalf("%v on %q: %v", changes, text, err)
		}
	})
}
