package cli

import (
	"slices"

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
	d.addUndrawn(m.Undrawn)
	d.caption = append(d.caption, remarks(m.Caveats, m.Notes)...)
	return d
}

// addUndrawn gives each exception a line of the caption, and only names the rules that most tenants have.
func (d *diagram) addUndrawn(undrawn []inspect.Opening) {
	var exceptions []inspect.Opening
	standard := sets.New[string]()
	for _, o := range undrawn {
		if isStandard(o.Grounds) {
			standard.Insert(each(o.Origins, describeOrigin)...)
		} else {
			exceptions = append(exceptions, o)
		}
	}
	if standard.Len() > 0 {
		d.caption = append(d.caption, notDrawn+": "+cell(sets.List(standard)).String())
	}
	d.addTable(undrawnTable(exceptions, formatDot))
}
