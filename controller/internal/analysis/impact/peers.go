package impact

import (
	"cmp"
	"encoding/binary"
	"maps"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A peer is one that some policy names: a block of addresses, or pods. Equal peers are one.
type peer struct {
	id int
	// namespaces is nil for a block, and for pods in the policy's own namespace.
	namespaces *metav1.LabelSelector
	pods       metav1.LabelSelector
	except     []netip.Prefix
	local      bool
}

// A peerIndex holds all peers, and finds those that match an address without trying them all.
type peerIndex struct {
	byText   map[string]*peer
	byPrefix map[netip.Prefix][]*peer
	// These hold the ports that rules give by name. A nil peer is everyone.
	ingressPorts map[ingressPort][]*peer
	egressPorts  map[egressPort]bool
}

type ingressPort struct {
	of   *ruleSet
	name string
}

type egressPort struct {
	to   *peer
	name string
}

// intern returns the one peer that equals spec.
func (x *peerIndex) intern(spec networkingv1.NetworkPolicyPeer) *peer {
	var text string
	pods := *cmp.Or(spec.PodSelector, &metav1.LabelSelector{})
	switch {
	case spec.IPBlock != nil:
		text = "block " + spec.IPBlock.CIDR + " " + strings.Join(spec.IPBlock.Except, " ")
	case spec.NamespaceSelector == nil:
		text = "local " + selector.String(pods)
	default:
		text = "pods " + selector.String(pods) + ";" + selector.String(*spec.NamespaceSelector)
	}
	if known := x.byText[text]; known != nil {
		return known
	}
	p := &peer{
		id: len(x.byText), namespaces: spec.NamespaceSelector, pods: pods,
		local: spec.IPBlock == nil && spec.NamespaceSelector == nil,
	}
	x.byText[text] = p
	if spec.IPBlock != nil {
		cidr := addresses.ParseCIDR(spec.IPBlock.CIDR)
		x.byPrefix[cidr] = append(x.byPrefix[cidr], p)
		for _, except := range spec.IPBlock.Except {
			p.except = append(p.except, addresses.ParseCIDR(except))
		}
	}
	return p
}

// containing returns the blocks that hold the address.
func (x *peerIndex) containing(addr netip.Addr) []*peer {
	var found []*peer
	for bits := range addr.BitLen() + 1 {
		for _, p := range x.byPrefix[netip.PrefixFrom(addr, bits).Masked()] {
			if !slices.ContainsFunc(p.except, func(except netip.Prefix) bool { return except.Contains(addr) }) {
				found = append(found, p)
			}
		}
	}
	return found
}

// distinct keeps one of the addresses that no block tells apart, since a verdict tries every pair of them.
func (x *peerIndex) distinct(addrs []netip.Addr) []netip.Addr {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.SortedFunc(slices.Values(addrs), netip.Addr.Compare), func(addr netip.Addr) bool {
		addr = addr.Unmap().WithZone("")
		key := []byte{byte(addr.BitLen())}
		for _, p := range x.containing(addr) {
			key = binary.AppendUvarint(key, uint64(p.id))
		}
		repeated := seen[string(key)]
		seen[string(key)] = true
		return repeated
	})
}

func sortPeers(peers []*peer) []*peer {
	slices.SortFunc(peers, func(a, b *peer) int { return cmp.Compare(a.id, b.id) })
	return slices.Compact(peers)
}

// A namespace has its labels, its policies and the rules of the tiers over it, in both states.
type namespace struct {
	name     string
	labels   [2]map[string]string
	policies [2][]*networkingv1.NetworkPolicy
	tiers    [2][]*reach.TierRuleSpec
	// near means that its connections are asked for.
	changed, near bool

	ruleSets []*ruleSet
	classes  []*class
}

func (c *Change) namespaces(workloads []Workload) map[string]*namespace {
	namespaces := map[string]*namespace{}
	for _, w := range workloads {
		namespaceNamed(namespaces, w.End.Namespace)
	}
	for side, state := range c.states {
		for _, obj := range state.Namespaces {
			maps.Copy(namespaceNamed(namespaces, obj.Name).labels[side], obj.Labels)
		}
		for _, policy := range state.Policies {
			ns := namespaceNamed(namespaces, policy.Namespace)
			ns.policies[side] = append(ns.policies[side], policy)
		}
	}
	for _, ns := range namespaces {
		ns.labels[before][corev1.LabelMetadataName], ns.labels[after][corev1.LabelMetadataName] = ns.name, ns.name
		for side, state := range c.states {
			ns.tiers[side] = state.Network.TierRulesIn(ns.name)
		}
		ns.changed = !maps.Equal(ns.labels[before], ns.labels[after]) ||
			!slices.Equal(ns.policies[before], ns.policies[after]) || !reflect.DeepEqual(ns.tiers[before], ns.tiers[after])
	}
	return namespaces
}

func namespaceNamed(namespaces map[string]*namespace, name string) *namespace {
	if namespaces[name] == nil {
		namespaces[name] = &namespace{name: name, labels: [2]map[string]string{{}, {}}}
	}
	return namespaces[name]
}
