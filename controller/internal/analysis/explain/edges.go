package explain

import (
	"context"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Edge is a direction in which connections may be opened.
type Edge struct {
	From, To string
	Ports    []reach.PortRange
	Partial  bool
}

// Ruling is ports that a rule of a tier accepts or denies, between some pods of two nodes.
type Ruling struct {
	From, To string
	reach.Ruling
}

// edgesAmong judges each ordered pair of nodes that has an end in the cluster.
func edgesAmong(
	ctx context.Context, w *rehearsal.World, network *reach.Network, nodes []Node,
) (edges []Edge, rulings []Ruling, err error) {
	tiered := len(w.Tiers().Policies) > 0
	for i, from := range nodes {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		w.Progress.Report("judging the connections of workload %d of %d", i+1, len(nodes))
		for j, to := range nodes {
			if i == j || from.Namespace == "" && to.Namespace == "" {
				continue
			}
			if edge := edgeBetween(network, from, to); len(edge.Ports) > 0 {
				edges = append(edges, edge)
			}
			if tiered {
				rulings = append(rulings, rulingsBetween(network, from, to)...)
			}
		}
	}
	return edges, rulings, nil
}

func edgeBetween(network *reach.Network, from, to Node) Edge {
	edge := Edge{From: from.ID, To: to.ID}
	var open reach.PortSet
	for i, source := range from.pods {
		for j, destination := range to.pods {
			ports := network.Ports(source.Endpoint, destination.Endpoint)
			if !ports.Equal(open) {
				edge.Partial, open = edge.Partial || i+j > 0, open.Union(ports)
			}
		}
	}
	edge.Ports = open.Ranges()
	return edge
}

func rulingsBetween(network *reach.Network, from, to Node) (rulings []Ruling) {
	for _, source := range from.pods {
		for _, destination := range to.pods {
			for _, r := range network.Rulings(source.Endpoint, destination.Endpoint) {
				if i := slices.IndexFunc(rulings, func(known Ruling) bool { return known.TierRule == r.TierRule }); i >= 0 {
					rulings[i].Ports = rulings[i].Ports.Union(r.Ports)
				} else {
					rulings = append(rulings, Ruling{from.ID, to.ID, r})
				}
			}
		}
	}
	return rulings
}
