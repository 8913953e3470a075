//go:build packets && linux

package packets

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

var seeds = flag.Uint64("seeds", 25, "how many sets of random policies to try")

func TestRandomPolicies(t *testing.T) {
	b := newTestbed(t)
	probes := b.enforceAround(t, randomHosts(t, b), "80 81 82 83 80/UDP 81/UDP 82/UDP", "red", "green", "blue")

	counts := tally{}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			policies := dice{rand.New(rand.NewPCG(seed, 0))}.policies()
			replacePolicies(t, b, policies)
			b.catchUp(t)
			connected := b.send(t, probes)
			b.wantReachToAgree(t, connected)
			counts.add(connected)
			if t.Failed() {
				text, err := yaml.Marshal(policies)
				harness.Must(t, err)
				t.Logf("The policies:\n%s", text)
			}
		})
	}
	counts.report(t)
}

// randomHosts are few, and share their labels, so that random selectors hit some and miss others. One port name has
// several meanings.
func randomHosts(t *testing.T, b *testbed) []*host {
	t.Helper()
	b.namespace(t, "red", "app=a,tier=a")
	b.namespace(t, "green", "app=b,tier=a")
	b.namespace(t, "blue", "")
	named := func(name string, number int32, protocol corev1.Protocol) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: protocol}
	}
	const tcp, udp = corev1.ProtocolTCP, corev1.ProtocolUDP
	return []*host{
		b.pod(t, "red", "red-1", "app=a,tier=a", named("web", 80, tcp), named("data", 81, udp)),
		b.pod(t, "red", "red-2", "app=b", named("web", 82, tcp)),
		b.pod(t, "red", "red-3", ""),
		b.pod(t, "green", "green-1", "app=a,tier=b", named("web", 80, udp), named("data", 83, tcp)),
		b.pod(t, "green", "green-2", "tier=a", named("data", 82, udp)),
		b.pod(t, "blue", "blue-1", "app=b,tier=b", named("web", 81, tcp)),
		outside(t, "near", "10.20.0.1", "fd00:20::1"),
		outside(t, "far", "192.0.2.1", "2001:db8::1"),
	}
}

func replacePolicies(t *testing.T, b *testbed, policies []networkingv1.NetworkPolicy) {
	t.Helper()
	client := b.Client.NetworkingV1()
	for _, namespace := range []string{"red", "green", "blue"} {
		harness.Must(t, client.NetworkPolicies(namespace).DeleteCollection(t.Context(), metav1.DeleteOptions{},
			metav1.ListOptions{}))
	}
	for _, policy := range policies {
		_, err := client.NetworkPolicies(policy.Namespace).Create(t.Context(), &policy, metav1.CreateOptions{})
		harness.Must(t, err)
	}
}

// dice draws valid policies about randomHosts.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// several draws between least and most values.
func several[T any](d dice, least, most int, draw func() T) []T {
	var values []T
	for range least + d.IntN(most-least+1) {
		values = append(values, draw())
	}
	return values
}

func (d dice) policies() []networkingv1.NetworkPolicy {
	policies := several(d, 4, 8, d.policy)
	for i := range policies {
		policies[i].Name = fmt.Sprint("random-", i)
	}
	return policies
}

func (d dice) policy() networkingv1.NetworkPolicy {
	const in, out = networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress
	return networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: oneOf(d, "red", "red", "green", "blue")},
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *d.selector(),
			// Drawn apart from the rules, so that some are defaulted and some rules do not count.
			PolicyTypes: oneOf(d, [][]networkingv1.PolicyType{nil, {in}, {out}, {in, out}}...),
			Ingress: several(d, 0, 3, func() networkingv1.NetworkPolicyIngressRule {
				return networkingv1.NetworkPolicyIngressRule{From: several(d, 0, 3, d.peer), Ports: several(d, 0, 3, d.port)}
			}),
			Egress: several(d, 0, 3, func() networkingv1.NetworkPolicyEgressRule {
				return networkingv1.NetworkPolicyEgressRule{To: several(d, 0, 3, d.peer), Ports: several(d, 0, 3, d.port)}
			}),
		},
	}
}

func (d dice) selector() *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchExpressions: several(d, 0, 1, d.requirement)}
	if d.IntN(4) == 0 {
		selector.MatchLabels = map[string]string{oneOf(d, "app", "tier"): oneOf(d, "a", "b")}
	}
	return selector
}

func (d dice) requirement() metav1.LabelSelectorRequirement {
	requirement := metav1.LabelSelectorRequirement{Key: oneOf(d, "app", "tier")}
	if d.IntN(2) == 0 {
		requirement.Operator = oneOf(d, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist)
	} else {
		requirement.Operator = oneOf(d, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
		requirement.Values = oneOf(d, [][]string{{"a"}, {"b"}, {"a", "b"}}...)
	}
	return requirement
}

func (d dice) peer() networkingv1.NetworkPolicyPeer {
	switch d.IntN(5) {
	case 0:
		return networkingv1.NetworkPolicyPeer{PodSelector: d.selector()}
	case 1:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: d.selector()}
	case 2:
		return networkingv1.NetworkPolicyPeer{NamespaceSelector: d.selector(), PodSelector: d.selector()}
	default:
		return networkingv1.NetworkPolicyPeer{IPBlock: d.ipBlock()}
	}
}

// ipBlock draws a range and its exceptions. The pods' addresses end in 3 to 8.
func (d dice) ipBlock() *networkingv1.IPBlock {
	widest := oneOf(d, []networkingv1.IPBlock{
		{CIDR: "0.0.0.0/0", Except: []string{"10.0.0.0/8", "10.244.1.4/30", "192.0.2.1/32"}},
		{CIDR: "10.0.0.0/8", Except: []string{"10.20.0.0/16", "10.244.1.0/29", "10.244.1.3/32"}},
		{CIDR: "10.244.1.4/30", Except: []string{"10.244.1.4/31", "10.244.1.7/32"}},
		{CIDR: "::/0", Except: []string{"fd00::/8", "fd00:10:244::4/126", "2001:db8::1/128"}},
		{CIDR: "fd00::/8", Except: []string{"fd00:20::/48", "fd00:10:244::/125", "fd00:10:244::3/128"}},
		{CIDR: "fd00:10:244::4/126", Except: []string{"fd00:10:244::4/127", "fd00:10:244::7/128"}},
	}...)
	except := several(d, 0, 2, func() string { return oneOf(d, widest.Except...) })
	return &networkingv1.IPBlock{CIDR: widest.CIDR, Except: except}
}

func (d dice) port() networkingv1.NetworkPolicyPort {
	port := networkingv1.NetworkPolicyPort{
		Protocol: oneOf(d, nil, new(corev1.ProtocolTCP), new(corev1.ProtocolUDP), new(corev1.ProtocolUDP)),
	}
	number := 80 + d.Int32N(3)
	switch oneOf(d, "all", "number", "number", "range", "range", "name", "name") {
	case "number":
		port.Port = new(intstr.FromInt32(number))
	case "range":
		port.Port, port.EndPort = new(intstr.FromInt32(number)), new(number+d.Int32N(3))
	case "name":
		port.Port = new(intstr.FromString(oneOf(d, "web", "data")))
	}
	return port
}
