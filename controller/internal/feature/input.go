package feature

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// Input is all that a feature is shown of one namespace, and of the cluster round it.
type Input struct {
	Namespace *corev1.Namespace
	Intent    labels.Intent
	// Requested names the features that the Namespace's labels ask for, well spelt or not.
	Requested []labels.Feature
	Applied   model.Applied

	// Home is the daemon's own namespace.
	Home   string
	Config *config.Reader
	*model.Topology
	Cluster model.Cluster
	Now     time.Time
	// Grace is how long a new fence may exist before pods are read only to warn of it. LastLook is when that read
	// last gave no warning, or zero.
	Grace    time.Duration
	LastLook time.Time
	Memo     *Memo

	// Owned holds hedgerow's objects in the namespace by feature, in order of kind and name. They must not be changed.
	Owned map[labels.Feature][]resource.Item
	// Answers holds the live reads that an earlier plan asked for, and Asked collects those that it lacks.
	Answers map[model.Read]model.Answer
	Asked   []model.Read

	here map[resource.Kind][]resource.Object
}

// Read gives the answer to a live read. If there is none yet it asks for one, and the plan will be made again.
func (in *Input) Read(read model.Read) (answer model.Answer, answered bool) {
	answer, answered = in.Answers[read]
	if !answered {
		in.Asked = append(in.Asked, read)
	}
	return answer, answered
}

// Pods reads the pods of a fence, terminating ones included.
func (in *Input) Pods(fence metav1.LabelSelectorRequirement) (answer model.Answer, answered bool) {
	pods := selector.String(model.Selecting(fence))
	return in.Read(model.Read{Kind: resource.Pod, Namespace: in.Namespace.Name, Selector: pods})
}

// Here lists the namespace's objects of a kind, by name. The list must not be changed. It is read once, since the
// caches move on during a plan, whose parts must all see the same version of an object.
func (in *Input) Here(kind resource.Kind) []resource.Object {
	if live, ok := in.Answers[model.Read{Kind: kind, Namespace: in.Namespace.Name}]; ok && live.Err == nil {
		return live.Objects
	}
	objects, listed := in.here[kind]
	if !listed {
		if in.here == nil {
			in.here = map[resource.Kind][]resource.Object{}
		}
		objects = in.Cluster.List(model.Query{Kind: kind, Scope: in.Namespace.Name})
		in.here[kind] = objects
	}
	return objects
}

// Named gives the one of that name from Here, or nil.
func (in *Input) Named(kind resource.Kind, name string) resource.Object {
	objects := in.Here(kind)
	i, found := slices.BinarySearchFunc(objects, name, func(obj resource.Object, name string) int {
		return strings.Compare(obj.GetName(), name)
	})
	if !found {
		return nil
	}
	return objects[i]
}

// WasFenced reports whether the Fenced condition lists a feature: its policies have been in place, and have not gone.
func (in *Input) WasFenced(feature labels.Feature) bool {
	fenced, _ := resource.Condition(in.Namespace, labels.ConditionFenced)
	return slices.Contains(strings.Split(fenced.Message, model.FencedSeparator), string(feature))
}

// ProfileGarbled reports whether someone tried to name a profile and failed. Falling back on the default one would
// put walls round a namespace that was only to be adopted.
func ProfileGarbled(intent labels.Intent) bool {
	return slices.ContainsFunc(intent.Mistakes, func(m labels.Mistake) bool {
		if m.Annotation || !m.UnknownKey {
			return !m.Annotation && m.Key == labels.Profile
		}
		nearest, _ := spell.Nearest(m.Key, m.Valid)
		return nearest == labels.Profile
	})
}
