package release

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestArchiveRunsTheMainJob(t *testing.T) {
	output(t, clone, "make", "dist", "PLATFORMS="+hostPlatform)
	name := fmt.Sprintf("hedgerow_%s_%s_%s.tar.gz", version, runtime.GOOS, runtime.GOARCH)
	archive := filepath.Join(clone, "dist", name)
	want := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(harness.ReadFile(t, archive))), name)
	if got := harness.ReadFile(t, clone, "dist", "checksums.txt"); got != want {
		t.Errorf("checksums.txt is %q, want %q", got, want)
	}

	dir := t.TempDir()
	output(t, dir, "tar", "-xzf", archive, "hedgerow", "LICENSE")
	binary := filepath.Join(dir, "hedgerow")
	wantVersion(t, binary)
	startDaemon(t, binary, harness.Namespace)
	wantMainJob(t)
}

func TestInstallFromCloneRunsTheMainJob(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("GOBIN", bin)
	output(t, clone, "sh", "-ec", steps(t, "docs/start/install.md", "The command"))
	startDaemon(t, filepath.Join(bin, "hedgerow"), harness.Namespace)
	wantMainJob(t)
}

func TestBinaryIsLean(t *testing.T) {
	const limit = 45 << 20
	binary := hostBinary(t)
	size := len(harness.ReadFile(t, binary))
	t.Logf("the binary has %.1f MiB", float64(size)/(1<<20))
	if size > limit {
		t.Errorf("the binary has %d bytes, want at most %d", size, limit)
	}
	info, err := buildinfo.ReadFile(binary)
	harness.Must(t, err)
	modules := info.String()
	for module, want := range map[string]bool{
		"k8s.io/client-go":               true,
		"k8s.io/kubernetes":              false,
		"sigs.k8s.io/controller-runtime": false,
	} {
		if got := strings.Contains(modules, "\t"+module+"\t"); got != want {
			t.Errorf("the binary holds %s: %t, want %t", module, got, want)
		}
	}
}
