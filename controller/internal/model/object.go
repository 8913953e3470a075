package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/labels"
)

// Ref names an object.
type Ref struct {
	Kind            Kind
	Namespace, Name string
}

// RefTo names an object of the kind.
func RefTo(kind Kind, obj Object) Ref { return Ref{kind, obj.GetNamespace(), obj.GetName()} }

// String gives the kind and the name, for a message that is read in the object's namespace.
func (r Ref) String() string { return r.Kind.String() + " " + quote.Name(r.Name) }

// Home gives the namespace that the object is in or stands for, or "".
func (r Ref) Home() string {
	if r.Kind == Namespace || r.Kind == NetNamespace {
		return r.Name
	}
	return r.Namespace
}

// SortByName puts objects in a stable order, in place.
func SortByName[T Object](objects []T) []T {
	// A custom object's name takes a walk through its maps, so each is read once.
	type entry struct {
		namespace, name string
		object          T
	}
	entries := make([]entry, len(objects))
	for i, obj := range objects {
		entries[i] = entry{obj.GetNamespace(), obj.GetName(), obj}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	for i, e := range entries {
		objects[i] = e.object
	}
	return objects
}

// NamePrefix starts the name of every object that is owned by name.
const NamePrefix = "hedgerow-"

// Name builds the name of an owned object: hedgerow-<feature>-<parts>. A name that would be too long, or holds what a
// name cannot, is shortened and ends in a hash of the whole, so that different parts keep different names.
func Name(feature labels.Feature, parts ...string) string {
	whole := NamePrefix + strings.Join(append([]string{string(feature)}, parts...), "-")
	name := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9':
			return r
		case r >= 'A' && r <= 'Z':
			return r - 'A' + 'a'
		}
		return '-'
	}, whole)
	if name == whole && len(name) <= validation.DNS1123LabelMaxLength && !strings.HasSuffix(name, "-") {
		return name
	}
	suffix := "-" + Hash(whole)
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix))], "-") + suffix
}

// Hash gives a short digest for use in names. Stored names depend on it, so it never changes.
func Hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:5])
}

// Labelled reports whether an object carries hedgerow's labels.
func Labelled(obj Object) bool {
	return Label(obj, labels.ManagedBy) == labels.Manager && Label(obj, labels.OwningFeature) != ""
}

// Owner reports whether an object is hedgerow's, and which feature's. The name decides where it can, since labels can
// be stripped. An object that only took the prefix belongs to a feature that does not exist, and so is never wanted.
func Owner(kind Kind, obj Object) (labels.Feature, bool) {
	switch kind.Info().Ownership {
	case ByName:
		rest, ok := strings.CutPrefix(obj.GetName(), NamePrefix)
		feature, _, _ := strings.Cut(rest, "-")
		return labels.Feature(feature), ok
	case ByLabel:
		feature := Label(obj, labels.OwningFeature)
		return labels.Feature(feature), feature != "" && Label(obj, labels.ManagedBy) == labels.Manager
	default:
		return "", false
	}
}

// SameContent reports whether two objects of one owned kind agree in all but metadata and status. What a stub stands
// for is not known, and so agrees with nothing.
func SameContent(a, b Object) bool {
	if IsStub(a) || IsStub(b) {
		return false
	}
	switch a := a.(type) {
	case *networkingv1.NetworkPolicy:
		return sameEncoding(&a.Spec, &b.(*networkingv1.NetworkPolicy).Spec)
	case *corev1.LimitRange:
		return equality.Semantic.DeepEqual(a.Spec, b.(*corev1.LimitRange).Spec)
	case *corev1.ResourceQuota:
		return equality.Semantic.DeepEqual(a.Spec, b.(*corev1.ResourceQuota).Spec)
	case *rbacv1.RoleBinding:
		b := b.(*rbacv1.RoleBinding)
		return a.RoleRef == b.RoleRef && slices.Equal(a.Subjects, b.Subjects)
	case *unstructured.Unstructured, *Condensed:
		return Content(a) == Content(b)
	default:
		return false
	}
}

// undefaulted copies a custom object's content without the nulls that the API server drops, and the defaults that it
// fills in from definitions made of a pod's types. Which it fills in depends on the release that is installed.
func undefaulted(value any) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = undefaulted(item)
		}
		return list
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			text, isText := field.(string)
			defaulted := isText && (key == "protocol" && text == "TCP" || (key == "service" || key == "name") && text == "")
			if field != nil && !defaulted && !addsOnly(key, field) {
				fields[key] = undefaulted(field)
			}
		}
		return fields
	default:
		return value
	}
}

// addsOnly recognises a field that Cilium's definition lacks, and so drops, before 1.16. The policy does no harm
// without it, since it selects only what NetworkPolicies isolate anyway.
func addsOnly(key string, field any) bool {
	return key == "enableDefaultDeny" && reflect.DeepEqual(field, map[string]any{"ingress": false, "egress": false})
}

// sameEncoding compares two policies by their protobuf encoding, which is canonical and, like the API server, does not
// tell an empty list from none.
func sameEncoding(a, b *networkingv1.NetworkPolicySpec) bool {
	x, errX := a.Marshal()
	y, errY := b.Marshal()
	return errX == nil && errY == nil && slices.Equal(x, y)
}

// Updatable reports whether one object can be updated into the other, or has to be deleted first.
func Updatable(from, to Object) bool {
	switch from := from.(type) {
	case *rbacv1.RoleBinding:
		return from.RoleRef == to.(*rbacv1.RoleBinding).RoleRef
	case *corev1.ResourceQuota:
		return slices.Equal(from.Spec.Scopes, to.(*corev1.ResourceQuota).Spec.Scopes)
	case *unstructured.Unstructured, *Condensed:
		// If the API server refused the update, a former team's setting would stay.
		return Label(from, labels.Team) == Label(to, labels.Team)
	default:
		return true
	}
}

// Condition finds one of a Namespace's conditions.
func Condition(namespace *corev1.Namespace, conditionType string) (corev1.NamespaceCondition, bool) {
	for _, condition := range namespace.Status.Conditions {
		if string(condition.Type) == conditionType {
			return condition, true
		}
	}
	return corev1.NamespaceCondition{}, false
}

// Label gives one of an object's labels. A custom object's GetLabels copies them all, which adds up in a plan.
func Label(obj Object, key string) string {
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		value, _, _ := unstructured.NestedString(custom.Object, "metadata", "labels", key)
		return value
	}
	return obj.GetLabels()[key]
}
