package feature

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Desired is what one feature wants in one namespace. It states what it protects and what it allows. The planner
// composes the policies, and removes every object of the feature's that is not named here.
type Desired struct {
	// Summary says what the namespace has asked of the feature. It is empty when it has asked nothing.
	Summary string

	Fences   []Fence
	Policies []netpol.Policy
	// Walled means that those are all of the feature's policies, so that the namespace counts as fenced once they exist.
	Walled bool
	// Tolerate holds patterns of the names of other people's policies that may open the fences further.
	Tolerate []string
	Network  Network

	// Objects are created and replaced whole. They and the policies get the namespace, and ObjectLabels.
	Objects      []resource.Item
	ObjectLabels map[string]string
	// Edits are changes to shared objects. They are made in order, after the objects, and each needs the one before.
	Edits  []model.Change
	Labels Labels
	// Annotations go on the Namespace, and come off it, along with the Labels.
	Annotations map[string]string
	// WithholdAccess lets nobody new in, and WithholdFenced keeps the namespace from first counting as fenced. Both are
	// for something that must stand before, and that no write of this plan brings.
	WithholdAccess, WithholdFenced bool
	// Routine names an object whose update no Event tells of.
	Routine resource.Ref

	// Frozen keeps all that the feature has here and does not name: objects, fences and labels.
	Frozen bool
	// Retain names objects that stay exactly as they are. None is a policy.
	Retain map[resource.Ref]bool

	Status
}

// Fence is the one policy that says who may reach a set of protected pods.
type Fence struct {
	// Name must change whenever Pods does, so that the old fence can stay over the old pods.
	Name     string
	Pods     metav1.LabelSelectorRequirement
	Rules    []model.IngressRule
	Progress model.Progress
}

// Network is what a feature knows of how traffic reaches the namespace. It bears on every feature's policies.
type Network struct {
	netpol.Transport
	// Apart means that no wall lets the namespace's pods reach each other, so that its own policies decide.
	Apart bool
	// Unenforced, unless empty, says why no NetworkPolicy has any effect here.
	Unenforced string
	// FenceWarnings are shown for each feature that has a fence.
	FenceWarnings []model.Problem
}

// Labels are those that a feature wants on the Namespace.
type Labels struct {
	// Set goes on before the feature's objects, and comes off after them. Last reverses both.
	Set  map[string]string
	Last bool
	// Permanent labels are never taken back.
	Permanent map[string]string
	// Revoke takes the feature's reserved label off even while the feature is frozen, unless Set has it.
	Revoke bool
}

// Status is what a feature, or a whole plan, has to say beside its objects.
type Status struct {
	Problems []model.Problem
	Events   []model.SourceEvent
	// Pending means that someone else has been asked for something, and that it is too early to say how that went.
	Pending bool
	// Looked means that pods were read to find a fence that selects none, and that there is no such fence.
	Looked bool
	// After, unless zero, is how soon to plan again without an event, because something that is not watched may change.
	After time.Duration
}

// RequeueAfter asks for another plan after at most this long. Zero asks for none.
func (s *Status) RequeueAfter(delay time.Duration) {
	if delay > 0 && (s.After == 0 || delay < s.After) {
		s.After = delay
	}
}

// Fail reports something that keeps the namespace from being Ready.
func (s *Status) Fail(reason model.Reason, format string, args ...any) {
	s.Problems = append(s.Problems, model.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// Await is Fail for what should pass by itself in a moment.
func (s *Status) Await(reason model.Reason, format string, args ...any) {
	s.Problems = append(s.Problems, model.Problem{Reason: reason, Message: fmt.Sprintf(format, args...), Awaited: true})
}

// Warn reports something that deserves attention, and leaves the namespace Ready.
func (s *Status) Warn(reason model.Reason, format string, args ...any) {
	s.Problems = append(s.Problems, model.Warning(reason, format, args...))
}

// Own adds an object.
func (d *Desired) Own(kind resource.Kind, obj resource.Object) {
	d.Objects = append(d.Objects, resource.Item{Kind: kind, Object: obj})
}

// Keep retains an object, unless it is nil.
func (d *Desired) Keep(kind resource.Kind, obj resource.Object) {
	if obj == nil {
		return
	}
	if d.Retain == nil {
		d.Retain = map[resource.Ref]bool{}
	}
	d.Retain[resource.RefTo(kind, obj)] = true
}

// Mark gives an object the labels that say whose it is.
func (d *Desired) Mark(owner labels.Feature, obj resource.Object) {
	set := k8slabels.Merge(obj.GetLabels(), d.ObjectLabels)
	maps.Copy(set, resource.OwnerLabels(owner))
	obj.SetLabels(set)
}

// Has reports whether a policy or an object of that kind and name is desired.
func (d *Desired) Has(kind resource.Kind, name string) bool {
	isPolicy := func(p netpol.Policy) bool { return p.Name == name }
	return kind == resource.NetworkPolicy && slices.ContainsFunc(d.Policies, isPolicy) ||
		slices.ContainsFunc(d.Objects, func(o resource.Item) bool { return o.Kind == kind && o.Object.GetName() == name })
}

// Omitted gives those of the objects that are not desired.
func (d *Desired) Omitted(objects []resource.Item) []resource.Item {
	named := map[resource.Ref]bool{}
	for _, policy := range d.Policies {
		named[resource.Ref{Kind: resource.NetworkPolicy, Name: policy.Name}] = true
	}
	for _, item := range d.Objects {
		named[resource.Ref{Kind: item.Kind, Name: item.Object.GetName()}] = true
	}
	return slices.DeleteFunc(slices.Clone(objects), func(o resource.Item) bool {
		return named[resource.Ref{Kind: o.Kind, Name: o.Object.GetName()}]
	})
}

// WarnSource records a warning Event on an object that the feature has read.
func (d *Desired) WarnSource(kind resource.Kind, obj resource.Object, reason model.Reason, format string, args ...any) {
	d.Events = append(d.Events, model.SourceEvent{
		Source: resource.RefTo(kind, obj), Version: obj.GetResourceVersion(), Problem: model.Warning(reason, format, args...),
	})
}

// definitionGrace is how long an API may take from being defined to being listed before that is a failure.
const definitionGrace = 10 * time.Second

// Needs reports whether an optional kind can be used, and fails if not. purpose says what it is needed for. One that is
// just arriving is waited for in silence: else each namespace would fail for a moment, with an Event.
func (d *Desired) Needs(in *Input, kind resource.Kind, purpose string) bool {
	err := in.Cluster.Served(kind)
	if definition := in.Cluster.Get(kind.Definition()); definition != nil {
		left := definition.GetCreationTimestamp().Add(definitionGrace).Sub(in.Now)
		if definition.GetDeletionTimestamp() != nil {
			err = model.ErrNotServed // The API server deletes its objects, and would refuse each repair.
		} else if err != nil && left > 0 {
			d.Pending = true
			d.RequeueAfter(left)
			return false
		}
	}
	if err != nil {
		d.Fail(model.APIMissing, "%s needs the API %s, and %v", purpose, kind.Resource(), err)
	}
	return err == nil
}

// Knows is Needs for a kind that may as well be absent.
func (d *Desired) Knows(in *Input, kind resource.Kind, purpose string) bool {
	err := in.Cluster.Served(kind)
	return err == nil || errors.Is(err, model.ErrNotServed) || d.Needs(in, kind, purpose)
}
