package evidence

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
)

// A source is one kind of evidence.
type source interface {
	// kinds lists what it decodes from inventory.Extras.
	kinds() []schema.GroupKind
	// find calls need for each connection that it shows, and gap for each that it cannot follow to its ends.
	find(*finder)
}

// sources lists the evidence that a cluster's own objects give.
func sources() []source {
	return []source{
		ingresses{}, gatewayRoutes{}, openShiftRoutes{}, virtualServices{}, exposedServices{}, webhooks{}, monitors{},
		scrapeAnnotations{}, containerSettings{}, networkPolicies{},
	}
}

// Kinds lists what Gather reads beyond the planner's objects and the workloads.
func Kinds() (kinds []schema.GroupKind) {
	for _, s := range sources() {
		kinds = append(kinds, s.kinds()...)
	}
	return kinds
}

const gapUnreadable = "these objects could not be read, so correct them"

// decode gives the objects of a kind, and a gap for each that is unreadable.
func decode[T any, P interface {
	*T
	metav1.Object
}](f *finder, kind schema.GroupKind) []P {
	objects, unreadable := inventory.Decode[T, P](f.Extras, kind)
	for _, subject := range unreadable {
		f.gap("", gapUnreadable, subject)
	}
	return objects
}

// nameOf gives "namespace/name".
func nameOf(obj metav1.Object) string { return obj.GetNamespace() + "/" + obj.GetName() }

// byName indexes objects by nameOf.
func byName[P metav1.Object](objects []P) map[string]P {
	index := make(map[string]P, len(objects))
	for _, obj := range objects {
		index[nameOf(obj)] = obj
	}
	return index
}

// lost records that a piece of evidence leads nowhere.
func (f *finder) lost(namespace, cause string, e Evidence) {
	f.gap(namespace, cause, e.String())
}
