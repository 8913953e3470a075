package never

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// How much of an entry, and of the labels that a tenant's selector asks for, is told. More would crowd out the cause.
const (
	maxEntry  = 200
	maxLabels = 200
)

// explain is describe, with what would shut the connection.
func (n *Network) explain(c *reach.Connection) string {
	text, remedies := n.trace(c)
	return text + "; " + strings.Join(slices.Compact(remedies), ", or ")
}

// describe gives a connection, and what lets it out and in.
func (n *Network) describe(c *reach.Connection) string {
	text, _ := n.trace(c)
	return text
}

func (n *Network) trace(c *reach.Connection) (text string, remedies []string) {
	var ways []string
	pass := func(word string, d direction, own, other reach.Endpoint, decision reach.Decision) {
		if own.Namespace != "" {
			way, remedy := n.passage(d, own, other, decision)
			ways, remedies = append(ways, word+" "+way), append(remedies, remedy)
		}
	}
	pass("out", model.Egress, c.From, c.To, c.Verdict.Egress)
	pass("in", model.Ingress, c.To, c.From, c.Verdict.Ingress)
	port := c.Port.String()
	if len(c.To.Ports) > 0 {
		port += ", if it names that port " + c.To.Ports[0].Name
	}
	text = fmt.Sprintf("%s can reach %s on %s: %s", party(c.From), party(c.To), port, strings.Join(ways, ", and "))
	return text, remedies
}

func party(end reach.Endpoint) string {
	switch {
	case end.Namespace == "":
		return "the address " + end.IPs[0].String()
	case len(end.Labels) == 0:
		return "a pod in " + end.Namespace
	}
	return "a pod labelled " + quote.Clip(k8slabels.Set(end.Labels).String(), maxLabels) + " in " + end.Namespace
}

// passage says why one end lets a connection pass, and how to stop that.
func (n *Network) passage(d direction, own, other reach.Endpoint, decision reach.Decision) (way, remedy string) {
	switch {
	case decision.DecidedBy != nil:
		return "through " + decision.DecidedBy.String(), "narrow that rule"
	case decision.Policy == "":
		return fmt.Sprintf("because %s has no %s wall", own.Namespace, strings.ToLower(string(d))),
			"isolate " + own.Namespace + " as a tenant's namespace"
	}
	policies := n.site(own.Namespace).policies
	policy := policies[slices.IndexFunc(policies, func(p *networkingv1.NetworkPolicy) bool {
		return p.Name == decision.Policy
	})]
	name := policy.Namespace + "/" + policy.Name
	label, address := n.admittedBy(peersOf(policy, d, decision.Rule), policy.Namespace, other)
	switch {
	case !resource.NetworkPolicy.Marked(policy):
		return "through someone else's NetworkPolicy " + name + address, "narrow or delete " + name
	case model.BreaksGlass(policy.Name):
		return "because " + own.Namespace + " is opened by break-glass",
			"remove the annotation " + labels.OpenUntil + " from " + own.Namespace
	case label != "":
		return fmt.Sprintf("through NetworkPolicy %s, since %s is labelled %s", name, other.Namespace, label),
			"change that label"
	}
	return "through NetworkPolicy " + name + address, "change the config"
}

func peersOf(policy *networkingv1.NetworkPolicy, d direction, rule int) []model.Peer {
	if d == model.Ingress {
		return policy.Spec.Ingress[rule].From
	}
	return policy.Spec.Egress[rule].To
}

// admittedBy gives the labels of its namespace for which a rule's peers take in a pod, or else a clause on its address
// if that is why.
func (n *Network) admittedBy(peers []model.Peer, home string, pod reach.Endpoint) (label, address string) {
	if pod.Namespace == "" || len(peers) == 0 {
		return "", ""
	}
	namespace := n.labels(pod.Namespace)
	for _, peer := range peers {
		switch namespaces := peer.NamespaceSelector; {
		case peer.IPBlock != nil || peer.PodSelector != nil && !selector.Matches(*peer.PodSelector, pod.Labels):
		case namespaces == nil && pod.Namespace == home:
			return "", ""
		case namespaces != nil && selector.Matches(*namespaces, namespace):
			asked := maps.Clone(namespace)
			maps.DeleteFunc(asked, func(key, _ string) bool {
				return key == corev1.LabelMetadataName || !slices.ContainsFunc(selector.Requirements(*namespaces),
					func(r metav1.LabelSelectorRequirement) bool { return r.Key == key })
			})
			return k8slabels.Set(asked).String(), ""
		}
	}
	return "", fmt.Sprintf(", if the pod in %s has the address %s", pod.Namespace, pod.IPs[0])
}
