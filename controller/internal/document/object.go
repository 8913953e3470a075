package document

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	strictjson "sigs.k8s.io/json"
)

// Fields is one document, in the form that unstructured objects have.
type Fields = map[string]any

// ErrDuplicateKey is wrapped in the error for a duplicate key.
var ErrDuplicateKey = errors.New("already set in map")

// JSON gives the document as kubectl would send it. The last of duplicate keys wins, unless unique forbids them.
func (d Document) JSON(unique func(key string) bool) ([]byte, error) {
	value, err := convert(d.Root, unique)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// Fields gives a document that is a map, and has no duplicate key.
func (d Document) Fields() (fields Fields, err error) {
	if d.Root.Kind != yaml.MappingNode {
		return nil, errors.New("it must be a map of fields")
	}
	text, err := d.JSON(func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	err = strictjson.UnmarshalCaseSensitivePreserveInts(text, &fields)
	return fields, err
}

func convert(n *yaml.Node, unique func(string) bool) (value any, err error) {
	switch n.Kind {
	case yaml.AliasNode:
		return convert(n.Alias, unique)
	case yaml.MappingNode:
		return convertMap(n, unique)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = convert(n.Content[i], unique)
		}
		return items, err
	}
	// Kubernetes reads YAML 1.1, which has more booleans than the library, and takes a time as text.
	if n.Style == 0 || n.Tag == "!!bool" {
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	if n.Tag == "!!str" || n.Tag == "!!timestamp" {
		return n.Value, nil
	}
	var scalar any
	if err := n.Decode(&scalar); err != nil {
		return nil, &Error{Line: n.Line, Cause: Printable(fmt.Sprintf("%q is not a %s", n.Value, n.Tag))}
	}
	return scalar, nil
}

func convertMap(n *yaml.Node, unique func(string) bool) (Fields, error) {
	fields, written := make(Fields, len(n.Content)/2), map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := convertKey(pair[0], unique)
		if err != nil {
			return nil, err
		}
		value, err := convert(pair[1], unique)
		switch {
		case err != nil:
			return nil, err
		case pair[0].Tag == "!!merge":
			if !merge(fields, value) {
				return nil, &Error{Line: pair[0].Line, Cause: "<< takes a map, or a list of maps"}
			}
		case written[key] && unique(key):
			return nil, fmt.Errorf("line %d: key %s %w", pair[0].Line, Printable(strconv.Quote(key)), ErrDuplicateKey)
		default:
			fields[key], written[key] = value, true
		}
	}
	return fields, nil
}

func convertKey(n *yaml.Node, unique func(string) bool) (string, error) {
	key, err := convert(n, unique)
	switch key := key.(type) {
	case string:
		return key, nil
	case float64:
		return strconv.FormatFloat(key, 'g', -1, 32), nil
	case bool, int, int64:
		return fmt.Sprint(key), nil
	}
	return "", cmp.Or[error](err, &Error{Line: n.Line, Cause: "a key must be text, not a map, a list or null"})
}

// merge copies in a map, or a list of maps of which the earlier win. As in kubectl, they replace the keys above "<<".
func merge(fields Fields, value any) bool {
	sources, isList := value.([]any)
	if !isList {
		sources = []any{value}
	}
	for _, source := range slices.Backward(sources) {
		more, isMap := source.(Fields)
		if !isMap {
			return false
		}
		maps.Copy(fields, more)
	}
	return true
}

// Decode fills a typed value from a document. A field that the type lacks is an error, which gives its path.
func Decode(fields Fields, into any) error {
	text, err := json.Marshal(fields)
	if err == nil {
		err = CheckQuantities(text, into)
	}
	if err == nil {
		var unknown []error
		unknown, err = strictjson.UnmarshalStrict(text, into)
		err = cmp.Or[error](err, utilerrors.NewAggregate(unknown))
	}
	if err != nil {
		return errors.New(Printable(err.Error()))
	}
	return nil
}

// Past these limits, parsing or comparing a resource.Quantity can take minutes and gigabytes.
const (
	maxDigits         = 100
	maxExponentDigits = 3
)

// CheckQuantities refuses JSON that would put a number such as 1e999999999 into a quantity. into points to the zero
// value that is about to be filled.
//
// The same text is harmless elsewhere, as a commit's hash in a label, and only the decoder knows which field is which.
// So it gets a trial run, with each such number replaced by one that a quantity refuses at once.
func CheckQuantities(text []byte, into any) error {
	const unparsable = "99999999999999999999" // as an exponent
	var trial []byte
	copied, start := 0, 0
	for i, b := range text {
		if b >= '0' && b <= '9' {
			continue
		}
		if digits := i - start; digits > maxDigits {
			trial, copied = append(append(trial, text[copied:start]...), "1e"+unparsable...), i
		} else if digits > maxExponentDigits && endsInE(text[:start]) && (b < 'a' || b > 'f') {
			trial, copied = append(append(trial, text[copied:start]...), unparsable...), i
		}
		start = i + 1
	}
	if trial == nil {
		return nil
	}
	err := strictjson.UnmarshalCaseSensitivePreserveInts(append(trial, text[copied:]...), into)
	if errors.Is(err, resource.ErrSuffix) || errors.Is(err, resource.ErrFormatWrong) {
		return fmt.Errorf("a quantity is malformed, or has more than %d digits, or more than %d in its exponent; "+
			"write one such as 500m or 8Gi", maxDigits, maxExponentDigits)
	}
	if err == nil {
		reflect.ValueOf(into).Elem().SetZero()
	}
	return err
}

func endsInE(text []byte) bool {
	text = bytes.TrimRight(text, "+-")
	return bytes.HasSuffix(text, []byte("e")) || bytes.HasSuffix(text, []byte("E"))
}
