// Package feature defines what a feature is: a pure function from what it is shown of one namespace to what that
// namespace should have. Each feature is a package below this one, and one line in package all. A feature touches no
// client and imports no other feature.
package feature

import (
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Feature is one thing that a namespace can have. It may also be a Fencer, a Runner, an Opener, a Watcher or a Copier.
type Feature interface {
	Info() Info
	// Desired is called for every namespace, also for those that do not ask for the feature.
	Desired(*Input) *Desired
}

// Info is what holds for a feature in every namespace.
type Info struct {
	Name labels.Feature
	// Label is the key with which a Namespace asks for the feature. It is empty if the config alone decides.
	Label string
	// ReservedLabel is a key that only this feature may set on a Namespace. Any value that it did not set is removed.
	ReservedLabel string
	// ReadsLabels are further keys that it reads. The caches keep them on an object with too many labels to keep all.
	ReadsLabels []string
	// Kinds are those that it reads or writes beside the kinds of package resource.
	Kinds []resource.Kind
	// Source is the kind that its objects are made from, where that is not their own kind.
	Source resource.Kind
	Walls  netpol.Walls
}

// Fencer is a feature that protects pods with fences.
type Fencer interface {
	// Recognize reports whether a policy that is not on record can be one of its fences, and gives that fence with every
	// rule that it may be trusted with.
	Recognize(in *Input, policy *networkingv1.NetworkPolicy) (Fence, bool)
	// Remedy says how to close what someone else's policy opens in a fence. usual is the advice that fits any policy.
	Remedy(foreign *networkingv1.NetworkPolicy, fence model.AppliedFence, usual string) string
	// Essential reports whether a rule comes first when a fence's record has no room for all.
	Essential(in *Input, rule model.IngressRule) bool
}

// Runner is a Fencer that acts on the pods behind its fences.
type Runner interface {
	// BehindFences is called once the fences are in place, and no other policy selects their pods. It may add Edits and
	// Problems, and change the fences' Progress, which is recorded before any edit is made.
	BehindFences(*Input, *Desired)
}

// Opener is a feature that shuts nothing, and only opens what the others shut.
type Opener interface {
	// Open is called once the others' fences and policies are known, unless they shut nothing. Each policy that it adds is
	// a Supplement.
	Open(*Input, *Desired, netpol.Restrictions)
}

// Watcher is a feature for which the config decides what is watched.
type Watcher interface {
	// Watches names single objects of WhenNamed kinds. A reference with no name brings a whole kind. Of a
	// WhenDiscovered kind, other people's objects are read only in the namespaces that such references have.
	Watches(*config.Config) []resource.Ref
}

// Copier is a feature that copies what tenants write, and so has to tell them how that went.
type Copier interface {
	// Copied gives the Event to record on the source of a copy that was written.
	Copied(model.Change) (model.Reason, string)
	// Rejected reports whether a write failed for good, so that only an edit of the source can help, and says why.
	Rejected(model.Change, error) (model.Problem, bool)
}
