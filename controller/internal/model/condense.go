package model

import (
	"crypto/sha256"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Condensed stands for an owned custom object in the daemon's cache. A pod setting has a copy in every user space, and
// a decoded one takes ten times its text.
type Condensed struct {
	metav1.PartialObjectMetadata
	Content [sha256.Size]byte
}

// DeepCopyObject implements runtime.Object.
func (c *Condensed) DeepCopyObject() runtime.Object {
	return &Condensed{PartialObjectMetadata: *c.DeepCopy(), Content: c.Content}
}

// Content gives a digest of the fields of a custom object that hedgerow decides. Only Cilium's policies have specs.
func Content(obj Object) [sha256.Size]byte {
	if condensed, ok := obj.(*Condensed); ok {
		return condensed.Content
	}
	fields := obj.(*unstructured.Unstructured).Object
	text, _ := json.Marshal(undefaulted([]any{fields["spec"], fields["specs"]})) // It is all JSON values.
	return sha256.Sum256(text)
}
