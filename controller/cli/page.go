package cli

import (
	"cmp"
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

func (p page) printText(out *printer) {
	printWrapped(out, "", p.summary)
	for _, t := range p.tables {
		t.printText(out)
	}
	if len(p.legend)+len(p.caveats)+len(p.notes) > 0 {
		out.line()
	}
	printWrapped(out, "", strings.Join(p.legend, " "))
	for _, remark := range remarks(p.caveats, p.notes) {
		printWrapped(out, "  ", remark)
	}
}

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
func wrap(text string, width int, indent string) (lines []string) {
	for word := range strings.FieldsSeq(quote.Text(text)) {
		switch last := len(lines) - 1; {
		case last < 0:
			lines = append(lines, word)
		case textWidth(lines[last])+1+textWidth(word) <= width:
			lines[last] += " " + word
		default:
			lines = append(lines, indent+word)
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
	rows := [][]string{t.headings}
	for _, row := range t.rows {
		texts := make([]string, len(row))
		for i, c := range row {
			texts[i] = strings.Join(c, ", ")
		}
		rows = append(rows, texts)
	}
	if out.line(); t.title != "" {
		out.linef("%s:", t.title)
	}
	widths := columnWidths(rows)
	for _, row := range rows {
		var lines []string
		start := 0
		for i, text := range row {
			for n, part := range wrap(cmp.Or(text, "-"), widths[i], carried) {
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

// columnWidths narrows, until the table fits the page, the column in which that adds fewest lines to its first rows.
func columnWidths(rows [][]string) []int {
	const sampled, unbroken = 40, 14
	widths, narrowest := make([]int, len(rows[0])), make([]int, len(rows[0]))
	excess := (len(widths)-1)*columnGap - pageWidth
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], min(textWidth(quote.Text(row[i])), pageWidth))
			if width := textWidth(row[i]); width <= unbroken {
				narrowest[i] = max(narrowest[i], width)
			}
			for _, word := range wrap(row[i], 0, "") {
				narrowest[i] = max(narrowest[i], min(textWidth(carried+word), pageWidth/2))
			}
		}
		excess += widths[i]
	}
	// The text that is carried over breaks a tie.
	cost := func() (cost int) {
		for _, row := range rows[:min(len(rows), sampled)] {
			height := 0
			for i, text := range row {
				lines := len(wrap(quote.Clip(text, 4*pageWidth), widths[i], carried))
				height, cost = max(height, lines), cost+lines
			}
			cost += height * sampled
		}
		return cost
	}
	for ; excess > 0; excess-- {
		best, least := -1, 0
		for i := range widths {
			widths[i]--
			c := cost()
			if widths[i] >= narrowest[i] && (best < 0 || c < least || c == least && widths[i] > widths[best]) {
				best, least = i, c
			}
			widths[i]++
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
	for _, sentence := range p.legend {
		out.verbatimf("- %s", strings.NewReplacer("*", `\*`, "[", `\[`).Replace(sentence))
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
		texts := make([]string, len(row))
		for i, c := range row {
			texts[i] = strings.Join(each(c, codeSpan), ", ")
		}
		out.verbatimf("| %s |", strings.Join(texts, " | "))
	}
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
