package edit

import (
	"regexp"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

const byteOrderMark = "\ufeff"

// yamlLine ends a line wherever the YAML library does, so that the positions of its nodes hold.
var yamlLine = regexp.MustCompile(`[^\r\n\x{85}\x{2028}\x{2029}]*(?:\r\n|(?s:.)|$)`)

// source is a text in lines, which are counted from 0 and have their line breaks.
type source struct {
	lines []string
	// mark is the byte order mark, if there is one, and newline the break that new lines get.
	mark, newline string
}

func newSource(text string) source {
	s := source{lines: yamlLine.FindAllString(string(document.UTF8([]byte(text))), -1), newline: "\n"}
	if strings.HasPrefix(text, byteOrderMark) {
		s.mark = byteOrderMark
	}
	if strings.HasSuffix(s.lines[0], "\r\n") {
		s.newline = "\r\n"
	}
	// A break after the last line lets others follow it. The empty line is where the library puts what ends the text.
	if last := &s.lines[len(s.lines)-1]; !strings.HasSuffix(*last, "\n") {
		*last += s.newline
	}
	s.lines = append(s.lines, "")
	return s
}

func (s source) String() string { return s.mark + strings.Join(s.lines, "") }

// indented gives a text as new lines.
func (s source) indented(text string, indent int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line != "" {
			out.WriteString(strings.Repeat(" ", indent) + line)
		}
		out.WriteString(s.newline)
	}
	return out.String()
}

// replace puts a text in the place of the lines from start up to end. The other lines keep their numbers.
func (s source) replace(start, end int, text string) {
	clear(s.lines[start:max(start, end)])
	s.lines[start] = text
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
