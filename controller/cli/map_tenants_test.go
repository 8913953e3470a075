package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
)

const auditManifests = "../../manifests/examples/audit"

func mapTenantsOf(t *testing.T, manifests string, args ...string) outcome {
	t.Helper()
	return hedgerow(t, manifests, append([]string{"map", "--by", "tenant", "-f", "-"}, args...)...)
}

// wantRows wants lines that start with these cells.
func wantRows(t *testing.T, got outcome, rows ...string) {
	t.Helper()
	got.want(t, exitYes)
	var text string
	for line := range strings.Lines(got.stdout) {
		cells := slices.DeleteFunc(each(strings.Split(line, "  "), strings.TrimSpace), func(s string) bool { return s == "" })
		text += "\n" + strings.Join(cells, " | ")
	}
	for _, row := range rows {
		if !strings.Contains(text, "\n"+row) {
			t.Errorf("the row %q is not in:\n%s", row, got.stdout)
		}
	}
}

func tenantYAML(name, moreLabels, annotations string) string {
	return fmt.Sprintf("\n--- {kind: Namespace, apiVersion: v1, metadata: "+
		"{name: %s, labels: {hedgerow.dev/tenant: %[1]s, %s}, annotations: {%s}}}", name, moreLabels, annotations)
}

func TestTheGuidesMapByTenantIsCurrent(t *testing.T) {
	got := hedgerow(t, "", "map", "--by", "tenant", "-f", demoManifests, "-f", auditManifests)
	if got.want(t, exitYes); !strings.Contains(harness.ReadFile(t, "../../docs/guides/map.md"), "\n"+got.stdout+"```") {
		t.Errorf("docs/guides/map.md does not have:\n%s", got.stdout)
	}
}

func TestMapByTenantSaysWhyWallsAreMissing(t *testing.T) {
	manifests := tenantYAML("fine", "", "") + tenantYAML("idle", "", "hedgerow.dev/paused: 'true'") +
		tenantYAML("lost", "hedgerow.dev/profile: nope", "") + tenantYAML("half", "hedgerow.dev/profile: half", "") +
		tenantYAML("kube-x", "", "") + tenantYAML("glass", "", "hedgerow.dev/open-until: "+soon()) + `
--- {kind: Namespace, apiVersion: v1, metadata: {name: typo, labels: {hedgerow.dev/tennant: a}}}
--- {kind: Namespace, apiVersion: v1, metadata: {name: late, labels: {hedgerow.dev/tenant: late}},
  status: {conditions: [{type: hedgerow.dev/Ready, status: "True"}]}}
--- {kind: ConfigMap, apiVersion: v1, metadata: {name: hedgerow-config, namespace: hedgerow-system},
  data: {config.yaml: "{version: 1, profiles: {half: {network: {isolate: ingress}}}}"}}`
	wantRows(t, mapTenantsOf(t, manifests), "Tenants: 7. Their namespaces: 7. Lacking a wall: 6.",
		"NO WALLS: paused | idle", "NO WALLS: profile nope is unknown | lost", "NO WALLS: excluded by the config | kube-x",
		"NO EGRESS WALL: network.isolate is ingress | half", "NO WALLS: the daemon has yet to write hedgerow-tenant-egress",
		"no tenant: hedgerow.dev/tennant is invalid | typo", "both walls | fine",
		"NO WALLS: opened by hedgerow.dev/open-until | glass",
		"anywhere | glass, idle, kube-x, late, lost | every port | open-until on glass, no ingress wall")
}

func soon() string { return time.Now().Add(time.Hour).UTC().Format(time.RFC3339) }

func TestMapByTenantTakesAProposal(t *testing.T) {
	manifests := tenantYAML("a", "", "") + tenantYAML("b", "", "")
	wantRows(t, mapTenantsOf(t, manifests), "No tenant reaches another.")
	config := writeFile(t, "config.yaml", "{version: 1, connections: {allow: [{from: {tenant: a}, to: {tenant: c}}]}}")
	wantRows(t, mapTenantsOf(t, manifests, "--config", config, "--label", "b:hedgerow.dev/tenant=c"),
		"both walls | a, c (b)", "a | c | every port | connections.allow[0]")
}

func TestMapByTenantListsALargeGroupOnce(t *testing.T) {
	var manifests string
	for i := range 20 {
		name := fmt.Sprintf("t%02d", i)
		if manifests += tenantYAML(name, "", ""); i%2 == 0 {
			manifests += "\n--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, " +
				"metadata: {name: all, namespace: " + name + "}, spec: {ingress: [{}], egress: [{}]}}"
		}
	}
	const members = "t00, t02, t04, t06, t08, t10, t12, t14, t16, t18"
	wantRows(t, mapTenantsOf(t, manifests), "list 1 | list 1 | every port | 10 policies in 10 namespaces",
		"anywhere | list 1 | every port", "list 1 | "+members)
	mapTenantsOf(t, manifests, "-o", "dot").want(t, exitYes, `[label="list 1"]`, "list 1: "+members)
	mapTenantsOf(t, manifests, "-o", "markdown").want(t, exitYes, "`policy t16/all`, `policy t18/all`")
}

// Every tenant may call anything, by two policies of its own, and each opens a port of its own.
func TestMapByTenantGrowsAsTheTenantsDo(t *testing.T) {
	size := func(format string, tenants int) int {
		var manifests string
		for i := range tenants {
			manifests += tenantYAML(fmt.Sprint("t", 1000+i), "", "") + fmt.Sprintf(`
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: p, namespace: t%d},
  spec: {ingress: [{ports: [{port: %[1]d}]}], egress: [{}]}}
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: q, namespace: t%[1]d},
  spec: {egress: [{to: [{namespaceSelector: {}}]}]}}`, 1000+i)
		}
		got := mapTenantsOf(t, manifests, "-o", format)
		got.want(t, exitYes, "t1000/q")
		return len(got.stdout)
	}
	for _, format := range []string{formatJSON, formatMarkdown} {
		if few, many := size(format, 40), size(format, 120); many > 4*few {
			t.Errorf("three times the tenants take %d bytes of %s, where there were %d", many, format, few)
		}
	}
}

func TestACellIsWrappedBetweenItsItems(t *testing.T) {
	var text strings.Builder
	many := slices.Repeat(cell{"shop (shop-staging)*"}, 12)
	pageTable{headings: []string{"A", "B"}, rows: [][]cell{{many, many}}}.printText(&printer{out: &text})
	got := text.String()
	if strings.Count(got, many[0]) != 24 || slices.Max(each(strings.Split(got, "\n"), textWidth)) > pageWidth {
		t.Error(got)
	}
}

func TestMapByTenantJSONIsAsDocumented(t *testing.T) {
	got := mapTenantsOf(t, `{kind: Namespace, apiVersion: v1, status: {conditions: [{type: hedgerow.dev/Ready}]},
  metadata: {name: a, labels: {hedgerow.dev/tenant: a, pod-security.kubernetes.io/enforce: baseline},
  annotations: {hedgerow.dev/paused: "true"}}}
--- {kind: Namespace, apiVersion: v1, metadata: {name: x}}
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: p, namespace: a}, spec: {
  policyTypes: [Ingress, Egress], ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/8}}], ports: [{port: http}]}]}}`,
		"-o", "json")
	wantJSON(t, got.stdout, `
namespaces:
  - {name: a, tenant: a, ingressWall: true, egressWall: true, remarks: [paused]}
  - {name: x, ingressWall: false, egressWall: false}
groups: [[x], [a]]
ends:
  - {group: 0, somePods: false, origins: []}
  - {group: 1, somePods: false, origins: [{kind: NetworkPolicy, name: a/p}]}
connections: [{from: 0, to: 1, ports: [], portNames: [http/TCP], byAddress: true}]
ranges:
  - {namespaces: [a], direction: Ingress, peers: [10.0.0.0/8], ports: [], portNames: [http/TCP], somePods: false,
     origins: [{kind: NetworkPolicy, name: a/p}]}
oneEnded: []
denied: []
caveats:
  - reason: PluginDiffers
    message: nothing shows that the network plugin enforces NetworkPolicies; hedgerow doctor --probe tests that
notes: []`)
}

func TestMapByTenantKeepsNamesAsText(t *testing.T) {
	// The name is in an arrow's label or a footnote, and in the row of a rule that no namespace meets.
	manifests := tenantYAML("a", "", "") + `
--- {kind: NetworkPolicy, apiVersion: networking.k8s.io/v1, metadata: {name: "\"]\\N|<b>\n\e` + "`" + `", namespace: a},
  spec: {ingress: [{}, {from: [{namespaceSelector: {matchLabels: {none: such}}}]}]}}`
	for format, want := range map[string]string{
		formatText:     `policy a/"]\N|<b>\n\x1b` + "`\n",
		formatMarkdown: "`" + `policy a/"]\N\x7c\x3cb>\n\x1b\x60` + "` |\n",
		formatDot:      `policy a/\"]\\N|<b>\\n\\x1b`,
		formatMermaid:  `policy a/#34;#93;#92;N#124;#60;b#62;#92;n#92;x1b#96;`,
	} {
		got := mapTenantsOf(t, manifests, "-o", format)
		if strings.Count(got.stdout, want) != 2 || strings.Contains(got.stdout, "\x1b") || got.stderr != "" {
			t.Errorf("%s does not have %q twice: %+v", format, want, got)
		}
		got.want(t, exitYes, "nothing shows that the network plugin enforces", "Not shown")
	}
}

func TestMapNeedsNamespacesOrTenants(t *testing.T) {
	hedgerow(t, "", "map").want(t, exitError, "name at least one namespace, or pass --by tenant")
	hedgerow(t, "", "map", "--by", "tenant", "shop").want(t, exitError, "remove the namespaces")
	hedgerow(t, "", "map", "--by", "team").want(t, exitError, "use one of workload, tenant")
}

func TestTheCompanysMapFitsAPage(t *testing.T) {
	shared := os.Getenv("HEDGEROW_SHARED")
	if shared == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with company/cluster")
	}
	change := []string{"-f", filepath.Join(shared, "company", "cluster")}
	for line := range strings.Lines(harness.ReadFile(t, shared, "company", "tenants.txt")) {
		change = append(change, "--label="+strings.Join(strings.Fields(line), ":hedgerow.dev/tenant="))
	}
	config := filepath.Join(t.TempDir(), "config.yaml")
	hedgerow(t, "", append([]string{"learn", "--write", config}, change...)...).want(t, exitYes)
	got := hedgerow(t, "", append([]string{"map", "--by", "tenant", "--config", config}, change...)...)
	wantRows(t, got, "analytics* | cache* | 6379/TCP | connections.allow[", "analytics* | 10.20.3.4 | 5432/TCP",
		// The teams' own policies open these, whatever the config says.
		"cache* | shop (shop-staging)* | every port | policy cache/redis", "anywhere | cache* | 6379/TCP, 9121/TCP",
		"caveat: on the host's network: monitoring/node-exporter")
	// The last note repeats the arguments, with a path of any length.
	page, _, _ := strings.Cut(got.stdout, "\nnote: this is what would hold")
	lines := strings.Split(page, "\n")
	if len(lines) > 66 || slices.Max(each(lines, textWidth)) > pageWidth {
		t.Errorf("this is more than a page:\n%s", got.stdout)
	}
}
