package config

import (
	"iter"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// contradictions yields each allow that opens what a never forbids in any cluster, with the first such never. Whether
// the others do depends on the namespaces' labels, and is for the daemon to find.
func (c *Config) contradictions() iter.Seq2[int, int] {
	return func(yield func(allow, never int) bool) {
		if len(c.Connections.Never) == 0 {
			return
		}
		forbidden, all := make([]link, len(c.Connections.Never)), make([]int, len(c.Connections.Never))
		for i, never := range c.Connections.Never {
			forbidden[i], all[i] = c.link(never), i
		}
		for i, allow := range c.Connections.Allow {
			allowed, near := c.link(allow), all
			if to := allowed.to; len(to.names) == 1 {
				near = c.Connections.neverAt.near(to.knownLabels(0))
			}
			j := slices.IndexFunc(near, func(j int) bool { return allowed.meets(&forbidden[j]) })
			if j >= 0 && !yield(i, near[j]) {
				return
			}
		}
	}
}

// A link is a connection, made ready for many comparisons.
type link struct {
	from, to side
	ports    ports
}

// A side is an end, with the namespaces that it names and the tenants that it is sure to have a namespace of.
type side struct {
	*End
	names, tenants []string
	tenant         string
}

func (c *Config) link(entry Connection) link {
	prepare := func(end *End) side {
		s := side{End: end, names: end.Names(), tenant: end.Tenant()}
		for _, name := range s.names {
			s.tenants = append(s.tenants, c.Listed[name])
		}
		return s
	}
	return link{prepare(&entry.From), prepare(&entry.To), entry.Ports}
}

func (a *link) meets(b *link) bool {
	return a.to.sharesPlace(&b.to) && a.from.sharesPlace(&b.from) && sharePort(a.ports, b.ports) &&
		selector.Overlap(a.to.Pods, b.to.Pods) && selector.Overlap(a.from.Pods, b.from.Pods)
}

// sharesPlace reports whether two ends have a namespace or an address in common, whatever the cluster is like.
func (a *side) sharesPlace(b *side) bool {
	switch {
	case a.Any || b.Any:
		return true
	case a.Namespaces == nil || b.Namespaces == nil:
		return a.APIServer && b.APIServer ||
			slices.ContainsFunc(a.CIDRs, func(cidr netip.Prefix) bool { return slices.ContainsFunc(b.CIDRs, cidr.Overlaps) })
	}
	return a.liesPartlyIn(b) || b.liesPartlyIn(a)
}

func (a *side) liesPartlyIn(b *side) bool {
	switch {
	case b.names != nil:
		return slices.ContainsFunc(a.names, func(name string) bool { return slices.Contains(b.names, name) })
	case b.tenant != "":
		return a.tenant == b.tenant || slices.Contains(a.tenants, b.tenant)
	}
	for i := range a.names {
		if selector.Covered(metav1.LabelSelector{MatchLabels: a.knownLabels(i)}, *b.Namespaces) {
			return true
		}
	}
	return a.names == nil && selector.Covered(*a.Namespaces, *b.Namespaces)
}

// knownLabels gives the labels that the ith of the named namespaces is sure to have.
func (a *side) knownLabels(i int) map[string]string {
	known := map[string]string{corev1.LabelMetadataName: a.names[i]}
	if a.tenants[i] != "" {
		known[labels.Tenant] = a.tenants[i]
	}
	return known
}

// HasPort reports whether the entry may be about a port.
func (c Connection) HasPort(port reach.Port) bool {
	return sharePort(c.Ports, ports{{Protocol: &port.Protocol, Port: new(intstr.FromInt32(port.Number))}})
}

// sharePort takes a name to meet any port of its protocol, since a pod can give that name to any number.
func sharePort(a, b ports) bool {
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(x networkingv1.NetworkPolicyPort) bool {
		return slices.ContainsFunc(b, func(y networkingv1.NetworkPolicyPort) bool {
			return *x.Protocol == *y.Protocol && (x.Port.Type == intstr.String || y.Port.Type == intstr.String ||
				max(x.Port.IntVal, y.Port.IntVal) <= min(ptr.Deref(x.EndPort, x.Port.IntVal), ptr.Deref(y.EndPort, y.Port.IntVal)))
		})
	})
}
