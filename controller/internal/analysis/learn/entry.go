package learn

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/allow"
	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A peer is one end of an entry, or with tenant set, the Pods of that tenant.
type peer struct {
	allow.Peer
	tenant string
	// namespaces has the one that is named, or all the tenant's.
	namespaces []string
}

// matches reports whether the peer takes in an end that stands for a party of some kind.
func (p peer) matches(kind string, end reach.Endpoint) bool {
	if p.namespaces != nil {
		return slices.Contains(p.namespaces, end.Namespace) && selector.Matches(p.Pods, end.Labels)
	}
	return p.Any || p.APIServer && kind == evidence.KindAPIServer ||
		slices.ContainsFunc(p.CIDRs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(end.IPs, cidr.Contains) })
}

// scope gives the peer's namespaces, or "" if it is not confined to any.
func (p peer) scope() []string {
	if p.namespaces == nil {
		return []string{""}
	}
	return p.namespaces
}

// narrowness is lower for a peer that may take another in.
func (p peer) narrowness() int {
	switch {
	case p.Any:
		return 0
	case p.CIDRs != nil:
		return 1 + p.CIDRs[0].Bits()
	}
	return 256 + len(selector.Requirements(p.Pods))
}

// An entry is one port of an entry of connections.allow, and the broken connection that it was written for. One to a
// tenant is written as that tenant's ingress rule, which opens nobody's egress.
type entry struct {
	from, to peer
	task     *task
}

func (e *entry) port() reach.Port { return e.task.need.Port }

// item gives the list that the entry goes into, and its keys there but for the ports.
func (e *entry) item() (path []string, keys string) {
	if e.to.tenant == "" {
		return allow.Path(), allow.Ends(e.from.Peer, e.to.Peer)
	}
	return []string{"tenants", e.to.tenant, "network", "ingress"},
		"any: true, to: " + edit.Scalar(selector.String(e.to.Pods))
}

// covers reports whether the entry names all the ends of a task. Only a rehearsal shows that it opens them.
func (e *entry) covers(t *task) bool {
	return len(t.pairs) > 0 && !slices.ContainsFunc(t.pairs, func(p evidence.Pair) bool {
		return !e.from.matches(t.need.From.Kind, p.From) || !e.to.matches(t.need.To.Kind, p.To)
	})
}

// An index finds the entries that cover a task without a look at all of them.
type index map[route][]*entry

// A route has no namespace at an end that is not pods.
type route struct {
	from, to string
	port     reach.Port
}

func (x index) add(e *entry) {
	for _, to := range e.to.scope() {
		key := route{e.from.Namespace, to, e.port()}
		x[key] = append(x[key], e)
	}
}

// covering gives the first such entry, or nil.
func (x index) covering(t *task) *entry {
	from, to, port := t.need.From.Namespace, t.need.To.Namespace, t.need.Port
	for _, key := range []route{{from, to, port}, {"", to, port}, {from, "", port}} {
		for _, e := range x[key] {
			if e.covers(t) {
				return e
			}
		}
	}
	return nil
}

// maxComment bounds the lines of one addition's comment.
const maxComment = 5

// listEntries writes the entries, those with the same ends as one, each under the evidence of the tasks that it does.
func listEntries(entries []*entry, tasks []*task) (changes []edit.Change) {
	all, own := index{}, map[*task]*entry{}
	for _, e := range entries {
		all.add(e)
		own[e.task] = e
	}
	places, ports := map[[2]string]int{}, map[int][]reach.Port{}
	for _, t := range tasks {
		e := cmp.Or(own[t], all.covering(t))
		if e == nil {
			continue
		}
		path, keys := e.item()
		i, known := places[[2]string{e.to.tenant, keys}]
		if !known {
			i, changes = len(changes), append(changes, edit.Change{Path: path, Value: keys, Append: true})
			places[[2]string{e.to.tenant, keys}] = i
		}
		if changes[i].Comment = append(changes[i].Comment, t.need.String()); e.task == t {
			ports[i] = append(ports[i], e.port())
		}
	}
	for i := range changes {
		c := &changes[i]
		c.Value = allow.Item(c.Value, ports[i]...)
		if more := len(c.Comment) - maxComment; more > 0 {
			c.Comment = append(c.Comment[:maxComment], fmt.Sprintf("and %d more", more))
		}
	}
	return changes
}
