// Package edit adds to the text of a config as a person would, and leaves the rest as it was written.
//
// The changes are made to the YAML library's tree. Printing that tree would lose blank lines and indentation, so only
// the entries that differ are printed, and spliced into the text.
package edit

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// Change sets one value, or adds one item to a list.
type Change struct {
	// Path holds the keys that lead to the place. Maps and lists that are missing are made, and replace a word such as
	// "none".
	Path []string
	// Value is one line of YAML.
	Value string
	// Append makes Value the last item of the list at Path.
	Append bool
	// Comment holds the lines to put above Value, without "#". They may be any text.
	Comment []string
}

var plainScalar = regexp.MustCompile(`^[a-zA-Z0-9][-\w./=]*$`)

// Scalar writes text so that YAML reads it back, inside braces too.
func Scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// Apply makes the changes to a valid config, in order. If that would make it invalid, the error wraps config.Errors.
// A map or list in braces or brackets that gains an entry is rewritten in block style.
func Apply(text string, changes []Change) (string, error) {
	if len(changes) == 0 {
		return text, nil
	}
	old, err := parse(text)
	if err != nil {
		return "", fmt.Errorf("the config cannot be edited: %w", err)
	}
	root, t := old, tree{}
	for _, change := range changes {
		if err := t.change(&root, change); err != nil {
			return "", fmt.Errorf("cannot change %s in the config: %w", quote.Text(strings.Join(change.Path, ".")), err)
		}
	}
	if text, err = render(text, old, root); err != nil {
		return "", err
	}
	if _, err := config.Parse([]byte(text)); err != nil {
		return "", fmt.Errorf("the changes would make the config invalid: %w", err)
	}
	return text, nil
}

// render gives a text that reads as the edited tree. Splicing goes by lines and indentation, which rare spellings
// mislead, so its result is read back. For those spellings the whole tree is printed.
func render(text string, old, edited *yaml.Node) (string, error) {
	for _, attempt := range []func(s *splicer, old, edited *yaml.Node) string{(*splicer).splice, (*splicer).reprint} {
		placed := anchors{}.place(edited) // An attempt may change it.
		result := attempt(newSplicer(text, old), old, placed)
		if read, err := parse(result); err == nil && equal(read, placed) {
			return result, nil
		}
	}
	return "", errors.New("the config cannot be edited as it is written; move its comments out of braces and brackets")
}

func parse(text string) (*yaml.Node, error) {
	switch docs, err := document.All([]byte(text)); {
	case err != nil:
		return nil, err
	case len(docs) != 1:
		return nil, fmt.Errorf("it has %d YAML documents, and needs one", len(docs))
	default:
		return docs[0].Root, nil
	}
}

func resolved(n *yaml.Node) *yaml.Node { return cmp.Or(n.Alias, n) }
