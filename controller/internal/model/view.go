package model

import (
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Cluster is what is known of the watched kinds: the daemon's caches, or a command's snapshot. The objects that it
// returns are shared and must not be changed.
type Cluster interface {
	// Get returns the object, or nil.
	Get(ref Ref) Object
	// List returns the objects that match, sorted by name.
	List(query Query) []Object
	// Served returns nil if Get and List tell the truth about a kind. Otherwise they find nothing, and it returns
	// ErrNotServed, or why it is not known what there is.
	Served(kind Kind) error
}

// ErrNotServed means that the cluster has no such API, and so no such objects.
var ErrNotServed = errors.New("its CustomResourceDefinition is not installed; install it")

// Query asks for the objects of a kind in one scope (see Kind.Scope).
type Query struct {
	Kind     Kind
	Scope    string
	Selector metav1.LabelSelector
}

// Matches reports whether an object of the query's kind answers it.
func (q Query) Matches(obj Object) bool {
	everything := len(q.Selector.MatchLabels)+len(q.Selector.MatchExpressions) == 0 // This spares a copy of the labels.
	return q.Kind.Scope(obj) == q.Scope && (everything || selector.Matches(q.Selector, obj.GetLabels()))
}

// Read asks the API server itself: for one object by Name, or for those that match Selector.
type Read struct {
	Kind            Kind
	Namespace, Name string
	Selector        string
}

// Answer is the outcome of a Read. An object that does not exist is no error.
type Answer struct {
	Objects []Object
	Err     error
}

// First gives the object of a Read by name, or nil.
func (a Answer) First() Object {
	if len(a.Objects) == 0 {
		return nil
	}
	return a.Objects[0]
}

// Environment is what every namespace is planned against.
type Environment struct {
	// Home is the daemon's own namespace.
	Home string
	// Config is the last accepted config, or nil when there is none.
	Config *config.Config
	// DNS and APIServer hold the discovered and the configured addresses. Every rule has ports, and peers unless the
	// config says `any`. APIService and APIEndpoints are the two parts of APIServer.
	DNS, APIServer, APIService, APIEndpoints []EgressRule
	// DNSUnknown means that nothing in DNS is sure to work.
	DNSUnknown bool
	// Internet holds the public addresses.
	Internet []Peer
	// Platform is what the cloud and the network plugin need. It may be wrong while there are UnreadSigns.
	Platform    platform.Traits
	UnreadSigns []string
	// Retiring means that hedgerow is being taken out, so that every namespace counts as having opted out.
	Retiring bool
}

// APIServerPeers gives the API server's addresses.
func (e *Environment) APIServerPeers() []Peer {
	var peers []Peer
	for _, rule := range e.APIServer {
		peers = append(peers, rule.To...)
	}
	return peers
}

// Excludes reports whether hedgerow keeps out of a namespace.
func (e *Environment) Excludes(namespace string) bool {
	return namespace == e.Home || e.Config != nil && e.Config.Excluded(namespace)
}

// Lister gives the tenant that lists a namespace in the config, or "".
func (e *Environment) Lister(namespace string) string {
	if e.Config == nil || e.Config.Listed[namespace] == "" || e.Excludes(namespace) {
		return ""
	}
	return e.Config.Listed[namespace]
}

// View is all that a plan depends on.
type View struct {
	*Environment
	Cluster Cluster
	Now     time.Time
	// Grace is how long a new fence may stand before pods are read only to warn of it. The commands give none.
	Grace time.Duration
	// Memo, unless nil, saves parsing an object again for each namespace and plan.
	Memo *Memo
	// Verdicts, unless nil, has others' policies judged only after the writes, and a little at a time.
	Verdicts *Verdicts
	// Answers holds the live reads that an earlier plan asked for. They are void once anything has been written.
	Answers map[Read]Answer
}

// Input is a view as the features of one namespace see it.
type Input struct {
	View
	Namespace *corev1.Namespace
	Intent    labels.Intent
	Applied   Applied
	// Ours holds the owned objects that stand here, in order of kind and name.
	Ours []Owned
	// byFeature is made from Ours when it is first needed.
	byFeature map[labels.Feature][]Owned

	// Asked collects the reads that the view could not answer.
	Asked []Read
}

// Read gives the answer to a live read. If there is none yet it asks for one, and the plan will be made again.
func (in *Input) Read(read Read) (answer Answer, answered bool) {
	answer, answered = in.Answers[read]
	if !answered {
		in.Asked = append(in.Asked, read)
	}
	return answer, answered
}

// Pods reads the pods of a fence, terminating ones included.
func (in *Input) Pods(fence metav1.LabelSelectorRequirement) (answer Answer, answered bool) {
	return in.Read(Read{Kind: Pod, Namespace: in.Namespace.Name, Selector: selector.String(Selecting(fence))})
}

// Here lists the namespace's objects of a kind.
func (in *Input) Here(kind Kind) []Object {
	if live, ok := in.Answers[Read{Kind: kind, Namespace: in.Namespace.Name}]; ok && live.Err == nil {
		return live.Objects
	}
	return in.Cluster.List(Query{Kind: kind, Scope: in.Namespace.Name})
}

// Owned lists a feature's objects in the namespace.
func (in *Input) Owned(feature labels.Feature) []Owned {
	if in.byFeature == nil {
		in.byFeature = map[labels.Feature][]Owned{}
		for _, owned := range in.Ours {
			owner := owned.Feature()
			in.byFeature[owner] = append(in.byFeature[owner], owned)
		}
	}
	return slices.Clone(in.byFeature[feature])
}
