package learn

import (
	"fmt"
	"net/netip"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/never"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

func (l *learner) nevers() []config.Connection {
	return l.unlearned.World().State.Config.Connections.Never
}

// avoidNevers reports whether an entry keeps clear of every never. A never is about all pods that could exist, so one
// that is not about the task's own pods is taken out of the entry's selector.
func (l *learner) avoidNevers(e *entry) bool {
	if e.to.tenant != "" {
		return true // It opens one end, so only a rehearsal can tell.
	}
	for i, n := range l.nevers() {
		if !n.HasPort(e.port()) || !l.meets(e.from, n.From) || !l.meets(e.to, n.To) {
			continue
		}
		if !e.from.exclude(n.From, e.task.pods(source)) && !e.to.exclude(n.To, e.task.pods(target)) {
			e.task.why = forbids(i)
			return false
		}
	}
	return true
}

func forbids(i int) string {
	return fmt.Sprintf("its entry would open what connections.never[%d] forbids", i)
}

// meets reports whether two ends are sure to have a pod or an address in common.
func (l *learner) meets(p peer, end config.End) bool {
	switch {
	case p.any || end.Any:
		return true
	case p.namespace != "":
		return end.Selects(l.unlearned.World().Objects.Namespace(p.namespace).Labels) && selector.Overlap(p.pods, end.Pods)
	}
	return p.apiServer && end.APIServer ||
		slices.ContainsFunc(p.cidrs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(end.CIDRs, cidr.Overlaps) })
}

// exclude narrows a peer so that it has no pod of an end, if that leaves some pods in it.
func (p *peer) exclude(end config.End, kept []inventory.Pod) bool {
	for _, r := range selector.Requirements(end.Pods) {
		without := selector.And(p.pods, model.Selecting(selector.Not(r)))
		if p.namespace != "" && !slices.ContainsFunc(kept,
			func(pod inventory.Pod) bool { return !selector.Matches(without, pod.Labels) }) {
			p.pods = without
			return true
		}
	}
	return false
}

// breachedNevers lists those that the entries have broken all the same, as a range does that holds pods' addresses.
func (l *learner) breachedNevers() (breached []int) {
	network := func(o *preview.Outcome) *never.Network {
		return never.New(o.World().Objects, &o.World().View.Topology, nil, never.ConfigBudget)
	}
	after, before := network(l.outcome), []*never.Network{network(l.unlearned)}
	for i, n := range l.nevers() {
		if after.Opened(n, func(string) bool { return true }, func() []*never.Network { return before }) != "" {
			breached = append(breached, i)
		}
	}
	return breached
}

// forbidden says which of the breached nevers an entry may have broken, if any.
func (l *learner) forbidden(e *entry, breached []int) string {
	may := func(p peer, end config.End) bool {
		return p.namespace == "" || end.Namespaces == nil || l.meets(p, end)
	}
	for _, i := range breached {
		if n := l.nevers()[i]; may(e.from, n.From) && may(e.to, n.To) {
			return forbids(i)
		}
	}
	return ""
}
