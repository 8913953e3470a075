package inspect

import (
	"context"
	"io"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Proposal is a change that has yet to be made. The fields are those of PlanOptions, and the zero value is no change.
type Proposal struct {
	Config string
	Stdin  io.Reader
	Labels []string
}

// Reach says whether a connection may be made.
type Reach struct {
	// Allowed means from every pod of From to every pod of To.
	Allowed bool `json:"allowed"`
	// Unknown means that the answer depends on what the caller may not read. Allowed is then false.
	Unknown bool `json:"unknown,omitempty"`
	From    End  `json:"from"`
	To      End  `json:"to"`
	// Port is the one that was asked about, as "9092/TCP" or a name.
	Port string `json:"port"`
	// Paths has one entry, unless the pods of an end get different verdicts.
	Paths []Path `json:"paths"`
	// Remedies are alternatives. Each was rehearsed with the planner, and allows the connection.
	Remedies []Remedy `json:"remedies"`
	Caveats  []Caveat `json:"caveats"`
	Notes    []string `json:"notes"`
}

// Path is a verdict that some pairs of pods share.
type Path struct {
	// FromPods and ToPods name a pod that does not exist yet only if there are several paths.
	FromPods []string `json:"fromPods"`
	ToPods   []string `json:"toPods"`
	// Port is the one at the pod, to which a Service or a name led.
	Port    reach.Port `json:"port"`
	Allowed bool       `json:"allowed"`
	// Unknown means that neither end refuses for sure, and that the decision of one is not known.
	Unknown bool     `json:"unknown,omitempty"`
	Egress  Decision `json:"egress"`
	Ingress Decision `json:"ingress"`
}

// Decision is one end's answer. The NetworkPolicies that it names are in that end's namespace.
type Decision struct {
	Allowed bool `json:"allowed"`
	// Unknown means that Allowed is false only for want of knowing. With no DependsOn, the caller may not read this end.
	// Otherwise the other fields tell what was found, and DependsOn what could turn it.
	Unknown   bool     `json:"unknown,omitempty"`
	DependsOn []string `json:"dependsOn,omitempty"`
	// IsolatedBy names the policies that select this end in this direction.
	IsolatedBy []string `json:"isolatedBy"`
	// Policy is the first that allows the connection, if any does, and Rule the index of its rule.
	Policy string `json:"policy,omitempty"`
	Rule   *int   `json:"rule,omitempty"`
	// DecidedBy is the rule of a tier that has the last word, if any has. Policy is then empty.
	DecidedBy *reach.TierRule `json:"decidedBy,omitempty"`
	// PassedBy are the rules that left the decision to the next tier.
	PassedBy []reach.TierRule `json:"passedBy,omitempty"`
}

// The kinds of an End that are not Kubernetes's.
const (
	KindImagined = explain.KindImagined
	KindAddress  = explain.KindAddress
	// KindUnread is a name in a namespace that the caller may not read.
	KindUnread = explain.KindUnread
)

// End is what one end of a question turned out to be.
type End struct {
	// Kind is Pod, Service, the kind of a workload, KindImagined, KindAddress or KindUnread.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	// Name is an object's name, an imagined pod's labels, or an address.
	Name string `json:"name"`
}

// String gives the end as a question would name it.
func (e End) String() string { return explain.End(e).String() }

// Caveat is a reason why the network may behave otherwise than an answer says.
type Caveat struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Reach judges a connection at both ends, over everyone's policies. An end is NAMESPACE/NAME, NAMESPACE/KIND/NAME,
// NAMESPACE/KEY=VALUE,..., an IP address or a Service's DNS name. Each may end in :PORT, and the last two may be in a
// URL. The port is a number, NUMBER/PROTOCOL, a name, or empty for the destination's. If the caller may read only one
// end, that one is judged, and the answer may be Unknown.
func (s *Source) Reach(ctx context.Context, from, to, port string) (*Reach, error) {
	return s.ReachAfter(ctx, Proposal{}, from, to, port)
}

// ReachAfter is Reach as it would be once the daemon has acted on a proposal. The remedies add to the proposal.
func (s *Source) ReachAfter(ctx context.Context, p Proposal, from, to, port string) (*Reach, error) {
	proposed, err := rehearsal.ParseProposal(p.Config, p.Stdin, p.Labels)
	if err != nil {
		return nil, err
	}
	a, err := explain.Reach(ctx, s.source(), proposed, from, to, port)
	if err != nil {
		return nil, s.explained(err)
	}
	return &Reach{
		Allowed: a.Allowed, Unknown: a.Unknown, From: End(a.From), To: End(a.To), Port: a.Port,
		Paths: each(a.Paths, newPath), Remedies: each(a.Remedies, newRemedy),
		Caveats: each(a.Caveats, newCaveat), Notes: nonNil(a.Notes),
	}, nil
}

func newPath(p explain.Path) Path {
	return Path{
		FromPods: nonNil(p.FromPods), ToPods: nonNil(p.ToPods), Port: p.Port,
		Allowed: p.Allowed(), Unknown: !p.Allowed() && !p.Refused(),
		Egress: newDecision(p.Egress, p.EgressDoubt), Ingress: newDecision(p.Ingress, p.IngressDoubt),
	}
}

func newDecision(d reach.Decision, doubt explain.Doubt) Decision {
	decision := Decision{
		Allowed: d.Allowed, Unknown: doubt.Exists(), DependsOn: doubt.DependsOn,
		IsolatedBy: nonNil(d.IsolatedBy), Policy: d.Policy, DecidedBy: d.DecidedBy, PassedBy: d.PassedBy,
	}
	if d.Policy != "" {
		decision.Rule = &d.Rule
	}
	return decision
}

func newCaveat(c explain.Caveat) Caveat { return Caveat(c) }
