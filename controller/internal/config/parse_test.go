package config

import (
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	sigsyaml "sigs.k8s.io/yaml"
)

func utf16LE(text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		b = binary.LittleEndian.AppendUint16(b, unit)
	}
	return string(b)
}

func TestSavedFormsMeanTheSame(t *testing.T) {
	text := readFile(t, "testdata/full.yaml")
	asJSON, err := sigsyaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, form := range map[string]string{
		"BOM":         "\ufeff" + text,
		"CRLF":        strings.ReplaceAll(text, "\n", "\r\n"),
		"UTF-16":      utf16LE(text),
		"UTF-16 CRLF": utf16LE(strings.ReplaceAll(text, "\n", "\r\n")),
		"markers":     "---\n" + text + "---\n# the end\n",
		"no newline":  strings.TrimSpace(text),
		"JSON":        string(asJSON),
		"tabbed JSON": strings.ReplaceAll(string(asJSON), `{"`, "{\n\t\""),
	} {
		t.Run(name, func(t *testing.T) {
			if d := diff(mustParse(t, text), mustParse(t, form)); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestSpellingsMeanTheSame(t *testing.T) {
	const rule = "tenants: {a: {network: {egress: [{%s}]}}}"
	for _, tc := range []struct {
		template  string
		spellings []string
	}{
		{"%s", []string{"", "cluster:\nprofiles:\ntenants:\nmeshes:\nmessaging:\nnotebooks:", "tenants: {}"}},
		{"tenants: {a: {%s}}", []string{"namespaces: [x]", "namespaces: x", "namespaces: [x, x]"}},
		{"tenants: {a: {network: {internet: %s}}}", []string{"false", `"false"`, "False", "no", "off"}},
		{"tenants: {a: {quota: {cpu: %s}}}", []string{"1", `"1"`, "1000m", "1.0", "0.9999"}},
		{"tenants: {a: {quota: {memory: %s}}}", []string{"1536Mi", "1.5Gi"}},
		{"tenants: {a: {containerDefaults: %s}}", []string{"none", "{limits: none, requests: none}"}},
		{"tenants: {a: {access: %s}}", []string{
			"{clusterRole: edit, users: [a, b]}", "[{clusterRole: edit, users: b}, {clusterRole: edit, users: [b, a]}]",
		}},
		{"tenants: %s", []string{
			"{a: {quota: {pods: 1, secrets: 2}}, b: {quota: {pods: 3, secrets: 2}}}",
			"{a: {quota: &q {pods: 1, secrets: &two 2}}, b: {quota: {pods: 3, secrets: *two}}}",
			"{a: {quota: &q {pods: 1, secrets: 2}}, b: {quota: {<<: *q, pods: 3}}}",
			"{a: {quota: &q {pods: 1, secrets: 2}}, b: {quota: {<<: [{pods: 3}, *q]}}}",
		}},
		{rule, []string{"cidrs: 10.0.0.1", "cidrs: [10.0.0.1/32]"}},
		{rule, []string{`cidrs: "fd00::1"`, `cidrs: "FD00:0::1/128"`}},
		{rule, []string{"any: true, ports: 80", `any: true, ports: ["80"]`, "any: true, ports: 80-80/tcp"}},
		{rule, []string{"any: true, ports: 1-9/UDP", "any: true, ports: 1 - 9 / udp"}},
		{rule, []string{"namespace: x", "namespaceSelector: kubernetes.io/metadata.name=x"}},
		{rule, []string{
			`podSelector: "a=1,b=true"`, `podSelector: "b == true, a in (1)"`, "podSelector: {a: 1, b: true}",
			"podSelector: {matchLabels: {a: 1}, matchExpressions: {key: b, operator: in, values: true}}",
		}},
		{"meshes: {m: {namespace: n, %s}}", []string{
			"", "mode: Sidecar, enabled: true, networkMode: auto, memberTraffic: all",
			"templates: hedgerow.dev/mesh-template=m, namespaceLabels: {}",
		}},
		{"meshes: {m: {namespace: n, kiali: %s}}", []string{"kiali", "n/kiali"}},
		{"notebooks: {%s}", []string{"", "preset: kubeflow, port: '8888', proxyPort: 0",
			"from: {namespace: [kubeflow, istio-system]}"}},
		{"notebooks: {preset: odh, %s}", []string{"", "port: 8888, proxyPort: 8443, from: {namespace: opendatahub}"}},
		{"cluster: {dns: {cidrs: 10.0.0.1, %s}}", []string{"", "ports: [53, 53/UDP]"}},
		{"cluster: {apiServer: {cidrs: 10.0.0.1, %s}}", []string{"", "ports: [443, 6443]"}},
	} {
		want := mustParse(t, "version: 1\n"+fmt.Sprintf(tc.template, tc.spellings[0]))
		for _, spelling := range tc.spellings[1:] {
			text := fmt.Sprintf(tc.template, spelling)
			t.Run(text, func(t *testing.T) {
				got := mustParse(t, "version: '1'\n"+text)
				if d := diff(want, got); d != "" {
					t.Error(d)
				}
				checkRoundTrip(t, got)
			})
		}
	}
}

func TestScalarsKeepTheirText(t *testing.T) {
	c := mustParse(t, "version: 1\ntenants: {no: {id: 1e3}, 007: }\nmeshes: {m: {namespace: n, revision: 1.20}}")
	got := append(slices.Sorted(maps.Keys(c.Tenants)), c.Tenants["no"].ID, c.Meshes["m"].Revision)
	if want := []string{"007", "no", "1e3", "1.20"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	checkRoundTrip(t, c)
}

func TestRulesBecomePolicyPeers(t *testing.T) {
	c := mustParse(t, `
version: 1
tenants:
  a:
    network:
      ingress:
        - {cidrs: [10.0.0.0/8, "fd00::1"], ports: [http, 8000-8100/udp], to: "!guest"}
        - {namespace: [b, a], podSelector: app=web}
        - {podSelector: {}}
        - {apiServer: true}
`)
	want := []Rule{
		{
			Peers: []networkingv1.NetworkPolicyPeer{
				{IPBlock: &networkingv1.IPBlock{CIDR: "10.0.0.0/8"}},
				{IPBlock: &networkingv1.IPBlock{CIDR: "fd00::1/128"}},
			},
			Ports: ports{
				{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromString("http"))},
				{Protocol: new(corev1.ProtocolUDP), Port: new(intstr.FromInt32(8000)), EndPort: new(int32(8100))},
			},
			To: &metav1.LabelSelector{MatchExpressions: []requirement{{Key: "guest", Operator: "DoesNotExist"}}},
		},
		{Peers: []networkingv1.NetworkPolicyPeer{{
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []requirement{
				{Key: "kubernetes.io/metadata.name", Operator: "In", Values: []string{"a", "b"}},
			}},
			PodSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
		}}},
		{Peers: []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}},
		{APIServer: true},
	}
	if d := diff(want, c.Tenants["a"].Ingress); d != "" {
		t.Error(d)
	}
}

func TestExcluded(t *testing.T) {
	for _, tc := range []struct{ cluster, want string }{
		{"{}", "kube-system openshift-dns"},
		{"{exclude: [infra]}", "infra"},
		{"{exclude: []}", ""},
	} {
		c := mustParse(t, "version: 1\ncluster: "+tc.cluster)
		got := slices.DeleteFunc([]string{"kube-system", "openshift-dns", "kubeflow", "infra"},
			func(name string) bool { return !c.Excluded(name) })
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s excludes %q, want %q", tc.cluster, got, tc.want)
		}
	}
}

func TestBuiltinIsAllDefaults(t *testing.T) {
	c, err := Parse([]byte(mustPrint(t, Builtin())))
	if err != nil {
		t.Fatal(err)
	}
	if d := diff(mustParse(t, "version: 1"), c); d != "" {
		t.Error(d)
	}
}

func TestDocumentedExamplesAreValid(t *testing.T) {
	page := readFile(t, "../../../docs/reference/config.md")
	blocks := regexp.MustCompile("(?s)```yaml\n(version: 1.*?)```").FindAllStringSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatal("found no example")
	}
	for _, block := range blocks {
		if _, err := Parse([]byte(block[1])); err != nil {
			t.Errorf("%v\n%s", err, block[1])
		}
	}
}

func TestPresetsAreAsDocumented(t *testing.T) {
	page := readFile(t, "../../../docs/reference/config.md")
	list := func(all ports) string {
		var texts []string
		for _, p := range printPorts(all) {
			texts = append(texts, fmt.Sprint(p))
		}
		return strings.Join(texts, ", ")
	}
	for name := range brokerPresets() {
		c := mustParse(t, "version: 1\nmessaging: {s: {brokers: {name: b, podSelector: a, preset: "+name+"}}}")
		b := c.Stacks["s"].Brokers[0]
		row := fmt.Sprintf("| `%s` | %s | %s |", name, list(b.ClientPorts), list(b.MemberPorts))
		if !strings.Contains(page, row) {
			t.Errorf("the docs lack the row %s", row)
		}
		if local := b.RemoteClients == nil; local != (name == "zookeeper") {
			t.Errorf("%s: remoteClients is %v", name, b.RemoteClients)
		}
		checkRoundTrip(t, c)
	}
}

func manyTenants() string {
	return "version: 1\ntenants:\n" + repeat(2000, `  t%[1]d:
    id: id-%[1]d
    namespaces: [t%[1]d-dev, t%[1]d-prod]
    access: [{clusterRole: edit, groups: [t%[1]d-devs]}]
    quota: {pods: %[2]d}
    network: {egress: [{cidrs: [10.20.0.0/16], ports: [5432]}]}`)
}

func TestManyTenantsFit(t *testing.T) {
	c := mustParse(t, mustPrint(t, mustParse(t, manyTenants())))
	if len(c.Listed) != 4000 || c.Listed["t7-dev"] != "t7" {
		t.Errorf("%d namespaces are listed, t7-dev by %q", len(c.Listed), c.Listed["t7-dev"])
	}
}

func BenchmarkParseManyTenants(b *testing.B) {
	text := manyTenants()
	for b.Loop() {
		mustParse(b, text)
	}
}
