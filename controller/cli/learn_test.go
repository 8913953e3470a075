package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const ownTenant = "--label shop:hedgerow.dev/tenant=shop"

// learnFiles is planFiles for learn.
func learnFiles(t *testing.T, documents []string, config, args string) outcome {
	t.Helper()
	line := append([]string{"learn", "-f", "-", "--config", writeFile(t, "config.yaml", "version: 1\n"+config)},
		strings.Fields(args)...)
	return hedgerow(t, strings.Join(append([]string{planSystem}, documents...), "\n---\n"), line...)
}

func TestLearnAddsToTheConfig(t *testing.T) {
	documents := calledShop(workloadYAML("Deployment", "shop", "notebook", 1, "requests: {memory: 1Gi}"),
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: shop, name: data},
  spec: {resources: {requests: {storage: 150Gi}}}}`)
	got := learnFiles(t, documents, "\n# Ours.\ntenants:\n  shop:\n    id: t-1 # Billing's.\n", ownTenant)
	const want = `version: 1

# Ours.
tenants:
  shop:
    id: t-1 # Billing's.
    containerDefaults:
      limits:
        # shop: notebook/main requests memory 1Gi and has no limit
        memory: 1Gi
    quota:
      # shop: 1 claim holds 150Gi
      requests.storage: 150Gi
connections:
  allow:
    # blog/feed -> shop/web on 8080/TCP (Env PEER of blog/feed)
    - {from: {namespace: blog, podSelector: app=feed}, to: {namespace: shop, podSelector: app=web}, ports: [8080]}
`
	if got.want(t, exitYes); got.stdout != want || !strings.Contains(got.stderr, "Additions: 3.") {
		t.Errorf("got:\n%s\n%s\nwant:\n%s", got.stdout, got.stderr, want)
	}
}

func TestLearnChoosesItsEntries(t *testing.T) {
	public := []string{appYAML("shop", "web"), serviceYAML("shop", "web", "LoadBalancer")}
	const (
		toWeb    = ", to: {namespace: shop, podSelector: app=web}, ports: [8080]}"
		fromAll  = `{from: {cidrs: [0.0.0.0/0, "::/0"]}` + toWeb
		neverOld = "connections: {never: [{from: {namespace: blog%s}, to: {tenant: shop}}]}"
	)
	version := func(name string) string { return callerYAML("shop", "web-"+name, "app: web, version: "+name, "") }
	manyPublic := slices.Clone(public)
	for i := range 20 {
		name := fmt.Sprint("web", i)
		manyPublic = append(manyPublic, appYAML("shop", name), serviceYAML("shop", name, "LoadBalancer"))
	}
	onNodes := []string{appYAML("shop", "web"), serviceYAML("shop", "web", "ClusterIP")}
	for i, node := range []string{"10.0.0.1", "10.9.0.1"} {
		onNodes = append(onNodes, fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: blog, name: agent-%d,
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, controller: true}]}, status: {podIP: %s},
  spec: {hostNetwork: true, containers: [{name: main, env: [{name: A, value: "web.shop:80"}]}]}}`, i, node))
	}
	for name, c := range map[string]struct {
		documents    []string
		config, args string
		code         int
		entries      int
		want         string
	}{
		"anyone, which takes in a caller": {
			documents: append(public, callerYAML("blog", "feed", "app: feed", "web.shop:80")), entries: 1,
			want: "{from: {any: true}" + toWeb,
		},
		"anyone, but not out of walls that stand": {documents: append(public, namespaceYAML("db", acme), appYAML("db", "pg")),
			entries: 1, want: fromAll},
		"anyone, on a plugin that matches nodes by address": {
			documents: public, config: "cluster: {platform: [calico]}", entries: 1, want: fromAll,
		},
		"anyone, on Cilium, but not out of walls that stand": {
			documents: append(public, namespaceYAML("db", acme), appYAML("db", "pg")), config: "cluster: {platform: [cilium]}",
			want: "- {any: true, to: app=web, ports: [8080]}",
		},
		"anyone, on Cilium, which makes the entry of a caller needless": {
			documents: append(public, namespaceYAML("db", acme), appYAML("db", "pg"),
				callerYAML("blog", "feed", "app: feed", "web.shop:80")),
			config: "cluster: {platform: [cilium]}", want: "(Env PEER of blog/feed)\n        - {any: true, to: app=web",
		},
		"anyone, too often for a rule in every namespace": {documents: manyPublic, entries: 21, want: fromAll},
		"the host network, on a node that no rule names": {
			documents: onNodes, config: "tenants: {shop: {network: {ingress: [{cidrs: [10.0.0.0/24]}]}}}", entries: 1,
			want: "{from: {any: true}" + toWeb,
		},
		"the host network, but not the internet that is shut out today": {
			documents: append(onNodes, namespaceYAML("shop", "hedgerow.dev/tenant: old"),
				"version: 1\ntenants: {old: {network: {ingress: [{cidrs: [10.0.0.0/8]}, {namespaceSelector: {}}]}}}"),
			code: exitNo, want: "would also open other addresses -> shop/web",
		},
		"replicas of which one is refused today": {
			documents: []string{
				namespaceYAML("shop", ""), serviceYAML("shop", "web", "ClusterIP"),
				callerYAML("blog", "feed", "app: feed", "web.shop:80"),
				`{apiVersion: apps/v1, kind: StatefulSet, metadata: {namespace: shop, name: web},
  spec: {replicas: 2, template: {metadata: {labels: {app: web}}}}}`,
				`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: shop, name: closed},
  spec: {podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: web-0}}}}`,
			},
			code: exitNo, want: feedToWeb + ": it is refused today for some of its pods",
		},
		"the versions behind a Service": {documents: calledShop(version("v1"), version("v2")), entries: 1, want: toWeb},
		"one of two with the same name": {
			documents: calledShop(callerYAML("blog", "a", "app: job, step: a", "web.shop:80"),
				callerYAML("blog", "b", "app: job, step: b", "")),
			entries: 2, want: `podSelector: "app=job,step=a"`,
		},
		"pods with no labels": {
			documents: calledShop(callerYAML("blog", "job", "", "web.shop:80")), entries: 2, want: `podSelector: "!app"`,
		},
		"a never of other pods": {
			documents: calledShop(), config: fmt.Sprintf(neverOld, ", podSelector: tier=old"), entries: 1,
			want: `podSelector: "app=feed,tier!=old"`,
		},
		"a never of these pods": {
			documents: calledShop(), config: fmt.Sprintf(neverOld, ""), code: exitNo,
			want: feedToWeb + ": its entry would open what connections.never[0] forbids",
		},
		"refused today": {
			documents: calledShop(namespaceYAML("blog", acme)), want: "refused already: blog/feed -> shop/web",
		},
		"another namespace": {documents: calledShop(), args: " db", want: "Additions: 0."},
		"pod security": {
			documents: openShop(), code: exitNo, want: "PodRefused in shop",
			config: "profiles: {default: {namespaceLabels: {pod-security.kubernetes.io/enforce: restricted}}}",
		},
		"a quota that takes nothing from the tenant's other namespace": {
			documents: []string{
				workloadYAML("StatefulSet", "shop", "many", 30, "limits: {cpu: 1m, memory: 1Mi}"),
				namespaceYAML("large", "hedgerow.dev/tenant: shop"),
			},
			config: "profiles: {large: {quota: {pods: 200}}}", args: " --label large:hedgerow.dev/profile=large shop",
			want: "      pods: 200\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := learnFiles(t, c.documents, c.config, ownTenant+c.args)
			_, allow, _ := strings.Cut(got.stdout, "allow:")
			if got.code != c.code || strings.Count(allow, "from:") != c.entries ||
				!strings.Contains(got.stdout+got.stderr, c.want) {
				t.Errorf("want exit code %d, %d entries and %q; got %d:\n%s%s",
					c.code, c.entries, c.want, got.code, got.stdout, got.stderr)
			}
		})
	}
}

func TestLearnFollowsAPodsNewLabel(t *testing.T) {
	const allow = "connections: {allow: [{from: {namespace: blog, podSelector: app=feed}, to: {namespace: shop}}]}"
	shop := []string{appYAML("shop", "web"), serviceYAML("shop", "web", "ClusterIP"), namespaceYAML("shop", acme)}
	base := writeFile(t, "base.yaml", strings.Join(append(shop,
		planSystem, "version: 1\n"+allow, callerYAML("blog", "feed", "app: feed", "web.shop:80")), "\n---\n"))
	head := append([]string{callerYAML("blog", "feed", "app: reader", "web.shop:80")}, shop...)
	learnFiles(t, head, allow, "--base "+base).want(t, exitYes, "podSelector: app=reader")
	got := learnFiles(t, append(head, callerYAML("blog", "new", "app: new", "web.shop:80")), allow, "--base "+base)
	if got.want(t, exitNo); strings.Contains(got.stdout, "blog/new") ||
		!strings.Contains(got.stderr, "blog/new -> shop/web: 8080/TCP: it is refused today") {
		t.Errorf("a new caller gave:\n%s%s", got.stdout, got.stderr)
	}
}

func TestLearnWritesAFile(t *testing.T) {
	const manifest = `apiVersion: v1
kind: ConfigMap
metadata: {name: hedgerow-config, namespace: hedgerow-system}
data:
  config.yaml: |
    version: 1
`
	hostile := `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: "x\ncluster: {exclude: ['*']}"},
  spec: {template: {spec: {containers: [{name: main, env: [{name: A, value: "10.20.0.1:5432"}]}]}}}}`
	path, stdin := writeFile(t, "config.yaml", manifest), strings.Join(calledShop(planSystem, hostile), "\n---\n")
	args := strings.Fields("-f - --config " + path + " " + ownTenant)
	learn := func(more ...string) outcome {
		return hedgerow(t, stdin, slices.Concat([]string{"learn"}, args, more)...)
	}

	learn("--write", path, "--flows", "absent.json").want(t, exitError, "absent.json")
	learn("--write=").want(t, exitError, "--write needs")
	if text := harness.ReadFile(t, path); text != manifest {
		t.Fatalf("a failed run left:\n%s", text)
	}
	got := learn("--write", path)
	written := harness.ReadFile(t, path)
	if got.want(t, exitYes); got.stdout != "" || !strings.HasPrefix(written, manifest+"    connections:\n") {
		t.Fatalf("it printed %q, and wrote:\n%s", got.stdout, written)
	}
	hedgerow(t, "", "check", "--print", path).want(t, exitYes, "exclude: [kube-*, openshift-*]")
	hedgerow(t, stdin, append([]string{"plan", "--fail-on", "broken,refused,problem"}, args...)...).want(t, exitYes)
	if learn("--write", path, "-o", "json").want(t, exitYes, `"additions": []`); harness.ReadFile(t, path) != written {
		t.Error("a second run changed the file")
	}
}

func TestLearnAccountsForFlows(t *testing.T) {
	flows := writeFile(t, "flows.csv", "from,to,port,time\nblog/cms,shop/web,9000,2026-01-02T03:04:05Z\nblog/cms,,\n")
	got := learnFiles(t, calledShop(), "", ownTenant+" --flows "+flows)
	got.want(t, exitYes, "# blog/cms -> shop/web on 9000/TCP (Flow")
	for _, phrase := range []string{
		"flows: 2 records, from 2026-01-02T03:04:05Z", "1 unreadable", "Deployment blog/feed", "not the same as unused",
	} {
		if !strings.Contains(got.stderr, phrase) {
			t.Errorf("%q is not in %q", phrase, got.stderr)
		}
	}
}
