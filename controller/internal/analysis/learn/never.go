package learn

import (
	"hedgerow.dev/hedgerow/controller/internal/analysis/allow"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

// avoidNevers narrows an entry, and reports whether it then keeps clear of every never.
func (l *learner) avoidNevers(e *entry) bool {
	if e.to.tenant != "" {
		return true // It opens one end, so only a rehearsal can tell.
	}
	i, avoided := allow.AvoidNevers(l.unlearned.World(), allow.Side{Peer: &e.from.Peer, Keep: e.task.pods(source)},
		allow.Side{Peer: &e.to.Peer, Keep: e.task.pods(target)}, e.port())
	if !avoided {
		e.task.why = forbids(i)
	}
	return avoided
}

func forbids(i int) string { return "its entry " + allow.Forbidden(i) }

// breachedNevers lists those that the entries have broken all the same, as a range does that holds pods' addresses.
func (l *learner) breachedNevers() []int {
	return veto.Opened(l.unlearned.World(), l.outcome.World(), l.outcome.World().NamespaceNames())
}

// forbidden says which of the breached nevers an entry may have broken, if any.
func (l *learner) forbidden(e *entry, breached []int) string {
	w := l.unlearned.World()
	may := func(p peer, end config.End) bool {
		return p.Namespace == "" || end.Namespaces == nil || p.Meets(w, end)
	}
	for _, i := range breached {
		if n := w.State.Config.Connections.Never[i]; may(e.from, n.From) && may(e.to, n.To) {
			return forbids(i)
		}
	}
	return ""
}
