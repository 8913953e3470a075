package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const planSystem = `
{apiVersion: v1, kind: Service, metadata: {name: kubernetes}, spec: {clusterIP: 10.96.0.1, ports: [{port: 443}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kubernetes, labels: {kubernetes.io/service-name: kubernetes}}
endpoints: [{addresses: [10.0.0.2]}]
ports: [{port: 6443}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec: {clusterIP: 10.96.0.10, selector: {k8s-app: kube-dns}, ports: [{port: 53, protocol: UDP}]}
`

const planBrokers = `
messaging:
  events:
    restart: true
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: app=zookeeper}
      - {name: kafka, preset: kafka, podSelector: app=kafka}
`

func namespaceYAML(name, labels string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}", name, labels)
}

func workloadYAML(kind, namespace, name string, replicas int, resources string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: %s
metadata: {namespace: %s, name: %s}
spec:
  replicas: %d
  template:
    metadata: {labels: {app: %[3]s}}
    spec: {containers: [{name: main, resources: {%[5]s}}]}`, kind, namespace, name, replicas, resources)
}

func appYAML(namespace, name string) string {
	return workloadYAML("Deployment", namespace, name, 1, "limits: {cpu: 100m, memory: 64Mi}")
}

// planFiles plans on the documents, with config, unless it is empty, as the one to try.
func planFiles(t *testing.T, documents []string, config, args string) outcome {
	t.Helper()
	line := append([]string{"plan", "-f", "-"}, strings.Fields(args)...)
	if config != "" {
		line = append(line, "--config", writeFile(t, "next.yaml", "version: 1\n"+config))
	}
	return hedgerow(t, strings.Join(append([]string{planSystem}, documents...), "\n---\n"), line...)
}

const acme, joinAcme = "hedgerow.dev/tenant: acme", "--label shop:hedgerow.dev/tenant=acme"

// openShop gives a cluster in which db is acme's, and shop and blog are nobody's.
func openShop(more ...string) []string {
	return append(more, appYAML("shop", "web"), appYAML("blog", "cms"), namespaceYAML("db", acme), appYAML("db", "pg"))
}

func walledShop() []string { return openShop(namespaceYAML("shop", acme)) }

type planCases map[string]struct {
	documents    []string
	config, args string
	code         int
	want, unwant []string
}

func (cases planCases) run(t *testing.T) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			got := planFiles(t, test.documents, test.config, test.args)
			got.want(t, test.code, test.want...)
			for _, phrase := range test.unwant {
				if strings.Contains(got.stdout, phrase) {
					t.Errorf("%q is in:\n%s", phrase, got.stdout)
				}
			}
		})
	}
}

func TestPlanShowsObjectsAndConnections(t *testing.T) {
	planCases{
		"with no override, all that would be written": {documents: walledShop(), code: exitNo, want: []string{
			"create NetworkPolicy hedgerow-tenant-ingress in db, shop", "8 to create, 0 to update",
		}},
		"the same config":            {documents: walledShop(), config: "# nothing", want: []string{"No change."}},
		"a label that means nothing": {documents: walledShop(), args: "--label shop:a=b", want: []string{"No change."}},
		"first isolation": {documents: openShop(), args: joinAcme, code: exitNo,
			unwant: []string{"Warnings", "DNS", " in db"},
			want: []string{
				"cut     shop/web -> blog/cms: every port", "cut     blog/cms -> shop/web: every port",
				"cut     the internet -> shop/web", "opened  shop/web -> db/pg",
				"opened  db/pg -> shop/web",
			}},
		"opting out": {documents: walledShop(), args: "--label shop:hedgerow.dev/tenant-", code: exitNo, want: []string{
			"4 to delete", "opened  blog/cms -> shop/web", "cut     shop/web -> db/pg", "cut     db/pg -> shop/web",
		}},
		"the internet and the API server": {
			documents: walledShop(), config: "profiles: {default: {network: {internet: false, apiServer: false}}}", code: exitNo,
			want: []string{
				"cut     db/pg, shop/web -> the internet: every port", "db/pg, shop/web -> the API server: 443/TCP, 6443/TCP",
			},
		},
		"a new DNS address": {
			documents: walledShop(), config: "cluster: {dns: [{cidrs: [10.0.0.2], ports: [53/UDP]}]}", code: exitNo,
			want: []string{"opened  db/pg, shop/web -> DNS: 53/UDP"},
		},
		"a label at the far end, and no write": {
			documents: openShop(
				"version: 1\ntenants: {acme: {network: {ingress: [{namespaceSelector: role=edge, ports: [80]}]}}}",
			),
			args: "--label blog:role=edge db", code: exitNo, want: []string{"opened  blog/cms -> db/pg: 80/TCP", "0 to update"},
		},
		"narrowed to a namespace": {
			documents: walledShop(), config: "profiles: {default: {quota: {pods: 7}}}", args: "shop", code: exitNo,
			want: []string{"ResourceQuota hedgerow-tenant in shop\n", `-    pods: "20"`, `+    pods: "7"`, "1 to update"},
		},
		"a namespace that the config lists": {
			documents: openShop(), config: "tenants: {acme: {namespaces: [fresh]}}", code: exitNo,
			want: []string{"create Namespace fresh", "create ResourceQuota hedgerow-tenant in fresh"},
		},
	}.run(t)
}

func TestPlanWarns(t *testing.T) {
	webhook := openShop(`
{apiVersion: v1, kind: Service, metadata: {name: hook, namespace: shop},
  spec: {selector: {app: web}, ports: [{port: 443, targetPort: 8443}]}}`, `
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: inject},
  webhooks: [{clientConfig: {service: {namespace: shop, name: hook}}}]}`, `
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.shop.example},
  spec: {service: {namespace: shop, name: hook}}}`)
	planCases{
		"quota and limits": {
			documents: openShop(workloadYAML("Deployment", "shop", "big", 20, "requests: {memory: 1Gi}")), args: joinAcme,
			code: exitNo, unwant: []string{"web/main"}, want: []string{
				"QuotaExceeded in shop", "pods is 21, over 20", "requests.memory is 20544Mi, over 8Gi",
				"(cpu 500m, memory 500Mi) at their next start: big/main", "next pods would be refused: big/main",
			},
		},
		"backends": {documents: webhook, args: joinAcme, code: exitNo, want: []string{
			"BackendCutOff in shop", "MutatingWebhookConfiguration inject", "APIService v1.shop.example",
		}},
		"backends that the config admits": {
			documents: webhook, config: "tenants: {acme: {network: {ingress: [{apiServer: true, ports: [8443]}]}}}",
			args: joinAcme, code: exitNo, unwant: []string{"BackendCutOff"},
		},
		"someone else's policy": {
			documents: openShop(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: all, namespace: shop},
  spec: {ingress: [{}]}}`),
			args: joinAcme, code: exitNo, want: []string{"IsolationWidened in shop: NetworkPolicy all"},
			unwant: []string{"blog/cms -> shop/web"},
		},
		"a mistaken label": {
			documents: openShop(), args: "--label shop:hedgerow.dev/mesh=nowhere", want: []string{"UnknownMesh"},
		},
	}.run(t)
}

func TestPlanOfBrokers(t *testing.T) {
	brokers := func(labels string) []string {
		return []string{
			"version: 1" + planBrokers, namespaceYAML("queue", labels), appYAML("app", "web"),
			namespaceYAML("app", acme+", client.hedgerow.dev/queue: 'true'"),
			workloadYAML("StatefulSet", "queue", "zookeeper", 3, ""), workloadYAML("Deployment", "queue", "kafka", 1, ""),
		}
	}
	planCases{
		"brokers, and a client that is planned before them": {
			documents: brokers(""), args: "--label queue:hedgerow.dev/messaging=events", code: exitNo,
			want: []string{
				"create NetworkPolicy hedgerow-messaging-clients in app", "opened  app/web -> queue/kafka: 9092/TCP",
				"StatefulSet zookeeper would be restarted", "Deployment kafka would be restarted",
			},
			unwant: []string{"hedgerow.dev/applied", "update Namespace", "RollingOut"},
		},
		"a fence stays while its brokers run": {
			documents: brokers("hedgerow.dev/messaging: events"), args: "--label queue:hedgerow.dev/messaging-",
			want: []string{"WaitingForPods in queue", "No change."},
		},
	}.run(t)
}

func TestPlanRefusesBadInput(t *testing.T) {
	planFiles(t, openShop(), "\ntenant: {}", "").want(t, exitError, "next.yaml:3: tenant:")
	for args, phrase := range map[string]string{
		"shpo":                 `"shop"`,
		"--label shpo:a=b":     `"shpo" does not exist`,
		"--label a=b":          "names no namespace",
		"--label shop:a":       "has no value",
		"--label shop:a=b/c":   "a valid label",
		"--config -":           "standard input",
		"--config=":            "is empty",
		"--config absent.yaml": "absent.yaml",
	} {
		planFiles(t, openShop(), "", args).want(t, exitError, phrase)
	}
}

func TestPlanRehearsesManagedBrokersToTheEnd(t *testing.T) {
	set := func(name string) string {
		return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[1]s}, spec: {
    selector: {matchLabels: {app: %[1]s}},
    template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: a}]}}}}`,
			name)
	}
	source := fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {name: sets, namespace: hedgerow-system, labels: {hedgerow.dev/workloads: "true"}}
data: {zookeeper: %q, kafka: %q}`, set("zookeeper"), set("kafka"))
	documents := []string{source, namespaceYAML("queue", "hedgerow.dev/messaging: events")}
	planFiles(t, documents, planBrokers+"    workloads: sets", "").
		want(t, exitNo, "create StatefulSet zookeeper in queue", "create StatefulSet kafka in queue")
}

func TestPlanJSON(t *testing.T) {
	documents := []string{namespaceYAML("shop", acme), appYAML("shop", "web"), appYAML("blog", "cms")}
	const config = "tenants: {acme: {network: {ingress: [{namespace: blog, ports: [80]}]}, quota: none}}"
	got := planFiles(t, documents, config, "-o json")
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(got.stdout)); err != nil {
		t.Fatal(err, got)
	}
	got.stdout = compact.String()
	got.want(t, exitNo,
		`{"changed":true,"objects":[{"verb":"create","kind":"NetworkPolicy","name":"hedgerow-tenant-rules-ingress",`+
			`"namespaces":["shop"],"diff":"@@ `, `"after":{"metadata":{"labels":`,
		`{"verb":"delete","kind":"ResourceQuota"`,
		`"connections":[{"effect":"opened","from":{"kind":"workloads","workloads":1,"examples":["blog/cms"]},`+
			`"to":{"kind":"workloads","workloads":1,"examples":["shop/web"]},`+
			`"ports":[{"first":80,"last":80,"protocol":"TCP"}],"pairs":1}],"problems":[],"warnings":[],"notes":["`)
}

func TestPlanCompletesNamespaces(t *testing.T) {
	file := writeFile(t, "shop.yaml", appYAML("shop", "web"))
	hedgerow(t, "", "__complete", "plan", "-f", file, "sh").want(t, exitYes, "shop\n")
	hedgerow(t, "", "__complete", "plan", "-f", file, "--label", "sh").want(t, exitYes, "shop:\n")
}
