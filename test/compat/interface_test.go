package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

const (
	root      = "../.."
	baselines = "testdata/interface"
)

func TestWhatReleasesOfferedRemains(t *testing.T) {
	code := loadSource(t)
	lists := map[string][]string{"flags.txt": listFlags(t), "json.txt": code.listJSON(t), "metrics.txt": listMetrics()}
	if *release != "" {
		folder := newFolder(t, baselines)
		code.writeDeclarations(t, filepath.Join(folder, "go"))
		for name, lines := range lists {
			slices.Sort(lines)
			writeFile(t, filepath.Join(folder, name), strings.Join(lines, "\n")+"\n")
		}
	}
	folders, err := filepath.Glob(filepath.Join(baselines, "v*"))
	if err != nil || len(folders) == 0 {
		t.Fatalf("there is no baseline (%v); write one with -write", err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			if changes := incompatibleChanges(t, filepath.Join(folder, "go")); changes != "" {
				t.Errorf("the exported Go interface has changed; restore it:\n%s", changes)
			}
			for name, today := range lists {
				for line := range strings.SplitSeq(strings.TrimSpace(harness.ReadFile(t, folder, name)), "\n") {
					if !slices.Contains(today, line) {
						t.Errorf("%s: this was released, and is gone or changed; restore it: %s", name, line)
					}
				}
			}
		})
	}
}

// output runs a program in a folder, and returns its standard output.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), "POD_NAMESPACE=", "KUBERNETES_SERVICE_HOST=") // Defaults differ in a pod.
	if code, err := child.Run(t.Context(), cmd); err != nil || code != 0 {
		t.Fatalf("%s ended with %d (%v):\n%s", cmd, code, err, &stderr)
	}
	return stdout.String()
}

// incompatibleChanges compiles a release's declarations with today's Go and dependencies, and has apidiff compare them
// with the checkout. apidiff's own files are not kept, since it promises to read them for only two Go releases.
func incompatibleChanges(t *testing.T, declarations string) string {
	apidiff, err := tools.Find(t.Context(), "apidiff", os.Stderr)
	harness.Must(t, err)
	module := t.TempDir()
	harness.Must(t, os.CopyFS(module, os.DirFS(declarations)))
	for _, name := range []string{"go.mod", "go.sum"} {
		writeFile(t, filepath.Join(module, name), harness.ReadFile(t, root, name))
	}
	released := filepath.Join(module, "released")
	output(t, module, apidiff, "-m", "-w", released, ".")
	return output(t, root, apidiff, "-m", "-incompatible", released, ".")
}

func listFlags(t *testing.T) []string {
	overlay, err := json.Marshal(map[string]map[string]string{
		"Replace": {"cmd/hedgerow/main.go": "test/compat/testdata/listflags.go"},
	})
	harness.Must(t, err)
	path := filepath.Join(t.TempDir(), "overlay.json")
	writeFile(t, path, string(overlay))
	return strings.Split(strings.TrimSpace(output(t, root, "go", "run", "-overlay", path, "./cmd/hedgerow")), "\n")
}

// collectors is a registry that only keeps what it is given. A scrape would miss each metric that has no series yet.
type collectors struct {
	prometheus.Registerer
	all []prometheus.Collector
}

func (c *collectors) MustRegister(more ...prometheus.Collector) { c.all = append(c.all, more...) }

func listMetrics() (lines []string) {
	var registry collectors
	metrics.New(&registry, "any").FollowReadiness(nil)
	// A Desc shows its name and labels only as text.
	parts := regexp.MustCompile(`fqName: "(\w+)".* constLabels: \{(.*)\}, variableLabels: \{(.*)\}\}`)
	label := regexp.MustCompile(`(\w+)(="[^"]*")?`)
	for _, collector := range registry.all {
		descs := make(chan *prometheus.Desc, 1)
		collector.Describe(descs)
		desc := parts.FindStringSubmatch((<-descs).String())
		kind := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", collector), "*prometheus."), "Vec")
		kind = strings.Replace(kind, "valueFunc", "gauge", 1)
		lines = append(lines, desc[1]+" is a "+strings.ToLower(kind))
		for _, match := range label.FindAllStringSubmatch(desc[2]+","+desc[3], -1) {
			lines = append(lines, desc[1]+" has the label "+match[1])
		}
	}
	return lines
}
