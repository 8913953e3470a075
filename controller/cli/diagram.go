package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

// diagram is a map, arranged for drawing. Boxes are identified by number, so a name is only ever a label.
type diagram struct {
	groups  []group
	outside []box
	arrows  []arrow
}

// A group is a namespace.
type group struct {
	name  string
	boxes []box
}

type box struct {
	id         int
	name, kind string
}

type arrow struct {
	from, to int
	// label gives the ports. It is empty for all of them, so that the exceptions stand out.
	label string
	// mutual means that the reverse edge has the same ports, and is drawn by this arrow too.
	mutual bool
	// outward means that one end is outside the namespaces.
	outward bool
}

func newDiagram(m *inspect.Map) diagram {
	var d diagram
	ids := map[string]int{}
	for id, node := range m.Nodes {
		ids[node.ID] = id
	}
	drawn := map[[2]int]int{}
	for _, edge := range m.Edges {
		a := arrow{from: ids[edge.From], to: ids[edge.To]}
		if edge.Partial || !reach.NewPortSet(edge.Ports...).Equal(reach.AllPorts()) {
			a.label = describeEdge(edge)
		}
		if back, found := drawn[[2]int{a.to, a.from}]; found && d.arrows[back].label == a.label {
			d.arrows[back].mutual = true
			continue
		}
		a.outward = m.Nodes[a.from].Namespace == "" || m.Nodes[a.to].Namespace == ""
		drawn[[2]int{a.from, a.to}], d.arrows = len(d.arrows), append(d.arrows, a)
	}
	for id, node := range m.Nodes {
		b := box{id, node.Name, node.Kind}
		switch last := len(d.groups) - 1; {
		case node.Namespace == "":
			if slices.ContainsFunc(d.arrows, func(a arrow) bool { return a.from == id || a.to == id }) {
				d.outside = append(d.outside, b)
			}
		case last >= 0 && d.groups[last].name == node.Namespace:
			d.groups[last].boxes = append(d.groups[last].boxes, b)
		default:
			d.groups = append(d.groups, group{node.Namespace, []box{b}})
		}
	}
	return d
}

func (d diagram) printDot(out *printer) {
	out.verbatimf(`digraph hedgerow {
  graph [rankdir=LR, fontname=Helvetica, fontsize=13, nodesep=0.35, ranksep=0.5, pad=0.2]
  graph [label="\nAn arrow is a connection that may be opened: on every port, unless it names some."]
  node [fontname=Helvetica, fontsize=12, shape=box, style="rounded,filled", fillcolor=white, color="#4b5563"]
  edge [fontname=Helvetica, fontsize=11, color="#4b5563", fontcolor="#4b5563", arrowsize=0.8]`)
	for i, g := range d.groups {
		out.verbatimf("  subgraph cluster_%d {", i)
		out.verbatimf(`    graph [label="%s", labeljust=l, style="rounded,filled", fillcolor="#eef6ee", color="#5b8c5a"]`,
			dotText(g.name))
		for _, b := range g.boxes {
			out.verbatimf(`    n%d [label="%s\n%s"]`, b.id, dotText(b.name), dotText(b.kind))
		}
		out.verbatimf("  }")
	}
	for _, b := range d.outside {
		out.verbatimf(`  n%d [label="%s", shape=ellipse, style=dashed]`, b.id, dotText(b.name))
	}
	for _, a := range d.arrows {
		attributes := `label="` + dotText(a.label) + `"`
		if a.mutual {
			attributes += ", dir=both"
		}
		if a.label != "" {
			attributes += `, color="#1d4ed8", fontcolor="#1d4ed8", penwidth=1.6`
		}
		if a.outward {
			attributes += ", style=dashed"
		}
		out.verbatimf("  n%d -> n%d [%s]", a.from, a.to, attributes)
	}
	out.verbatimf("}")
}

// dotText escapes text for a quoted string, where Graphviz acts on backslashes and on HTML entities.
func dotText(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(quote.Text(text))
}

func (d diagram) printMermaid(out *printer) {
	out.verbatimf("flowchart LR")
	for i, g := range d.groups {
		out.verbatimf(`  subgraph g%d["%s"]`, i, mermaidText(g.name))
		for _, b := range g.boxes {
			out.verbatimf(`    n%d("%s<br>%s")`, b.id, mermaidText(b.name), mermaidText(b.kind))
		}
		out.verbatimf("  end")
	}
	for _, b := range d.outside {
		out.verbatimf(`  n%d(["%s"])`, b.id, mermaidText(b.name))
	}
	for _, a := range d.arrows {
		line := "-->"
		if a.outward {
			line = "-.->"
		}
		if a.mutual {
			line = "<" + line
		}
		if a.label != "" {
			line += `|"` + mermaidText(a.label) + `"|`
		}
		out.verbatimf("  n%d %s n%d", a.from, line, a.to)
	}
}

// mermaidText escapes all that Mermaid could read as its own syntax, as Markdown or as HTML.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range quote.Text(text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,-./", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
