// Package release tests what is shipped: the archives, the image, the chart and the monitoring.
//
// The tests share one control plane. Those that run a daemon do so one at a time; the others are parallel.
package release

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

// version is what every release build is told to report.
const version = "v0.0.0-test"

// What all tests share.
var (
	cluster *harness.Cluster
	// clone is a git clone of the working tree, outside the checkout. It keeps its binaries from test to test.
	clone string
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{NoControllerManager: true}, setUp) }

func setUp(ctx context.Context, c *harness.Cluster) error {
	cluster, clone = c, filepath.Join(c.Dir, "clone")
	// A repository of its own holds what is not yet committed too, and leaves the checkout's alone.
	const script = `
		git init -q --bare origin.git
		git --git-dir=origin.git --work-tree="$1" add --all
		git --git-dir=origin.git --work-tree="$1" -c user.name=test -c user.email= commit -qm snapshot
		git clone -q "file://$PWD/origin.git" clone
		mkdir docker && echo '{}' >docker/config.json`
	return child.Check(ctx, command(cluster.Dir, "sh", "-ec", script, "sh", cluster.Root))
}

// command sees the test's cluster, and none of the user's clusters, registry logins or settings for make, go and git.
func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "_"); name != "GIT" && name != "HELM" && name != "KUBERNETES" {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	cmd.Env = append(cmd.Env,
		"PATH="+filepath.Dir(cluster.KubectlPath())+string(os.PathListSeparator)+os.Getenv("PATH"),
		"KUBECONFIG="+cluster.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(cluster.Dir, "kube-cache"),
		"DOCKER_CONFIG="+filepath.Join(cluster.Dir, "docker"),
		"GIT_CONFIG_GLOBAL="+os.DevNull,
		"MAKEFLAGS=", "MAKELEVEL=", "DIST=dist", "GOFLAGS=", "CGO_ENABLED=", "VERSION="+version)
	return cmd
}

func try(t *testing.T, cmd *exec.Cmd) harness.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	code, err := child.Run(harness.Context(t), cmd) // Cleanups run commands too.
	harness.Must(t, err)
	return harness.Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

// output runs a program that must succeed, and returns its standard output, trimmed.
func output(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	result := try(t, command(dir, program, args...))
	if result.Code != 0 {
		t.Fatalf("%s %q exited with code %d:\n%s%s", program, args, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, clone, cluster.KubectlPath(), args...)
}

func tool(t *testing.T, name string) string {
	t.Helper()
	path, err := tools.Find(t.Context(), name, os.Stderr)
	harness.Must(t, err)
	return path
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	// The name of t.TempDir can hold a comma, at which Helm would split it.
	dir, err := os.MkdirTemp(cluster.Dir, "file-") //nolint:usetesting // See above.
	harness.Must(t, err)
	path := filepath.Join(dir, name)
	harness.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
