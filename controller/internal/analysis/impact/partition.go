package impact

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
)

// narrowLimit is the most classes, or across namespaces the most namespaces, in which a peer may match and still tie
// classes. It bounds the pairs that one rule can cost.
const narrowLimit = 32

// A partition spares judging every pair of some classes. A narrow peer ties the classes that name it to those that it
// matches. Between all others only the broad peers count, so a class gets one verdict from all the rest of a group.
type partition struct {
	groups  []*group
	groupOf map[*class]*group
	// tied has its lists in order of id.
	tied map[*class][]*class
}

// A group is the classes that no broad peer tells apart.
type group struct {
	// id is not positive, so one map can be keyed by groups and by signatures.
	id      int
	classes []*class
	total
}

// within partitions classes for the verdicts between any two of them.
func within(classes []*class, limit int) *partition {
	return newPartition(classes, func(c *class) string { return c.namespace.name },
		func(matched []*class) bool { return len(matched) > limit })
}

// across partitions outward classes for the verdicts between namespaces.
func across(classes []*class, limit int) *partition {
	return newPartition(classes, func(c *class) string { return strconv.FormatBool(c.namespace.near) },
		func(matched []*class) bool {
			sameNamespace := func(a, b *class) bool { return a.namespace == b.namespace }
			return len(matched) > limit && len(slices.CompactFunc(slices.Clone(matched), sameNamespace)) > limit
		})
}

// newPartition takes classes in order of id. Those of different sorts are never in one group.
func newPartition(classes []*class, sortOf func(*class) string, isBroad func(matched []*class) bool) *partition {
	matched, broad := map[*peer][]*class{}, map[*peer]bool{}
	for _, c := range classes {
		for _, named := range peersOf(c.traits) {
			matched[named] = append(matched[named], c)
		}
	}
	for named, matches := range matched {
		if isBroad(matches) {
			broad[named] = true
			delete(matched, named)
		}
	}
	p, known := &partition{groupOf: map[*class]*group{}, tied: map[*class][]*class{}}, map[string]*group{}
	for _, c := range classes {
		key := string(c.describe([]byte(sortOf(c)+";"), func(named *peer) bool { return broad[named] }))
		g := known[key]
		if g == nil {
			g = &group{id: -len(p.groups)}
			known[key], p.groups = g, append(p.groups, g)
		}
		p.groupOf[c], g.classes, g.total = g, append(g.classes, c), g.plus(c.total)
		for _, named := range peersOf(c.rules) {
			for _, other := range matched[named] {
				p.tied[c], p.tied[other] = append(p.tied[c], other), append(p.tied[other], c)
			}
		}
	}
	for c, tied := range p.tied {
		p.tied[c] = slices.Clone(sortClasses(tied))
	}
	return p
}

func compareClasses(a, b *class) int { return cmp.Compare(a.id, b.id) }

func sortClasses(classes []*class) []*class {
	slices.SortFunc(classes, compareClasses)
	return slices.Compact(classes)
}

// A span is some classes that get one verdict from another: those of a list that are not in except.
type span struct {
	classes, except []*class
	total
	// group is nil for a tied class.
	group *group
}

// spans yields all classes as seen from one, less some. The tied ones come first.
func (p *partition) spans(near *class, less []*class) iter.Seq[span] {
	return func(yield func(span) bool) {
		for i, far := range p.tied[near] {
			if !has(less, far) && !yield(span{classes: p.tied[near][i : i+1], total: far.total}) {
				return
			}
		}
		except, apart := sortClasses(slices.Concat(p.tied[near], less)), map[*group]total{}
		for _, far := range except {
			apart[p.groupOf[far]] = apart[p.groupOf[far]].plus(far.total)
		}
		for _, g := range p.groups {
			if rest := g.minus(apart[g]); rest.workloads > 0 && !yield(span{g.classes, except, rest, g}) {
				return
			}
		}
	}
}

func has(sorted []*class, c *class) bool {
	_, found := slices.BinarySearchFunc(sorted, c, compareClasses)
	return found
}

// all yields the classes in order of id.
func (s span) all(yield func(*class) bool) {
	for _, c := range s.classes {
		if !has(s.except, c) && !yield(c) {
			return
		}
	}
}

// first stands for all.
func (s span) first() *class {
	return s.classes[slices.IndexFunc(s.classes, func(c *class) bool { return !has(s.except, c) })]
}

// A total identifies a set of classes by sums of hashes, so that a group less a few classes costs only those few.
type total struct {
	workloads int
	// ids is the same for the same classes, and names for those whose workloads have the same names.
	ids, names uint64
}

func (t total) plus(u total) total {
	return total{t.workloads + u.workloads, t.ids + u.ids, t.names + u.names}
}

func (t total) minus(u total) total {
	return total{t.workloads - u.workloads, t.ids - u.ids, t.names - u.names}
}
