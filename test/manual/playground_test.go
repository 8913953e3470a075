package manual

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
)

const tutorial = "docs/start/tutorial.md"

// TestSessionsPrintWhatThePagesShow starts the playground as the tutorial says, and types in every `console` block of
// the manual, beginning with the tutorial's.
func TestSessionsPrintWhatThePagesShow(t *testing.T) {
	first := readPage(t, tutorial)
	exports := startPlayground(t, first.blocks[0].text)
	checkout, err := filepath.Abs(root)
	harness.Must(t, err)
	if typed := (terminal{exports, t.TempDir()}).follow(t, first); typed == 0 {
		t.Errorf("%s has no command", tutorial)
	}
	for _, p := range allPages(t) {
		if p.name != tutorial {
			terminal{exports, checkout}.follow(t, p)
		}
	}
}

// startPlayground returns the lines that the playground asks its user to paste. It presses Ctrl-C when the test ends.
func startPlayground(t *testing.T, command string) (exports string) {
	t.Helper()
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	harness.Must(t, err)
	words := strings.Fields(command)
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = root, screen, screen
	playground, err := child.Start(cmd)
	harness.Must(t, errors.Join(err, screen.Close()))
	t.Cleanup(playground.Kill)

	// The first run may have to build the control plane.
	harness.Must(t, harness.Poll(t.Context(), 20*time.Minute, func(context.Context) error {
		shown := harness.ReadFile(t, screen.Name())
		if playground.Exited() {
			t.Fatalf("the playground ended:\n%s", shown)
		}
		if !strings.Contains(shown, "Ctrl-C") {
			return fmt.Errorf("the playground is not up:\n%s", shown)
		}
		exports = strings.Join(captures(`(?m)^ +(export .*\n)`, shown), "")
		return nil
	}))
	// Without this line, the pages' commands would change the developer's own cluster.
	kubeconfig := captures(`export KUBECONFIG='?([^'\n]+)`, exports)
	if len(kubeconfig) != 1 {
		t.Fatalf("the playground does not set KUBECONFIG: %q", exports)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(harness.Context(t), harness.Patience)
		defer cancel()
		harness.Must(t, syscall.Kill(-playground.PID(), syscall.SIGINT))
		_, err := playground.Wait(ctx)
		harness.Must(t, err)
		if _, err := os.Stat(kubeconfig[0]); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Ctrl-C did not delete %s", kubeconfig[0])
		}
	})
	return exports
}

// A terminal is a shell in a folder, with the playground's exports.
type terminal struct{ exports, dir string }

// follow runs a page's commands in order, and returns how many there were.
func (term terminal) follow(t *testing.T, p page) (typed int) {
	t.Helper()
	// A reader is slower than the daemon. The test is not, so it repeats a command that only reads.
	onlyReads := regexp.MustCompile(`^(hedgerow (status|plan|reach|map)|kubectl (-n \S+ )?(get|events)) `)
	for _, b := range p.blocks {
		if b.language != "console" {
			continue
		}
		for _, e := range exchanges(b.text) {
			typed++
			try := func(ctx context.Context) error { return term.run(ctx, e) }
			err := try(t.Context())
			if err != nil && onlyReads.MatchString(e.command) {
				err = harness.Poll(t.Context(), harness.Patience, try)
			}
			if err != nil {
				t.Fatalf("%s:%d: %v", p.name, b.line, err)
			}
		}
	}
	return typed
}

// run compares the output and not the exit code, which is 1 for answers such as "refused".
func (term terminal) run(ctx context.Context, e exchange) error {
	var output strings.Builder
	cmd := exec.Command("sh", "-c", term.exports+e.command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = term.dir, &output, &output
	if _, err := child.Run(ctx, cmd); err != nil {
		return err
	}
	if !matches(e.output, output.String()) {
		return fmt.Errorf("$ %s\nprinted:\n%s\nbut the page shows:\n%s", e.command, &output, e.output)
	}
	return nil
}

// An exchange is a command, and the output that the page shows for it.
type exchange struct{ command, output string }

func exchanges(session string) (all []exchange) {
	for _, text := range regexp.MustCompile(`(?m)^\$ `).Split(session, -1)[1:] {
		command, output, _ := strings.Cut(text, "\n")
		all = append(all, exchange{command, output})
	}
	return all
}

// matches reports whether a command printed what a page shows. There, "..." on a line of its own stands for any lines,
// and within a line for any text.
func matches(shown, printed string) bool {
	lines := slices.Collect(strings.Lines(shown))
	for i, line := range lines {
		if lines[i] = strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*"); line == "...\n" {
			lines[i] = `(.*\n)*`
		}
	}
	return regexp.MustCompile(`^` + strings.Join(lines, "") + `$`).MatchString(printed)
}
