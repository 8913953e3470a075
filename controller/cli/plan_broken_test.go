package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/test/harness"
)

// callerYAML is a Deployment whose variable PEER has a value.
func callerYAML(namespace, name, labels, peer string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}, spec: {template: {
  metadata: {labels: {%s}}, spec: {containers: [{name: main, env: [{name: PEER, value: %q}]}]}}}}`,
		namespace, name, labels, peer)
}

// serviceYAML leads from port 80 to port 8080 of the pods of the same name.
func serviceYAML(namespace, name, serviceType string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s},
  spec: {type: %s, selector: {app: %[2]s}, ports: [{port: 80, targetPort: 8080}]}}`, namespace, name, serviceType)
}

// calledShop is openShop, with blog/feed calling shop/web.
func calledShop(more ...string) []string {
	return openShop(append(more, serviceYAML("shop", "web", "ClusterIP"),
		callerYAML("blog", "feed", "app: feed", "http://user:hunter2@web.shop.svc/posts"))...)
}

const feedToWeb = "blog/feed -> shop/web: 8080/TCP"

func TestPlanLeadsWithWhatBreaks(t *testing.T) {
	got := planFiles(t, calledShop(), "", joinAcme)
	got.want(t, exitNo, "Needed connections: 1 broken.", "no evidence is not the same as unused")
	if !strings.HasPrefix(got.stdout, "Needed connections that would break:\n  "+feedToWeb+"  (Env PEER") ||
		strings.Contains(got.stdout, "hunter2") {
		t.Errorf("the plan is:\n%s", got.stdout)
	}

	type end struct{ Kind, Namespace, Name string }
	type port struct {
		Number   int
		Protocol string
	}
	type evidence struct{ Kind, Detail string }
	type broken struct {
		From, To end
		Port     port
		Evidence []evidence
	}
	var plan struct{ Broken []broken }
	harness.Must(t, json.Unmarshal([]byte(planFiles(t, calledShop(), "", joinAcme+" -o json").stdout), &plan))
	want := []broken{{
		end{"Deployment", "blog", "feed"}, end{"Deployment", "shop", "web"}, port{8080, "TCP"},
		[]evidence{{"Env", "PEER of blog/feed"}},
	}}
	if diff := cmp.Diff(want, plan.Broken); diff != "" {
		t.Error(diff)
	}
}

func TestPlanOfNeededConnections(t *testing.T) {
	const allow = "connections: {allow: [{from: {namespace: blog}, to: {namespace: shop}, ports: [8080]}]}"
	flows := writeFile(t, "flows.csv", "from,to,port,time\nblog/cms,shop/web,9000,2026-01-02T03:04:05Z\nblog/cms,,\n")
	var many []string
	for i := range 6 {
		many = append(many, appYAML(fmt.Sprint("other", i), "app"), fmt.Sprintf(`{apiVersion: networking.k8s.io/v1,
  kind: NetworkPolicy, metadata: {name: own, namespace: other%d}, spec: {ingress: [{ports: [{port: 100%[1]d}]}]}}`, i))
	}
	planCases{
		"allowed": {documents: calledShop(), config: allow, args: joinAcme, code: exitNo, unwant: []string{feedToWeb}},

		"another namespace": {documents: calledShop(), args: joinAcme + " db", code: exitNo, unwant: []string{feedToWeb}},
		"refused already": {documents: calledShop(namespaceYAML("shop", acme)), args: "--label shop:a=b", want: []string{
			"refused already: blog/feed -> shop/web on 8080/TCP", "No change.",
		}},
		"flows": {documents: calledShop(), args: joinAcme + " shop blog --flows " + flows, code: exitNo, want: []string{
			"blog/cms -> shop/web: 9000/TCP  (Flow", "flows: 2 records, from 2026-01-02T03:04:05Z", "1 used", "1 unreadable",
			"never seen: Deployment blog/feed\n", "flows.csv:3",
		}},
		"few cuts": {
			documents: openShop(many...), args: joinAcme, code: exitNo, want: []string{"use --all"}, unwant: []string{"+spec:"},
		},
		"all": {
			documents: openShop(many...), args: joinAcme + " --all", code: exitNo, unwant: []string{"use --all"},
			want: []string{"cut     shop/web -> other5/app: 1005/TCP", "+spec:"},
		},
	}.run(t)
}

func TestPlanFailsOnWhatItIsTold(t *testing.T) {
	big := workloadYAML("Deployment", "shop", "big", 1, "requests: {memory: 1Gi}")
	for _, c := range []struct {
		documents     []string
		change, fails string
	}{
		{calledShop(), "--label shop:a=b", ""},
		{openShop(), "--label shop:hedgerow.dev/tenant=own", "change"},
		{calledShop(), "--label shop:hedgerow.dev/tenant=own", "change broken"},
		{openShop(big), "--label shop:hedgerow.dev/tenant=own", "change refused"},
		{openShop(), joinAcme, "change opened"},
		{openShop(), "--label shop:hedgerow.dev/mesh=nowhere", "problem"},
	} {
		for _, words := range []string{"change", "broken", "refused", "opened", "problem", "opened,broken"} {
			code := exitYes
			for word := range strings.SplitSeq(words, ",") {
				if strings.Contains(c.fails, word) {
					code = exitNo
				}
			}
			planFiles(t, c.documents, "", c.change+" --fail-on "+words).want(t, code)
		}
	}
	for args, phrase := range map[string]string{
		"--fail-on brokn": `"brokn" is not a condition; use any of broken, change`, "--fail-on=": "not a condition",
		"--flows -": "standard input", "--flows absent.json": "absent.json", "--base absent": "--base: ",
	} {
		planFiles(t, openShop(), "", args).want(t, exitError, phrase)
	}
	hedgerow(t, "", "plan", "--base", ".").want(t, exitError, "give the new ones with -f")
}

func TestPlanComparesTwoStatesOfARepository(t *testing.T) {
	const allow = `version: 1
connections: {allow: [{from: {namespace: blog, podSelector: app=feed}, to: {namespace: shop}, ports: [8080]}]}`
	shop := []string{appYAML("shop", "web"), serviceYAML("shop", "web", "ClusterIP"), namespaceYAML("shop", acme)}
	state := func(documents ...string) []string { return append(documents, shop...) }
	base := func(documents []string) string {
		return "--fail-on broken --base " + writeFile(t, "base.yaml", strings.Join(append(documents, planSystem), "\n---\n"))
	}
	feed := callerYAML("blog", "feed", "app: feed", "web.shop:80")
	queue := func(labels string) []string {
		return state("version: 1"+planBrokers, namespaceYAML("queue", labels),
			workloadYAML("Deployment", "queue", "kafka", 1, ""))
	}
	planCases{
		"the same": {documents: state(allow, feed), args: base(state(allow, feed)), want: []string{"No change."}},
		"a new label": {documents: state(feed), args: base([]string{feed, shop[0], shop[1]}), code: exitNo, want: []string{
			feedToWeb, "4 to create",
		}},
		"an entry removed": {
			documents: state(feed), args: base(state(allow, feed)), code: exitNo,
			want: []string{feedToWeb, "1 to delete", "a running daemon keeps its last config"},
		},
		"a pod's label changed": {
			documents: state(allow, callerYAML("blog", "feed", "app: reader", "web.shop:80")), args: base(state(allow, feed)),
			code: exitNo, want: []string{feedToWeb, "0 to update"},
		},
		"a new caller":    {documents: state(feed), args: base(state()), code: exitNo, want: []string{feedToWeb}},
		"refused in both": {documents: state(feed), args: base(state(feed)), want: []string{"refused already", "No change."}},
		"a namespace removed": {
			documents: []string{feed}, args: base(state(feed)),
			want: []string{"No change."}, unwant: []string{"hedgerow-tenant"},
		},
		"more replicas": {
			documents: state(workloadYAML("Deployment", "shop", "big", 30, "")),
			args:      base(state(workloadYAML("Deployment", "shop", "big", 1, ""))), want: []string{"QuotaExceeded in shop"},
		},
		"a fence outlasts its label": {
			documents: queue(""), args: base(queue("hedgerow.dev/messaging: events")), want: []string{"WaitingForPods in queue"},
		},
	}.run(t)
}

func TestPlanInMarkdown(t *testing.T) {
	const name = "x|`` ```\n<img src=y> @all"
	hostile := fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shop, name: %q},
  spec: {template: {spec: {containers: [{name: main, env: [{name: A, value: "10.20.0.1:5432"}]}]}}}}`, name)
	got := planFiles(t, calledShop(hostile), "", joinAcme+" -o markdown")
	got.want(t, exitNo, "### hedgerow plan", "| `blog/feed` | `shop/web` | 8080/TCP | `Env PEER of blog/feed` |",
		"| `shop/x\\x7c\\x60\\x60 \\x60\\x60\\x60\\n\\x3cimg src=y> @all` | `10.20.0.1` |", "<summary>Objects</summary>")
	fence := ""
	for line := range strings.Lines(got.stdout) {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "text\n")
		case fence != "" && strings.Contains(line, fence):
			if line != fence+"\n" {
				t.Errorf("this line has its block's fence: %s", line)
			}
			fence = ""
		case fence == "" && strings.Contains(line, "<img"):
			t.Errorf("this line is not text: %s", line)
		}
	}
}

func TestBackendRemedyFitsTheLabel(t *testing.T) {
	webhook := func(config string) []string {
		return openShop("version: 1\n"+config, serviceYAML("shop", "web", "ClusterIP"), `
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com},
  spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: shop, name: web, port: 80}}}}}}`)
	}
	for name, c := range map[string]struct{ label, config, remedy, mended string }{
		"tenant": {
			"tenant=acme", "tenants: {acme: {network: {ingress: [%s]}}}", "{apiServer: true}", "the tenant's network.ingress",
		},
		"mesh": {"mesh=main", "meshes: {main: {namespace: db, ingress: [%s]}}", "{apiServer: true}", "meshes.main.ingress"},
		"fence": {
			"messaging=q",
			"messaging: {q: {brokers: [{name: b, preset: kafka, podSelector: app=web}]}}\nconnections: {allow: [%s]}",
			`{from: {apiServer: true}, to: {namespace: shop, podSelector: app=web}, ports: [8080]}`, "connections.allow",
		},
	} {
		t.Run(name, func(t *testing.T) {
			documents, args := webhook(fmt.Sprintf(c.config, "")), "--fail-on broken --label shop:hedgerow.dev/"+c.label
			planFiles(t, documents, "", args).want(t, exitNo, "BackendCutOff in shop",
				"CustomResourceDefinition pools.example.com; add "+c.remedy+" to "+c.mended)
			planFiles(t, documents, fmt.Sprintf(c.config, c.remedy), args).want(t, exitYes)
		})
	}
}
