package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	goodConfig = `version: 1
profiles:
  large:
    quota:
      pods: 200
tenants:
  acme:
    profile: large
    namespaces: [acme-dev]
    network:
      egress:
        - cidrs: [10.20.0.0/16]
          ports: [5432, 53/UDP]
`
	badConfig = `version: 1
tenants:
  acme:
    profil: large
meshes:
  main: {}
`
)

// inConfigMap puts a config's first line on line 7 of a manifest.
func inConfigMap(config string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: hedgerow-config\ndata:\n  config.yaml: |\n    " +
		strings.ReplaceAll(config, "\n", "\n    ")
}

func TestCheck(t *testing.T) {
	for name, test := range map[string]struct {
		input   string
		code    int
		phrases []string
	}{
		"valid": {goodConfig, exitYes, []string{"<stdin>: valid, revision "}},
		"empty": {"", exitNo, []string{"<stdin>:1: ", "version"}},
		"every error at once": {badConfig, exitNo,
			[]string{"<stdin>:4: tenants.acme.profil: ", `"profile"`, "<stdin>:6: meshes.main"}},
		"lines of the manifest": {inConfigMap(badConfig), exitNo, []string{"<stdin>:10: tenants.acme.profil: "}},
		"lines of a quoted config": {`{"kind": "ConfigMap", "data": {"config.yaml": "version: 1\ntenant: {}"}}`, exitNo,
			[]string{"<stdin>[config.yaml]:2: tenant: "}},
		"another manifest":  {"kind: Service\n", exitNo, []string{"<stdin>: ", "no ConfigMap hedgerow-config"}},
		"too large to save": {goodConfig + strings.Repeat("#\n", 500<<10), exitNo, []string{"900 KiB"}},
		"too large to read": {strings.Repeat("#\n", 5<<20), exitError, []string{"<stdin> is larger than 8 MiB"}},
	} {
		t.Run(name, func(t *testing.T) { hedgerow(t, test.input, "check", "-").want(t, test.code, test.phrases...) })
	}
}

func TestCheckFiles(t *testing.T) {
	bad, dir := writeFile(t, "config.yaml", badConfig), t.TempDir()
	hedgerow(t, "", "check", bad).want(t, exitNo, bad+":4: tenants.acme.profil: ")
	hedgerow(t, "", "check", "../../manifests/config.yaml").want(t, exitYes, "valid")
	hedgerow(t, "", "check", filepath.Join(dir, "absent.yaml")).want(t, exitError, "absent.yaml", "no such file")
	hedgerow(t, "", "check", dir).want(t, exitError, dir, "is a directory")
}

func TestCheckPrintsTheSameHoweverTheFileWasSaved(t *testing.T) {
	want := hedgerow(t, goodConfig, "check", "--print", "-")
	want.want(t, exitYes, "pods: 200", "requests.cpu: 4", "10.20.0.0/16")

	var utf16 strings.Builder
	for _, b := range []byte(goodConfig) {
		utf16.Write([]byte{b, 0})
	}
	for name, input := range map[string]string{
		"CRLF":             strings.ReplaceAll(goodConfig, "\n", "\r\n"),
		"BOM":              "\ufeff" + goodConfig,
		"UTF-16":           "\xff\xfe" + utf16.String(),
		"no final newline": strings.TrimSpace(goodConfig),
		"trailing spaces":  strings.ReplaceAll(goodConfig, "\n", "  \n"),
		"document markers": "---\n# Ours.\n" + goodConfig + "---\n",
		"wider indent":     strings.NewReplacer("  ", "    ", "- ", "-   ").Replace(goodConfig),
		"other spellings":  strings.NewReplacer("200", `"200"`, "UDP", "udp", "[acme-dev]", "acme-dev").Replace(goodConfig),
		"JSON": `{"version": 1, "profiles": {"large": {"quota": {"pods": 200}}}, "tenants": {"acme": {"profile": "large",
			"namespaces": ["acme-dev"], "network": {"egress": [{"cidrs": ["10.20.0.0/16"], "ports": [5432, "53/UDP"]}]}}}}`,
		"ConfigMap":           inConfigMap(goodConfig),
		"ConfigMap with CRLF": strings.ReplaceAll(inConfigMap(goodConfig), "\n", "\r\n"),
		"among manifests":     "kind: Namespace\n---\n" + inConfigMap(goodConfig) + "\n---\nkind: Service\n",
		"its own print":       want.stdout,
	} {
		t.Run(name, func(t *testing.T) {
			got := hedgerow(t, input, "check", "--print", "-")
			if diff := cmp.Diff(want.stdout, got.stdout); diff != "" || got.code != exitYes {
				t.Errorf("exit code %d, %s\n%s", got.code, got.stderr, diff)
			}
		})
	}
}

func TestCheckPrintsNoInvalidConfig(t *testing.T) {
	got := hedgerow(t, badConfig, "check", "--print", "-")
	if got.code != exitNo || got.stdout != "" || !strings.Contains(got.stderr, "<stdin>:4: ") {
		t.Errorf("got %+v, want the errors alone, on standard error", got)
	}
}

func TestCheckJSON(t *testing.T) {
	// The keys are spelt out, so that a change to the documented output fails.
	type mistake struct {
		Line int    `json:"line"`
		Path string `json:"path"`
	}
	type verdict struct {
		Source string    `json:"source"`
		Valid  bool      `json:"valid"`
		Errors []mistake `json:"errors"`
	}
	for input, want := range map[string]verdict{
		goodConfig:               {"<stdin>", true, []mistake{}},
		"version: 1\ntenant: {}": {"<stdin>", false, []mistake{{2, "tenant"}}},
	} {
		var got verdict
		if err := json.Unmarshal([]byte(hedgerow(t, input, "check", "-o", "json", "-").stdout), &got); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCheckEscapesUsersText(t *testing.T) {
	const controls = "\x1b\u009b\u202e"
	invalid := writeFile(t, "a"+controls+".yaml", `{version: 1, "\e[2J\x9b\u202e": 1}`)
	valid := writeFile(t, "config.yaml",
		`{version: 1, tenants: {acme: {access: {clusterRole: edit, groups: "a\e[2J\x9b\u202eb"}}}}`)
	for _, args := range [][]string{{invalid}, {invalid, "-o", "json"}, {invalid + "-absent"}, {valid, "--print"}} {
		got := hedgerow(t, "", append([]string{"check"}, args...)...)
		if text := got.stdout + got.stderr; strings.ContainsAny(text, controls) || !strings.Contains(text, `\u202`) {
			t.Errorf("check %q printed %q", args, text)
		}
	}
}

func TestAnAnswerThatCannotBePrintedIsAnError(t *testing.T) {
	readOnly, err := os.Open(writeFile(t, "out", ""))
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	var stderr strings.Builder
	code := execute(t.Context(), []string{"check", "--print", "-"}, strings.NewReader(goodConfig), readOnly, &stderr)
	outcome{code: code, stderr: stderr.String()}.want(t, exitError, "print the answer")
}

func TestCheckWarnsOfWhatSomeClustersIgnore(t *testing.T) {
	const config = `version: 1
meshes: {aks: {namespace: aks-istio-system}, pinned: {namespace: aks-istio-system, revision: asm-1-27}}
messaging:
  events:
    untrusted: pod-template-hash
    brokers:
      - {name: a, preset: nats, podSelector: app.kubernetes.io/name=nats}
      - {name: b, preset: nats, podSelector: statefulset.kubernetes.io/pod-name=nats-0}
notebooks: {podLabels: [notebook-name, apps.kubernetes.io/pod-index]}
`
	hedgerow(t, config, "check", "-").want(t, exitYes, "<stdin>: warning: meshes.aks: ", "Cilium", "<stdin>: valid")
	var result struct{ Warnings []struct{ Path string } }
	if err := json.Unmarshal([]byte(hedgerow(t, config, "check", "-", "-o", "json").stdout), &result); err != nil {
		t.Fatal(err)
	}
	want := []struct{ Path string }{
		{"meshes.aks"}, {"messaging.events.untrusted"}, {"messaging.events.brokers[1].podSelector"}, {"notebooks.podLabels"},
	}
	if diff := cmp.Diff(want, result.Warnings); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}
