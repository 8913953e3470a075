package impact

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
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
	// Others means everyone else: workloads of other namespaces, that no narrow rule of either end picks out. Which
	// they are may differ between the workloads at the other end; Examples holds for the first of those.
	Others    bool
	Workloads int
	// Examples names some of them, as namespace/name.
	Examples []string
}

func (e *End) add(c *class) {
	e.Workloads += len(c.members)
	e.addExamples(c)
}

func (e *End) addExamples(c *class) {
	for _, w := range c.members[:min(len(c.members), maxExamples-len(e.Examples))] {
		e.Examples = append(e.Examples, c.namespace.name+"/"+w.Name)
	}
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
	near, far []*class
	// others is the far end when that is everyone else.
	others    End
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
func (s *scan) summarise() []Connection {
	var rows []*row
	for start, end := 0, 0; start < len(s.findings); start = end {
		for end < len(s.findings) && s.findings[end].near == s.findings[start].near {
			end++
		}
		rows = append(rows, s.rowsOf(s.findings[start:end])...)
	}
	connections := fold(joinNear(rows))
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
func (s *scan) rowsOf(findings []finding) []*row {
	var rows []*row
	known := map[heading]*row{}
	for _, f := range findings {
		for i, ports := range [2]reach.PortSet{f.cut, f.opened} {
			if ports.IsEmpty() {
				continue
			}
			h := heading{opened: i == 1, inbound: f.inbound, others: f.group != nil, ports: ports.String()}
			if f.landmark != nil {
				h.landmark = f.landmark.Name
			}
			if known[h] == nil {
				known[h] = &row{heading: h, ports: ports, near: []*class{f.near}}
				rows = append(rows, known[h])
			}
			known[h].addFar(f)
			for _, far := range f.farEnds() {
				from, to := f.near.end, far
				if f.inbound {
					from, to = to, from
				}
				known[h].decidedBy = withRules(known[h].decidedBy, s.deciders(from, to, ports))
			}
		}
	}
	return rows
}

func (r *row) addFar(f finding) {
	switch {
	case f.far != nil:
		r.far = append(r.far, f.far)
	case f.group != nil:
		r.others.Workloads += f.size
		for far := range f.group.untied(f.near) {
			if len(r.others.Examples) == maxExamples {
				break
			}
			r.others.addExamples(far)
		}
	}
}

func joinNear(rows []*row) []*row {
	type key struct {
		heading
		far    string
		others int
	}
	known := map[key]*row{}
	return slices.DeleteFunc(rows, func(r *row) bool {
		slices.SortFunc(r.far, func(a, b *class) int { return cmp.Compare(a.id, b.id) })
		var far []byte
		for _, c := range r.far {
			far = binary.AppendUvarint(far, uint64(c.id))
		}
		k := key{r.heading, string(far), r.others.Workloads}
		first, seen := known[k]
		if seen {
			first.near, first.decidedBy = append(first.near, r.near...), withRules(first.decidedBy, r.decidedBy)
		} else {
			known[k] = r
		}
		return seen
	})
}

func fold(rows []*row) []Connection {
	type key struct {
		heading
		near, far uint64
		others    int
	}
	var connections []Connection
	known, digests := map[key]int{}, digests{}
	for _, r := range rows {
		connection := r.connection()
		k := key{r.heading, digests.of(r.near), digests.of(r.far), r.others.Workloads}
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

// digests holds a digest of the names of each class's workloads.
type digests map[*class]uint64

func (d digests) of(classes []*class) uint64 {
	var sum uint64
	for _, c := range classes {
		if _, known := d[c]; !known {
			hash := fnv.New64a()
			for _, w := range c.members {
				_, _ = hash.Write([]byte(w.Name + "/")) // It never fails.
			}
			d[c] = hash.Sum64()
		}
		sum += d[c]
	}
	return sum
}

func (r *row) connection() Connection {
	var near End
	far := r.others
	far.Others, far.Landmark = r.heading.others, r.landmark
	for _, c := range r.near {
		near.add(c)
	}
	for _, c := range r.far {
		far.add(c)
	}
	c := Connection{
		Opened: r.opened, Ports: r.ports, From: near, To: far, Pairs: near.Workloads * max(far.Workloads, 1),
		DecidedBy: r.decidedBy,
	}
	if r.inbound {
		c.From, c.To = far, near
	}
	return c
}
