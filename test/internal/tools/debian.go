package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/test/internal/child"
)

// Debian returns a root folder for chroot, which holds a shell, the named packages and all that they depend on. They
// are only unpacked, so none of their scripts runs and no service starts.
func Debian(ctx context.Context, packages []string, progress io.Writer) (string, error) {
	packages = slices.Concat(packages, []string{"base-files", "coreutils", "dash"})
	slices.Sort(packages)
	packages = slices.Compact(packages)
	list := strings.Join(packages, " ")
	digest := sha256.Sum256([]byte(list))
	shell, err := cached(ctx, fmt.Sprintf("debian-%x", digest[:6]), "sh", progress, func(root string) error {
		if _, err := exec.LookPath("apt-get"); err != nil {
			return errors.New("apt-get is not on the PATH: run this on Debian, or in a privileged Debian container")
		}
		fmt.Fprintf(progress, "Unpacking Debian's %s, once. It usually takes under a minute.\n", list)
		return unpack(ctx, root, packages)
	})
	if err != nil {
		return "", fmt.Errorf("unpack Debian's %s: %w", list, err)
	}
	return filepath.Dir(filepath.Dir(shell)), nil
}

// unpack gives apt a state of its own, in which nothing is installed. It then downloads every dependency, whatever the
// machine has.
func unpack(ctx context.Context, root string, packages []string) error {
	state := filepath.Join(root, "apt")
	if err := os.MkdirAll(filepath.Join(state, "partial"), 0o750); err != nil {
		return err
	}
	options := []string{"-qq", "-o", "Dir::State::status=/dev/null", "-o", "Dir::State::lists=" + state,
		"-o", "Dir::Cache=" + state, "-o", "Dir::Cache::archives=" + state}
	download := append([]string{"install", "--download-only", "--no-install-recommends"}, packages...)
	for _, args := range [][]string{{"update", "--error-on=any"}, download} {
		if err := child.Check(ctx, exec.Command("apt-get", slices.Concat(options, args)...)); err != nil {
			return err
		}
	}
	// The empty hosts file is a place to mount one.
	const script = `for deb in "$0"/apt/*.deb; do dpkg -x "$deb" "$0"; done; rm -r "$0/apt"; : >"$0/etc/hosts"`
	return child.Check(ctx, exec.Command("sh", "-ec", script, root))
}
