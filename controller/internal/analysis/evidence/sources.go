package evidence

import "k8s.io/apimachinery/pkg/runtime/schema"

// A source is one kind of evidence.
type source interface {
	// kinds lists what it decodes from inventory.Extras.
	kinds() []schema.GroupKind
	// find calls need for each connection that it shows, and gap for each that it cannot follow to its ends.
	find(*finder)
}

// sources lists the evidence that a cluster's own objects give.
func sources() []source {
	return []source{}
}

// Kinds lists what Gather reads beyond the planner's objects and the workloads.
func Kinds() (kinds []schema.GroupKind) {
	for _, s := range sources() {
		kinds = append(kinds, s.kinds()...)
	}
	return kinds
}
