package reach

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
)

// Validate returns what is malformed in the spec of np, or nil. The API server refuses such a policy, but a file may
// hold one. A Network takes it to isolate its pods and to allow nothing.
func Validate(np *networkingv1.NetworkPolicy) error {
	if err := parse(np).malformed; err != nil {
		return fmt.Errorf("NetworkPolicy %s/%s: %w", namespaceOf(np), np.Name, err)
	}
	return nil
}

// A policy is a NetworkPolicy with the server's defaults applied and its unreadable parts left out.
type policy struct {
	name            string
	pods            metav1.LabelSelector
	ingress, egress side
	malformed       error
}

// A side is what a policy says about one direction.
type side struct {
	isolates bool
	rules    []rule // at their indexes in the spec
}

func (p *policy) side(direction networkingv1.PolicyType) side {
	switch direction {
	case ingress:
		return p.ingress
	case egress:
		return p.egress
	}
	return side{}
}

// A parser reads one policy, and collects what is wrong with it.
type parser struct {
	namespace string
	errs      []error
}

func parse(np *networkingv1.NetworkPolicy) *policy {
	ps := parser{namespace: namespaceOf(np)}
	p := &policy{name: np.Name}
	// When it is unknown which pods were meant, all of them are isolated.
	if err := validateSelector(&np.Spec.PodSelector, "spec.podSelector"); err != nil {
		ps.errs = append(ps.errs, err)
	} else {
		p.pods = np.Spec.PodSelector
	}
	p.ingress.isolates, p.egress.isolates = ps.types(&np.Spec)
	// API: rules of a direction that policyTypes does not list have no effect.
	if p.ingress.isolates {
		for i, r := range np.Spec.Ingress {
			p.ingress.rules = append(p.ingress.rules, ps.rule(r.From, r.Ports, "ingress", i))
		}
	}
	if p.egress.isolates {
		for i, r := range np.Spec.Egress {
			p.egress.rules = append(p.egress.rules, ps.rule(r.To, r.Ports, "egress", i))
		}
	}
	p.malformed = errors.Join(ps.errs...)
	return p
}

// namespaceOf puts a manifest that names no namespace where kubectl would.
func namespaceOf(np *networkingv1.NetworkPolicy) string {
	return cmp.Or(np.Namespace, metav1.NamespaceDefault)
}

func (ps *parser) types(spec *networkingv1.NetworkPolicySpec) (isolatesIngress, isolatesEgress bool) {
	// API: without policyTypes, every policy affects ingress, and one that has an egress rule affects egress too.
	if len(spec.PolicyTypes) == 0 {
		return true, len(spec.Egress) > 0
	}
	for _, t := range spec.PolicyTypes {
		if t != ingress && t != egress {
			ps.errs = append(ps.errs, fmt.Errorf("spec.policyTypes: unknown type %q; use Ingress or Egress", t))
			return true, true
		}
	}
	return slices.Contains(spec.PolicyTypes, ingress), slices.Contains(spec.PolicyTypes, egress)
}

func (ps *parser) rule(
	peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort, direction string, index int,
) rule {
	var r rule
	// API: an empty or missing list of peers matches everyone, and one of ports matches every port.
	if len(peers) == 0 {
		r.peers = []peer{{everyone: true}}
	}
	if len(ports) == 0 {
		r.allPorts = true
		for _, all := range AllPorts().ranges {
			r.ports = append(r.ports, portSpec{PortRange: all})
		}
	}
	for i, spec := range peers {
		if p, err := parsePeer(spec, ps.namespace); err != nil {
			ps.errs = append(ps.errs, fmt.Errorf("spec.%s[%d], peer %d: %w", direction, index, i, err))
		} else {
			r.peers = append(r.peers, p)
		}
	}
	for i, spec := range ports {
		if p, err := parsePortSpec(spec); err != nil {
			ps.errs = append(ps.errs, fmt.Errorf("spec.%s[%d].ports[%d]: %w", direction, index, i, err))
		} else {
			r.ports = append(r.ports, p)
		}
	}
	return r
}

func validateSelector(sel *metav1.LabelSelector, path string) error {
	// Old servers stored such values, and new ones keep them.
	options := metavalidation.LabelSelectorValidationOptions{AllowInvalidLabelValueInSelector: true}
	return metavalidation.ValidateLabelSelector(sel, options, field.NewPath(path)).ToAggregate()
}

func parsePeer(spec networkingv1.NetworkPolicyPeer, namespace string) (peer, error) {
	selects := spec.PodSelector != nil || spec.NamespaceSelector != nil
	switch {
	case spec.IPBlock != nil && selects:
		return peer{}, errors.New("ipBlock cannot share a peer with a selector; make them two peers")
	case spec.IPBlock != nil:
		b, err := parseBlock(spec.IPBlock)
		return peer{block: b}, err
	case !selects:
		return peer{}, errors.New("it is empty; give it a podSelector, a namespaceSelector or an ipBlock")
	}
	var p peer
	if spec.PodSelector != nil {
		p.pods = *spec.PodSelector
	}
	if spec.NamespaceSelector != nil {
		p.namespaces = *spec.NamespaceSelector
	} else {
		// API: without a namespaceSelector, the peer is in the policy's own namespace.
		p.namespaces.MatchLabels = map[string]string{corev1.LabelMetadataName: namespace}
	}
	return p, errors.Join(
		validateSelector(spec.PodSelector, "podSelector"),
		validateSelector(spec.NamespaceSelector, "namespaceSelector"),
	)
}

func parseBlock(spec *networkingv1.IPBlock) (*block, error) {
	cidr, err := parseCIDR(spec.CIDR)
	if err != nil {
		return nil, err
	}
	b := &block{cidr: cidr}
	for _, text := range spec.Except {
		except, err := parseCIDR(text)
		if err != nil {
			return nil, err
		}
		// API: an except that is not strictly inside the cidr is rejected.
		if !cidr.Contains(except.Addr()) || except.Bits() <= cidr.Bits() {
			return nil, fmt.Errorf("except %s is not strictly inside %s; narrow or remove it", except, cidr)
		}
		b.except = append(b.except, except)
	}
	return b, nil
}

// parseCIDR also reads what servers accepted before 1.36: host bits, leading zeros and IPv4-mapped addresses.
func parseCIDR(text string) (netip.Prefix, error) {
	if prefix, err := netip.ParsePrefix(text); err == nil && !prefix.Addr().Is4In6() {
		return prefix.Masked(), nil
	}
	_, network, err := netutils.ParseCIDRSloppy(text)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not a CIDR; write it like 10.0.0.0/8", text)
	}
	return netip.ParsePrefix(network.String())
}

func parsePortSpec(spec networkingv1.NetworkPolicyPort) (portSpec, error) {
	// API: the protocol defaults to TCP, and without a port the entry matches all of that protocol's.
	p := portSpec{PortRange: PortRange{First: 1, Last: maxPort, Protocol: corev1.ProtocolTCP}}
	if spec.Protocol != nil {
		p.Protocol = *spec.Protocol
	}
	switch numbered := spec.Port != nil && spec.Port.Type == intstr.Int; {
	case !isProtocol(p.Protocol):
		return p, fmt.Errorf("unknown protocol %q; use TCP, UDP or SCTP", p.Protocol)
	case numbered:
		p.First, p.Last = spec.Port.IntVal, spec.Port.IntVal
		// API: endPort makes a range that includes both ends.
		if spec.EndPort != nil {
			p.Last = *spec.EndPort
		}
		if !slices.IsSorted([]int32{1, p.First, p.Last, maxPort}) {
			return p, fmt.Errorf("%s is out of range; use ports from 1 to 65535, the lower first", p)
		}
	case spec.EndPort != nil:
		return p, errors.New("endPort needs a numeric port; add one, or remove endPort")
	case spec.Port != nil:
		p = portSpec{name: spec.Port.StrVal, PortRange: PortRange{Protocol: p.Protocol}}
		if problems := validation.IsValidPortName(p.name); len(problems) > 0 {
			return p, fmt.Errorf("port name %q %s; a number goes without quotes", p.name, problems[0])
		}
	}
	return p, nil
}
