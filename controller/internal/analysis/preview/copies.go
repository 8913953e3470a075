package preview

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// masked gives an edit as it may be shown. A copy keeps only hedgerow's labels and annotations if its content is not
// known, or if it is a Secret, whose other labels and annotations may hold that content or a hash of it.
func masked(e rehearsal.Edit) rehearsal.Edit {
	unknown := rehearsal.StandsIn(e.Before) || rehearsal.StandsIn(e.After)
	if !unknown && !e.Ref.Kind.Holds("Secret") {
		return e
	}
	before, after := "(not shown)", "(not shown)"
	if unknown {
		before, after = "(not read)", "(not read)"
	} else if e.Before != nil && e.After != nil && !bytes.Equal(hidden(e.Before), hidden(e.After)) {
		after = "(changed, and not shown)"
	}
	e.Before, e.After = redacted(e.Ref.Kind, e.Before, before), redacted(e.Ref.Kind, e.After, after)
	return e
}

func isOwnKey(key string) bool {
	return slices.Contains([]string{
		labels.ManagedBy, labels.OwningFeature, labels.Copy, labels.Tenant, labels.TenantID, resource.SourceAnnotation,
	}, key)
}

// redacted gives an object with a phrase for its content, or nil for nil.
func redacted(kind resource.Kind, obj resource.Object, content string) resource.Object {
	if obj == nil {
		return nil
	}
	shown := kind.NewCustom(metav1.ObjectMeta{
		Labels: resource.Pick(obj.GetLabels(), isOwnKey), Annotations: resource.Pick(obj.GetAnnotations(), isOwnKey),
	})
	shown.Object["content"] = content
	return shown
}

// hidden gives all that redacted leaves out of a copy.
func hidden(obj resource.Object) []byte {
	others := func(key string) bool { return !isOwnKey(key) }
	obj = obj.DeepCopyObject().(resource.Object)
	obj.SetLabels(resource.Pick(obj.GetLabels(), others))
	obj.SetAnnotations(resource.Pick(obj.GetAnnotations(), others))
	text, _ := manifest(obj) // It is all JSON values.
	return text
}
