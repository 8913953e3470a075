package netpol

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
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
		From      []string               `json:"fromEntities,omitempty"`
		To        []string               `json:"toEntities,omitempty"`
		Endpoints []metav1.LabelSelector `json:"toEndpoints,omitempty"`
		Hosts     []ciliumHost           `json:"toFQDNs,omitempty"`
		Ports     []ciliumPorts          `json:"toPorts,omitempty"`
	}
	ciliumPorts struct {
		Ports []ciliumPort  `json:"ports"`
		Rules *ciliumLayer7 `json:"rules,omitempty"`
	}
	ciliumLayer7 struct {
		DNS []ciliumHost `json:"dns"`
	}
	ciliumHost struct {
		Name    string `json:"matchName,omitempty"`
		Pattern string `json:"matchPattern,omitempty"`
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

// Cilium is the policy that says to Cilium, by entity, what the NetworkPolicies say by a node's address.
type Cilium struct {
	// Policy is nil if none is needed. Admits means that it has ingress rules.
	Policy *unstructured.Unstructured
	Admits bool
	// Refused lists the policies over protected pods that name the API server, which no entity can stand for.
	Refused []Composed
}

// ForCilium works from the composed policies, so it follows them when they are frozen, and leaves out the same pods.
func ForCilium(policies []Composed, fences []model.AppliedFence, topology *model.Topology) (c Cilium) {
	var egress []ciliumRule
	var content ciliumPolicy
	for _, policy := range policies {
		if rules := egressEntities(policy.Spec.Egress, topology); policy.Spec.PodSelector.Size() == 0 {
			egress = append(egress, rules...)
		} else if len(rules) > 0 {
			content.Specs = append(content.Specs, ciliumSpec{Pods: policy.Spec.PodSelector, Egress: rules})
		}
		protects := func(f model.AppliedFence) bool {
			return selector.Overlap(policy.Spec.PodSelector, model.Selecting(f.Pods))
		}
		switch ingress := ingressEntities(policy.Spec.Ingress, topology); {
		case len(ingress) == 0:
		case !slices.ContainsFunc(fences, protects):
			content.Specs = append(content.Specs, ciliumSpec{Pods: policy.Spec.PodSelector, Ingress: ingress})
			c.Admits = true
		case len(topology.Platform.Callers) == 0:
			c.Refused = append(c.Refused, policy)
		}
	}
	if len(egress) > 0 {
		content.Spec = &ciliumSpec{Egress: egress}
	}
	if len(content.Specs) > 0 || content.Spec != nil {
		c.Policy = content.render(resource.CiliumPolicy)
	}
	return c
}

func (c *ciliumPolicy) render(kind resource.Kind) *unstructured.Unstructured {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(c) // It fails only for what is no struct.
	policy := kind.New().(*unstructured.Unstructured)
	maps.Copy(policy.Object, fields)
	policy.SetName(kind.Info().Only)
	return policy
}

func egressEntities(egress []model.EgressRule, topology *model.Topology) []ciliumRule {
	var rules []ciliumRule
	add := func(entity string, ports []model.Port) {
		if rule := (ciliumRule{To: []string{entity}, Ports: toPorts(ports)}); !contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	for _, rule := range egress {
		switch {
		case contains(topology.Platform.OnHost, rule):
			add(entityHost, rule.Ports)
		case !namesAPIServer(rule.To, topology):
		case len(rule.Ports) == 0 || reflect.DeepEqual(rule.Ports, topology.APIService[0].Ports):
			// Cilium judges a connection once the Service's address has been translated.
			for _, endpoint := range topology.APIEndpoints {
				add(entityAPIServer, endpoint.Ports)
			}
		default:
			add(entityAPIServer, rule.Ports)
		}
	}
	return rules
}

// ingressEntities admits every node, since a call that crosses an overlay no longer has the API server's identity.
func ingressEntities(ingress []model.IngressRule, topology *model.Topology) []ciliumRule {
	var rules []ciliumRule
	for _, rule := range ingress {
		if namesAPIServer(rule.From, topology) {
			rules = append(rules, ciliumRule{From: []string{entityAPIServer, entityNodes}, Ports: toPorts(rule.Ports)})
		}
	}
	return rules
}

// namesAPIServer goes by the Service's address, which a frozen rule still has when the endpoints have moved.
func namesAPIServer(peers []model.Peer, topology *model.Topology) bool {
	return slices.ContainsFunc(topology.APIService, func(r model.EgressRule) bool { return contains(peers, r.To[0]) })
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

func contains[T any](list []T, item T) bool {
	return slices.ContainsFunc(list, func(other T) bool { return reflect.DeepEqual(other, item) })
}
