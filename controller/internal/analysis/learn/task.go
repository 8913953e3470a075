package learn

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/allow"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A task is a broken connection, and the ways to open it.
type task struct {
	need *evidence.Need
	// pairs are those of its pairs that work today, and would not.
	pairs []evidence.Pair
	// untried holds entries for it, the best first.
	untried []*entry
	// why says what was wrong with those that were tried.
	why string
}

func (l *learner) newTasks() (tasks []*task) {
	broken := sets.New[evidence.Key]()
	for _, need := range l.unlearned.Broken {
		broken.Insert(need.Key())
	}
	for _, need := range l.unlearned.Broken {
		t := &task{need: need, pairs: slices.DeleteFunc(l.Judge.Refused(l.unlearned.Network, need),
			func(p evidence.Pair) bool { return !l.WorksToday(need.Key(), p) })}
		if tasks = append(tasks, t); len(t.pairs) == 0 {
			t.why = "it is refused today"
		} else {
			l.listWays(t, broken)
		}
	}
	postponeAny(tasks)
	return tasks
}

// maxAny is the most tasks that may try `any` before their other entries. Each such entry adds a rule to every
// namespace with walls, so one for each namespace would give the cluster the square of their number.
const maxAny = 20

func postponeAny(tasks []*task) {
	everywhere := func(e *entry) bool { return e.to.Any || e.from.Any && e.to.tenant == "" }
	tasks = slices.DeleteFunc(slices.Clone(tasks),
		func(t *task) bool { return !slices.ContainsFunc(t.untried, everywhere) })
	if len(tasks) <= maxAny {
		return
	}
	for _, t := range tasks {
		last := slices.DeleteFunc(slices.Clone(t.untried), func(e *entry) bool { return !everywhere(e) })
		t.untried = append(slices.DeleteFunc(t.untried, everywhere), last...)
	}
}

// listWays fills in the entries to try. A selector may take in the workloads that have the same need, such as the
// versions behind one Service.
func (l *learner) listWays(t *task, broken sets.Set[evidence.Key]) {
	key := t.need.Key()
	sources := l.peers(t.need.From, t.pods(source), func(from evidence.End) bool {
		return broken.Has(evidence.Key{From: from, To: key.To, Port: key.Port})
	})
	destinations := l.peers(t.need.To, t.pods(target), func(to evidence.End) bool {
		return broken.Has(evidence.Key{From: key.From, To: to, Port: key.Port})
	})
	for _, from := range sources {
		for _, to := range destinations {
			if from.Namespace+to.Namespace != "" {
				t.untried = append(t.untried, &entry{from, to, t})
			}
		}
	}
	// On Cilium only `any` matches a node, and an entry from it would also let every tenant out through its walls.
	to, fromAnywhere := destinations[len(destinations)-1], slices.ContainsFunc(sources, func(p peer) bool { return p.Any })
	if !fromAnywhere || selector.String(to.Pods) == "" {
		return
	}
	if tenant := l.tenantOf(to.Namespace); tenant != "" {
		to = peer{allow.Peer{Pods: to.Pods}, tenant, snapshot.Names(l.namespacesOf(tenant))}
		t.untried = append(t.untried, &entry{peer{Peer: allow.Peer{Any: true}}, to, t})
	}
}

func source(p evidence.Pair) reach.Endpoint { return p.From }
func target(p evidence.Pair) reach.Endpoint { return p.To }

// pods gives one side of the task's pairs.
func (t *task) pods(side func(evidence.Pair) reach.Endpoint) (pods []inventory.Pod) {
	for _, pair := range t.pairs {
		pods = append(pods, inventory.Pod{Endpoint: side(pair)})
	}
	return pods
}

// peers gives the ways to name a party, the best first.
func (l *learner) peers(party evidence.Party, pods []inventory.Pod, alike func(evidence.End) bool) []peer {
	everyone := []peer{
		{Peer: allow.Peer{Any: true}},
		{Peer: allow.Peer{CIDRs: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}},
	}
	// `any` also opens the egress of every tenant, but only it is sure to match a node on a plugin that is not known.
	if traits := l.unlearned.World().View.Platform; traits.Enforces && !traits.Entities {
		slices.Reverse(everyone)
	}
	switch {
	case party.Kind == evidence.KindAddress:
		return []peer{{Peer: allow.Peer{CIDRs: []netip.Prefix{party.Range}}}}
	case party.Kind == evidence.KindAPIServer:
		return append([]peer{{Peer: allow.Peer{APIServer: true}}}, everyone...)
	case pods[0].Namespace == "": // It is anyone, or a pod on the host network, which may be on any node.
		return everyone
	}
	var peers []peer
	for _, p := range allow.Peers(pods, []*inventory.Workload{party.Workload}, l.Workloads[party.Namespace], alike) {
		peers = append(peers, peer{Peer: p, namespaces: []string{party.Namespace}})
	}
	return peers
}
