package audit

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A passage is some namespaces that let the same ports pass by one allowance.
type passage struct {
	*Side
	ports Ports
}

// passages says what some pods in some of an allowance's namespaces let pass. The far end is the allowance's peer: if
// that is pods, those in the namespace far, or in any that the tiers do not tell from it.
func (c *cluster) passages(a *allowance, owners *Group, pods metav1.LabelSelector, far string) (passages []passage) {
	var all []verdict
	for _, namespace := range owners.Names {
		for _, g := range a.grants[namespace] {
			if !selector.Overlap(g.pods, pods) || g.unisolated && selector.Covered(pods, g.isolating...) {
				continue
			}
			j := judgement{cluster: c, allowance: a, grant: g, pods: selector.And(g.pods, pods), far: far}
			if v := j.under(c.network.TierRulesIn(namespace)); !v.ports.isEmpty() {
				all = append(all, v)
			}
		}
	}
	return c.gather(all)
}

// gather makes one passage of the verdicts that have the same ports, and are alike in being for some pods or for all.
func (c *cluster) gather(verdicts []verdict) (passages []passage) {
	for _, samePorts := range groupBy(verdicts, func(v verdict) string { return v.ports.key() }) {
		allPods := map[string]bool{}
		for _, v := range samePorts {
			allPods[v.namespace] = allPods[v.namespace] || !v.somePods
		}
		for _, alike := range groupBy(samePorts, func(v verdict) bool { return allPods[v.namespace] }) {
			side, names := Side{SomePods: !allPods[alike[0].namespace]}, make([]string, len(alike))
			for i, v := range alike {
				side.Origins, side.LimitedBy = append(side.Origins, v.origins...), append(side.LimitedBy, v.limitedBy...)
				names[i] = v.namespace
			}
			side.Group = c.of(names)
			passages = append(passages, passage{new(side.tidy()), alike[0].ports})
		}
	}
	return passages
}

// A judgement is one grant, for some of its pods and one far end.
type judgement struct {
	*cluster
	allowance *allowance
	grant     grant
	pods      metav1.LabelSelector
	far       string
}

// A verdict is what one grant lets pass.
type verdict struct {
	namespace          string
	ports              Ports
	somePods           bool
	origins, limitedBy []Origin
}

// under takes from the grant the ports that the tiers deny to all its pods, and names the rules that deny less.
//
// API: in each tier the first rule that matches counts. The Baseline tier judges only what no policy isolates.
func (j judgement) under(rules []*reach.TierRuleSpec) verdict {
	v := verdict{j.grant.namespace, j.allowance.ports, j.pods.Size() > 0 || !j.grant.allPods(), j.grant.origins, nil}
	// An earlier rule of the tier has the last word on settled for all these connections, and on spared for some.
	var settled, spared reach.PortSet
	tier := reach.AdminTier
	for _, r := range rules {
		if r == j.grant.tierRule || r.Tier != reach.AdminTier && !j.grant.unisolated {
			break
		}
		if r.Tier != tier {
			tier, settled, spared = r.Tier, reach.PortSet{}, reach.PortSet{}
		}
		some, all := j.matches(r)
		ports := portsOf(r.Ports)
		concerned := ports.widest().Intersect(v.ports.widest()).Subtract(settled)
		if !some || concerned.IsEmpty() {
			continue
		}
		var surely reach.PortSet
		if all {
			surely = ports.Numbers.Subtract(settled)
		}
		switch settled = settled.Union(surely); {
		case r.Action == reach.Deny:
			v.ports = v.ports.without(surely.Subtract(spared))
			if !concerned.Intersect(v.ports.widest()).IsEmpty() {
				v.limitedBy = append(v.limitedBy, tierOrigin(r))
			}
		case j.grant.tierRule != nil && j.grant.tierRule.Tier == tier:
			// What an earlier rule takes never comes to the grant's own, so one that passes some pods leaves only the rest.
			v.ports = v.ports.without(surely)
			v.somePods = v.somePods || r.Action == reach.Pass && !concerned.Intersect(v.ports.widest()).IsEmpty()
		default:
			spared = spared.Union(concerned)
		}
	}
	return v
}

// matches reports whether a rule is about some of the connections, and whether about all of them, on its own ports.
func (j judgement) matches(r *reach.TierRuleSpec) (some, all bool) {
	if r.Direction != j.allowance.direction || !selector.Overlap(r.Pods, j.pods) {
		return false, false
	}
	far := j.allowance.peer
	var pods []metav1.LabelSelector
	var blocks []addresses.Block
	for _, written := range r.Peers {
		p := j.peer(written)
		if blocks = append(blocks, p.blocks...); p.namespaces != nil && selector.Matches(*p.namespaces, j.labels[j.far]) {
			pods = append(pods, p.pods)
		}
	}
	if far.namespaces != nil {
		all = selector.Covered(far.pods, pods...)
		some = slices.ContainsFunc(pods, func(p metav1.LabelSelector) bool { return selector.Overlap(p, far.pods) }) ||
			slices.ContainsFunc(blocks, func(b addresses.Block) bool { return j.mayCoverPods(b, false) })
	} else {
		all = true
		for _, b := range far.blocks {
			all = all && slices.ContainsFunc(blocks, func(denied addresses.Block) bool {
				return denied.CIDR.Bits() <= b.CIDR.Bits() && denied.CIDR.Overlaps(b.CIDR)
			})
			some = some || slices.ContainsFunc(blocks, b.Overlaps)
		}
	}
	return some, some && all && selector.Covered(j.pods, r.Pods)
}
