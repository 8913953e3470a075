package model

import (
	"cmp"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Verb is a way to write an object.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	// Update replaces an owned object whole.
	Update Verb = "update"
	// Patch changes, on a shared object, only the fields in which After differs from Before. On a Namespace, those may
	// only be labels and annotations.
	Patch Verb = "patch"
	// Apply sets, server-side, the fields that After has. After is unstructured, so that it has no others.
	Apply  Verb = "apply"
	Delete Verb = "delete"
	// Report sets hedgerow's conditions on a Namespace, and leaves the others.
	Report Verb = "report"
	// Wake makes a workload's controller look at it again now. After only names the workload.
	Wake Verb = "wake"
)

// API gives the verb by which the API server knows the write.
func (v Verb) API() string {
	if v == Report || v == Wake || v == Apply {
		return string(Patch)
	}
	return string(v)
}

// Change is one write.
type Change struct {
	Verb Verb
	Kind resource.Kind
	// Before is the object that was planned on, whose resourceVersion the write carries; nil for Create.
	Before resource.Object
	// After is the object as it should be; nil for Delete.
	After resource.Object
	// Feature is the one that the write serves.
	Feature labels.Feature
	// Routine means that no Event tells of it.
	Routine bool
	// Needs lists the earlier changes of the same plan, by index, without which this one must not be made.
	Needs []int
}

// Ref names the object that is written.
func (c Change) Ref() resource.Ref { return resource.RefTo(c.Kind, cmp.Or(c.After, c.Before)) }

// Removes reports whether the change is a delete, or takes the last finalizer off an object that has been deleted.
func (c Change) Removes() bool {
	return c.Verb == Delete ||
		c.Verb == Update && c.After.GetDeletionTimestamp() != nil && len(c.After.GetFinalizers()) == 0
}

// String gives the verb, the kind and the name.
func (c Change) String() string { return string(c.Verb) + " " + c.Ref().String() }
