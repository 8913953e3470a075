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

No connection is allowed to: billing/invoices
`)
	hedgerow(t, "", "map", "-f", demoManifests, "events", "billing", "-o", "mermaid").want(t, exitYes,
		`subgraph g1["events"]`, `n1("kafka<br>StatefulSet")`, `n0 -->|"9092/TCP"| n1`, "n0 -.-> n4")
	hedgerow(t, "", "map", "-f", demoManifests, "evnts").want(t, exitError, `did you mean "events"`)
}

func TestTheReadmesPictureIsCurrent(t *testing.T) {
	source, err := os.ReadFile("../../docs/map.dot")
	if err != nil {
		t.Fatal(err)
	}
	got := hedgerow(t, "", "map", "-f", demoManifests, "events", "shop", "billing", "blog", "-o", "dot")
	if diff := cmp.Diff(string(source), got.stdout); diff != "" {
		t.Errorf("make docs/map.dot and docs/map.svg again, as docs/internals/contributing.md says:\n%s", diff)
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
caveats: []
notes: []`)
}

func TestMapKeepsNamesAsText(t *testing.T) {
	const pod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a\"]\\N&lt;<b>\n\u001b#"}}`
	for format, want := range map[string]string{
		"text":    `default/a"]\N&lt;<b>\n\x1b#`,
		"json":    `"a\"]\\N&lt;<b>\n\u001b#"`,
		"dot":     `[label="a\"]\\N&amp;lt;<b>\\n\\x1b#\nPod"]`,
		"mermaid": `("a#34;#93;#92;N#38;lt#59;#60;b#62;#92;n#92;x1b#35;<br>Pod")`,
	} {
		got := hedgerow(t, pod, "map", "-f", "-", "default", "-o", format)
		if got.want(t, exitYes, want); strings.Contains(got.stdout, "\x1b") {
			t.Errorf("%s has a raw escape character", format)
		}
	}
}
