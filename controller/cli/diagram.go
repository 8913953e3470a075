package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// captionWidth is the number of characters to which a diagram's caption is wrapped.
const captionWidth = 130

// diagram is a map, arranged for drawing. Boxes are identified by number, so a name is only ever a label.
type diagram struct {
	groups []group
	// outside holds the boxes that are in no group.
	outside []box
	arrows  []arrow
	// caption says how to read the picture, and all that it leaves out, since a picture is passed on alone.
	caption []string
}

// A group is a frame round some boxes.
type group struct {
	name  string
	boxes []box
}

type box struct {
	id    int
	lines []string
	look  look
}

type arrow struct {
	from, to int
	lines    []string
	look     look
	// mutual means that the reverse connection is the same, and is drawn by this arrow too.
	mutual bool
	// outward means that one end is outside the groups.
	outward bool
}

// A look is how much a box or an arrow stands out.
type look int

const (
	usual look = iota
	// faint is for what is not the map's subject, marked for what matters most, and alarming for a missing wall.
	faint
	marked
	alarming
)

// addTable puts the rows of a table with the headings FROM, TO, PORTS and one more into the caption.
func (d *diagram) addTable(t pageTable) {
	if len(t.rows) > 0 {
		d.caption = append(d.caption, t.title+":")
	}
	for _, row := range t.rows {
		d.caption = append(d.caption, fmt.Sprintf("• %s → %s: %s; %s", row[0], row[1], row[2], row[3]))
	}
}

// foldedArrows makes one arrow of two that differ only in their direction.
func (d diagram) foldedArrows() (arrows []arrow) {
	drawn := map[[2]int]int{}
	for _, a := range d.arrows {
		if back, found := drawn[[2]int{a.to, a.from}]; found && slices.Equal(arrows[back].lines, a.lines) {
			arrows[back].mutual = true
		} else {
			drawn[[2]int{a.from, a.to}], arrows = len(arrows), append(arrows, a)
		}
	}
	return arrows
}

func (d diagram) captionLines() (lines []string) {
	for _, paragraph := range d.caption {
		lines = append(lines, wrap(paragraph, captionWidth, "   ")...)
	}
	return lines
}

func (d diagram) printDot(out *printer) {
	out.verbatimf(`digraph hedgerow {
  graph [rankdir=LR, fontname=Helvetica, fontsize=10, nodesep=0.35, ranksep=0.5, pad=0.2, labeljust=l]
  graph [label="\l%s\l"]
  node [fontname=Helvetica, fontsize=12, shape=box, style="rounded,filled", fillcolor=white, color="#4b5563"]
  edge [fontname=Helvetica, fontsize=11, color="#4b5563", fontcolor="#4b5563", arrowsize=0.8]`,
		strings.Join(each(d.captionLines(), dotText), `\l`+"\\\n"))
	printBox := func(indent string, b box) {
		out.verbatimf("%sn%d [%s%s]", indent, b.id, dotLabel(b.lines), map[look]string{
			faint: `, style="rounded,dashed"`, marked: `, color="#5b8c5a", fillcolor="#eef6ee", penwidth=1.6, margin="0.2,0.12"`,
			alarming: `, color="#b91c1c", fillcolor="#fee2e2", penwidth=1.6, margin="0.2,0.12"`,
		}[b.look])
	}
	for i, g := range d.groups {
		out.verbatimf("  subgraph cluster_%d {", i)
		out.verbatimf(`    graph [%s, fontsize=13, style="rounded,filled", fillcolor="#eef6ee", color="#5b8c5a"]`,
			dotLabel([]string{g.name}))
		for _, b := range g.boxes {
			printBox("    ", b)
		}
		out.verbatimf("  }")
	}
	for _, b := range d.outside {
		printBox("  ", b)
	}
	for _, a := range d.foldedArrows() {
		attributes := dotLabel(a.lines)
		if a.mutual {
			attributes += ", dir=both"
		}
		attributes += map[look]string{
			marked:   `, color="#1d4ed8", fontcolor="#1d4ed8", penwidth=1.6`,
			alarming: `, color="#b91c1c", fontcolor="#b91c1c", penwidth=1.6`,
		}[a.look]
		if a.outward {
			attributes += ", style=dashed"
		}
		out.verbatimf("  n%d -> n%d [%s]", a.from, a.to, attributes)
	}
	out.verbatimf("}")
}

func dotLabel(lines []string) string {
	return `label="` + strings.Join(each(lines, dotText), `\n`) + `"`
}

// dotText escapes text for a quoted string, where Graphviz acts on backslashes and on HTML entities.
func dotText(text string) string {
	return strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(quote.Text(text))
}

func (d diagram) printMermaid(out *printer) {
	out.verbatimf("flowchart LR")
	printBox := func(indent string, b box) {
		shape := map[look]string{usual: "(%s)", faint: "([%s])", marked: "(%s):::marked", alarming: "(%s):::alarming"}[b.look]
		out.verbatimf("%sn%d"+shape, indent, b.id, mermaidLabel(b.lines...))
	}
	for i, g := range d.groups {
		out.verbatimf(`  subgraph g%d[%s]`, i, mermaidLabel(g.name))
		for _, b := range g.boxes {
			printBox("    ", b)
		}
		out.verbatimf("  end")
	}
	for _, b := range d.outside {
		printBox("  ", b)
	}
	for _, a := range d.foldedArrows() {
		line := "-->"
		if a.outward {
			line = "-.->"
		}
		if a.mutual {
			line = "<" + line
		}
		if len(a.lines) > 0 {
			line += "|" + mermaidLabel(a.lines...) + "|"
		}
		out.verbatimf("  n%d %s n%d", a.from, line, a.to)
	}
	out.verbatimf(`  caption[%s]:::caption
  classDef caption fill:none,stroke:none,text-align:left,white-space:nowrap
  classDef marked fill:#eef6ee,stroke:#5b8c5a,color:#000
  classDef alarming fill:#fee2e2,stroke:#b91c1c,color:#000`, mermaidLabel(d.captionLines()...))
}

func mermaidLabel(lines ...string) string {
	return `"` + strings.Join(each(lines, mermaidText), "<br>") + `"`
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
