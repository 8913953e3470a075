package edit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
)

var quotedScalar = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)

// withConfig gives what a file should hold to have text as its config: the text, or the file's manifests around it.
func withConfig(file []byte, text string) (string, error) {
	docs, err := document.All(file)
	if !slices.ContainsFunc(docs, config.IsManifest) {
		if err != nil || slices.ContainsFunc(docs, isForeign) {
			return "", errors.New("it holds neither a config nor manifests, and its text would be lost; " +
				"mend it or remove it, or name another file")
		}
		return text, nil
	}
	if old, _, err := config.ExtractFrom(docs...); err != nil || string(old) == text {
		return string(file), err
	}
	configMap, _ := config.FindConfigMap(docs) // ExtractFrom has found it.
	data := resolved(*indexKeys(configMap, map[string]entry{})["data"].value())
	// A block has the file's line breaks, and its header says how many there are at its end.
	plain := func(text []byte) string {
		return strings.TrimRight(strings.ReplaceAll(string(document.UTF8(text)), "\r\n", "\n"), "\n")
	}
	s := newSource(string(file))
	s.setConfig(data, text, plain([]byte(text)))
	if written, _, err := config.Extract([]byte(s.String())); err != nil || plain(written) != plain([]byte(text)) {
		return "", errors.New(`the config cannot be replaced as it is written; put it under "` + config.ConfigMapKey + `: |"`)
	}
	return s.String(), nil
}

// isForeign reports whether a document has settings that are not a config's, as a chart's values do.
func isForeign(doc document.Document) bool {
	return doc.Root.Kind == yaml.MappingNode &&
		!slices.ContainsFunc(doc.Root.Content, func(n *yaml.Node) bool { return n.Value == "version" })
}

// setConfig writes the config into a ConfigMap's data: in quotes where those are in use, or else as a block.
func (s source) setConfig(data *yaml.Node, text, block string) {
	quoted, _ := json.Marshal(text) // A string always encodes.
	found, exists := indexKeys(data, map[string]entry{})[config.ConfigMapKey]
	first := data.Content[0]
	switch {
	case !exists && isBlock(data):
		s.lines[first.Line-1] = s.indented(config.ConfigMapKey+": |", first.Column-1) +
			s.indented(block, first.Column+1) + s.lines[first.Line-1]
	case !exists:
		before, rest := s.cut(first)
		s.replace(first.Line-1, len(s.lines), fmt.Sprintf("%s%q: %s, %s", before, config.ConfigMapKey, quoted, rest))
	case (*found.value()).Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		s.setBlock(*found.value(), (*found.key()).Column+1, block)
	default:
		before, rest := s.cut(*found.value())
		s.replace((*found.value()).Line-1, len(s.lines), before+quotedScalar.ReplaceAllLiteralString(rest, string(quoted)))
	}
}

// cut gives what is before a node on its line, and all the text from there on.
func (s source) cut(n *yaml.Node) (before, rest string) {
	line := []rune(s.lines[n.Line-1])
	column := min(n.Column-1, len(line))
	return string(line[:column]), string(line[column:]) + strings.Join(s.lines[n.Line:], "")
}

// setBlock replaces the lines of a block scalar. One that has none gets the given indent.
func (s source) setBlock(old *yaml.Node, indent int, text string) {
	header, end := old.Line-1, old.Line
	hasText := func(line string) bool { return strings.TrimSpace(line) != "" }
	if i := slices.IndexFunc(s.lines[end:], hasText); i >= 0 && hasText(old.Value) {
		indent = cmp.Or(indentOf(s.lines[end+i])-indentOf(strings.TrimLeft(old.Value, "\n")), indent)
	}
	for i := end; i < len(s.lines) && (!hasText(s.lines[i]) || indentOf(s.lines[i]) >= indent); i++ {
		if indentOf(s.lines[i]) > indent || hasText(s.lines[i]) {
			end = i + 1
		}
	}
	s.replace(header, end, strings.Replace(s.lines[header], ": >", ": |", 1)+s.indented(text, indent))
}
