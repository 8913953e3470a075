package harness

import (
	"os"
	"path/filepath"
	"testing"
)

// WriteTree writes texts, by their relative paths, to a new temporary directory, and returns that.
func WriteTree(t testing.TB, texts map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		Must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}
