package backstop_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness/property"
)

func TestMain(m *testing.M) { property.Main(m, 200) }

const apiServer = "192.0.2.1"

func pod(namespace, app string) reach.Endpoint {
	return reach.Endpoint{Namespace: namespace, Labels: map[string]string{"app": app}}
}

func host(address string) reach.Endpoint {
	return reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(address)}}
}

type connection struct {
	from, to reach.Endpoint
	port     reach.Port
}

// connections lists all that start at a pod. Those from outside the cluster are beyond the API.
func connections() (all []connection) {
	pods := []reach.Endpoint{pod("a", "web"), pod("a", "db"), pod("b", "web"), pod("b", "db"), pod("c", "web")}
	for _, from := range pods {
		for _, to := range append(slices.Clip(pods), host("10.1.2.3"), host("10.2.0.1"), host("fd00::1"), host(apiServer)) {
			for _, text := range []string{"80", "81", "443", "444", "80/UDP"} {
				port, _ := reach.ParsePort(text)
				all = append(all, connection{from, to, port})
			}
		}
	}
	return all
}

// threeNamespaces gives a cluster in which no namespace gets walls under drawNevers.
func threeNamespaces() *snapshot.Snapshot {
	cluster := snapshot.New()
	addNamespace(cluster, "a", map[string]string{labels.Tenant: "acme", "env": "prod"})
	addNamespace(cluster, "b", map[string]string{labels.Tenant: "acme"})
	addNamespace(cluster, "c", map[string]string{"env": "prod"})
	return cluster
}

func drawNevers(t *rapid.T) *model.Environment {
	pods := func() string {
		return "{" + property.OneOf(t, "namespace: a", "namespace: [b, c]", "tenant: acme", "namespaceSelector: env=prod") +
			property.OneOf(t, "", ", podSelector: app=web", ", podSelector: app!=web") + "}"
	}
	var entries []string
	for range rapid.IntRange(0, 4).Draw(t, "entries") {
		from, to := pods(), pods()
		switch property.OneOf(t, "neither", "from", "to") {
		case "from":
			from = "{any: true}"
		case "to":
			to = property.OneOf(t, "{any: true}", "{apiServer: true}", `{cidrs: [10.1.0.0/16, "fd00::/64", 10.1.0.0/16]}`)
		}
		ports := property.OneOf(t, "", ", ports: [80]", ", ports: [81-443, 80/UDP]", ", ports: [443, 444]")
		entries = append(entries, fmt.Sprintf("{from: %s, to: %s%s}", from, to, ports))
	}
	return environment(t, fmt.Sprintf(`cluster: {backstop: true, apiServer: [{cidrs: [%s], ports: [443]}]}
tenants: {acme: {profile: adopt}}
connections: {never: [%s]}`, apiServer, strings.Join(entries, ", ")))
}

// forbidden reads the entries as a person would.
func forbidden(env *model.Environment, cluster *snapshot.Snapshot, c connection) bool {
	at := func(end config.End, e reach.Endpoint) bool {
		if e.Namespace != "" {
			return end.Selects(cluster.Namespace(e.Namespace).Labels) && selector.Matches(end.Pods, e.Labels)
		}
		return end.Any || end.APIServer && e.IPs[0].String() == apiServer && c.port.Number == 443 ||
			slices.ContainsFunc(end.CIDRs, func(cidr netip.Prefix) bool { return cidr.Contains(e.IPs[0]) })
	}
	has := func(p model.Port) bool {
		return *p.Protocol == c.port.Protocol &&
			(p.Port.IntVal == c.port.Number || p.EndPort != nil && p.Port.IntVal < c.port.Number && c.port.Number <= *p.EndPort)
	}
	return slices.ContainsFunc(env.Config.Connections.Never, func(entry config.Connection) bool {
		return at(entry.From, c.from) && at(entry.To, c.to) && (entry.Ports == nil || slices.ContainsFunc(entry.Ports, has))
	})
}

func drawAPI(t *rapid.T, cluster *snapshot.Snapshot) *snapshot.Snapshot {
	return without(cluster, property.OneOf(t, nil, []resource.Kind{tier.ClusterPolicy})...)
}

func TestDeniesRefuseExactlyTheForbiddenConnections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, cluster := drawNevers(t), drawAPI(t, threeNamespaces())
		converge(t, env, cluster)
		n := network(t, cluster)
		for _, c := range connections() {
			if want := forbidden(env, cluster, c); n.Check(c.from, c.to, c.port).Allowed() == want {
				t.Fatalf("%+v is forbidden: %t, and the backstop says otherwise", c, want)
			}
		}
	})
}

func TestNoStepIsWiderEvenWhenAWriteFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after, cluster := drawNevers(t), drawNevers(t), threeNamespaces()
		for _, change := range planOf(before, drawAPI(t, cluster)).Changes {
			write(cluster, change)
		}
		shut := slices.DeleteFunc(connections(), func(c connection) bool {
			return !forbidden(before, cluster, c) || !forbidden(after, cluster, c)
		})
		var failed []int
		for i, change := range planOf(after, cluster).Changes {
			if property.OneOf(t, false, false, true) ||
				slices.ContainsFunc(change.Needs, func(j int) bool { return slices.Contains(failed, j) }) {
				failed = append(failed, i)
				continue
			}
			write(cluster, change)
			n := network(t, cluster)
			for _, c := range shut {
				if n.Check(c.from, c.to, c.port).Allowed() {
					t.Fatalf("%+v is open after %s", c, change)
				}
			}
		}
	})
}

func drawNamespace(t *rapid.T, cluster *snapshot.Snapshot) *corev1.Namespace {
	set := map[string]string{}
	draw := func(into map[string]string, key string, values ...string) {
		if value := property.OneOf(t, values...); value != "-" {
			into[key] = value
		}
	}
	draw(set, labels.Tenant, "acme", "acme", "unlisted", "", "-")
	draw(set, labels.Profile, "-", "-", "strict", "open", "adopt", "default", "unknown", "")
	draw(set, property.OneOf(t, "hedgerow.dev/profil", "hedgerow.dev/mehs"), "-", "-", "-", "x")
	namespace := addNamespace(cluster, property.OneOf(t, "shop", "shop", "shop", "kube-system", home), set)
	namespace.Annotations = map[string]string{}
	draw(namespace.Annotations, property.OneOf(t, labels.Paused, labels.Applied),
		"-", "-", "-", "-", "true", `{"format": 1, "labels": {"a": {"feature": "unknown"}}}`)
	return namespace
}

func drawWalls(t *rapid.T, head string) *model.Environment {
	return environment(t, fmt.Sprintf(`%sprofiles:
  default: {network: {isolate: %s}}
  strict: {network: {isolate: ingress}}
  open: {network: {isolate: none}}
tenants: {acme: {%s}}`, head, property.OneOf(t, "both", "none"), property.OneOf(t,
		"", "profile: strict", "profile: open", "profile: adopt", "network: {isolate: none}", "network: {isolate: both}")))
}

func TestDuringARolloutTheBaselineShutsWhatBothRevisionsWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		heads := []string{on, on, "cluster: {backstop: true, exclude: [shop]}\n"}
		inForce, candidate := drawWalls(t, property.OneOf(t, heads...)), drawWalls(t, property.OneOf(t, heads...))
		both, cluster := *inForce, drawAPI(t, snapshot.New())
		both.Candidate = candidate
		namespace := drawNamespace(t, cluster)
		shut := func(env *model.Environment) bool {
			converge(t, env, cluster)
			return !network(t, cluster).Check(pod("other", ""), pod(namespace.Name, ""), reach.Port{Number: 80}).Allowed()
		}
		if before, during, after := shut(inForce), shut(&both), shut(candidate); during != (before && after) {
			t.Fatalf("%v is shut before: %t, during: %t, after: %t", namespace.ObjectMeta, before, during, after)
		}
	})
}

func TestDuringARolloutTheDeniesAreThoseOfTheConfigInForce(t *testing.T) {
	env, cluster := environment(t, oneNever), snapshot.New()
	converge(t, env, cluster)
	for _, candidate := range []string{"", on + "connections: {never: [{from: {namespace: b}, to: {namespace: a}}]}"} {
		env.Candidate = environment(t, candidate)
		if got := outline(planOf(env, cluster)); got != nil {
			t.Errorf("with the candidate %q the plan has %q", candidate, got)
		}
	}
}

// The daemon's own planner is the judge of which namespaces get walls.
func TestBaselineShutsOnlyWhatGetsWalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env, cluster := drawWalls(t, on), drawAPI(t, snapshot.New())
		namespace := drawNamespace(t, cluster)
		converge(t, env, cluster)
		shut := !network(t, cluster).Check(pod("other", ""), pod(namespace.Name, ""), reach.Port{Number: 80}).Allowed()

		view := plan.View{Features: all.Features, Environment: env, Cluster: cluster, Now: time.Now()}
		plan.Converge(t.Context(), view, namespace.Name, cluster)
		wall := resource.Ref{Kind: resource.NetworkPolicy, Namespace: namespace.Name, Name: tenant.IngressWall}
		walled := cluster.Get(wall) != nil
		if _, chosen := namespace.Labels[labels.Profile]; shut && !walled || walled && !shut && !chosen {
			t.Fatalf("%v is shut: %t, and gets walls: %t", namespace.ObjectMeta, shut, walled)
		}
	})
}
