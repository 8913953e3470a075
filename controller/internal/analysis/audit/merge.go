package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// mergeConnections makes few rows of many, and says no more than they did: rows are joined only where they differ in
// just one of their ports, kinds of origin, destinations and sources.
func (c *cluster) mergeConnections(connections []Connection) []Connection {
	type key struct {
		from, to     *Group
		ports, kinds string
		somePods     [2]bool
		byAddress    bool
	}
	connections = c.withoutShadowed(connections)
	kinds := map[*Side]string{}
	kindsOf := func(s *Side) string { return remember(kinds, s, s.kinds) }
	for _, leaveOut := range []func(*key){
		func(k *key) { k.ports = "" }, func(k *key) { k.kinds = "" },
		func(k *key) { k.to = nil }, func(k *key) { k.from = nil },
	} {
		lists := groupBy(connections, func(l Connection) key {
			k := key{
				l.From.Group, l.To.Group, l.Ports.key(), kindsOf(l.From) + "/" + kindsOf(l.To),
				[2]bool{l.From.SomePods, l.To.SomePods}, l.ByAddress,
			}
			leaveOut(&k)
			return k
		})
		connections = make([]Connection, len(lists))
		for i, alike := range lists {
			var from, to []*Side
			merged := alike[0]
			for _, l := range alike {
				from, to, merged.Ports = append(from, l.From), append(to, l.To), merged.Ports.union(l.Ports)
			}
			merged.From, merged.To = c.unite(from), c.unite(to)
			connections[i] = merged
		}
	}
	slices.SortStableFunc(connections, func(a, b Connection) int {
		return cmp.Or(c.compare(a.From.Group, b.From.Group), c.compare(a.To.Group, b.To.Group))
	})
	return connections
}

// withoutShadowed forgets why a namespace of no tenant lets a connection pass, which is no tenant's exception. It then
// drops a connection that adds nothing to the widest with the same tenant's side.
func (c *cluster) withoutShadowed(connections []Connection) (kept []Connection) {
	type key struct {
		from, to  *Side
		byAddress bool
	}
	untenanted := func(s *Side) bool { return c.tenants[s.Names[0]] == "" }
	bare := map[*Side]*Side{}
	for _, alike := range groupBy(connections, func(l Connection) key {
		switch {
		case untenanted(l.From):
			return key{to: l.To, byAddress: l.ByAddress}
		case untenanted(l.To):
			return key{from: l.From, byAddress: l.ByAddress}
		}
		return key{l.From, l.To, l.ByAddress}
	}) {
		size := func(l Connection) int { return len(l.From.Names) + len(l.To.Names) }
		widest := slices.MaxFunc(alike, func(a, b Connection) int { return cmp.Compare(size(a), size(b)) })
		for _, l := range alike {
			if (l.From != widest.From || l.To != widest.To) && widest.Ports.covers(l.Ports) &&
				c.includes(widest.From, l.From) && c.includes(widest.To, l.To) {
				continue
			}
			for _, side := range []**Side{&l.From, &l.To} {
				if s := *side; untenanted(s) {
					*side = remember(bare, s, func() *Side { return &Side{s.Group, s.SomePods, nil, s.LimitedBy} })
				}
			}
			kept = append(kept, l)
		}
	}
	return kept
}

func (c *cluster) includes(outer, inner *Side) bool {
	return c.intersect(outer.Group, inner.Group) == inner.Group && (inner.SomePods || !outer.SomePods)
}

func (s *Side) kinds() string {
	var kinds []string
	for _, origin := range slices.Concat(s.Origins, s.LimitedBy) {
		kinds = append(kinds, origin.Kind)
	}
	return strings.Join(slices.Compact(kinds), " ")
}

// unite takes sides that are alike in SomePods. The same sides give the same one, which many rows may then share.
func (c *cluster) unite(sides []*Side) *Side {
	if sides = distinct(sides); len(sides) == 1 {
		return sides[0]
	}
	var key []byte
	for _, s := range sides {
		key = fmt.Appendf(key, "%p", s)
	}
	return remember(c.united, string(key), func() union {
		united := Side{SomePods: sides[0].SomePods}
		var groups []*Group
		for _, s := range sides {
			united.Origins, united.LimitedBy = append(united.Origins, s.Origins...), append(united.LimitedBy, s.LimitedBy...)
			groups = append(groups, s.Group)
		}
		var names []string
		for _, g := range distinct(groups) {
			names = append(names, g.Names...)
		}
		united.Group = c.of(names)
		return union{new(united.tidy()), sides}
	}).whole
}

// A union keeps its parts, since it is known by their addresses, which must not be used again.
type union struct {
	whole *Side
	parts []*Side
}

// compare puts groups in the order of their first tenants, and those of no tenant last.
func (c *cluster) compare(a, b *Group) int {
	first, second := c.tenants[a.Names[0]], c.tenants[b.Names[0]]
	if (first == "") != (second == "") {
		return cmp.Compare(second, first)
	}
	return cmp.Or(cmp.Compare(first, second), cmp.Compare(a.Names[0], b.Names[0]), cmp.Compare(len(b.Names), len(a.Names)))
}

// mergeOpenings is mergeConnections for openings.
func (c *cluster) mergeOpenings(openings []Opening) []Opening {
	type key struct {
		owners              *Group
		direction           direction
		peers, ports, kinds string
		somePods            bool
	}
	for _, leaveOut := range []func(*key){
		func(k *key) { k.ports = "" }, func(k *key) { k.peers = "" }, func(k *key) { k.owners = nil },
	} {
		lists := groupBy(openings, func(o Opening) key {
			k := key{o.Group, o.Direction, strings.Join(o.Peers, "\n"), o.Ports.key(), o.kinds(), o.SomePods}
			leaveOut(&k)
			return k
		})
		openings = make([]Opening, len(lists))
		for i, alike := range lists {
			var sides []*Side
			merged := Opening{Direction: alike[0].Direction}
			for _, o := range alike {
				sides, merged.Ports = append(sides, &o.Side), merged.Ports.union(o.Ports)
				merged.Peers = append(merged.Peers, o.Peers...)
			}
			slices.Sort(merged.Peers)
			merged.Side, merged.Peers = *c.unite(sides), slices.Compact(merged.Peers)
			openings[i] = merged
		}
	}
	slices.SortStableFunc(openings, func(a, b Opening) int {
		return cmp.Or(cmp.Compare(b.Direction, a.Direction), c.compare(a.Group, b.Group), slices.Compare(a.Peers, b.Peers))
	})
	return openings
}
