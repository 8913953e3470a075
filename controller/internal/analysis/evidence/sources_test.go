package evidence

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// The manifests of these tests are synthetic, but for the company's.

// object gives a manifest. id is "namespace/name", which more fields of the metadata may follow.
func object(apiVersion, kind, id, fields string) string {
	namespace, name, _ := strings.Cut(id, "/")
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}, %s}\n",
		apiVersion, kind, namespace, name, fields)
}

func workload(kind, id, metadata, podSpec string) string {
	return object("apps/v1", kind, id, "spec: {template: {metadata: {"+metadata+"}, spec: {"+podSpec+"}}}")
}

// program gives a Deployment with one container.
func program(id, labels, container string) string {
	return workload("Deployment", id, "labels: {"+labels+"}", "containers: [{"+container+"}]")
}

// app gives a Deployment that listens on 8080, and a Service of the same name on 80.
func app(id string) string {
	_, name, _ := strings.Cut(id, "/")
	return program(id, "app: "+name, "ports: [{name: web, containerPort: 8080}]") +
		object("v1", "Service", id+", labels: {app: "+name+"}",
			"spec: {selector: {app: "+name+"}, ports: [{name: http, port: 80, targetPort: web}]}")
}

func readManifests(t testing.TB, path, stdin string) (*inventory.Inventory, inventory.ByNamespace) {
	t.Helper()
	files, err := inventory.FromFiles([]string{path}, strings.NewReader(stdin), "hedgerow", "")
	if err != nil {
		t.Fatal(err)
	}
	workloads := inventory.ByNamespace{}
	for _, namespace := range files.Objects.All(resource.Namespace) {
		workloads[namespace.GetName()] = inventory.Workloads(files.Objects, namespace.GetName())
	}
	return &files.Inventory, workloads
}

func gatherFrom(t testing.TB, path, stdin string) *Found {
	t.Helper()
	return Gather(readManifests(t, path, stdin))
}

func connectionOf(n *Need) string { return fmt.Sprintf("%s > %s %s", n.From.End, n.To.End, n.Port) }

func gapOf(cause, subject string) string { return cause + ": " + subject }

// A sourceCase wants exactly these pieces of evidence and gaps, in any order.
type sourceCase struct {
	manifests string
	want      []string
}

func runSourceCases(t *testing.T, common string, cases map[string]sourceCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			found := gatherFrom(t, "-", common+c.manifests)
			var got []string
			for _, n := range found.Needs {
				for _, e := range n.Evidence {
					got = append(got, connectionOf(n)+" "+e.Kind+" "+e.Detail)
				}
			}
			for _, gap := range found.Gaps {
				got = append(got, gapOf(gap.Cause, gap.Subject))
			}
			slices.Sort(got)
			if diff := cmp.Diff(slices.Sorted(slices.Values(c.want)), slices.Compact(got)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestExposedServices(t *testing.T) {
	service := func(metadata, spec string) string {
		return object("v1", "Service", "shop/in"+metadata,
			"spec: {selector: {app: web}, ports: [{port: 443, targetPort: web}], "+spec+"}")
	}
	const to = " > shop/web 8080/TCP "
	runSourceCases(t, app("shop/web"), map[string]sourceCase{
		"inside only":  {service("", ""), nil},
		"node port":    {service("", "type: NodePort"), []string{"anyone" + to + "NodePort shop/in"}},
		"external IPs": {service("", "externalIPs: [192.0.2.1]"), []string{"anyone" + to + "ExternalIP shop/in"}},
		"no ranges":    {service("", "type: LoadBalancer"), []string{"anyone" + to + "LoadBalancer shop/in"}},
		"every address": {
			service("", "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24, 0.0.0.0/0]"),
			[]string{"anyone" + to + "LoadBalancer shop/in"},
		},
		"ranges in the annotation": {
			service(", annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 'x, 192.0.2.9/24'}",
				"type: LoadBalancer"),
			[]string{
				"192.0.2.0/24" + to + "LoadBalancer shop/in", gapOf(gapSourceRange, "LoadBalancer shop/in"),
				gapOf(gapNodeAddress, "LoadBalancer shop/in"),
			},
		},
		"ranges that the pods see": {
			service("", "type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24], externalTrafficPolicy: Local"),
			[]string{"192.0.2.0/24" + to + "LoadBalancer shop/in"},
		},
		"no pods": {
			object("v1", "Service", "shop/in", "spec: {type: NodePort, ports: [{port: 80}]}"),
			[]string{gapOf(gapNoPods, "NodePort shop/in")},
		},
	})
}

func TestWebhooks(t *testing.T) {
	const (
		service = "service: {namespace: shop, name: web, port: 80}"
		need    = "the API server > shop/web 8080/TCP %s Service web on port 80, the backend of %s"
	)
	runSourceCases(t, app("shop/web"), map[string]sourceCase{
		"admission": {
			object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "/m",
				"webhooks: [{clientConfig: {url: 'https://a.example'}}, {clientConfig: {"+service+"}}]"),
			[]string{fmt.Sprintf(need, KindWebhook, "MutatingWebhookConfiguration m")},
		},
		"conversion": {
			object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "/as.a.example",
				"spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {"+service+"}}}}"),
			[]string{fmt.Sprintf(need, KindWebhook, "CustomResourceDefinition as.a.example")},
		},
		"aggregated": {
			object("apiregistration.k8s.io/v1", "APIService", "/v1.a", "spec: {"+service+"}"),
			[]string{fmt.Sprintf(need, KindAPIService, "APIService v1.a")},
		},
		"the default port": {
			object("apiregistration.k8s.io/v1", "APIService", "/v1.a", "spec: {service: {namespace: shop, name: web}}"),
			[]string{gapOf(gapNoPort, "APIService Service web on port 443, the backend of APIService v1.a")},
		},
	})
}

func TestNetworkPolicies(t *testing.T) {
	policy := func(spec string) string {
		return object("networking.k8s.io/v1", "NetworkPolicy", "shop/p", "spec: {"+spec+"}")
	}
	toWeb := func(peer, ports string) string {
		return policy("podSelector: {matchLabels: {app: web}}, ingress: [{from: [{" + peer + "}], ports: [" + ports + "]}]")
	}
	const operator = "namespaceSelector: {}, podSelector: {matchLabels: {app: operator}}"
	var operators string
	for i := range widestPeer {
		operators += app(fmt.Sprintf("ops-%d/operator", i))
	}
	need := []string{"ops/operator > shop/web 8080/TCP NetworkPolicy shop/p"}
	runSourceCases(t, app("shop/web")+program("shop/batch", "app: batch", "")+app("ops/operator"), map[string]sourceCase{
		"a named port": {toWeb(operator, "{port: web}"), need},
		"expressions": {toWeb("namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ops}}, "+
			"podSelector: {matchExpressions: [{key: app, operator: Exists}]}", "{port: 8080}"), need},
		"all pods, of which one listens": {
			policy("podSelector: {}, ingress: [{from: [{" + operator + "}], ports: [{port: 8080}]}]"), need,
		},
		"egress": {
			policy("podSelector: {matchLabels: {app: batch}}, " +
				"egress: [{to: [{" + operator + "}], ports: [{port: 53, protocol: UDP}]}]"),
			[]string{"shop/batch > ops/operator 53/UDP NetworkPolicy shop/p"},
		},
		"a direction that is not in force": {
			policy("podSelector: {}, policyTypes: [Ingress], egress: [{to: [{" + operator + "}], ports: [{port: 53}]}]"), nil,
		},
		"its own namespace": {toWeb("podSelector: {matchLabels: {app: operator}}", "{port: 8080}"), nil},
		"no port":           {toWeb(operator, "{protocol: TCP}"), nil},
		"no pods named":     {toWeb("namespaceSelector: {}, podSelector: {}", "{port: 8080}"), nil},
		"pods ruled out": {
			toWeb("podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [a]}]}", "{port: 8080}"), nil,
		},
		"hedgerow's": {strings.Replace(toWeb(operator, "{port: 80}"), "name: p", "name: hedgerow-connections", 1), nil},
		"a range":    {toWeb(operator, "{port: 80, endPort: 90}"), []string{gapOf(gapPortRange, "NetworkPolicy shop/p")}},
		"too wide":   {toWeb(operator, "{port: 80}") + operators, []string{gapOf(gapWidePeer, "NetworkPolicy shop/p")}},
	})
}

func TestAnUnreadableObjectIsAGap(t *testing.T) {
	gaps := gatherFrom(t, "-", object("networking.k8s.io/v1", "Ingress", "shop/in", "spec: {rules: 7}")).Gaps
	if len(gaps) != 1 || gaps[0].Cause != gapUnreadable || !strings.HasPrefix(gaps[0].Subject, "Ingress shop/in (") {
		t.Errorf("got %+v", gaps)
	}
}

func TestTheCompanysManifests(t *testing.T) {
	shared := os.Getenv("HEDGEROW_SHARED")
	if shared == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with company/cluster")
	}
	path := filepath.Join(shared, "company", "cluster")
	found := gatherFrom(t, path, "")
	var got []string
	for _, n := range found.Needs {
		got = append(got, connectionOf(n))
		if strings.HasPrefix(n.From.Namespace, "shop-") && n.From.Namespace != n.To.Namespace {
			t.Errorf("a shop calls only itself, but got %s from %v", connectionOf(n), n.Evidence)
		}
	}
	// These are the lines of needed.txt that manifests can show, with workloads and the ports at their pods.
	for _, want := range []string{
		"ingress-nginx/ingress-nginx-controller > shop-prod/frontend 8080",
		"ingress-nginx/ingress-nginx-controller > voting/vote 80",
		"ingress-nginx/ingress-nginx-controller > voting/result 80",
		"ingress-nginx/ingress-nginx-controller > webapp/frontend 9898",
		"anyone > shop-prod/frontend 8080",
		"istio-system/istio-ingressgateway > bookinfo/productpage-v1 9080",
		"strimzi/strimzi-cluster-operator > kafka/my-cluster-broker 9091",
		"monitoring/prometheus-k8s > kafka/my-cluster-broker 9404",
		"monitoring/prometheus-k8s > cache/redis-master 9121",
		"analytics/consumer > kafka/my-cluster-broker 9092",
		"analytics/consumer > cache/redis-master 6379",
		"analytics/nightly > 10.20.3.4 5432",
		"shop-prod/checkoutservice > shop-prod/paymentservice 50051",
	} {
		if !slices.Contains(got, want+"/TCP") {
			t.Errorf("no evidence of %s", want)
		}
	}
	again := gatherFrom(t, path, "")
	same := func(a, b *Need) bool { return a.Key() == b.Key() && slices.Equal(a.Evidence, b.Evidence) }
	if !slices.EqualFunc(found.Needs, again.Needs, same) || !slices.Equal(found.Gaps, again.Gaps) {
		t.Error("two runs differ")
	}
}

// BenchmarkGather has in each namespace what could cost a pass over all the others.
func BenchmarkGather(b *testing.B) {
	for _, namespaces := range []int{1000, 10000} {
		b.Run(fmt.Sprint(namespaces), func(b *testing.B) {
			var text strings.Builder
			text.WriteString(app("ops/operator") + program("ops/metrics", "", "image: prometheus"))
			for i := range namespaces {
				id := fmt.Sprintf("ns-%d/web", i)
				text.WriteString(app(id) + object("networking.k8s.io/v1", "NetworkPolicy", id, fmt.Sprintf(
					`spec: {podSelector: {}, ingress: [{ports: [{port: 8080}], from: [
					  {namespaceSelector: {}, podSelector: {matchLabels: {app: operator}}},
					  {namespaceSelector: {}, podSelector: {matchLabels: {app: web}}},
					  {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ns-%d}},
					   podSelector: {matchLabels: {app: web}}}]}]}`, i+1)))
				text.WriteString(object("monitoring.coreos.com/v1", "ServiceMonitor", id,
					"spec: {namespaceSelector: {any: true}, selector: {matchLabels: {app: web}}, endpoints: [{port: http}]}"))
			}
			inv, workloads := readManifests(b, "-", strings.ReplaceAll(text.String(), "\t", " "))
			for b.Loop() {
				if found := Gather(inv, workloads); len(found.Needs) != 3*namespaces-1 {
					b.Fatal(len(found.Needs))
				}
			}
		})
	}
}
