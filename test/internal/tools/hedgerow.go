package tools

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"hedgerow.dev/hedgerow/test/internal/child"
)

// Hedgerow builds cmd/hedgerow, with or without the race detector, and returns its path. All test packages use the same
// file under bin/test. `go build` leaves a file alone that is up to date, so only the first of them links it.
func Hedgerow(ctx context.Context, race bool) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	// Without debug information, linking takes half as long. Stack traces and profiles do not need it.
	// The tag is the Makefile's LEAN.
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-tags=kustomize_disable_go_plugin_support"}
	variant := "plain"
	if race {
		args, variant = append(args, "-race"), "race"
	}
	dir := filepath.Join(root, "bin", "test", variant)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	held, err := lock(ctx, dir+".lock", io.Discard)
	if err != nil {
		return "", err
	}
	defer held.Close()
	path := filepath.Join(dir, "hedgerow")
	cmd := exec.Command("go", append(args, "-o", path, "./cmd/hedgerow")...)
	if cmd.Dir = root; race {
		cmd.Env = append(cmd.Environ(), "CGO_ENABLED=1") // The Makefile turns it off.
	}
	return path, child.Check(ctx, cmd)
}
