package release

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/child"
)

const hostPlatform = runtime.GOOS + "/" + runtime.GOARCH

// serve starts a program whose last argument is a flag that takes its address. It returns that address, once it is
// open, and stops the program when the test ends.
func serve(t *testing.T, program string, args ...string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	address := listener.Addr().String()
	harness.Must(t, listener.Close())

	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	harness.Must(t, err)
	defer log.Close()
	cmd := command(dir, program, append(args, address)...)
	cmd.Stdout, cmd.Stderr = log, log
	process, err := child.Start(cmd)
	harness.Must(t, err)
	t.Cleanup(func() {
		defer process.Kill()
		// A daemon that is asked to stop releases its Lease, so the next test's need not wait it out.
		_ = process.Signal(syscall.SIGTERM)
		ctx, cancel := context.WithTimeout(harness.Context(t), harness.Patience)
		defer cancel()
		if _, err := process.Wait(ctx); err != nil {
			t.Errorf("%s did not stop: %v", program, err)
		}
		if t.Failed() {
			t.Logf("The log of %s:\n%s", program, harness.ReadFile(t, log.Name()))
		}
	})
	cluster.Eventually(t, func() error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	})
	return address
}

// startDaemon runs a binary with the rights of the ServiceAccount in a namespace, and returns its address.
func startDaemon(t *testing.T, binary, namespace string) string {
	t.Helper()
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), namespace, harness.ServiceAccount)
	harness.Must(t, err)
	return serve(t, binary, "run", "--kubeconfig", kubeconfig, "--namespace", namespace, "--listen")
}

// hostBinary returns the release binary for this machine. Only serial tests may call it.
func hostBinary(t *testing.T) string {
	t.Helper()
	path := filepath.Join("dist", "bin", hostPlatform, "hedgerow")
	if _, err := os.Stat(filepath.Join(clone, path)); err != nil {
		output(t, clone, "make", path)
	}
	return filepath.Join(clone, path)
}

// newNamespace takes each label as key=value, without hedgerow's prefix.
func newNamespace(t *testing.T, prefix string, labels ...string) string {
	t.Helper()
	meta := metav1.ObjectMeta{GenerateName: prefix + "-", Labels: map[string]string{}}
	for _, label := range labels {
		key, value, _ := strings.Cut(label, "=")
		meta.Labels["hedgerow.dev/"+key] = value
	}
	namespace, err := cluster.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: meta},
		metav1.CreateOptions{})
	harness.Must(t, err)
	return namespace.Name
}

func waitReady(t *testing.T, namespace string) {
	t.Helper()
	kubectl(t, "wait", "namespace/"+namespace, "--for=condition=hedgerow.dev/Ready", "--timeout",
		harness.Patience.String())
}

// wantMainJob has a running daemon wall in a tenant: its namespaces reach each other, a stranger reaches neither, and
// they have a quota.
func wantMainJob(t *testing.T) {
	t.Helper()
	stranger := newNamespace(t, "stranger")
	web, shop := newNamespace(t, "web", "tenant=acme"), newNamespace(t, "shop", "tenant=acme")
	waitReady(t, web)
	waitReady(t, shop)

	network := cluster.Network(t)
	for from, want := range map[string]bool{web: true, stranger: false} {
		ports := network.Ports(reach.Endpoint{Namespace: from}, reach.Endpoint{Namespace: shop})
		if got := !ports.IsEmpty(); got != want {
			t.Errorf("%s reaches %s: %t, want %t", from, shop, got, want)
		}
	}
	kubectl(t, "get", "resourcequota/hedgerow-tenant", "-n", shop)
}

// removeInstall takes away what the harness installed, until the test ends. Without a controller manager a namespace
// never goes, so that stays.
func removeInstall(t *testing.T) {
	t.Helper()
	cluster.SetConfig(t, "version: 1") // A daemon that has none would not serve beside what another installation wrote.
	kubectl(t, "delete", "-n", harness.Namespace, "-f", "manifests/rbac.yaml", "-f", "manifests/viewer.yaml",
		"-f", "manifests/deployment.yaml")
	t.Cleanup(func() { kubectl(t, "apply", "-k", "manifests") })
}

// steps returns the first block of shell commands under a heading of a page.
func steps(t *testing.T, page, heading string) string {
	t.Helper()
	_, section, _ := strings.Cut(harness.ReadFile(t, clone, page), "\n## "+heading+"\n")
	_, block, _ := strings.Cut(section, "```sh\n")
	block, _, found := strings.Cut(block, "```")
	if !found {
		t.Fatalf("%s has no commands under %q", page, heading)
	}
	return block
}

func wantVersion(t *testing.T, binary string) {
	t.Helper()
	if got := output(t, t.TempDir(), binary, "--version"); !strings.Contains(got, version) {
		t.Errorf("%s reports %q, want %s", binary, got, version)
	}
}
