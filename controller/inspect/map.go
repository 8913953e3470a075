package inspect

import (
	"context"

	"hedgerow.dev/hedgerow/controller/internal/analysis/explain"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Map says who reaches whom among the workloads of some namespaces.
type Map struct {
	// Nodes holds the workloads, by namespace and name, and then the two that stand for the rest of the world.
	Nodes []Node `json:"nodes"`
	// Edges holds an entry for each ordered pair of different nodes with an open port.
	Edges []Edge `json:"edges"`
	// Rulings holds an entry for each such pair, with or without an open port, and each rule of a tier that decides.
	Rulings []Ruling `json:"rulings,omitempty"`
	// Undrawn holds what rules allow to and from other namespaces and address ranges, which have no node.
	Undrawn []Opening `json:"undrawn,omitempty"`
	Caveats []Caveat  `json:"caveats"`
	Notes   []string  `json:"notes"`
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
		return nil, s.explained(err)
	}
	return &Map{
		Nodes: each(graph.Nodes, func(n explain.Node) Node { return Node{n.ID, End(n.End)} }),
		Edges: each(graph.Edges, func(e explain.Edge) Edge { return Edge(e) }),
		Rulings: each(graph.Rulings, func(r explain.Ruling) Ruling {
			return Ruling{r.From, r.To, r.Ports.Ranges(), r.TierRule}
		}),
		Undrawn: each(graph.Undrawn, newOpening), Caveats: each(graph.Caveats, newCaveat), Notes: nonNil(graph.Notes),
	}, nil
}
