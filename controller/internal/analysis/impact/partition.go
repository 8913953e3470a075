package impact

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strconv"
)

// narrowLimit is the most classes, or across namespaces the most namespaces, in which a peer may match and still tie
// classes. It bounds the pairs that one rule can cost.
const narrowLimit = 32

// A partition spares judging every pair of some classes. A narrow peer ties the classes that name it to those that it
// matches. Between all others only the broad peers count, so a class gets one verdict from all the rest of a group.
type partition struct {
	// across means that it is only for the verdicts between namespaces.
	across  bool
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
	// sums[i] is the total of the first i classes.
	sums []total
}

// within partitions classes for the verdicts between any two of them.
func within(classes []*class, limit int) *partition {
	return (&partition{}).fill(classes, func(c *class) string { return c.namespace.name },
		func(matched []*class) bool { return len(matched) > limit })
}

// across partitions outward classes for the verdicts between namespaces.
func across(classes []*class, limit int) *partition {
	return (&partition{across: true}).fill(classes, func(c *class) string { return strconv.FormatBool(c.namespace.near) },
		func(matched []*class) bool {
			sameNamespace := func(a, b *class) bool { return a.namespace == b.namespace }
			return len(matched) > limit && len(slices.CompactFunc(slices.Clone(matched), sameNamespace)) > limit
		})
}

// fill takes classes in order of id, which is that of their namespaces too. Different sorts are never in one group.
func (p *partition) fill(classes []*class, sortOf func(*class) string, isBroad func([]*class) bool) *partition {
	matched, broad := map[*peer][]*class{}, map[*peer]bool{}
	for _, c := range classes {
		for _, named := range peersOf(c.traits) {
			if !p.across || !named.local {
				matched[named] = append(matched[named], c)
			}
		}
	}
	for named, matches := range matched {
		if isBroad(matches) {
			broad[named] = true
			delete(matched, named)
		}
	}
	p.groupOf, p.tied = map[*class]*group{}, map[*class][]*class{}
	known := map[string]*group{}
	for _, c := range classes {
		key := string(c.describe([]byte(sortOf(c)+";"), func(named *peer) bool { return broad[named] }))
		g := known[key]
		if g == nil {
			g = &group{id: -len(p.groups), sums: []total{{}}}
			known[key], p.groups = g, append(p.groups, g)
		}
		p.groupOf[c], g.sums, g.classes = g, append(g.sums, g.sums[len(g.classes)].plus(c.total)), append(g.classes, c)
		for _, named := range peersOf(c.rules) {
			from, to := p.ignored(c, matched[named])
			for _, other := range slices.Concat(matched[named][:from], matched[named][to:]) {
				p.tied[c], p.tied[other] = append(p.tied[c], other), append(p.tied[other], c)
			}
		}
	}
	for c, tied := range p.tied {
		p.tied[c] = slices.Clone(sortClasses(tied))
	}
	return p
}

// ignored gives the bounds of those in a sorted list whose verdicts with a class are none of the partition's business.
func (p *partition) ignored(near *class, classes []*class) (from, to int) {
	if !p.across {
		return 0, 0
	}
	own := near.namespace.name
	return sort.Search(len(classes), func(i int) bool { return classes[i].namespace.name >= own }),
		sort.Search(len(classes), func(i int) bool { return classes[i].namespace.name > own })
}

func compareClasses(a, b *class) int { return cmp.Compare(a.id, b.id) }

func sortClasses(classes []*class) []*class {
	slices.SortFunc(classes, compareClasses)
	return slices.Compact(classes)
}

// A span is some classes that get one verdict from another: those of two lists that are not in except.
type span struct {
	lists  [2][]*class
	except []*class
	total
	// group is nil for a single class.
	group *group
}

func single(c *class) span { return span{lists: [2][]*class{{c}}, total: c.total} }

// spans yields all classes as seen from one. The tied ones come first.
func (p *partition) spans(near *class) iter.Seq[span] {
	return func(yield func(span) bool) {
		apart := map[*group]total{}
		for _, far := range p.tied[near] {
			if apart[p.groupOf[far]] = apart[p.groupOf[far]].plus(far.total); !yield(single(far)) {
				return
			}
		}
		for _, g := range p.groups {
			from, to := p.ignored(near, g.classes)
			rest := g.sums[len(g.classes)].minus(g.sums[to]).plus(g.sums[from]).minus(apart[g])
			if rest.workloads > 0 && !yield(span{[2][]*class{g.classes[:from], g.classes[to:]}, p.tied[near], rest, g}) {
				return
			}
		}
	}
}

// all yields the classes in order of id.
func (s span) all(yield func(*class) bool) {
	for _, list := range s.lists {
		for _, c := range list {
			if _, excepted := slices.BinarySearchFunc(s.except, c, compareClasses); !excepted && !yield(c) {
				return
			}
		}
	}
}

// first stands for all.
func (s span) first() (c *class) {
	for c = range s.all {
		break
	}
	return c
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
