package audit

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// An allowance is all the rules, in any namespace, that have the same direction, peer and ports.
type allowance struct {
	direction direction
	peer      peer
	ports     Ports
	// denies marks the Deny rules of the tiers, which are only listed.
	denies bool
	// grants holds the rules by the namespace that they are for.
	grants map[string][]grant
	owners *Group
}

type allowanceKey struct {
	direction   direction
	peer, ports string
	denies      bool
}

// A grant is the part of a rule that differs among an allowance's namespaces.
type grant struct {
	namespace string
	pods      metav1.LabelSelector
	origins   []Origin
	// unisolated limits it to the pods that none of isolating selects: the API's default, or a rule of the Baseline tier.
	unisolated bool
	isolating  []metav1.LabelSelector
	// tierRule is set for a rule of a tier.
	tierRule *reach.TierRuleSpec
}

func (g grant) allPods() bool { return g.pods.Size() == 0 && len(g.isolating) == 0 }

// read adds all that a namespace allows.
func (c *cluster) read(namespace string) {
	c.readRules(namespace)
	c.readDomains(namespace)
	for _, d := range []direction{model.Ingress, model.Egress} {
		if selectors, all := c.isolating(namespace, d); !all {
			g := grant{unisolated: true, isolating: selectors, origins: []Origin{{NoWall, strings.ToLower(string(d))}}}
			for _, p := range everyone() {
				c.grant(namespace, allowance{direction: d, peer: p, ports: portsOf(nil)}, g)
			}
		}
	}
}

func (c *cluster) readRules(namespace string) {
	for _, policy := range c.policies(namespace) {
		for _, r := range append(model.RulesOf(policy, model.Ingress), model.RulesOf(policy, model.Egress)...) {
			if !model.Governs(policy, r.Direction) {
				continue
			}
			for _, p := range c.peersOf(namespace, r, resource.NetworkPolicy.Marked(policy)) {
				c.grant(namespace, allowance{direction: r.Direction, peer: p.peer, ports: portsOf(r.Ports)},
					grant{pods: policy.Spec.PodSelector, origins: c.originsOf(policy, r, p.written)})
			}
		}
	}
	for _, t := range c.network.TierRulesIn(namespace) {
		if len(t.Peers) > 0 && t.Action != reach.Pass {
			c.readTierRule(namespace, t)
		}
	}
}

func (c *cluster) readTierRule(namespace string, t *reach.TierRuleSpec) {
	g := grant{pods: t.Pods, origins: []Origin{tierOrigin(t)}, tierRule: t, unisolated: t.Tier != reach.AdminTier}
	if g.unisolated {
		if g.isolating, _ = c.isolating(namespace, t.Direction); selector.Covered(t.Pods, g.isolating...) {
			return
		}
	}
	like := allowance{direction: t.Direction, ports: portsOf(t.Ports), denies: t.Action == reach.Deny}
	for _, p := range c.peersOf(namespace, model.Rule{Direction: t.Direction, Peers: t.Peers, Ports: t.Ports}, false) {
		if like.peer = p.peer; !like.denies || !p.byAddress {
			c.grant(namespace, like, g)
		}
	}
}

// A writtenPeer is a peer with its place in a rule, which is nil if the rule names none.
type writtenPeer struct {
	peer
	written *model.Peer
}

// peersOf gives those of a rule that reach past the namespace's own tenant. own means that the rule is hedgerow's.
func (c *cluster) peersOf(namespace string, r model.Rule, own bool) (peers []writtenPeer) {
	if len(r.Peers) == 0 {
		for _, half := range everyone() {
			peers = append(peers, writtenPeer{half, nil})
		}
	}
	for _, written := range r.Peers {
		if written.IPBlock == nil {
			if !c.staysInside(namespace, written) {
				peers = append(peers, writtenPeer{c.peer(written), &written})
			}
			continue
		}
		p := c.peer(written)
		if c.mayCoverPods(p.blocks[0], own) {
			peers = append(peers, writtenPeer{addressed(), &written})
		}
		if own && c.builtin[ruleKey(r, &written)] == internetOrigin() {
			p.key, p.text = p.key+internet, internet
		}
		peers = append(peers, writtenPeer{p, &written})
	}
	return peers
}

func (c *cluster) peer(written model.Peer) peer {
	return remember(c.peers, identity(&written), func() peer {
		if written.IPBlock != nil {
			return blockPeer(written)
		}
		return podPeer(written)
	})
}

// staysInside reports whether a peer can only ever be of the namespace itself, or of its tenant.
func (c *cluster) staysInside(namespace string, written model.Peer) bool {
	inside := []metav1.LabelSelector{model.Selecting(model.Named(namespace))}
	if tenant := c.tenants[namespace]; tenant != "" {
		inside = append(inside, model.Selecting(selector.In(labels.Tenant, tenant)))
	}
	return written.NamespaceSelector == nil || selector.Covered(*written.NamespaceSelector, inside...)
}

func (c *cluster) grant(namespace string, like allowance, g grant) {
	a := remember(c.byKey, allowanceKey{like.direction, like.peer.key, like.ports.key(), like.denies}, func() *allowance {
		added := like
		added.grants, c.allowances = map[string][]grant{}, append(c.allowances, &added)
		return &added
	})
	g.namespace = namespace
	a.grants[namespace] = append(a.grants[namespace], g)
}

// ownersOf gives the namespaces that have an allowance. All must have been read.
func (c *cluster) ownersOf(a *allowance) *Group {
	if a.owners == nil {
		a.owners = c.of(slices.Collect(maps.Keys(a.grants)))
	}
	return a.owners
}
