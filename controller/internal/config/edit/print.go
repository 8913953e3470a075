package edit

import (
	"cmp"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A printer prints YAML with the indentation of a text.
type printer struct {
	// mapIndent and listIndent are how far a map and a list are indented under their key, if the text shows it.
	mapIndent, listIndent *int
}

func (p *printer) imitate(n *yaml.Node) {
	for at, child := range n.Content {
		if n.Kind == yaml.MappingNode && at%2 == 1 && isBlock(child) && child.Anchor == "" {
			if indent := new(child.Column - n.Content[at-1].Column); child.Kind == yaml.MappingNode {
				p.mapIndent = cmp.Or(p.mapIndent, indent)
			} else {
				p.listIndent = cmp.Or(p.listIndent, indent)
			}
		}
		p.imitate(child)
	}
}

// print gives a value that replaces some lines. The library loses a few comments, so those are put above it.
func (p *printer) print(n *yaml.Node, replaced []string) string {
	var out, lost strings.Builder
	encoder, indent := yaml.NewEncoder(&out), max(*cmp.Or(p.mapIndent, new(2)), 2)
	encoder.SetIndent(indent)
	if p.listIndent != nil && *p.listIndent < indent {
		encoder.CompactSeqIndent()
	}
	comments := commentsIn(strings.Join(replaced, ""))
	prepare(n, false, sets.New(comments...))
	_ = encoder.Encode(n) // What fails to print does not read back.
	printed := sets.New(commentsIn(out.String())...)
	for _, comment := range comments {
		if !printed.Has(comment) {
			lost.WriteString(comment + "\n")
		}
	}
	return lost.String() + out.String()
}

var commentPattern = regexp.MustCompile(`(?m)(?:^|[ \t])#[^\r\n\x{85}\x{2028}\x{2029}]*`)

// commentsIn may also give the end of a quoted string, which at worst is repeated as a comment.
func commentsIn(text string) []string {
	found := commentPattern.FindAllString(text, -1)
	for i := range found {
		found[i] = strings.TrimSpace(found[i])
	}
	return found
}

// prepare changes what the library would print wrongly. Of the comments beside and below a value it leaves those that
// are replaced, since the others stay in the text.
func prepare(n *yaml.Node, inFlow bool, replaced sets.Set[string]) {
	for _, text := range []*string{&n.LineComment, &n.FootComment} {
		if !replaced.HasAll(commentsIn(*text)...) {
			*text = ""
		}
	}
	for at, child := range n.Content {
		prepare(child, inFlow || !isBlock(n), replaced)
		if isBlock(child) { // Its comment would move to a later line.
			if n.Kind == yaml.MappingNode && child.Anchor == "" {
				n.Content[at&^1].LineComment += child.LineComment
			}
			child.LineComment = ""
		}
	}
	switch {
	case n.Tag == mergeTag:
		n.Tag = "" // It would be spelt out.
	case n.Tag == nullTag && n.Value == "" && inFlow:
		n.Value = "null" // It would become an empty string.
	}
}
