package inspect

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The kinds of the two nodes that stand for the rest of the world.
const (
	// kindElsewhere is a pod with no labels, in a namespace with none and no policy.
	kindElsewhere = "Elsewhere"
	// kindInternet is a public address that no rule singles out.
	kindInternet = "Internet"
)

// Map says who reaches whom among the workloads of some namespaces.
type Map struct {
	// Nodes holds the workloads, by namespace and name, and then the two that stand for the rest of the world.
	Nodes []Node `json:"nodes"`
	// Edges holds an entry for each ordered pair of different nodes with an open port.
	Edges   []Edge   `json:"edges"`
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

type mapNode struct {
	Node
	pods []inventory.Pod
}

// Map judges every pair of workloads in the namespaces, and each workload with the rest of the world.
func (s *Source) Map(ctx context.Context, namespaces ...string) (*Map, error) {
	if len(namespaces) == 0 {
		return nil, errors.New("a map needs a namespace; name at least one")
	}
	namespaces = sortedSet(namespaces)
	w, err := s.openNamespaces(ctx, namespaces)
	if err != nil {
		return nil, err
	}
	nodes, network := append(w.mapNodes(namespaces), outsiders()...), w.network(namespaces...)
	result := &Map{Edges: []Edge{}}
	var hostNetworked []string
	for i, from := range nodes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.report("judging the connections of workload %d of %d", i+1, len(nodes))
		result.Nodes = append(result.Nodes, from.Node)
		if slices.ContainsFunc(from.pods, onHostNetwork) {
			hostNetworked = append(hostNetworked, from.ID)
		}
		for j, to := range nodes {
			if i == j || from.Namespace == "" && to.Namespace == "" {
				continue
			}
			if edge := edgeBetween(network, from, to); len(edge.Ports) > 0 {
				result.Edges = append(result.Edges, edge)
			}
		}
	}
	result.Caveats, result.Notes = w.caveats(namespaces, hostNetworked), w.remarks()
	return result, nil
}

func (w *world) mapNodes(namespaces []string) []mapNode {
	var nodes []mapNode
	for _, namespace := range namespaces {
		workloads := inventory.Workloads(w.Objects, namespace)
		if len(workloads) == 0 {
			w.notes = append(w.notes, "namespace "+namespace+" has no workload")
		}
		for i, workload := range workloads {
			end := End{workload.Kind, namespace, workload.Name}
			node := mapNode{Node{end.String(), end}, workload.Ends()}
			if i > 0 && workloads[i-1].Name == end.Name || i+1 < len(workloads) && workloads[i+1].Name == end.Name {
				node.ID = namespace + "/" + strings.ToLower(end.Kind) + "/" + end.Name
			}
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func outsiders() []mapNode {
	outsider := func(kind, name string, end reach.Endpoint) mapNode {
		return mapNode{Node{name, End{Kind: kind, Name: name}}, []inventory.Pod{{Endpoint: end}}}
	}
	// Any public addresses would do that are not well known. They are only matched against ipBlocks.
	public := []netip.Addr{netip.MustParseAddr("198.17.0.1"), netip.MustParseAddr("2a00::1")}
	return []mapNode{
		outsider(kindElsewhere, "other namespaces", reach.Endpoint{Namespace: "(no namespace has this name)"}),
		outsider(kindInternet, "internet", reach.Endpoint{IPs: public}),
	}
}

func edgeBetween(network *reach.Network, from, to mapNode) Edge {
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
