package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

func refusal(t *testing.T, text string) Errors {
	t.Helper()
	c, err := Parse([]byte(text))
	var errs Errors
	if !errors.As(err, &errs) || c != nil {
		t.Fatalf("accepted, or refused with another type (%v):\n%s", err, quote.Clip(text, 2000))
	}
	return errs
}

func checkOnlyError(t *testing.T, text string, want Error) {
	t.Helper()
	errs := refusal(t, text)
	if got := errs[0]; len(errs) != 1 || got.Line != want.Line || got.Path != want.Path ||
		!strings.Contains(got.Message, want.Message) {
		t.Errorf("got:\n%v\nwant only:\n%v", errs, want)
	}
}

func TestBrokenFiles(t *testing.T) {
	for name, tc := range map[string]struct {
		text string
		want Error
	}{
		"empty":           {"", Error{1, "", `is missing "version"`}},
		"only comments":   {"# none\n---\n", Error{1, "", `is missing "version"`}},
		"no version":      {"tenants: {}", Error{1, "", `is missing "version"`}},
		"another version": {"\nversion: 2", Error{2, "version", "write 1"}},
		"cut off version": {"version:", Error{1, "version", "has no value"}},
		"a list":          {"- version: 1", Error{1, "", "is a list"}},
		"two documents":   {"version: 1\n---\nversion: 1", Error{3, "", "second YAML document"}},
		"unknown key":     {"version: 1\ntenats:\n  a: {}", Error{2, "tenats", `did you mean "tenants"`}},
		"far-off key":     {"version: 1\nwombat: 1", Error{2, "wombat", "the keys here are version, cluster"}},
		"doubled key":     {"version: 1\ntenants:\n  a:\n  a:", Error{4, "tenants.a", "first on line 3"}},
		"odd key":         {"version: 1\n\"a\\nb\": 1", Error{2, `"a\nb"`, "unknown key"}},
		"tab":             {"version: 1\ntenants:\n\ta: {}\n", Error{3, "", "not tabs"}},
		"open bracket":    {"version: 1\ncluster:\n  exclude: [a, b\ntenants:\n", Error{3, "", "not valid YAML"}},
		"open quote":      {"version: 1\ntenants:\n  a: {id: \"x}\n  b:\n", Error{3, "", "not valid YAML"}},
		"bad indentation": {"version: 1\ntenants:\n  a: {}\n  b: {}\n c: {}\n  d:\n", Error{5, "", "indentation"}},
		"no-break space":  {"version:\u00a01\ntenants: {}\n", Error{2, "", "line 1 has a no-break space"}},
		"Markdown":        {"```yaml\nversion: 1\n```\n", Error{1, "", "Markdown fence"}},
		"Latin-1":         {"version: 1\n\n# caf\xe9 x\ntenants:\n", Error{3, "", "UTF-8"}},
		"unknown anchor":  {"version: 1\ncluster:\n  exclude: *-system\n\n", Error{3, "", "in quotes"}},
		"anchor in self":  {"version: 1\ntenants: &a {b: *a}", Error{2, "", "contains itself"}},
		"too large":       {"version: 1\n" + strings.Repeat("#", MaxSize), Error{1, "", "900 KiB"}},
		"broken UTF-16":   {utf16LE("version: 1\ntenants:\n\ta:\n\n\n"), Error{3, "", "not tabs"}},
	} {
		t.Run(name, func(t *testing.T) { checkOnlyError(t, tc.text, tc.want) })
	}
}

// mistake is a piece of a config, the path of its one error below that piece, and a part of the message.
type mistake struct{ text, path, message string }

func checkMistakes(t *testing.T, template, path string, mistakes []mistake) {
	for _, m := range mistakes {
		t.Run(m.text, func(t *testing.T) {
			checkOnlyError(t, "version: 1\n"+fmt.Sprintf(template, m.text), Error{2, path + m.path, m.message})
		})
	}
}

func TestClusterMistakes(t *testing.T) {
	checkMistakes(t, "cluster: {%s}", "cluster", []mistake{
		{`exclude: ["a["]`, ".exclude[0]", "not a valid name pattern"},
		{`exclude: "a, b"`, ".exclude", "one lower-case name for each list item"},
		{`exclude: null`, ".exclude", "[] for an empty one"},
		{`dns: [{ports: [53]}]`, ".dns[0]", "where the service is"},
		{`dns: [{apiServer: true}]`, ".dns[0]", "where the service is"},
		{`platform: cillium`, ".platform", `did you mean "cilium"`},
		{`platform: atuo`, ".platform", `did you mean "auto"`},
		{`platform: [eks, aws-cni]`, ".platform[1]", "aws-vpc-cni"},
		{`platform: [auto, eks]`, ".platform[0]", "write it alone"},
		{`platform: []`, ".platform", "write auto, none"},
		{`apiServer: [{apiServer: true}]`, ".apiServer[0]", "where the service is"},
		{`dns: [{cidrs: 10.0.0.10, to: a=b}]`, ".dns[0].to", "only for an ingress rule"},
		{`privateCIDRs: [10.0.0.0/33]`, ".privateCIDRs[0]", "not an IP address"},
	})
	checkOnlyError(t, "version: 1\ncluster: {exclude: ["+strings.Repeat("a,", maxPatterns+1)+"]}",
		Error{2, "cluster.exclude", "at most 200"})
}

func TestProfileMistakes(t *testing.T) {
	checkMistakes(t, "profiles: {%s}", "profiles", []mistake{
		{`adopt: {}`, ".adopt", "cannot be redefined"},
		{`none: {}`, ".none", "no parent"},
		{`a b: {}`, `."a b"`, "not a valid profile name"},
		{`a: big`, ".a", "write a map"},
		{`a: {extends: defualt}`, ".a.extends", `did you mean "default"`},
		{`a: {extends: adopt}`, ".a.extends", "cannot be extended"},
		{`a: {extends: a}`, ".a.extends", "leads back"},
		{`a: {extends: b}, b: {extends: a}`, ".b.extends", "leads back"},
		{`default: {extends: a}, a: {}`, ".default.extends", "leads back"},
		{`default: {extends: z}, z: {}`, ".z.extends", "leads back"},
	})
}

func TestSettingsMistakes(t *testing.T) {
	mistakes := []mistake{
		{`quota: {pod: 1}`, ".quota.pod", `did you mean "pods"`},
		{`quota: {limits.storage: 1}`, ".quota.limits.storage", "not a ResourceQuota key"},
		{`quota: {count/: 1}`, ".quota.count/", "not a ResourceQuota key"},
		{`quota: {pods: 1.5}`, ".quota.pods", "whole number"},
		{`quota: {count/jobs.batch: 500m}`, ".quota.count/jobs.batch", "whole number"},
		{`quota: {pods: -1}`, ".quota.pods", "negative"},
		{`quota: {pods: }`, ".quota.pods", "has no value"},
		{`quota: {pods:1}`, ".quota.pods:1", "not a ResourceQuota key"},
		{`quota: {memory: 8GB}`, ".quota.memory", "not a quantity"},
		{`quota: {memory: Gi}`, ".quota.memory", "not a quantity"},
		{`quota: {memory: 1e-999999999}`, ".quota.memory", "not a quantity"},
		{`quota: {memory: 9Ei}`, ".quota.memory", "too large"},
		{`quota: [pods]`, ".quota", "is a list"},
		{`containerDefaults: {limits: {pods: 1}}`, ".containerDefaults.limits.pods", "not a container resource"},
		{`containerDefaults: {limits: {cpu: lots}}`, ".containerDefaults.limits.cpu", "not a quantity"},
		{`containerDefaults: {requests: {cpu: 1}}`, ".containerDefaults", "request (1) is above its limit (500m)"},
		{`containerDefaults: {limits: {cpu: 50m}}`, ".containerDefaults", "request (100m) is above its limit (50m)"},
		{`containerDefaults: {requests: {hugepages-2Mi: 2Mi}}`, ".containerDefaults", "equal limit"},
		{`containerDefaults: {requests: {a.io/gpu: 1}, limits: {a.io/gpu: 2}}`, ".containerDefaults", "equal limit"},
		{`namespaceLabels: {hedgerow.dev/mesh: a}`, ".namespaceLabels.hedgerow.dev/mesh", "hedgerow's own"},
		{`namespaceLabels: {client.hedgerow.dev/a: a}`, ".namespaceLabels.client.hedgerow.dev/a", "hedgerow's own"},
		{`namespaceLabels: {istio-injection: a}`, ".namespaceLabels.istio-injection", "Istio's own"},
		{`namespaceLabels: {istio.io/rev: a}`, ".namespaceLabels.istio.io/rev", "Istio's own"},
		{`namespaceLabels: {kubernetes.io/metadata.name: a}`, ".namespaceLabels.kubernetes.io/metadata.name", "set by"},
		{`namespaceLabels: {a: b c}`, ".namespaceLabels.a", "not a valid label value"},
		{`namespaceLabels: {a/b/c: d}`, ".namespaceLabels.a/b/c", "not a valid label key"},
		{`network: {isolate: ingres}`, ".network.isolate", `did you mean "ingress"`},
		{`network: {internet: maybe}`, ".network.internet", "true or false"},
		{`network: {internet: }`, ".network.internet", "has no value"},
		{`network: {internet:false}`, ".network.internet:false", "space after the colon"},
		{`network: {egress: {any: true, to: a=b}}`, ".network.egress.to", "only for an ingress rule"},
	}
	checkMistakes(t, "profiles: {a: {%s}}", "profiles.a", mistakes)
	checkMistakes(t, "tenants: {a: {%s}}", "tenants.a", mistakes)
}

func TestTenantMistakes(t *testing.T) {
	checkMistakes(t, "tenants: {%s}", "tenants", []mistake{
		{`a_: {}`, ".a_", "not a valid tenant name"},
		{`a: {profile: adpot}`, ".a.profile", `did you mean "adopt"`},
		{`a: {id: x}, b: {id: x}`, ".b.id", `also the id of tenant "a"`},
		{`a: {id: {{ x }}}`, ".a.id", "is a map"},
		{`a: {{ x }}`, ".a", "template"},
		{`a: {namespaces: [x]}, b: {namespaces: [x]}`, ".b.namespaces[0]", `also listed by tenant "a"`},
		{`a: {namespaces: [kube-system]}`, ".a.namespaces[0]", "excluded"},
		{`a: {namespaces: [Dev]}`, ".a.namespaces[0]", "not a valid namespace name"},
		{`a: {access: [{groups: g}]}`, ".a.access[0]", `is missing "clusterRole"`},
		{`a: {access: [{clusterRole: edit, users: []}]}`, ".a.access[0]", "nobody"},
		{`a: {access: [{clusterRole: edit, group: g}]}`, ".a.access[0].group", `did you mean "groups"`},
		{`a: {access: [{clusterRole: a/b, users: u}]}`, ".a.access[0].clusterRole", "not a valid ClusterRole"},
		{`a: {access: [{clusterRole: edit, users: ""}]}`, ".a.access[0].users", "not a valid user"},
		{`a: {access: {clusterRole: edit, serviceAccounts: /x}}`, ".a.access.serviceAccounts", "namespace name"},
		{`a: {access: {clusterRole: edit, serviceAccounts: "ci:x"}}`, ".a.access.serviceAccounts", "ServiceAccount"},
	})
}

func TestRuleMistakes(t *testing.T) {
	checkMistakes(t, "tenants: {a: {network: {ingress: [%s]}}}", "tenants.a.network.ingress[0]", []mistake{
		{`{}`, "", "names no peer"},
		{`null`, "", "names no peer"},
		{`{ports: [80]}`, "", "names no peer"},
		{`{any: false}`, "", "names no peer"},
		{`10.0.0.0/8`, "", "write a map"},
		{`{cidr: 10.0.0.0/8}`, ".cidr", `did you mean "cidrs"`},
		{`{cidrs: []}`, ".cidrs", "everyone"},
		{`{namespace: [], podSelector: a=b}`, ".namespace", "everyone"},
		{`{namespace: a, namespaceSelector: a=b}`, "", "both namespace and namespaceSelector"},
		{`{cidrs: 10.0.0.1, podSelector: a=b}`, "", "mixes cidrs with namespaces or pods"},
		{`{any: true, apiServer: true}`, "", "mixes apiServer with any"},
		{`{cidrs: 10.1.2.3/16}`, ".cidrs", "10.1.0.0/16 for the network or 10.1.2.3/32 for the one host"},
		{`{cidrs: "fd00::1/64"}`, ".cidrs", "fd00::/64 for the network or fd00::1/128"},
		{`{cidrs: "::ffff:10.0.0.1"}`, ".cidrs", "IPv4-mapped"},
		{`{cidrs: "::ffff:0:0/96"}`, ".cidrs", "IPv4-mapped"},
		{`{cidrs: 010.0.0.1}`, ".cidrs", "leading zeros"},
		{`{cidrs: "fe80::1%eth0"}`, ".cidrs", "not an IP address"},
		{`{cidrs: db.example.com}`, ".cidrs", "not an IP address"},
		{`{any: true, ports: []}`, ".ports", "is empty"},
		{`{any: true, ports: }`, ".ports", "is empty"},
		{`{any: true, ports: 0}`, ".ports", "1 to 65535"},
		{`{any: true, ports: [80, 65536]}`, ".ports[1]", "1 to 65535"},
		{`{any: true, ports: "80,443"}`, ".ports", "not a port"},
		{`{any: true, ports: 8000-}`, ".ports", "not a port"},
		{`{any: true, ports: 90-80}`, ".ports", "write 80-90"},
		{`{any: true, ports: 1/ICMP}`, ".ports", "unknown protocol"},
		{`{any: true, ports: all}`, ".ports", "a port's name"},
		{`{any: true, ports: [{port: 80}]}`, ".ports[0]", "is a map"},
		{`{podSelector: a=b,c=d}`, ".c=d", "in quotes"},
	})
}

func TestSelectorMistakes(t *testing.T) {
	checkMistakes(t, "tenants: {a: {network: {egress: {podSelector: %s }}}}", "tenants.a.network.egress.podSelector",
		[]mistake{
			{`""`, "", "is empty"},
			{`null`, "", "has no value"},
			{`all`, "", "a label of that name"},
			{`!guest`, "", "in quotes"},
			{`[a=b]`, "", "is a list"},
			{`"app: web"`, "", "not a valid selector"},
			{`"a in ( )"`, "", "empty list"},
			{`a>1`, "", "cannot select with"},
			{`"a=b,a=c"`, "", "matches nothing"},
			{`{a: [b, c]}`, ".a", "one value"},
			{`{matchLabel: {a: b}}`, ".matchLabel", `did you mean "matchLabels"`},
			{`{matchLabels: }`, ".matchLabels", "has no value"},
			{`{matchLabels: {a: b}, c: d}`, "", "mixes"},
			{`{matchExpressions: [{key: a, operator: In}]}`, ".matchExpressions[0]", "needs values"},
			{`{matchExpressions: [{key: a, operator: Exists, values: b}]}`, ".matchExpressions[0].values", "no values"},
			{`{matchExpressions: [{key: a, operator: Gt}]}`, ".matchExpressions[0].operator", "one of In, NotIn"},
		})
}

func TestMeshMistakes(t *testing.T) {
	checkMistakes(t, "meshes: {m: {%s}}", "meshes.m", []mistake{
		{`mode: sidecar`, "", `is missing "namespace"`},
		{`namespace: a, mode: ambiant`, ".mode", `did you mean "ambient"`},
		{`namespace: a, networkMode: flat`, ".networkMode", "one of auto, policy, multitenant, none"},
		{`namespace: a, memberTraffic: none`, ".memberTraffic", "one of all, tenant"},
		{`namespace: a, revision: 1/2`, ".revision", "not a valid revision"},
		{`namespace: a, controlPlane: Istiod`, ".controlPlane", "Deployment name"},
		{`namespace: a, templates: {}`, ".templates", "would copy every"},
		{`namespace: a, egress: [{namespace: b, to: app=c}]`, ".egress[0].to", "only for an ingress rule"},
		{`namespace: a, omitKeys: ["a/[b"]`, ".omitKeys[0]", "not a valid key pattern"},
		{`namespace: a, kiali: a/b/c`, ".kiali", "Kiali name"},
		{`namespace: a, namespaceLabels: {istio.io/rev: x}`, ".namespaceLabels.istio.io/rev", "Istio's own"},
	})
}

func TestMessagingMistakes(t *testing.T) {
	const kafka = "{name: k, preset: kafka, podSelector: app=k}"
	checkMistakes(t, "messaging: {s: {%s}}", "messaging.s", []mistake{
		{`restart: true`, "", `is missing "brokers"`},
		{`brokers: []`, ".brokers", "is empty"},
		{`untrusted: a=b, brokers: ` + kafka, ".untrusted", "label key"},
		{`untrusted: app, brokers: ` + kafka, ".brokers.podSelector", "untrusted key"},
		{`brokers: [` + kafka + `, {name: k, preset: nats, podSelector: app=n}]`, ".brokers[1].name", "earlier broker"},
		{`brokers: [` + kafka + `, {name: n, preset: nats, podSelector: app}]`,
			".brokers[1].podSelector", `broker "k"`},
		{`brokers: [` + strings.Repeat("{},", maxBrokers+1) + `]`, ".brokers", "at most 32"},
	})
	checkMistakes(t, "messaging: {s: {brokers: [{name: k, %s}]}}", "messaging.s.brokers[0]", []mistake{
		{`preset: kafka`, "", `is missing "podSelector"`},
		{`podSelector: a`, "", `is missing "clientPorts"`},
		{`podSelector: a, preset: kafak`, ".preset", `did you mean "kafka"`},
		{`preset: kafka, podSelector: "a=b,c=d"`, ".podSelector", "exactly one label"},
		{`preset: kafka, podSelector: a!=b`, ".podSelector", "exactly one label"},
		{`preset: kafka, podSelector: {}`, ".podSelector", "exactly one label"},
		{`preset: kafka, podSelector: a, clientPorts: []`, ".clientPorts", "is empty"},
		{`preset: kafka, podSelector: a, memberPorts: `, ".memberPorts", "has no value"},
		{`preset: kafka, podSelector: a, remoteClients: false`, ".remoteClients", "a label of that name"},
		{`preset: kafka, podSelector: a, clients: {any: true, to: a}`, ".clients.to", "only for an ingress rule"},
	})
}

func TestNotebookMistakes(t *testing.T) {
	checkMistakes(t, "notebooks: {%s}", "notebooks", []mistake{
		{`preset: jupyter`, ".preset", "one of kubeflow, odh"},
		{`podLabels: []`, ".podLabels", "is empty"},
		{`podLabels: [a=b]`, ".podLabels[0]", "not a valid label key"},
		{`podLabels: [a, b, c, d, e, f, g, h, i]`, ".podLabels", "at most 8"},
		{`port: 0`, ".port", "1 to 65535"},
		{`port: http`, ".port", "1 to 65535"},
		{`preset: odh, port: 8443`, ".proxyPort", "open the notebook to everyone"},
		{`from: [{}]`, ".from[0]", "names no peer"},
	})
}

func TestAllErrorsComeAtOnceByLine(t *testing.T) {
	errs := refusal(t, "notebooks: {port: x}\ntenants: {a: {profile: b}}\ncluster: {dns: [{}]}\nversion: 3\n")
	var got []string
	for _, e := range errs {
		got = append(got, fmt.Sprint(e.Line, " ", e.Path))
	}
	want := []string{"1 notebooks.port", "2 tenants.a.profile", "3 cluster.dns[0]", "4 version"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	lines := strings.Split(errs.Error(), "\n")
	if len(lines) != 4 || !strings.HasPrefix(lines[3], "line 4: version: ") {
		t.Errorf("the text is not a line for each error:\n%v", errs)
	}
}

// repeat returns a line for each number below n. The format sees the number, and the one after it.
func repeat(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i, i+1)
	}
	return b.String()
}

func TestErrorsAreBounded(t *testing.T) {
	errs := refusal(t, "version: 1\ntenants:\n"+repeat(300, "  t%d: {id: "+strings.Repeat("x", 2000)+"%d}"))
	if len(errs) != maxErrors+1 || !strings.HasPrefix(errs[maxErrors].Message, "200 more errors") {
		t.Errorf("got %d errors, the last being %v", len(errs), errs[len(errs)-1])
	}
	if size := len(errs.Error()); size > 32<<10 {
		t.Errorf("the report has %d bytes", size)
	}
}

func TestGrowthIsBounded(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"nested anchors": {"a0: &a0 [x]\n" + repeat(40, "a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d]"), "anchors expand"},
		"a long anchor": {
			"a: &a " + strings.Repeat("x", 100_000) + "\n" + repeat(50, "a%d-%d: *a"), "anchors expand",
		},
		"a chain of profiles": {
			"profiles:\n  p0:\n" + repeat(2000, "  p%[2]d: {extends: p%[1]d, network: {egress: {any: true}}}"),
			"entries are inherited",
		},
		"heirs of a large quota": {
			"profiles:\n  default:\n    quota:\n" + repeat(2000, "      count/a%d: %d") +
				"tenants:\n" + repeat(2000, "  t%d: {quota: {pods: %d}}"),
			"entries are inherited",
		},
	} {
		t.Run(name, func(t *testing.T) {
			errs := refusal(t, "version: 1\n"+tc.text)
			if len(errs) != 1 || !strings.Contains(errs[0].Message, tc.want) {
				t.Errorf("got %v, want only %q", errs, tc.want)
			}
		})
	}
}
