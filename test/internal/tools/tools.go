// Package tools finds the programs that tests, the demo and the linter run, and installs those that are missing.
package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"hedgerow.dev/hedgerow/test/internal/child"
)

const (
	binEnv   = "HEDGEROW_TEST_BIN"
	cacheEnv = "HEDGEROW_CACHE"
)

// Find returns the path of the named program: from the folder in HEDGEROW_TEST_BIN, else from conda-forge where
// micromamba is installed, else built from its Go module. One that has no module may also be on the PATH. It tells
// progress before it does anything slow.
func Find(ctx context.Context, name string, progress io.Writer) (string, error) {
	p, known := programs()[name]
	if !known {
		names := slices.Sorted(maps.Keys(programs()))
		return "", fmt.Errorf("unknown program %q: choose from %s", name, strings.Join(names, ", "))
	}
	if dir := os.Getenv(binEnv); dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return "", fmt.Errorf("%s is %q, which is not a folder: correct or unset it", binEnv, dir)
		}
		if path := filepath.Join(dir, name); exists(path) {
			return filepath.Abs(path)
		}
		fmt.Fprintf(progress, "%s has no %s; using the default one.\n", binEnv, name)
	}
	if path, err := exec.LookPath(name); err == nil && p.module == "" {
		return path, nil
	}
	if micromamba, err := exec.LookPath("micromamba"); err == nil && p.conda != "" {
		path, err := fromConda(ctx, micromamba, name, p, progress)
		if err == nil || ctx.Err() != nil || p.module == "" {
			return path, err
		}
		fmt.Fprintf(progress, "conda-forge did not provide %s; using its Go module. %v\n", name, err)
	}
	if p.module == "" {
		return "", fmt.Errorf("%s is not on the PATH: install %s, or micromamba", name, strings.Split(p.conda, "=")[0])
	}
	path, err := fromModule(ctx, name, p, progress)
	if err != nil {
		return "", fmt.Errorf("build %s (or put one in a folder and name that in %s): %w", name, binEnv, err)
	}
	return path, nil
}

func fromConda(ctx context.Context, micromamba, name string, p program, progress io.Writer) (string, error) {
	entry := "conda-" + strings.ReplaceAll(p.conda, "=", "-")
	return cached(ctx, entry, name, progress, func(dir string) error {
		fmt.Fprintf(progress, "Installing %s from conda-forge, once. It usually takes under a minute.\n", p.conda)
		return child.Check(ctx, exec.Command(micromamba, "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", p.conda))
	})
}

func fromModule(ctx context.Context, name string, p program, progress io.Writer) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	module := filepath.Join(root, "test", "tools", p.module)
	pins, err := sources(module)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(append(pins, p.ldflags+p.tags...))
	return cached(ctx, fmt.Sprintf("go-%s-%x", name, digest[:6]), name, progress, func(dir string) error {
		fmt.Fprintf(progress, "Building %s from source, once. It takes about %s on two cores.\n", name, p.buildTime)
		cmd := exec.Command("go", "build", "-buildvcs=false", "-tags", p.tags, "-ldflags", "-s -w "+p.ldflags,
			"-o", filepath.Join(dir, "bin", name), p.pkg)
		cmd.Dir = module
		cmd.Env = append(cmd.Environ(), "GOWORK=off")
		if !p.likeDaemon {
			cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
		}
		return child.Check(ctx, cmd)
	})
}

// sources returns what a module's program is made of: its go.mod, and any Go files beside that.
func sources(module string) ([]byte, error) {
	entries, err := os.ReadDir(module)
	if err != nil {
		return nil, err
	}
	var all []byte
	for _, entry := range entries {
		if name := entry.Name(); name == "go.mod" || filepath.Ext(name) == ".go" {
			content, err := os.ReadFile(filepath.Join(module, name))
			if err != nil {
				return nil, err
			}
			all = append(all, content...)
		}
	}
	return all, nil
}

// Root returns the top folder of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "go.mod")) || !exists(filepath.Join(dir, "test", "tools")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is outside hedgerow's checkout: run this from inside it")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
