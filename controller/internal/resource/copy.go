package resource

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Copies names the objects of one kind and name, in every namespace: the copies, their source, and whatever else has
// that name. They are one Kind, so that one watch serves them all, and the daemon needs no right on any other name.
type Copies struct {
	APIVersion string `json:"apiVersion" yaml:"apiVersion"`
	Kind       string `json:"kind"       yaml:"kind"`
	Name       string `json:"name"       yaml:"name"`
}

// GroupKind gives their kind without its version.
func (c Copies) GroupKind() schema.GroupKind {
	return schema.FromAPIVersionAndKind(c.APIVersion, c.Kind).GroupKind()
}

// Same reports whether both name the same objects, in whichever version.
func (c Copies) Same(other Copies) bool {
	return c.Name == other.Name && c.GroupKind() == other.GroupKind()
}

// String gives the kind and the name.
func (c Copies) String() string { return c.Kind + " " + c.Name }

// Set describes them. Its Resource is the singular, since only discovery knows the plural.
func (c Copies) Set() Kind {
	kind := schema.FromAPIVersionAndKind(c.APIVersion, c.Kind)
	return Custom(kind.Group, kind.Version, c.Kind, strings.ToLower(c.Kind), Descriptor{
		Only: c.Name, Watch: WhenDiscovered, Ownership: AsCopy, Phase: PhaseCopy, ReadsOthers: true, Hooks: &copyHooks,
	})
}

var copyHooks = Hooks{Trim: WithoutStatus, Updatable: func(from, to Object) bool {
	// API: a Secret's type is fixed, as is all of an immutable Secret or ConfigMap, and whether a Service is headless.
	switch to.GetObjectKind().GroupVersionKind().GroupKind().String() {
	case "Secret", "ConfigMap":
		return Field(from, "type") == Field(to, "type") &&
			(Field(from, "immutable") != true || DigestOf(from) == DigestOf(to))
	case "Service":
		return Headless(from) == Headless(to)
	}
	return true
}}

// Headless reports whether a Service says that it has no address.
func Headless(service Object) bool { return Field(service, "spec.clusterIP") == corev1.ClusterIPNone }

// AwaitsFinalizers reports whether the finalizers of a kind's objects are never taken off by hedgerow. Those of a copy
// may guard a volume, or something outside the cluster.
func (k Kind) AwaitsFinalizers() bool {
	return k.Info().Ownership == AsCopy && !k.Holds("Secret") && !k.Holds("ConfigMap")
}

// CountsUntilGone reports whether an object that a finalizer keeps after its delete holds back what waits for that.
// A binding still lets its people in, and a copy can still be read.
func (k Kind) CountsUntilGone() bool { return k.Phase() == PhaseAccess || k.Phase() == PhaseCopy }

// Holds reports whether a kind's objects are of one kind of the core API group.
func (k Kind) Holds(coreKind string) bool {
	return k.Info().Name == coreKind && k.Info().GroupVersion.Group == ""
}

// PullSecrets is the field of a ServiceAccount to which both its author and the cluster's controllers add.
const PullSecrets = "imagePullSecrets"

// Filled gives the paths of the fields that the cluster fills in for each copy on its own.
func (k Kind) Filled() []string {
	switch {
	case k.Info().Ownership != AsCopy:
	case k.Holds("ServiceAccount"):
		return []string{"secrets", PullSecrets}
	case k.Holds("Service"):
		return []string{"spec.clusterIP", "spec.clusterIPs"}
	case k.Holds("PersistentVolumeClaim"):
		return []string{"spec.volumeName"}
	}
	return nil
}

// Field gives a field of a custom object by its dotted path, or nil. A condensed one has only keptFields.
func Field(obj Object, path string) (value any) {
	switch obj := obj.(type) {
	case *Condensed:
		value = obj.Fields[path]
	case *unstructured.Unstructured:
		value, _, _ = unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
	}
	return value
}

// keptFields gives the few fields of a copy that it takes to update it.
func (k Kind) keptFields(obj Object) (kept map[string]any) {
	for _, path := range append(k.Filled(), "type", "immutable") {
		if value := Field(obj, path); value != nil && WeightOf(value) <= LightObject {
			if kept == nil {
				kept = map[string]any{}
			}
			kept[path] = value
		}
	}
	return kept
}
