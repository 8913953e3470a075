package explain

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func drawSelector(t *rapid.T) string {
	return property.OneOf(t, "{}", "{}", "{matchLabels: {k: v}}", "{matchExpressions: [{key: k, operator: DoesNotExist}]}",
		"{matchLabels: {kubernetes.io/metadata.name: far}}", "{matchLabels: {kubernetes.io/metadata.name: own}}")
}

func drawList(t *rapid.T, n int, draw func(*rapid.T) string) string {
	return "[" + strings.Join(property.UpTo(t, n, draw), ", ") + "]"
}

func decodeInto[T any](t *rapid.T, text string, into *T) *T {
	if err := yaml.Unmarshal([]byte(text), into); err != nil {
		t.Fatal(err)
	}
	return into
}

// drawPolicies gives perhaps a NetworkPolicy and a policy of each tier, all of which select the pods of "own".
func drawPolicies(
	t *rapid.T, direction, peers string,
) (own []*networkingv1.NetworkPolicy, tiers []*reach.ClusterPolicy) {
	rules := drawList(t, 2, func(t *rapid.T) string {
		return fmt.Sprintf("{%s: %s, ports: %s}", peers, drawList(t, 2, func(t *rapid.T) string {
			return property.OneOf(t, "{podSelector: {}}", "{ipBlock: {cidr: 10.1.0.0/16}}", "{ipBlock: {cidr: 10.2.0.1/32}}",
				"{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12, 192.168.0.0/16]}}",
				"{namespaceSelector: "+drawSelector(t)+", podSelector: "+drawSelector(t)+"}")
		}), property.OneOf(t, "[]", "[{port: 80}]", "[{port: 81, endPort: 90}]", "[{port: web}]", "[{protocol: UDP}]"))
	})
	if property.OneOf(t, true, true, false) {
		own = append(own, decodeInto(t, fmt.Sprintf(
			"{metadata: {name: p, namespace: own}, spec: {policyTypes: [%s], %s: %s}}",
			direction, strings.ToLower(direction), rules), &networkingv1.NetworkPolicy{}))
	}
	for _, tier := range []string{reach.AdminTier, reach.BaselineTier} {
		rules := drawList(t, 2, func(t *rapid.T) string {
			return fmt.Sprintf("{action: %s, %s: [{pods: {namespaceSelector: %s, podSelector: %s}}]%s}",
				property.OneOf(t, "Accept", "Deny", "Pass"), peers, drawSelector(t), drawSelector(t),
				property.OneOf(t, "", ", protocols: [{tcp: {destinationPort: {number: 80}}}]"))
		})
		policy, err := reach.ParseClusterPolicy(decodeInto(t, fmt.Sprintf("{apiVersion: policy.networking.k8s.io/v1alpha2, "+
			"kind: ClusterNetworkPolicy, metadata: {name: t}, spec: {tier: %s, priority: 1, subject: {namespaces: {}}, %s: %s}}",
			tier, strings.ToLower(direction), rules), &unstructured.Unstructured{}))
		if err != nil {
			t.Fatal(err)
		}
		tiers = append(tiers, policy)
	}
	return own, tiers
}

// drawFarEnd gives what is known of an end, and one thing that it could really be.
func drawFarEnd(t *rapid.T, isTarget bool) (known *unreadEnd, truth reach.Endpoint, namespace *corev1.Namespace) {
	someLabels := func() map[string]string { return property.OneOf(t, map[string]string{}, map[string]string{"k": "v"}) }
	namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "far", Labels: someLabels()}}
	namespace.Labels[corev1.LabelMetadataName] = "far"
	truth = reach.Endpoint{
		Namespace: "far", Labels: someLabels(),
		IPs:   []netip.Addr{netip.MustParseAddr(property.OneOf(t, "10.1.0.1", "10.2.0.1"))},
		Ports: []corev1.ContainerPort{{Name: "web", ContainerPort: property.OneOf[int32](t, 80, 85)}},
	}
	known = &unreadEnd{namespace: "far", podRanges: addresses.PodRanges(), mayBeService: isTarget}
	switch property.OneOf(t, "name", "labels", "namespace", "host", "address") {
	case "labels":
		known.labels, known.mayBeService = truth.Labels, false
	case "namespace":
		known.namespaceLabels = namespace.Labels
	case "host":
		if known.mayBeOutside = true; rapid.Bool().Draw(t, "outside") {
			truth = reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr("203.0.113.1")}}
		}
	case "address":
		known.namespace, known.ip, known.mayBeOutside = "", truth.IPs[0], true
		if rapid.Bool().Draw(t, "outside") {
			truth = reach.Endpoint{IPs: truth.IPs}
		} else if isTarget {
			known.ip = property.OneOf(t, known.ip, netip.MustParseAddr("10.1.0.9"), netip.MustParseAddr("10.96.0.1"))
		}
	}
	return known, truth, namespace
}

func TestADecisionWithoutDoubtHoldsWhateverTheFarEndIs(t *testing.T) {
	sure := map[bool]int{}
	check := func(t *rapid.T) {
		g := gate{direction: networkingv1.PolicyTypeIngress, port: reach.Port{Number: 80, Protocol: corev1.ProtocolTCP}}
		g.own = inventory.Pod{Endpoint: reach.Endpoint{
			Namespace: "own", Ports: []corev1.ContainerPort{{Name: "web", ContainerPort: property.OneOf[int32](t, 80, 85)}},
		}}
		peers, isTarget := "from", rapid.Bool().Draw(t, "egress")
		if isTarget {
			g.direction, peers = networkingv1.PolicyTypeEgress, "to"
		}
		policies, tiers := drawPolicies(t, string(g.direction), peers)
		far, truth, namespace := drawFarEnd(t, isTarget)
		decide := func(namespaceLabels map[string]string, other reach.Endpoint, port reach.Port) bool {
			given := []*corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "far", Labels: namespaceLabels}}}
			network := reach.New(given, policies).WithTiers(tiers)
			if isTarget {
				return network.Check(g.own.Endpoint, other, port).Egress.Allowed
			}
			return network.Check(other, g.own.Endpoint, port).Ingress.Allowed
		}
		if g.far = far; len(g.doubts(reach.New(nil, nil).WithTiers(tiers).TierRulesIn("own"), policies)) > 0 {
			return
		}
		said, port := decide(far.namespaceLabels, far.standIn(), g.port), g.port
		if far.mayBeService {
			port.Number = property.OneOf[int32](t, 80, 85)
		}
		if sure[said]++; said != decide(namespace.Labels, truth, port) {
			t.Fatalf("allowed=%t was taken as sure of %+v, but not for %+v on %s", said, far, truth, port)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 25 { // A case is far cheaper than those for which TestMain sets the number of checks.
			check(t)
		}
	})
	if min(sure[true], sure[false]) < 100 {
		t.Errorf("too few decisions were sure: %v", sure)
	}
}
