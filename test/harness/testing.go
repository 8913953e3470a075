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

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Patience is how long a test waits for something that must happen. Only a failing test waits that long.
const Patience = time.Minute

// Main is the body of a TestMain whose tests share one cluster. It starts the cluster, calls setUp, runs the tests and
// stops the cluster.
func Main(m *testing.M, options Options, setUp func(context.Context, *Cluster) error) {
	flag.Parse()
	ctx := context.Background()
	c, err := Start(ctx, options)
	if err == nil {
		if err = setUp(ctx, c); err == nil {
			m.Run()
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
	c, err := Start(t.Context(), options)
	Must(t, err)
	t.Cleanup(func() { Must(t, c.Stop()) })
	return c
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls check until it returns nil, and ends the test if it never does. It works in cleanups too.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Must(t, Poll(Context(t), Patience, func(context.Context) error { return check() }))
}

// Context is t.Context, but stays usable in cleanups.
func Context(t testing.TB) context.Context { return context.WithoutCancel(t.Context()) }

// ReadFile returns the text of the file whose path has these parts.
func ReadFile(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	Must(t, err)
	return string(content)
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
