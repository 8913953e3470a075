package platforms

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

// fixture is a file in testdata/platforms.
type fixture struct {
	// The platform's objects. A CRD or a DaemonSet is given by its name alone, and others as manifests.
	CRDs       []string `json:"crds"`
	DaemonSets []string `json:"daemonSets"`
	Manifests  string   `json:"manifests"`
	// NoKubeDNS leaves out the Service kube-dns.
	NoKubeDNS bool `json:"noKubeDNS"`
	// Endpoint is that of the Service kubernetes.
	Endpoint end `json:"endpoint"`
	// ResolvConf is the file that the kubelet gives to pods.
	ResolvConf string `json:"resolvConf"`

	// Plugins names the models that judge. The ends below are as they see them.
	Plugins       []string `json:"plugins"`
	DNS           []end    `json:"dns"`
	APIServer     []end    `json:"apiServer"` // Left out, it is Endpoint.
	Identity      []end    `json:"identity"`
	WebhookCaller end      `json:"webhookCaller"`

	// Platform is what `status` must name.
	Platform []string `json:"platform"`
	// CallerUnnamed says that no policy can name WebhookCaller, so `plan` must advise another rule.
	CallerUnnamed bool `json:"callerUnnamed"`
	// FailedInRelease lists the checks that commit 3409cc7 fails.
	FailedInRelease []string `json:"failedInRelease"`
}

func load(t *testing.T, name string) (f fixture) {
	t.Helper()
	harness.Must(t, yaml.UnmarshalStrict([]byte(harness.ReadFile(t, "testdata", "platforms", name+".yaml")), &f))
	if f.APIServer == nil {
		f.APIServer = []end{f.Endpoint}
	}
	return f
}

func eachFixture(t *testing.T, test func(*testing.T, fixture)) {
	files, err := os.ReadDir(filepath.Join("testdata", "platforms"))
	harness.Must(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		t.Run(name, func(t *testing.T) { test(t, load(t, name)) })
	}
}

// objects gives all of the platform's objects.
func (f fixture) objects(t *testing.T) string {
	t.Helper()
	var text string
	for _, name := range f.CRDs {
		text += crd(t, name)
	}
	text += "\n---\n" + f.Manifests + daemonSets(f.DaemonSets...) + fmt.Sprintf(`
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: kubernetes, namespace: default, labels: {kubernetes.io/service-name: kubernetes}}
addressType: IPv4
endpoints: [{addresses: [%s]}]
ports: [{name: https, port: %s}]
`, f.Endpoint.IP, f.Endpoint.Ports[0])
	if !f.NoKubeDNS {
		text += `
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  clusterIP: 10.96.0.10
  selector: {k8s-app: kube-dns}
  ports: [{name: dns, port: 53, protocol: UDP}, {name: dns-tcp, port: 53}]
`
	}
	return text
}

// crd gives the stand-in from test/testdata, or else an empty definition, which will do for a sign.
func crd(t *testing.T, name string) string {
	t.Helper()
	plural, group, _ := strings.Cut(name, ".")
	if text, err := os.ReadFile(filepath.Join("..", "testdata", "crds", group+"_"+plural+".yaml")); !os.IsNotExist(err) {
		harness.Must(t, err)
		return "\n---\n" + string(text)
	}
	return fmt.Sprintf(`
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec:
  group: %s
  names: {plural: %[3]s, kind: Kind%[3]s}
  scope: Cluster
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, name, group, plural)
}

// daemonSets gives a DaemonSet for each namespace/name.
func daemonSets(names ...string) (text string) {
	for _, name := range names {
		namespace, name, _ := strings.Cut(name, "/")
		text += fmt.Sprintf(`
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: %s, name: %s}
spec:
  selector: {matchLabels: {k8s-app: %[2]s}}
  template: {metadata: {labels: {k8s-app: %[2]s}}, spec: {containers: [{name: agent, image: example.invalid/agent}]}}
`, namespace, name)
	}
	return text
}

// namespace gives a Namespace with these labels, written as in YAML.
func namespace(name, labels string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}\n", name, labels)
}

var shop = namespace("shop", "hedgerow.dev/tenant: acme")

// needs is what the platform asks of any pod's egress, and what must stay shut all the same.
func (f fixture) needs(from end) []flow {
	flows := slices.Concat(
		open("DNS", from, f.DNS...),
		open("API server", from, f.APIServer...),
		open("identity", from, f.Identity...),
		open("internet", from, internet.on("443", "8443")),
		shut("egress wall", from, stranger.on("53", "80", "443"), database.on("53", "443", "6443"), node.on("10250")),
	)
	if !slices.ContainsFunc(f.Identity, func(e end) bool { return e.IP == metadata.IP }) {
		flows = append(flows, shut("metadata", from, metadata.on("80"))...)
	}
	return flows
}

// flows is all that must hold among the namespaces of testdata/tenants.yaml.
func (f fixture) flows() []flow {
	webhook, reporter := pod("hooks", "webhook"), pod("reports", "web")
	flows := slices.Concat(
		f.needs(web), f.needs(pod("bus", "kafka")), f.needs(reporter),
		open("same tenant", web, pod("bus", "web").on("80")),
		shut("ingress wall", stranger, web.on("80"), webhook.on("80")),
		shut("ingress wall", f.WebhookCaller, web.on("8443"), webhook.on("80"), pod("hooks", "web").on("8443")),
		open("webhook", f.WebhookCaller, webhook.on("8443")),
		open("any rule", reporter, database.on("5432"), stranger.on("5432")),
		open("break-glass", pod("rescue", "web"), database.on("22"), stranger.on("80"), internet.on("443")),
		open("break-glass", stranger, pod("rescue", "web").on("80")),
	)
	if !f.CallerUnnamed {
		flows = append(flows, shut("ingress wall", stranger, webhook.on("8443"))...)
	}
	for _, home := range []string{"bus", "mesh-member"} {
		broker := pod(home, "kafka")
		flows = slices.Concat(flows, open("fence", pod(home, "orders"), broker.on("9092")),
			shut("fence", stranger, broker.on("9092", "15008")), shut("fence", pod(home, "web"), broker.on("9092")))
	}
	return flows
}

// config goes with testdata/tenants.yaml.
func config(webhookRule string) string {
	return `
version: 1
tenants:
  hooks: {network: {ingress: [` + webhookRule + `]}}
  reports: {network: {egress: [{any: true, ports: [5432]}]}}
meshes:
  main: {namespace: default, mode: ambient}
messaging:
  events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka, clients: [{podSelector: app=orders}]}]}
`
}

type plan struct {
	Warnings []struct{ Reason, Message string }
	Objects  []struct {
		Kind, Name string
		After      map[string]any
	}
}

// webhookAdvice returns the rule that `plan` advises before the webhook's namespace is labelled, if it advises one.
func webhookAdvice(t *testing.T) string {
	t.Helper()
	for _, warning := range hedgerow[plan](t, 1, "plan", "hooks", "--label", "hooks:hedgerow.dev/tenant=hooks").Warnings {
		if warning.Reason == "BackendCutOff" {
			rule := regexp.MustCompile(`\{.*\}`).FindString(warning.Message)
			if rule == "" {
				t.Fatalf("there is no rule in %q", warning.Message)
			}
			return rule
		}
	}
	return ""
}

func TestFixtures(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		until := time.Now().Add(time.Hour).Format(time.RFC3339)
		apply(t, f.objects(t)+strings.Replace(harness.ReadFile(t, "testdata", "tenants.yaml"), "IN_AN_HOUR", until, 1))
		setConfig(t, config("{apiServer: true, to: app=webhook, ports: [8443]}"))
		advice := webhookAdvice(t)
		if advice != "" {
			setConfig(t, config(advice))
		}
		apply(t, namespace("hooks", "hedgerow.dev/tenant: hooks"))
		if *released == "" {
			startDaemon(t, "--resolv-conf", tempFile(t, f.ResolvConf))
		} else {
			startDaemon(t)
		}

		named := converge(t).Platform.Names
		failed := f.judge(t, liveNetwork(t), f.flows())
		if (advice != "") != f.CallerUnnamed {
			failed.add("plan", "its advice is %q, and callerUnnamed is %t", advice, f.CallerUnnamed)
		}
		if !slices.Equal(slices.Sorted(slices.Values(named)), f.Platform) {
			failed.add("status", "it names %q, want %q", named, f.Platform)
		}
		if *released == "" {
			harness.Must(t, failed.err())
		} else if !slices.Equal(failed.checks(), f.FailedInRelease) {
			t.Errorf("failedInRelease is %q, want %q\n%v", f.FailedInRelease, failed.checks(), failed.err())
		}
	})
}

func TestPlanTakesSignsFromFiles(t *testing.T) {
	eachFixture(t, func(t *testing.T, f fixture) {
		files := tempFile(t, f.objects(t)+shop+configMap("hedgerow-config", "version: 1")+`
---
apiVersion: v1
kind: Service
metadata: {name: kubernetes, namespace: default}
spec: {clusterIP: 10.96.0.1, ports: [{port: 443}]}`)
		n := network{ciliumRules: map[string][]ciliumRule{}}
		for _, object := range hedgerow[plan](t, 1, "plan", "shop", "-f", files).Objects {
			switch object.Kind {
			case "NetworkPolicy":
				n.policies = append(n.policies, &networkingv1.NetworkPolicy{
					ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: object.Name},
					Spec:       convert[networkingv1.NetworkPolicySpec](t, object.After["spec"]),
				})
			case "CiliumNetworkPolicy":
				n.addCilium(t, "shop", object.After)
			}
		}
		if !strings.Contains(f.objects(t), "kind: Service") {
			f.DNS = nil // Only the daemon's resolv.conf names the resolver, and that is in no manifest.
		}
		harness.Must(t, f.judge(t, n, f.needs(web)).err())
	})
}
