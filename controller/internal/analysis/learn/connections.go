package learn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/reach"
)

// openConnections adds the entries that the broken connections need. One that a later entry covers is withdrawn, and
// comes back if its connection breaks without it.
func (l *learner) openConnections(ctx context.Context) error {
	if l.tasks = l.newTasks(); len(l.tasks) == 0 {
		return nil
	}
	if err := l.settle(ctx, l.tasks); err != nil || !l.withdrawCovered() {
		return err
	}
	return l.settle(ctx, nil)
}

// settle adds an entry for each pending task, rehearses, and replaces those that open too little or too much, until
// every task is done or has nothing left to try.
func (l *learner) settle(ctx context.Context, pending []*task) error {
	ends := l.ends()
	for stale := true; stale || len(pending) > 0; {
		fresh := l.propose(pending)
		l.entries = append(l.entries, fresh...)
		if err := l.rehearse(ctx); err != nil {
			return err
		}
		broken, breached := sets.New(l.outcome.Broken...), l.breachedNevers()
		rejected := sets.New[*task]()
		for _, e := range fresh {
			if why := cmp.Or(l.forbidden(e, breached), l.opensRefused(e, ends)); why != "" {
				e.task.why = why
				rejected.Insert(e.task)
			}
		}
		for _, e := range l.entries {
			if broken.Has(e.task.need) {
				e.task.why = cmp.Or(e.task.why, "no entry of connections.allow opens it; hedgerow reach says what refuses it")
				rejected.Insert(e.task)
			}
		}
		l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return rejected.Has(e.task) })
		pending = slices.DeleteFunc(slices.Clone(l.tasks), func(t *task) bool {
			return len(t.untried) == 0 || !broken.Has(t.need) && !rejected.Has(t)
		})
		stale = len(rejected) > 0
	}
	return nil
}

// propose gives the next entry of each task, unless a broader one of them covers it.
func (l *learner) propose(tasks []*task) (fresh []*entry) {
	for _, t := range tasks {
		for len(t.untried) > 0 && !l.avoidNevers(t.untried[0]) {
			t.untried = t.untried[1:]
		}
		if len(t.untried) > 0 {
			fresh = append(fresh, t.untried[0])
		}
	}
	slices.SortStableFunc(fresh, func(a, b *entry) int {
		return cmp.Compare(a.from.narrowness()+a.to.narrowness(), b.from.narrowness()+b.to.narrowness())
	})
	taken := index{}
	return slices.DeleteFunc(fresh, func(e *entry) bool {
		if taken.covering(e.task) != nil {
			return true
		}
		taken.add(e)
		e.task.untried = e.task.untried[1:]
		return false
	})
}

// withdrawCovered reports whether there were any. The entries before one were shown not to do its task.
func (l *learner) withdrawCovered() bool {
	later, before := index{}, len(l.entries)
	for i, e := range slices.Backward(l.entries) {
		if later.covering(e.task) == nil {
			later.add(e)
		} else {
			l.entries[i], e.task.untried = nil, slices.Insert(e.task.untried, 0, e)
		}
	}
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool { return e == nil })
	return len(l.entries) < before
}

// An end stands for hosts, or for those pods of a workload that have the same labels.
type end struct {
	name evidence.End
	reach.Endpoint
}

// ends lists the pods by namespace, and under "" all of them and the hosts.
func (l *learner) ends() map[string][]end {
	ends := map[string][]end{}
	for _, namespace := range slices.Sorted(maps.Keys(l.Workloads)) {
		for _, w := range l.Workloads[namespace] {
			for _, pod := range l.Judge.Pods(w.Ends()) {
				ends[namespace] = append(ends[namespace], end{w.End(), pod})
			}
		}
		ends[""] = append(ends[""], ends[namespace]...)
	}
	for _, host := range l.Judge.Hosts() {
		ends[""] = append(ends[""], end{evidence.End{Name: "other addresses"}, host})
	}
	return ends
}

// opensRefused names a connection that is refused today, and that would stay so but for the entry.
func (l *learner) opensRefused(e *entry, ends map[string][]end) string {
	need := e.task.need
	matching := func(p peer, party evidence.Party, side func(evidence.Pair) reach.Endpoint) (found []end) {
		for _, pair := range l.Judge.Pairs(need) {
			if p.matches(party.Kind, side(pair)) {
				found = append(found, end{party.End, side(pair)})
			}
		}
		for _, namespace := range p.scope() {
			for _, other := range ends[namespace] {
				if p.matches("", other.Endpoint) {
					found = append(found, other)
				}
			}
		}
		return found
	}
	destinations := matching(e.to, need.To, target)
	for _, from := range matching(e.from, need.From, source) {
		for _, to := range destinations {
			key := evidence.Key{From: from.name, To: to.name, Port: need.Port}
			pair := evidence.Pair{From: from.Endpoint, To: to.Endpoint}
			allows := func(o *preview.Outcome) bool { return o.Network.Check(pair.From, pair.To, need.Port).Allowed() }
			if l.WorksToday(key, pair) || allows(l.unlearned) || !allows(l.outcome) {
				continue
			}
			if key == need.Key() {
				return "it is refused today for some of its pods or addresses, and its entry would open it for those too"
			}
			return fmt.Sprintf("its entry would also open %s -> %s, which is refused today", from.name, to.name)
		}
	}
	return ""
}
