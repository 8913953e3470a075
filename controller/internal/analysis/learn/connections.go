package learn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/reach"
)

// openConnections adds an entry for each broken connection, rehearses, and replaces those that open too little or too
// much, until every task is done or has nothing left to try.
func (l *learner) openConnections(ctx context.Context) error {
	l.tasks = l.newTasks()
	pods := l.pods()
	for pending, stale := l.tasks, false; len(pending) > 0 || stale; {
		fresh := l.propose(pending)
		l.entries = append(l.entries, fresh...)
		if err := l.rehearse(ctx); err != nil {
			return err
		}
		broken, breached := sets.New(l.outcome.Broken...), l.breachedNevers()
		rejected := sets.New[*task]()
		for _, e := range fresh {
			if why := cmp.Or(l.forbidden(e, breached), l.opensRefused(e, pods)); why != "" {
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
	return l.prune(ctx)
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

// prune takes out each entry that a later one has made needless. The earlier ones were shown not to do its task.
func (l *learner) prune(ctx context.Context) error {
	later := index{}
	for i, e := range slices.Backward(slices.Clone(l.entries)) {
		if later.covering(e.task) == nil {
			later.add(e)
			continue
		}
		with := *l
		l.entries = slices.Delete(slices.Clone(l.entries), i, i+1)
		if err := l.rehearse(ctx); err != nil {
			return err
		}
		if len(l.outcome.Broken) > len(with.outcome.Broken) {
			*l = with
			later.add(e)
		}
	}
	return nil
}

// A pod stands for those of a workload that have the same labels.
type pod struct {
	name string
	reach.Endpoint
}

// pods lists them by namespace, and all of them under "".
func (l *learner) pods() map[string][]pod {
	pods := map[string][]pod{}
	for _, namespace := range slices.Sorted(maps.Keys(l.Workloads())) {
		for _, w := range l.Workloads()[namespace] {
			for _, end := range l.Judge.Pods(w.Ends()) {
				pods[namespace] = append(pods[namespace], pod{namespace + "/" + w.Name, end})
			}
		}
		pods[""] = append(pods[""], pods[namespace]...)
	}
	return pods
}

// opensRefused names a connection that is refused today, and that would stay so but for the entry.
func (l *learner) opensRefused(e *entry, pods map[string][]pod) string {
	need := e.task.need
	matching := func(p peer, party evidence.Party, end func(evidence.Pair) reach.Endpoint) (found []pod) {
		for _, pair := range l.Judge.Pairs(need) {
			found = append(found, pod{party.String(), end(pair)})
		}
		return slices.DeleteFunc(append(found, pods[p.namespace]...),
			func(pod pod) bool { return !p.matches("", pod.Endpoint) })
	}
	destinations := matching(e.to, need.To, target)
	for _, from := range matching(e.from, need.From, source) {
		for _, to := range destinations {
			allows := func(network *reach.Network) bool {
				return network.Check(from.Endpoint, to.Endpoint, need.Port).Allowed()
			}
			if !allows(l.Today) && !allows(l.unlearned.Network) && allows(l.outcome.Network) {
				return fmt.Sprintf("its entry would also open %s -> %s, which is refused today", from.name, to.name)
			}
		}
	}
	return ""
}
