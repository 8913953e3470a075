package impact

import (
	"fmt"
	"hash/maphash"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A ruleSet is what one policy, or one rule of a tier, says about one direction in one state.
type ruleSet struct {
	id    int
	pods  metav1.LabelSelector
	facts []fact
}

func (ns *namespace) addRuleSet(pods metav1.LabelSelector, facts ...fact) *ruleSet {
	set := &ruleSet{id: len(ns.ruleSets), pods: pods, facts: facts}
	ns.ruleSets = append(ns.ruleSets, set)
	return set
}

// A fact is something that a verdict on a workload depends on: that it is isolated, that a rule opens ports of it to a
// peer, that a peer matches it, or what a port name means at it.
type fact struct {
	text string
	// peer is nil for a fact that counts against every far end.
	peer *peer
}

// A class is the workloads of one namespace that have the same facts.
type class struct {
	id        int
	namespace *namespace
	members   []*Workload
	total
	// end stands for any member.
	end reach.Endpoint
	// rules are the facts of the rule sets that select it, and traits the others.
	rules, traits []fact

	// outward is the class that it is a part of to other namespaces.
	outward *class
	// signature is the same for outward classes that have the same facts. It is positive.
	signature int
}

// classify returns the classes, in order of namespace.
func classify(namespaces map[string]*namespace, workloads []Workload) []*class {
	inNamespace := map[string][]*Workload{}
	for i := range workloads {
		name := workloads[i].End.Namespace
		inNamespace[name] = append(inNamespace[name], &workloads[i])
	}
	names := slices.Sorted(maps.Keys(inNamespace))
	index := &peerIndex{
		byText: map[string]*peer{}, byPrefix: map[netip.Prefix][]*peer{},
		ingressPorts: map[ingressPort][]*peer{}, egressPorts: map[egressPort]bool{},
	}
	for _, name := range names {
		index.readPolicies(namespaces[name])
		index.readTiers(namespaces[name])
	}
	remote := slices.DeleteFunc(slices.Collect(maps.Values(index.byText)),
		func(p *peer) bool { return p.namespaces == nil })
	byNamespace := selector.NewIndex(remote, func(p *peer) metav1.LabelSelector { return *p.namespaces })
	var classes []*class
	for _, name := range names {
		ns := namespaces[name]
		index.divide(ns, inNamespace[name], byNamespace)
		classes, ns.ruleSets, ns.labels = append(classes, ns.classes...), nil, [2]map[string]string{}
	}
	seed := maphash.MakeSeed()
	for i, c := range classes {
		c.id, c.total = i, total{workloads: len(c.members), ids: maphash.Comparable(seed, i)}
		for _, w := range c.members {
			c.names += maphash.String(seed, w.Name)
		}
	}
	return classes
}

// mergeOutward joins the classes that only their own namespaces tell apart, and returns the results in order.
func mergeOutward(classes []*class) (outward []*class) {
	type key struct {
		namespace *namespace
		signature int
	}
	signatures, known := map[string]int{}, map[key]*class{}
	for _, c := range classes {
		facts := string(c.describe(nil, func(p *peer) bool { return !p.local }))
		if signatures[facts] == 0 {
			signatures[facts] = len(signatures) + 1
		}
		k := key{c.namespace, signatures[facts]}
		if known[k] == nil {
			known[k] = &class{
				id: c.id, namespace: c.namespace, end: c.end, signature: k.signature, rules: c.rules, traits: c.traits,
			}
			outward = append(outward, known[k])
		}
		c.outward = known[k]
		c.outward.members, c.outward.total = append(c.outward.members, c.members...), c.outward.plus(c.total)
	}
	return outward
}

func (x *peerIndex) readPolicies(ns *namespace) {
	for side, policies := range ns.policies {
		in, out := "ingress"+strconv.Itoa(side), "egress"+strconv.Itoa(side)
		for _, policy := range policies {
			spec := &policy.Spec
			if model.Governs(policy, model.Ingress) {
				set := ns.addRuleSet(spec.PodSelector, fact{text: in})
				for _, rule := range spec.Ingress {
					x.readRule(set, in, true, rule.From, rule.Ports)
				}
			}
			if model.Governs(policy, model.Egress) {
				set := ns.addRuleSet(spec.PodSelector, fact{text: out})
				for _, rule := range spec.Egress {
					x.readRule(set, out, false, rule.To, rule.Ports)
				}
			}
		}
	}
}

// readTiers keeps the rules in their order, which a class's facts then have too.
func (x *peerIndex) readTiers(ns *namespace) {
	for side, rules := range ns.tiers {
		for _, rule := range rules {
			if len(rule.Peers) > 0 {
				text := rule.Tier + string(rule.Direction) + rule.Action + strconv.Itoa(side)
				inbound := rule.Direction == networkingv1.PolicyTypeIngress
				x.readRule(ns.addRuleSet(rule.Pods), text, inbound, rule.Peers, rule.Ports)
			}
		}
	}
}

// readRule notes a port's name where the destination will look for it: with its own rule, or with the rule's peer.
func (x *peerIndex) readRule(set *ruleSet, text string, inbound bool, specs []model.Peer, ports []model.Port) {
	peers := make([]*peer, max(len(specs), 1))
	for i, spec := range specs {
		peers[i] = x.intern(spec)
	}
	text += " opens"
	for _, port := range ports {
		number := ptr.Deref(port.Port, intstr.IntOrString{})
		text += " " + number.String() + "-" + strconv.Itoa(int(ptr.Deref(port.EndPort, 0))) +
			string(ptr.Deref(port.Protocol, ""))
		switch {
		case number.Type != intstr.String:
		case inbound:
			name := ingressPort{set, number.StrVal}
			x.ingressPorts[name] = append(x.ingressPorts[name], peers...)
		default:
			for _, p := range peers {
				x.egressPorts[egressPort{p, number.StrVal}] = true
			}
		}
	}
	for _, p := range peers {
		set.facts = append(set.facts, fact{text, p})
	}
}

// divide sorts a namespace's workloads into classes.
func (x *peerIndex) divide(ns *namespace, workloads []*Workload, byNamespace selector.Index[*peer]) {
	var local []*peer
	for _, set := range ns.ruleSets {
		local = append(local, slices.DeleteFunc(peersOf(set.facts), func(p *peer) bool { return !p.local })...)
	}
	var candidates [2]selector.Index[*peer]
	for side, labels := range ns.labels {
		here := slices.DeleteFunc(slices.Concat(byNamespace.Candidates(labels), local),
			func(p *peer) bool { return !p.local && !selector.Matches(*p.namespaces, labels) })
		candidates[side] = selector.NewIndex(sortPeers(here), func(p *peer) metav1.LabelSelector { return p.pods })
	}
	ruleSets := selector.NewIndex(ns.ruleSets, func(set *ruleSet) metav1.LabelSelector { return set.pods })

	known := map[string]*class{}
	for _, w := range workloads {
		var selecting []*ruleSet
		var key []byte
		for _, set := range ruleSets.Candidates(w.End.Labels) {
			if selector.Matches(set.pods, w.End.Labels) {
				selecting, key = append(selecting, set), append(strconv.AppendInt(key, int64(set.id), 10), ',')
			}
		}
		c := &class{namespace: ns, end: w.End}
		c.end.IPs = x.distinct(w.End.IPs)
		c.traits = x.traits(c.end, candidates)
		x.addPorts(c, selecting)
		if key = c.describe(key, func(*peer) bool { return true }); known[string(key)] != nil {
			c = known[string(key)]
		} else {
			for _, set := range selecting {
				c.rules = append(c.rules, set.facts...)
			}
			known[string(key)], ns.classes = c, append(ns.classes, c)
		}
		c.members = append(c.members, w)
	}
}

// traits returns how an end looks to other ends' rules. candidates are the peers that match its namespace.
func (x *peerIndex) traits(end reach.Endpoint, candidates [2]selector.Index[*peer]) []fact {
	var traits []fact
	for side, text := range [2]string{"matched before", "matched after"} {
		for _, p := range candidates[side].Candidates(end.Labels) {
			if selector.Matches(p.pods, end.Labels) {
				traits = append(traits, fact{text, p})
			}
		}
	}
	// A connection needs the consent of both ends to one pair of addresses, and a tier may deny some and not others.
	for _, ip := range end.IPs {
		ip = ip.Unmap().WithZone("")
		traits = append(traits, fact{text: "address of " + strconv.Itoa(ip.BitLen())})
		for _, p := range x.containing(ip) {
			traits = append(traits, fact{"in", p})
		}
	}
	return traits
}

// addPorts adds what the names of a class's ports mean, against the peers of the rules that use those names.
func (x *peerIndex) addPorts(c *class, selecting []*ruleSet) {
	matching := append(peersOf(c.traits), nil)
	for _, port := range c.end.Ports {
		text := fmt.Sprint("port ", port.Name, " ", port.ContainerPort, port.Protocol)
		for _, set := range selecting {
			for _, p := range x.ingressPorts[ingressPort{set, port.Name}] {
				c.rules = append(c.rules, fact{text, p})
			}
		}
		for _, p := range matching {
			if x.egressPorts[egressPort{p, port.Name}] {
				c.traits = append(c.traits, fact{text, p})
			}
		}
	}
}

// describe appends the class's facts to a key, less those of peers that do not count.
func (c *class) describe(key []byte, counts func(*peer) bool) []byte {
	for _, facts := range [2][]fact{c.rules, c.traits} {
		for _, f := range facts {
			switch {
			case f.peer == nil:
				key = append(append(key, f.text...), ';')
			case counts(f.peer):
				key = append(strconv.AppendInt(append(append(key, f.text...), '@'), int64(f.peer.id), 10), ';')
			}
		}
	}
	return key
}

// peersOf gives the peers of some facts, each once.
func peersOf(facts []fact) (peers []*peer) {
	for _, f := range facts {
		if f.peer != nil {
			peers = append(peers, f.peer)
		}
	}
	return sortPeers(peers)
}
