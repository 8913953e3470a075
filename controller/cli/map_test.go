package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMapOfTheDemo(t *testing.T) {
	got := hedgerow(t, "", "map", "-f", demoManifests, "events", "billing")
	got.want(t, exitYes, `FROM              TO             PORTS
billing/invoices  events/kafka   9092/TCP
billing/invoices  internet       every port
events/kafka      events/orders  every port
events/kafka      internet       every port
events/orders     events/kafka   9092/TCP
events/orders     internet       every port

No connection on this map is allowed to: billing/invoices

Beyond this map, rules here also allow (* for some pods):
`)
	hedgerow(t, "", "map", "-f", demoManifests, "events", "billing", "-o", "mermaid").want(t, exitYes,
		`subgraph g1["events"]`, `n1("kafka<br>StatefulSet")`, `n0 -->|"9092/TCP"| n1`, "n0 -.-> n4")
	hedgerow(t, "", "map", "-f", demoManifests, "evnts").want(t, exitError, `did you mean "events"`)
}

func TestThePicturesInTheDocsAreCurrent(t *testing.T) {
	for name, args := range map[string][]string{
		"map":     {"-f", demoManifests, "events", "shop", "billing", "blog"},
		"tenants": {"-f", demoManifests, "-f", auditManifests, "--by", "tenant"},
	} {
		source, err := os.ReadFile("../../docs/" + name + ".dot")
		if err != nil {
			t.Fatal(err)
		}
		got := hedgerow(t, "", append([]string{"map", "-o", "dot"}, args...)...)
		if diff := cmp.Diff(string(source), got.stdout); diff != "" {
			t.Errorf("make docs/%s.dot and docs/%[1]s.svg again, as docs/internals/contributing.md says:\n%s", name, diff)
		}
	}
}

func TestMapNamesWhatItDoesNotDraw(t *testing.T) {
	const manifests = `{kind: Pod, apiVersion: v1, metadata: {name: a}}
--- {kind: Namespace, apiVersion: v1, metadata: {name: drawn}}
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: p}, spec: {ingress: [
  {from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.0/25]}}], ports: [{port: 22}]},
  {from: [{namespaceSelector: {matchLabels: {team: x}}}], ports: [{port: http}]},
  {from: [{podSelector: {}}, {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: drawn}}}]}]}}`
	for format, phrases := range map[string][]string{
		formatText:     {"192.0.2.0/24 (except 192.0.2.0/25)  default  22/TCP    policy default/p", "namespaces team=x"},
		formatMarkdown: {"| `namespaces team=x` | `default` | `http/TCP` | `policy default/p` |"},
		formatDot:      {`in from 192.0.2.0/24 (except 192.0.2.0/25); namespaces team=x\l`, "drawn has no workload"},
		formatMermaid:  {"#59; namespaces team#61;x<br>", "namespace drawn has no workload"},
	} {
		got := hedgerow(t, manifests, "map", "-f", "-", "default", "drawn", "-o", format)
		if got.want(t, exitYes, phrases...); strings.Count(got.stdout, "namespace drawn") != 1 {
			t.Errorf("%s names a rule that stays on the map:\n%s", format, got.stdout)
		}
	}
}

func TestMapMarksWhatOnlySomePodsMayDo(t *testing.T) {
	hedgerow(t, "", "map", "-f", "testdata/reach.yaml", "app").want(t, exitYes,
		"5432/TCP (some pods)", "app/cronjob/agent", "host's network: app/daemonset/agent")
}

func TestMapJSONIsAsDocumented(t *testing.T) {
	got := hedgerow(t, `{kind: Pod, apiVersion: v1, metadata: {name: a}}
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: p},
  spec: {egress: [{to: [{namespaceSelector: {}}], ports: [{port: 80, endPort: 90}]}]}}`,
		"map", "-f", "-", "--default-namespace", "default", "default", "-o", "json")
	wantJSON(t, got.stdout, `
nodes:
  - {id: default/a, kind: Pod, namespace: default, name: a}
  - {id: other namespaces, kind: Elsewhere, name: other namespaces}
  - {id: internet, kind: Internet, name: internet}
edges: [{from: default/a, to: other namespaces, ports: [{first: 80, last: 90, protocol: TCP}], partial: false}]
undrawn:
  - {namespaces: [default], direction: Egress, peers: [any namespace], ports: [{first: 80, last: 90, protocol: TCP}],
     somePods: false, origins: [{kind: NetworkPolicy, name: default/p}]}
caveats: []
notes: []`)
}

func TestMapKeepsNamesAsText(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a\"]\\N&lt;<b>\n\u001b#"}}`
	for format, want := range map[string]string{
		"text":     `default/a"]\N&lt;<b>\n\x1b#`,
		"json":     `"a\"]\\N&lt;<b>\n\u001b#"`,
		"markdown": "`default/a\"]\\N&lt;\\x3cb>\\n\\x1b#`",
		"dot":      `[label="a\"]\\N&amp;lt;<b>\\n\\x1b#\nPod"]`,
		"mermaid":  `("a#34;#93;#92;N#38;lt#59;#60;b#62;#92;n#92;x1b#35;<br>Pod")`,
	} {
		got := hedgerow(t, pod, "map", "-f", "-", "default", "-o", format)
		if got.want(t, exitYes, want); strings.Contains(got.stdout, "\x1b") {
			t.Errorf("%s has a raw escape character", format)
		}
	}
}
