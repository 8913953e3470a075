package audit

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 100) }

// drawnTenants holds the tenant of each drawn namespace.
func drawnTenants() map[string]string {
	return map[string]string{"a1": "a", "a2": "a", "b1": "b", "c1": "c", "x": "", "y": ""}
}

func drawnNames() []string { return []string{"a1", "a2", "b1", "c1", "x", "y"} }

func drawSelector(t *rapid.T, key string, values ...string) metav1.LabelSelector {
	in := selector.In(key, property.OneOf(t, values...))
	exists := metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpExists}
	return property.OneOf(t, everyPod(), model.Selecting(in), model.Selecting(selector.Not(in)), model.Selecting(exists))
}

func drawPods(t *rapid.T) metav1.LabelSelector { return drawSelector(t, "app", "web", "db") }

func drawNamespaces(t *rapid.T) metav1.LabelSelector {
	if rapid.Bool().Draw(t, "by name") {
		return drawSelector(t, corev1.LabelMetadataName, drawnNames()...)
	}
	return drawSelector(t, labels.Tenant, "a", "b")
}

func drawPeer(t *rapid.T) model.Peer {
	pods := model.PodsIn(drawNamespaces(t), drawPods(t))
	block := property.OneOf(t, []networkingv1.IPBlock{
		{CIDR: "10.0.0.0/8"}, {CIDR: "192.0.2.0/24"}, {CIDR: "0.0.0.0/0", Except: []string{"10.0.0.0/8"}},
	}...)
	return property.OneOf(t, pods, pods, model.Peer{IPBlock: &block}, model.OwnNamespace())
}

func drawPort(t *rapid.T) model.Port {
	first := new(intstr.FromInt32(property.OneOf[int32](t, 1, 2, 3)))
	return property.OneOf(t, []model.Port{
		{Port: first}, {Port: first, EndPort: new(int32(4))}, {Protocol: new(corev1.ProtocolUDP)},
		{Port: new(intstr.FromString(property.OneOf(t, "http", "admin")))},
	}...)
}

func drawPolicy(t *rapid.T) *networkingv1.NetworkPolicy {
	policy := &networkingv1.NetworkPolicy{Spec: networkingv1.NetworkPolicySpec{
		PodSelector: drawPods(t),
		PolicyTypes: property.OneOf(t, []direction{model.Ingress, model.Egress}, nil, []direction{model.Egress}),
	}}
	for range property.OneOf(t, 1, 2, 0) {
		policy.Spec.Ingress = append(policy.Spec.Ingress,
			model.IngressRule{From: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 2, drawPort)})
		policy.Spec.Egress = append(policy.Spec.Egress,
			model.EgressRule{To: property.UpTo(t, 2, drawPeer), Ports: property.UpTo(t, 2, drawPort)})
	}
	return policy
}

// drawTier gives the spec of a ClusterNetworkPolicy.
func drawTier(t *rapid.T) string {
	pods := func() string {
		return fmt.Sprintf("{pods: {namespaceSelector: %s, podSelector: %s}}", asJSON(drawNamespaces(t)), asJSON(drawPods(t)))
	}
	rules := func(key string, others ...string) (texts []string) {
		for range property.OneOf(t, 1, 2, 3) {
			texts = append(texts, fmt.Sprintf("{action: %s, %s: [%s], protocols: [%s]}",
				property.OneOf(t, "Deny", "Accept", "Pass"), key, property.OneOf(t, append([]string{pods(), pods()}, others...)...),
				property.OneOf(t, "", "{tcp: {destinationPort: {number: 2}}}", "{tcp: {}}", "{destinationNamedPort: http}")))
		}
		return texts
	}
	return fmt.Sprintf("{tier: %s, priority: %d, subject: %s, ingress: [%s], egress: [%s]}",
		property.OneOf(t, "Admin", "Baseline"), property.OneOf(t, 1, 2), pods(), strings.Join(rules("from"), ", "),
		strings.Join(rules("to", "{networks: [10.0.0.0/9]}", "{networks: [0.0.0.0/0]}"), ", "))
}

func drawWorld(t *rapid.T, tiers int) *rehearsal.World {
	w := newWorld(t, "version: 1")
	for _, name := range drawnNames() {
		addNamespace(w, name, drawnTenants()[name])
		policies := property.UpTo(t, 2, drawPolicy)
		if property.OneOf(t, true, true, false) {
			both := networkingv1.NetworkPolicySpec{PolicyTypes: []direction{model.Ingress, model.Egress}}
			policies = append(policies, &networkingv1.NetworkPolicy{Spec: both})
		}
		for i, policy := range policies {
			policy.Namespace, policy.Name = name, fmt.Sprint("p", i)
			w.Objects.Put(resource.NetworkPolicy, policy)
		}
	}
	for i, spec := range property.UpTo(t, tiers, drawTier) {
		addTier(t, w, fmt.Sprint("t", i), spec)
	}
	return w
}

// podsIn has a pod for each label set that the drawn selectors can tell apart, with and without an address.
func podsIn(namespace string) (pods []reach.Endpoint) {
	for i, podLabels := range []map[string]string{nil, {"app": "web"}, {"app": "db"}, {"app": "other"}} {
		pod := reach.Endpoint{Namespace: namespace, Labels: podLabels, Ports: []corev1.ContainerPort{
			{Name: "http", ContainerPort: int32(2 + i)}, {Name: "admin", ContainerPort: 3},
		}}
		pods = append(pods, pod)
		pod.IPs = []netip.Addr{netip.MustParseAddr([]string{"10.0.0.1", "172.16.0.1"}[i%2])}
		pods = append(pods, pod)
	}
	return pods
}

// at gives the numbers that some ports have at a destination.
func (p Ports) at(to reach.Endpoint) reach.PortSet {
	numbers := p.Numbers
	for _, port := range to.Ports {
		if slices.Contains(p.Names, port.Name+"/TCP") {
			numbers = numbers.Union(portsOf([]model.Port{model.TCP(port.ContainerPort)}).Numbers)
		}
	}
	return numbers
}

func TestNothingAllowedIsMissingAndNothingUnmarkedIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 2)
		report, network := audited(t, w), w.Network()
		wantUnmarkedOpen(t, report, network)
		for _, source := range drawnNames() {
			for _, destination := range drawnNames() {
				if drawnTenants()[source] != drawnTenants()[destination] {
					wantListed(t, report, network, source, destination)
				}
			}
			if drawnTenants()[source] != "" {
				wantHostsListed(t, report, network, source)
			}
		}
	})
}

func wantListed(t *rapid.T, report *Report, network *reach.Network, source, destination string) {
	for _, from := range podsIn(source) {
		for _, to := range podsIn(destination) {
			missing := network.Ports(from, to)
			for _, c := range report.Connections {
				if c.From.has(source) && c.To.has(destination) && (!c.ByAddress || len(from.IPs)+len(to.IPs) > 0) {
					missing = missing.Subtract(c.Ports.at(to))
				}
			}
			if !missing.IsEmpty() {
				t.Fatalf("%v reaches %v on %s, which is not in:\n%s", from, to, missing, show(report))
			}
		}
	}
}

func wantHostsListed(t *rapid.T, report *Report, network *reach.Network, namespace string) {
	for address, peers := range map[string][]string{
		"10.1.1.1":  {Anywhere, "10.0.0.0/8", "10.0.0.0/9", "0.0.0.0/0"},
		"192.0.2.1": {Anywhere, "192.0.2.0/24", "0.0.0.0/0 (except 10.0.0.0/8)", "0.0.0.0/0"},
	} {
		host := reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(address)}}
		for _, pod := range podsIn(namespace) {
			for d, ends := range map[direction][2]reach.Endpoint{model.Ingress: {host, pod}, model.Egress: {pod, host}} {
				missing := network.Ports(ends[0], ends[1])
				for _, o := range report.Ranges {
					named := slices.ContainsFunc(o.Peers, func(peer string) bool { return slices.Contains(peers, peer) })
					if named && o.has(namespace) && o.Direction == d {
						missing = missing.Subtract(o.Ports.at(ends[1]))
					}
				}
				if !missing.IsEmpty() {
					t.Fatalf("%v reaches %v on %s, which is not in:\n%s", ends[0], ends[1], missing, show(report))
				}
			}
		}
	}
}

// A tier can make the map list too much, where it decides for only some pods.
func TestEachListedConnectionIsAllowed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, 0)
		c := newCluster(w, drawnNames())
		search := reach.NewSearch(func(name string) map[string]string { return c.labels[name] }, c.policies, nil)
		report := audited(t, w)
		for _, listed := range report.Connections {
			q := reach.Question{}
			if listed.ByAddress {
				q.From.Addresses, q.To.Addresses = c.podRanges, c.podRanges
			}
			for _, q.From.Namespace = range listed.From.Names {
				for _, q.To.Namespace = range listed.To.Names {
					for _, r := range listed.Ports.Numbers.Ranges() {
						q.Ports = []model.Port{{Protocol: &r.Protocol, Port: new(intstr.FromInt32(r.Last))}}
						if found, err := search.Find(q, new(1_000_000)); found == nil {
							t.Fatalf("nothing answers %+v on %s (%v), which is in:\n%s", q, r, err, show(report))
						}
					}
				}
			}
		}
	})
}

// wantUnmarkedOpen wants a connection with no mark to be open between all pods.
func wantUnmarkedOpen(t *rapid.T, report *Report, network *reach.Network) {
	for _, c := range report.Connections {
		if c.ByAddress || c.From.SomePods || c.To.SomePods || len(c.From.LimitedBy)+len(c.To.LimitedBy) > 0 {
			continue
		}
		for _, from := range podsOf(c.From.Group) {
			for _, to := range podsOf(c.To.Group) {
				for _, r := range c.Ports.Numbers.Ranges() {
					// A number is also listed where one end has it only by name.
					to.Ports = []corev1.ContainerPort{
						{Name: "http", ContainerPort: r.Last}, {Name: "admin", ContainerPort: r.Last},
					}
					if r.First = r.Last; !reach.NewPortSet(r).Subtract(network.Ports(from, to)).IsEmpty() {
						t.Fatalf("%v does not reach %v on %s, which is in:\n%s", from, to, r, show(report))
					}
				}
			}
		}
	}
}

func podsOf(g *Group) (pods []reach.Endpoint) {
	for _, name := range g.Names {
		pods = append(pods, podsIn(name)...)
	}
	return pods
}
