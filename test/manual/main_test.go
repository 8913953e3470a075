// Package manual checks the README and docs/ against the product. It takes each list from the code or from the binary,
// so a new page, key or command is covered as soon as it exists.
package manual

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

// root is the checkout, from this package's folder.
const root = "../.."

var binary string

func TestMain(m *testing.M) {
	var err error
	if binary, err = tools.Hedgerow(context.Background(), false); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// hedgerow runs the binary, and returns all that it printed.
func hedgerow(t *testing.T, stdin string, args ...string) (output string, ok bool) {
	t.Helper()
	var text strings.Builder
	cmd := exec.Command(binary, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &text, &text
	code, err := child.Run(t.Context(), cmd)
	harness.Must(t, err)
	return text.String(), code == 0
}

// read gives a file by its path in the checkout.
func read(t *testing.T, name string) string {
	t.Helper()
	return harness.ReadFile(t, root, name)
}

// files lists those under the folders that have the suffix.
func files(t *testing.T, suffix string, folders ...string) (names []string) {
	t.Helper()
	for _, folder := range folders {
		harness.Must(t, fs.WalkDir(os.DirFS(root), folder, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.HasSuffix(name, suffix) {
				names = append(names, name)
			}
			return err
		}))
	}
	return names
}
