package config

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Connections is the section of that name.
type Connections struct {
	Allow []Connection `yaml:"allow"`
	Never []Connection `yaml:"never"`

	allowAt, neverAt index
	// allowSource has how each of Allow was written.
	allowSource []string
}

// Connection is an entry of connections.allow or connections.never. At least one of its ends is an end of pods.
type Connection struct {
	From, To End
	Ports    []networkingv1.NetworkPolicyPort // each with its protocol; empty: all
}

// End is one end of a connection. Exactly one of Namespaces, CIDRs, Domains, APIServer and Any is set.
type End struct {
	// Namespaces is set for an end of pods, whether they were named by namespace, by selector or by tenant.
	Namespaces *metav1.LabelSelector
	Pods       metav1.LabelSelector

	CIDRs          []netip.Prefix
	Domains        []string // sorted; "*." stands for one label
	APIServer, Any bool
}

// Numbered is an entry with its place in its list.
type Numbered struct {
	Index int
	Connection
}

// AllowedAt gives, in order, the entries of Allow that have an end in a namespace with these labels.
func (c *Connections) AllowedAt(namespace map[string]string) []Numbered {
	return c.allowAt.find(c.Allow, namespace)
}

// Selects reports whether the end takes in pods of a namespace with these labels.
func (e End) Selects(namespace map[string]string) bool {
	return e.Any || e.Namespaces != nil && selector.Matches(*e.Namespaces, namespace)
}

// Names gives the namespaces of an end that lists them by name.
func (e End) Names() []string {
	if e.Namespaces == nil || len(e.Namespaces.MatchLabels)+len(e.Namespaces.MatchExpressions) != 1 {
		return nil
	}
	if name, ok := e.Namespaces.MatchLabels[corev1.LabelMetadataName]; ok {
		return []string{name}
	}
	for _, r := range e.Namespaces.MatchExpressions {
		if r.Key == corev1.LabelMetadataName && r.Operator == metav1.LabelSelectorOpIn {
			return r.Values
		}
	}
	return nil
}

// Tenant gives the tenant of an end that is all of that tenant's namespaces, or "".
func (e End) Tenant() string {
	if e.Namespaces == nil || len(e.Namespaces.MatchLabels)+len(e.Namespaces.MatchExpressions) != 1 {
		return ""
	}
	return e.Namespaces.MatchLabels[labels.Tenant]
}

// String gives a phrase such as "pods app=web of tenant shop".
func (e End) String() string {
	const most = 3
	var where string
	switch {
	case e.Any:
		return "anywhere"
	case e.APIServer:
		return "the API server"
	case e.Domains != nil:
		return quote.List(e.Domains, most)
	case e.Namespaces == nil:
		return quote.List(e.cidrs(), most)
	case e.Names() != nil:
		where = "namespace " + quote.List(e.Names(), most)
	case e.Tenant() != "":
		where = "tenant " + e.Tenant()
	default:
		where = "namespaces " + cmp.Or(selector.String(*e.Namespaces), "of any kind")
	}
	if pods := selector.String(e.Pods); pods != "" {
		return "pods " + pods + " of " + where
	}
	return where
}

func (e End) cidrs() []string {
	var texts []string
	for _, cidr := range e.CIDRs {
		texts = append(texts, cidr.String())
	}
	return texts
}

// String gives a phrase such as "from tenant shop to namespace payments on port 443".
func (c Connection) String() string {
	text := "from " + c.From.String() + " to " + c.To.String()
	if len(c.Ports) > 0 {
		texts := make([]string, len(c.Ports))
		for i, port := range c.Ports {
			texts[i] = portText(port)
		}
		text += " on port " + strings.Join(texts, ", ")
	}
	return text
}

// An index finds the entries that may have an end in a namespace, so that a plan does not look at all of them. The
// zero key has those with an end that names neither namespaces nor a tenant.
type index map[indexKey][]int

type indexKey struct{ namespace, tenant string }

func newIndex(entries []Connection) index {
	at := index{}
	for i, entry := range entries {
		for _, end := range []End{entry.From, entry.To} {
			names := end.Names()
			for _, name := range names {
				at[indexKey{namespace: name}] = append(at[indexKey{namespace: name}], i)
			}
			if key := (indexKey{tenant: end.Tenant()}); names == nil && (end.Any || end.Namespaces != nil) {
				at[key] = append(at[key], i)
			}
		}
	}
	return at
}

// near gives, in order, the places of the entries that may have an end in a namespace with these labels.
func (at index) near(namespace map[string]string) []int {
	places := slices.Concat(at[indexKey{}],
		at[indexKey{namespace: namespace[corev1.LabelMetadataName]}], at[indexKey{tenant: namespace[labels.Tenant]}])
	slices.Sort(places)
	return slices.Compact(places)
}

// find gives, in order, the entries that have an end in a namespace with these labels.
func (at index) find(entries []Connection, namespace map[string]string) []Numbered {
	var found []Numbered
	for _, i := range at.near(namespace) {
		if entry := entries[i]; entry.From.Selects(namespace) || entry.To.Selects(namespace) {
			found = append(found, Numbered{i, entry})
		}
	}
	return found
}
