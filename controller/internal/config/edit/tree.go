package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// A tree changes YAML by copying each map and list on the way, so that an alias still leads to what was written. It
// holds the copies, each with the index of its keys.
type tree map[*yaml.Node]map[string]entry

// An entry is a key and its value, at an offset in the content of a map.
type entry struct {
	in *yaml.Node
	at int
}

func (e entry) key() **yaml.Node   { return &e.in.Content[e.at] }
func (e entry) value() **yaml.Node { return &e.in.Content[e.at+1] }

func (t tree) change(place **yaml.Node, c Change) error {
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte("["+c.Value+"]"), &parsed); err != nil || len(parsed.Content[0].Content) != 1 {
		return fmt.Errorf("%q is not one YAML value", c.Value)
	}
	value := parsed.Content[0].Content[0]
	var last entry
	for _, key := range c.Path {
		last = t.field(t.mapAt(place), key)
		place = last.value()
	}
	switch {
	case c.Append:
		list := t.listAt(place)
		list.Content = append(list.Content, withComment(value, c.Comment))
	case last.in == nil:
		return errors.New("the path does not end in a key")
	default:
		value.LineComment = (*place).LineComment
		*last.key(), *place = withComment(*last.key(), c.Comment), value
	}
	return nil
}

// withComment gives a copy of n, with more lines in the comment above it.
func withComment(n *yaml.Node, lines []string) *yaml.Node {
	commented := *n
	for _, line := range lines {
		commented.HeadComment += strings.TrimRight("\n# "+quote.Text(line), " ")
	}
	commented.HeadComment = strings.TrimPrefix(commented.HeadComment, "\n")
	return &commented
}

// mapAt puts a map that may be changed in the place of a value.
func (t tree) mapAt(place **yaml.Node) *yaml.Node {
	switch n := *place; {
	case n.Kind == yaml.MappingNode:
		return t.own(place, *n)
	case resolved(n).Kind == yaml.MappingNode:
		merge := &yaml.Node{Kind: yaml.ScalarNode, Tag: mergeTag, Value: "<<"}
		return t.own(place, yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{merge, n}})
	default:
		return t.own(place, yaml.Node{Kind: yaml.MappingNode, LineComment: n.LineComment})
	}
}

// listAt is mapAt for a list. As in the config, one value stands for a list of one, and null for an empty one.
func (t tree) listAt(place **yaml.Node) *yaml.Node {
	list := yaml.Node{Kind: yaml.SequenceNode, LineComment: (*place).LineComment}
	switch n := resolved(*place); {
	case n.Kind == yaml.SequenceNode:
		list.Content = n.Content
	case n.Tag != nullTag:
		list.Content, list.LineComment = []*yaml.Node{*place}, ""
	}
	return t.own(place, list)
}

// own puts n in a place, unless a copy is there already. It gets the block style, which has room for comments.
func (t tree) own(place **yaml.Node, n yaml.Node) *yaml.Node {
	if t[*place] == nil || (*place).Kind != n.Kind {
		n.Anchor, n.Style, n.Content = "", 0, slices.Clone(n.Content)
		*place, t[&n] = &n, indexKeys(&n, map[string]entry{})
	}
	return *place
}

// field gives an entry of a copied map. It adds one that is missing as null, and one that is merged in as it is there.
func (t tree) field(m *yaml.Node, key string) entry {
	found := t[m][key]
	if found.in == m {
		return found
	}
	name, value := &yaml.Node{}, &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag}
	name.SetString(key)
	if found.in != nil {
		value = *found.value()
	}
	t[m][key] = entry{m, len(m.Content)}
	m.Content = append(m.Content, name, value)
	return t[m][key]
}

// indexKeys adds the keys of a map that the index lacks: its own, and then those that it merges.
func indexKeys(m *yaml.Node, index map[string]entry) map[string]entry {
	var merged []*yaml.Node
	for at := 0; m.Kind == yaml.MappingNode && at < len(m.Content); at += 2 {
		switch key, value := resolved(m.Content[at]), resolved(m.Content[at+1]); {
		case key.Tag != mergeTag:
			index[key.Value] = cmp.Or(index[key.Value], entry{m, at})
		case value.Kind == yaml.SequenceNode:
			merged = value.Content
		default:
			merged = []*yaml.Node{value}
		}
	}
	for _, source := range merged {
		indexKeys(resolved(source), index)
	}
	return index
}

// anchors holds what each anchor stands for, at some point in a document.
type anchors map[string]*yaml.Node

// place copies a tree, with each anchored value written out where it first occurs and an alias wherever else. So when
// a value with an anchor has been changed, its first alias takes over the old value and the anchor.
func (a anchors) place(n *yaml.Node) *yaml.Node {
	value := resolved(n)
	placed := *value
	if a[value.Anchor] == value {
		placed = yaml.Node{Kind: yaml.AliasNode, Value: value.Anchor}
	} else if value.Anchor != "" {
		a[value.Anchor] = value
	}
	placed.HeadComment, placed.LineComment, placed.FootComment = n.HeadComment, n.LineComment, n.FootComment
	placed.Content = slices.Clone(placed.Content)
	for i, child := range placed.Content {
		placed.Content[i] = a.place(child)
	}
	return &placed
}

// equal reports whether two trees are the same to the config, which takes every scalar but null as text.
func equal(a, b *yaml.Node) bool {
	if a.Kind != b.Kind || a.Anchor != b.Anchor || (a.Tag == nullTag) != (b.Tag == nullTag) {
		return false
	}
	return a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, equal)
}
