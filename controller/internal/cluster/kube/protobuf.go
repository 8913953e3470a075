package kube

import (
	"encoding/base64"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// wireType gives an empty object of the Go type in which a kind travels as protobuf, or nil. The usual copies have one
// although plans see them unstructured, since JSON makes each write of theirs far dearer for the API server.
func wireType(kind resource.Kind) resource.Object {
	switch {
	case kind.Typed():
		return kind.New()
	case kind.Holds("Secret"):
		return &corev1.Secret{}
	case kind.Holds("ConfigMap"):
		return &corev1.ConfigMap{}
	}
	return nil
}

// viaWireType is a serializer for the unstructured objects of a kind that has a wireType.
type viaWireType struct {
	runtime.NegotiatedSerializer
	runtime.Encoder
	runtime.Decoder
	kind resource.Kind
}

func (v viaWireType) EncoderForVersion(encoder runtime.Encoder, version runtime.GroupVersioner) runtime.Encoder {
	v.Encoder = v.NegotiatedSerializer.EncoderForVersion(encoder, version)
	return v
}

func (v viaWireType) DecoderToVersion(decoder runtime.Decoder, version runtime.GroupVersioner) runtime.Decoder {
	v.Decoder = v.NegotiatedSerializer.DecoderToVersion(decoder, version)
	return v
}

func (v viaWireType) Encode(obj runtime.Object, w io.Writer) error {
	if custom, ok := obj.(*unstructured.Unstructured); ok {
		obj = wireType(v.kind)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(custom.Object, obj); err != nil {
			return err
		}
	}
	return v.Encoder.Encode(obj, w)
}

func (v viaWireType) Decode(
	data []byte, defaults *schema.GroupVersionKind, into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	decoded, kind, err := v.Decoder.Decode(data, defaults, nil)
	obj, isObject := decoded.(resource.Object) // Or else it is a Status.
	if err != nil || !isObject {
		return decoded, kind, err
	}
	custom, ok := into.(*unstructured.Unstructured)
	if !ok {
		custom = &unstructured.Unstructured{}
	}
	obj.SetManagedFields(nil)
	obj.GetObjectKind().SetGroupVersionKind(*kind)
	custom.Object, err = toUnstructured(obj)
	return custom, kind, err
}

// toUnstructured encodes a Secret's values itself. The converter would write each out as JSON, and parse that again.
func toUnstructured(obj resource.Object) (map[string]any, error) {
	data := map[string]any{}
	if secret, ok := obj.(*corev1.Secret); ok {
		for key, value := range secret.Data {
			data[key] = base64.StdEncoding.EncodeToString(value)
		}
		secret.Data = nil
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err == nil && len(data) > 0 {
		fields["data"] = data
	}
	return fields, err
}
