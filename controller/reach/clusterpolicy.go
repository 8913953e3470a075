package reach

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	strictjson "sigs.k8s.io/json"
)

// ClusterPolicy is one ClusterNetworkPolicy, AdminNetworkPolicy or BaselineAdminNetworkPolicy. It is immutable.
type ClusterPolicy struct {
	kind, name, tier string
	priority         int32
	subject          peer       // of pods
	ingress, egress  []tierRule // at their indexes in the spec
	specs            []*TierRuleSpec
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
// BaselineAdminNetworkPolicy. It is an error if the spec is malformed, or has an unknown field.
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

// inPeer matches the path of a field that gives a peer its sort.
var inPeer = regexp.MustCompile(`^\w+\[\d+\]\.(from|to)\[\d+\]\.\w+$`)

// decodeClusterSpec refuses an unknown field, which could change who is let in, unless the API says what to do with it.
func decodeClusterSpec(content any) (spec clusterSpec, err error) {
	text, err := json.Marshal(content)
	if err != nil {
		return spec, err
	}
	unknown, err := strictjson.UnmarshalStrict(text, &spec, strictjson.DisallowUnknownFields)
	for _, fault := range unknown {
		if at, ok := errors.AsType[strictjson.FieldError](fault); !ok || !inPeer.MatchString(at.FieldPath()) {
			return spec, fault
		}
	}
	return spec, err
}

func (p *ClusterPolicy) read(content any) error {
	spec, err := decodeClusterSpec(content)
	if err != nil {
		return fmt.Errorf("spec: %w; correct that field", err)
	}
	actions := []string{"Allow", Deny, Pass}
	switch p.kind {
	case "ClusterNetworkPolicy":
		actions[0] = Accept
	case "AdminNetworkPolicy":
		spec.Tier = AdminTier
	case "BaselineAdminNetworkPolicy":
		// It has no priority, and is the last word of its own API.
		spec.Tier, spec.Priority, actions = BaselineTier, new(int32(math.MaxInt32)), actions[:2]
	default:
		return errors.New("this kind is no cluster-scoped network policy")
	}
	switch {
	case spec.Tier != AdminTier && spec.Tier != BaselineTier:
		return fmt.Errorf("spec.tier: unknown tier %q; use Admin or Baseline", spec.Tier)
	case spec.Priority == nil:
		return errors.New("spec.priority is missing; give one from 0 to 1000")
	case (spec.Subject.Namespaces == nil) == (spec.Subject.Pods == nil):
		return errors.New("spec.subject needs either namespaces or pods; give it one of the two")
	}
	p.tier, p.priority, p.onlyDenies = spec.Tier, *spec.Priority, true
	if p.subject, err = parsePeer(spec.Subject.peer(), ""); err != nil {
		return fmt.Errorf("spec.subject: %w", err)
	}
	if p.ingress, err = p.readRules(spec.Ingress, ingress, actions); err != nil {
		return err
	}
	p.egress, err = p.readRules(spec.Egress, egress, actions)
	return err
}

// readRules takes the first of actions for the kind's word for accept.
func (p *ClusterPolicy) readRules(
	written []clusterRuleSpec, direction networkingv1.PolicyType, actions []string,
) (rules []tierRule, err error) {
	var ps parser
	for i, w := range written {
		spec := &TierRuleSpec{Priority: p.priority, Pods: p.subject.pods, TierRule: TierRule{
			Tier: p.tier, Kind: p.kind, Policy: p.name, Direction: direction, Rule: i, Name: w.Name, Action: w.Action,
		}}
		if !slices.Contains(actions, w.Action) {
			return nil, fmt.Errorf("%s: unknown action %q; use %s", spec.path(), w.Action, strings.Join(actions, " or "))
		}
		if w.Action == actions[0] {
			spec.Action = Accept
		}
		err = cmp.Or(spec.readPorts(slices.Concat(w.Ports, w.Protocols)), spec.readPeers(w.peers(direction)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", spec.path(), err)
		}
		r := ps.rule(spec.Peers, spec.Ports, strings.ToLower(string(direction)), i)
		if len(spec.Peers) == 0 {
			r.peers = nil // In a NetworkPolicy that would be everyone.
		}
		rules, p.specs = append(rules, tierRule{r, spec.TierRule, spec.Partial}), append(p.specs, spec)
		p.onlyDenies = p.onlyDenies && spec.Action == Deny
	}
	return rules, errors.Join(ps.errs...)
}

func (w clusterRuleSpec) peers(direction networkingv1.PolicyType) (peers []clusterPeerSpec) {
	if direction == egress {
		return w.To
	}
	for _, from := range w.From {
		peers = append(peers, clusterPeerSpec{podsSpec: from})
	}
	return peers
}

func (r *TierRuleSpec) readPeers(written []clusterPeerSpec) error {
	if len(written) == 0 {
		return errors.New("it has no peer; give it at least one")
	}
	for i, w := range written {
		switch {
		case w.Namespaces != nil && w.Pods != nil:
			return fmt.Errorf("peer %d has both namespaces and pods; make them two peers", i)
		case w.podsSpec != podsSpec{}:
			r.Peers = append(r.Peers, w.peer())
		case len(w.Networks) > 0:
			r.addNetworks(w.Networks...)
		case w.Nodes != nil || len(w.DomainNames) > 0:
			r.Partial = true
		default:
			r.failClosed()
			return nil
		}
	}
	return nil
}

func (r *TierRuleSpec) addNetworks(cidrs ...string) {
	for _, cidr := range cidrs {
		r.Peers = append(r.Peers, networkingv1.NetworkPolicyPeer{IPBlock: &networkingv1.IPBlock{CIDR: cidr}})
	}
}

// API: with a peer that has no known field, an Accept matches no traffic, and a Deny or a Pass denies all.
func (r *TierRuleSpec) failClosed() {
	r.Peers, r.Ports, r.Partial, r.FailsClosed = nil, nil, false, true
	if r.Action != Accept {
		r.Action, r.Peers = Deny, []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}
		r.addNetworks("0.0.0.0/0", "::/0")
	}
}

func (s podsSpec) peer() networkingv1.NetworkPolicyPeer {
	if s.Pods == nil {
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: s.Namespaces}
	}
	return networkingv1.NetworkPolicyPeer{NamespaceSelector: &s.Pods.NamespaceSelector, PodSelector: &s.Pods.PodSelector}
}

func (r *TierRuleSpec) readPorts(written []clusterPortSpec) error {
	for i, w := range written {
		ports := w.ports()
		if len(ports) == 0 {
			return fmt.Errorf("port %d is empty; give it a number, a range or a name", i)
		}
		r.Ports = append(r.Ports, ports...)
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
