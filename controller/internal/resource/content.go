package resource

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/labels"
)

// Content is the part of an object that hedgerow decides. Every API type is one, by its protobuf encoding, which is
// canonical and, like the API server, does not tell an empty list from none.
type Content interface{ Marshal() ([]byte, error) }

// Encode gives an owned object's content as bytes, for comparing and hashing.
func (k Kind) Encode(obj Object) []byte {
	if !k.Typed() {
		sum := DigestOf(obj)
		return sum[:]
	}
	encoded, _ := k.Info().Hooks.Content(obj).Marshal() // It fails for no API type.
	return encoded
}

// SameContent reports whether two owned objects agree in all but metadata and status. What a stub stands for is not
// known, and so agrees with nothing.
func (k Kind) SameContent(a, b Object) bool {
	if IsStub(a) || IsStub(b) {
		return false
	}
	if same := k.Info().Hooks.SameContent; same != nil {
		return same(a, b)
	}
	return bytes.Equal(k.Encode(a), k.Encode(b))
}

// Same reports whether two owned objects agree in all that hedgerow decides.
func (k Kind) Same(a, b Object) bool { return SameMetadata(a, b) && k.SameContent(a, b) }

// SameQuantities reports whether two lists have the same amounts, however each is written.
func SameQuantities(a, b corev1.ResourceList) bool {
	return maps.EqualFunc(a, b, apiresource.Quantity.Equal)
}

func sameQuota(x, y Object) bool {
	a, b := x.(*corev1.ResourceQuota).Spec, y.(*corev1.ResourceQuota).Spec
	return SameQuantities(a.Hard, b.Hard) && slices.Equal(a.Scopes, b.Scopes) &&
		reflect.DeepEqual(a.ScopeSelector, b.ScopeSelector)
}

func sameLimits(x, y Object) bool {
	return slices.EqualFunc(x.(*corev1.LimitRange).Spec.Limits, y.(*corev1.LimitRange).Spec.Limits,
		func(a, b corev1.LimitRangeItem) bool {
			return a.Type == b.Type && SameQuantities(a.Max, b.Max) && SameQuantities(a.Min, b.Min) &&
				SameQuantities(a.Default, b.Default) && SameQuantities(a.DefaultRequest, b.DefaultRequest) &&
				SameQuantities(a.MaxLimitRequestRatio, b.MaxLimitRequestRatio)
		})
}

// Updatable reports whether one object can be updated into the other, or has to be deleted first.
func (k Kind) Updatable(from, to Object) bool {
	updatable := k.Info().Hooks.Updatable
	return updatable == nil || updatable(from, to)
}

// Condensed stands for an owned custom object in the daemon's cache. There may be a copy of one in each of hundreds of
// namespaces, and a decoded one takes ten times its text.
type Condensed struct {
	metav1.PartialObjectMetadata
	Digest Digest
	// Fields has the few that are kept, by their paths. They never change.
	Fields map[string]any
}

// Digest sums up a custom object's content: every field but its type, its metadata and its status.
type Digest [sha256.Size]byte

// DeepCopyObject implements runtime.Object.
func (c *Condensed) DeepCopyObject() runtime.Object {
	return &Condensed{PartialObjectMetadata: *c.DeepCopy(), Digest: c.Digest, Fields: c.Fields}
}

// DigestOf gives that of a custom object, whole or condensed.
func DigestOf(obj Object) Digest {
	if condensed, ok := obj.(*Condensed); ok {
		return condensed.Digest
	}
	content := Fields(obj.(*unstructured.Unstructured))
	// A copy's source has had its defaults from the same server. And in a ConfigMap, "protocol: TCP" is no default.
	if Label(obj, labels.Copy) != "" {
		return sha256.Sum256(appendValue(make([]byte, 0, 4<<10), content))
	}
	text, _ := json.Marshal(undefaulted(content)) // It is all JSON values.
	return sha256.Sum256(text)
}

// appendValue encodes what was decoded from JSON. It is several times quicker than JSON for a Secret's long strings.
func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return append(binary.AppendUvarint(append(out, '"'), uint64(len(value))), value...)
	case map[string]any:
		out = append(out, '{')
		for _, key := range slices.Sorted(maps.Keys(value)) {
			out = appendValue(appendValue(out, key), value[key])
		}
		return append(out, '}')
	}
	text, _ := json.Marshal(value)
	return append(append(append(out, '('), text...), ')')
}

// Fields gives a custom object's content. The map is new, and its values are the object's.
func Fields(obj *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(obj.Object)
	for _, key := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, key)
	}
	return fields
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
