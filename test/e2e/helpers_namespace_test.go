package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

// The keys are spelt out here, not imported, so that a change to the public interface fails a test. Those that end in
// = are for writing changes, as in label(t, ns, tenantIs+"acme").
const (
	tenantIs    = "hedgerow.dev/tenant="
	profileIs   = "hedgerow.dev/profile="
	meshIs      = "hedgerow.dev/mesh="
	messagingIs = "hedgerow.dev/messaging="

	readyCondition   = "hedgerow.dev/Ready"
	warningCondition = "hedgerow.dev/Warning"
	fencedCondition  = "hedgerow.dev/Fenced"
)

// clientOf is the label that lets a namespace use the brokers of another.
func clientOf(namespace string) string { return "client.hedgerow.dev/" + namespace + "=true" }

// newNamespace creates a namespace with a unique name and these labels, each key=value. It goes when the test ends.
func newNamespace(t *testing.T, labels ...string) string {
	t.Helper()
	return createNamespace(t, unique("ns"), labels...)
}

// createNamespace is newNamespace with a given name.
func createNamespace(t *testing.T, name string, labels ...string) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labelSet(labels)}}
	_, err := cluster.Client.CoreV1().Namespaces().Create(harness.Context(t), namespace, metav1.CreateOptions{})
	harness.Must(t, err)
	t.Cleanup(func() { deleteNamespace(t, name) })
	return name
}

// deleteNamespace starts the deletion, which takes some seconds. The daemon leaves a terminating namespace alone.
func deleteNamespace(t *testing.T, name string) {
	t.Helper()
	err := cluster.Client.CoreV1().Namespaces().Delete(harness.Context(t), name, metav1.DeleteOptions{})
	if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		harness.Must(t, err)
	}
}

func waitNamespaceGone(t *testing.T, name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		return absent(cluster.Client.CoreV1().Namespaces().Get(harness.Context(t), name, metav1.GetOptions{}))
	})
}

func getNamespace(t *testing.T, name string) *corev1.Namespace {
	t.Helper()
	namespace, err := cluster.Client.CoreV1().Namespaces().Get(harness.Context(t), name, metav1.GetOptions{})
	harness.Must(t, err)
	return namespace
}

// label changes a namespace's labels in one write. As with kubectl, key=value sets one and key- removes it.
func label(t *testing.T, namespace string, changes ...string) {
	t.Helper()
	patchMetadata(t, namespace, "labels", changes)
}

// annotate is label for annotations.
func annotate(t *testing.T, namespace string, changes ...string) {
	t.Helper()
	patchMetadata(t, namespace, "annotations", changes)
}

func patchMetadata(t *testing.T, namespace, field string, changes []string) {
	t.Helper()
	values := map[string]*string{}
	for _, change := range changes {
		if key, value, set := strings.Cut(change, "="); set {
			values[key] = &value
		} else {
			values[strings.TrimSuffix(change, "-")] = nil
		}
	}
	encoded, err := json.Marshal(values)
	harness.Must(t, err)
	patch := fmt.Appendf(nil, `{"metadata": {%q: %s}}`, field, encoded)
	_, err = cluster.Client.CoreV1().Namespaces().
		Patch(harness.Context(t), namespace, types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Must(t, err)
}

// waitLabels waits until a namespace has each key=value, and lacks each key-.
func waitLabels(t *testing.T, namespace string, wants ...string) {
	t.Helper()
	cluster.Eventually(t, func() error { return hasLabels(getNamespace(t, namespace), wants...) })
}

func hasLabels(object metav1.Object, wants ...string) error {
	for _, want := range wants {
		key, value, set := strings.Cut(want, "=")
		if !set {
			key = strings.TrimSuffix(want, "-")
		}
		if got, has := object.GetLabels()[key]; has != set || got != value {
			return fmt.Errorf("%s has the labels %v, want %s", object.GetName(), object.GetLabels(), want)
		}
	}
	return nil
}

func labelSet(pairs []string) map[string]string {
	set := map[string]string{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		set[key] = value
	}
	return set
}
