package platforms

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// end is one end of a connection as the plugin sees it: after any address translation that comes first.
type end struct {
	IP netip.Addr `json:"ip"`
	// Namespace and Labels are a pod's.
	Namespace string     `json:"namespace"`
	Labels    labels.Set `json:"labels"`
	// Entities are what Cilium calls a node or the API server.
	Entities []string `json:"entities"`
	// Ports are those that the end is called on.
	Ports []string `json:"ports"`
}

func (e end) endpoint() reach.Endpoint {
	return reach.Endpoint{Namespace: e.Namespace, Labels: e.Labels, IPs: []netip.Addr{e.IP}}
}

// network is what a plugin reads from the API server.
type network struct {
	namespaces []*corev1.Namespace
	policies   []*networkingv1.NetworkPolicy
	// ciliumRules holds the rules of each namespace's CiliumNetworkPolicies.
	ciliumRules map[string][]ciliumRule
}

var ciliumPolicies = schema.GroupVersionResource{Group: "cilium.io", Version: "v2", Resource: "ciliumnetworkpolicies"}

func liveNetwork(t *testing.T) network {
	t.Helper()
	n := network{ciliumRules: map[string][]ciliumRule{}}
	namespaces, err := cluster.Client.CoreV1().Namespaces().List(harness.Context(t), metav1.ListOptions{})
	harness.Must(t, err)
	for _, namespace := range namespaces.Items {
		n.namespaces = append(n.namespaces, &namespace)
	}
	policies, err := cluster.Client.NetworkingV1().NetworkPolicies("").List(harness.Context(t), metav1.ListOptions{})
	harness.Must(t, err)
	for _, policy := range policies.Items {
		n.policies = append(n.policies, &policy)
	}
	list, err := cluster.Dynamic.Resource(ciliumPolicies).List(harness.Context(t), metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return n
	}
	harness.Must(t, err)
	for _, policy := range list.Items {
		n.addCilium(t, policy.GetNamespace(), policy.Object)
	}
	return n
}

func (n network) addCilium(t *testing.T, namespace string, policy map[string]any) {
	t.Helper()
	specs, _ := policy["specs"].([]any)
	if spec, ok := policy["spec"]; ok {
		specs = append(specs, spec)
	}
	n.ciliumRules[namespace] = append(n.ciliumRules[namespace], convert[[]ciliumRule](t, specs)...)
}

// convert refuses unknown fields, so that a model never passes over something that the plugin would act on.
func convert[T any](t *testing.T, value any) (converted T) {
	t.Helper()
	text, err := json.Marshal(value)
	harness.Must(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	harness.Must(t, decoder.Decode(&converted))
	return converted
}

// A plugin says whether a connection between two nodes is made.
type plugin func(n network, from, to end, port reach.Port) bool

var plugins = map[string]plugin{
	"standard":          standard,
	"cilium":            cilium,
	"azure-npm":         azureNPM,
	"ovn-kubernetes":    ovnKubernetes,
	"aws-vpc-cni":       vpcCNI{}.allows,
	"aws-vpc-cni-1.2.3": vpcCNI{inheritsPastExcept: true}.allows,
}

// standard does as the NetworkPolicy API says. Calico and kube-router do.
func standard(n network, from, to end, port reach.Port) bool {
	return reach.New(n.namespaces, n.policies).Check(from.endpoint(), to.endpoint(), port).Allowed()
}

// azureNPM drops the whole of a policy that has an IPv6 block.
func azureNPM(n network, from, to end, port reach.Port) bool {
	n.policies = slices.DeleteFunc(slices.Clone(n.policies), func(policy *networkingv1.NetworkPolicy) bool {
		var peers []networkingv1.NetworkPolicyPeer
		for _, rule := range policy.Spec.Ingress {
			peers = append(peers, rule.From...)
		}
		for _, rule := range policy.Spec.Egress {
			peers = append(peers, rule.To...)
		}
		return slices.ContainsFunc(peers, func(peer networkingv1.NetworkPolicyPeer) bool {
			return peer.IPBlock != nil && strings.Contains(peer.IPBlock.CIDR, ":")
		})
	})
	return standard(n, from, to, port)
}

// ovnKubernetes counts the host network into one namespace, but only for a peer that selects all of its pods.
func ovnKubernetes(n network, from, to end, port reach.Port) bool {
	if from.Namespace != "openshift-host-network" {
		return standard(n, from, to, port)
	}
	n.policies = slices.Clone(n.policies)
	for i, policy := range n.policies {
		n.policies[i] = policy.DeepCopy()
		for _, rule := range n.policies[i].Spec.Ingress {
			for _, peer := range rule.From {
				if peer.PodSelector.Size() > 0 {
					*peer.PodSelector = metav1.LabelSelector{MatchLabels: map[string]string{"matches": "nothing"}}
				}
			}
		}
	}
	return standard(n, from, to, port)
}

type ciliumRule struct {
	Description       string
	EndpointSelector  metav1.LabelSelector
	EnableDefaultDeny struct{ Ingress, Egress *bool }
	Ingress, Egress   []ciliumAllowance
}

type ciliumAllowance struct {
	FromEntities, ToEntities []string
	// No flow here has a host name, and the pods are DNS, which the walls open anyway.
	ToEndpoints []metav1.LabelSelector
	ToFQDNs     []struct{ MatchName, MatchPattern string }
	ToPorts     []struct {
		Rules struct {
			DNS []struct{ MatchPattern string }
		}
		Ports []struct {
			Port, Protocol string
			EndPort        int
		}
	}
}

// cilium matches no pod and no node by an ipBlock. A CiliumNetworkPolicy adds to the NetworkPolicies, and isolates in
// each direction that it has rules for, unless it says otherwise.
func cilium(n network, from, to end, port reach.Port) bool {
	endpoint := func(e end) reach.Endpoint {
		if e.Namespace != "" || len(e.Entities) > 0 {
			return reach.Endpoint{Namespace: e.Namespace, Labels: e.Labels}
		}
		return e.endpoint()
	}
	verdict := reach.New(n.namespaces, n.policies).Check(endpoint(from), endpoint(to), port)
	consents := func(pod, peer end, decision reach.Decision, side func(ciliumRule) ([]ciliumAllowance, *bool)) bool {
		for _, rule := range n.ciliumRules[pod.Namespace] {
			if !selects(rule.EndpointSelector, pod) {
				continue
			}
			allowances, deny := side(rule)
			if slices.ContainsFunc(allowances, func(a ciliumAllowance) bool { return a.names(peer) && a.opens(port) }) {
				return true
			}
			decision.Isolated = decision.Isolated || len(allowances) > 0 && (deny == nil || *deny)
		}
		return decision.Policy != "" || !decision.Isolated
	}
	egress := func(r ciliumRule) ([]ciliumAllowance, *bool) { return r.Egress, r.EnableDefaultDeny.Egress }
	ingress := func(r ciliumRule) ([]ciliumAllowance, *bool) { return r.Ingress, r.EnableDefaultDeny.Ingress }
	return consents(from, to, verdict.Egress, egress) && consents(to, from, verdict.Ingress, ingress)
}

func selects(selector metav1.LabelSelector, pod end) bool {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	return err == nil && parsed.Matches(pod.Labels)
}

func (a ciliumAllowance) names(peer end) bool {
	is := append([]string{"all", "cluster"}, peer.Entities...)
	if peer.Namespace == "" && len(peer.Entities) == 0 {
		is = []string{"all", "world"}
	}
	entities := slices.Concat(a.FromEntities, a.ToEntities)
	return len(entities)+len(a.ToEndpoints)+len(a.ToFQDNs) == 0 ||
		slices.ContainsFunc(entities, func(e string) bool { return slices.Contains(is, e) })
}

func (a ciliumAllowance) opens(port reach.Port) bool {
	for _, rule := range a.ToPorts {
		for _, p := range rule.Ports {
			first, err := strconv.Atoi(p.Port)
			number := int(port.Number)
			if err == nil && slices.Contains([]string{"", "ANY", string(port.Protocol)}, p.Protocol) &&
				(first == 0 || first <= number && number <= max(first, p.EndPort)) {
				return true
			}
		}
	}
	return len(a.ToPorts) == 0
}

// vpcCNI pools the egress rules of all of a pod's policies into one table, in which the longest prefix decides. A
// range inherits the ports of the ranges around it. An `except` becomes an entry that denies, unless a rule names that
// very range.
type vpcCNI struct {
	// inheritsPastExcept is how the agent worked up to 1.2.3: a range inherits even from one that excepts it.
	inheritsPastExcept bool
}

type vpcEntry struct {
	prefix netip.Prefix
	except []netip.Prefix
	ports  reach.PortSet
}

func (v vpcCNI) allows(n network, from, to end, port reach.Port) bool {
	verdict := reach.New(n.namespaces, n.policies).Check(from.endpoint(), to.endpoint(), port)
	if !verdict.Egress.Isolated || !verdict.Ingress.Allowed {
		return verdict.Ingress.Allowed
	}
	var entries []vpcEntry
	for _, policy := range n.policies {
		if policy.Namespace == from.Namespace && slices.Contains(verdict.Egress.IsolatedBy, policy.Name) {
			entries = append(entries, vpcEntries(n, policy, from, to)...)
		}
	}
	longest, excepts := netip.Prefix{}, map[netip.Prefix][]netip.Prefix{}
	for _, entry := range entries {
		excepts[entry.prefix] = append(excepts[entry.prefix], entry.except...)
		for _, prefix := range append(entry.except, entry.prefix) {
			if prefix.Contains(to.IP) && prefix.Bits() > longest.Bits() {
				longest = prefix
			}
		}
	}
	_, named := excepts[longest]
	return named && slices.ContainsFunc(entries, func(entry vpcEntry) bool {
		excepted := slices.ContainsFunc(excepts[entry.prefix], func(p netip.Prefix) bool {
			return p.Contains(longest.Addr())
		})
		return entry.prefix.Contains(to.IP) && entry.ports.Contains(port) &&
			(entry.prefix == longest || !excepted || v.inheritsPastExcept)
	})
}

// vpcEntries gives the ranges of one policy. The controller joins the port lists of its rules for the same range, and
// since "all ports" is an empty list, it is lost when another rule lists some.
func vpcEntries(n network, policy *networkingv1.NetworkPolicy, from, to end) (entries []vpcEntry) {
	portsUnder := func(rule networkingv1.NetworkPolicyEgressRule) reach.PortSet {
		alone := policy.DeepCopy()
		alone.Spec.Egress = []networkingv1.NetworkPolicyEgressRule{rule}
		return reach.New(n.namespaces, []*networkingv1.NetworkPolicy{alone}).EgressPorts(from.endpoint(), to.endpoint())
	}
	listed := map[netip.Prefix][]networkingv1.NetworkPolicyPort{}
	add := func(block networkingv1.IPBlock, ports []networkingv1.NetworkPolicyPort) {
		entry := vpcEntry{prefix: netip.MustParsePrefix(block.CIDR)}
		for _, except := range block.Except {
			entry.except = append(entry.except, netip.MustParsePrefix(except))
		}
		entries, listed[entry.prefix] = append(entries, entry), append(listed[entry.prefix], ports...)
	}
	for _, rule := range policy.Spec.Egress {
		if len(rule.To) == 0 {
			add(networkingv1.IPBlock{CIDR: "0.0.0.0/0"}, rule.Ports)
		}
		for i, peer := range rule.To {
			if peer.IPBlock != nil {
				add(*peer.IPBlock, rule.Ports)
			} else if !portsUnder(networkingv1.NetworkPolicyEgressRule{To: rule.To[i : i+1]}).IsEmpty() {
				add(networkingv1.IPBlock{CIDR: to.IP.String() + "/32"}, rule.Ports)
			}
		}
	}
	for i, entry := range entries {
		if entry.prefix.Contains(to.IP) {
			entries[i].ports = portsUnder(networkingv1.NetworkPolicyEgressRule{Ports: listed[entry.prefix]})
		}
	}
	return entries
}
