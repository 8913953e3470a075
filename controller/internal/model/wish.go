package model

import (
	"fmt"
	"slices"
	"time"

	"hedgerow.dev/hedgerow/labels"
)

// Wish is what one feature wants of one namespace. It states what it protects and what it allows; the planner composes
// the policies, and removes whatever of the feature's is no longer wished for.
type Wish struct {
	Feature labels.Feature
	// Summary says what the namespace has asked of the feature. It is empty when it has asked nothing.
	Summary string
	// Marks are labels for each of the feature's objects.
	Marks map[string]string

	// Walled means that the wish is the feature's whole wall, so that the namespace counts as fenced once it stands.
	Walled   bool
	Fences   []Fence
	Policies []Policy
	Objects  []Owned

	// Tolerate holds patterns of the names of other people's policies that may open the fences further.
	Tolerate []string
	// Edits are changes to shared objects. They are made in order, after the objects, and each needs the one before.
	Edits []Change
	// Behind, if set, is called when the fences and their carve-outs stand. It may add Edits and Problems, and
	// change the fences' Progress, which is recorded before any edit is made.
	Behind func()

	// ControlPlane is the control-plane namespace of the mesh that the namespace will be in, if any.
	ControlPlane string
	// Tunnel means that the namespace's pods are reached through Istio's ambient tunnel.
	Tunnel bool
	// Unenforced, unless empty, says why no NetworkPolicy has any effect here.
	Unenforced string

	// Labels go on the Namespace before the feature's objects and come off after them; LabelsLast reverses both.
	Labels     map[string]string
	LabelsLast bool
	// Badge is the key of hedgerow's own that only this feature may set. Unless wished for or held, it is forged.
	Badge string
	// Permanent labels go on the Namespace and are never taken back.
	Permanent map[string]string

	// Hold keeps all that the feature has here and the wish does not name: objects, fences and labels.
	Hold bool
	// Keep names objects that stay just as they stand. None is a policy.
	Keep map[Ref]bool

	Problems []Problem
	Notices  []Notice
	// Pending means that someone else has been asked for something, and that it is too early to say how that went.
	Pending bool
	// Revisit asks for another plan after this long, because the wish depends on something that is not watched.
	Revisit time.Duration
}

// Owned is an object that hedgerow creates and replaces whole.
type Owned struct {
	Kind   Kind
	Object Object
}

// Ref names the object.
func (o Owned) Ref() Ref { return RefTo(o.Kind, o.Object) }

// Feature gives the feature that the object belongs to.
func (o Owned) Feature() labels.Feature {
	feature, _ := Owner(o.Kind, o.Object)
	return feature
}

// Own wishes for an object. The planner adds the namespace and hedgerow's labels.
func (w *Wish) Own(kind Kind, obj Object) {
	w.Objects = append(w.Objects, Owned{Kind: kind, Object: obj})
}

// Names reports whether the wish holds a policy or an object of that kind and name.
func (w *Wish) Names(kind Kind, name string) bool {
	return kind == NetworkPolicy && slices.ContainsFunc(w.Policies, func(p Policy) bool { return p.Name == name }) ||
		slices.ContainsFunc(w.Objects, func(o Owned) bool { return o.Kind == kind && o.Object.GetName() == name })
}

// Unnamed keeps, in place, those of the objects that the wish does not name.
func (w *Wish) Unnamed(objects []Owned) []Owned {
	named := map[Ref]bool{}
	for _, policy := range w.Policies {
		named[Ref{Kind: NetworkPolicy, Name: policy.Name}] = true
	}
	for _, owned := range w.Objects {
		named[Ref{Kind: owned.Kind, Name: owned.Object.GetName()}] = true
	}
	return slices.DeleteFunc(objects, func(o Owned) bool { return named[Ref{Kind: o.Kind, Name: o.Object.GetName()}] })
}

// Fail reports something that keeps the namespace from being Ready.
func (w *Wish) Fail(reason Reason, format string, args ...any) {
	w.Problems = append(w.Problems, Problem{Feature: w.Feature, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// Warn reports something that deserves attention, and leaves the namespace Ready.
func (w *Wish) Warn(reason Reason, format string, args ...any) {
	w.Fail(reason, format, args...)
	w.Problems[len(w.Problems)-1].Warning = true
}

// Tell reports something about an object that the wish was made from, as an Event on that object.
func (w *Wish) Tell(kind Kind, about Object, reason Reason, format string, args ...any) {
	w.Notices = append(w.Notices, Notice{Kind: kind, About: about, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// RevisitIn asks for another plan after at most this long.
func (w *Wish) RevisitIn(delay time.Duration) {
	if w.Revisit == 0 || delay < w.Revisit {
		w.Revisit = delay
	}
}
