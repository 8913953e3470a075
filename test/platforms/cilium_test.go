package platforms

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

const ciliumPolicy = "hedgerow-tenant"

const ciliumConfig = `
version: 1
tenants:
  acme: {network: {ingress: [{apiServer: true}]}}
  sealed: {network: {apiServer: false, cloudIdentity: false}}
  inbound:
    network:
      isolate: ingress
      ingress: [{apiServer: true, to: app=webhook, ports: [8443, 9000-9100, 9/SCTP, https]}]
messaging:
  events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}
connections:
  allow:
    - {from: {tenant: sealed, podSelector: app=operator}, to: {apiServer: true}}
    - {from: {tenant: sealed, podSelector: app=web}, to: {domains: [api.example.com, "*.example.org"]}, ports: 443}
`

// wantDomains is what that entry must come to, as the API server stores it.
const wantDomains = `
- endpointSelector: {matchLabels: {app: web}}
  enableDefaultDeny: {ingress: false, egress: false}
  egress:
    - toEndpoints:
        - matchLabels: {k8s-app: kube-dns}
          matchExpressions: [{key: "k8s:io.kubernetes.pod.namespace", operator: In, values: [kube-system]}]
      toPorts:
        - ports: [{port: "53", protocol: TCP}, {port: "53", protocol: UDP}]
          rules: {dns: [{matchPattern: "*"}]}
    - toFQDNs: [{matchPattern: "*.example.org"}, {matchName: api.example.com}]
      toPorts: [{ports: [{port: "443", protocol: TCP}]}]
`

// The steps share one CRD, since the API server delays writes to a new one. With $HEDGEROW_SHARED it is upstream's.
func TestCiliumNetworkPolicy(t *testing.T) {
	t.Cleanup(func() { reinstall(t) })
	f := load(t, "cilium")
	if shared := os.Getenv("HEDGEROW_SHARED"); shared != "" {
		f.CRDs, f.Manifests = nil, harness.ReadFile(t, shared, "crds", "cilium.io_ciliumnetworkpolicies.yaml")
	}
	// Cilium takes the Pod Identity agent for the host.
	f.DaemonSets = append(f.DaemonSets, "kube-system/eks-pod-identity-agent")
	f.Identity = []end{{IP: podIdentity.IP, Entities: []string{"host"}, Ports: podIdentity.Ports}}
	apply(t, f.objects(t)+shop+namespace("bus", "hedgerow.dev/tenant: acme, hedgerow.dev/messaging: events")+
		namespace("sealed", "hedgerow.dev/tenant: sealed")+namespace("inbound", "hedgerow.dev/tenant: inbound")+
		namespace("lab", "hedgerow.dev/tenant: acme, hedgerow.dev/notebooks: 'true'"))
	setConfig(t, ciliumConfig)
	daemon := startDaemon(t)
	policies, caller := cluster.Dynamic.Resource(ciliumPolicies), f.WebhookCaller
	broker, notebook, sealed := pod("bus", "kafka"), pod("lab", "lab"), pod("sealed", "web")
	notebook.Labels["notebook-name"] = "lab"
	flows := slices.Concat(
		f.needs(web), f.needs(broker), f.needs(notebook), shut("egress wall", web, f.Identity[0].on("22", "10250")),
		open("DNS", sealed, f.DNS...), shut("switched off", sealed, f.Endpoint, f.Identity[0]),
		open("a connection", pod("sealed", "operator"), f.Endpoint),
		open("no egress wall", pod("inbound", "web"), database.on("5432"), stranger.on("80"), node.on("10250")),
		open("webhook", caller, web.on("8443"), pod("bus", "web").on("8443"), pod("inbound", "webhook").on("8443", "9050")),
		shut("ingress wall", caller, pod("inbound", "web").on("8443"), pod("inbound", "webhook").on("80"), sealed.on("80")),
		shut("fence", caller, broker.on("9092", "8443"), notebook.on("8888")),
	)

	t.Log("It opens what the walls meant to, and no protected pod.")
	converge(t)
	f.want(t, flows)

	t.Log("Host names have a policy of their own.")
	domains, err := policies.Namespace("sealed").Get(harness.Context(t), "hedgerow-connections", metav1.GetOptions{})
	harness.Must(t, err)
	var want any
	harness.Must(t, yaml.Unmarshal([]byte(wantDomains), &want))
	if diff := cmp.Diff(want, domains.Object["specs"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	t.Log("It is repaired.")
	for _, patch := range []string{
		`{"spec": {"egress": [{"toEntities": ["all"]}]}}`,
		`{"specs": [{"endpointSelector": {}, "ingress": [{"fromEntities": ["all"]}]}]}`,
	} {
		_, err := policies.Namespace("bus").
			Patch(harness.Context(t), ciliumPolicy, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		harness.Must(t, err)
		f.want(t, flows)
	}
	harness.Must(t, policies.Namespace("bus").Delete(harness.Context(t), ciliumPolicy, metav1.DeleteOptions{}))
	f.want(t, flows)

	t.Log("A restart and a resync write nothing.")
	harness.Must(t, daemon.WaitIdle(harness.Context(t)))
	daemon.MustStop(t)
	wantQuietResync(t)

	t.Log("It goes on opt-out.")
	daemon = startDaemon(t)
	apply(t, namespace("shop", ""))
	waitNoCiliumPolicy(t, "shop")
	daemon.MustStop(t)

	t.Log("It goes with a purge.")
	hedgerow[any](t, 0, "uninstall", "--purge")
	waitNoCiliumPolicy(t, "bus", "lab", "sealed", "inbound")
}

// Before 1.16 the CRD has no enableDefaultDeny, so the API server drops that field.
func TestOlderCiliumSettles(t *testing.T) {
	const (
		anything = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
		list     = "{type: array, items: " + anything + "}"
		rule     = "{type: object, properties: {endpointSelector: " + anything +
			", ingress: " + list + ", egress: " + list + "}}"
	)
	f := load(t, "cilium")
	f.CRDs, f.Manifests = nil, strings.Replace(crd(t, "ciliumnetworkpolicies.cilium.io"), anything,
		"{type: object, properties: {spec: "+rule+", specs: {type: array, items: "+rule+"}}}", 1)
	apply(t, f.objects(t)+shop)
	setConfig(t, ciliumConfig)
	startDaemon(t)
	converge(t)
	f.want(t, f.needs(web), open("webhook", f.WebhookCaller, web.on("8443")),
		open("same namespace", pod("shop", "cart"), web.on("80")))
}

func waitNoCiliumPolicy(t *testing.T, namespaces ...string) {
	t.Helper()
	for _, namespace := range namespaces {
		cluster.Eventually(t, func() error {
			left, err := cluster.Dynamic.Resource(ciliumPolicies).Namespace(namespace).
				List(harness.Context(t), metav1.ListOptions{})
			if err == nil && len(left.Items) > 0 {
				return fmt.Errorf("%s still has the CiliumNetworkPolicy %s", namespace, left.Items[0].GetName())
			}
			return err
		})
	}
}

// wantQuietResync runs a daemon until it has been over every namespace three times.
func wantQuietResync(t *testing.T) {
	t.Helper()
	mark := cluster.Audit.Mark()
	daemon := startDaemon(t, "--resync", "1s")
	want := float64(3 * len(liveNetwork(t).namespaces))
	cluster.Eventually(t, func() error {
		metrics, err := daemon.Metrics(harness.Context(t))
		if got := metrics.Sum("hedgerow_reconcile_duration_seconds_count"); err == nil && got < want {
			return fmt.Errorf("%v reconciles, want %v", got, want)
		}
		return err
	})
	daemon.MustStop(t)
	requests := cluster.RequestsSince(t, mark)
	if writes := requests.Writes().Where(func(r harness.Request) bool {
		return r.Namespace != harness.Namespace || r.Resource != "events"
	}); len(writes) > 0 {
		t.Fatalf("the daemon wrote:\n%s", writes)
	}
}

// reinstall gives the other tests back what `uninstall` removed.
func reinstall(t *testing.T) {
	t.Helper()
	_, err := cluster.Kubectl(harness.Context(t), "apply", "-k", filepath.Join(cluster.Root, "manifests"))
	harness.Must(t, err)
	cluster.DaemonKubeconfig, err = cluster.KubeconfigFor(harness.Context(t), harness.Namespace, harness.ServiceAccount)
	harness.Must(t, err)
	cluster.WaitRight(t, authorizationv1.ResourceAttributes{Verb: "list", Resource: "namespaces"}, true)
}
