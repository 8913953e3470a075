// Package files tests how the binary reads a repository: as kubectl does, with no network, and within its limits. It
// needs no cluster.
package files

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

var built struct {
	once sync.Once
	path string
	err  error
}

// hedgerow runs a command in dir, with 4 GiB of address space and a minute of CPU time. Past either it is killed.
func hedgerow(t *testing.T, dir, stdin string, args ...string) harness.Result {
	t.Helper()
	built.once.Do(func() { built.path, built.err = tools.Hedgerow(harness.Context(t), false) })
	harness.Must(t, built.err)
	// macOS cannot limit the address space.
	const capped = `{ [ "$(uname)" = Darwin ] || ulimit -v 4194304; } && ulimit -t 60 && exec "$@"`
	cmd := exec.Command("sh", append([]string{"-c", capped, "sh", built.path}, args...)...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(stdin)
	return run(t, cmd)
}

func run(t *testing.T, cmd *exec.Cmd) harness.Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "GOMAXPROCS=2") // Each thread takes address space.
	code, err := child.Run(t.Context(), cmd)
	harness.Must(t, err)
	return harness.Result{Code: code, Stdout: stdout.String(), Stderr: stderr.String()}
}

func wantRefusal(t *testing.T, got harness.Result, phrase string) {
	t.Helper()
	if got.Code != 2 || got.Stdout != "" || !strings.Contains(got.Stderr, phrase) {
		t.Errorf("got exit code %d and %.600q, want 2 and %q", got.Code, got.Stdout+got.Stderr, phrase)
	}
}
