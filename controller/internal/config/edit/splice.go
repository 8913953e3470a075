package edit

import (
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A splicer writes the differences between two trees into the text of the first.
type splicer struct {
	source
	printer
	// after holds what is to follow a line.
	after map[int]string
}

func newSplicer(text string, root *yaml.Node) *splicer {
	s := &splicer{source: newSource(text), after: map[int]string{}}
	s.imitate(root)
	return s
}

func (s *splicer) splice(old, edited *yaml.Node) string {
	if !isBlock(old) {
		return s.reprint(old, edited)
	}
	s.block(old, edited, len(s.lines))
	for line, added := range s.after {
		s.lines[line] += added
	}
	return s.String()
}

func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

// block splices a map or list in block style, which ends before the line end. Entries are only ever added at the end.
func (s *splicer) block(old, edited *yaml.Node, end int) {
	if old.Anchor != edited.Anchor {
		s.lines[old.Line-1] = strings.Replace(s.lines[old.Line-1], " &"+old.Anchor, "", 1)
	}
	width, indent := 2, old.Content[0].Column-1
	if old.Kind == yaml.SequenceNode {
		width, indent = 1, indentOf(s.lines[s.start(old, 0)])
	}
	if added := edited.Content[len(old.Content):]; len(added) > 0 {
		// What the last entry gains will be put before this.
		last := s.last(s.start(old, len(old.Content)-width), end, indent)
		s.after[last] = s.indented(s.print(&yaml.Node{Kind: old.Kind, Content: added}, nil), indent) + s.after[last]
	}
	for at := len(old.Content) - width; at >= 0; at -= width {
		start := s.start(old, at)
		s.entry(old.Kind, old.Content[at:at+width], edited.Content[at:at+width], span{start, end, indent})
		end = start
	}
}

// A span is the lines of an entry, with the blank lines and comments that follow it.
type span struct{ start, end, indent int }

// entry splices a key and its value, or an item of a list.
func (s *splicer) entry(in yaml.Kind, old, edited []*yaml.Node, at span) {
	was, is := old[len(old)-1], edited[len(old)-1]
	switch {
	case isBlock(was) && isBlock(is) && was.Kind == is.Kind && len(was.Content) <= len(is.Content):
		s.block(was, is, at.end)
	case !slices.EqualFunc(old, edited, equal) || old[0].HeadComment != edited[0].HeadComment:
		// The comment above the entry stays in the text.
		edited[0].HeadComment = strings.TrimLeft(strings.TrimPrefix(edited[0].HeadComment, old[0].HeadComment), "\n")
		end, first := s.last(at.start, at.end, math.MaxInt)+1, s.lines[at.start]
		text := s.indented(s.print(&yaml.Node{Kind: in, Content: edited}, s.lines[at.start:end]), at.indent)
		text = first[:min(at.indent, len(first))] + text[min(at.indent, len(text)):] // A list's dash may be there.
		if line, rest, _ := strings.Cut(text, "\n"); slices.Equal(strings.Fields(line), strings.Fields(first)) {
			text = first + rest
		}
		s.replace(at.start, end, text)
	}
}

// start gives the line of a key, or of an item's dash.
func (s *splicer) start(n *yaml.Node, at int) int {
	line := n.Content[at].Line - 1
	for n.Kind == yaml.SequenceNode && line >= n.Line && !strings.HasPrefix(strings.TrimSpace(s.lines[line]), "-") {
		line--
	}
	return line
}

// last gives the last line before end that is more than a blank, "---", or a comment at or left of indent.
func (s *splicer) last(start, end, indent int) int {
	for end--; end > start; end-- {
		content, _, commented := strings.Cut(s.lines[end], "#")
		if !slices.Contains([]string{"", "---", "..."}, strings.TrimSpace(content)) ||
			commented && indentOf(content) > indent {
			return end
		}
	}
	return start
}

// reprint gives the whole of the edited tree, in the library's layout.
func (s *splicer) reprint(_, edited *yaml.Node) string {
	return s.mark + s.indented(s.print(edited, s.lines), 0)
}
