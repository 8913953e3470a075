package kube

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Write makes one change, and returns the object as it was stored. After a delete that is nil, unless a finalizer keeps
// an object that CountsUntilGone. All but a create carry the resourceVersion that was planned on, so a write from a
// stale cache, or a deposed leader, is refused.
func (c *Client) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	stored, err := c.write(ctx, change)
	return stored, withRule(c.inUse(change.Kind), withoutContent(change, err))
}

func (c *Client) write(ctx context.Context, change model.Change) (resource.Object, error) {
	if _, condensed := change.After.(*resource.Condensed); condensed {
		var err error
		if change.After, err = c.whole(ctx, change); err != nil {
			return nil, err
		}
	}
	request, err := c.writeRequest(c.inVersionInUse(change))
	if err != nil {
		return nil, err
	}
	result := request.Timeout(requestTimeout).Do(ctx)
	stored := change.Kind.New()
	if change.Verb == model.Delete {
		// API: the answer is a Status, or the object.
		if change.Kind.CountsUntilGone() && result.Into(stored) == nil && len(stored.GetFinalizers()) > 0 {
			return stored, nil
		}
		if err := result.Error(); !apierrors.IsNotFound(err) {
			return nil, err
		}
		return nil, nil
	}
	if err := result.Into(stored); err != nil {
		return nil, err
	}
	return stored, nil
}

// whole gives the object of a change that has only a digest of its spec. Such a change sets nothing but finalizers.
func (c *Client) whole(ctx context.Context, change model.Change) (resource.Object, error) {
	ref := change.Ref()
	found, err := c.List(ctx, model.ReadOf(ref))
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apierrors.NewNotFound(schema.ParseGroupResource(ref.Kind.Resource()), ref.Name)
	}
	stored := found[0]
	stored.SetFinalizers(change.After.GetFinalizers())
	stored.SetResourceVersion(change.After.GetResourceVersion())
	return stored, nil
}

func (c *Client) writeRequest(change model.Change) (*rest.Request, error) {
	ref := change.Ref()
	managed := func(method string) *rest.Request {
		request := c.request(method, ref.Kind, ref.Namespace).Param("fieldManager", labels.Manager)
		if ref.Kind.OwnedByLabel() {
			// A field that the installed definition lacks would be dropped in silence.
			request.Param("fieldValidation", metav1.FieldValidationStrict)
		}
		return request
	}
	patch := func(how types.PatchType, body []byte) *rest.Request {
		return managed("PATCH").Name(ref.Name).SetHeader("Content-Type", string(how)).Body(body)
	}
	switch change.Verb {
	case model.Create:
		if ref.Kind.Info().Ownership == resource.AsCopy {
			// API: an apply that creates ignores the resourceVersion. No object has this one, so nothing else can happen.
			manifest, err := applyPatch(&metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}},
				change.After)
			return patch(types.ApplyPatchType, manifest).Param("force", "true"), err
		}
		return managed("POST").Body(change.After), nil
	case model.Update:
		return managed("PUT").Name(ref.Name).Body(change.After), nil
	case model.Patch:
		difference, err := mergePatch(change.Before, change.After)
		if ref.Kind == resource.Namespace {
			// API: for labels and annotations the two kinds of patch mean the same, and this one costs the server less.
			return patch(types.StrategicMergePatchType, difference), err
		}
		return patch(types.MergePatchType, difference), err
	case model.Report:
		conditions, err := conditionsPatch(change.Before.(*corev1.Namespace), change.After.(*corev1.Namespace))
		return patch(types.StrategicMergePatchType, conditions).SubResource("status"), err
	case model.Wake:
		// API: any change wakes the controller, and it puts this one right itself.
		return patch(types.MergePatchType, []byte(`{"status":{"observedGeneration":0}}`)).SubResource("status"), nil
	case model.Apply:
		manifest, err := applyPatch(change.Before, change.After)
		return patch(types.ApplyPatchType, manifest).Param("force", "true"), err
	case model.Delete:
		options := &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{
			UID: new(change.Before.GetUID()), ResourceVersion: new(change.Before.GetResourceVersion()),
		}}
		if ref.Kind == resource.StatefulSet {
			// It then stays until its pods have gone, which is how the next step knows when to go ahead.
			options.PropagationPolicy = new(metav1.DeletePropagationForeground)
		}
		return c.request("DELETE", ref.Kind, ref.Namespace).Name(ref.Name).Body(options), nil
	default:
		return nil, fmt.Errorf("unknown verb %q", change.Verb)
	}
}

func applyPatch(before, after resource.Object) ([]byte, error) {
	if before != nil {
		after = after.DeepCopyObject().(resource.Object)
		after.SetResourceVersion(before.GetResourceVersion())
	}
	return json.Marshal(after)
}

// mergePatch gives the fields in which after differs, and the resourceVersion as a precondition.
func mergePatch(before, after resource.Object) ([]byte, error) {
	from, err := patchable(before, "")
	if err != nil {
		return nil, err
	}
	to, err := patchable(after, before.GetResourceVersion())
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(from, to)
}

// patchable writes out empty label and annotation maps. A patch would set a missing one to null, and so remove the
// keys that the cache left out as well.
func patchable(obj resource.Object, resourceVersion string) ([]byte, error) {
	obj = obj.DeepCopyObject().(resource.Object)
	obj.SetResourceVersion(resourceVersion)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	for field, keys := range map[string]map[string]string{"labels": obj.GetLabels(), "annotations": obj.GetAnnotations()} {
		if err := unstructured.SetNestedStringMap(content, keys, "metadata", field); err != nil {
			return nil, err
		}
	}
	return json.Marshal(content)
}

// conditionsPatch sets hedgerow's conditions, and deletes those of them that after lacks. The list merges by type.
func conditionsPatch(before, after *corev1.Namespace) ([]byte, error) {
	type entry struct {
		corev1.NamespaceCondition
		Directive string `json:"$patch,omitempty"`
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Status struct {
			Conditions []entry `json:"conditions"`
		} `json:"status"`
	}
	patch.Metadata.ResourceVersion = before.ResourceVersion
	for _, condition := range after.Status.Conditions {
		patch.Status.Conditions = append(patch.Status.Conditions, entry{NamespaceCondition: condition})
	}
	for _, old := range before.Status.Conditions {
		if _, stays := resource.Condition(after, string(old.Type)); !stays && labels.IsOwn(string(old.Type)) {
			patch.Status.Conditions = append(patch.Status.Conditions, entry{NamespaceCondition: old, Directive: "delete"})
		}
	}
	return json.Marshal(patch)
}
