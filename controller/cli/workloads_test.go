package cli

import (
	"strings"
	"testing"
)

const (
	feedRollout = `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {namespace: blog, name: feed}, spec: {
  template: {metadata: {labels: {app: feed}}, spec: {containers: [{env: [{name: PEER, value: "web.shop:80"}]}]}}}}`
	shopsMachine = "{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {namespace: shop, name: legacy}}"
	scraper      = `{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {namespace: mon, name: k8s},
  spec: {podMonitorSelector: {}, podMonitorNamespaceSelector: {}}}
---
{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {namespace: shop, name: web},
  spec: {selector: {matchLabels: {app: web}}, podMetricsEndpoints: [{portNumber: 9100}]}}`
)

func TestPlanSeesCustomWorkloads(t *testing.T) {
	service := serviceYAML("shop", "web", "ClusterIP")
	base := writeFile(t, "base.yaml", strings.Join(append(walledShop(), service, planSystem), "\n---\n"))
	planCases{
		"a Rollout": {documents: openShop(service, feedRollout), args: joinAcme, code: exitNo, want: []string{feedToWeb}},
		"a new Rollout": {
			documents: append(walledShop(), service, feedRollout), args: "--fail-on broken --base " + base,
			code: exitNo, want: []string{feedToWeb},
		},
		"a Prometheus": {
			documents: openShop(scraper), args: joinAcme, code: exitNo,
			want: []string{"mon/prometheus-k8s -> shop/web: 9100/TCP"},
		},
		"a VirtualMachine": {
			documents: openShop(shopsMachine), args: joinAcme, code: exitNo,
			want: []string{"the pod security level: shop/legacy"}, unwant: []string{"legacy/compute"},
		},
		"an unknown kind": {
			documents: openShop(`{apiVersion: db.example.com/v1, kind: DB, metadata: {namespace: shop, name: a},
  spec: {replicas: 3}}`),
			code: exitNo, want: []string{"may start pods", "DB.db.example.com shop/a"},
		},
	}.run(t)
}

func TestLearnOpensTheWayForCustomWorkloads(t *testing.T) {
	learnFiles(t, openShop(serviceYAML("shop", "web", "ClusterIP"), feedRollout, scraper), "", ownTenant).want(t, exitYes,
		"{from: {namespace: blog, podSelector: app=feed}, to: {namespace: shop, podSelector: app=web}, ports: [8080]}",
		"{from: {namespace: mon, podSelector: app.kubernetes.io/name=prometheus}, to: {namespace: shop,")
}

func TestAPolicyHoldsForTheReplicaThatItNames(t *testing.T) {
	for _, replica := range []string{"db-0", "db-700"} {
		documents := openShop(workloadYAML("StatefulSet", "shop", "db", 1_000_000_000, ""), scraper,
			`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: shop, name: shut},
  spec: {podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: `+replica+`}}}}`)
		askFiles(t, documents, "", "reach mon/prometheus/k8s shop/"+replica+" --port 80").want(t, exitNo, "shut")
		askFiles(t, documents, "", "reach mon/prometheus-k8s shop/db-701 --port 80").want(t, exitYes)
		got := askFiles(t, documents, "", "reach shop/web shop/db --port 80")
		got.want(t, exitNo, replica)
		got.lacks(t, "unknown")
	}
}

func TestPlanJudgesAReplicaThatOnlyOneSideOfTheChangeNames(t *testing.T) {
	const key = "statefulset.kubernetes.io/pod-name"
	db := workloadYAML("StatefulSet", "shop", "db", 30, "")
	allow := func(pods string) string {
		return "connections: {allow: [{from: {namespace: blog}, to: {namespace: shop, podSelector: '" + pods + "'}}]}"
	}
	shut := writeFile(t, "base.yaml", strings.Join(openShop(planSystem, db,
		`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {namespace: shop, name: shut},
  spec: {podSelector: {matchLabels: {`+key+`: db-20}}}}`), "\n---\n"))
	planCases{
		"the config opens it": {
			documents: append(walledShop(), db), config: allow(key + "=db-20"), code: exitNo,
			want: []string{"opened  blog/cms -> shop/db-20"},
		},
		"the config leaves it out": {
			documents: openShop(db), config: allow(key + "!=db-20"), args: joinAcme, code: exitNo,
			want: []string{"cut     blog/cms -> shop/db-20"},
		},
		"the base shuts it": {documents: openShop(db), args: "--base " + shut, code: exitNo, want: []string{"-> shop/db-20"}},
	}.run(t)
}

func TestPlanGivesEachNoteOnceAndSaysWhichAreOfTheBase(t *testing.T) {
	const unknown = "{apiVersion: example.com/v1, kind: DB, metadata: {namespace: shop, name: a}, spec: {replicas: 3}}"
	const hashed = `{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: a},
  spec: {selector: {pod-template-hash: abc}}}`
	base := "--base " + writeFile(t, "base.yaml", strings.Join(openShop(planSystem, unknown, hashed), "\n---\n"))
	if got := planFiles(t, openShop(unknown, hashed), "", base).stdout; strings.Count(got, "ask a cluster") != 2 {
		t.Errorf("want two notes on workloads in:\n%s", got)
	}
	planFiles(t, openShop(hashed), "", base).want(t, exitYes,
		"note: these select by", "note: in the base, these objects may start pods")
}
