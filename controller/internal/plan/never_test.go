package plan_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness/property"
)

const stagingToPay = "{from: {namespace: staging}, to: {namespace: pay}}"

// neverWorld has two tenants' namespaces, whose walls have yet to be written.
func neverWorld(t tester, entry, more string) *world {
	w := newWorld(t, baseConfig+"connections: {never: ["+entry+"]}\n"+more)
	w.label("staging", "tenant=acme")
	w.label("pay", "tenant=bolt")
	return w
}

func (w *world) addPolicy(namespace, spec string) resource.Ref {
	return w.add(resource.NetworkPolicy, "{metadata: {namespace: "+namespace+", name: theirs}, spec: {"+spec+"}}")
}

func (w *world) addTier(name, rule string) {
	w.add(tier.ClusterPolicy, fmt.Sprintf("{apiVersion: policy.networking.k8s.io/v1beta1, kind: ClusterNetworkPolicy, "+
		"metadata: {name: %s}, spec: {tier: Admin, priority: 1, subject: {namespaces: {}}, %s}}", name, rule))
}

// verdictAt gives what a namespace says of the entries, after the reason and whether that is only a warning.
func verdictAt(p plan.Plan) string {
	var told []string
	for _, problem := range p.Problems {
		if strings.HasPrefix(problem.Message, "connections.never") {
			told = append(told, fmt.Sprintf("%s warning=%t %s", problem.Reason, problem.Warning, problem.Message))
		}
	}
	return strings.Join(told, "\n")
}

func TestNeverIsJudgedAtBothEnds(t *testing.T) {
	const (
		broken, undecided = "ConnectionForbidden warning=false", "NotJudged warning=false"
		allowAll          = "ingress: [{}], egress: [{}]"
	)
	unwall := func(names ...string) func(*world) {
		return func(w *world) {
			for _, name := range names {
				w.label(name, "tenant-")
			}
		}
	}
	intoPay := func(spec string) func(*world) {
		return func(w *world) { unwall("staging")(w); w.addPolicy("pay", spec) }
	}
	stub := func(w *world) {
		policy := w.Get(w.addPolicy("pay", "policyTypes: [Ingress]"))
		w.Put(resource.NetworkPolicy, resource.Trimmer{}.Stub(resource.NetworkPolicy, policy, 2*resource.MaxObject))
	}
	const onPort = "{from: {namespace: staging}, to: {namespace: pay, podSelector: app=db}, ports: [5432]}"
	const tunnel = "ingress: [{ports: [{port: 15008}]}]"
	const oneAddress = "ingress: [{from: [{ipBlock: {cidr: 10.1.2.3/32}}]}]"

	for name, c := range map[string]struct {
		entry, more string
		prepare     func(*world)
		// want is empty where the entry is kept. It is told in both namespaces, unless only names one.
		want []string
		only string
	}{
		"walls":                  {prepare: unwall()},
		"the source's walls":     {prepare: unwall("pay")},
		"the target's walls":     {prepare: unwall("staging")},
		"a hole at only one end": {prepare: func(w *world) { w.addPolicy("pay", allowAll) }},
		"no walls": {prepare: unwall("staging", "pay"), want: []string{broken + " connections.never[0] (from namespace " +
			"staging to namespace pay) is broken: a pod in staging can reach a pod in pay on 80/TCP: out because staging " +
			"has no egress wall, and in because pay has no ingress wall"}},
		"one tenant": {prepare: func(w *world) { w.label("pay", "tenant=acme") }, want: []string{broken,
			"in through NetworkPolicy pay/hedgerow-tenant-ingress, since staging is labelled hedgerow.dev/tenant=acme"}},
		"a pod that could exist": {
			prepare: intoPay("podSelector: {matchLabels: {debug: 'on'}}, ingress: [{ports: [{port: 53, protocol: UDP}]}]"),
			want:    []string{broken, "a pod labelled debug=on in pay on 53/UDP", "someone else's NetworkPolicy pay/theirs"},
		},
		"break-glass": {want: []string{broken, "pay is opened by break-glass"}, prepare: func(w *world) {
			unwall("staging")(w)
			w.annotate("pay", labels.OpenUntil, w.now.Add(time.Hour).Format(time.RFC3339))
		}},
		"other pods":   {entry: onPort, prepare: intoPay("podSelector: {matchLabels: {app: web}}, ingress: [{}]")},
		"another port": {entry: onPort, prepare: intoPay(tunnel)},
		"a port name": {entry: onPort, prepare: intoPay("ingress: [{ports: [{port: web}]}]"),
			want: []string{broken, "5432/TCP, if it names that port web"}},
		"the tunnel": {entry: onPort, want: []string{broken, "15008/TCP"}, prepare: func(w *world) {
			intoPay(tunnel)(w)
			w.label("pay", model.DataplaneLabel+"=ambient")
		}},

		"a tenant's one address": {prepare: intoPay(oneAddress), want: []string{broken, "has the address 10.1.2.3"}},
		"the same on Cilium":     {prepare: intoPay(oneAddress), more: "cluster: {platform: cilium}"},
		"the API server's":       {prepare: intoPay("ingress: [{from: [{ipBlock: {cidr: 172.18.0.2/32}}]}]")},
		"a public range":         {prepare: intoPay("ingress: [{from: [{ipBlock: {cidr: 44.0.0.0/8}}]}]")},
		"a range of the cluster's": {prepare: intoPay("ingress: [{from: [{ipBlock: {cidr: 44.0.0.0/8}}]}]"),
			more: "cluster: {privateCIDRs: [44.1.0.0/16]}", want: []string{broken, "44.1.0.1"}},
		"to private addresses": {entry: "{from: {tenant: acme}, to: {cidrs: [10.20.0.0/16]}}", prepare: unwall()},
		"to the internet": {entry: "{from: {tenant: acme}, to: {cidrs: [8.8.8.8]}}", prepare: unwall(), only: "staging",
			want: []string{broken, "can reach the address 8.8.8.8", "staging/hedgerow-tenant-egress"}},
		"to the API server": {entry: "{from: {namespace: staging}, to: {apiServer: true}}", prepare: unwall("staging"),
			only: "staging", want: []string{broken, "can reach the address"}},
		"from anywhere": {entry: "{from: {any: true}, to: {tenant: bolt}}", prepare: unwall(), only: "pay",
			want: []string{broken, "a pod in pay can reach a pod in pay"}},
		"an excluded end": {prepare: unwall("staging", "pay"), more: "cluster: {exclude: [staging]}", only: "pay",
			want: []string{broken}},

		"an Admin accept": {want: []string{broken, "in through ClusterNetworkPolicy all"}, prepare: func(w *world) {
			unwall("staging")(w)
			w.addTier("all", "ingress: [{action: Accept, from: [{namespaces: {}}]}]")
		}},
		"an Admin deny": {prepare: func(w *world) {
			intoPay(allowAll)(w)
			w.addTier("none", "ingress: [{action: Deny, from: [{namespaces: {}}]}]")
		}},
		"the backstop alone": {want: []string{"warning=true", "only by the backstop", "pay/theirs"}, prepare: func(w *world) {
			intoPay(allowAll)(w)
			w.addTier(resource.Name(labels.FeatureBackstop, "x"), "ingress: [{action: Deny, from: [{namespaces: {}}]}]")
		}},
		"an accept of nodes": {entry: "{from: {tenant: acme}, to: {cidrs: [10.20.0.0/16]}}", only: "staging",
			prepare: func(w *world) { w.addTier("nodes", "egress: [{action: Accept, to: [{nodes: {}}]}]") },
			want:    []string{undecided, "names nodes or domains"}},
		"a malformed tier": {prepare: func(w *world) { w.addTier("odd", "ingress: [{action: Maybe}]") },
			want: []string{undecided, "ClusterNetworkPolicy odd"}},
		"a stub behind a wall": {prepare: stub},
		"a stub": {prepare: func(w *world) { unwall("staging")(w); stub(w) },
			want: []string{undecided, "is undecided: NetworkPolicy pay/theirs may open it"}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.entry == "" {
				c.entry = stagingToPay
			}
			w := neverWorld(t, c.entry, c.more)
			c.prepare(w)
			w.converge("pay")
			for _, end := range []string{"staging", "pay"} {
				outcome, want := w.converge(end), c.want
				if c.only != "" && c.only != end {
					want = nil
				}
				got := verdictAt(outcome.Plan)
				if (got == "") != (want == nil) || got != "" && !outcome.Involved ||
					slices.ContainsFunc(want, func(phrase string) bool { return !strings.Contains(got, phrase) }) {
					t.Errorf("%s says %q, want %q", end, got, want)
				}
			}
		})
	}
}

func drawSpec(t *rapid.T) string {
	rule := func(key string) string {
		return fmt.Sprintf("[{%s: [%s], ports: [%s]}]", key,
			property.OneOf(t, "", "{namespaceSelector: {}, podSelector: {matchLabels: {app: web}}}", "{podSelector: {}}",
				"{ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}}", "{ipBlock: {cidr: 10.0.0.0/9}}"),
			property.OneOf(t, "", "{port: 1}", "{port: 2}", "{port: 1, protocol: UDP}"))
	}
	return fmt.Sprintf("podSelector: {%s}, ingress: %s, egress: %s",
		property.OneOf(t, "", "matchLabels: {app: web}", "matchLabels: {app: db}"), rule("from"), rule("to"))
}

func TestNeverIsBrokenExactlyWhenSomePodsCouldConnect(t *testing.T) {
	outcomes := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		app, port := property.OneOf(t, "web", "db"), property.OneOf[int32](t, 1, 2)
		w := neverWorld(t, fmt.Sprintf("{from: {namespace: staging}, to: {namespace: pay, podSelector: app=%s}, ports: [%d]}",
			app, port), "")
		ends := []string{"staging", "pay"}
		for _, name := range ends {
			w.label(name, property.OneOf(t, "tenant=acme", "tenant=bolt", "tenant-"))
			w.addPolicy(name, drawSpec(t))
			w.converge(name)
		}
		network := reach.New(snapshot.As[*corev1.Namespace](w.All(resource.Namespace)),
			snapshot.As[*networkingv1.NetworkPolicy](w.All(resource.NetworkPolicy)))
		pods := func(namespace string, apps ...string) (all []reach.Endpoint) {
			for _, app := range apps {
				for _, ip := range []string{"10.0.0.1", "10.200.0.1", "192.168.0.1"} {
					all = append(all, reach.Endpoint{
						Namespace: namespace, Labels: map[string]string{"app": app}, IPs: []netip.Addr{netip.MustParseAddr(ip)},
					})
				}
			}
			return all
		}
		connects := slices.ContainsFunc(pods("staging", "web", "db", "other"), func(from reach.Endpoint) bool {
			return slices.ContainsFunc(pods("pay", app), func(to reach.Endpoint) bool {
				return network.Check(from, to, reach.Port{Number: port}).Allowed()
			})
		})
		outcomes[connects]++
		here, there := verdictAt(w.converge(ends[0]).Plan), verdictAt(w.converge(ends[1]).Plan)
		if here != there || (here != "") != connects || connects && !strings.Contains(here, "is broken") {
			t.Fatalf("pods could connect: %t, and the ends say %q and %q", connects, here, there)
		}
	})
	if len(outcomes) < 2 {
		t.Errorf("every case had the same outcome: %v", outcomes)
	}
}

func TestAnAddressInTheConfigIsNoPods(t *testing.T) {
	w := neverWorld(t, stagingToPay, "")
	w.label("pay", "tenant-")
	for cidr, kept := range map[string]bool{"10.20.3.4": true, "10.20.3.0/24": false} {
		w.configure("version: 1\ntenants: {acme: {network: {egress: [{cidrs: [" + cidr + "]}]}}}\n" +
			"connections: {never: [" + stagingToPay + "]}")
		if got := verdictAt(w.converge("staging").Plan); (got == "") != kept {
			t.Errorf("with egress to %s, staging says %q", cidr, got)
		}
	}
}

func TestNeverIsNotKeptWhereNoPolicyIsEnforced(t *testing.T) {
	w := neverWorld(t, stagingToPay, "")
	w.add(resource.OpenShiftNetwork, "{kind: Network, metadata: {name: cluster}, spec: {networkType: OpenShiftSDN}}")
	w.add(mesh.ClusterNetwork,
		"{kind: ClusterNetwork, metadata: {name: default}, pluginName: redhat/openshift-ovs-subnet}")
	if got := verdictAt(w.converge("pay").Plan); !strings.Contains(got, "enforces no NetworkPolicy") {
		t.Errorf("pay says %q", got)
	}
}

// spy notes whose policies are listed.
type spy struct {
	model.Cluster
	listed map[string]bool
}

func (s spy) List(query model.Query) []resource.Object {
	if query.Kind == resource.NetworkPolicy {
		s.listed[query.Scope] = true
	}
	return s.Cluster.List(query)
}

func TestWallsThatKeepANeverDependOnNoOtherNamespacesPolicies(t *testing.T) {
	w := neverWorld(t, stagingToPay, "")
	for _, name := range []string{"staging", "pay"} {
		w.converge(name)
		view, listed := w.view(), map[string]bool{}
		view.Cluster = spy{view.Cluster, listed}
		if plan.Answered(context.Background(), view, name, w); len(listed) != 1 {
			t.Errorf("%s read the policies of %v", name, listed)
		}
	}
}

func TestNeverIsJudgedAfterTheWritesAndInTurn(t *testing.T) {
	w := neverWorld(t, stagingToPay, "")
	w.label("staging", "tenant-")
	w.label("pay", "tenant-")
	// They admit nobody from staging, and take more than a sync's allowance to read.
	for i := range 20 {
		w.add(resource.NetworkPolicy, fmt.Sprintf("{metadata: {namespace: pay, name: p%d}, spec: {ingress: [{from: [%s]}]}}",
			i, strings.Repeat("{podSelector: {matchLabels: {a: "+strings.Repeat("b", 60)+"}}},", 200)))
	}
	for _, c := range []struct {
		verdicts          plan.Verdicts
		unjudged, doubted bool
	}{
		{plan.Verdicts{}, true, false},
		{plan.Verdicts{Due: true}, true, true},
		{plan.Verdicts{Due: true, Allowance: plan.SyncAllowance}, false, false},
	} {
		view := w.view()
		view.Verdicts = &c.verdicts
		p := plan.Answered(context.Background(), view, "staging", w)
		if got := verdictAt(p); p.Unjudged != c.unjudged || strings.Contains(got, "is undecided") != c.doubted {
			t.Errorf("with %+v, unjudged is %t, and staging says %q", c.verdicts, p.Unjudged, got)
		}
	}
}

func TestANewNeverConcernsOnlyTheReportsOfItsEnds(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("pay", "tenant=bolt")
	w.label("other", "tenant=bolt")
	end, other, old := w.converge("pay").Basis(), w.converge("other").Basis(), w.env
	w.configure(baseConfig + "connections: {never: [" + stagingToPay + "]}")
	if d := plan.Compare(all.Features, old, w.env); !d.Affects(end) || d.Rewrites(end) || d.Affects(other) {
		t.Errorf("its end is affected: %t, and rewritten: %t; another: %t", d.Affects(end), d.Rewrites(end), d.Affects(other))
	}
}
