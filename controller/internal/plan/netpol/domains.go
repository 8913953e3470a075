package netpol

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// The keys under which Cilium shows a pod's namespace, and that namespace's labels.
const (
	ciliumNamespace       = "k8s:io.kubernetes.pod.namespace"
	ciliumNamespaceLabels = "k8s:io.cilium.k8s.namespace.labels."
)

// HostRule lets some pods reach hosts by name.
type HostRule struct {
	Pods    metav1.LabelSelector
	Domains []string
	Ports   []model.Port
}

// DNSLookups gives the part of the walls' egress to DNS that leads to pods, which is what Cilium can listen in on.
func DNSLookups(topology *model.Topology) (lookups []model.EgressRule) {
	for _, rule := range topology.DNS {
		rule.To = slices.DeleteFunc(slices.Clone(rule.To), func(peer model.Peer) bool { return peer.IPBlock != nil })
		if len(rule.To) > 0 {
			lookups = append(lookups, rule)
		}
	}
	return lookups
}

// ForDomains gives the CiliumNetworkPolicy that opens the hosts. Cilium learns a name's addresses only from the lookups
// that pass its proxy, so the same pods get a DNS rule. That lets every name be looked up, as the walls do.
func ForDomains(kind resource.Kind, rules []HostRule, lookups []model.EgressRule) resource.Object {
	var dns []ciliumRule
	for _, lookup := range lookups {
		rule := ciliumRule{Ports: toPorts(lookup.Ports)}
		for i := range rule.Ports {
			rule.Ports[i].Rules = &ciliumLayer7{DNS: []ciliumHost{{Pattern: "*"}}}
		}
		for _, peer := range lookup.To {
			rule.Endpoints = append(rule.Endpoints, endpoints(peer))
		}
		dns = append(dns, rule)
	}
	var content ciliumPolicy
	places := map[string]int{}
	for _, rule := range rules {
		pods := selector.String(rule.Pods)
		if _, known := places[pods]; !known {
			places[pods] = len(content.Specs)
			content.Specs = append(content.Specs, ciliumSpec{Pods: rule.Pods, Egress: slices.Clip(dns)})
		}
		spec := &content.Specs[places[pods]]
		spec.Egress = append(spec.Egress, ciliumRule{Hosts: hosts(rule.Domains), Ports: toPorts(rule.Ports)})
	}
	return content.render(kind)
}

// hosts relies on Cilium's "*" matching no dot.
func hosts(domains []string) []ciliumHost {
	all := make([]ciliumHost, len(domains))
	for i, domain := range domains {
		if all[i].Name = domain; strings.HasPrefix(domain, "*") {
			all[i] = ciliumHost{Pattern: domain}
		}
	}
	return all
}

// endpoints gives a peer's two selectors as one. Where that says nothing of a namespace, Cilium too means its own.
func endpoints(peer model.Peer) (both metav1.LabelSelector) {
	if peer.PodSelector != nil {
		both = *peer.PodSelector.DeepCopy()
	}
	if peer.NamespaceSelector == nil {
		return both
	}
	namespaces := selector.Requirements(*peer.NamespaceSelector)
	if len(namespaces) == 0 {
		namespaces = append(namespaces,
			metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists})
	}
	for _, r := range namespaces {
		if r.Key == corev1.LabelMetadataName {
			r.Key = ciliumNamespace
		} else {
			r.Key = ciliumNamespaceLabels + r.Key
		}
		both.MatchExpressions = append(both.MatchExpressions, r)
	}
	return both
}
