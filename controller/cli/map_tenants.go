package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxNamed is how many tenants or namespaces an end of a connection names. A larger group is listed once, by number.
const maxNamed = 8

// tenantView puts a map by tenant into words, for every format but JSON.
type tenantView struct {
	*inspect.TenantMap
	wording
	tenantOf map[string]string
	// namespaces holds each tenant's, and under "" those of no tenant.
	namespaces map[string][]inspect.MappedNamespace
	// groups holds what each of Groups is called.
	groups []cell
	// numbers holds the long lists of namespaces that have been given one, and numbered has a row for each.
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
	v.groups = each(m.Groups, v.call)
	return v
}

// call is name, but gives a long list a number.
func (v *tenantView) call(namespaces []string) cell {
	names := v.name(namespaces)
	if len(names) <= maxNamed {
		return names
	}
	key := strings.Join(namespaces, " ")
	if v.numbers[key] == nil {
		v.numbers[key] = cell{fmt.Sprintf("group %d", len(v.numbered)+1)}
		v.numbered = append(v.numbered, []cell{v.numbers[key], names})
	}
	return v.numbers[key]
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
		return append(names, "[all of no tenant]")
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
		near, far, direction := c.To, c.From, networkingv1.PolicyTypeIngress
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

func (v *tenantView) summary() string {
	others, unwalled := len(v.namespaces[""]), 0
	for _, n := range v.Namespaces {
		if n.Tenant != "" && (!n.IngressWall || !n.EgressWall) {
			unwalled++
		}
	}
	return fmt.Sprintf("Tenants: %d. Their namespaces: %d. Lacking a wall: %d. Judged by the policies, "+
		"for any pod that could exist.", len(v.tenants()), len(v.Namespaces)-others, unwalled)
}

// tenantLegend explains the marks, and says what the map is not about.
func tenantLegend() []string {
	return []string{
		"* Only pods with certain labels, which a pod's author can set.",
		`[name] has no tenant. "anywhere" is any address, and any pod that its own policies let through.`,
		"Not shown: what stays within a tenant, or among namespaces of no tenant.",
	}
}

func (v *tenantView) page() page {
	between := pageTable{title: "Between tenants", headings: wayHeadings(), empty: "No tenant reaches another."}
	others := pageTable{title: `With namespaces of no tenant, besides "anywhere"`, headings: wayHeadings()}
	for _, c := range v.connections() {
		table := &between
		if v.untenanted(c.From) || v.untenanted(c.To) {
			table = &others
		}
		table.rows = append(table.rows, v.connectionRow(c))
	}
	tables := []pageTable{
		v.walls(), between, v.openings("With addresses", v.Ranges, v.call), others, v.oneEnded(), v.denied(),
	}
	return page{
		title: "hedgerow map --by tenant", summary: v.summary(), legend: tenantLegend(), caveats: v.Caveats, notes: v.Notes,
		tables: append(tables, pageTable{title: "Groups", headings: []string{"GROUP", "MEMBERS"}, rows: v.numbered}),
	}
}

func (v *tenantView) connectionRow(c inspect.TenantConnection) []cell {
	return []cell{
		starred(v.groups[c.From.Group], c.From.SomePods), starred(v.groups[c.To.Group], c.To.SomePods),
		portsCell(c.RulePorts), v.because(c),
	}
}

func (v *tenantView) oneEnded() pageTable {
	return v.openings("Allowed at this end, but refused at the other unless listed as a connection", v.OneEnded, v.call)
}

func (v *tenantView) denied() pageTable {
	return v.openings("Denied by a tier, unless listed as a connection", v.Denied, v.call)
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
	because := v.grounds(c.From.Grounds)
	said := sets.New(because...)
	because = append(because, slices.DeleteFunc(v.grounds(c.To.Grounds), said.Has)...)
	if c.ByAddress {
		because = append(because, "only if a pod's address is in the rule's range")
	}
	return because
}
