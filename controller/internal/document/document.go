// Package document is the one reader of YAML: the config, pod settings, managed workloads and the commands' files. It
// limits nesting and the expansion of aliases. Each caller limits the size of the text itself.
package document

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

const (
	// The aliases of a text may expand to this much in all, and as much again for each maxAliasBytes of the text.
	maxAliasValues = 500_000
	maxAliasBytes  = 4 << 20
	// maxDepth also ends an anchor that contains itself.
	maxDepth = 1000
	// maxSearch is the most text that is parsed again and again to find a broken line.
	maxSearch = 1 << 20
	// maxCause bounds an error, which may repeat the text.
	maxCause = 400
)

// MaxListDepth bounds lists of objects within such lists. Each level is decoded apart, at the cost of all below it.
const MaxListDepth = 10

// ListsTooDeep is the error for a document that is past MaxListDepth.
func ListsTooDeep(line int) *Error {
	return &Error{
		Line: line, PastLimit: true, Cause: fmt.Sprintf("lists of objects are nested more than %d deep", MaxListDepth),
	}
}

// Document is one document that is not empty, and is within the limits.
type Document struct {
	Root *yaml.Node
	// Line is where it starts, with the comments above Root.
	Line int
	// Size counts the bytes of its keys and values, and one more for each, with the aliases expanded.
	Size int
}

// Error is why a text cannot be read.
type Error struct {
	Line  int
	Cause string
	// PastLimit means that the text is over a limit, and may well be valid YAML.
	PastLimit bool
}

func (e *Error) Error() string { return fmt.Sprintf("yaml: line %d: %s", e.Line, e.Cause) }

var unquotedPlaceholder = regexp.MustCompile(`[\[{,]([\w./-]+:| )*[\w./@-]*\$\{`)

// Advice gives the likeliest fix for the text that had the error.
func (e *Error) Advice(text []byte) string {
	cause, advice := e.Cause, "check the indentation, brackets and quotes"
	switch before, _, pasted := bytes.Cut(text, []byte("\u00a0")); {
	case e.PastLimit:
		advice = "make it simpler"
	case pasted:
		advice = fmt.Sprintf("line %d has a no-break space, so replace it with a plain one, and %s",
			1+bytes.Count(before, []byte("\n")), advice)
	case bytes.HasPrefix(text, []byte("```")):
		advice = "remove the Markdown fence (```) around it"
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "control characters"):
		advice = "save the file as UTF-8 text"
	case strings.HasPrefix(cause, "unknown anchor"):
		advice = `define it above, or put a value that starts with "*" in quotes`
	case strings.Contains(cause, "expected alphabetic or numeric character"):
		advice = `put a value that starts with "*" or "&" in quotes`
	case strings.Contains(cause, "expected ',' or") && unquotedPlaceholder.Match(text):
		advice = "between brackets or braces, put a value that has ${…} in quotes, and " + advice
	case strings.Contains(cause, "tab character"), strings.Contains(cause, "cannot start any token"):
		advice = "indent with spaces, not tabs, and put a value that starts with punctuation in quotes"
	}
	return advice
}

// UTF8 drops a byte order mark, and decodes UTF-16, in which PowerShell saves a command's output.
func UTF8(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // What is malformed becomes U+FFFD.
	return text
}

// Read gives a text's documents, and ends at the first error.
func Read(text []byte) iter.Seq2[Document, *Error] {
	return func(yield func(Document, *Error) bool) {
		text := Normalize(text)
		decoder, lastStart := yaml.NewDecoder(strings.NewReader(text)), 1
		limits := measure{scale: 1 + len(text)/maxAliasBytes}
		for first := true; ; first = false {
			var node yaml.Node
			if err := decoder.Decode(&node); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Document{}, locate(text, lastStart, err))
				}
				return
			}
			root := node.Content[0]
			lastStart, limits.start, limits.size = node.Line, node.Line, 0
			if err := limits.walk(root, nil, 0); err != nil {
				yield(Document{}, err)
				return
			}
			doc := Document{Root: root, Line: min(node.Line+1, root.Line), Size: limits.size}
			if first && node.Line == root.Line && node.Column == root.Column {
				doc.Line = 1 // It has no "---".
			}
			if root.Tag != "!!null" && !yield(doc, nil) {
				return
			}
		}
	}
}

// All gives the documents of a small text together, or none.
func All(text []byte) (docs []Document, err *Error) {
	for doc, err := range Read(text) {
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

// Normalize ends every line with "\n". It also rewrites what the YAML library rejects between concatenated files: a
// byte order mark, a %YAML directive, and "..." with no "---" after it.
func Normalize(text []byte) string {
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(UTF8(text)))
	var joined strings.Builder
	joined.Grow(len(lines))
	for line := range strings.Lines(lines) {
		line = strings.TrimPrefix(line, "\ufeff")
		if rest, ends := strings.CutPrefix(line, "..."); ends && (rest == "" || rest[0] <= ' ') {
			line = "---" + rest
		} else if strings.HasPrefix(line, "%YAML ") {
			line = "---\n"
		}
		joined.WriteString(line)
	}
	return joined.String()
}

// locate finds the line of a syntax error at or below line from, as the shortest prefix that fails in the same way.
// The library's own number is the start of the enclosing block, counted from 0 or from 1, or is missing.
func locate(text string, from int, err error) *Error {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`).FindStringSubmatch(err.Error())
	named, _ := strconv.Atoi(parts[1])
	found := &Error{Line: max(named, from), Cause: Printable(parts[2])}
	for range from - 1 {
		_, text, _ = strings.Cut(text, "\n")
	}
	var ends []int
	for i := range min(len(text), maxSearch) {
		if text[i] == '\n' || i == len(text)-1 {
			ends = append(ends, i+1)
		}
	}
	whole := syntaxError(text)
	if i := sort.Search(len(ends), func(i int) bool { return syntaxError(text[:ends[i]]) == whole }); i < len(ends) {
		found.Line = from + i
	}
	return found
}

func syntaxError(text string) string {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		if err := decoder.Decode(&yaml.Node{}); err != nil {
			return err.Error()
		}
	}
}

// measure follows aliases to enforce the limits, without expanding them in memory.
type measure struct {
	scale         int // multiplies the alias limits, for a large text
	values, bytes int // reached through aliases, in the whole text
	start, size   int // of the current document
}

// walk measures n. via is the outermost alias that led to it, or nil.
func (m *measure) walk(n, via *yaml.Node, depth int) *Error {
	if n.Kind == yaml.AliasNode {
		if n.Alias.Line < m.start { // The library would take it from an earlier document, and kubectl would not.
			return &Error{Line: n.Line, Cause: Printable("unknown anchor '" + n.Value + "' referenced")}
		}
		n, via = n.Alias, cmp.Or(via, n)
	}
	m.size += 1 + len(n.Value)
	if via != nil {
		m.values, m.bytes = m.values+1, m.bytes+len(n.Value)
		if m.values > m.scale*maxAliasValues || m.bytes > m.scale*maxAliasBytes || depth > maxDepth {
			return &Error{Line: via.Line, PastLimit: true, Cause: fmt.Sprintf("anchors expand past %d values or %d MiB "+
				"here, or one contains itself", m.scale*maxAliasValues, m.scale*maxAliasBytes>>20)}
		}
	}
	if depth > maxDepth {
		return &Error{Line: n.Line, PastLimit: true, Cause: fmt.Sprintf("values are nested more than %d deep", maxDepth)}
	}
	for _, child := range n.Content {
		if err := m.walk(child, via, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Printable escapes and shortens a message that repeats untrusted text.
func Printable(message string) string { return quote.Clip(quote.Text(message), maxCause) }
