package config

import (
	"net/netip"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/resource"

	"hedgerow.dev/hedgerow/controller/internal/quote"
)

func mustParse(t testing.TB, text string) *Config {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatalf("refused:\n%v\nconfig:\n%s", err, quote.Clip(text, 2000))
	}
	return c
}

func mustPrint(t testing.TB, c *Config) string {
	t.Helper()
	text, err := c.Print()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func diff[T any](want, got T) string {
	return cmp.Diff(want, got, cmpopts.IgnoreFields(Connections{}, "allowSource"),
		cmp.AllowUnexported(Config{}, Connections{}, Rollout{}, Tenant{}, resourcePatch{}, patch[string, string]{}),
		cmpopts.EquateComparable(netip.Prefix{}),
		cmp.Comparer(func(a, b resource.Quantity) bool { return a.String() == b.String() }))
}

func checkRoundTrip(t *testing.T, c *Config) {
	t.Helper()
	text := mustPrint(t, c)
	again := mustParse(t, text)
	if d := diff(c, again); d != "" {
		t.Errorf("the printed config means something else (-before +after):\n%s\n%s", d, text)
	}
	if d := diff(text, mustPrint(t, again)); d != "" {
		t.Errorf("it prints differently the second time:\n%s", d)
	}
}

func TestPrintFillsInDefaults(t *testing.T) {
	c := mustParse(t, readFile(t, "testdata/full.yaml"))
	if d := diff(readFile(t, "testdata/full.printed.yaml"), mustPrint(t, c)); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
	checkRoundTrip(t, c)
}

func TestKialiAndNotebookChoicesPrintAsTheyWereMade(t *testing.T) {
	for _, kiali := range []string{"", "kiali: kiali", "kiali: none", "kiali: a/none"} {
		checkRoundTrip(t, mustParse(t, "{version: 1, meshes: {m: {namespace: a, "+kiali+"}}}"))
	}
	for preset := range notebookPresets() {
		checkRoundTrip(t, mustParse(t, "{version: 1, notebooks: {preset: "+preset+"}}"))
	}
}

func TestTextThatLooksLikeAnotherTypePrintsAsText(t *testing.T) {
	checkRoundTrip(t, mustParse(t, `
version: 1
profiles: {"007": {namespaceLabels: {a: "yes", b: "", c: "1e3", d: "null"}}}
tenants:
  "no":
    namespaceLabels: {a: null, b: "null"}
    access: {clusterRole: "a: b", users: ["1:30", "#x", "a, b", "~"]}
meshes: {m: {namespace: n, revision: "1.20", templates: {matchExpressions: {key: any, operator: Exists}}}}
messaging: {s: {restartToken: "2026-01-01", brokers: {name: a, podSelector: a, preset: kafka}}}`))
}
