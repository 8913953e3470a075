package guard

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
)

// guide is docs/guides/self-service.md, with its files written to a folder beside a copy of the manifests.
type guide struct{ page, dir string }

func openGuide(t *testing.T) guide {
	t.Helper()
	parent := t.TempDir()
	g := guide{harness.ReadFile(t, cluster.Root, "docs", "guides", "self-service.md"), filepath.Join(parent, "platform")}
	harness.Must(t, os.CopyFS(filepath.Join(parent, "hedgerow", "manifests"), os.DirFS(manifests(""))))
	harness.Must(t, os.Mkdir(g.dir, 0o700))
	for _, file := range regexp.MustCompile("```yaml\n# (.+)\n([^`]+)").FindAllStringSubmatch(g.page, -1) {
		harness.Must(t, os.WriteFile(filepath.Join(g.dir, file[1]), []byte(file[2]), 0o600))
	}
	return g
}

// follow runs the shell blocks under a heading.
func (g guide) follow(t *testing.T, flags, heading string) {
	t.Helper()
	_, section, _ := strings.Cut(g.page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("```sh\n([^`]+)").FindAllStringSubmatch(section, -1)
	if len(blocks) == 0 {
		t.Fatalf("the guide has no commands under %q", heading)
	}
	for _, block := range blocks {
		harness.Must(t, g.run(t, flags, block[1]))
	}
}

// run runs a script in which kubectl has further flags. Its error has the output.
func (g guide) run(t *testing.T, flags, script string) error {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `kubectl() { "$KUBECTL" `+flags+` "$@"; }`+"\n"+script)
	cmd.Dir = g.dir
	cmd.Env = append(os.Environ(), "KUBECTL="+cluster.KubectlPath(), "KUBECONFIG="+cluster.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(cluster.Dir, "kube-cache"))
	return child.Check(t.Context(), cmd)
}

func TestSelfServiceGuide(t *testing.T) {
	const admin, team, maps = "", "--as ada --as-group maps-devs", "hedgerow.dev/tenant=maps"
	g := openGuide(t)
	create := func(name string, set ...string) string {
		return fmt.Sprintf("echo '---\n%s' | kubectl create --validate=false -f -", newNamespace(name, set...).body)
	}
	refused := func(script, words string) {
		t.Helper()
		cluster.Eventually(t, func() error {
			if err := g.run(t, team, script+" --dry-run=server"); !strings.Contains(fmt.Sprint(err), words) {
				return fmt.Errorf("%s: want %q, got: %w", script, words, err)
			}
			return nil
		})
	}
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "-k", manifests("guard/components/require-tenant"))
		cluster.MustKubectl(t, "apply", "-f", "testdata/config.yaml")
		lead.may(t, newNamespace("bare").dry())
		waitConverged(t, "platform")
	})

	g.follow(t, admin, "Set up the platform")
	waitConverged(t, "platform")
	g.follow(t, admin, "Admit a team")
	refused(create("stray"), "a namespace with no tenant")
	refused(create("stray", "hedgerow.dev/tenant=search"), use("tenants", "search"))
	g.follow(t, team, "Work as the team")
	// Ready has shown that the quota controller may write a budgeted quota's status.
	waitPodsCounted(t, "maps-dev", 1)
	if got := getNamespace(t, "maps-dev").Annotations["cost-centre"]; got != "maps" {
		t.Errorf("the annotation cost-centre is %q, want maps", got)
	}

	harness.Must(t, g.run(t, team, create("maps-prod", maps)))
	waitReady(t, "maps-prod", "Reconciled")
	refused(create("maps-more", maps), "tenant maps has reached its maxNamespaces of 2")
	refused("kubectl -n maps-dev delete secret regcred", "hedgerow-copies")
	refused("kubectl delete namespace platform", `cannot delete resource "namespaces"`)

	// The namespace controller has to get the copies past the guard.
	g.follow(t, team, "Leave as the team")
	waitGone(t, namespaceAt("maps-dev"))
	g.follow(t, admin, "Remove the team")
	refused(create("maps-dev", maps), `cannot create resource "namespaces"`)
}
