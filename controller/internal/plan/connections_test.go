package plan_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// convergeAll converges every namespace until none writes, and gives the policies of all.
func (w *world) convergeAll() *reach.Network {
	for wrote := true; wrote; {
		wrote = false
		for _, name := range snapshot.Names(w.All(resource.Namespace)) {
			wrote = len(w.converge(name).Done) > 0 || wrote
		}
	}
	return reach.New(snapshot.As[*corev1.Namespace](w.All(resource.Namespace)),
		snapshot.As[*networkingv1.NetworkPolicy](w.All(resource.NetworkPolicy)))
}

const walledConfig = `version: 1
profiles: {inward: {network: {isolate: ingress}}, apart: {network: {sameNamespace: false}}}
meshes: {main: {namespace: istio-system}}
messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: name=kafka, clients: [{any: true}]}]}}
notebooks: {preset: odh}
`

func drawEntries(t *rapid.T) string {
	pods := func(what string) string {
		return fmt.Sprintf("{%s, podSelector: %s}",
			pick(t, what, "namespace: x", "namespace: [y, z]", "tenant: a", "tenant: b", "namespaceSelector: {}"),
			pick(t, "pods", "{}", "app=web", "name=kafka", "name", "'!app'", "notebook-name=n1", "'name=kafka,app'"))
	}
	var entries []string
	for range rapid.IntRange(1, 3).Draw(t, "entries") {
		from, to := pods("from"), pods("to")
		switch pick(t, "outside", "", "", "", "from", "to") {
		case "from":
			from = pick(t, "source", "{any: true}", "{cidrs: 10.1.0.0/16}")
		case "to":
			to = "{cidrs: 10.1.0.0/16}"
		}
		ports := pick(t, "ports", "", ", ports: 80", ", ports: [8443, 9000-9100]")
		entries = append(entries, fmt.Sprintf("{from: %s, to: %s%s}", from, to, ports))
	}
	return "connections: {allow: [" + strings.Join(entries, ", ") + "]}"
}

// declared gives the ports on which an entry promises a connection, worked out from the design's words alone.
func (w *world) declared(entry config.Connection, from, to reach.Endpoint) reach.PortSet {
	within := func(end config.End, at reach.Endpoint) bool {
		if at.Namespace == "" {
			return end.Any || slices.ContainsFunc(end.CIDRs, func(p netip.Prefix) bool { return p.Contains(at.IPs[0]) })
		}
		return end.Selects(w.namespace(at.Namespace).Labels) && selector.Matches(end.Pods, at.Labels)
	}
	applied, _ := model.ParseApplied(w.namespace(to.Namespace))
	byTheWay := slices.ContainsFunc(applied.Fences, func(fence model.AppliedFence) bool {
		protected := model.Selecting(fence.Pods)
		return selector.Matches(protected, to.Labels) && !selector.Covered(entry.To.Pods, protected)
	})
	if !within(entry.From, from) || !within(entry.To, to) || byTheWay {
		return reach.PortSet{}
	}
	if len(entry.Ports) == 0 {
		return reach.AllPorts()
	}
	var ranges []reach.PortRange
	for _, port := range entry.Ports {
		ranges = append(ranges, reach.PortRange{First: port.Port.IntVal, Last: port.Port.IntVal})
		if port.EndPort != nil {
			ranges[len(ranges)-1].Last = *port.EndPort
		}
	}
	return reach.NewPortSet(ranges...)
}

func TestAnAllowOpensItsConnectionAndNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, walledConfig)
		ends := []reach.Endpoint{{IPs: []netip.Addr{netip.MustParseAddr("10.1.2.3")}}}
		for _, name := range []string{"x", "y", "z"} {
			w.label(name, strings.Fields(pick(t, "walls", "tenant=a", "tenant=b", "tenant=a profile=inward",
				"tenant=b profile=apart", "tenant=a profile=adopt", "mesh=main", "")+" "+
				pick(t, "fences", "", "messaging=events", "notebooks=true", "messaging=events notebooks=true"))...)
			w.add(notebook.Kind, "{kind: Notebook, metadata: {name: n1, namespace: '"+name+"'}}")
			for _, set := range []map[string]string{
				nil, {"app": "web"}, {"name": "kafka"}, {"name": "kafka", "app": "web"}, {"name": "zk"},
				{"notebook-name": "n1"}, {"notebook-name": "n1", "name": "kafka"},
			} {
				ends = append(ends, podIn(name, set))
			}
		}
		w.label("istio-system")
		before := w.convergeAll()
		w.configure(walledConfig + drawEntries(t))
		after := w.convergeAll()
		for _, from := range ends {
			for _, to := range ends {
				want := before.Ports(from, to)
				for _, entry := range w.env.Config.Connections.Allow {
					want = want.Union(w.declared(entry, from, to))
				}
				if got := after.Ports(from, to); !got.Equal(want) {
					t.Fatalf("%v reaches %v on %s, want %s, under\n%s", from, to, got, want, w.config)
				}
			}
		}
	})
}

const shopToPayments = `version: 1
connections:
  allow: [{from: {tenant: shop, podSelector: app=checkout}, to: {namespace: payments}, ports: 9898}]`

func TestAConnectionsPoliciesComeAfterAWallAndGoBeforeIt(t *testing.T) {
	w := newWorld(t, shopToPayments+"\nmeshes: {main: {namespace: istio-system, mode: none}}")
	w.label("istio-system")
	w.label("payments")
	if outcome := w.wantWrites("payments"); outcome.Involved {
		t.Error("an entry involves a namespace in which nothing is shut")
	}
	w.label("payments", "mesh=main")
	w.refuse = named("mesh-ingress")
	w.wantWrites("payments")
	w.refuse = nil
	w.converge("payments")

	w.label("payments", "mesh-")
	w.refuse = named("connections")
	w.converge("payments")
	if !w.convergeAll().Check(podIn("payments", nil), podIn("payments", nil), reach.Port{Number: 80}).Allowed() {
		t.Error("the wall went first, and left the pods to a policy that admits only the entry's source")
	}
}

// The wall has the pods all along, so no entry's policy is compared with another's.
func TestARemovedEntryDoesNotWaitForANewOne(t *testing.T) {
	w := newWorld(t, shopToPayments)
	w.label("shop", "tenant=shop")
	w.label("payments")
	w.converge("shop")
	w.configure(strings.Replace(shopToPayments, "app=checkout", "tier=web", 1))
	w.refuse = func(change model.Change) bool { return change.Verb == model.Create }
	checkout := podIn("shop", map[string]string{"app": "checkout"})
	if open := w.convergeAll().Ports(checkout, podIn("payments", nil)); !open.IsEmpty() {
		t.Errorf("checkout still reaches payments on %s", open)
	}
}

func TestAnAllowIntoAmbientModeOpensTheTunnel(t *testing.T) {
	w := newWorld(t, shopToPayments)
	w.label("shop", "tenant=shop")
	w.label("payments", "tenant=payments", model.DataplaneLabel+"="+model.Ambient)
	got := w.convergeAll().Ports(podIn("shop", map[string]string{"app": "checkout"}), podIn("payments", nil))
	if got.String() != "9898/TCP, 15008/TCP" {
		t.Errorf("checkout reaches payments on %s", got)
	}
	w.wantReasons(w.converge("payments"), model.PortsNotEnforced)
}

func TestDomainsNeedCiliumAndAnEgressWall(t *testing.T) {
	const entry = `version: 1
connections: {allow: [{from: {namespace: shop}, to: {domains: api.example.com}, ports: 443}]}
`
	const dns = "dns: [{namespace: kube-system, podSelector: k8s-app=kube-dns}]"
	for name, tc := range map[string]struct {
		cluster, profile string
		written          bool
		reasons          []model.Reason
	}{
		"on Cilium":      {"platform: cilium, " + dns, "default", true, nil},
		"elsewhere":      {dns, "default", false, []model.Reason{model.APIMissing}},
		"no DNS pods":    {"platform: cilium", "default", false, []model.Reason{model.AddressesUnknown}},
		"no egress wall": {"platform: cilium, " + dns, "adopt", false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, entry+"cluster: {"+tc.cluster+"}")
			w.label("shop", "tenant=shop", "profile="+tc.profile)
			w.wantReasons(w.converge("shop"), tc.reasons...)
			if written := len(w.All(connection.DomainPolicy)) > 0; written != tc.written {
				t.Errorf("the CiliumNetworkPolicy is written: %v", written)
			}
		})
	}
}

const apartConfig = `version: 1
tenants: {shop: {network: {sameNamespace: false}}}
meshes: {main: {namespace: istio-system}}
messaging:
  events: {brokers: [{name: kafka, preset: kafka, podSelector: name=kafka, clients: [{podSelector: app=orders}]}]}
`

func TestWithoutSameNamespaceOnlyAFenceAdmitsNeighbours(t *testing.T) {
	w := newWorld(t, apartConfig)
	w.label("istio-system")
	w.label("shop", "tenant=shop", "mesh=main", "messaging=events")
	w.label("sibling", "tenant=shop")
	orders, kafka := podIn("shop", map[string]string{"app": "orders"}), podIn("shop", map[string]string{"name": "kafka"})
	pairs := [][2]reach.Endpoint{
		{orders, kafka}, {kafka, kafka}, {orders, podIn("sibling", nil)}, {podIn("sibling", nil), orders},
	}
	check := func(when string) {
		network := w.convergeAll()
		in, out := network.IngressPorts(orders, podIn("shop", nil)), network.EgressPorts(orders, podIn("shop", nil))
		if !in.IsEmpty() || !out.IsEmpty() {
			t.Errorf("%s, a neighbour is admitted on %s, and called on %s", when, in, out)
		}
		for _, pair := range pairs {
			if !network.Check(pair[0], pair[1], reach.Port{Number: 9092}).Allowed() {
				t.Errorf("%s, %v does not reach %v", when, pair[0], pair[1])
			}
		}
	}
	check("at first")
	w.label("shop", "profile=typo")
	check("under an unknown profile")
	w.label("shop", "tenant=other")
	w.label("sibling", "tenant=other")
	check("in another tenant")
	w.label("shop", "profile=adopt", "tennant=other")
	check("while a mistyped label holds the walls that the profile no longer asks for")
	w.label("shop", "profile-", "tenant-")
	pairs = pairs[:2]
	check("while it holds those of no tenant")
}

func TestFinerPoliciesAreCancelledUntilSameNamespaceIsOff(t *testing.T) {
	const (
		web       = "{podSelector: {matchLabels: {app: web}}}"
		finer     = "{podSelector: {matchLabels: {app: db}}, ingress: [{from: [" + web + "]}]}"
		denyAll   = "{podSelector: {}, policyTypes: [Ingress]}"
		allInside = "{podSelector: {}, ingress: [{from: [{podSelector: {}}]}]}"
		gateway   = "{podSelector: {}, ingress: [{from: [{namespaceSelector: {matchLabels: {role: gateway}}}]}]}"
	)
	cancelled, widened := []model.Reason{model.PolicyCancelled}, []model.Reason{model.IsolationWidened}
	for name, tc := range map[string]struct {
		specs       []string
		same, apart []model.Reason
	}{
		"finer":                {[]string{finer}, cancelled, nil},
		"finer egress":         {[]string{"{policyTypes: [Egress], egress: [{to: [" + web + "]}]}"}, cancelled, nil},
		"deny all":             {[]string{denyAll}, cancelled, nil},
		"cancelled by its own": {[]string{denyAll, finer, allInside}, nil, nil},
		"about outsiders":      {[]string{gateway}, widened, widened},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, apartConfig)
			for i, spec := range tc.specs {
				w.add(resource.NetworkPolicy,
					fmt.Sprintf("{metadata: {namespace: here, name: p%d, uid: u%[1]d}, spec: %s}", i, spec))
			}
			w.label(here, "tenant=blog")
			w.wantReasons(w.converge(here), tc.same...)
			w.label(here, "tenant=shop")
			w.wantReasons(w.converge(here), tc.apart...)
		})
	}
}
