package cli

import (
	"strings"
	"testing"
)

func baseFlag(t *testing.T, documents ...string) string {
	t.Helper()
	return "--base " + writeFile(t, "base.yaml", strings.Join(append(documents, planSystem), "\n---\n"))
}

// threeOfAcme gives the namespaces a, b and c, with pods of a quarter of a CPU each: so many in a, and two in b.
func threeOfAcme(pods int, more ...string) []string {
	const size = "requests: {cpu: 250m}, limits: {cpu: 250m, memory: 64Mi}"
	return append(more, namespaceYAML("a", acme), namespaceYAML("b", acme), namespaceYAML("c", acme),
		workloadYAML("StatefulSet", "a", "app", pods, size), workloadYAML("StatefulSet", "b", "web", 2, size))
}

func TestPlanOfBudgets(t *testing.T) {
	limits := func(text string) string {
		return "tenants: {acme: {access: [{clusterRole: edit, groups: [devs]}], " + text + "}}"
	}
	four := configYAML(limits("budget: {requests.cpu: 4}"))
	planCases{
		"a first budget is shared out to its end": {
			documents: threeOfAcme(2, four), args: "--all", code: exitNo,
			want:   []string{"requests.cpu: 1334m", "requests.cpu: 1333m", "create RoleBinding"},
			unwant: []string{"QuotaPending", "QuotaExceeded", "ledger"},
		},
		"one namespace of it": {
			documents: threeOfAcme(2), config: limits("budget: {requests.cpu: 4}"), args: "c", code: exitNo,
			want: []string{`-    requests.cpu: "4"`, `+    requests.cpu: "1"`}, unwant: []string{"1500m", "QuotaPending"},
		},
		"a namespace needs more than an even share": {
			documents: threeOfAcme(13), config: limits("budget: {requests.cpu: 4}"), code: exitNo,
			unwant: []string{"QuotaExceeded", "OverBudget"},
		},
		"a budget below use": {
			documents: threeOfAcme(8, four), config: limits("budget: {requests.cpu: 2}"), args: "b", code: exitNo,
			want: []string{"OverBudget", "budget of tenant acme would have no room for: a/app, b/web (requests.cpu is 2500m"},
		},
		"the profile caps a namespace": {
			documents: threeOfAcme(20), config: limits("budget: {pods: 100}, quota: {pods: 10, requests.cpu: 9}"), code: exitNo,
			want: []string{"QuotaExceeded in a", "pods is 20, over 10"}, unwant: []string{"budget of tenant"},
		},
		"a raised cap shows": {
			documents: threeOfAcme(2, configYAML(limits("budget: {requests.cpu: 30}"))), code: exitNo,
			config: limits("budget: {requests.cpu: 30}, quota: {requests.cpu: 5}"), want: []string{`+    requests.cpu: "5"`},
		},
		"room that follows demand": {
			documents: threeOfAcme(12, four), args: baseFlag(t, threeOfAcme(1, four)...), want: []string{"No change."},
		},
		"demand past the budget": {
			documents: threeOfAcme(15, four), args: baseFlag(t, threeOfAcme(1, four)...), code: exitNo,
			want: []string{"requests.cpu is 4250m, over 4"}, unwant: []string{"update ResourceQuota"},
		},
		"a namespace that joins takes room": {
			documents: threeOfAcme(2, four, namespaceYAML("d", "")), args: "--label d:hedgerow.dev/tenant=acme", code: exitNo,
			want: []string{"update ResourceQuota", "create RoleBinding"}, unwant: []string{"QuotaPending"},
		},
		"a namespace past the cap": {
			documents: threeOfAcme(2, configYAML(limits("maxNamespaces: 3")), appYAML("d", "late")),
			args:      "--all --label d:hedgerow.dev/tenant=acme", code: exitNo,
			unwant: []string{"RoleBinding", "raise the quota"},
			want:   []string{"OverNamespaceLimit in d", `pods: "0"`, "no room for: late (its quota would allow 0 pods)"},
		},
		"an adopted namespace past the cap": {
			documents: threeOfAcme(2, configYAML(limits("maxNamespaces: 3")), namespaceYAML("d", "hedgerow.dev/profile: adopt")),
			args:      "--label d:hedgerow.dev/tenant=acme --fail-on refused",
		},
		"a lowered cap takes nothing": {
			documents: threeOfAcme(2, configYAML(limits(""))), config: limits("maxNamespaces: 1"), want: []string{"No change."},
		},
	}.run(t)
}

func TestLearnFitsATenantsLimits(t *testing.T) {
	const anyTenant = "tenants:\n  \"*\": {maxNamespaces: 3, budget: {requests.cpu: 2, pods: 50}}\n"
	documents := threeOfAcme(8, configYAML(`tenants: {"*": {maxNamespaces: 3}}`), appYAML("d", "late"))
	const join = "--label d:hedgerow.dev/tenant=acme"
	const want = anyTenant + `  acme:
    budget:
      # as under "*"
      pods: 50
      # 12 pods take 2700m in a rollout of late in d
      requests.cpu: 3
    # d is namespace number 4
    maxNamespaces: 4
`
	got := learnFiles(t, documents, anyTenant, join)
	if got.want(t, exitYes); got.stdout != "version: 1\n"+want {
		t.Errorf("got:\n%s\n%s\nwant:\n%s", got.stdout, got.stderr, want)
	}
	if again := learnFiles(t, documents, want, join); again.stdout != got.stdout {
		t.Errorf("a second run gives:\n%s", again.stdout)
	}
}

func TestLearnAddsNothingTwiceWhereTheDaemonWritesNothing(t *testing.T) {
	const quota = `{apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 2}}, metadata: {name: hedgerow-tenant,
  namespace: a, labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: tenant, ` + acme + `}}}`
	const size = "limits: {cpu: 10m, memory: 1Mi}"
	for name, namespace := range map[string]string{
		"an unknown profile": namespaceYAML("a", acme+", hedgerow.dev/profile: gone"),
		"paused": `{apiVersion: v1, kind: Namespace,
  metadata: {name: a, labels: {` + acme + `}, annotations: {hedgerow.dev/paused: "true"}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			base := baseFlag(t, namespace, quota)
			documents := []string{namespace, quota, workloadYAML("StatefulSet", "a", "app", 30, size)}
			first := learnFiles(t, documents, "", base).stdout
			if !strings.Contains(first, "pods: 30") {
				t.Fatalf("the quota is not raised:\n%s", first)
			}
			if again := learnFiles(t, documents, strings.TrimPrefix(first, "version: 1\n"), base).stdout; again != first {
				t.Errorf("a second run gives:\n%s", again)
			}
		})
	}
}
