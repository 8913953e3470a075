package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/term"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// The formats of output. The log has the first two, plan has Markdown too, and map has all.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatMarkdown = "markdown"
	formatDot      = "dot"
	formatMermaid  = "mermaid"
)

// maxListed is how many items of a list are named in one line.
const maxListed = 3

// colour is the parameter of an ANSI "select graphic rendition" sequence.
type colour string

const (
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
)

// span is a piece of a line. Its text is untrusted, and escaped when printed.
type span struct {
	text   string
	colour colour
}

func plain(text string) span { return span{text: text} }

func plainf(format string, args ...any) span { return plain(fmt.Sprintf(format, args...)) }

func plainRow(texts ...string) []span { return each(texts, plain) }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// printer writes a command's answer. It escapes all text itself, so that no command can forget to, and keeps the first
// write error.
type printer struct {
	out      io.Writer
	terminal bool
	coloured bool
	err      error
}

func newPrinter(out io.Writer) *printer {
	file, ok := out.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd()))
	coloured := terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return &printer{out: out, terminal: terminal, coloured: coloured}
}

// answer prints a command's result, as JSON or else through printText. It returns what the command should: nil for
// yes, errNo for no, or the error that kept the result from being written.
func (p *printer) answer(result any, yes bool, format string, printText func(*printer)) error {
	if format == formatJSON {
		p.json(result)
	} else {
		printText(p)
	}
	switch {
	case p.err != nil:
		return fmt.Errorf("print the answer: %w", p.err)
	case !yes:
		return errNo
	}
	return nil
}

// verbatim prints text that is already escaped, such as JSON or YAML.
func (p *printer) verbatim(text string) {
	if p.err == nil {
		_, p.err = io.WriteString(p.out, text)
	}
}

// verbatimf prints a line whose arguments are already escaped.
func (p *printer) verbatimf(format string, args ...any) {
	p.verbatim(fmt.Sprintf(format+"\n", args...))
}

// linef prints a line without colour.
func (p *printer) linef(format string, args ...any) { p.line(plainf(format, args...)) }

func (p *printer) line(spans ...span) {
	var line strings.Builder
	for _, s := range spans {
		if p.coloured && s.colour != "" {
			fmt.Fprintf(&line, "\x1b[%sm%s\x1b[0m", s.colour, quote.Text(s.text))
		} else {
			line.WriteString(quote.Text(s.text))
		}
	}
	p.verbatim(line.String() + "\n")
}

// table aligns the rows under their headings, and leaves out a column that is empty in every row. text/tabwriter
// would count the bytes of a colour as width.
func (p *printer) table(headings []string, rows [][]span) {
	const gap, widest = 2, 64 // A longer cell pushes the rest of its own row aside.
	width := func(cell span) int { return utf8.RuneCountInString(quote.Text(cell.text)) }
	widths := make([]int, len(headings))
	for _, row := range rows {
		for i, cell := range row {
			if cell.text != "" {
				widths[i] = max(widths[i], len(headings[i]), min(width(cell), widest))
			}
		}
	}
	for _, row := range append([][]span{plainRow(headings...)}, rows...) {
		var line []span
		padding := 0
		for i, cell := range row {
			if widths[i] > 0 {
				cell.text = cmp.Or(cell.text, "-")
				line = append(line, plain(strings.Repeat(" ", padding)), cell)
				padding = max(widths[i]-width(cell), 0) + gap
			}
		}
		p.line(line...)
	}
}

func (p *printer) json(result any) {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	p.err = cmp.Or(p.err, encoder.Encode(result))
	p.verbatim(escapeJSON(encoded.String()))
}

// escapeJSON escapes every character that is not printable. encoding/json escapes only the first 32.
func escapeJSON(encoded string) string {
	var safe strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	return safe.String()
}
