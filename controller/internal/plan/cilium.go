package plan

import (
	"cmp"
	"reflect"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// The parts of a CiliumNetworkPolicy that hedgerow writes. Cilium takes spec and specs together.
type (
	ciliumPolicy struct {
		Spec  *ciliumSpec  `json:"spec,omitempty"`
		Specs []ciliumSpec `json:"specs,omitempty"`
	}
	ciliumSpec struct {
		Pods metav1.LabelSelector `json:"endpointSelector"`
		// DefaultDeny stays false both ways, so that the policy only adds.
		DefaultDeny struct {
			Ingress bool `json:"ingress"`
			Egress  bool `json:"egress"`
		} `json:"enableDefaultDeny"`
		Ingress []ciliumRule `json:"ingress,omitempty"`
		Egress  []ciliumRule `json:"egress,omitempty"`
	}
	ciliumRule struct {
		From  []string      `json:"fromEntities,omitempty"`
		To    []string      `json:"toEntities,omitempty"`
		Ports []ciliumPorts `json:"toPorts,omitempty"`
	}
	ciliumPorts struct {
		Ports []ciliumPort `json:"ports"`
	}
	ciliumPort struct {
		Port     string `json:"port"` // "0" means all
		EndPort  int32  `json:"endPort,omitempty"`
		Protocol string `json:"protocol"`
	}
)

// Cilium's entities, and how many ports it takes in one list.
const (
	entityAPIServer = "kube-apiserver"
	entityHost      = "host"
	entityNodes     = "remote-node"

	maxCiliumPorts = 40
)

// wantEntities wants the policy that says to Cilium, by entity, what the NetworkPolicies say by a node's address. It is
// made from those as composed, so it follows them when they are held, and leaves out the pods that they leave out.
func (p *planner) wantEntities() {
	if !p.in.Platform.Entities {
		return
	}
	var egress []ciliumRule
	var content ciliumPolicy
	for _, policy := range p.policies() {
		egress = append(egress, p.egressEntities(policy)...)
		switch ingress := p.ingressEntities(policy); {
		case len(ingress) == 0:
		case !p.stands(policy.Name):
			content.Specs = append(content.Specs, ciliumSpec{Pods: policy.Spec.PodSelector, Ingress: ingress})
		case len(p.in.Platform.Callers) == 0:
			feature, _ := model.Owner(model.NetworkPolicy, policy)
			p.wish(feature).Warn(model.AddressesUnknown, "on Cilium, `apiServer: true` admits nobody through the fence %s, "+
				"since that would admit every node; write `any: true` with the one port instead", policy.Name)
		}
	}
	if len(egress) > 0 {
		content.Spec = &ciliumSpec{Egress: egress} // Every egress policy of hedgerow's is over all pods.
	}
	wish := p.wish(labels.FeatureTenant)
	if len(egress)+len(content.Specs) == 0 {
		return
	}
	if !wish.Knows(p.in, model.CiliumPolicy, "opening the API server on Cilium") && len(content.Specs) > 0 {
		// One that cannot be seen may still take in the pods of a new fence.
		for _, fence := range p.fences {
			p.wish(fence.Feature).Walled = false
		}
	}
	if p.in.Cluster.Served(model.CiliumPolicy) != nil {
		return
	}
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&content) // It fails only for what is no struct.
	policy := &unstructured.Unstructured{Object: fields}
	policy.SetGroupVersionKind(model.CiliumPolicy.New().GetObjectKind().GroupVersionKind())
	policy.SetName(model.CiliumPolicy.Info().Only)
	p.want(wish, model.CiliumPolicy, policy)
}

func (p *planner) egressEntities(policy *networkingv1.NetworkPolicy) []ciliumRule {
	var rules []ciliumRule
	add := func(entity string, ports []model.Port) {
		if rule := (ciliumRule{To: []string{entity}, Ports: toPorts(ports)}); !holds(rules, rule) {
			rules = append(rules, rule)
		}
	}
	for _, rule := range policy.Spec.Egress {
		switch {
		case holds(p.in.Platform.OnHost, rule):
			add(entityHost, rule.Ports)
		case !p.namesAPIServer(rule.To):
		case len(rule.Ports) == 0 || reflect.DeepEqual(rule.Ports, p.in.APIService[0].Ports):
			// Cilium judges a connection once the Service's address has been translated.
			for _, endpoint := range p.in.APIEndpoints {
				add(entityAPIServer, endpoint.Ports)
			}
		default:
			add(entityAPIServer, rule.Ports)
		}
	}
	return rules
}

// ingressEntities admits every node, since a call that crosses an overlay no longer has the API server's identity.
func (p *planner) ingressEntities(policy *networkingv1.NetworkPolicy) []ciliumRule {
	var rules []ciliumRule
	for _, rule := range policy.Spec.Ingress {
		if p.namesAPIServer(rule.From) {
			rules = append(rules, ciliumRule{From: []string{entityAPIServer, entityNodes}, Ports: toPorts(rule.Ports)})
		}
	}
	return rules
}

// namesAPIServer goes by the Service's address, which a held rule still has when the endpoints have moved.
func (p *planner) namesAPIServer(peers []model.Peer) bool {
	return slices.ContainsFunc(p.in.APIService, func(service model.EgressRule) bool { return holds(peers, service.To[0]) })
}

func toPorts(ports []model.Port) []ciliumPorts {
	var lists []ciliumPorts
	for chunk := range slices.Chunk(ports, maxCiliumPorts) {
		var list ciliumPorts
		for _, port := range chunk {
			list.Ports = append(list.Ports, ciliumPort{
				Port: cmp.Or(port.Port, &intstr.IntOrString{}).String(), EndPort: ptr.Deref(port.EndPort, 0),
				Protocol: string(ptr.Deref(port.Protocol, "TCP")),
			})
		}
		lists = append(lists, list)
	}
	return lists
}

func holds[T any](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(other, item) })
}
