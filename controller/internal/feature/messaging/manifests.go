package messaging

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/document"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// managedKinds lists what a broker's manifests may hold, in the order in which they are applied.
func managedKinds() []resource.Kind {
	return []resource.Kind{resource.ConfigMap, resource.Service, resource.StatefulSet}
}

// parseManifests reads a broker's manifests, and refuses them whole if any is wrong.
func parseManifests(text string, broker config.Broker) ([]resource.Item, error) {
	documents, unreadable := document.All([]byte(text))
	if unreadable != nil {
		return nil, unreadable
	}
	var manifests []resource.Item
	for i, doc := range documents {
		fields, err := doc.Fields()
		if err == nil && len(fields) > 0 {
			manifests, err = appendDocument(manifests, fields, broker)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %s", i+1, document.Printable(err.Error()))
		}
	}
	if len(manifests) == 0 {
		return nil, errors.New("it holds no manifest")
	}
	slices.SortStableFunc(manifests, func(a, b resource.Item) int {
		return cmp.Compare(slices.Index(managedKinds(), a.Kind), slices.Index(managedKinds(), b.Kind))
	})
	return manifests, nil
}

// appendDocument adds what one YAML document holds: an object, or a List as `kubectl get` prints it.
func appendDocument(manifests []resource.Item, fields document.Fields, broker config.Broker) ([]resource.Item, error) {
	obj := &unstructured.Unstructured{Object: fields}
	items := []unstructured.Unstructured{*obj}
	if obj.IsList() {
		list, err := obj.ToList()
		if err != nil {
			return nil, fmt.Errorf("the items of a List must be objects: %w", err)
		}
		items = list.Items
	}
	for i := range items {
		manifest, err := checkManifest(&items[i], broker)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(manifests, func(m resource.Item) bool { return m.Ref() == manifest.Ref() }) {
			return nil, fmt.Errorf("%s is there twice", manifest.Ref())
		}
		manifests = append(manifests, manifest)
	}
	return manifests, nil
}

func checkManifest(obj *unstructured.Unstructured, broker config.Broker) (resource.Item, error) {
	i := slices.IndexFunc(managedKinds(), func(kind resource.Kind) bool {
		return obj.GroupVersionKind() == kind.Info().GroupVersion.WithKind(kind.String())
	})
	if i < 0 {
		return resource.Item{}, fmt.Errorf("kind %q of apiVersion %q is none of StatefulSet (apps/v1), Service and "+
			"ConfigMap (v1)", obj.GetKind(), obj.GetAPIVersion())
	}
	kind := managedKinds()[i]
	typed := kind.New()
	if err := document.Decode(obj.Object, typed); err != nil {
		return resource.Item{}, fmt.Errorf("%s %q: %w", kind, obj.GetName(), err)
	}
	if faults := validation.IsDNS1123Subdomain(typed.GetName()); len(faults) > 0 {
		return resource.Item{}, fmt.Errorf("the name %q of a %s: %s", typed.GetName(), kind, faults[0])
	}
	if set, ok := typed.(*appsv1.StatefulSet); ok {
		if err := checkStatefulSet(set, broker); err != nil {
			return resource.Item{}, fmt.Errorf("StatefulSet %s: %w", set.Name, err)
		}
	}
	// What `kubectl get` adds belongs to the object that it was taken from.
	delete(obj.Object, "status")
	delete(obj.Object, "metadata")
	obj.SetName(typed.GetName())
	obj.SetLabels(typed.GetLabels())
	obj.SetAnnotations(typed.GetAnnotations())
	return resource.Item{Kind: kind, Object: obj}, nil
}

func checkStatefulSet(set *appsv1.StatefulSet, broker config.Broker) error {
	fenced := model.Selecting(broker.Pods)
	switch policy := set.Spec.PersistentVolumeClaimRetentionPolicy; {
	case !selector.Matches(fenced, set.Spec.Template.Labels):
		return fmt.Errorf("the fence would not select its pods, whose labels must match %s", selector.String(fenced))
	case set.Spec.Template.Spec.HostNetwork:
		return errors.New("no fence applies to pods with hostNetwork")
	case deletesClaims(set) || policy != nil && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType:
		return errors.New("its persistentVolumeClaimRetentionPolicy would delete volume claims, and must be Retain")
	default:
		return nil
	}
}

func deletesClaims(set *appsv1.StatefulSet) bool {
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	return policy != nil && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}
