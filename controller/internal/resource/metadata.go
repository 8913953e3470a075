package resource

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/labels"
)

// KeepOthersMetadata carries over what other people, and the API server, put on an owned object.
func KeepOthersMetadata(want, have Object) {
	copied := strings.Fields(have.GetAnnotations()[CopiedKeysAnnotation])
	others := func(key string) bool { return !ownKey(key) && !slices.Contains(copied, key) }
	if theirs := Pick(have.GetLabels(), others); theirs != nil {
		want.SetLabels(k8slabels.Merge(theirs, want.GetLabels()))
	}
	if theirs := Pick(have.GetAnnotations(), others); theirs != nil {
		want.SetAnnotations(k8slabels.Merge(theirs, want.GetAnnotations()))
	}
	want.SetFinalizers(have.GetFinalizers())
	want.SetUID(have.GetUID())
	want.SetResourceVersion(have.GetResourceVersion())
}

// SameMetadata reports whether two objects agree in the metadata that hedgerow decides.
func SameMetadata(a, b Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.EqualFunc(a.GetOwnerReferences(), b.GetOwnerReferences(),
			func(x, y metav1.OwnerReference) bool { return reflect.DeepEqual(x, y) })
}

func ownKey(key string) bool { return key == labels.ManagedBy || labels.IsOwn(key) }
