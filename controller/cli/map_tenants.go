package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A list of more than maxNamed items, or wider than maxSpelt, is given once, and the rows refer to it by a number.
const (
	maxNamed = 8
	maxSpelt = 2 * pageWidth
)

// tenantView puts a map by tenant into words, for every format but JSON.
type tenantView struct {
	*inspect.TenantMap
	wording
	tenantOf map[string]string
	// namespaces holds each tenant's, and under "" those of no tenant.
	namespaces map[string][]inspect.MappedNamespace
	// names gives what each of Groups is called, and causes the grounds of each of Ends. They are worked out on first
	// use, so that only a list that is shown gets a number.
	names, causes []func() cell
	// numbers holds the long lists that have been given one, and numbered has a row for each.
	numbers  map[string]cell
	numbered [][]cell
}

func newTenantView(m *inspect.TenantMap, format string) *tenantView {
	v := &tenantView{
		TenantMap: m, wording: wordingFor(format), tenantOf: map[string]string{},
		namespaces: map[string][]inspect.MappedNamespace{}, numbers: map[string]cell{},
	}
	for _, n := range m.Namespaces {
		v.tenantOf[n.Name], v.namespaces[n.Tenant] = n.Tenant, append(v.namespaces[n.Tenant], n)
	}
	for _, group := range m.Groups {
		v.names = append(v.names, sync.OnceValue(func() cell { return v.call(group) }))
	}
	for _, end := range m.Ends {
		v.causes = append(v.causes, sync.OnceValue(func() cell { return v.shorten(v.grounds(end.Grounds)) }))
	}
	return v
}

// call is name, for a row.
func (v *tenantView) call(namespaces []string) cell { return v.shorten(v.name(namespaces)) }

// shorten gives a long list a number.
func (v *tenantView) shorten(list cell) cell {
	text := list.String()
	if len(list) <= maxNamed && textWidth(text) <= maxSpelt {
		return list
	}
	if v.numbers[text] == nil {
		v.numbers[text] = cell{fmt.Sprintf("list %d", len(v.numbered)+1)}
		v.numbered = append(v.numbered, []cell{v.numbers[text], list})
	}
	return v.numbers[text]
}

// tenants lists their names.
func (v *tenantView) tenants() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.namespaces)), func(tenant string) bool { return tenant == "" })
}

// byTenant sorts some namespaces by their tenants.
func (v *tenantView) byTenant(namespaces []string) map[string][]string {
	members := map[string][]string{}
	for _, name := range namespaces {
		members[v.tenantOf[name]] = append(members[v.tenantOf[name]], name)
	}
	return members
}

// name calls some namespaces by their tenants, as far as they are all of a tenant's.
func (v *tenantView) name(namespaces []string) (names cell) {
	members := v.byTenant(namespaces)
	untenanted := members[""]
	delete(members, "")
	// Where all but a few namespaces are meant, those few are named.
	const few = 2
	missing := len(v.Namespaces) - len(v.namespaces[""]) - (len(namespaces) - len(untenanted))
	if missing <= few && len(members) > 2*missing+1 {
		names, members = cell{"every tenant"}, nil
		if rest := v.tenantsBut(namespaces); len(rest) > 0 {
			names[0] += " but " + strings.Join(v.name(rest), " and ")
		}
	}
	for _, tenant := range slices.Sorted(maps.Keys(members)) {
		if some := members[tenant]; len(some) < len(v.namespaces[tenant]) {
			tenant += " (" + strings.Join(some, ", ") + ")"
		}
		names = append(names, tenant)
	}
	if len(untenanted) > 2 && len(untenanted) == len(v.namespaces[""]) {
		return append(names, "[all with no tenant]")
	}
	return append(names, each(untenanted, func(name string) string { return "[" + name + "]" })...)
}

// tenantsBut gives the namespaces of tenants that are not among some sorted ones.
func (v *tenantView) tenantsBut(namespaces []string) (rest []string) {
	for _, n := range v.Namespaces {
		if _, among := slices.BinarySearch(namespaces, n.Name); n.Tenant != "" && !among {
			rest = append(rest, n.Name)
		}
	}
	return rest
}

// connections leaves out those with namespaces of no tenant that are part of a way in from, or out to, anywhere.
func (v *tenantView) connections() []inspect.TenantConnection {
	type way struct {
		namespace string
		direction networkingv1.PolicyType
	}
	open := map[way][]*inspect.Opening{}
	for i, o := range v.Ranges {
		for _, name := range o.Namespaces {
			if key := (way{name, o.Direction}); slices.Contains(o.Peers, audit.Anywhere) {
				open[key] = append(open[key], &v.Ranges[i])
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(v.Connections), func(c inspect.TenantConnection) bool {
		near, far, direction := v.Ends[c.To], v.Ends[c.From], networkingv1.PolicyTypeIngress
		if v.untenanted(near) {
			near, far, direction = far, near, networkingv1.PolicyTypeEgress
		}
		known := map[*inspect.Opening]bool{}
		saysIt := func(o *inspect.Opening) bool {
			if _, found := known[o]; !found {
				known[o] = includes(o, c.RulePorts, near.Grounds)
			}
			return known[o]
		}
		return v.untenanted(far) && !slices.ContainsFunc(v.Groups[near.Group], func(name string) bool {
			return !slices.ContainsFunc(open[way{name, direction}], saysIt)
		})
	})
}

// includes reports whether an opening has these ports, for as many pods, and gives these causes.
func includes(o *inspect.Opening, ports inspect.RulePorts, g inspect.Grounds) bool {
	return reach.NewPortSet(ports.Ports...).Subtract(reach.NewPortSet(o.Ports...)).IsEmpty() &&
		sets.New(o.PortNames...).HasAll(ports.PortNames...) && (g.SomePods || !o.SomePods) &&
		sets.New(o.Origins...).HasAll(g.Origins...)
}

func (v *tenantView) untenanted(end inspect.GroupEnd) bool {
	return v.tenantOf[v.Groups[end.Group][0]] == ""
}

func (v *tenantView) joinsTenants(c inspect.TenantConnection) bool {
	return !v.untenanted(v.Ends[c.From]) && !v.untenanted(v.Ends[c.To])
}

func (v *tenantView) summary() string {
	others, unwalled := len(v.namespaces[""]), 0
	for _, n := range v.Namespaces {
		if n.Tenant != "" && (!n.IngressWall || !n.EgressWall) {
			unwalled++
		}
	}
	return fmt.Sprintf("Tenants: %d. Their namespaces: %d. Lacking a wall: %d. "+
		"This is what gets through, for any pod that could exist.",
		len(v.tenants()), len(v.Namespaces)-others, unwalled)
}

// tenantLegend explains the marks, and says what the map is not about.
func tenantLegend() []string {
	return []string{
		"* means only pods with certain labels, which a pod's author can set. [name] is a namespace with no tenant.",
		`tenant (name) is that namespace alone. "anywhere" is every address, and every pod whose own end allows it.`,
		"Not shown: what stays within a tenant, or among namespaces of no tenant.",
	}
}

func (v *tenantView) page() page {
	between := pageTable{title: "Between tenants", headings: wayHeadings(), empty: "No tenant reaches another."}
	others := pageTable{
		title: `With namespaces of no tenant, for which the rows with "anywhere" hold too`, headings: wayHeadings(),
	}
	for _, c := range v.connections() {
		table := &between
		if !v.joinsTenants(c) {
			table = &others
		}
		table.rows = append(table.rows, v.connectionRow(c))
	}
	tables := []pageTable{
		v.walls(), between, v.openings("With addresses", v.Ranges, v.call), others, v.oneEnded(), v.denied(),
	}
	return page{
		title: "hedgerow map --by tenant", summary: v.summary(), legend: tenantLegend(), caveats: v.Caveats, notes: v.Notes,
		tables: append(tables, pageTable{title: "Long lists", headings: []string{"LIST", "ITEMS"}, rows: v.numbered}),
	}
}

func (v *tenantView) connectionRow(c inspect.TenantConnection) []cell {
	call := func(end inspect.GroupEnd) cell { return starred(v.names[end.Group](), end.SomePods) }
	return []cell{call(v.Ends[c.From]), call(v.Ends[c.To]), portsCell(c.RulePorts), v.because(c)}
}

func (v *tenantView) oneEnded() pageTable {
	const title = "Rules that allow more than gets through, since the other end refuses or is no known namespace"
	return v.openings(title, v.OneEnded, v.call)
}

func (v *tenantView) denied() pageTable {
	return v.openings("Deny rules of the tiers, which the rest of the map takes into account", v.Denied, v.call)
}

// walls has a row for the tenants whose namespaces are all in order, and one for each other state.
func (v *tenantView) walls() pageTable {
	members := map[string][]string{}
	for _, n := range v.Namespaces {
		members[describeWalls(n)] = append(members[describeWalls(n)], n.Name)
	}
	table := pageTable{headings: []string{"STATE", "TENANTS AND THEIR NAMESPACES"}}
	for _, state := range slices.Sorted(maps.Keys(members)) {
		var names cell
		byTenant := v.byTenant(members[state])
		for _, tenant := range slices.Sorted(maps.Keys(byTenant)) {
			switch namespaces := byTenant[tenant]; {
			case tenant == "":
				names = namespaces
			case len(v.namespaces[tenant]) == 1 && namespaces[0] == tenant:
				names = append(names, tenant)
			default:
				names = append(names, tenant+" ("+strings.Join(namespaces, ", ")+")")
			}
		}
		table.rows = append(table.rows, []cell{{state}, names})
	}
	return table
}

// describeWalls starts with a capital where a tenant's wall is missing, which also sorts that first.
func describeWalls(n inspect.MappedNamespace) string {
	state := "both walls"
	switch {
	case n.Tenant == "":
		state = "no tenant"
	case !n.IngressWall && !n.EgressWall:
		state = "NO WALLS"
	case !n.IngressWall:
		state = "NO INGRESS WALL"
	case !n.EgressWall:
		state = "NO EGRESS WALL"
	}
	if len(n.Remarks) > 0 {
		state += ": " + strings.Join(n.Remarks, "; ")
	}
	return state
}

// because gives the origins at the source, and then any others at the destination.
func (v *tenantView) because(c inspect.TenantConnection) cell {
	because := slices.Clone(v.causes[c.From]())
	for _, cause := range v.causes[c.To]() {
		if !slices.Contains(because, cause) {
			because = append(because, cause)
		}
	}
	if c.ByAddress {
		because = append(because, "only if a pod's address is in the rule's range")
	}
	return because
}
