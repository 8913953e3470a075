package impact

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// narrowLimit is the most namespaces in which a peer may match, and still tie classes. It bounds the pairs that one
// rule can cost.
const narrowLimit = 32

// A ruleSet is what one policy, or one rule of a tier, says about one direction in one state.
type ruleSet struct {
	pods  metav1.LabelSelector
	facts []fact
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
	// end stands for any member.
	end reach.Endpoint
	// rules are the facts of the rule sets that select it, and traits the others.
	rules, traits []fact
	// near means that its connections are asked for.
	near bool

	// signature is the same for classes that only their own namespaces tell apart.
	signature int
	group     *group
	tied      []*class
	ties      map[*class]bool
}

// A group is the classes that no broad peer tells apart.
type group struct {
	id      int
	classes []*class
	size    int
}

// untied yields the group's classes that are neither in near's namespace nor tied to it.
func (c *group) untied(near *class) iter.Seq[*class] {
	return func(yield func(*class) bool) {
		for _, far := range c.classes {
			if far.namespace != near.namespace && !near.ties[far] && !yield(far) {
				return
			}
		}
	}
}

func (c *group) firstUntied(near *class) *class {
	for far := range c.untied(near) {
		return far
	}
	return nil
}

// classify returns the classes, in order of namespace.
func classify(namespaces map[string]*namespace, workloads []Workload) []*class {
	inNamespace := map[string][]*Workload{}
	for i := range workloads {
		name := workloads[i].End.Namespace
		inNamespace[name] = append(inNamespace[name], &workloads[i])
	}
	names := slices.Sorted(maps.Keys(inNamespace))
	index := newPeerIndex(namespaces)
	for _, name := range names {
		index.readPolicies(namespaces[name])
		index.readTiers(namespaces[name])
	}
	var classes []*class
	for _, name := range names {
		index.divide(namespaces[name], inNamespace[name])
		classes = append(classes, namespaces[name].classes...)
	}
	for i, c := range classes {
		c.id = i
	}
	return classes
}

func (x *peerIndex) readPolicies(ns *namespace) {
	for side, policies := range ns.policies {
		in, out := "ingress"+strconv.Itoa(side), "egress"+strconv.Itoa(side)
		for _, policy := range policies {
			spec := &policy.Spec
			if model.Governs(policy, model.Ingress) {
				facts := []fact{{text: in}}
				for _, rule := range spec.Ingress {
					facts = append(facts, x.readRule(in, rule.From, rule.Ports)...)
				}
				ns.ruleSets = append(ns.ruleSets, ruleSet{spec.PodSelector, facts})
			}
			if model.Governs(policy, model.Egress) {
				facts := []fact{{text: out}}
				for _, rule := range spec.Egress {
					facts = append(facts, x.readRule(out, rule.To, rule.Ports)...)
				}
				ns.ruleSets = append(ns.ruleSets, ruleSet{spec.PodSelector, facts})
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
				ns.ruleSets = append(ns.ruleSets, ruleSet{rule.Pods, x.readRule(text, rule.Peers, rule.Ports)})
			}
		}
	}
}

func (x *peerIndex) readRule(text string, peers []model.Peer, ports []model.Port) []fact {
	text += " opens"
	for _, port := range ports {
		number := ptr.Deref(port.Port, intstr.IntOrString{})
		text += " " + number.String() + "-" + strconv.Itoa(int(ptr.Deref(port.EndPort, 0))) +
			string(ptr.Deref(port.Protocol, ""))
		if number.Type == intstr.String {
			x.portNames[number.StrVal] = true
		}
	}
	if len(peers) == 0 {
		return []fact{{text: text}}
	}
	facts := make([]fact, len(peers))
	for i, spec := range peers {
		facts[i] = fact{text, x.intern(spec)}
	}
	return facts
}

// divide sorts a namespace's workloads into classes.
func (x *peerIndex) divide(ns *namespace, workloads []*Workload) {
	var local []*peer
	for _, set := range ns.ruleSets {
		for _, f := range set.facts {
			if f.peer != nil && f.peer.local {
				local = append(local, f.peer)
			}
		}
	}
	local = sortPeers(local)
	var candidates [2][]*peer
	for side, labels := range ns.labels {
		candidates[side] = append(x.selecting(labels), local...)
	}

	known := map[string]*class{}
	for _, w := range workloads {
		var ruleSets []ruleSet
		var key []byte
		for i, set := range ns.ruleSets {
			if selector.Matches(set.pods, w.End.Labels) {
				ruleSets, key = append(ruleSets, set), append(strconv.AppendInt(key, int64(i), 10), ',')
			}
		}
		traits := x.traits(w.End, candidates)
		key = describe(key, traits, func(*peer) bool { return true })
		c := known[string(key)]
		if c == nil {
			c = newClass(ns, ruleSets, traits)
			c.end = w.End
			c.end.IPs = x.distinct(w.End.IPs)
			known[string(key)] = c
		}
		c.members = append(c.members, w)
	}
}

func newClass(ns *namespace, ruleSets []ruleSet, traits []fact) *class {
	c := &class{namespace: ns, traits: traits}
	ns.classes = append(ns.classes, c)
	for _, set := range ruleSets {
		c.rules = append(c.rules, set.facts...)
	}
	for _, f := range traits {
		if f.peer == nil {
			continue
		}
		last := len(f.peer.matched) - 1
		if last < 0 || f.peer.matched[last].namespace != ns {
			f.peer.spread++
		}
		if last < 0 || f.peer.matched[last] != c {
			f.peer.matched = append(f.peer.matched, c)
		}
	}
	return c
}

// traits returns how an end looks to other ends' rules. candidates are the peers that match its namespace.
func (x *peerIndex) traits(end reach.Endpoint, candidates [2][]*peer) []fact {
	var traits []fact
	for side, text := range [2]string{"matched before", "matched after"} {
		for _, p := range candidates[side] {
			if selector.Matches(p.pods, end.Labels) {
				traits = append(traits, fact{text, p})
			}
		}
	}
	// A connection needs the consent of both ends over one address family.
	for i, family := range [2]string{"IPv4", "IPv6"} {
		var blocks []*peer
		has := false
		for _, ip := range end.IPs {
			if ip = ip.Unmap().WithZone(""); ip.Is4() == (i == 0) {
				has, blocks = true, append(blocks, x.containing(ip)...)
			}
		}
		if has {
			traits = append(traits, fact{text: family})
		}
		for _, p := range sortPeers(blocks) {
			traits = append(traits, fact{family, p})
		}
	}
	for _, port := range end.Ports {
		if x.portNames[port.Name] {
			traits = append(traits, fact{text: fmt.Sprint("port ", port.Name, " ", port.ContainerPort, port.Protocol)})
		}
	}
	return traits
}

// describe appends the facts to a key, less those of peers that do not count.
func describe(key []byte, facts []fact, counts func(*peer) bool) []byte {
	for _, f := range facts {
		switch {
		case f.peer == nil:
			key = append(append(key, f.text...), ';')
		case counts(f.peer):
			key = append(strconv.AppendInt(append(append(key, f.text...), '@'), int64(f.peer.id), 10), ';')
		}
	}
	return key
}

// groupClasses gives each class its signature, its group and its ties, and returns the groups. Signatures are positive
// and groups' ids are not, so one map can be keyed by either.
func groupClasses(classes []*class, limit int) []*group {
	remote := func(p *peer) bool { return !p.local }
	broad := func(p *peer) bool { return !p.local && p.spread > limit }
	signatures, known := map[string]int{}, map[string]*group{}
	var groups []*group
	for _, c := range classes {
		key := string(describe(describe(nil, c.rules, remote), c.traits, remote))
		if signatures[key] == 0 {
			signatures[key] = len(signatures) + 1
		}
		c.signature = signatures[key]

		key = string(describe(describe(strconv.AppendBool(nil, c.near), c.rules, broad), c.traits, broad))
		if known[key] == nil {
			known[key] = &group{id: -len(groups)}
			groups = append(groups, known[key])
		}
		c.group = known[key]
		c.group.classes, c.group.size = append(c.group.classes, c), c.group.size+len(c.members)

		for _, f := range c.rules {
			if f.peer != nil && remote(f.peer) && !broad(f.peer) {
				for _, other := range f.peer.matched {
					c.tie(other)
					other.tie(c)
				}
			}
		}
	}
	return groups
}

func (c *class) tie(far *class) {
	if !c.near || far.namespace == c.namespace || c.ties[far] {
		return
	}
	if c.ties == nil {
		c.ties = map[*class]bool{}
	}
	c.tied, c.ties[far] = append(c.tied, far), true
}
