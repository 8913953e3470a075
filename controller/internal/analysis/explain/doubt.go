package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A match says whether a rule is about a connection of which a part is not known. The least of two is their "and".
type match int

const (
	never match = iota
	maybe
	surely
)

func matchIf(could, must bool) match {
	switch {
	case !could:
		return never
	case must:
		return surely
	}
	return maybe
}

// A gate is the end that could be read, facing one that could not.
type gate struct {
	direction networkingv1.PolicyType
	own       inventory.Pod
	far       *unreadEnd
	port      reach.Port

	// verdicts holds those that the end could come to, and open the rules that may or may not match.
	verdicts sets.Set[bool]
	open     []openRule
}

type openRule struct {
	text string
	// otherPorts is set if the rule can match only where a Service leads to one of them.
	otherPorts []networkingv1.NetworkPolicyPort
}

// doubts lists what the gate's decision depends on. It is empty if the decision is the same whatever the far end is.
// The policies are those that isolate the pod.
func (g gate) doubts(tiers []*reach.TierRuleSpec, policies []*networkingv1.NetworkPolicy) []string {
	g.verdicts = sets.New[bool]()
	switch {
	case !g.passes(reach.AdminTier, tiers):
	case len(policies) > 0:
		g.verdicts.Insert(g.admits(policies))
	case g.passes(reach.BaselineTier, tiers):
		g.verdicts.Insert(true)
	}
	if g.verdicts.Len() == 1 {
		return nil
	}
	// Nearly every namespace has rules for DNS and the API server, which would bury those that matter.
	var doubts []string
	var otherPorts []networkingv1.NetworkPolicyPort
	for _, rule := range g.open {
		if otherPorts = append(otherPorts, rule.otherPorts...); rule.otherPorts == nil {
			doubts = append(doubts, rule.text)
		}
	}
	if otherPorts != nil {
		doubts = append(doubts, "whether it is a Service with a target port that other rules name: "+
			describePorts(otherPorts))
	}
	return doubts
}

// passes tries the rules of a tier in order, and reports whether they could leave the decision to the next.
func (g *gate) passes(tier string, rules []*reach.TierRuleSpec) (could bool) {
	for _, r := range rules {
		if r.Tier != tier || r.Direction != g.direction || !selector.Matches(r.Pods, g.own.Labels) {
			continue
		}
		m := g.try(r.Action+" in "+r.String(), r.Peers, r.Ports)
		if m != never && r.Action == reach.Pass {
			could = true
		} else if m != never {
			g.verdicts.Insert(r.Action == reach.Accept)
		}
		if m == surely {
			return could
		}
	}
	return true
}

// admits reports whether some rule of the policies surely allows the connection.
func (g *gate) admits(policies []*networkingv1.NetworkPolicy) bool {
	best, before := never, len(g.open)
	for _, policy := range policies {
		for i, rule := range model.RulesOf(policy, g.direction) {
			if len(rule.Peers) == 0 {
				rule.Peers = []model.Peer{{}}
			}
			name := fmt.Sprintf("NetworkPolicy %s, spec.%s[%d]", policy.Name, strings.ToLower(string(g.direction)), i)
			best = max(best, g.try(name, rule.Peers, rule.Ports))
		}
	}
	switch best {
	case surely:
		g.open = g.open[:before]
	case maybe:
		g.verdicts.Insert(true)
	case never:
	}
	return best == surely
}

// try matches a rule, and describes it if that is left open. The empty peer is everyone.
func (g *gate) try(rule string, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) match {
	best, onPort := never, g.matchPorts(ports, g.far.mayBeService)
	var pods, blocks []string
	for _, peer := range peers {
		m := min(onPort, g.matchPeer(peer))
		switch best = max(best, m); {
		case m == never:
		case peer.IPBlock != nil:
			blocks = append(blocks, describeBlock(peer.IPBlock))
		default:
			pods = append(pods, describePeer(peer))
		}
	}
	if best != maybe {
		return best
	}
	if len(blocks) > 0 {
		pods = append(pods, "an address in "+inventory.Some(blocks))
	}
	what := strings.Join(pods, " or ")
	if onPort == maybe {
		what += ", on " + describePorts(ports)
	}
	verb := "is"
	if g.far.mayBeService {
		verb = "leads to"
	}
	open := openRule{text: fmt.Sprintf("whether it %s %s (%s)", verb, what, rule)}
	if g.matchPorts(ports, false) == never {
		open.otherPorts = ports
	}
	g.open = append(g.open, open)
	return maybe
}

func (g *gate) matchPeer(peer networkingv1.NetworkPolicyPeer) match {
	far := g.far
	switch {
	case peer == networkingv1.NetworkPolicyPeer{}:
		return surely
	case peer.IPBlock == nil && peer.NamespaceSelector == nil: // It selects in the policy's own namespace.
		return never
	case peer.IPBlock == nil:
		return min(g.matchNamespace(*peer.NamespaceSelector),
			far.matchPods(ptr.Deref(peer.PodSelector, metav1.LabelSelector{})), matchIf(true, !far.mayBeOutside))
	}
	block := addresses.ParseBlock(peer.IPBlock)
	if far.ip.IsValid() {
		// Policies see the address of the pod behind a Service, and not the Service's own.
		return matchIf(block.Contains(far.ip) || far.mayBeService && block.OverlapsAny(far.podRanges), !far.mayBeService)
	}
	return matchIf(far.mayBeOutside || block.OverlapsAny(far.podRanges), false)
}

func (g *gate) matchNamespace(sel metav1.LabelSelector) match {
	if g.far.namespaceLabels != nil {
		return matchIf(selector.Matches(sel, g.far.namespaceLabels), true)
	}
	name := selector.In(corev1.LabelMetadataName, g.far.namespace)
	if g.far.namespace == "" {
		name = selector.Not(selector.In(corev1.LabelMetadataName, g.own.Namespace))
	}
	known := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{name}}
	return matchIf(selector.Overlap(known, sel), selector.Covered(known, sel))
}

func (u *unreadEnd) matchPods(sel metav1.LabelSelector) match {
	if u.labels != nil {
		return matchIf(selector.Matches(sel, u.labels), true)
	}
	return matchIf(true, len(sel.MatchLabels)+len(sel.MatchExpressions) == 0)
}

// matchPorts takes a port that is mapped to be any of its protocol.
func (g *gate) matchPorts(ports []networkingv1.NetworkPolicyPort, mapped bool) match {
	best := matchIf(len(ports) == 0, true)
	for _, p := range ports {
		named := p.Port != nil && p.Port.Type == intstr.String
		switch {
		case ptr.Deref(p.Protocol, corev1.ProtocolTCP) != g.port.Protocol:
		case p.Port == nil:
			return surely
		case mapped || named && g.direction == networkingv1.PolicyTypeEgress:
			best = max(best, maybe)
		case named:
			best = max(best, matchIf(slices.ContainsFunc(g.own.Ports, func(own corev1.ContainerPort) bool {
				protocol := cmp.Or(own.Protocol, corev1.ProtocolTCP)
				return own.Name == p.Port.StrVal && g.port == reach.Port{Number: own.ContainerPort, Protocol: protocol}
			}), true))
		case p.Port.IntVal <= g.port.Number && g.port.Number <= ptr.Deref(p.EndPort, p.Port.IntVal):
			return surely
		}
	}
	return best
}

func describePeer(peer networkingv1.NetworkPolicyPeer) string {
	if peer.NamespaceSelector == nil {
		return "any peer"
	}
	with := func(sel *metav1.LabelSelector) string {
		return strings.TrimSuffix(" with "+selector.String(ptr.Deref(sel, metav1.LabelSelector{})), " with ")
	}
	return "a pod" + with(peer.PodSelector) + " in a namespace" + with(peer.NamespaceSelector)
}

func describeBlock(block *networkingv1.IPBlock) string {
	if len(block.Except) > 0 {
		return block.CIDR + " less its exceptions"
	}
	return block.CIDR
}

func describePorts(ports []networkingv1.NetworkPolicyPort) string {
	var texts []string
	for _, p := range ports {
		text := string(ptr.Deref(p.Protocol, corev1.ProtocolTCP))
		if p.EndPort != nil {
			text = fmt.Sprintf("%s-%d/%s", p.Port, *p.EndPort, text)
		} else if p.Port != nil {
			text = p.Port.String() + "/" + text
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return inventory.Some(texts)
}
