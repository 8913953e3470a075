package impact

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness/property"
)

type (
	policy  = networkingv1.NetworkPolicy
	npPeer  = networkingv1.NetworkPolicyPeer
	npPort  = networkingv1.NetworkPolicyPort
	ingress = networkingv1.NetworkPolicyIngressRule
	egress  = networkingv1.NetworkPolicyEgressRule
)

func TestMain(m *testing.M) { property.Main(m, 400) }

func drawLabels(t *rapid.T) map[string]string {
	return property.OneOf(t, nil,
		map[string]string{"k": "a"}, map[string]string{"k": "b"}, map[string]string{"k": "a", "j": "a"})
}

func drawSelector(t *rapid.T) *metav1.LabelSelector {
	operator := property.OneOf(t, "", "", metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
	if operator == "" {
		return &metav1.LabelSelector{MatchLabels: drawLabels(t)}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{
			Key: property.OneOf(t, "k", corev1.LabelMetadataName), Operator: operator,
			Values: []string{property.OneOf(t, "a", "b"), "n1"},
		},
	}}
}

func drawPeer(t *rapid.T) npPeer {
	return property.OneOf(t,
		npPeer{PodSelector: drawSelector(t)},
		npPeer{NamespaceSelector: drawSelector(t)},
		npPeer{NamespaceSelector: drawSelector(t), PodSelector: drawSelector(t)},
		npPeer{IPBlock: &networkingv1.IPBlock{CIDR: "10.0.0.0/8", Except: property.OneOf(t, nil, []string{"10.1.0.0/16"})}},
		npPeer{IPBlock: &networkingv1.IPBlock{CIDR: "fd00::/8"}})
}

func drawPort(t *rapid.T) npPort {
	return npPort{Port: new(property.OneOf(t, intstr.FromInt32(80), intstr.FromInt32(81), intstr.FromString("http")))}
}

func drawPolicies(t *rapid.T, namespace string) []*policy {
	return property.UpTo(t, 2, func(t *rapid.T) *policy {
		return &policy{ObjectMeta: metav1.ObjectMeta{Namespace: namespace}, Spec: networkingv1.NetworkPolicySpec{
			PodSelector: *drawSelector(t),
			PolicyTypes: property.OneOf(t, nil,
				[]networkingv1.PolicyType{"Egress"}, []networkingv1.PolicyType{"Ingress", "Egress"}),
			Ingress: property.UpTo(t, 2, func(t *rapid.T) ingress {
				return ingress{From: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 1, drawPort)}
			}),
			Egress: property.UpTo(t, 2, func(t *rapid.T) egress {
				return egress{To: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 1, drawPort)}
			}),
		}}
	})
}

func drawTier(t *rapid.T) *reach.ClusterPolicy {
	pods := func(t *rapid.T) any {
		return map[string]any{"pods": map[string]any{"namespaceSelector": drawSelector(t), "podSelector": drawSelector(t)}}
	}
	rules := func(key string, others ...any) []any {
		return property.UpTo(t, 2, func(t *rapid.T) any {
			return map[string]any{
				"action": property.OneOf(t, "Accept", "Deny", "Pass"),
				key:      []any{property.OneOf(t, append([]any{pods(t), pods(t), pods(t), struct{}{}}, others...)...)},
				"protocols": json.RawMessage(property.OneOf(t,
					`[]`, `[{"destinationNamedPort": "http"}]`, `[{"tcp": {"destinationPort": {"number": 80}}}]`)),
			}
		})
	}
	parsed, err := reach.ParseClusterPolicy(&unstructured.Unstructured{Object: map[string]any{
		"kind": "ClusterNetworkPolicy", "spec": map[string]any{
			"tier": property.OneOf(t, "Admin", "Baseline"), "priority": property.OneOf(t, 1, 2), "subject": pods(t),
			"ingress": rules("from"), "egress": rules("to", json.RawMessage(`{"networks": ["10.1.0.0/16"]}`)),
		},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func drawChange(t *rapid.T) (*Change, []Workload) {
	var states [2]State
	var workloads []Workload
	tiers := property.UpTo(t, 3, drawTier)
	nextTiers := property.OneOf(t, tiers, property.UpTo(t, 3, drawTier))
	for i := range 5 {
		name := fmt.Sprint("n", i)
		labels, policies := drawLabels(t), drawPolicies(t, name)
		for side := range states {
			states[side].Namespaces = append(states[side].Namespaces,
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
			states[side].Policies = append(states[side].Policies, policies...)
			labels, policies = property.OneOf(t, labels, drawLabels(t)), property.OneOf(t, policies, drawPolicies(t, name))
		}
		for j := range 3 {
			end := reach.Endpoint{
				Namespace: name, Labels: drawLabels(t),
				Ports: property.OneOf(t, nil,
					[]corev1.ContainerPort{{Name: "http", ContainerPort: property.OneOf[int32](t, 80, 8080)}}),
				IPs: property.UpTo(t, 2, func(t *rapid.T) netip.Addr {
					return netip.MustParseAddr(property.OneOf(t, "10.0.0.1", "10.1.0.1", "fd00::1"))
				}),
			}
			workloads = append(workloads, Workload{Name: fmt.Sprint("w", j), End: end})
		}
	}
	return Compare(under(states[before], tiers...), under(states[after], nextTiers...)), workloads
}

// under gives a state its network.
func under(s State, tiers ...*reach.ClusterPolicy) State {
	s.Network = reach.New(s.Namespaces, s.Policies).WithTiers(tiers)
	return s
}

// tally holds, for each effect on each set of ports, how many pairs it befalls.
type tally map[string]int

func (t tally) add(opened bool, ports reach.PortSet, pairs int) {
	if !ports.IsEmpty() {
		t[fmt.Sprint(opened, ports)] += pairs
	}
}

func TestClassesAndGroupsAgreeWithComparingAllPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		change, workloads := drawChange(t)
		focus := property.OneOf(t, nil, nil, []string{"n1"}, []string{"n0", "n3"})
		want, wantDeltas := tally{}, map[[2]string]string{}
		for _, from := range workloads {
			for _, to := range workloads {
				if focus == nil || slices.Contains(focus, from.End.Namespace) || slices.Contains(focus, to.End.Namespace) {
					s := change.delta(from.End, to.End)
					want.add(false, s.cut, 1)
					want.add(true, s.opened, 1)
					wantDeltas[[2]string{from.End.Namespace + "/" + from.Name, to.End.Namespace + "/" + to.Name}] =
						fmt.Sprint(s.cut, s.opened)
				}
			}
		}
		got := tally{}
		for _, c := range change.summarise(change.scan(workloads, nil, focus, property.OneOf(t, 0, 1, 2, narrowLimit))) {
			got.add(c.Opened, c.Ports, c.Pairs)
			example := wantDeltas[[2]string{c.From.Examples[0], c.To.Examples[0]}]
			if !strings.Contains(example, c.Ports.String()) {
				t.Errorf("%+v: its first examples have %q", c, example)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("pairs by effect (-all pairs +classes):\n%s", diff)
		}
	})
}

// isolating gives the change that walls in every namespace of a cluster, in tenants of 10.
func isolating(namespaces int) (*Change, []Workload) {
	var old, next State
	var workloads []Workload
	for i := range namespaces {
		name, tenant := fmt.Sprint("n", i), map[string]string{"tenant": fmt.Sprint(i / 10)}
		old.Namespaces = append(old.Namespaces, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: tenant}})
		next.Policies = append(next.Policies, &policy{
			ObjectMeta: metav1.ObjectMeta{Namespace: name},
			Spec: networkingv1.NetworkPolicySpec{Ingress: []ingress{
				{From: []npPeer{{NamespaceSelector: &metav1.LabelSelector{MatchLabels: tenant}}}},
			}},
		})
		for j := range 10 {
			app := fmt.Sprint("app", j)
			workloads = append(workloads, Workload{app, reach.Endpoint{Namespace: name, Labels: map[string]string{"app": app}}})
		}
	}
	next.Namespaces = old.Namespaces
	return Compare(under(old), under(next)), workloads
}

func TestIsolatingEveryoneIsOneRowAndLinearWork(t *testing.T) {
	const namespaces = 500
	change, workloads := isolating(namespaces)
	if work := countFindings(change, workloads); work > namespaces {
		t.Errorf("%d findings for %d namespaces", work, namespaces)
	}
	got := change.Connections(workloads, nil, nil)
	if len(got) != 1 || !got[0].To.Others || got[0].From.Workloads != 5000 || got[0].To.Workloads != 4900 {
		t.Errorf("got %+v, want one row from all 5000 workloads to the 4900 of other tenants", got)
	}
}

func countFindings(change *Change, workloads []Workload) (n int) {
	for _, findings := range change.scan(workloads, nil, nil, narrowLimit) {
		n += len(findings)
	}
	return n
}

func TestAPolicyForEachWorkloadIsLinearWork(t *testing.T) {
	const n = 500
	var next State
	var workloads []Workload
	app := func(i int) map[string]string { return map[string]string{"app": fmt.Sprint(i % n)} }
	for i := range n {
		workloads = append(workloads, Workload{fmt.Sprint(i), reach.Endpoint{Namespace: "shop", Labels: app(i)}})
		next.Policies = append(next.Policies, &policy{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop"},
			Spec: networkingv1.NetworkPolicySpec{
				PodSelector: metav1.LabelSelector{MatchLabels: app(i)},
				Ingress:     []ingress{{From: []npPeer{{PodSelector: &metav1.LabelSelector{MatchLabels: app(i + 1)}}}}},
			},
		})
	}
	next = under(next)
	if work := countFindings(Compare(under(State{}), next), workloads); work > 2*n {
		t.Errorf("%d findings for %d workloads", work, n)
	}
	asked, open := 0, 0
	for range Pairs(next, workloads, func(from, to reach.Endpoint) bool {
		asked++
		return !next.Network.Ports(from, to).IsEmpty()
	}) {
		open++
	}
	if open != n || asked > 3*n {
		t.Errorf("%d open pairs from %d questions, for %d workloads", open, asked, n)
	}
}

func TestPairsAgreeWithAskingOfAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		change, workloads := drawChange(t)
		state, port := change.states[after], reach.Port{Number: property.OneOf[int32](t, 80, 8080), Protocol: "TCP"}
		holds := func(from, to reach.Endpoint) bool { return state.Network.Check(from, to, port).Allowed() }
		got := map[[2]*Workload]int{}
		for from, to := range pairs(state, workloads, holds, property.OneOf(t, 0, 1, 2, narrowLimit)) {
			got[[2]*Workload{from, to}]++
		}
		for i, from := range workloads {
			for j, to := range workloads {
				if n := got[[2]*Workload{&workloads[i], &workloads[j]}]; n > 1 || n == 1 != holds(from.End, to.End) {
					t.Errorf("%v to %v came %d times", from, to, n)
				}
			}
		}
	})
}

func TestRulesThatDifferOnlyInActionTellClassesApart(t *testing.T) {
	var tiers []*reach.ClusterPolicy
	var workloads []Workload
	for _, action := range []string{"Accept", "Deny", "Pass"} {
		name := strings.ToLower(action)
		parsed, err := reach.ParseClusterPolicy(&unstructured.Unstructured{Object: map[string]any{
			"kind": "ClusterNetworkPolicy", "spec": json.RawMessage(fmt.Sprintf(`{"tier": "Admin", "priority": 1,
				"subject": {"namespaces": {"matchLabels": {"kubernetes.io/metadata.name": %q}}},
				"ingress": [{"action": %q, "from": [{"namespaces": {}}]}]}`, name, action)),
		}})
		if err != nil {
			t.Fatal(err)
		}
		tiers, workloads = append(tiers, parsed), append(workloads, Workload{"w", reach.Endpoint{Namespace: name}})
	}
	pairs := 0
	for _, c := range Compare(under(State{}), under(State{}, tiers...)).Connections(workloads, nil, nil) {
		if pairs += c.Pairs; !slices.Equal(c.To.Examples, []string{"deny/w"}) || len(c.DecidedBy) != 1 {
			t.Errorf("got %+v, want a cut of deny/w by one rule", c)
		}
	}
	if pairs != len(workloads) {
		t.Errorf("%d pairs are cut, want %d", pairs, len(workloads))
	}
}
