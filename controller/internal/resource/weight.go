package resource

import (
	"cmp"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The limits on other people's objects, by Weight.
const (
	// MaxObject has room for a policy of 10,000 addresses, or a binding of 8,000 subjects.
	MaxObject = 1 << 20
	// MaxNamespace is for all of one kind in a namespace, less those that are past their own limit.
	MaxNamespace = 4 << 20
)

// Limits states the limits, for a message about a policy or a binding that is past one.
const Limits = "1 MiB of memory for one object, and 4 MiB for a namespace's objects of one kind"

// What a map takes beside its text, and each of its entries.
const (
	mapWeight   = 300
	entryWeight = 48
)

// Oversized reports whether an object's content must not be relied on: it is past the limit for one object, or is a
// stub. An object that is Marked has no such limit, since the config decides how large it is.
func (k Kind) Oversized(obj Object) bool { return IsStub(obj) || k.Heavy(obj, Weight(obj)) }

// Heavy reports whether an object of that weight is past the limit for one object.
func (k Kind) Heavy(obj Object, weight int) bool {
	return weight > cmp.Or(k.Info().MaxWeight, MaxObject) && !k.Marked(obj)
}

// Crowded reports whether other people's objects, of one kind and namespace, are together past their limit. The daemon
// then has only stubs of them, and a command that has them whole must say the same.
func (k Kind) Crowded(objects []Object) bool {
	total := 0
	for _, obj := range objects {
		if weight := Weight(obj); !k.Marked(obj) && !k.Heavy(obj, weight) {
			total += weight
		}
	}
	return total > MaxNamespace
}

// Marked reports whether an object has both hedgerow's prefix and its labels. Forging those gets the object removed.
func (k Kind) Marked(obj Object) bool {
	return k.Info().Ownership == ByName && strings.HasPrefix(obj.GetName(), NamePrefix) && Labelled(obj)
}

// IsStub reports whether an object only stands for one that the daemon did not keep. A stub's generation is its
// object's weight, negated. No stored object has such a generation, and the API server ignores it in an update.
func IsStub(obj Object) bool { return obj.GetGeneration() < 0 }

// Weight estimates the bytes of memory that an object's author can make it take. That can be 24 times its size on the
// wire. It is the same for the whole object, for the daemon's trimmed copy and for a stub.
func Weight(obj Object) int {
	if IsStub(obj) {
		return int(-obj.GetGeneration())
	}
	weight := WeightOf(obj.GetLabels()) + WeightOf(obj.GetFinalizers()) + WeightOf(obj.GetOwnerReferences())
	for key, value := range obj.GetAnnotations() {
		if key != corev1.LastAppliedConfigAnnotation {
			weight += entryWeight + len(key) + len(value)
		}
	}
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		for key, field := range custom.Object {
			if key != "metadata" {
				weight += entryWeight + len(key) + WeightOf(field)
			}
		}
		return weight
	}
	for field, value := range reflect.ValueOf(obj).Elem().Fields() {
		if !field.Anonymous && field.Name != "Status" { // The type and the metadata are embedded.
			weight += weigh(value)
		}
	}
	return weight
}

// WeightOf estimates the bytes of memory that a part of an object points to.
func WeightOf(part any) int { return weigh(reflect.ValueOf(part)) }

func weigh(value reflect.Value) (weight int) {
	switch value.Kind() {
	case reflect.String:
		return value.Len()
	case reflect.Pointer, reflect.Interface:
		if !value.IsNil() {
			return int(value.Elem().Type().Size()) + weigh(value.Elem())
		}
	case reflect.Struct:
		for i := range value.NumField() { //nolint:modernize // Fields would also build each field's description.
			weight += weigh(value.Field(i))
		}
	case reflect.Slice:
		weight = value.Len() * int(value.Type().Elem().Size())
		for i := 0; i < value.Len() && value.Type().Elem().Kind() != reflect.Uint8; i++ {
			weight += weigh(value.Index(i))
		}
	case reflect.Map:
		if value.Len() > 0 {
			weight = mapWeight
		}
		for entries := value.MapRange(); entries.Next(); {
			weight += entryWeight + weigh(entries.Key()) + weigh(entries.Value())
		}
	}
	return weight
}
