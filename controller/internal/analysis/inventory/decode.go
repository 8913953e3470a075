package inventory

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// contents is what one YAML document or JSON value holds.
type contents struct {
	file
	// line is the file's line on which it starts, from 1.
	line int
	// configText is that of a config.yaml. configOffset is the line above a config that is a "|" block, or 0.
	configText   string
	configOffset int
	err          error

	objects []manifest
	extras  []extra
	// isConfig means a config.yaml, and isOther something that is neither that nor a Kubernetes object.
	isConfig, isOther bool
	// manifests counts the objects of every kind, known or not.
	manifests int
}

func (c *contents) String() string { return fmt.Sprintf("%s:%d", c.name, c.line) }

type manifest struct {
	kind schema.GroupKind
	resource.Object
}

type extra struct {
	kind schema.GroupKind
	text json.RawMessage
}

// head is as much of a document as says what it is.
type head struct {
	APIVersion json.RawMessage `json:"apiVersion"`
	Kind       json.RawMessage `json:"kind"`
	Metadata   json.RawMessage `json:"metadata"`
	Items      json.RawMessage `json:"items"`
	Version    json.RawMessage `json:"version"`
}

// decodeAll uses every processor. Of several errors it returns the first, so that two runs agree.
func (d *decoder) decodeAll(files []file) ([]*contents, error) {
	byFile := make([][]*contents, len(files))
	var readers, workers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	workers.SetLimit(8 * runtime.GOMAXPROCS(0)) // So many keep a reader from waiting.
	for i, f := range files {
		readers.Go(func() error {
			byFile[i] = d.decodeFile(f, &workers)
			return nil
		})
	}
	_, _ = readers.Wait(), workers.Wait() // Each error is with its contents.
	docs := slices.Concat(byFile...)
	for _, c := range docs {
		if c.err != nil {
			return nil, c.err
		}
	}
	return docs, nil
}

// decodeFile gives contents that are filled in when the workers have finished.
func (d *decoder) decodeFile(f file, workers *errgroup.Group) (docs []*contents) {
	start := func(line int, decode func(*contents) error) {
		c := &contents{file: f, line: line}
		docs = append(docs, c)
		workers.Go(func() error {
			c.err = decode(c)
			return nil
		})
	}
	if values, lines := splitJSON(f.text); values != nil {
		for i, value := range values {
			start(lines[i], func(c *contents) error { return d.decodeJSON(c, value) })
		}
		return docs
	}
	for doc, err := range document.Read(f.text) {
		if err != nil {
			return append(docs, &contents{err: unreadable(f, err)})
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

func unreadable(f file, err error) error {
	return fmt.Errorf("%s: %w; correct it or, if it is a template, render it first", f.name, err)
}

// decodeYAML lets a duplicate key pass, as charts often have one, unless it shows that a whole object would be lost.
func (d *decoder) decodeYAML(c *contents, doc document.Document) error {
	text, err := doc.JSON(func(key string) bool { return key == "kind" })
	if errors.Is(err, document.ErrDuplicateKey) {
		err = fmt.Errorf("%w, as when --- is missing between two objects", err)
	}
	if err != nil {
		return unreadable(c.file, err)
	}
	err = d.decodeJSON(c, text)
	if c.isConfig {
		c.configText = cutDocument(c.text, c.line)
	} else if len(c.objects) == 1 && c.objects[0].GetName() == resource.ConfigName {
		_, c.configOffset, _ = config.ExtractFrom(doc) // Without it, lines are counted in the config.
	}
	return err
}

func (d *decoder) decodeJSON(c *contents, text []byte) error {
	if err := d.value(c, text, metav1.TypeMeta{}); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	if c.isConfig = c.isConfig || c.isOther && filepath.Base(c.name) == config.ConfigMapKey; c.isConfig {
		c.configText = string(text)
	}
	return nil
}

// cutDocument gives the text from a line up to the next marker. A config is compared and hashed as it was written, and
// the YAML decoder keeps no source text.
func cutDocument(text []byte, line int) string {
	for range line - 1 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	if marker := regexp.MustCompile(`\n\x{feff}?(---|\.\.\.)(\s|$)`).FindIndex(text); marker != nil {
		text = text[:marker[0]+1]
	}
	return string(text)
}

// value decodes an object or a list of them. The items of a typed list may leave their type to be implied.
func (d *decoder) value(c *contents, text []byte, implied metav1.TypeMeta) error {
	switch text[0] {
	case 'n':
		return nil
	case '[':
		return d.items(c, text, implied)
	}
	var h head
	if text[0] != '{' || strictjson.UnmarshalCaseSensitivePreserveInts(text, &h) != nil {
		c.isOther = true
		return nil
	}
	meta := metav1.TypeMeta{
		APIVersion: cmp.Or(unquote(h.APIVersion), implied.APIVersion), Kind: cmp.Or(unquote(h.Kind), implied.Kind),
	}
	switch item, isList := strings.CutSuffix(meta.Kind, "List"); {
	case isList && h.Items != nil:
		return d.items(c, h.Items, metav1.TypeMeta{APIVersion: meta.APIVersion, Kind: item})
	case meta.Kind != "":
		c.manifests++
		return d.object(c, text, meta)
	case h.Metadata != nil || h.Items != nil && h.APIVersion != nil:
		return errors.New("the object has no kind; add one, or finish the file if it was cut short")
	}
	c.isOther, c.isConfig = true, h.APIVersion == nil && strings.Trim(string(h.Version), `"`) == "1"
	return nil
}

func unquote(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return ""
	}
	return text
}

func (d *decoder) items(c *contents, text []byte, implied metav1.TypeMeta) error {
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return errors.New("items is not a list; make it a list of objects")
	}
	for i, item := range items {
		if err := d.value(c, item, implied); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	c.isConfig = false
	return nil
}

func (d *decoder) object(c *contents, text []byte, meta metav1.TypeMeta) error {
	kind := meta.GroupVersionKind().GroupKind()
	// Others may call a kind Service or NetworkPolicy too, but only in a group under a domain of their own.
	if right, builtin := d.builtin[kind.Kind]; builtin && kind.Group != right.Group {
		if kind.Group == "extensions" {
			kind.Group = right.Group
		} else if !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io") {
			return fmt.Errorf("there is no %s in apiVersion %q; write %s", kind.Kind, meta.APIVersion, right)
		}
	}
	// Of a definition, the planner reads only the name.
	if sets := d.sets[kind]; sets == nil && kind.Kind != "Secret" || slices.Contains(sets, resource.Definition) {
		c.extras = append(c.extras, extra{kind, text})
	}
	var obj resource.Object = &unstructured.Unstructured{}
	namespaced := d.foreign[kind].namespaced
	if sets := d.sets[kind]; sets != nil {
		obj, namespaced = sets[0].New(), !sets[0].Info().ClusterScoped
	} else if d.foreign[kind].product == "" {
		return nil
	}
	if err := fill(obj, text); err != nil {
		return fmt.Errorf("%s: %w; correct that field", strings.TrimSpace(kind.Kind+" "+obj.GetName()), err)
	}
	obj.GetObjectKind().SetGroupVersionKind(meta.GroupVersionKind())
	if err := place(obj, namespaced); err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(kind.Kind+" "+obj.GetName()), err)
	}
	obj.SetManagedFields(nil)
	applyDefaults(obj)
	c.objects = append(c.objects, manifest{kind, obj})
	if policy, ok := obj.(*networkingv1.NetworkPolicy); ok {
		return reach.Validate(policy)
	}
	if sets := d.sets[kind]; sets != nil && slices.Contains(tier.Kinds(), sets[0]) {
		_, err := reach.ParseClusterPolicy(obj.(*unstructured.Unstructured))
		return err
	}
	return nil
}

// place gives an object its name and namespace. It refuses what the API server would, where that would otherwise put
// the object in a namespace of its own, out of the question's sight.
func place(obj resource.Object, namespaced bool) error {
	obj.SetName(cmp.Or(obj.GetName(), obj.GetGenerateName()))
	if obj.GetName() == "" {
		return errors.New("it has no name; add metadata.name")
	}
	namespace := cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
	obj.SetNamespace(namespace)
	if !namespaced {
		obj.SetNamespace("")
		if _, ok := obj.(*corev1.Namespace); !ok {
			return nil
		}
		namespace = obj.GetName()
	}
	if err := CheckNamespaceName(namespace); err != nil || namespaced {
		return err
	}
	return metavalidation.ValidateLabels(obj.GetLabels(), field.NewPath("metadata", "labels")).ToAggregate()
}

// CheckNamespaceName refuses a name that no namespace can have.
func CheckNamespaceName(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("%q is not a valid namespace name; use at most 63 lower-case letters, digits and '-'", name)
	}
	return nil
}

// fill ignores unknown fields, but not in a policy's spec: there a misspelt one would change who is let in.
func fill(obj resource.Object, text []byte) error {
	switch obj := obj.(type) {
	case *unstructured.Unstructured:
		return strictjson.UnmarshalCaseSensitivePreserveInts(text, &obj.Object)
	case *networkingv1.NetworkPolicy:
		unknown, err := strictjson.UnmarshalStrict(text, obj, strictjson.DisallowUnknownFields)
		for _, fault := range unknown {
			if at, ok := errors.AsType[strictjson.FieldError](fault); ok && strings.HasPrefix(at.FieldPath(), "spec.") {
				return fault
			}
		}
		return err
	}
	if err := document.CheckQuantities(text, obj); err != nil {
		return err
	}
	return strictjson.UnmarshalCaseSensitivePreserveInts(text, obj)
}
