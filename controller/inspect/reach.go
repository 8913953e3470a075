package inspect

import (
	"context"
	"io"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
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
	// FromPods and ToPods are empty where no pod exists.
	FromPods []string `json:"fromPods"`
	ToPods   []string `json:"toPods"`
	// Port is the one at the pod, to which a Service or a name led.
	Port    reach.Port `json:"port"`
	Allowed bool       `json:"allowed"`
	Egress  Decision   `json:"egress"`
	Ingress Decision   `json:"ingress"`
}

// Decision is one end's answer. The NetworkPolicies that it names are in that end's namespace.
type Decision struct {
	Allowed bool `json:"allowed"`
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
)

// End is what one end of a question turned out to be.
type End struct {
	// Kind is Pod, Service, the kind of a workload, KindImagined or KindAddress.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	// Name is an object's name, an imagined pod's labels, or an address.
	Name string `json:"name"`
}

// String gives the end as a question would name it.
func (e End) String() string { return explain.End(e).String() }

// Remedy is one way to allow a connection. All of it is needed.
type Remedy struct {
	Labels []NewLabel `json:"labels"`
	Rules  []NewRule  `json:"rules"`
}

// NewLabel is a label that a namespace lacks.
type NewLabel struct {
	Namespace string `json:"namespace"`
	Key       string `json:"key"`
	Value     string `json:"value"`
}

// NewRule is an addition to one list of rules in the config.
type NewRule struct {
	// Path holds the keys that lead to the list. A broker is given by its name.
	Path []string `json:"path"`
	// Add holds the items, each as one line of YAML.
	Add []string `json:"add"`
	// Lines shows the items in their place, as YAML.
	Lines string `json:"lines"`
}

// Caveat is a reason why the network may behave otherwise than an answer says.
type Caveat struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Map says who reaches whom among the workloads of some namespaces.
type Map struct {
	// Nodes holds the workloads, by namespace and name, and then the two that stand for the rest of the world.
	Nodes []Node `json:"nodes"`
	// Edges holds an entry for each ordered pair of different nodes with an open port.
	Edges []Edge `json:"edges"`
	// Rulings holds an entry for each such pair, with or without an open port, and each rule of a tier that decides.
	Rulings []Ruling `json:"rulings,omitempty"`
	Caveats []Caveat `json:"caveats"`
	Notes   []string `json:"notes"`
}

// Node is a workload, or a part of the rest of the world.
type Node struct {
	// ID is unique in the map. A workload's is an end that Reach takes.
	ID string `json:"id"`
	End
}

// Edge is a direction in which connections may be opened.
type Edge struct {
	From  string            `json:"from"`
	To    string            `json:"to"`
	Ports []reach.PortRange `json:"ports"`
	// Partial means that some of the ports are open between only some of the pods.
	Partial bool `json:"partial"`
}

// Ruling is ports that a rule of a tier accepts or denies, between some pods of two nodes.
type Ruling struct {
	From      string            `json:"from"`
	To        string            `json:"to"`
	Ports     []reach.PortRange `json:"ports"`
	DecidedBy reach.TierRule    `json:"decidedBy"`
}

// Reach judges a connection at both ends, over everyone's policies. An end is NAMESPACE/NAME, NAMESPACE/KIND/NAME,
// NAMESPACE/KEY=VALUE,... or an IP address. The port is a number, NUMBER/PROTOCOL or a name.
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
		return nil, kube.Explained(err)
	}
	return &Reach{
		Allowed: a.Allowed, From: End(a.From), To: End(a.To), Port: a.Port, Paths: each(a.Paths, newPath),
		Remedies: each(a.Remedies, newRemedy), Caveats: each(a.Caveats, newCaveat), Notes: nonNil(a.Notes),
	}, nil
}

// Map judges every pair of workloads in the namespaces, and each workload with the rest of the world.
func (s *Source) Map(ctx context.Context, namespaces ...string) (*Map, error) {
	return s.MapAfter(ctx, Proposal{}, namespaces...)
}

// MapAfter is Map as it would be once the daemon has acted on a proposal.
func (s *Source) MapAfter(ctx context.Context, p Proposal, namespaces ...string) (*Map, error) {
	proposed, err := rehearsal.ParseProposal(p.Config, p.Stdin, p.Labels)
	if err != nil {
		return nil, err
	}
	graph, err := explain.Map(ctx, s.source(), proposed, namespaces)
	if err != nil {
		return nil, kube.Explained(err)
	}
	return &Map{
		Nodes: each(graph.Nodes, func(n explain.Node) Node { return Node{n.ID, End(n.End)} }),
		Edges: each(graph.Edges, func(e explain.Edge) Edge { return Edge(e) }),
		Rulings: each(graph.Rulings, func(r explain.Ruling) Ruling {
			return Ruling{r.From, r.To, r.Ports.Ranges(), r.TierRule}
		}),
		Caveats: each(graph.Caveats, newCaveat), Notes: nonNil(graph.Notes),
	}, nil
}

func newPath(p explain.Path) Path {
	return Path{nonNil(p.FromPods), nonNil(p.ToPods), p.Port, p.Allowed(), newDecision(p.Egress), newDecision(p.Ingress)}
}

func newDecision(d reach.Decision) Decision {
	decision := Decision{
		Allowed: d.Allowed, IsolatedBy: nonNil(d.IsolatedBy), Policy: d.Policy, DecidedBy: d.DecidedBy, PassedBy: d.PassedBy,
	}
	if d.Policy != "" {
		decision.Rule = &d.Rule
	}
	return decision
}

func newRemedy(r explain.Remedy) Remedy {
	return Remedy{
		Labels: each(r.Labels, func(l rehearsal.Label) NewLabel { return NewLabel{l.Namespace, l.Key, l.Value} }),
		Rules:  each(r.Rules, func(rule explain.Rule) NewRule { return NewRule(rule) }),
	}
}

func newCaveat(c explain.Caveat) Caveat { return Caveat(c) }
