// Package resource describes the kinds of object that hedgerow reads and writes. One generic path watches, caches,
// compares and writes them all, and a Descriptor holds only what differs from kind to kind.
package resource

import (
	"cmp"
	"reflect"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a Kubernetes object: typed for a built-in kind, unstructured for a custom one.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is a set of objects. One API kind can make several, told apart by a selector. Equal descriptors give equal
// kinds, so one that is made from the config at run time stays the same when the config is read again.
type Kind struct{ handle unique.Handle[Descriptor] }

// Descriptor describes a kind.
type Descriptor struct {
	GroupVersion   schema.GroupVersion
	Name, Resource string
	// OlderVersion, unless empty, has the same fields. It is used on a server that has only that one.
	OlderVersion string

	ClusterScoped bool
	// PerNamespace marks a cluster-scoped kind whose objects are each named after the namespace that they are about.
	PerNamespace bool

	// These narrow the set. AtHome means in the daemon's own namespace, and Only is an object's name.
	AtHome                    bool
	Namespace, Only, Selector string

	Watch Watch
	// ByReference means that an object concerns only the namespaces whose plans have read it, and not its own as such.
	ByReference bool
	// Backlog means that an edit reaches those namespaces one at a time, since a tenant can make any number of edits.
	Backlog bool
	// Grant, for a kind that the shipped role does not cover, says how to give the daemon its rights.
	Grant string
	// Dispensable means that a command that may not list the kind goes on, and finds it unreadable.
	Dispensable bool

	Ownership Ownership
	Phase     Phase
	// ReadsOthers means that plans read other people's objects of an owned kind. Otherwise only their names are cached.
	ReadsOthers bool
	// Budget, unless zero, bounds the Weight of other people's objects in the cache. MaxWeight replaces MaxObject.
	Budget, MaxWeight int

	Hooks *Hooks

	goType    reflect.Type // nil for a custom kind
	qualified string
}

// Hooks holds what must know the fields of a kind. Each may be nil.
type Hooks struct {
	// Content gives the part of an object that hedgerow decides. An owned kind with a Go type needs it.
	Content func(Object) Content
	// SameContent is for a kind with quantities, which can be written in several ways. Otherwise the encodings decide.
	SameContent func(a, b Object) bool
	// Updatable reports whether one object can be updated into the other, or has to be deleted first.
	Updatable func(from, to Object) bool
	// Trim takes out what no plan reads, in place if it can.
	Trim func(Object) Object
	// Stub copies to an object's stub what is needed to replace or delete the object.
	Stub func(obj, stub Object)
	// Scopes gives the keys under which an object is listed beside its namespace.
	Scopes func(Object) []string

	share func(Pool, Object)
}

// Watch says how a kind's objects come to be known.
type Watch uint8

// The ways to watch a kind.
const (
	// Always is for built-in kinds.
	Always Watch = iota
	// WhenDefined is for kinds that a CustomResourceDefinition may bring, and take away again.
	WhenDefined
	// WhenNamed is for kinds of which single objects are watched, such as those that the config names.
	WhenNamed
	// WhenDiscovered is for kinds that the config names, and that the server may or may not have.
	WhenDiscovered
	// Never is for kinds that are only read live.
	Never
)

// Ownership says how hedgerow tells its own objects of a kind from other people's.
type Ownership uint8

// The ways to own an object.
const (
	NotOwned Ownership = iota
	// ByName means that a name with NamePrefix is hedgerow's, whatever the labels say.
	ByName
	// ByLabel is for kinds whose names carry meaning.
	ByLabel
	// AsCopy is ByLabel for Copies. A further label tells them from a feature's own objects of the same API kind.
	AsCopy
)

// Phase is a kind's place in the order of writes. Objects are removed in the reverse order.
type Phase uint8

// The phases.
const (
	// PhaseNamespace is for the Namespace's own labels and record.
	PhaseNamespace Phase = iota
	PhasePolicy
	// PhaseMirror is for a network plugin's own policies, which repeat a part of the NetworkPolicies.
	PhaseMirror
	// PhaseDefaults comes before PhaseQuota, since a quota refuses the pods that lack default limits.
	PhaseDefaults
	PhaseCopy
	PhaseQuota
	// PhaseAccess lets people in, and so waits for all of the above.
	PhaseAccess
	// PhaseSupport is for what nothing else waits for.
	PhaseSupport
	// PhaseBacklog is for objects whose number a tenant decides. They must not delay any policy, not even by going.
	PhaseBacklog
)

// Typed returns the kind whose Go type is T.
func Typed[T any](version schema.GroupVersion, resource string, d Descriptor) Kind {
	d.goType = reflect.TypeFor[T]()
	return define(version, cmp.Or(d.Name, d.goType.Name()), resource, d)
}

// Custom returns a kind with no Go type. Unless the descriptor says otherwise, it is watched WhenDefined.
func Custom(group, version, name, resource string, d Descriptor) Kind {
	d.Watch = cmp.Or(d.Watch, WhenDefined)
	return define(schema.GroupVersion{Group: group, Version: version}, name, resource, d)
}

var noHooks Hooks

func define(version schema.GroupVersion, name, resource string, d Descriptor) Kind {
	d.GroupVersion, d.Name, d.Resource, d.Hooks = version, name, resource, cmp.Or(d.Hooks, &noHooks)
	d.qualified = version.WithResource(resource).GroupResource().String()
	return Kind{unique.Make(d)}
}

// Info describes the kind.
func (k Kind) Info() Descriptor { return k.handle.Value() }

// String gives the API's name of the kind.
func (k Kind) String() string { return k.Info().Name }

// Resource gives the kind's plural name, qualified by its group.
func (k Kind) Resource() string { return k.Info().qualified }

// Versions gives the kind in each version that a server may have it in, the newest first.
func (k Kind) Versions() []Kind {
	d := k.Info()
	if d.OlderVersion == "" {
		return []Kind{k}
	}
	d.GroupVersion.Version, d.OlderVersion = d.OlderVersion, ""
	return []Kind{k, {unique.Make(d)}}
}

// Definition names the CustomResourceDefinition of a custom kind.
func (k Kind) Definition() Ref { return Ref{Kind: Definition, Name: k.Resource()} }

// Owned reports whether hedgerow owns objects of the kind.
func (k Kind) Owned() bool { return k.Info().Ownership != NotOwned }

// OwnedByLabel reports whether the name of one of hedgerow's objects may as well be someone else's.
func (k Kind) OwnedByLabel() bool { return k.Owned() && k.Info().Ownership != ByName }

// Phase gives the kind's place in the order of writes.
func (k Kind) Phase() Phase { return k.Info().Phase }

// IsPolicy reports whether the kind's objects decide who reaches whom.
func (k Kind) IsPolicy() bool { return k.Phase() == PhasePolicy || k.Phase() == PhaseMirror }

// Typed reports whether the kind's objects have a Go type.
func (k Kind) Typed() bool { return k.Info().goType != nil }

// New returns an empty object of the kind.
func (k Kind) New() Object {
	d := k.Info()
	if d.goType != nil {
		return reflect.New(d.goType).Interface().(Object)
	}
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(d.GroupVersion.WithKind(d.Name))
	return obj
}

// NewCustom returns an object of a kind with no Go type, with a name, labels and annotations.
func (k Kind) NewCustom(meta metav1.ObjectMeta) *unstructured.Unstructured {
	obj := k.New().(*unstructured.Unstructured)
	obj.SetName(meta.Name)
	obj.SetLabels(meta.Labels)
	obj.SetAnnotations(meta.Annotations)
	return obj
}

// Scopes gives the keys under which an object is listed, which for most kinds is its namespace alone.
func (k Kind) Scopes(obj Object) []string {
	if more := k.Info().Hooks.Scopes; more != nil {
		return append(more(obj), obj.GetNamespace())
	}
	return []string{obj.GetNamespace()}
}
