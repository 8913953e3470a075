package reach

import (
	"iter"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// A rule allows traffic that matches one of its peers and one of its ports. The API's "empty means all" is spelled
// out by parse, so here an empty list matches nothing.
type rule struct {
	peers    []peer
	ports    []portSpec
	allPorts bool // the spec lists no ports
}

func (r *rule) admits(other *party) bool {
	for i := range r.peers {
		if r.peers[i].matches(other) {
			return true
		}
	}
	return false
}

// rangesAt yields the rule's ports at a destination that declares the given ones.
func (r *rule) rangesAt(declared []corev1.ContainerPort) iter.Seq[PortRange] {
	return func(yield func(PortRange) bool) {
		for _, spec := range r.ports {
			if spec.name == "" {
				if !yield(spec.PortRange) {
					return
				}
				continue
			}
			// API: a name is that of a port on the destination pod, in egress rules too. Its protocol must match.
			for _, p := range declared {
				if p.Name == spec.name && orTCP(p.Protocol) == spec.Protocol &&
					!yield(PortRange{First: p.ContainerPort, Last: p.ContainerPort, Protocol: spec.Protocol}) {
					return
				}
			}
		}
	}
}

func (r *rule) portsAt(declared []corev1.ContainerPort) PortSet {
	return NewPortSet(slices.Collect(r.rangesAt(declared))...)
}

func (r *rule) opens(port Port, declared []corev1.ContainerPort) bool {
	for ports := range r.rangesAt(declared) {
		if ports.contains(port) {
			return true
		}
	}
	return false
}

// A portSpec is a range of ports or, when it has a name, a name and a protocol.
type portSpec struct {
	PortRange
	name string
}

func (p portSpec) String() string {
	if p.name != "" {
		return p.name + "/" + string(p.Protocol)
	}
	return p.PortRange.String()
}

// A peer is everyone, or a block of addresses, or else the pods that both selectors match.
type peer struct {
	everyone         bool
	block            *block
	namespaces, pods metav1.LabelSelector
}

// A party is one end of a connection, as a peer or a subject sees it.
type party struct {
	namespace map[string]string // its namespace's labels; nil outside the cluster
	labels    map[string]string
	addr      netip.Addr // invalid when unknown
}

func (p *peer) matches(other *party) bool {
	switch {
	case p.everyone:
		return true
	case p.block != nil:
		return p.block.contains(other.addr)
	}
	// API: selectors match pods only, and two in one peer must both match.
	return other.namespace != nil &&
		selector.Matches(p.namespaces, other.namespace) && selector.Matches(p.pods, other.labels)
}

// A block is an ipBlock. It holds addresses of one family only.
type block struct {
	cidr   netip.Prefix
	except []netip.Prefix
}

// API: an except narrows its own block. It denies nothing that another peer allows.
func (b *block) contains(addr netip.Addr) bool {
	return b.cidr.Contains(addr) && !slices.ContainsFunc(b.except, func(p netip.Prefix) bool { return p.Contains(addr) })
}
