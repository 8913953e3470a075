package explain

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Graph says who reaches whom. inspect.Map describes the fields.
type Graph struct {
	Nodes   []Node
	Edges   []Edge
	Rulings []Ruling
	Undrawn []audit.Opening
	Caveats []Caveat
	Notes   []string
}

// Node is a workload, or a part of the rest of the world.
type Node struct {
	ID string
	foundEnd
}

// Map judges every pair of workloads in the namespaces, and each workload with the rest of the world.
func Map(
	ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal, namespaces []string,
) (*Graph, error) {
	if len(namespaces) == 0 {
		return nil, errors.New("a map needs a namespace; name at least one")
	}
	namespaces = sets.List(sets.New(namespaces...))
	w, err := open(ctx, source, proposed, namespaces)
	if err != nil {
		return nil, err
	}
	graph, network := &Graph{Nodes: append(workloadNodes(w, namespaces), outsideNodes(w)...)}, networkOf(w, namespaces)
	if graph.Edges, graph.Rulings, err = edgesAmong(ctx, w, network, graph.Nodes); err != nil {
		return nil, err
	}
	var hostNetworked []string
	var ends []inventory.Pod
	for _, node := range graph.Nodes {
		if ends = append(ends, node.pods...); node.onHostNetwork() {
			hostNetworked = append(hostNetworked, node.ID)
		}
	}
	var deciding []reach.TierRule
	for _, r := range graph.Rulings {
		deciding = append(deciding, r.TierRule)
	}
	graph.Caveats = slices.Concat(caveats(w, namespaces, hostNetworked), DomainCaveats(w, namespaces),
		TierCaveats(w, namespaces, deciding), AddressCaveats(w, namespaces, ends), PluginCaveats(w, namespaces, ends))
	graph.Undrawn, graph.Notes = audit.Beyond(w, namespaces), w.Notes()
	return graph, nil
}

func workloadNodes(w *rehearsal.World, namespaces []string) (nodes []Node) {
	for _, namespace := range namespaces {
		workloads := inventory.Workloads(w.Objects, namespace)
		if len(workloads) == 0 {
			w.Note("namespace %s has no workload", namespace)
		}
		for i, workload := range workloads {
			end := workloadEnd(workload)
			id := end.String()
			if i > 0 && workloads[i-1].Name == end.Name || i+1 < len(workloads) && workloads[i+1].Name == end.Name {
				id = namespace + "/" + strings.ToLower(end.Kind) + "/" + end.Name
			}
			nodes = append(nodes, Node{id, end})
		}
	}
	return nodes
}

// outsideNodes stand for the rest of the world: a pod with no labels, in a namespace with none and no policy, and a
// public address that no rule singles out.
func outsideNodes(w *rehearsal.World) []Node {
	node := func(kind, name string, end reach.Endpoint) Node {
		return Node{name, foundEnd{End: End{Kind: kind, Name: name}, pods: []inventory.Pod{{Endpoint: end}}}}
	}
	return []Node{
		node("Elsewhere", "other namespaces", reach.Endpoint{Namespace: "(no namespace has this name)"}),
		node("Internet", "internet", reach.Endpoint{IPs: rehearsal.Internet(w)}),
	}
}
