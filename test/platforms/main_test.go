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
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"hedgerow.dev/hedgerow/test/harness"
)

// patience bounds every wait. Only a failure waits it out.
const patience = time.Minute

var (
	cluster  *harness.Cluster
	released = flag.String("released", "",
		"with -run TestFixtures: a binary of commit 3409cc7, which must fail just the checks that each fixture lists")
)

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) (err error) {
	flag.Parse()
	ctx := context.Background()
	if cluster, err = harness.Start(ctx, harness.Options{NoControllerManager: true, Binary: *released}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	// Not every platform has this Service, so the fixtures bring their own.
	if err := cluster.Client.CoreV1().Services("kube-system").Delete(ctx, "kube-dns", metav1.DeleteOptions{}); err != nil {
		return err
	}
	m.Run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ctxOf is t.Context, but stays usable in cleanups.
func ctxOf(t *testing.T) context.Context { return context.WithoutCancel(t.Context()) }

func eventually(t *testing.T, check func() error) {
	t.Helper()
	must(t, harness.Poll(ctxOf(t), patience, func(context.Context) error { return check() }))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func parse(t *testing.T, manifests string) (objects []*unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		if object != nil {
			objects = append(objects, object)
		}
	}
}

func clientFor(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace())
}

// apply applies manifests until the test ends. It waits for an API that is not served yet.
func apply(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range parse(t, manifests) {
		eventually(t, func() error { return put(t, object) })
	}
	t.Cleanup(func() { remove(t, manifests) })
}

func put(t *testing.T, object *unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: "test", Force: true}
	_, err := clientFor(object).Apply(ctxOf(t), object.GetName(), object, options)
	return err
}

// remove removes what the manifests name, if it is there.
func remove(t *testing.T, manifests string) {
	t.Helper()
	for _, object := range parse(t, manifests) {
		if object.GetName() == "kube-system" { // It cannot be deleted.
			object.SetLabels(nil)
			must(t, put(t, object))
			continue
		}
		eventually(t, func() error {
			err := clientFor(object).Delete(ctxOf(t), object.GetName(), metav1.DeleteOptions{})
			if err == nil && object.GetKind() == "Namespace" {
				err = finalize(ctxOf(t), object.GetName())
			}
			if err == nil {
				_, err = clientFor(object).Get(ctxOf(t), object.GetName(), metav1.GetOptions{})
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
	daemon, err := cluster.StartDaemon(ctxOf(t), append(flags, "--leader-elect=false")...)
	must(t, err)
	t.Cleanup(func() {
		stop(t, daemon)
		if t.Failed() {
			t.Logf("The daemon's log ends:\n%s", daemon.Tail(5))
		}
	})
	must(t, daemon.WaitLeader(ctxOf(t)))
	return daemon
}

func stop(t *testing.T, daemon *harness.Daemon) {
	t.Helper()
	_, err := daemon.Stop(ctxOf(t))
	must(t, err)
}

// waitRight waits until the API server grants the daemon a right, or refuses it.
func waitRight(t *testing.T, right authorizationv1.ResourceAttributes, granted bool) {
	t.Helper()
	eventually(t, func() error {
		may, err := cluster.DaemonMay(ctxOf(t), right)
		if err == nil && may != granted {
			return fmt.Errorf("that the daemon may %s %s is %t", right.Verb, right.Resource, may)
		}
		return err
	})
}

// hedgerow runs a command, wants this exit code, and decodes its JSON.
func hedgerow[T any](t *testing.T, code int, args ...string) (answer T) {
	t.Helper()
	result, err := cluster.Hedgerow(ctxOf(t), append(args, "-o", "json")...)
	must(t, err)
	if result.Code != code {
		t.Fatalf("hedgerow %s: exit code %d, want %d\n%s%s", args, result.Code, code, result.Stdout, result.Stderr)
	}
	must(t, json.Unmarshal([]byte(result.Stdout), &answer))
	return answer
}

type status struct {
	Platform struct{ Names []string }
}

// converge waits until the daemon has nothing left to do in these namespaces, or in all.
func converge(t *testing.T, namespaces ...string) status {
	t.Helper()
	return hedgerow[status](t, 0, append([]string{"status", "--wait", "--timeout", patience.String()}, namespaces...)...)
}
