package impact

import (
	"cmp"
	"iter"
	"slices"

	"hedgerow.dev/hedgerow/controller/reach"
)

// maxExamples is how many of an end's workloads are named.
const maxExamples = 10

// Connection says that everything at one end loses, or gains, some ports of everything at the other.
type Connection struct {
	Opened   bool
	Ports    reach.PortSet
	From, To End
	// Alike lists further namespaces where the same happens to workloads of the same names.
	Alike []string
	// Pairs counts the pairs of ends, those of Alike included.
	Pairs int
	// DecidedBy has examples of the rules of the tiers that decide these ports, before or after the change.
	DecidedBy []reach.TierRule
}

// End is a landmark, or some workloads.
type End struct {
	Landmark string
	// Others means everyone else: workloads of other namespaces, that no narrow rule of either end picks out. If
	// Examples does not name them all, they may differ between the workloads at the other end; it holds for the first.
	Others    bool
	Workloads int
	// Examples names some of them, as namespace/name.
	Examples []string
}

// A party is the workloads at one end of a row.
type party struct {
	total
	// first has enough of the first classes for the examples.
	first []*class
}

func (p *party) add(s span) {
	p.total = p.plus(s.total)
	named := 0
	for c := range s.all {
		p.first = append(p.first, c)
		if named += c.workloads; named >= maxExamples {
			break
		}
	}
	p.first = sortClasses(p.first)
	p.first = p.first[:min(len(p.first), maxExamples)]
}

func (p party) end() End {
	e := End{Workloads: p.workloads}
	for _, c := range p.first {
		for _, w := range c.members[:min(len(c.members), maxExamples-len(e.Examples))] {
			e.Examples = append(e.Examples, c.namespace.name+"/"+w.Name)
		}
	}
	return e
}

// A heading is what the findings of one row have in common.
type heading struct {
	opened, inbound, others bool
	ports, landmark         string
}

// A row is a Connection in the making.
type row struct {
	heading
	ports     reach.PortSet
	near      []*class
	far       party
	decidedBy []reach.TierRule
}

// withRules adds rules to a list of examples.
func withRules(examples, rules []reach.TierRule) []reach.TierRule {
	for _, rule := range rules {
		if len(examples) < maxExamples && !slices.Contains(examples, rule) {
			examples = append(examples, rule)
		}
	}
	return examples
}

// summarise joins the far ends of each near class, then the near classes that have the same far end, and last the
// rows that differ only in their namespaces.
func (c *Change) summarise(findings iter.Seq2[*class, []finding]) []Connection {
	type key struct {
		heading
		far total
	}
	var rows []*row
	known := map[key]*row{}
	for near, found := range findings {
		for _, r := range c.rowsOf(near, found) {
			// Everyone else is not the same for any two namespaces. So only their number counts, unless all are named.
			if r.others && r.far.workloads > maxExamples {
				r.far.total = total{workloads: r.far.workloads}
			}
			if first := known[key{r.heading, r.far.total}]; first != nil {
				first.near, first.decidedBy = append(first.near, near), withRules(first.decidedBy, r.decidedBy)
			} else {
				known[key{r.heading, r.far.total}], rows = r, append(rows, r)
			}
		}
	}
	connections := fold(rows)
	slices.SortStableFunc(connections, func(a, b Connection) int { return cmp.Compare(a.rank(), b.rank()) })
	return connections
}

// rank puts what is cut before what is opened, and what can be named before everyone else.
func (c Connection) rank() int {
	rank := 0
	if c.Opened {
		rank += 2
	}
	if c.From.Others || c.To.Others {
		rank++
	}
	return rank
}

// rowsOf joins the findings of one near class.
func (c *Change) rowsOf(near *class, findings []finding) []*row {
	var rows []*row
	known := map[heading]*row{}
	for _, f := range findings {
		for i, ports := range [2]reach.PortSet{f.cut, f.opened} {
			if ports.IsEmpty() {
				continue
			}
			h := heading{opened: i == 1, inbound: f.inbound, others: f.others, ports: ports.String()}
			if f.landmark != nil {
				h.landmark = f.landmark.Name
			}
			if known[h] == nil {
				known[h] = &row{heading: h, ports: ports, near: []*class{near}}
				rows = append(rows, known[h])
			}
			known[h].far.add(f.far)
			for _, far := range f.farEnds() {
				from, to := near.end, far
				if f.inbound {
					from, to = to, from
				}
				known[h].decidedBy = withRules(known[h].decidedBy, c.deciders(from, to, ports))
			}
		}
	}
	return rows
}

func fold(rows []*row) []Connection {
	type key struct {
		heading
		near, far    uint64
		farWorkloads int
	}
	var connections []Connection
	known := map[key]int{}
	for _, r := range rows {
		var near party
		for _, c := range r.near {
			near.add(single(c))
		}
		connection := r.connection(near.end())
		k := key{r.heading, near.names, r.far.names, r.far.workloads}
		if r.others { // Others of the same names in another namespace are not the same others.
			k.far = r.far.ids
		}
		i, seen := known[k]
		if !seen {
			known[k], connections = len(connections), append(connections, connection)
			continue
		}
		first := &connections[i]
		first.Pairs += connection.Pairs
		first.DecidedBy = withRules(first.DecidedBy, connection.DecidedBy)
		for _, c := range r.near {
			first.Alike = append(first.Alike, c.namespace.name)
		}
	}
	for i := range connections {
		connections[i].Alike = slices.Compact(slices.Sorted(slices.Values(connections[i].Alike)))
	}
	return connections
}

func (r *row) connection(near End) Connection {
	far := r.far.end()
	far.Others, far.Landmark = r.others, r.landmark
	c := Connection{
		Opened: r.opened, Ports: r.ports, From: near, To: far, Pairs: near.Workloads * max(far.Workloads, 1),
		DecidedBy: r.decidedBy,
	}
	if r.inbound {
		c.From, c.To = far, near
	}
	return c
}
