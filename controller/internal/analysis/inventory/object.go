package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

// object decodes one object, if its kind matters, as the API server would store it.
func (d *fileDecoder) object(c *contents, text []byte, meta metav1.TypeMeta, id metadata) error {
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
	if sets := d.sets[kind]; sets == nil || slices.Contains(sets, resource.Definition) {
		c.extras = append(c.extras, extra{kind, id, text})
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
	if err := place(obj, namespaced, cmp.Or(d.namespace, metav1.NamespaceDefault)); err != nil {
		return fmt.Errorf("%s: %w", strings.TrimSpace(kind.Kind+" "+obj.GetName()), err)
	}
	obj.SetManagedFields(nil)
	applyDefaults(obj)
	d.shared.Share(obj)
	c.objects = append(c.objects, manifest{kind, obj, namespaced && id.Namespace == ""})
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
func place(obj resource.Object, namespaced bool, defaultNamespace string) error {
	obj.SetName(cmp.Or(obj.GetName(), obj.GetGenerateName()))
	if obj.GetName() == "" {
		return errors.New("it has no name; add metadata.name")
	}
	namespace := cmp.Or(obj.GetNamespace(), defaultNamespace)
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
func fill(obj metav1.Object, text []byte) error {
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
