package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// contents is what one YAML document or JSON value holds.
type contents struct {
	source
	// line is the file's line on which it starts, from 1.
	line int
	// configText is that of a config.yaml. configOffset is the line above a config that is a "|" block, or 0.
	configText   string
	configOffset int
	err          error

	objects []manifest
	extras  []extra
	// isOther means that it holds something that is no Kubernetes object, and likeness says how like a config that is.
	isOther  bool
	likeness likeness
	// unreadable is why the rest of another program's file, or what may be one, was passed over.
	unreadable error
	// manifests counts the objects of every kind, known or not.
	manifests int
}

func (c *contents) String() string {
	if c.origin == rendered {
		return c.name
	}
	return fmt.Sprintf("%s:%d", c.name, c.line)
}

type manifest struct {
	kind schema.GroupKind
	resource.Object
	// unplaced means that it is of a kind that has a namespace, and named none.
	unplaced bool
}

type extra struct {
	kind schema.GroupKind
	metadata
	text json.RawMessage
}

// head is as much of a document as says what it is.
type head struct {
	APIVersion json.RawMessage `json:"apiVersion"`
	Kind       json.RawMessage `json:"kind"`
	Metadata   json.RawMessage `json:"metadata"`
	Items      json.RawMessage `json:"items"`
}

type metadata struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// fileDecoder decodes one file. It is safe for concurrent use.
type fileDecoder struct {
	*decoder
	file
	// matters is seemsOurs, worked out once.
	matters func() bool
}

// decodeAll uses every processor. Of several errors it returns the first, so that two runs agree.
func decodeAll(d *decoder, files []file) ([]*contents, error) {
	byFile := make([][]*contents, len(files))
	var readers, workers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	workers.SetLimit(8 * runtime.GOMAXPROCS(0)) // So many keep a reader from waiting.
	for i, f := range files {
		readers.Go(func() error {
			matters := sync.OnceValue(func() bool { return d.seemsOurs(f) })
			byFile[i] = (&fileDecoder{d, f, matters}).decodeFile(&workers)
			files[i].text = nil // It is freed once the workers have finished with it.
			return nil
		})
	}
	_, _ = readers.Wait(), workers.Wait() // Each error is with its contents.
	docs := slices.Concat(byFile...)
	for _, c := range docs {
		if c.err != nil && !c.origin.skipped() {
			return nil, c.err
		}
	}
	return docs, nil
}

// decodeFile gives contents that are filled in when the workers have finished.
func (d *fileDecoder) decodeFile(workers *errgroup.Group) (docs []*contents) {
	start := func(line int, decode func(*contents) error) {
		c := &contents{source: d.source, line: line}
		docs = append(docs, c)
		workers.Go(func() error {
			c.err = decode(c)
			return nil
		})
	}
	if d.err != nil {
		return []*contents{{source: d.source, err: d.err}}
	}
	if values, lines := splitJSON(d.text); values != nil {
		for i, value := range values {
			start(lines[i], func(c *contents) error { return d.decodeJSON(c, value) })
		}
		return docs
	}
	for doc, err := range document.Read(d.text) {
		if err != nil {
			start(err.Line, func(c *contents) error { return d.unreadable(c, err) })
			break
		}
		start(doc.Line, func(c *contents) error { return d.decodeYAML(c, doc) })
	}
	return docs
}

// splitJSON reads one JSON value after another, as jq prints them. YAML has no such stream, so the YAML decoder refuses
// it. The result is empty unless the text is JSON throughout.
func splitJSON(text []byte) (values []json.RawMessage, lines []int) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for line, counted := 1, 0; ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, lines
		} else if err != nil {
			return nil, nil
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		values, lines = append(values, value), append(lines, line)
	}
}

// unreadable gives the error for text that cannot be parsed, unless the file may be passed over.
func (d *fileDecoder) unreadable(c *contents, err error) error {
	if d.origin > named && !d.matters() {
		c.unreadable = err
		return nil
	}
	advice := "correct it"
	if cause, ok := errors.AsType[*document.Error](err); ok {
		advice = cause.Advice(d.text)
	}
	if bytes.Contains(d.text, []byte("{{")) {
		advice += "; if it is a template, render it first"
	}
	return fmt.Errorf("%s: %w; %s", d.name, err, advice)
}

// decodeYAML lets a duplicate key pass, as charts often have one, unless it shows that a whole object would be lost.
func (d *fileDecoder) decodeYAML(c *contents, doc document.Document) error {
	text, err := doc.JSON(func(key string) bool { return key == "kind" })
	if errors.Is(err, document.ErrDuplicateKey) {
		err = fmt.Errorf("%w, as when --- is missing between two objects", err)
	}
	if err != nil {
		return d.unreadable(c, err)
	}
	err = d.decodeJSON(c, text)
	if c.likeness == isConfig {
		c.configText = cutDocument(d.text, c.line)
	} else if len(c.objects) == 1 && c.objects[0].GetName() == resource.ConfigName {
		_, c.configOffset, _ = config.ExtractFrom(doc) // Without it, lines are counted in the config.
	}
	return err
}

func (d *fileDecoder) decodeJSON(c *contents, text []byte) error {
	err := d.value(c, text, metav1.TypeMeta{}, 0)
	if tooDeep, ok := errors.AsType[*document.Error](err); ok {
		return d.unreadable(c, tooDeep)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	if c.isOther && c.manifests == 0 {
		if c.likeness = configLikeness(d.source, text); c.likeness == isConfig {
			c.configText = string(text)
		}
	}
	return nil
}

// cutDocument gives the text from a line up to the next marker. A config is compared and hashed as it was written, and
// the YAML decoder keeps no source text.
func cutDocument(text []byte, line int) string {
	text = []byte(strings.NewReplacer("\r\n", "\r\n", "\r", "\n").Replace(string(text)))
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if marker := regexp.MustCompile(`\n\x{feff}?(---|\.\.\.)(\s|$)`).FindIndex(text); marker != nil {
		text = text[:marker[0]+1]
	}
	return string(text)
}

var kubernetesVersion = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d+)?$`)

// value decodes an object or a list of them. The items of a typed list may leave their type to be implied.
func (d *fileDecoder) value(c *contents, text []byte, implied metav1.TypeMeta, depth int) error {
	switch text[0] {
	case 'n':
		return nil
	case '[':
		return d.items(c, text, implied, depth)
	}
	var h head
	if text[0] != '{' || strictjson.UnmarshalCaseSensitivePreserveInts(text, &h) != nil {
		c.isOther = true
		return nil
	}
	meta := metav1.TypeMeta{
		APIVersion: cmp.Or(unquote(h.APIVersion), implied.APIVersion), Kind: cmp.Or(unquote(h.Kind), implied.Kind),
	}
	var id metadata
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(h.Metadata, &id) // fill reports it, if the kind matters.
	// Other programs have these keys too, as Helm values have "kind: Deployment".
	doubtful := d.origin > named && !kubernetesVersion.MatchString(meta.APIVersion)
	switch item, isList := strings.CutSuffix(meta.Kind, "List"); {
	case isList && h.Items != nil && (!doubtful || h.Items[0] == '['):
		return d.items(c, h.Items, metav1.TypeMeta{APIVersion: meta.APIVersion, Kind: item}, depth)
	case doubtful && (meta.Kind == "" || id.Name == ""):
	case meta.Kind != "":
		c.manifests++
		return d.object(c, text, meta, id)
	case h.Metadata != nil || h.Items != nil && h.APIVersion != nil:
		return errors.New("the object has no kind; add one, or finish the file if it was cut short")
	}
	c.isOther = true
	return nil
}

func unquote(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}

func (d *fileDecoder) items(c *contents, text []byte, implied metav1.TypeMeta, depth int) error {
	if depth == document.MaxListDepth {
		return document.ListsTooDeep(c.line)
	}
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return errors.New("items is not a list; make it a list of objects")
	}
	for i, item := range items {
		if err := d.value(c, item, implied, depth+1); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}
