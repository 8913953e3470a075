package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// failer is what a test and a property have in common.
type failer interface{ Fatal(args ...any) }

func newWorld(t failer, configText string) *rehearsal.World {
	cfg, err := config.Parse([]byte(configText))
	if err != nil {
		t.Fatal(err)
	}
	w := &rehearsal.World{Inventory: inventory.Inventory{Objects: snapshot.New()}}
	w.SetState("hedgerow-system", state.State{Config: cfg, Text: configText})
	return w
}

// addNamespace takes further labels as KEY=VALUE.
func addNamespace(w *rehearsal.World, name, tenant string, more ...string) {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelMetadataName: name}}
	if tenant != "" {
		meta.Labels[labels.Tenant] = tenant
	}
	for _, label := range more {
		key, value, _ := strings.Cut(label, "=")
		meta.Labels[key] = value
	}
	w.Objects.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: meta})
}

func addTier(t failer, w *rehearsal.World, name, spec string) {
	kind := tier.Kinds()[0]
	policy := kind.New().(*unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte("spec: "+spec), &policy.Object); err != nil {
		t.Fatal(err)
	}
	policy.SetGroupVersionKind(kind.Info().GroupVersion.WithKind(kind.String()))
	policy.SetName(name)
	if w.Objects.Put(kind, policy); len(w.Tiers().Malformed) > 0 {
		t.Fatal(w.Tiers().Malformed)
	}
}

func asJSON(sel metav1.LabelSelector) []byte {
	text, _ := json.Marshal(sel)
	return text
}

func serve(t failer, w *rehearsal.World) {
	if _, err := w.Rehearse(context.Background(), w.NamespaceNames()); err != nil {
		t.Fatal(err)
	}
}

func audited(t failer, w *rehearsal.World) *Report {
	report, err := Tenants(context.Background(), w)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// show gives a line for each row, but those of DNS.
func show(r *Report) (text string) {
	side := func(s Side) string {
		text := strings.Join(s.Names, ",") + map[bool]string{true: "*"}[s.SomePods]
		for _, o := range s.Origins {
			text += " <" + o.Name + ">"
		}
		for _, o := range s.LimitedBy {
			text += " less <" + o.Name + ">"
		}
		return text
	}
	ports := func(p Ports) string { return strings.Join(append([]string{p.Numbers.String()}, p.Names...), ", ") }
	for _, c := range r.Connections {
		text += fmt.Sprintf("%s -> %s: %s%s\n", side(*c.From), side(*c.To), ports(c.Ports),
			map[bool]string{true: " by address"}[c.ByAddress])
	}
	for i, openings := range [][]Opening{r.Ranges, r.OneEnded, r.Denied} {
		for _, o := range openings {
			if o.Origins[0] != dnsOrigin() {
				text += fmt.Sprintf("%s %s %s %s: %s\n", []string{"range", "one end", "denied"}[i], side(o.Side), o.Direction,
					strings.Join(o.Peers, ", "), ports(o.Ports))
			}
		}
	}
	return text
}

func TestEachExceptionIsTracedToTheConfig(t *testing.T) {
	w := newWorld(t, `version: 1
profiles:
  default: {network: {internet: false}}
  scraped: {network: {ingress: [{namespace: monitoring, to: app=web, ports: [metrics]}]}}
tenants:
  a: {network: {internet: true, egress: [{cidrs: [192.0.2.0/24], ports: [22]}, {namespace: b, ports: [23]}]}}
  b: {profile: scraped, network: {ingress: [{cidrs: [10.1.0.0/16], ports: [25]}, {namespace: later}]}}
connections:
  allow:
    - {from: {tenant: b}, to: {cidrs: [10.9.9.9]}, ports: [5432]}
    - {from: {namespace: b, podSelector: app=web}, to: {tenant: a}, ports: [80]}
    - {from: {namespace: b, podSelector: app=web}, to: {namespace: c}, ports: [80, 81]}`)
	for _, name := range []string{"a", "b", "c"} {
		addNamespace(w, name, name)
	}
	addNamespace(w, "monitoring", "")
	serve(t, w)
	want := `b* <connections.allow[1]> -> a <connections.allow[1]>: 80/TCP
b* <connections.allow[2]> -> c <connections.allow[2]>: 80-81/TCP
monitoring -> b* <profiles.scraped.network.ingress>: no port, metrics/TCP
monitoring -> b <tenants.b.network.ingress[0]>: 25/TCP by address
range b <tenants.b.network.ingress[0]> Ingress 10.1.0.0/16: 25/TCP
range a <tenants.a.network.egress[0]> Egress 192.0.2.0/24: 22/TCP
range a <network.internet> Egress internet: every port
range b <connections.allow[0]> Egress 10.9.9.9: 5432/TCP
one end b <tenants.b.network.ingress[1]> Ingress namespace later: every port
one end a <tenants.a.network.egress[1]> Egress namespace b: 23/TCP
`
	if diff := cmp.Diff(want, show(audited(t, w))); diff != "" {
		t.Error(diff)
	}
}

func TestPortsForSomePodsAreKeptApartFromThoseForAll(t *testing.T) {
	w := newWorld(t, `version: 1
profiles: {default: {network: {internet: false}}}
connections:
  allow:
    - {from: {tenant: a}, to: {tenant: b}, ports: [80]}
    - {from: {tenant: a}, to: {tenant: b, podSelector: app=db}, ports: [5432]}
    - {from: {tenant: a}, to: {cidrs: [192.0.2.1]}, ports: [22]}
    - {from: {tenant: b, podSelector: app=db}, to: {cidrs: [192.0.2.1]}, ports: [22]}
    - {from: {tenant: a}, to: {namespaceSelector: "kubernetes.io/metadata.name in (x,z)",
       podSelector: "namespace in (p,q)"}, ports: [1]}`)
	addNamespace(w, "a", "a")
	addNamespace(w, "b", "b")
	serve(t, w)
	want := `a <connections.allow[1]> -> b* <connections.allow[1]>: 5432/TCP
a <connections.allow[0]> -> b <connections.allow[0]>: 80/TCP
range a <connections.allow[2]> Egress 192.0.2.1: 22/TCP
range b* <connections.allow[3]> Egress 192.0.2.1: 22/TCP
one end a <connections.allow[4]> Egress pods namespace in (p,q) of ` +
		`namespaces kubernetes.io/metadata.name in (x,z): 1/TCP
`
	if diff := cmp.Diff(want, show(audited(t, w))); diff != "" {
		t.Error(diff)
	}
}

func TestTiersOpenAndShut(t *testing.T) {
	w := newWorld(t, `version: 1
profiles: {default: {network: {internet: false}}}
connections:
  allow:
    - {from: {tenant: a}, to: {tenant: b}, ports: [1-3]}
    - {from: {tenant: a}, to: {tenant: c}, ports: [2]}`)
	for _, name := range []string{"a", "b", "c"} {
		addNamespace(w, name, name)
	}
	serve(t, w)
	const a = "{namespaces: {matchLabels: {hedgerow.dev/tenant: a}}}"
	const db = "{pods: {podSelector: {matchLabels: {app: db}}}}"
	port := func(n int) string { return fmt.Sprintf("protocols: [{tcp: {destinationPort: {number: %d}}}]", n) }
	addTier(t, w, "t", fmt.Sprintf(`{tier: Admin, priority: 1, subject: %s, egress: [
  {action: Deny, to: [{namespaces: {}}], %s}, {action: Deny, to: [%s], %s},
  {action: Accept, to: [{networks: [192.0.2.0/24]}]}]}`, a, port(2), db, port(3)))
	// This would deny everything, but the walls leave it nothing to judge.
	addTier(t, w, "base", `{tier: Baseline, priority: 1, subject: {namespaces: {}},
  ingress: [{action: Deny, from: [{namespaces: {}}]}]}`)
	want := `a <connections.allow[0]> less <T[1]> -> b <connections.allow[0]>: 1/TCP, 3/TCP
range a <T[2]> Egress 192.0.2.0/24: every port
one end b <connections.allow[0]> Ingress tenant a: 1-3/TCP
one end c <connections.allow[1]> Ingress tenant a: 2/TCP
one end a <connections.allow[0]> Egress tenant b: 1-3/TCP
one end a <connections.allow[1]> Egress tenant c: 2/TCP
denied a <T[0]> Egress any namespace: 2/TCP
denied a <T[1]> Egress pods app=db of any namespace: 3/TCP
`
	got := strings.ReplaceAll(show(audited(t, w)), "ClusterNetworkPolicy t, spec.egress", "T")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestATierPartsNamespacesThatHaveTheSameRules(t *testing.T) {
	w := newWorld(t, "version: 1")
	for _, name := range []string{"a", "b", "c"} {
		addNamespace(w, name, name)
	}
	addTier(t, w, "t", `{tier: Admin, priority: 1, subject: {namespaces: {}},
  ingress: [{action: Deny, from: [{namespaces: {matchLabels: {hedgerow.dev/tenant: a}}}]}]}`)
	want := "b,c <egress> -> a,b,c <ingress>: every port\nrange"
	if got := show(audited(t, w)); !strings.HasPrefix(got, want) {
		t.Error(got)
	}
}

func TestATierThatPassesSomePodsAcceptsOnlyTheRest(t *testing.T) {
	w := newWorld(t, "{version: 1, profiles: {default: {network: {internet: false}}}}")
	addNamespace(w, "a", "a")
	serve(t, w)
	addTier(t, w, "first", `{tier: Admin, priority: 1, subject: {pods: {podSelector: {matchLabels: {app: db}}}},
  egress: [{action: Pass, to: [{networks: [192.0.2.0/24]}]}]}`)
	addTier(t, w, "then", `{tier: Admin, priority: 2, subject: {namespaces: {}},
  egress: [{action: Accept, to: [{networks: [192.0.2.0/24]}]}]}`)
	if got := show(audited(t, w)); !strings.HasPrefix(got, "range a* <ClusterNetworkPolicy then") {
		t.Error(got)
	}
}

func TestDomainsAreListed(t *testing.T) {
	w := newWorld(t, `version: 1
profiles: {default: {network: {internet: false}}}
connections: {allow: [{from: {tenant: a, podSelector: app=pay}, to: {domains: [api.example.com]}, ports: [443]}]}`)
	addNamespace(w, "a", "a")
	serve(t, w)
	if got := show(audited(t, w)); got != "" || !strings.HasSuffix(strings.Join(w.Notes(), ""), "found: api.example.com") {
		t.Errorf("without Cilium's policy, the map has %q and the notes are %q", got, w.Notes())
	}
	policy := connection.DomainPolicy.New()
	policy.SetNamespace("a")
	policy.SetName(connection.DomainPolicy.Info().Only)
	w.Objects.Put(connection.DomainPolicy, policy)
	if got := show(audited(t, w)); got != "range a* <connections.allow[0]> Egress api.example.com: 443/TCP\n" {
		t.Error(got)
	}
}

func TestAPodWithAPublicAddressIsPartOfTheInternet(t *testing.T) {
	w := newWorld(t, "version: 1")
	addNamespace(w, "a", "a")
	addNamespace(w, "b", "b", labels.Profile+"=adopt")
	serve(t, w)
	const row = "a <network.internet> -> b <ingress>: every port by address"
	before := show(audited(t, w))
	w.Objects.Put(resource.Pod, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "b", Name: "p"},
		Status:     corev1.PodStatus{PodIP: "11.0.0.7", PodIPs: []corev1.PodIP{{IP: "11.0.0.7"}}},
	})
	if after := show(audited(t, w)); strings.Contains(before, row) || !strings.Contains(after, row) {
		t.Errorf("without the pod:\n%swith it:\n%s", before, after)
	}
}

// Work is counted in allocations, which a busy machine does not change.
func TestWorkGrowsAsTheTenantsDo(t *testing.T) {
	work := func(tenants int) float64 {
		text := "version: 1\nmeshes: {main: {namespace: istio-system}}\nconnections:\n  allow:\n"
		for i := range tenants {
			text += fmt.Sprintf("  - {from: {tenant: t%d}, to: {tenant: t%d}, ports: [80]}\n", i, (i+1)%tenants)
			text += fmt.Sprintf("  - {from: {tenant: t%d}, to: {cidrs: [10.0.%[1]d.0/24]}, ports: [5432]}\n", i)
			text += fmt.Sprintf("  - {from: {cidrs: [10.1.%d.0/24]}, to: {tenant: t%[1]d}, ports: [5432]}\n", i)
		}
		w := newWorld(t, text)
		addNamespace(w, "istio-system", "")
		for i := range tenants {
			extra := []string{labels.Mesh + "=main", labels.Profile + "=adopt"}[i%2]
			addNamespace(w, fmt.Sprint("ns", i), fmt.Sprint("t", i), extra)
		}
		serve(t, w)
		return testing.AllocsPerRun(1, func() { audited(t, w) })
	}
	if few, many := work(20), work(200); many > 12*few {
		t.Errorf("ten times the tenants take %.0f allocations, where there were %.0f", many, few)
	}
}
