package preview

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// ObjectChange is inspect.ObjectChange, which describes the fields.
type ObjectChange struct {
	Verb, Kind, Name string
	Namespaces       []string
	Diff             string
	After            json.RawMessage
}

func verbOf(e rehearsal.Edit) model.Verb {
	switch {
	case e.Before == nil:
		return model.Create
	case e.After == nil:
		return model.Delete
	}
	return model.Update
}

// objectChanges groups the edits that differ only in the names of their namespaces and tenants.
func (c *comparison) objectChanges(edits []rehearsal.Edit) (changes []ObjectChange, err error) {
	// Rendering a diff is slow, so equal objects are found first, and only then equal diffs of objects that differ.
	byContent, byDiff := map[string]int{}, map[string]int{}
	position := regexp.MustCompile(`(?m)^@@.*$`)
	var anonymous *strings.Replacer
	for n, e := range edits {
		namespace := e.Ref.Home()
		if n == 0 || namespace != edits[n-1].Ref.Home() {
			anonymous = anonymiser(namespace, cmp.Or(c.future.TenantLabel(namespace), c.present.TenantLabel(namespace)))
		}
		e = masked(e)
		before, errBefore := manifest(e.Before)
		after, errAfter := manifest(e.After)
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return nil, fmt.Errorf("show %s in namespace %s: %w", e.Ref, namespace, err)
		}
		if bytes.Equal(before, after) {
			continue
		}
		heading := anonymous.Replace(fmt.Sprintf(`%s %s "name":%q`, verbOf(e), e.Ref.Kind, e.Ref.Name))
		content := heading + anonymous.Replace(string(before)+string(after))
		i, known := byContent[content]
		if !known {
			change := ObjectChange{
				Verb: string(verbOf(e)), Kind: e.Ref.Kind.String(), Name: e.Ref.Name, Namespaces: []string{}, After: after,
			}
			if change.Diff, err = diff(before, after); err != nil {
				return nil, fmt.Errorf("show %s in namespace %s: %w", e.Ref, namespace, err)
			}
			lines := heading + anonymous.Replace(position.ReplaceAllString(change.Diff, ""))
			if i, known = byDiff[lines]; !known {
				i, changes = len(changes), append(changes, change)
			}
			byContent[content], byDiff[lines] = i, i
		}
		if namespace != "" {
			changes[i].Namespaces = append(changes[i].Namespaces, namespace)
		}
	}
	return changes, nil
}

// anonymiser takes a namespace's own name, and its tenant's, out of JSON and YAML.
func anonymiser(namespace, tenant string) *strings.Replacer {
	var pairs []string
	for _, field := range [][2]string{
		{"name", namespace}, {"namespace", namespace}, {corev1.LabelMetadataName, namespace}, {labels.Tenant, tenant},
	} {
		key, value := field[0], field[1]
		pairs = append(pairs, `"`+key+`":"`+value+`"`, key+"\x00", " "+key+": "+value+"\n", " "+key+"\x00\n")
	}
	return strings.NewReplacer(pairs...)
}

// manifest gives what matters of an object as JSON with sorted keys, or nil for nil.
func manifest(obj resource.Object) ([]byte, error) {
	if obj == nil {
		return nil, nil
	}
	whole, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(whole, &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(key string, value json.RawMessage) bool {
		return key == "apiVersion" || key == "kind" || key == "status" || string(value) == "{}"
	})
	meta := metav1.ObjectMeta{
		Labels: obj.GetLabels(), Annotations: maps.Clone(obj.GetAnnotations()), OwnerReferences: obj.GetOwnerReferences(),
	}
	for _, bookkeeping := range []string{
		labels.Applied, model.CarveOuts, resource.CopiedKeysAnnotation, corev1.LastAppliedConfigAnnotation,
	} {
		delete(meta.Annotations, bookkeeping)
	}
	if fields["metadata"], err = json.Marshal(meta); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func diff(before, after []byte) (string, error) {
	var texts [2]string
	for i, object := range [][]byte{before, after} {
		if object != nil {
			text, err := yaml.JSONToYAML(object)
			if err != nil {
				return "", err
			}
			texts[i] = string(text)
		}
	}
	return strings.TrimPrefix(udiff.Unified("a", "b", texts[0], texts[1]), "--- a\n+++ b\n"), nil
}
