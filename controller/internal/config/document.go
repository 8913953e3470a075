package config

import (
	"bytes"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/document"
)

// MaxSize is the size of the largest config, in bytes. It leaves room in a ConfigMap for what is saved beside it.
const MaxSize = 900 << 10

// document returns the root of the one YAML document in text. After an error, the root is absent.
func (r *report) document(text []byte) value {
	root := value{report: r, line: 1}
	if len(text) > MaxSize {
		root.fail("the config is larger than %d KiB; move what tenants share into profiles", MaxSize>>10)
		return root
	}
	switch docs, err := document.All(text); {
	case err != nil:
		r.add(Error{Line: err.Line, Message: unreadable(text, err)})
	case len(docs) == 0:
		root.fail(`the config is empty and lacks "version"; start it with "version: 1"`)
	case len(docs) > 1:
		root.line = docs[1].Root.Line
		root.fail(`a second YAML document starts here; a config is one document, so remove the "---" above`)
	default:
		return root.child(docs[0].Root, "", docs[0].Root.Line)
	}
	return root
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func unreadable(text []byte, err *document.Error) string {
	cause, advice := err.Cause, "check the indentation, brackets and quotes"
	switch before, _, pasted := bytes.Cut(text, []byte("\u00a0")); {
	case err.PastLimit:
		return cause + "; use profiles instead"
	case pasted:
		advice = fmt.Sprintf("line %d has a no-break space, so replace it with a plain one, and %s",
			1+bytes.Count(before, []byte("\n")), advice)
	case bytes.HasPrefix(text, []byte("```")):
		advice = "remove the Markdown fence (```) around it"
	case strings.Contains(cause, "UTF-8"), strings.Contains(cause, "control characters"):
		advice = "save the file as UTF-8 text"
	case strings.HasPrefix(cause, "unknown anchor"):
		advice = `define it above, or put a value that starts with "*" in quotes`
	case strings.Contains(cause, "tab character"), strings.Contains(cause, "cannot start any token"):
		advice = "indent with spaces, not tabs, and put a value that starts with punctuation in quotes"
	}
	return fmt.Sprintf("not valid YAML: %s; %s", clip(cause, 160), advice)
}
