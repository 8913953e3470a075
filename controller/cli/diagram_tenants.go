package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
)

const (
	// maxFanned is how many tenants an end may have and still get an arrow for each. More share a box.
	maxFanned = 3
	// labelWidth is the number of characters to which the labels of boxes and arrows are wrapped.
	labelWidth = 40
)

// tenantDrawing builds the diagram of a map by tenant: a box for each tenant, and one for each other end.
type tenantDrawing struct {
	*tenantView
	picture diagram
	// tenantBoxes holds the boxes of the tenants, and otherBoxes the rest by their labels.
	tenantBoxes, otherBoxes map[string]int
	arrows                  map[[2]int]int
	// footnotes holds the numbers of the reasons that are too long for an arrow.
	footnotes map[string]int
}

// An anchor is a box at the end of an arrow.
type anchor struct {
	id int
	// part names the namespaces that are meant, if they are not all of the box's.
	part string
	// tenant is empty unless the box is one tenant's.
	tenant string
}

func (v *tenantView) diagram() diagram {
	d := tenantDrawing{
		tenantView: v, tenantBoxes: map[string]int{}, otherBoxes: map[string]int{}, arrows: map[[2]int]int{},
		footnotes: map[string]int{},
	}
	d.picture.caption = []string{
		v.summary(),
		"An arrow is a connection that may be opened, with its ports and its cause. A solid one is between tenants.",
	}
	for _, tenant := range v.tenants() {
		d.addTenant(tenant)
	}
	standard := pageTable{title: "Not drawn, since walls allow them by default"}
	anchors := map[int][]anchor{}
	for _, c := range v.connections() {
		if isStandard(v.Ends[c.From].Grounds) && v.untenanted(v.Ends[c.To]) {
			standard.rows = append(standard.rows, v.connectionRow(c))
		} else {
			d.addConnection(c, anchors)
		}
	}
	for _, o := range v.Ranges {
		if isStandard(o.Grounds) {
			standard.rows = append(standard.rows, v.openingRow(o, v.call))
		} else {
			d.addRange(o)
		}
	}
	d.picture.caption = append(d.picture.caption, tenantLegend()...)
	for _, n := range v.namespaces[""] {
		if len(n.Remarks) > 0 {
			d.picture.caption = append(d.picture.caption, "["+n.Name+"] has "+describeWalls(n))
		}
	}
	d.picture.addTable(standard)
	d.picture.addTable(v.oneEnded())
	d.picture.addTable(v.denied())
	for _, row := range v.numbered {
		d.picture.caption = append(d.picture.caption, row[0].String()+": "+row[1].String())
	}
	d.picture.caption = append(d.picture.caption, remarks(v.Caveats, v.Notes)...)
	return d.picture
}

// isStandard tells the rules that most tenants have, whose arrows would hide the exceptions.
func isStandard(g inspect.Grounds) bool {
	return len(g.Origins) > 0 && !slices.ContainsFunc(g.Origins, func(o inspect.Origin) bool {
		return o.Kind != audit.BuiltIn && (o.Kind != audit.Config || !strings.HasPrefix(o.Name, "network."))
	})
}

// addConnection keeps the anchors of each group that it has met.
func (d *tenantDrawing) addConnection(c inspect.TenantConnection, anchors map[int][]anchor) {
	from, to := d.Ends[c.From], d.Ends[c.To]
	for _, group := range []int{from.Group, to.Group} {
		if anchors[group] == nil {
			anchors[group] = d.anchors(d.Groups[group])
		}
	}
	a := arrow{
		lines: d.label(c.RulePorts, from.SomePods || to.SomePods, d.because(c)),
		look:  lookOf(from.Grounds, to.Grounds), outward: !d.joinsTenants(c),
	}
	if a.look == usual && !a.outward {
		a.look = marked
	}
	d.addArrows(anchors[from.Group], anchors[to.Group], a)
}

// addRange has a box for each direction, so that these arrows all run one way.
func (d *tenantDrawing) addRange(o inspect.Opening) {
	a := arrow{outward: true, look: lookOf(o.Grounds), lines: d.label(o.RulePorts, o.SomePods, d.grounds(o.Grounds))}
	if o.Direction == networkingv1.PolicyTypeIngress {
		d.addArrows(d.other("from ", o.Peers, faint), d.anchors(o.Namespaces), a)
	} else {
		d.addArrows(d.anchors(o.Namespaces), d.other("to ", o.Peers, faint), a)
	}
}

func (d *tenantDrawing) addTenant(tenant string) {
	b := box{id: len(d.tenantBoxes), look: marked}
	var inOrder, others []string
	for _, n := range d.namespaces[tenant] {
		if n.IngressWall && n.EgressWall && len(n.Remarks) == 0 {
			inOrder = append(inOrder, n.Name)
		} else {
			b.look, others = alarming, append(others, wrap(n.Name+", "+describeWalls(n), labelWidth, "")...)
		}
	}
	b.lines = slices.Concat([]string{"TENANT " + tenant}, wrap(strings.Join(inOrder, ", "), labelWidth, ""), others)
	d.tenantBoxes[tenant], d.picture.outside = b.id, append(d.picture.outside, b)
}

// other gives the box for some names that are not one tenant's.
func (d *tenantDrawing) other(prefix string, names cell, look look) []anchor {
	label := prefix + names.String()
	if _, known := d.otherBoxes[label]; !known {
		d.otherBoxes[label] = len(d.picture.outside)
		d.picture.outside = append(d.picture.outside, box{d.otherBoxes[label], wrap(label, labelWidth, ""), look})
	}
	return []anchor{{id: d.otherBoxes[label]}}
}

// anchors gives the boxes that stand for some namespaces, of which all or none have a tenant.
func (d *tenantDrawing) anchors(namespaces []string) (anchors []anchor) {
	members := d.byTenant(namespaces)
	switch {
	case len(members[""]) > 0:
		return d.other("", d.call(namespaces), faint)
	case len(members) > maxFanned || len(members) > 1 && len(namespaces) == len(d.Namespaces)-len(d.namespaces[""]):
		return d.other("", d.call(namespaces), usual)
	}
	for _, tenant := range slices.Sorted(maps.Keys(members)) {
		a := anchor{id: d.tenantBoxes[tenant], tenant: tenant}
		if some := members[tenant]; len(some) < len(d.namespaces[tenant]) {
			a.part = strings.Join(some, ", ")
		}
		anchors = append(anchors, a)
	}
	return anchors
}

// addArrows draws one arrow between two boxes, however many connections it stands for.
func (d *tenantDrawing) addArrows(sources, destinations []anchor, like arrow) {
	for _, from := range sources {
		for _, to := range destinations {
			if from.tenant != "" && from.tenant == to.tenant {
				continue
			}
			a := like
			a.from, a.to = from.id, to.id
			a.lines = append(wrap(describeParts(from, to)+like.lines[0], labelWidth, ""), like.lines[1:]...)
			if i, drawn := d.arrows[[2]int{a.from, a.to}]; drawn {
				earlier := &d.picture.arrows[i]
				earlier.lines, earlier.look = append(earlier.lines, a.lines...), max(earlier.look, a.look)
			} else {
				d.arrows[[2]int{a.from, a.to}], d.picture.arrows = len(d.picture.arrows), append(d.picture.arrows, a)
			}
		}
	}
}

func describeParts(from, to anchor) (text string) {
	if from.part != "" {
		text = "from " + from.part
	}
	if to.part != "" {
		text += " to " + to.part
	}
	if text != "" {
		text += ": "
	}
	return text
}

// label gives the ports of an arrow and then its reason, unless that is so long that it goes to the caption.
func (d *tenantDrawing) label(ports inspect.RulePorts, somePods bool, because cell) []string {
	text, reason := portsCell(ports).String(), because.String()
	if somePods {
		text += " *"
	}
	if textWidth(reason) <= labelWidth {
		return []string{text, reason}
	}
	if d.footnotes[reason] == 0 {
		d.footnotes[reason] = len(d.footnotes) + 1
		d.picture.caption = append(d.picture.caption, fmt.Sprintf("(%d) %s", d.footnotes[reason], reason))
	}
	return []string{fmt.Sprintf("%s (%d)", text, d.footnotes[reason])}
}

func lookOf(grounds ...inspect.Grounds) look {
	for _, g := range grounds {
		if slices.ContainsFunc(g.Origins, func(o inspect.Origin) bool {
			return o.Kind == audit.NoWall || o.Kind == audit.BreakGlass
		}) {
			return alarming
		}
	}
	return usual
}
