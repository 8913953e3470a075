package explain

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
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

// edgesAmong judges the ordered pairs of nodes that have an end in the cluster.
func edgesAmong(
	ctx context.Context, w *rehearsal.World, network *reach.Network, nodes []Node,
) (edges []Edge, rulings []Ruling, err error) {
	w.Progress.Report("judging the connections of %d workloads", len(nodes))
	for _, pair := range pairsToShow(w, network, nodes) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		from, to := nodes[pair[0]], nodes[pair[1]]
		if edge := edgeBetween(network, from, to); len(edge.Ports) > 0 {
			edges = append(edges, edge)
		}
		rulings = append(rulings, rulingsBetween(network, from, to)...)
	}
	return edges, rulings, nil
}

// pairsToShow gives, by their indexes and in order, the pairs of nodes that may have an edge or a ruling.
func pairsToShow(w *rehearsal.World, network *reach.Network, nodes []Node) [][2]int {
	pairs, namespaces, index := sets.New[[2]int](), sets.New[string](), map[string]int{}
	var pods []impact.Workload
	for i, node := range nodes {
		if node.Namespace == "" {
			for j, other := range nodes {
				if other.Namespace != "" {
					pairs.Insert([2]int{i, j}, [2]int{j, i})
				}
			}
			continue
		}
		index[node.ID] = i
		namespaces.Insert(node.Namespace)
		for _, pod := range node.pods {
			pod.Name = "" // A pod always reaches itself, which says nothing of those that it stands for.
			pods = append(pods, impact.Workload{Name: node.ID, End: pod.Endpoint})
		}
	}
	state := impact.State{Network: network}
	for name := range namespaces {
		state.Namespaces = append(state.Namespaces, w.Objects.Namespace(name))
		state.Policies = append(state.Policies, policiesIn(w, name)...)
	}
	for from, to := range impact.Pairs(state, pods, func(from, to reach.Endpoint) bool {
		return !network.Ports(from, to).IsEmpty() || len(network.Rulings(from, to)) > 0
	}) {
		if from.Name != to.Name {
			pairs.Insert([2]int{index[from.Name], index[to.Name]})
		}
	}
	return slices.SortedFunc(maps.Keys(pairs), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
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
