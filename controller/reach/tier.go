package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The values of a [TierRule]'s Tier and Action.
const (
	AdminTier    = "Admin"
	BaselineTier = "Baseline"

	Accept = "Accept"
	Deny   = "Deny"
	Pass   = "Pass"
)

// TierRule names one rule of a [ClusterPolicy].
type TierRule struct {
	// Kind and Policy are the object's kind and name.
	Tier   string `json:"tier"`
	Kind   string `json:"kind"`
	Policy string `json:"policy"`
	// Rule is the index in spec.ingress or spec.egress, and Name is the rule's own, if it has one.
	Direction networkingv1.PolicyType `json:"direction"`
	Rule      int                     `json:"rule"`
	Name      string                  `json:"name,omitempty"`
	// Action is Accept for the Allow of the v1alpha1 kinds too.
	Action string `json:"action"`
}

// String returns a phrase such as `ClusterNetworkPolicy guard, spec.ingress[0] ("no-staging")`.
func (r TierRule) String() string {
	text := fmt.Sprintf("%s %s, %s", r.Kind, r.Policy, r.path())
	if r.Name != "" {
		text += fmt.Sprintf(" (%q)", r.Name)
	}
	return text
}

func (r TierRule) path() string {
	return fmt.Sprintf("spec.%s[%d]", strings.ToLower(string(r.Direction)), r.Rule)
}

// TierRuleSpec is what a rule of a tier matches, in the terms of a NetworkPolicy.
type TierRuleSpec struct {
	TierRule
	Priority int32
	// Pods selects the subjects within a namespace.
	Pods metav1.LabelSelector
	// With no Peers it matches nothing, and with no Ports every port.
	Peers []networkingv1.NetworkPolicyPeer
	Ports []networkingv1.NetworkPolicyPort
	// Partial is true when it also has peers of nodes or domain names. FailsClosed is true when it has a peer of an
	// unknown sort; the other fields then say what that comes to.
	Partial, FailsClosed bool
}

// A tierRule is a rule that does its Action to the traffic that it matches.
type tierRule struct {
	rule
	TierRule
	// partial is true when the rule also has peers of nodes or domain names, which are not among its peers here. They
	// stand for addresses that no policy gives, and for no pod.
	partial bool
}

// A tier is policies in the order in which they are tried.
type tier []*ClusterPolicy

// WithTiers returns a network with the namespaces and NetworkPolicies of n, under the given cluster-scoped policies in
// place of any that n has. The API leaves open the order of policies with one priority: here those that only deny come
// last, so that what some order would allow is not hidden by them, and the rest go by name.
func (n *Network) WithTiers(policies []*ClusterPolicy) *Network {
	tiered := &Network{namespaces: n.namespaces}
	for _, p := range slices.SortedFunc(slices.Values(policies), comparePolicies) {
		if p.tier == AdminTier {
			tiered.admin = append(tiered.admin, p)
		} else {
			tiered.baseline = append(tiered.baseline, p)
		}
	}
	return tiered
}

func comparePolicies(a, b *ClusterPolicy) int {
	rank := func(p *ClusterPolicy) int {
		if p.onlyDenies {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.priority, b.priority), cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.name, b.name), cmp.Compare(a.kind, b.kind))
}

func (p *ClusterPolicy) rules(direction networkingv1.PolicyType) []tierRule {
	if direction == ingress {
		return p.ingress
	}
	return p.egress
}

// matching returns the rules of t that are about the two ends of g, in order.
func (t tier) matching(g *gate) (found []*tierRule) {
	for _, p := range t {
		rules := p.rules(g.direction)
		if len(rules) == 0 || !p.subject.matches(&g.own) {
			continue
		}
		for i := range rules {
			if rules[i].admits(&g.other) {
				found = append(found, &rules[i])
			}
		}
	}
	return found
}

// decide reports whether t has the last word on a port, and notes in d the rule that applies.
//
// API: the first rule that matches counts. Accept and Deny are final, and Pass skips the rest of the tier.
func (t tier) decide(g *gate, port Port, d *Decision) bool {
	for _, r := range t.matching(g) {
		switch {
		case !r.opens(port, g.declared):
			continue
		case r.Action == Pass:
			d.PassedBy = append(d.PassedBy, r.TierRule)
			return false
		}
		d.Allowed, d.DecidedBy, d.Policy, d.Rule = r.Action == Accept, new(r.TierRule), "", 0
		return true
	}
	return false
}

// over is decide for all ports at once. It returns what is open when t stands over tiers that leave below open.
func (t tier) over(g *gate, below PortSet) PortSet {
	open := below
	for _, r := range slices.Backward(t.matching(g)) {
		ports := r.portsAt(g.declared)
		switch r.Action {
		case Accept:
			open = open.Union(ports)
		case Deny:
			open = open.Subtract(ports)
		case Pass:
			open = open.Subtract(ports).Union(ports.Intersect(below))
		}
	}
	return open
}
