package config

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const emptyPeers = "Kubernetes would read that as everyone, so name at least one or remove the rule"

// ruleKind says what the rules of one list may hold.
type ruleKind struct {
	to        bool  // "to" is allowed, to narrow the pods that the rule opens
	addresses bool  // the rules locate DNS or the API server, so "apiServer" is not allowed
	ports     ports // the default, for a rule that names none
}

func (v value) rules(kind ruleKind) []Rule {
	var all []Rule
	for _, item := range v.items() {
		all = append(all, item.rule(kind))
	}
	return all
}

func (v value) rule(kind ruleKind) Rule {
	o := v.object("cidrs", "namespace", "namespaceSelector", "podSelector", "apiServer", "any", "ports", "to")
	var r Rule
	if v.succeeds(func() { r = readPeers(o) }) && !o.malformed {
		checkPeers(o, r, kind)
	}
	r.Ports = o.get("ports").portsOr(kind.ports)
	if !o.get("ports").present() {
		v.inherit(len(r.Ports))
	}
	if to := o.get("to"); kind.to {
		r.To = to.selector()
	} else if to.present() {
		to.fail("is only for an ingress rule of a profile, tenant or mesh; name peers with namespace or podSelector")
	}
	return r
}

func readPeers(o object) Rule {
	r := Rule{APIServer: o.get("apiServer").boolean(false), Any: o.get("any").boolean(false)}
	for _, item := range o.get("cidrs").nonEmptyItems(emptyPeers) {
		block := &networkingv1.IPBlock{CIDR: item.prefix().String()}
		r.Peers = append(r.Peers, networkingv1.NetworkPolicyPeer{IPBlock: block})
	}
	pods := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: o.get("namespaceSelector").selector(),
		PodSelector:       o.get("podSelector").selector(),
	}
	if listed := o.get("namespace").peerNamespaces(emptyPeers); len(listed) > 0 {
		if pods.NamespaceSelector != nil {
			o.fail("has both namespace and namespaceSelector; keep one, or write two rules")
		}
		pods.NamespaceSelector = namespacesNamed(listed...)
	}
	if pods.NamespaceSelector != nil || pods.PodSelector != nil {
		r.Peers = append(r.Peers, pods)
	}
	return r
}

// checkPeers allows one kind of peer in a rule: with two, a reader could not tell "and" from "or".
func checkPeers(o object, r Rule, kind ruleKind) {
	var kinds []string
	if o.get("cidrs").present() {
		kinds = append(kinds, "cidrs")
	}
	if n := len(r.Peers); n > 0 && r.Peers[n-1].IPBlock == nil {
		kinds = append(kinds, "namespaces or pods")
	}
	if r.APIServer {
		kinds = append(kinds, "apiServer")
	}
	if r.Any {
		kinds = append(kinds, "any")
	}
	switch {
	case kind.addresses && len(r.Peers) == 0 && !r.Any:
		o.fail(`does not say where the service is; add cidrs, namespace, namespaceSelector, podSelector or "any: true"`)
	case len(kinds) == 0:
		o.fail("names no peer, which Kubernetes would read as everyone; " +
			`add cidrs, namespace, namespaceSelector, podSelector, "apiServer: true" or "any: true"`)
	case len(kinds) > 1:
		o.fail("mixes %s; write a rule for each", strings.Join(kinds, " with "))
	}
}

func namespacesNamed(names ...string) *metav1.LabelSelector {
	return canonical(selector.In(corev1.LabelMetadataName, names...))
}

// podRule names the pods that both selectors match, on some TCP ports.
func podRule(namespaces, pods *metav1.LabelSelector, numbers ...int32) Rule {
	peer := networkingv1.NetworkPolicyPeer{NamespaceSelector: namespaces, PodSelector: pods}
	return Rule{Peers: []networkingv1.NetworkPolicyPeer{peer}, Ports: tcp(numbers...)}
}
