// Package platforms tests what a tenant label does on each kind of cluster. A fixture puts a platform's objects on a
// real API server, and a model of its network plugin says who then reaches whom. No packet is sent.
//
// The tests share one control plane, and run one at a time. Each starts a daemon of its own and removes what it made.
package platforms

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"hedgerow.dev/hedgerow/test/harness"
)

var (
	cluster  *harness.Cluster
	released = flag.String("released", "",
		"with -run TestFixtures: a binary of commit 3409cc7, which must fail just the checks that each fixture lists")
)

func TestMain(m *testing.M) {
	flag.Parse()
	harness.Main(m, harness.Options{NoControllerManager: true, Binary: *released}, setUp)
}

func setUp(ctx context.Context, c *harness.Cluster) error {
	cluster = c
	// Not every platform has this Service, so the fixtures bring their own.
	return cluster.Client.CoreV1().Services("kube-system").Delete(ctx, "kube-dns", metav1.DeleteOptions{})
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func clientFor(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace())
}

// apply applies manifests until the test ends. It waits for an API that is not served yet.
func apply(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range harness.Parse(t, manifests) {
		cluster.Eventually(t, func() error { return put(t, object) })
	}
	t.Cleanup(func() { remove(t, manifests) })
}

func put(t *testing.T, object *unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	_, err := clientFor(object).Apply(harness.Context(t), object.GetName(), object, options)
	return err
}

// remove removes what the manifests name, if it is there.
func remove(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range harness.Parse(t, manifests) {
		if object.GetName() == "kube-system" { // It cannot be deleted.
			object.SetLabels(nil)
			harness.Must(t, put(t, object))
			continue
		}
		cluster.Eventually(t, func() error {
			err := clientFor(object).Delete(harness.Context(t), object.GetName(), metav1.DeleteOptions{})
			if err == nil && object.GetKind() == "Namespace" {
				err = finalize(harness.Context(t), object.GetName())
			}
			if err == nil {
				_, err = clientFor(object).Get(harness.Context(t), object.GetName(), metav1.GetOptions{})
			}
			if apierrors.IsNotFound(err) {
				return nil
			}
			return errors.Join(err, fmt.Errorf("%s %s is still there", object.GetKind(), object.GetName()))
		})
	}
}

// finalize ends a terminating namespace at once. The controller manager would take five seconds.
func finalize(ctx context.Context, name string) error {
	core, options, all := cluster.Client.CoreV1(), metav1.DeleteOptions{}, metav1.ListOptions{}
	if err := errors.Join(
		cluster.Client.NetworkingV1().NetworkPolicies(name).DeleteCollection(ctx, options, all),
		core.ResourceQuotas(name).DeleteCollection(ctx, options, all),
		core.LimitRanges(name).DeleteCollection(ctx, options, all),
	); err != nil {
		return err
	}
	_, err := core.Namespaces().
		Finalize(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.UpdateOptions{})
	return err
}

func configMap(name, config string) string {
	return fmt.Sprintf("\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: %s}, "+
		"data: {config.yaml: %q}}\n", name, harness.Namespace, config)
}

// setConfig sets the config. When the test ends it goes, with all that the daemon has saved.
func setConfig(t *testing.T, config string) {
	t.Helper()
	apply(t, configMap("hedgerow-config", config))
	t.Cleanup(func() { remove(t, configMap("hedgerow-state", "")) })
}

// startDaemon runs a daemon until the test ends.
func startDaemon(t *testing.T, flags ...string) *harness.Daemon {
	t.Helper()
	daemon, err := cluster.StartDaemon(harness.Context(t), append(flags, "--leader-elect=false")...)
	harness.Must(t, err)
	t.Cleanup(func() {
		daemon.MustStop(t)
		if t.Failed() {
			t.Logf("The daemon's log ends:\n%s", daemon.Tail(5))
		}
	})
	harness.Must(t, daemon.WaitLeader(harness.Context(t)))
	return daemon
}

// hedgerow runs a command, wants this exit code, and decodes its JSON.
func hedgerow[T any](t *testing.T, code int, args ...string) (answer T) {
	t.Helper()
	result, err := cluster.Hedgerow(harness.Context(t), append(args, "-o", "json")...)
	harness.Must(t, err)
	if result.Code != code {
		t.Fatalf("hedgerow %s: exit code %d, want %d\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	harness.Must(t, json.Unmarshal([]byte(result.Stdout), &answer))
	return answer
}

type status struct {
	Platform struct{ Names []string }
}

// converge waits until the daemon has nothing left to do in these namespaces, or in all.
func converge(t *testing.T, namespaces ...string) status {
	t.Helper()
	return hedgerow[status](t, 0, append([]string{"status", "--wait", "--timeout", harness.Patience.String()},
		namespaces...)...)
}
