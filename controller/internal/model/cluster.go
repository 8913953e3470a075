// Package model holds the types that the planner, the features and the write path share: what a plan reads, and the
// changes and problems that come out of it.
package model

import (
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Cluster is what is known of the watched kinds: the daemon's caches, or a command's snapshot. The objects that it
// returns are shared and must not be changed.
type Cluster interface {
	// Get returns the object, or nil.
	Get(ref resource.Ref) resource.Object
	// List returns the objects that match, sorted by name.
	List(query Query) []resource.Object
	// Served returns nil if Get and List tell the truth about a kind. Otherwise they find nothing, and it returns
	// ErrNotServed, or why it is not known what there is.
	Served(kind resource.Kind) error
}

// WholeCluster is a Cluster that can also give all of a kind. No namespace's plan may, since it would depend on all.
type WholeCluster interface {
	Cluster
	All(kind resource.Kind) []resource.Object
}

// ErrNotServed means that the cluster has no such API, and so no such objects.
var ErrNotServed = errors.New("its CustomResourceDefinition is not installed; install it")

// ErrUnlisted means that a watch has only just begun.
var ErrUnlisted = errors.New("it has not been listed yet")

// Query asks for the objects of a kind in one scope (see resource.Kind.Scopes).
type Query struct {
	Kind     resource.Kind
	Scope    string
	Selector metav1.LabelSelector
}

// Matches reports whether an object of the query's kind answers it.
func (q Query) Matches(obj resource.Object) bool {
	everything := len(q.Selector.MatchLabels)+len(q.Selector.MatchExpressions) == 0 // This spares a copy of the labels.
	return slices.Contains(q.Kind.Scopes(obj), q.Scope) &&
		(everything || selector.Matches(q.Selector, obj.GetLabels()))
}

// Read asks the API server itself: for one object by Name, or for those that match Selector.
type Read struct {
	Kind            resource.Kind
	Namespace, Name string
	Selector        string
	// Advisory means that only a warning depends on a list, which may therefore be a little behind.
	Advisory bool
}

// ReadOf asks for what a reference names: one object or, with no name, a whole kind.
func ReadOf(ref resource.Ref) Read {
	return Read{Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// Answer is the outcome of a Read. An object that does not exist is no error.
type Answer struct {
	Objects []resource.Object
	Err     error
}

// First gives the object of a Read by name, or nil.
func (a Answer) First() resource.Object {
	if len(a.Objects) == 0 {
		return nil
	}
	return a.Objects[0]
}
