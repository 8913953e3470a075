package inventory

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Named gives the objects that make up a kind of resource.Copies, as the API server would store them. Of any other
// Secret, only the name is decoded.
func (f *Files) Named(kind resource.Kind) (objects []resource.Object, err error) {
	name, group := kind.Info().Only, groupKindOf(kind)
	for _, text := range f.Extras.byKind[group] {
		var h struct {
			Metadata metadata `json:"metadata"`
		}
		if strictjson.UnmarshalCaseSensitivePreserveInts(text, &h) != nil || h.Metadata.Name != name {
			continue
		}
		obj := &unstructured.Unstructured{}
		_ = fill(obj, text) // It is a JSON object.
		obj.SetNamespace(cmp.Or(h.Metadata.Namespace, f.Extras.namespace, metav1.NamespaceDefault))
		if kind.Holds("Secret") && !storeSecret(obj) {
			return nil, fmt.Errorf("a value in the stringData of Secret %s is not a string; quote it", resource.Key(obj))
		}
		objects = append(objects, obj)
	}
	for _, known := range slices.Concat(all.Features.Kinds(nil), CustomKinds()) {
		if groupKindOf(known) != group {
			continue
		}
		for _, obj := range f.Objects.All(known) {
			if obj.GetName() != name {
				continue
			}
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
			if err != nil {
				return nil, fmt.Errorf("read %s %s: %w", kind, resource.Key(obj), err)
			}
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
	return objects, nil
}

// storeSecret folds stringData into data, and fills in the type. It reports whether it could.
func storeSecret(secret *unstructured.Unstructured) bool {
	if secret.Object["type"] == nil {
		secret.Object["type"] = string(corev1.SecretTypeOpaque)
	}
	texts, _, err := unstructured.NestedNullCoercingStringMap(secret.Object, "stringData")
	delete(secret.Object, "stringData")
	data, _ := secret.Object["data"].(map[string]any)
	if data == nil {
		data = map[string]any{}
	}
	for key, text := range texts {
		data[key] = base64.StdEncoding.EncodeToString([]byte(text))
	}
	if secret.Object["data"] = data; len(data) == 0 {
		delete(secret.Object, "data")
	}
	return err == nil
}

// ClusterScoped reports whether the files define a kind, and not in namespaces.
func (f *Files) ClusterScoped(copies resource.Copies) bool {
	type definition struct {
		metav1.ObjectMeta `json:"metadata"`
		Spec              struct {
			Group string `json:"group"`
			Scope string `json:"scope"`
			Names struct {
				Kind string `json:"kind"`
			} `json:"names"`
		} `json:"spec"`
	}
	definitions, _ := Decode[definition](f.Extras, groupKindOf(resource.Definition))
	return slices.ContainsFunc(definitions, func(d *definition) bool {
		return d.Spec.Scope == "Cluster" && d.Spec.Group == copies.GroupKind().Group && d.Spec.Names.Kind == copies.Kind
	})
}
