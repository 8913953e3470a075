package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"hedgerow.dev/hedgerow/controller/reach"
)

// Patience is how long a test waits for something that must happen. Only a failing test waits that long.
const Patience = time.Minute

// Main is the body of a TestMain whose tests share one cluster. It starts the cluster, calls setUp, runs the tests and
// then any final checks, and stops the cluster.
func Main(m *testing.M, options Options, setUp func(context.Context, *Cluster) error, finalChecks ...func() error) {
	flag.Parse()
	if flagIsSet("test.list") {
		m.Run()
		return
	}
	ctx := context.Background()
	c, err := Start(ctx, forTest(options))
	if err == nil {
		if err = setUp(ctx, c); err == nil {
			m.Run()
			for _, check := range finalChecks {
				err = errors.Join(err, check())
			}
		}
		err = errors.Join(err, c.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// StartFor starts a cluster that stops when the test ends.
func StartFor(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), forTest(options))
	Must(t, err)
	t.Cleanup(func() { Must(t, c.Stop()) })
	return c
}

// forTest has each server of the control plane use one core and collect garbage less often. That saves CPU time, which
// several clusters at once are short of. The benchmarks call Start themselves, and so measure stock servers.
func forTest(options Options) Options {
	options.serverEnv = []string{"GOGC=300", "GOMAXPROCS=1"}
	return options
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Context is t.Context, but stays usable in cleanups. So do all the helpers that take a test.
func Context(t testing.TB) context.Context { return context.WithoutCancel(t.Context()) }

// ReadFile returns the text of the file whose path has these parts.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(content)
}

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

// Parse returns the objects in a stream of YAML documents.
func Parse(t testing.TB, manifests string) (objects []*unstructured.Unstructured) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		Must(t, err)
		if object != nil {
			objects = append(objects, object)
		}
	}
}

// Eventually polls check until it returns nil. If it never does, the test ends and shows the daemons' last log lines.
func (c *Cluster) Eventually(t testing.TB, check func() error) {
	t.Helper()
	c.EventuallyContext(t, func(context.Context) error { return check() })
}

// EventuallyContext is Eventually for a check that might hang. Its context ends when the time is up.
func (c *Cluster) EventuallyContext(t testing.TB, check func(context.Context) error) {
	t.Helper()
	if err := Poll(Context(t), c.patience, check); err != nil {
		t.Fatalf("%v%s", err, c.DaemonLogs())
	}
}

// MustStop sends SIGTERM, and ends the test unless the daemon exits with code 0.
func (d *Daemon) MustStop(t testing.TB) {
	t.Helper()
	code, err := d.Stop(Context(t))
	Must(t, err)
	if code != 0 {
		t.Fatalf("the daemon's exit code is %d, want 0. Its log ends:\n%s", code, d.Tail(15))
	}
}

// MustKubectl is Kubectl, and ends the test if that fails. It starts a process, so in a loop prefer Client.
func (c *Cluster) MustKubectl(t testing.TB, args ...string) string {
	t.Helper()
	return c.MustKubectlInput(t, "", args...)
}

// MustKubectlInput is MustKubectl with standard input.
func (c *Cluster) MustKubectlInput(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	output, err := c.KubectlInput(Context(t), stdin, args...)
	Must(t, err)
	return output
}

// SetConfig replaces the text in hedgerow-config, and does not wait for a daemon to accept it.
func (c *Cluster) SetConfig(t testing.TB, text string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"data": {"config.yaml": %q}}`, text)
	_, err := c.Client.CoreV1().ConfigMaps(Namespace).
		Patch(Context(t), "hedgerow-config", types.MergePatchType, patch, metav1.PatchOptions{})
	Must(t, err)
}

// WaitRight waits until the API server grants the daemon a right, or refuses it. The authorizer learns of a changed
// role through a watch.
func (c *Cluster) WaitRight(t testing.TB, right authorizationv1.ResourceAttributes, granted bool) {
	t.Helper()
	c.EventuallyContext(t, c.checkRight(right, granted))
}

// RequestsSince returns the daemon's requests after an Audit.Mark.
func (c *Cluster) RequestsSince(t testing.TB, mark Mark) Requests {
	t.Helper()
	requests, err := c.Audit.Since(mark)
	Must(t, err)
	return requests
}

// Network returns who reaches whom under the NetworkPolicies that the cluster has now.
func (c *Cluster) Network(t testing.TB) *reach.Network {
	t.Helper()
	namespaces, err := c.Client.CoreV1().Namespaces().List(Context(t), metav1.ListOptions{})
	Must(t, err)
	policies, err := c.Client.NetworkingV1().NetworkPolicies("").List(Context(t), metav1.ListOptions{})
	Must(t, err)
	return reach.New(Pointers(namespaces.Items), Pointers(policies.Items))
}

// Pointers returns a pointer to each item of a list.
func Pointers[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}
