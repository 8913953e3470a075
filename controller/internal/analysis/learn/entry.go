package learn

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A peer is one end of an entry. Exactly one of namespace, tenant, cidrs, apiServer and any is set.
type peer struct {
	namespace, tenant string
	// pods are those in namespaces: the one that is named, or all the tenant's.
	namespaces     []string
	pods           metav1.LabelSelector
	cidrs          []netip.Prefix
	apiServer, any bool
}

func (p peer) String() string {
	switch pods := selector.String(p.pods); {
	case p.any:
		return "{any: true}"
	case p.apiServer:
		return "{apiServer: true}"
	case p.cidrs != nil:
		var texts []string
		for _, cidr := range p.cidrs {
			texts = append(texts, edit.Scalar(cidr.String()))
		}
		return "{cidrs: [" + strings.Join(texts, ", ") + "]}"
	case pods != "":
		return fmt.Sprintf("{namespace: %s, podSelector: %s}", edit.Scalar(p.namespace), edit.Scalar(pods))
	}
	return "{namespace: " + edit.Scalar(p.namespace) + "}"
}

// matches reports whether the peer takes in an end that stands for a party of some kind.
func (p peer) matches(kind string, end reach.Endpoint) bool {
	if p.namespaces != nil {
		return slices.Contains(p.namespaces, end.Namespace) && selector.Matches(p.pods, end.Labels)
	}
	return p.any || p.apiServer && kind == evidence.KindAPIServer ||
		slices.ContainsFunc(p.cidrs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(end.IPs, cidr.Contains) })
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
	case p.any:
		return 0
	case p.cidrs != nil:
		return 1 + p.cidrs[0].Bits()
	}
	return 256 + len(selector.Requirements(p.pods))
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
		return []string{"connections", "allow"}, fmt.Sprintf("from: %s, to: %s", e.from, e.to)
	}
	return []string{"tenants", e.to.tenant, "network", "ingress"},
		"any: true, to: " + edit.Scalar(selector.String(e.to.pods))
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
		key := route{e.from.namespace, to, e.port()}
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
	places, ports := map[[2]string]int{}, map[int][]string{}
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
			ports[i] = append(ports[i], strings.TrimSuffix(e.port().String(), "/"+string(corev1.ProtocolTCP)))
		}
	}
	for i := range changes {
		c := &changes[i]
		c.Value = fmt.Sprintf("{%s, ports: [%s]}", c.Value, strings.Join(ports[i], ", "))
		if more := len(c.Comment) - maxComment; more > 0 {
			c.Comment = append(c.Comment[:maxComment], fmt.Sprintf("and %d more", more))
		}
	}
	return changes
}
