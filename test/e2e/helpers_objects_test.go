package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

// ownedObjects maps resource/name, as in limitranges/hedgerow-tenant, to the object's identity.
type ownedObjects map[string]objectVersion

// objectVersion changes when an object is written or replaced.
type objectVersion struct {
	UID             types.UID
	ResourceVersion string
}

func ownedResources() []schema.GroupVersionResource {
	return []schema.GroupVersionResource{
		{Group: "networking.k8s.io", Version: "v1", Resource: "networkpolicies"},
		{Version: "v1", Resource: "limitranges"},
		{Version: "v1", Resource: "resourcequotas"},
		{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "rolebindings"},
		{Group: "kubeflow.org", Version: "v1alpha1", Resource: "poddefaults"},
	}
}

// owned returns what is labelled as hedgerow's in a namespace: for the given features, or for all.
func owned(t *testing.T, namespace string, features ...string) ownedObjects {
	t.Helper()
	objects := ownedObjects{}
	for _, resource := range ownedResources() {
		list, err := cluster.Dynamic.Resource(resource).Namespace(namespace).List(harness.Context(t), ownedBy(features...))
		if apierrors.IsNotFound(err) {
			continue // It is an optional API.
		}
		harness.Must(t, err)
		for _, item := range list.Items {
			version := objectVersion{UID: item.GetUID(), ResourceVersion: item.GetResourceVersion()}
			if resource.Resource == "resourcequotas" {
				version.ResourceVersion = "" // The controller manager writes a quota's status when it likes.
			}
			objects[resource.Resource+"/"+item.GetName()] = version
		}
	}
	return objects
}

func ownedBy(features ...string) metav1.ListOptions {
	selector := "app.kubernetes.io/managed-by=hedgerow"
	if len(features) > 0 {
		selector += ",hedgerow.dev/feature in (" + strings.Join(features, ",") + ")"
	}
	return metav1.ListOptions{LabelSelector: selector}
}

// ownedPolicies is owned for NetworkPolicies, and returns them whole.
func ownedPolicies(t *testing.T, namespace string, features ...string) []networkingv1.NetworkPolicy {
	t.Helper()
	list, err := cluster.Client.NetworkingV1().NetworkPolicies(namespace).List(harness.Context(t), ownedBy(features...))
	harness.Must(t, err)
	return list.Items
}

// waitNothingOwned waits until owned is empty.
func waitNothingOwned(t *testing.T, namespace string, features ...string) {
	t.Helper()
	cluster.Eventually(t, func() error { return same(ownedObjects{}, owned(t, namespace, features...)) })
}

// same fails with the difference between two values.
func same[T any](want, got T) error {
	if diff := cmp.Diff(want, got); diff != "" {
		return fmt.Errorf("(-want +got):\n%s", diff)
	}
	return nil
}

// absent takes the result of a Get, and fails unless it found nothing.
func absent(object metav1.Object, err error) error {
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%T %s exists", object, object.GetName())
}

// decode reads an object from formatted YAML.
func decode[T any](t *testing.T, format string, args ...any) *T {
	t.Helper()
	var object T
	harness.Must(t, yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), &object))
	return &object
}

// createPolicy creates a NetworkPolicy with a spec in YAML, and labels that are each key=value.
func createPolicy(t *testing.T, namespace, name, spec string, labels ...string) *networkingv1.NetworkPolicy {
	t.Helper()
	policy, err := cluster.Client.NetworkingV1().NetworkPolicies(namespace).Create(harness.Context(t),
		&networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labelSet(labels)},
			Spec:       *decode[networkingv1.NetworkPolicySpec](t, "%s", spec),
		}, metav1.CreateOptions{})
	harness.Must(t, err)
	return policy
}

func getPolicy(t *testing.T, namespace, name string) (*networkingv1.NetworkPolicy, error) {
	return cluster.Client.NetworkingV1().NetworkPolicies(namespace).Get(harness.Context(t), name, metav1.GetOptions{})
}

func deletePolicy(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Must(t, cluster.Client.NetworkingV1().NetworkPolicies(namespace).Delete(harness.Context(t), name,
		metav1.DeleteOptions{}))
}

// createPod creates a pod with these labels, each key=value. No node takes it, so it stays Pending.
func createPod(t *testing.T, namespace, name string, labels ...string) {
	t.Helper()
	object := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labelSet(labels)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.invalid/main"}}},
	}
	// A new quota refuses pods until the controller manager has given it a status.
	cluster.Eventually(t, func() error {
		_, err := cluster.Client.CoreV1().Pods(namespace).Create(harness.Context(t), object, metav1.CreateOptions{})
		return err
	})
}

// markReady does the kubelet's part, and waits for the pod if a controller has yet to create it.
func markReady(t *testing.T, namespace, name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		const status = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
		_, err := cluster.Client.CoreV1().Pods(namespace).
			Patch(harness.Context(t), name, types.StrategicMergePatchType, []byte(status), metav1.PatchOptions{}, "status")
		return err
	})
}

func deletePod(t *testing.T, namespace, name string) {
	t.Helper()
	harness.Must(t, cluster.Client.CoreV1().Pods(namespace).Delete(harness.Context(t), name, metav1.DeleteOptions{}))
}
