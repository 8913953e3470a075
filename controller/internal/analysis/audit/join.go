package audit

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxTrimmed is the largest group that is copied to leave one tenant out. A larger one is shared by its connections,
// which then include some within a tenant, so that a mesh of all tenants does not make a group for each.
const maxTrimmed = 32

// A join finds the pairs of an egress and an ingress allowance that make connections.
type join struct {
	*cluster
	// egressOf holds the egress allowances by each owner, and egressTo by their peers. peersAt holds the keys of egressTo
	// by each of their namespaces.
	egressOf map[string][]*allowance
	egressTo map[*Group][]*allowance
	peersAt  map[string][]*Group
	// tierPeers tells namespaces apart that a rule of a tier does, as its peers.
	tierPeers map[string]string

	parts      map[*Group][]*Group
	passed     map[passageKey][]passage
	onlyTenant map[*Group]*string

	found []Connection
	// met holds, for each allowance and some of its owners, the far ends that let all its ports pass.
	met map[*allowance]map[*Group]sets.Set[*Group]
}

type passageKey struct {
	allowance       *allowance
	owners          *Group
	pods, tierPeers string
}

func newJoin(c *cluster) *join {
	j := &join{
		cluster: c, egressOf: map[string][]*allowance{}, egressTo: map[*Group][]*allowance{}, peersAt: map[string][]*Group{},
		tierPeers: map[string]string{}, parts: map[*Group][]*Group{}, passed: map[passageKey][]passage{},
		onlyTenant: map[*Group]*string{}, met: map[*allowance]map[*Group]sets.Set[*Group]{},
	}
	for _, a := range c.allowances {
		peers := j.peersOfPods(a)
		if peers == nil || a.direction != model.Egress {
			continue
		}
		for name := range a.grants {
			j.egressOf[name] = append(j.egressOf[name], a)
		}
		if j.egressTo[peers] = append(j.egressTo[peers], a); len(j.egressTo[peers]) == 1 {
			for _, name := range peers.Names {
				j.peersAt[name] = append(j.peersAt[name], peers)
			}
		}
	}
	j.readTierPeers()
	return j
}

func (j *join) readTierPeers() {
	rules, seen := sets.New[*reach.TierRuleSpec](), sets.New[*Group](nil)
	for _, name := range j.names {
		rules.Insert(j.network.TierRulesIn(name)...)
	}
	for r := range rules {
		for _, written := range r.Peers {
			if written.NamespaceSelector == nil || seen.Has(j.matching(*written.NamespaceSelector)) {
				continue
			}
			peers := j.matching(*written.NamespaceSelector)
			seen.Insert(peers)
			for _, name := range peers.Names {
				j.tierPeers[name] += fmt.Sprint(seen.Len(), " ")
			}
		}
	}
}

// peersOfPods gives the namespaces with which an allowance can make connections.
func (j *join) peersOfPods(a *allowance) *Group {
	if a.denies || a.peer.namespaces == nil {
		return nil
	}
	return j.matching(*a.peer.namespaces)
}

func (j *join) run(ctx context.Context) error {
	for i, in := range j.allowances {
		if err := ctx.Err(); err != nil {
			return err
		}
		j.world.Progress.Report("matching rule %d of %d with the other end", i+1, len(j.allowances))
		if in.direction == model.Ingress && j.peersOfPods(in) != nil {
			for _, out := range j.candidates(in) {
				j.connect(out, in)
			}
		}
	}
	return nil
}

// candidates gives the egress allowances that may meet one of ingress. It starts from the smaller of its two ends.
func (j *join) candidates(in *allowance) (found []*allowance) {
	if peers, owners := j.peersOfPods(in), j.ownersOf(in); len(peers.Names) < len(owners.Names) {
		for _, name := range peers.Names {
			found = append(found, j.egressOf[name]...)
		}
	} else {
		var groups []*Group
		for _, name := range owners.Names {
			groups = append(groups, j.peersAt[name]...)
		}
		for _, g := range distinct(groups) {
			found = append(found, j.egressTo[g]...)
		}
	}
	return distinct(found)
}

func (j *join) connect(out, in *allowance) {
	if out.ports.intersect(in.ports).isEmpty() {
		return
	}
	for _, sources := range j.split(j.intersect(j.ownersOf(out), j.peersOfPods(in))) {
		for _, destinations := range j.split(j.intersect(j.ownersOf(in), j.peersOfPods(out))) {
			if !j.crosses(sources, destinations) {
				continue
			}
			for _, from := range j.pass(out, j.trim(sources, destinations), in, destinations) {
				for _, to := range j.pass(in, j.trim(destinations, sources), out, sources) {
					if ports := from.ports.intersect(to.ports); !ports.isEmpty() && j.crosses(from.Group, to.Group) {
						byAddress := out.peer.byAddress || in.peer.byAddress
						j.found = append(j.found, Connection{from.Side, to.Side, ports, byAddress})
						j.meet(out, from.Group, to.Group, !byAddress && ports.covers(out.ports))
						j.meet(in, to.Group, from.Group, !byAddress && ports.covers(in.ports))
					}
				}
			}
		}
	}
}

// pass is passages, towards namespaces that are alike to the tiers, and for the pods that their allowance names.
func (j *join) pass(a *allowance, owners *Group, other *allowance, far *Group) []passage {
	key := passageKey{a, owners, identity(&other.peer.pods), j.tierPeers[far.Names[0]]}
	return remember(j.passed, key, func() []passage { return j.passages(a, owners, other.peer.pods, far.Names[0]) })
}

// split parts the namespaces of tenants from the others, and those that the tiers tell apart.
func (j *join) split(g *Group) []*Group {
	if g == nil {
		return nil
	}
	return remember(j.parts, g, func() (parts []*Group) {
		key := func(name string) string { return fmt.Sprint(j.tenants[name] == "", j.tierPeers[name]) }
		for _, names := range groupBy(g.Names, key) {
			parts = append(parts, j.of(names))
		}
		return parts
	})
}

// tenantOf gives the tenant of all of a group, which is "" for none, or nil if there are several.
func (j *join) tenantOf(g *Group) *string {
	return remember(j.onlyTenant, g, func() *string {
		first := j.tenants[g.Names[0]]
		if slices.ContainsFunc(g.Names, func(name string) bool { return j.tenants[name] != first }) {
			return nil
		}
		return &first
	})
}

// crosses reports whether some connection between two groups leaves or enters a tenant.
func (j *join) crosses(a, b *Group) bool {
	first, second := j.tenantOf(a), j.tenantOf(b)
	return first == nil || second == nil || *first != *second
}

// trim leaves out of a group the tenant that the whole far end belongs to.
func (j *join) trim(g, far *Group) *Group {
	tenant := j.tenantOf(far)
	if tenant == nil || len(g.Names) > maxTrimmed {
		return g
	}
	return j.filter(g, func(name string) bool { return j.tenants[name] != *tenant })
}

func (j *join) meet(a *allowance, owners, far *Group, wholly bool) {
	if wholly {
		byOwners := remember(j.met, a, func() map[*Group]sets.Set[*Group] { return map[*Group]sets.Set[*Group]{} })
		remember(byOwners, owners, func() sets.Set[*Group] { return sets.New[*Group]() }).Insert(far)
	}
}

// unmet gives those of an allowance's owners for which it allows more than is open: its peer is no namespace yet, or
// one of another tenant that does not let all of it pass.
func (j *join) unmet(a *allowance, owners *Group) *Group {
	peers := j.peersOfPods(a)
	if peers == nil || owners == nil {
		return owners
	}
	// Owners that are among the same groups have met the same peers.
	among, keys := map[string][]*Group{}, map[string]string{}
	for some := range j.met[a] {
		for _, name := range some.Names {
			among[name], keys[name] = append(among[name], some), keys[name]+fmt.Sprintf("%p", some)
		}
	}
	refusing := map[string][]string{}
	return j.filter(owners, func(name string) bool {
		tenants := remember(refusing, keys[name], func() []string { return j.refusing(a, peers, among[name]) })
		return slices.ContainsFunc(tenants, func(tenant string) bool { return tenant != j.tenants[name] })
	})
}

// refusing gives the tenants of the peers that none of some groups of owners has met. Two will do, since only one can
// be an owner's own.
func (j *join) refusing(a *allowance, peers *Group, owners []*Group) (tenants []string) {
	met := sets.New[string]()
	for _, some := range owners {
		for far := range j.met[a][some] {
			met.Insert(far.Names...)
		}
	}
	for _, name := range peers.Names {
		if !met.Has(name) && !slices.Contains(tenants, j.tenants[name]) {
			if tenants = append(tenants, j.tenants[name]); len(tenants) == 2 {
				break
			}
		}
	}
	return tenants
}

// distinct keeps the first of equal items.
func distinct[T comparable](items []T) []T {
	seen := sets.New[T]()
	return slices.DeleteFunc(items, func(item T) bool {
		known := seen.Has(item)
		seen.Insert(item)
		return known
	})
}
