package cli

import (
	"strings"
	"unicode/utf8"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

const (
	// pageWidth is the number of columns to which a page's text is wrapped.
	pageWidth = 120
	columnGap = 2
	// carried indents the rest of a cell, so that it does not pass for another row.
	carried = " "
)

// A page is an answer that can be printed as text or as Markdown.
type page struct {
	title string
	// summary, legend and the titles of the tables hold no user's text.
	summary string
	tables  []pageTable
	legend  []string
	caveats []inspect.Caveat
	notes   []string
}

type pageTable struct {
	title    string
	headings []string
	rows     [][]cell
	// empty is said in place of a table with no rows. Without it, such a table is left out.
	empty string
}

// A cell is a list. Its items may hold users' text.
type cell []string

func (c cell) String() string { return strings.Join(c, ", ") }

// pieces cuts a cell between its items, and within one only if that is too wide.
func (c cell) pieces(width int) (pieces []string) {
	for i, item := range c {
		if i < len(c)-1 {
			item += ","
		}
		pieces = append(pieces, wrap(item, width, "")...)
	}
	return pieces
}

func (p page) printText(out *printer) {
	printWrapped(out, "", p.summary)
	for _, t := range p.tables {
		t.printText(out)
	}
	if len(p.legend)+len(p.caveats)+len(p.notes) > 0 {
		out.line()
	}
	for _, line := range p.legend {
		out.linef("%s", line)
	}
	for _, remark := range remarks(p.caveats, p.notes) {
		printWrapped(out, "  ", remark)
	}
}

// printRemarks prints why an answer may not hold on a real network, and what was assumed to reach it.
func printRemarks(out *printer, caveats []inspect.Caveat, notes []string) {
	for _, caveat := range caveats {
		out.line(span{"caveat", yellow}, plain(": "+caveat.Message))
	}
	for _, note := range notes {
		out.linef("note: %s", note)
	}
}

// remarks gives the lines of printRemarks, without colour.
func remarks(caveats []inspect.Caveat, notes []string) (lines []string) {
	for _, caveat := range caveats {
		lines = append(lines, "caveat: "+caveat.Message)
	}
	for _, note := range notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

func printWrapped(out *printer, indent, text string) {
	for _, line := range wrap(text, pageWidth, indent) {
		out.linef("%s", line)
	}
}

// wrap escapes text, breaks it at spaces, and indents each line but the first. A word is never broken.
func wrap(text string, width int, indent string) []string {
	return fill(strings.Fields(quote.Text(text)), width, indent)
}

// fill puts as many pieces on each line as fit.
func fill(pieces []string, width int, indent string) (lines []string) {
	for _, piece := range pieces {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = append(lines, piece)
		case textWidth(lines[last])+1+textWidth(piece) <= width:
			lines[last] += " " + piece
		default:
			lines = append(lines, indent+piece)
		}
	}
	return lines
}

func textWidth(text string) int { return utf8.RuneCountInString(text) }

// printText wraps the widest cells to fit the page.
func (t pageTable) printText(out *printer) {
	if len(t.rows) == 0 {
		if t.empty != "" {
			out.line()
			out.linef("%s", t.empty)
		}
		return
	}
	rows := append([][]cell{each(t.headings, func(heading string) cell { return cell{heading} })}, t.rows...)
	if out.line(); t.title != "" {
		out.linef("%s:", t.title)
	}
	widths := columnWidths(rows)
	for _, row := range rows {
		var lines []string
		start := 0
		for i, c := range row {
			for n, part := range fill(c.pieces(widths[i]-len(carried)), widths[i], carried) {
				if n == len(lines) {
					lines = append(lines, "")
				}
				lines[n] += strings.Repeat(" ", max(start-textWidth(lines[n]), min(i, 1))) + part
			}
			start += widths[i] + columnGap
		}
		for _, line := range lines {
			out.linef("%s", line)
		}
	}
}

// columnWidths narrows, until the table fits the page, the column in which fewest cells are that wide. A column keeps
// room for its longest word, and for any item of up to unbroken characters, such as a tenant with its namespace.
func columnWidths(rows [][]cell) []int {
	const unbroken = 21
	columns := len(rows[0])
	widths, narrowest, wide := make([]int, columns), make([]int, columns), make([][pageWidth + 1]int, columns)
	excess := (columns-1)*columnGap - pageWidth
	for i := range widths {
		for _, row := range rows {
			width := min(textWidth(quote.Text(row[i].String())), pageWidth)
			widths[i] = max(widths[i], width)
			for narrower := range width + 1 {
				wide[i][narrower]++
			}
			for _, piece := range row[i].pieces(unbroken) {
				narrowest[i] = max(narrowest[i], min(textWidth(carried+piece), pageWidth/2))
			}
		}
		excess += widths[i]
	}
	for ; excess > 0; excess-- {
		best := -1
		for i, width := range widths {
			if width > narrowest[i] && (best < 0 || wide[i][width] <= wide[best][widths[best]]) {
				best = i
			}
		}
		if best < 0 {
			break
		}
		widths[best]--
	}
	return widths
}

// printMarkdown makes code of whatever may hold users' text, where a renderer makes no link, image or mention.
func (p page) printMarkdown(out *printer) {
	out.verbatimf("### %s", p.title)
	if p.summary != "" {
		out.verbatimf("\n%s", p.summary)
	}
	for _, t := range p.tables {
		t.printMarkdown(out)
	}
	if len(p.legend)+len(p.caveats)+len(p.notes) > 0 {
		out.line()
	}
	for _, line := range p.legend {
		out.verbatimf("- %s", strings.NewReplacer("*", `\*`, "[", `\[`).Replace(line))
	}
	for _, remark := range remarks(p.caveats, p.notes) {
		out.verbatimf("- %s", codeSpan(remark))
	}
}

func (t pageTable) printMarkdown(out *printer) {
	if len(t.rows) == 0 {
		if t.empty != "" {
			out.verbatimf("\n%s", t.empty)
		}
		return
	}
	if t.title != "" {
		out.verbatimf("\n**%s**", t.title)
	}
	out.verbatimf("\n| %s |\n|%s", strings.Join(t.headings, " | "), strings.Repeat(" --- |", len(t.headings)))
	for _, row := range t.rows {
		texts := each(row, func(c cell) string { return strings.Join(each(c, codeSpan), ", ") })
		out.verbatimf("| %s |", strings.Join(texts, " | "))
	}
}
