package compat

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// history is the NetworkPolicies before an upgrade, and each write to them in order.
type history struct {
	namespaces map[string]*corev1.Namespace
	before     []networkingv1.NetworkPolicy
	writes     []watch.Event
	ipv4Only   bool
}

// connection is between a pod and a peer, as the pod's own policies see it.
type connection struct {
	pod, peer     reach.Endpoint
	egress        bool
	peerHasTenant bool
	before        reach.PortSet
}

func (c *cluster) namespaces() map[string]*corev1.Namespace {
	list, err := c.Client.CoreV1().Namespaces().List(c.t.Context(), metav1.ListOptions{})
	harness.Must(c.t, err)
	byName := map[string]*corev1.Namespace{}
	for _, namespace := range list.Items {
		byName[namespace.Name] = &namespace
	}
	return byName
}

// policyWritesSince replays the writes after a version. One more of its own shows where they end.
func (c *cluster) policyWritesSince(version string) (writes []watch.Event) {
	end := c.put(harness.Parse(c.t, "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, "+
		"metadata: {name: end, namespace: default}}")[0])
	defer c.remove(end.GetKind(), end.GetNamespace(), end.GetName())
	w, err := c.Client.NetworkingV1().NetworkPolicies("").
		Watch(c.t.Context(), metav1.ListOptions{ResourceVersion: version,
			TimeoutSeconds: new(int64(harness.Patience.Seconds()))})
	harness.Must(c.t, err)
	defer w.Stop()
	for event := range w.ResultChan() {
		if policy, ok := event.Object.(*networkingv1.NetworkPolicy); !ok {
			break
		} else if policy.UID == end.GetUID() {
			return writes
		}
		writes = append(writes, event)
	}
	c.t.Fatal("the watch of NetworkPolicies ended early")
	return nil
}

// wantOnly wants no write to cut a connection, or to open one that is not listed. Each that is listed must be opened.
func (h history) wantOnly(t *testing.T, listed []opening) {
	pods, peers := h.ends()
	policies := map[string]*networkingv1.NetworkPolicy{}
	for _, policy := range h.before {
		policies[policy.Namespace+"/"+policy.Name] = &policy
	}
	network := func() *reach.Network {
		return reach.New(slices.Collect(maps.Values(h.namespaces)), slices.Collect(maps.Values(policies)))
	}
	before, used := network(), make([]reach.PortSet, len(listed))
	for _, write := range h.writes {
		policy := write.Object.(*networkingv1.NetworkPolicy)
		name := policy.Namespace + "/" + policy.Name
		if policies[name] = policy; write.Type == watch.Deleted {
			delete(policies, name)
		}
		now := network()
		for _, c := range h.connections(pods[policy.Namespace], peers) {
			c.before = c.ports(before)
			open := c.ports(now)
			if cut := c.before.Subtract(open); !cut.IsEmpty() {
				t.Fatalf("once %s was written, %s was cut: %s", name, c, cut)
			}
			opened := open.Subtract(c.before)
			unlisted := opened
			for i, o := range listed {
				if !opened.IsEmpty() && o.covers(c) {
					used[i], unlisted = used[i].Union(opened), unlisted.Subtract(o.ports)
				}
			}
			if !unlisted.IsEmpty() {
				t.Fatalf("once %s was written, %s was opened, which %s does not list: %s", name, c, notesPage, unlisted)
			}
		}
	}
	for i, o := range listed {
		if unused := o.ports.Subtract(used[i]); !unused.IsEmpty() {
			t.Errorf("%s lists %q for %q, but this was not opened: %s", notesPage, o.text, o.where, unused)
		}
	}
}

func (h history) connections(pods, peers []reach.Endpoint) (all []connection) {
	for _, peer := range peers {
		hasTenant := peer.Namespace != "" && h.namespaces[peer.Namespace].Labels[labels.Tenant] != ""
		for _, pod := range pods {
			all = append(all, connection{pod: pod, peer: peer, peerHasTenant: hasTenant},
				connection{pod: pod, peer: peer, peerHasTenant: hasTenant, egress: true})
		}
	}
	return all
}

func (c connection) ports(network *reach.Network) reach.PortSet {
	if c.egress {
		return network.EgressPorts(c.pod, c.peer)
	}
	return network.IngressPorts(c.peer, c.pod)
}

func (c connection) String() string {
	way, peer := "ingress from", fmt.Sprintf("%s/%s", c.peer.Namespace, k8slabels.Set(c.peer.Labels))
	if c.egress {
		way = "egress to"
	}
	if c.peer.Namespace == "" {
		peer = c.peer.IPs[0].String()
	}
	return fmt.Sprintf("%s/%s's %s %s", c.pod.Namespace, k8slabels.Set(c.pod.Labels), way, peer)
}

// ends makes up pods, by namespace, and peers on both sides of every selector and range in the policies, old and new.
// It adds a namespace for each selector of one.
func (h history) ends() (pods map[string][]reach.Endpoint, peers []reach.Endpoint) {
	policies := slices.Clone(h.before)
	for _, write := range h.writes {
		policies = append(policies, *write.Object.(*networkingv1.NetworkPolicy))
	}
	subjects, callers := map[string]labelSets{}, labelSets{"": nil}
	addresses := map[netip.Addr]bool{}
	for _, policy := range policies {
		if subjects[policy.Namespace] == nil {
			subjects[policy.Namespace] = labelSets{"": nil}
		}
		subjects[policy.Namespace].add(&policy.Spec.PodSelector)
		for _, peer := range peersOf(policy) {
			callers.add(peer.PodSelector)
			for text, set := range (labelSets{}).add(peer.NamespaceSelector) {
				name := cmp.Or(set[corev1.LabelMetadataName], "{"+text+"}")
				h.namespaces[name] = cmp.Or(h.namespaces[name],
					&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}})
			}
			for _, address := range edges(peer.IPBlock) {
				addresses[address] = address.Is4() || address.Is6() && !h.ipv4Only
			}
		}
	}
	pods = map[string][]reach.Endpoint{}
	for name := range h.namespaces {
		pods[name] = subjects[name].pods(name)
		peers = append(peers, callers.pods(name)...)
	}
	for address, exists := range addresses {
		if exists {
			peers = append(peers, reach.Endpoint{IPs: []netip.Addr{address}})
		}
	}
	return pods, peers
}

func peersOf(policy networkingv1.NetworkPolicy) (peers []networkingv1.NetworkPolicyPeer) {
	for _, rule := range policy.Spec.Ingress {
		peers = append(peers, rule.From...)
	}
	for _, rule := range policy.Spec.Egress {
		peers = append(peers, rule.To...)
	}
	return peers
}

// edges gives the first and last address of each range in a block, and those just outside it.
func edges(block *networkingv1.IPBlock) (addresses []netip.Addr) {
	if block == nil {
		return nil
	}
	for _, text := range append([]string{block.CIDR}, block.Except...) {
		prefix := netip.MustParsePrefix(text)
		octets := prefix.Addr().AsSlice()
		for bit := prefix.Bits(); bit < len(octets)*8; bit++ {
			octets[bit/8] |= 0x80 >> (bit % 8)
		}
		last, _ := netip.AddrFromSlice(octets)
		addresses = append(addresses, prefix.Addr().Prev(), prefix.Addr(), last, last.Next())
	}
	return addresses
}

// labelSets holds sets of labels, by their text.
type labelSets map[string]k8slabels.Set

// add adds a set that a selector matches, and one more for each label that it rules out.
func (sets labelSets) add(selector *metav1.LabelSelector) labelSets {
	if selector == nil {
		return sets
	}
	matching, ruledOut := k8slabels.Merge(selector.MatchLabels, nil), []k8slabels.Set{nil}
	for _, e := range selector.MatchExpressions {
		label := k8slabels.Set{e.Key: append(slices.Clip(e.Values), "any")[0]}
		if e.Operator == metav1.LabelSelectorOpIn || e.Operator == metav1.LabelSelectorOpExists {
			maps.Copy(matching, label)
		} else {
			ruledOut = append(ruledOut, label)
		}
	}
	for _, label := range ruledOut {
		set := k8slabels.Merge(matching, label)
		sets[set.String()] = set
	}
	return sets
}

func (sets labelSets) pods(namespace string) (pods []reach.Endpoint) {
	ips := []netip.Addr{netip.MustParseAddr("10.244.1.7"), netip.MustParseAddr("fd00:10:244::7")}
	for _, set := range sets {
		pods = append(pods, reach.Endpoint{Namespace: namespace, Labels: set, IPs: ips})
	}
	return pods
}
