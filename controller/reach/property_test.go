package reach_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 500) }

func drawSelector(t *rapid.T, key string, values ...string) *metav1.LabelSelector {
	r := metav1.LabelSelectorRequirement{Key: key}
	r.Operator = property.OneOf[metav1.LabelSelectorOperator](t, "", "In", "NotIn", "Exists", "DoesNotExist")
	switch r.Operator {
	case "":
		return &metav1.LabelSelector{}
	case "In", "NotIn":
		r.Values = []string{property.OneOf(t, values...)}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{r}}
}

func drawPeer(t *rapid.T) networkingv1.NetworkPolicyPeer {
	pods, namespaces := drawSelector(t, "app", "web", "db"), drawSelector(t, "team", "a", "b")
	block := property.OneOf(t, []networkingv1.IPBlock{
		{CIDR: "0.0.0.0/0"}, {CIDR: "::/0"}, {CIDR: "10.0.0.0/8"}, {CIDR: "10.0.0.0/9"}, {CIDR: "10.128.0.0/9"},
		{CIDR: "0.0.0.0/0", Except: []string{"10.128.0.0/9"}}, {CIDR: "10.0.0.0/8", Except: []string{"10.0.0.0/9"}},
	}...)
	return property.OneOf(t, []networkingv1.NetworkPolicyPeer{
		{PodSelector: pods}, {IPBlock: &block}, {NamespaceSelector: namespaces},
		{NamespaceSelector: namespaces, PodSelector: pods},
	}...)
}

func drawPort(t *rapid.T) networkingv1.NetworkPolicyPort {
	protocol, first := property.OneOf(t, nil, new(corev1.ProtocolUDP)), property.OneOf[int32](t, 1, 2, 3)
	return property.OneOf(t, []networkingv1.NetworkPolicyPort{
		{Protocol: protocol, Port: new(intstr.FromInt32(first))},
		{Protocol: protocol, Port: new(intstr.FromInt32(first)), EndPort: new(property.OneOf[int32](t, 3, 4, 65535))},
		{Protocol: protocol, Port: new(intstr.FromString("http"))},
		{Protocol: protocol},
	}...)
}

func drawPolicy(t *rapid.T) *networkingv1.NetworkPolicy {
	np := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "home"}}
	np.Spec.PodSelector = *drawSelector(t, "app", "web", "db")
	np.Spec.PolicyTypes = property.OneOf(t,
		[][]networkingv1.PolicyType{{"Ingress", "Egress"}, nil, {"Ingress"}, {"Egress"}}...)
	for range property.OneOf(t, 1, 2, 0) {
		np.Spec.Ingress = append(np.Spec.Ingress,
			networkingv1.NetworkPolicyIngressRule{From: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 2, drawPort)})
		np.Spec.Egress = append(np.Spec.Egress,
			networkingv1.NetworkPolicyEgressRule{To: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 2, drawPort)})
	}
	return np
}

// podsIn has a pod for each label set that the drawn selectors can tell apart.
func podsIn(namespace string, ips ...string) []reach.Endpoint {
	var pods []reach.Endpoint
	for i, labels := range []map[string]string{nil, {"app": "web"}, {"app": "db"}, {"app": "other"}} {
		end := host(ips...)
		end.Namespace, end.Labels = namespace, labels
		end.Ports = []corev1.ContainerPort{{Name: "http", ContainerPort: int32(2 + i)}}
		pods = append(pods, end)
	}
	return pods
}

func everyone() []reach.Endpoint {
	return slices.Concat(
		podsIn("home", "10.0.0.1"), podsIn("away", "10.200.0.1", "fd00::1"), podsIn("new"),
		[]reach.Endpoint{host("9.0.0.1"), host("10.0.0.2"), host("10.200.0.2"), host("11.0.0.1"), host("fd00::2")},
	)
}

// probes has the ports at and around every edge of the drawn ranges.
func probes() []reach.Port {
	var ports []reach.Port
	for _, protocol := range []corev1.Protocol{"TCP", "UDP", "SCTP"} {
		for _, number := range []int32{1, 2, 3, 4, 5, 6, 65534, 65535} {
			ports = append(ports, reach.Port{Number: number, Protocol: protocol})
		}
	}
	return ports
}

func TestPortsAgreesWithCheck(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		network := reach.New(namespaces(), property.UpTo(t, 3, drawPolicy))
		from, to := property.OneOf(t, everyone()...), property.OneOf(t, everyone()...)
		set := network.Ports(from, to)
		for _, port := range probes() {
			if verdict := network.Check(from, to, port); verdict.Allowed() != set.Contains(port) {
				t.Fatalf("Ports is %s, but Check of %s is %+v", set, port, verdict)
			}
		}
	})
}

func TestWithoutExcessAPolicyChangesNothing(t *testing.T) {
	proofs := 0
	rapid.Check(t, func(t *rapid.T) {
		baseline, added := append(property.UpTo(t, 3, drawPolicy), drawPolicy(t)), drawPolicy(t)
		direction := property.OneOf(t, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
		if len(reach.Excess(added, metav1.LabelSelector{}, direction, baseline)) > 0 {
			return
		}
		before, after := reach.New(namespaces(), baseline), reach.New(namespaces(), append(slices.Clone(baseline), added))
		for _, own := range podsIn("home") {
			for _, other := range everyone() {
				was, is := before.IngressPorts(other, own), after.IngressPorts(other, own)
				isolated := before.Check(other, own, reach.Port{Number: 1}).Ingress.Isolated
				if direction == networkingv1.PolicyTypeEgress {
					was, is = before.EgressPorts(own, other), after.EgressPorts(own, other)
					isolated = before.Check(own, other, reach.Port{Number: 1}).Egress.Isolated
				}
				if !isolated {
					continue
				}
				if proofs++; !was.Equal(is) {
					t.Fatalf("%s of %v with %v went from %s to %s", direction, own, other, was, is)
				}
			}
		}
	})
	if proofs == 0 {
		t.Error("no drawn policy was without excess")
	}
}

func TestPolicyNeverExceedsABaselineThatHoldsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		np := drawPolicy(t)
		if err := reach.Validate(np); err != nil {
			t.Fatal(err)
		}
		direction := property.OneOf(t, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
		baseline := append(property.UpTo(t, 3, drawPolicy), np)
		if got := reach.Excess(np, metav1.LabelSelector{}, direction, baseline); len(got) > 0 {
			t.Fatal(got)
		}
	})
}

func TestPortSetsAreSets(t *testing.T) {
	drawRange := func(t *rapid.T) reach.PortRange {
		first := property.OneOf(t, probes()...)
		return reach.PortRange{First: first.Number, Last: property.OneOf(t, probes()...).Number, Protocol: first.Protocol}
	}
	rapid.Check(t, func(t *rapid.T) {
		ranges := property.UpTo(t, 6, drawRange)
		a, b := reach.NewPortSet(ranges...), reach.NewPortSet(property.UpTo(t, 6, drawRange)...)
		for _, p := range probes() {
			inA, inB := slices.ContainsFunc(ranges, func(r reach.PortRange) bool {
				return r.Protocol == p.Protocol && r.First <= p.Number && p.Number <= r.Last
			}), b.Contains(p)
			if a.Contains(p) != inA || a.Union(b).Contains(p) != (inA || inB) ||
				a.Intersect(b).Contains(p) != (inA && inB) || a.Subtract(b).Contains(p) != (inA && !inB) {
				t.Fatalf("%s and %s are wrong about %s", a, b, p)
			}
		}
		if again := a.Subtract(b).Union(a.Intersect(b)); !again.Equal(a) || !reach.NewPortSet(a.Ranges()...).Equal(a) {
			t.Fatalf("%s has a second form: %s", a, again)
		}
	})
}
