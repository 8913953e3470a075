package release

import (
	"debug/elf"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// exampleRegistry is the one word of the documented steps that a user has to change.
const exampleRegistry = "registry.example.com"

func TestReadmeInstallsAnImageThatWorks(t *testing.T) {
	crane := tool(t, "crane")
	registry := serve(t, crane, "registry", "serve", "--address")
	removeInstall(t)
	install := steps(t, "README.md", "Install")
	if !strings.Contains(install, exampleRegistry) {
		t.Fatalf("the README's steps name another registry than %s:\n%s", exampleRegistry, install)
	}
	output(t, clone, "sh", "-ec", strings.ReplaceAll(install, exampleRegistry, registry))

	image := kubectl(t, "get", "deployment/hedgerow", "-n", harness.Namespace,
		"-o", "jsonpath={.spec.template.spec.containers[0].image}")
	if !strings.HasPrefix(image, registry+"/") {
		t.Fatalf("the Deployment runs %s, which is not in the registry %s", image, registry)
	}
	output(t, clone, crane, "validate", "--remote", image)
	binaries := map[string]string{}
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		binaries["linux/"+arch] = pull(t, image, "linux/"+arch)
		wantStatic(t, binaries["linux/"+arch], machine)
	}

	binary := binaries[hostPlatform]
	if runtime.GOOS != "linux" {
		t.Log("the image's binary needs Linux, so the one for this machine stands in")
		binary = hostBinary(t)
	}
	wantVersion(t, binary)
	startDaemon(t, binary, harness.Namespace)
	wantMainJob(t)
}

// pull unpacks one platform of an image, and returns the path of its entrypoint.
func pull(t *testing.T, image, platform string) string {
	t.Helper()
	crane, dir := tool(t, "crane"), t.TempDir()
	var file struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	harness.Must(t, json.Unmarshal([]byte(output(t, dir, crane, "config", "--platform", platform, image)), &file))
	if file.Config.User != "65532:65532" || len(file.Config.Entrypoint) != 1 {
		t.Fatalf("%s has %+v, want user 65532:65532 and one word of entrypoint", platform, file.Config)
	}
	output(t, dir, crane, "export", "--platform", platform, image, "root.tar")
	output(t, dir, "tar", "-xpf", "root.tar")
	binary := filepath.Join(dir, file.Config.Entrypoint[0])
	info, err := os.Stat(binary)
	harness.Must(t, err)
	if info.Mode().Perm()&0o001 == 0 {
		t.Errorf("%s: the entrypoint's mode is %s, so only root may run it", platform, info.Mode())
	}
	return binary
}

func wantStatic(t *testing.T, binary string, machine elf.Machine) {
	t.Helper()
	file, err := elf.Open(binary)
	harness.Must(t, err)
	defer file.Close()
	if file.Machine != machine {
		t.Errorf("the binary is for %s, want %s", file.Machine, machine)
	}
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Errorf("the binary for %s needs a dynamic linker, and the image has none", machine)
	}
}

// The two builds differ in their folder, their git state, their time and their destination.
func TestImageIsReproducible(t *testing.T) {
	crane, dist := tool(t, "crane"), t.TempDir()
	registry := serve(t, crane, "registry", "serve", "--address")
	pushed, loaded := registry+"/pushed:1", registry+"/loaded:1"
	printed := output(t, clone, "make", "--silent", "image", "IMAGE="+pushed)

	elsewhere := t.TempDir()
	output(t, clone, "git", "checkout-index", "--all", "--prefix", elsewhere+"/")
	output(t, elsewhere, "make", "image", "DIST="+dist)
	layout := t.TempDir()
	output(t, layout, "tar", "-xf", filepath.Join(dist, "hedgerow-image.tar"))
	output(t, layout, crane, "push", ".", loaded)

	digest := output(t, dist, crane, "digest", pushed)
	if want := pushed + "@" + digest; printed != want {
		t.Errorf("make image printed %q, want %q", printed, want)
	}
	if other := output(t, dist, crane, "digest", loaded); other != digest {
		t.Errorf("one build gave %s and the other %s", digest, other)
	}
}

func TestImageNeedsATag(t *testing.T) {
	registry := serve(t, tool(t, "crane"), "registry", "serve", "--address")
	result := try(t, command(clone, "make", "--silent", "image", "IMAGE="+registry+"/hedgerow"))
	if result.Code == 0 || !strings.Contains(result.Stderr, "REGISTRY/NAME:TAG") {
		t.Errorf("got %+v, want a failure that shows how to write the name", result)
	}
}
