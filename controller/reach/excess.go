package reach

import (
	"iter"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const (
	// excessBudget bounds one call of Excess to a fraction of a second, however the policy is built.
	excessBudget = 500_000
	maxOpenings  = 64
	// Parsing a policy costs one unit of the budget for each bytesPerUnit of its size.
	bytesPerUnit = 4
)

// A connection has three label sets. With a prefix on the keys of each they become one, so that a single question
// about selectors settles whether several rules together cover another. No label key holds a colon.
const (
	ownPod        = "own:"
	peerPod       = "pod:"
	peerNamespace = "namespace:"
)

// Excess returns what policy admits in one direction, for pods that match pods, beyond the union of what the baseline
// policies of the same namespace admit for them. Pods that no baseline policy selects in that direction are left out.
//
// It holds for all pods and namespaces that could exist, and so assumes nothing about them: not which labels a
// namespace has (the policy's own included), which addresses are pods', or which number a port name stands for. An
// empty result proves that the policy adds nothing. Work is bounded, and what is left unsettled is returned as
// Unproven. There are at most 64 openings, in the order of the spec. Of a malformed policy, the readable parts count.
func Excess(
	policy *networkingv1.NetworkPolicy, pods metav1.LabelSelector, direction networkingv1.PolicyType,
	baseline []*networkingv1.NetworkPolicy,
) []Opening {
	var openings []Opening
	for opening := range NewBaseline(baseline).Compare(policy, pods, direction, new(excessBudget)) {
		if openings = append(openings, opening); len(openings) == maxOpenings {
			break
		}
	}
	return openings
}

// Baseline is the policies of one namespace, read once for many comparisons.
type Baseline struct{ policies []*policy }

// NewBaseline reads the policies, which must not change afterwards.
func NewBaseline(policies []*networkingv1.NetworkPolicy) *Baseline {
	b := &Baseline{}
	for _, np := range policies {
		b.policies = append(b.policies, parse(np))
	}
	return b
}

// Compare is [Excess], but finds each opening only when it is asked for, and takes its work from a budget that several
// calls can share. A unit is about one key, port or peer looked at. Once the budget is below zero, all is Unproven.
func (b *Baseline) Compare(
	policy *networkingv1.NetworkPolicy, pods metav1.LabelSelector, direction networkingv1.PolicyType, budget *int,
) iter.Seq[Opening] {
	return func(yield func(Opening) bool) {
		*budget -= 1 + policy.Spec.Size()/bytesPerUnit
		p := parse(policy)
		rules := p.side(direction).rules
		if len(rules) == 0 || !selector.Overlap(pods, p.pods) {
			return
		}
		c := b.newComparison(selector.And(pods, p.pods), direction, (*selector.Budget)(budget))
		if len(c.subjects) == 0 {
			return
		}
		for i := range rules {
			r := &rules[i]
			for j := 0; j < len(r.peers) && len(r.ports) > 0; j++ {
				beyond := c.uncovered(&r.peers[j], r.ports)
				if len(beyond) > 0 && !yield(Opening{
					Rule: i, Direction: direction, Ports: r.describePorts(beyond), Peer: r.peers[j].String(),
					Unproven: *budget < 0,
				}) {
					return
				}
			}
		}
	}
}

// A comparison is a baseline, made ready to be asked about some pods in one direction.
type comparison struct {
	subjects []metav1.LabelSelector // their union is the pods in question that the baseline isolates
	grants   []*grant
	budget   *selector.Budget
}

// A grant is one peer of one baseline rule.
type grant struct {
	peer   *peer
	ports  []portSpec
	labels metav1.LabelSelector // the pods that it is for and, for a peer of pods, that peer
}

func (b *Baseline) newComparison(
	pods metav1.LabelSelector, direction networkingv1.PolicyType, budget *selector.Budget,
) *comparison {
	c, size := &comparison{budget: budget}, 1+pods.Size()/(4*bytesPerUnit)
	for _, p := range b.policies {
		s := p.side(direction)
		if s.isolates && !budget.Spend(size) {
			// The policies that are left may isolate any of the pods.
			c.subjects = append(c.subjects, prefixed(ownPod, pods))
			break
		}
		if !s.isolates || !selector.Overlap(pods, p.pods) {
			continue
		}
		c.subjects = append(c.subjects, prefixed(ownPod, selector.And(pods, p.pods)))
		if p.malformed != nil {
			continue
		}
		own := prefixed(ownPod, p.pods)
		for _, r := range s.rules {
			budget.Spend(len(r.peers))
			for i := range r.peers {
				c.grants = append(c.grants, &grant{&r.peers[i], r.ports, join(own, r.peers[i].labels())})
			}
		}
	}
	return c
}

// uncovered returns those of ports that the baseline does not wholly admit for p.
func (c *comparison) uncovered(p *peer, ports []portSpec) []portSpec {
	var beyond []portSpec
	for _, spec := range ports {
		if !c.coversPorts(p, spec) {
			beyond = append(beyond, spec)
		}
	}
	return beyond
}

// coversPorts tries only the ports at which a gap in the baseline could begin: the first of spec, and each that
// follows a range of the baseline's.
func (c *comparison) coversPorts(p *peer, spec portSpec) bool {
	starts := []int32{spec.First}
	for _, g := range c.grants {
		if !c.budget.Spend(1 + len(g.ports)) {
			return false
		}
		for _, granted := range g.ports {
			if granted.name == "" && spec.contains(Port{Number: granted.Last + 1, Protocol: granted.Protocol}) {
				starts = append(starts, granted.Last+1)
			}
		}
	}
	slices.Sort(starts)
	for _, number := range slices.Compact(starts) {
		spec.First, spec.Last = number, number
		grants := c.filter(c.grants, func(g *grant) bool { return slices.ContainsFunc(g.ports, spec.within) })
		if !c.coversPeer(p, grants) {
			return false
		}
	}
	return true
}

// within reports whether other holds p at every destination.
func (p portSpec) within(other portSpec) bool {
	switch {
	case p.Protocol != other.Protocol:
		return false
	case other.name != "":
		return p.name == other.name
	case p.name != "":
		return other.First == 1 && other.Last == maxPort
	}
	return other.First <= p.First && p.Last <= other.Last
}

func (c *comparison) coversPeer(p *peer, grants []*grant) bool {
	switch {
	case p.everyone:
		return c.coversPeer(&peer{}, grants) &&
			c.coversBlock(&block{cidr: netip.PrefixFrom(netip.IPv4Unspecified(), 0)}, grants) &&
			c.coversBlock(&block{cidr: netip.PrefixFrom(netip.IPv6Unspecified(), 0)}, grants)
	case p.block != nil:
		return c.coversBlock(p.block, grants)
	}
	// API: every namespace has its name as a label.
	named := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: peerNamespace + corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpExists},
	}}
	return c.coversLabels(join(p.labels(), named), c.filter(grants, func(g *grant) bool { return g.peer.block == nil }))
}

// coversBlock tries only the addresses at which a gap could begin: where b begins or resumes, and where a block of
// the baseline's ends or is interrupted.
func (c *comparison) coversBlock(b *block, grants []*grant) bool {
	starts := []netip.Addr{b.cidr.Addr()}
	for _, except := range b.except {
		starts = append(starts, after(except))
	}
	for _, g := range grants {
		if granted := g.peer.block; granted != nil {
			starts = append(starts, after(granted.cidr))
			for _, except := range granted.except {
				starts = append(starts, except.Addr())
			}
		}
	}
	for _, addr := range starts {
		if !c.budget.Spend(1 + len(b.except)) {
			return false
		}
		if !b.contains(addr) {
			continue
		}
		host := party{addr: addr}
		if !c.coversLabels(metav1.LabelSelector{}, c.filter(grants, func(g *grant) bool { return g.peer.matches(&host) })) {
			return false
		}
	}
	return true
}

// coversLabels reports whether grants together admit the given peers to every subject.
func (c *comparison) coversLabels(peers metav1.LabelSelector, grants []*grant) bool {
	by := make([]metav1.LabelSelector, len(grants))
	for i, g := range grants {
		by[i] = g.labels
	}
	for _, subject := range c.subjects {
		if !c.budget.Covered(join(subject, peers), by...) {
			return false
		}
	}
	return true
}

// filter returns the grants that keep accepts. Out of budget it leaves some out, which can only add openings.
func (c *comparison) filter(grants []*grant, keep func(*grant) bool) []*grant {
	var kept []*grant
	for _, g := range grants {
		cost := 1 + len(g.ports)
		if g.peer.block != nil {
			cost += len(g.peer.block.except)
		}
		if !c.budget.Spend(cost) {
			break
		}
		if keep(g) {
			kept = append(kept, g)
		}
	}
	return kept
}

// labels returns both selectors of p as one. For a peer that has none, it matches everything.
func (p *peer) labels() metav1.LabelSelector {
	return join(prefixed(peerNamespace, p.namespaces), prefixed(peerPod, p.pods))
}

// prefixed returns sel with prefix before each key, and with expressions only.
func prefixed(prefix string, sel metav1.LabelSelector) metav1.LabelSelector {
	all := selector.Requirements(sel)
	for i := range all {
		all[i].Key = prefix + all[i].Key
	}
	return metav1.LabelSelector{MatchExpressions: all}
}

// join is a cheap selector.And for the results of prefixed.
func join(a, b metav1.LabelSelector) metav1.LabelSelector {
	return metav1.LabelSelector{MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions)}
}

// after returns the address that follows p, which is invalid when p ends its family.
func after(p netip.Prefix) netip.Addr {
	bytes := p.Addr().AsSlice()
	for bit := p.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last.Next()
}
