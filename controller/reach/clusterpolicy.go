package reach

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"
)

// ClusterPolicy is one ClusterNetworkPolicy, AdminNetworkPolicy or BaselineAdminNetworkPolicy. It is immutable.
type ClusterPolicy struct {
	kind, name, tier string
	priority         int32
	subject          peer       // of pods
	ingress, egress  []tierRule // at their indexes in the spec
	onlyDenies       bool
}

// clusterSpec has the fields of all three kinds, in every version.
type clusterSpec struct {
	Tier     string            `json:"tier"`
	Priority *int32            `json:"priority"`
	Subject  podsSpec          `json:"subject"`
	Ingress  []clusterRuleSpec `json:"ingress"`
	Egress   []clusterRuleSpec `json:"egress"`
}

type podsSpec struct {
	Namespaces *metav1.LabelSelector `json:"namespaces"`
	Pods       *struct {
		NamespaceSelector metav1.LabelSelector `json:"namespaceSelector"`
		PodSelector       metav1.LabelSelector `json:"podSelector"`
	} `json:"pods"`
}

type clusterRuleSpec struct {
	Name      string            `json:"name"`
	Action    string            `json:"action"`
	From      []podsSpec        `json:"from"`
	To        []clusterPeerSpec `json:"to"`
	Ports     []clusterPortSpec `json:"ports"`
	Protocols []clusterPortSpec `json:"protocols"`
}

type clusterPeerSpec struct {
	podsSpec
	Networks    []string              `json:"networks"`
	Nodes       *metav1.LabelSelector `json:"nodes"`
	DomainNames []string              `json:"domainNames"`
}

type clusterPortSpec struct {
	PortNumber *struct {
		Protocol corev1.Protocol `json:"protocol"`
		Port     int32           `json:"port"`
	} `json:"portNumber"`
	PortRange            *rangeSpec    `json:"portRange"`
	NamedPort            string        `json:"namedPort"`
	TCP                  *protocolSpec `json:"tcp"`
	UDP                  *protocolSpec `json:"udp"`
	SCTP                 *protocolSpec `json:"sctp"`
	DestinationNamedPort string        `json:"destinationNamedPort"`
}

type rangeSpec struct {
	Protocol corev1.Protocol `json:"protocol"`
	Start    int32           `json:"start"`
	End      int32           `json:"end"`
}

type protocolSpec struct {
	DestinationPort *struct {
		Number int32      `json:"number"`
		Range  *rangeSpec `json:"range"`
	} `json:"destinationPort"`
}

// ParseClusterPolicy reads a ClusterNetworkPolicy (v1alpha2 or v1beta1), an AdminNetworkPolicy or a
// BaselineAdminNetworkPolicy. It is an error if the object is malformed.
//
// Peers of nodes and of domain names match nothing. A rule with a peer of an unknown sort fails closed, as the API
// prescribes: one that accepts matches nothing, and any other denies everything.
func ParseClusterPolicy(obj *unstructured.Unstructured) (*ClusterPolicy, error) {
	p := &ClusterPolicy{kind: obj.GetKind(), name: obj.GetName()}
	if err := p.read(obj.Object["spec"]); err != nil {
		return nil, fmt.Errorf("%s %s: %w", p.kind, p.name, err)
	}
	return p, nil
}

func (p *ClusterPolicy) read(content any) error {
	var spec clusterSpec
	text, err := json.Marshal(content)
	if err = cmp.Or(err, json.Unmarshal(text, &spec)); err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	actions := []string{"Allow", deny, pass}
	switch p.kind {
	case "ClusterNetworkPolicy":
		actions[0] = accept
	case "AdminNetworkPolicy":
		spec.Tier = adminTier
	case "BaselineAdminNetworkPolicy":
		// It has no priority, and is the last word of its own API.
		spec.Tier, spec.Priority, actions = baselineTier, new(int32(math.MaxInt32)), actions[:2]
	default:
		return errors.New("this kind is no cluster-scoped network policy")
	}
	switch {
	case spec.Tier != adminTier && spec.Tier != baselineTier:
		return fmt.Errorf("spec.tier: unknown tier %q; use Admin or Baseline", spec.Tier)
	case spec.Priority == nil:
		return errors.New("spec.priority is missing; give one from 0 to 1000")
	case spec.Subject == podsSpec{}:
		return errors.New("spec.subject is empty; give it namespaces or pods")
	}
	p.tier, p.priority, p.onlyDenies = spec.Tier, *spec.Priority, true
	if p.subject, err = spec.Subject.peer(); err != nil {
		return fmt.Errorf("spec.subject: %w", err)
	}
	for i, r := range spec.Ingress {
		spec.Ingress[i].To = nil
		for _, from := range r.From {
			spec.Ingress[i].To = append(spec.Ingress[i].To, clusterPeerSpec{podsSpec: from})
		}
	}
	if p.ingress, err = p.readRules(spec.Ingress, "ingress", actions); err != nil {
		return err
	}
	p.egress, err = p.readRules(spec.Egress, "egress", actions)
	return err
}

// readRules takes the peers of either direction from To. The first of actions is the kind's word for accept.
func (p *ClusterPolicy) readRules(specs []clusterRuleSpec, direction string, actions []string) ([]tierRule, error) {
	rules := make([]tierRule, len(specs))
	for i, spec := range specs {
		r := &rules[i]
		r.TierRule = TierRule{Tier: p.tier, Kind: p.kind, Policy: p.name, Rule: i, Name: spec.Name, Action: spec.Action}
		if !slices.Contains(actions, spec.Action) {
			return nil, fmt.Errorf("spec.%s[%d]: unknown action %q; use one of %v", direction, i, spec.Action, actions)
		}
		if spec.Action == actions[0] {
			r.Action = accept
		}
		if err := cmp.Or(r.readPorts(slices.Concat(spec.Ports, spec.Protocols)), r.readPeers(spec.To)); err != nil {
			return nil, fmt.Errorf("spec.%s[%d]: %w", direction, i, err)
		}
		p.onlyDenies = p.onlyDenies && r.Action == deny
	}
	return rules, nil
}

func (r *tierRule) readPeers(specs []clusterPeerSpec) error {
	if len(specs) == 0 {
		return errors.New("it has no peer; give it at least one")
	}
	for i, spec := range specs {
		switch {
		case spec.podsSpec != podsSpec{}:
			p, err := spec.peer()
			if err != nil {
				return fmt.Errorf("peer %d: %w", i, err)
			}
			r.peers = append(r.peers, p)
		case len(spec.Networks) > 0:
			for _, text := range spec.Networks {
				cidr, err := parseCIDR(text)
				if err != nil {
					return fmt.Errorf("peer %d: %w", i, err)
				}
				r.peers = append(r.peers, peer{block: &block{cidr: cidr}})
			}
		case spec.Nodes != nil || len(spec.DomainNames) > 0:
			r.partial = true
		default:
			r.failClosed()
			return nil
		}
	}
	return nil
}

// API: with a peer that has no known field, an Accept matches no traffic, and a Deny or a Pass denies all.
func (r *tierRule) failClosed() {
	r.rule, r.partial = rule{}, false
	if r.Action != accept {
		r.Action, r.peers = deny, []peer{{everyone: true}}
		r.openAllPorts()
	}
}

func (s podsSpec) peer() (peer, error) {
	switch {
	case s.Pods == nil:
		return peer{namespaces: *s.Namespaces}, validateSelector(s.Namespaces, "namespaces")
	case s.Namespaces != nil:
		return peer{}, errors.New("it has both namespaces and pods; keep one")
	}
	return parsePeer(networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &s.Pods.NamespaceSelector, PodSelector: &s.Pods.PodSelector,
	}, "")
}

func (r *tierRule) readPorts(specs []clusterPortSpec) error {
	if len(specs) == 0 {
		r.openAllPorts()
	}
	for i, spec := range specs {
		ports := spec.ports()
		if len(ports) == 0 {
			return fmt.Errorf("port %d is empty; give it a number, a range or a name", i)
		}
		for _, port := range ports {
			p, err := parsePortSpec(port)
			if err != nil {
				return fmt.Errorf("port %d: %w", i, err)
			}
			r.ports = append(r.ports, p)
		}
	}
	return nil
}

// ports says the same as a NetworkPolicy would.
func (s clusterPortSpec) ports() (ports []networkingv1.NetworkPolicyPort) {
	numbers := func(protocol corev1.Protocol, first, last int32) {
		ports = append(ports, networkingv1.NetworkPolicyPort{
			Protocol: new(orTCP(protocol)), Port: new(intstr.FromInt32(first)), EndPort: &last,
		})
	}
	if n := s.PortNumber; n != nil {
		numbers(n.Protocol, n.Port, n.Port)
	}
	if r := s.PortRange; r != nil {
		numbers(r.Protocol, r.Start, r.End)
	}
	for i, spec := range []*protocolSpec{s.TCP, s.UDP, s.SCTP} {
		switch protocol, name := protocols()[i], cmp.Or(s.NamedPort, s.DestinationNamedPort); {
		case name != "":
			// API: a name stands for the pod's port of that name, whatever its protocol.
			ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromString(name))})
		case spec == nil:
		case spec.DestinationPort == nil:
			numbers(protocol, 1, maxPort)
		case spec.DestinationPort.Range != nil:
			numbers(protocol, spec.DestinationPort.Range.Start, spec.DestinationPort.Range.End)
		default:
			numbers(protocol, spec.DestinationPort.Number, spec.DestinationPort.Number)
		}
	}
	return ports
}
