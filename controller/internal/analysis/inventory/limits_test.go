package inventory

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestFilesHaveTheReadersLimits(t *testing.T) {
	for text, want := range map[string]string{
		podA + "x: [&a " + strings.Repeat("x", 50_000) + strings.Repeat(", *a", 100) + "]": "line 5: anchors expand",
		podA + "spec: {overhead: {cpu: 1e999999999}}":                                      "<stdin>:1: Pod a: a quantity",
		strings.Replace(jsonA, "}}", `}, "spec": {"overhead": {"cpu": 1e999999999}}}`, 1):  "<stdin>:1: Pod a: a quantity",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q gives %v, want %q", text, err, want)
		}
	}
}

func TestAConfigAmongManifestsKeepsItsTextAndLines(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hedgerow-config}\ndata:\n  config.yaml: |\n"
	for text, want := range map[string]Config{
		"# ours\nversion: 1\n":                          {"<stdin>", 0, "# ours\nversion: 1\n"},
		podA + "---\n# ours\nversion: 1\n---\n" + podB:  {"<stdin>", 5, "# ours\nversion: 1\n"},
		podA + "---\n" + configMap + "    version: 1\n": {"<stdin>", 10, "version: 1\n"},
		jsonA + "\n" + `{"version": 1} ` + jsonB:        {"<stdin>", 1, `{"version": 1}`},
	} {
		files, err := read(text)
		harness.Must(t, err)
		if diff := cmp.Diff([]Config{want}, files.Configs); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}
