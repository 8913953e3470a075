package cli

import (
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
)

// workloadDiagram has a frame for each namespace. An arrow for all ports has no label, so that the others stand out.
func workloadDiagram(m *inspect.Map) diagram {
	d := diagram{caption: []string{"An arrow is a connection that may be opened: on every port, unless it names some."}}
	ids := map[string]int{}
	for id, node := range m.Nodes {
		ids[node.ID] = id
	}
	for _, edge := range m.Edges {
		a := arrow{from: ids[edge.From], to: ids[edge.To]}
		if edge.Partial || !reach.NewPortSet(edge.Ports...).Equal(reach.AllPorts()) {
			a.lines, a.look = []string{describeEdge(edge)}, marked
		}
		a.outward = m.Nodes[a.from].Namespace == "" || m.Nodes[a.to].Namespace == ""
		d.arrows = append(d.arrows, a)
	}
	for id, node := range m.Nodes {
		b := box{id: id, lines: []string{node.Name, node.Kind}}
		switch last := len(d.groups) - 1; {
		case node.Namespace == "":
			if slices.ContainsFunc(d.arrows, func(a arrow) bool { return a.from == id || a.to == id }) {
				d.outside = append(d.outside, box{id, []string{node.Name}, faint})
			}
		case last >= 0 && d.groups[last].name == node.Namespace:
			d.groups[last].boxes = append(d.groups[last].boxes, b)
		default:
			d.groups = append(d.groups, group{node.Namespace, []box{b}})
		}
	}
	d.addUndrawn("in from", networkingv1.PolicyTypeIngress, m.Undrawn)
	d.addUndrawn("out to", networkingv1.PolicyTypeEgress, m.Undrawn)
	d.caption = append(d.caption, remarks(m.Caveats, m.Notes)...)
	return d
}

// addUndrawn names only the peers of the rules that lead off the map, in one direction. The tables say the rest.
func (d *diagram) addUndrawn(way string, direction networkingv1.PolicyType, undrawn []inspect.Opening) {
	peers := sets.New[string]()
	for _, o := range undrawn {
		if o.Direction == direction {
			peers.Insert(o.Peers...)
		}
	}
	if peers.Len() > 0 {
		d.caption = append(d.caption, "Not drawn: some ways "+way+" "+strings.Join(sets.List(peers), "; "))
	}
}
