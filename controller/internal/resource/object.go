package resource

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
	if r.Kind.Info().PerNamespace {
		return r.Name
	}
	return r.Namespace
}

// Item is an object with its kind.
type Item struct {
	Kind   Kind
	Object Object
}

// Ref names the object.
func (i Item) Ref() Ref { return RefTo(i.Kind, i.Object) }

// Feature gives the feature that an owned object belongs to.
func (i Item) Feature() labels.Feature {
	feature, _ := i.Kind.Owner(i.Object)
	return feature
}

// SortByName puts objects in a stable order, in place.
func SortByName[T Object](objects []T) []T {
	if len(objects) < 2 {
		return objects
	}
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

// OwnerLabels gives the labels that say that an object is a feature's.
func OwnerLabels(feature labels.Feature) map[string]string {
	return map[string]string{labels.ManagedBy: labels.Manager, labels.OwningFeature: string(feature)}
}

// Labelled reports whether an object carries hedgerow's labels.
func Labelled(obj Object) bool {
	return Label(obj, labels.ManagedBy) == labels.Manager && Label(obj, labels.OwningFeature) != ""
}

// Owner reports whether an object is hedgerow's, and which feature's. The name decides where it can, since labels can
// be stripped. An object that only took the prefix belongs to a feature that does not exist, and so is never wanted.
func (k Kind) Owner(obj Object) (labels.Feature, bool) {
	switch ownership := k.Info().Ownership; ownership {
	case ByName:
		rest, ok := strings.CutPrefix(obj.GetName(), NamePrefix)
		feature, _, _ := strings.Cut(rest, "-")
		return labels.Feature(feature), ok
	case ByLabel, AsCopy:
		copied := Label(obj, labels.Copy) != ""
		return labels.Feature(Label(obj, labels.OwningFeature)), Labelled(obj) && copied == (ownership == AsCopy)
	default:
		return "", false
	}
}

// SourceAnnotation says, as namespace/name, what an owned object was made from.
const SourceAnnotation = labels.Prefix + "source"

// CopiedKeysAnnotation lists the keys of the labels and annotations that came from the source. It tells them from other
// people's, so that they can go when the source drops them.
const CopiedKeysAnnotation = labels.Prefix + "copied-keys"

// Key gives an object's namespace/name.
func Key(obj Object) string { return obj.GetNamespace() + "/" + obj.GetName() }

// SourceOf names the object of this kind that an owned object was made from, if it says so.
func (k Kind) SourceOf(obj Object) (Ref, bool) {
	namespace, name, ok := strings.Cut(obj.GetAnnotations()[SourceAnnotation], "/")
	return Ref{Kind: k, Namespace: namespace, Name: name}, ok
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
