package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

const demoManifests = "../../manifests/examples/demo"

func TestReachResolvesEndsAndPorts(t *testing.T) {
	for line, want := range map[string]struct {
		code    int
		phrases []string
	}{
		"app/api-aaa-1 app/db -p 5432":           {exitYes, []string{"StatefulSet app/db", "app/db, spec.ingress[1]"}},
		"app/api-aaa-1 app/db -p 15432":          {exitYes, []string{"Service app/db", "5432/TCP at the pod"}},
		"app/api-aaa-1 app/db -p main":           {exitYes, []string{"Service app/db", "5432/TCP at the pod"}},
		"app/api-aaa-1 app/sts/db -p sql":        {exitYes, []string{"StatefulSet app/db", "5432/TCP at the pod"}},
		"10.244.0.5 10.96.0.20 -p 15432":         {exitYes, []string{"Pod app/api-aaa-1 may reach Service app/db"}},
		"fd00::5 app/db -p 5432":                 {exitYes, []string{"Pod app/api-aaa-1"}},
		"192.168.1.1 app/db -p 9187":             {exitYes, []string{"spec.ingress[0]", "not a pod address"}},
		"app/ds/agent app/api -p 1":              {exitYes, []string{"caveat: on the host's network: app/agent"}},
		"app/db app/db -p 5432":                  {exitNo, []string{"ingress  refused in app: no rule of db"}},
		"app/api-aaa-1 app/db -p admin":          {exitNo, []string{"9901/TCP", "add a NetworkPolicy"}},
		"app/api-aaa-1 app/db -p 5432/udp":       {exitNo, []string{"5432/UDP"}},
		"10.244.0.7 app/db -p 5432":              {exitNo, []string{"Refused: 10.244.0.7"}},
		"app/api app/db -p 5432":                 {exitNo, []string{"Refused in part", "From api-aaa-1", "From api-bbb-1"}},
		"app/ app/db -p 9187":                    {exitNo, []string{"with no labels", "an ipBlock or a network at"}},
		"app/api-aaa-1 app/app=db -p 5432":       {exitNo, []string{"an imagined pod has no port names"}},
		"app/app=db app/app=db -p 1":             {exitNo, nil},
		"app/app=api,track=stable app/db":        {exitError, []string{"add --port"}},
		"app/track=stable,app=api app/db -p sql": {exitYes, []string{"a pod in app with app=api,track=stable"}},
		"app/agent app/db -p 1":                  {exitError, []string{"CronJob and a DaemonSet", "app/cronjob/agent"}},
		"app/apo app/db -p 1":                    {exitError, []string{`"apo" (did you mean "api"?)`}},
		"apq/api app/db -p 1":                    {exitError, []string{`"apq" is not in the files (did you mean "app"?)`}},
		"app/orphan app/db -p 1":                 {exitError, []string{"is a Service, which makes no connections"}},
		"app/api app/orphan -p 80":               {exitError, []string{"selects no pod"}},
		"app/api app/svc/db -p 80":               {exitError, []string{"no port 80/TCP", "15432/TCP"}},
		"app/api app/db -p http":                 {exitError, []string{`a port named "http"`}},
		"app/api app/db -p 70000":                {exitError, []string{"1 to 65535"}},
		"api 10.0.0.0/8 -p 1":                    {exitError, []string{`"api" is not a valid`, `"10.0.0.0/8" is not a`}},
		"app/a=b,c app/db -p 1":                  {exitError, []string{"KEY=VALUE"}},
		"203.0.113.1 203.0.113.2 -p 1":           {exitError, []string{"name a pod at one end"}},
		"app/api app/db -p 1 --context one":      {exitError, []string{"-f reads files instead of a cluster"}},
		"app/api app/db -p 1 -f no-such":         {exitError, []string{"no-such", "that you can read"}},
	} {
		t.Run(line, func(t *testing.T) {
			hedgerow(t, "", strings.Fields("reach -f testdata/reach.yaml "+line)...).want(t, want.code, want.phrases...)
		})
	}
}

func TestReachJSONIsAsDocumented(t *testing.T) {
	got := hedgerow(t, "", strings.Fields("reach -f testdata/reach.yaml app/api-aaa-1 app/db -p main -o json")...)
	wantJSON(t, got.stdout, `
allowed: true
from: {kind: Pod, namespace: app, name: api-aaa-1}
to: {kind: Service, namespace: app, name: db}
port: main
paths:
  - fromPods: [api-aaa-1]
    toPods: []
    port: {number: 5432, protocol: TCP}
    allowed: true
    egress: {allowed: true, isolatedBy: []}
    ingress: {allowed: true, isolatedBy: [db], policy: db, rule: 1}
remedies: []
caveats: []
notes: []`)
}

func wantJSON(t *testing.T, text, wantYAML string) {
	t.Helper()
	var got, want any
	if err := json.Unmarshal([]byte(text), &got); err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(wantYAML), &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReachNamesPoliciesThatItDoesNotJudge(t *testing.T) {
	const others = `
{apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: near, namespace: app}}
--- {apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy, metadata: {name: far, namespace: other}}
--- {apiVersion: projectcalico.org/v3, kind: NetworkPolicy, metadata: {name: db, namespace: app}, spec: {order: 1}}
--- {apiVersion: security.istio.io/v1, kind: AuthorizationPolicy, metadata: {name: root, namespace: istio-system}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: app, labels: {istio.io/dataplane-mode: ambient}}}`
	got := hedgerow(t, others, strings.Fields("reach -f testdata/reach.yaml -f - app/api-aaa-1 app/db -p sql")...)
	got.want(t, exitYes, "CiliumNetworkPolicy app/near may", "Calico NetworkPolicy app/db",
		"AuthorizationPolicy istio-system/root", "ambient mode")
}

func TestReachSaysWhatItAssumedOfFiles(t *testing.T) {
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {hedgerow.dev/tenant: t%s}}}\n---\n"
	const served = `{apiVersion: v1, kind: LimitRange, metadata: {name: hedgerow-tenant, namespace: a,
  labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: tenant}}}`
	ask := func(input string) outcome { return hedgerow(t, input, "reach", "-f", "-", "a/", "10.0.0.1", "-p", "1") }
	labelled := fmt.Sprintf(namespace, "")

	ask(labelled).want(t, exitNo, "policies for a,", "built-in config", "no DNS Service", "no address of the API server")
	ask(labelled+served).want(t, exitYes, "a is judged by its policies in the files")
	ask(fmt.Sprintf(namespace, ", hedgerow.dev/profile: huge")).want(t, exitYes, "UnknownProfile")
	ask(labelled+"version: 1\nprofiles: {default: {network: {isolate: ingress}}}").want(t, exitYes)
	ask(labelled+"version: 1\ntenats: {}").want(t, exitError, "<stdin>:4:", "tenants")
	ask(labelled+"version: 1\n---\nversion: 1\ntenants: {}").want(t, exitError, "contain different configs")
	ask("version: 1\ntenants: {t: {namespaces: [a]}}").want(t, exitNo, "hedgerow-tenant-egress")
	ask(labelled+`kind: ConfigMap
apiVersion: v1
metadata: {name: hedgerow-config, namespace: ops}
data:
  config.yaml: |
    version: 2
`).want(t, exitError, "<stdin>:8: version")
}

func TestCompletionOffersNoNameThatAShellWouldExpand(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pods.yaml")
	const pod = "---\n{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: %q}}\n"
	if err := os.WriteFile(file, fmt.Appendf(nil, pod+pod, "web$(echo x)", "web"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := hedgerow(t, "", "__complete", "reach", "-f", file, "shop/").stdout; got != "shop/web\n:4\n" {
		t.Errorf("the offers are %q, want shop/web alone", got)
	}
}

func TestCompletionOffersNamespacesAndNames(t *testing.T) {
	complete := func(args ...string) outcome {
		return hedgerow(t, "", append([]string{"__complete", args[0], "-f", demoManifests}, args[1:]...)...)
	}
	complete("reach", "b").want(t, exitYes, "billing/\nblog/\n:6")
	complete("reach", "shop/web", "events/").want(t, exitYes, "events/kafka\nevents/orders\n:4")
	complete("map", "-o", "").want(t, exitYes, "dot\nmermaid")
	if got := complete("map", "blog", "b").stdout; got != "billing\n:4\n" {
		t.Errorf("map offers %q", got)
	}
}

func TestProgressSaysWhatIsGoingOn(t *testing.T) {
	reader, writer := io.Pipe()
	set, stop := startProgress(newPrinter(writer), "reading", time.Millisecond)
	defer stop()
	defer reader.Close()
	for _, want := range []string{"reading...", "judging..."} {
		for got := ""; got != want; {
			if _, err := fmt.Fscanln(reader, &got); err != nil {
				t.Fatal(err)
			}
		}
		set("judging")
	}
}
