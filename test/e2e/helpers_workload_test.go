package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const workloadsComponent = "manifests/components/workloads"

// installWorkloadRights applies the opt-in component. A serial test takes it away again, so that the others run with
// the base rights; the parallel tests, which come last, share it.
func installWorkloadRights(t *testing.T) {
	t.Helper()
	if os.Getenv(serialEnv) != "" {
		t.Cleanup(func() { removeWorkloadRights(t) })
	}
	if !hasWorkloadRights(t) {
		cluster.MustKubectl(t, "apply", "--server-side", "-k", filepath.Join(cluster.Root, workloadsComponent))
		cluster.Eventually(t, func() error { return same(true, hasWorkloadRights(t)) })
	}
}

func removeWorkloadRights(t *testing.T) {
	t.Helper()
	serial(t)
	if hasWorkloadRights(t) {
		cluster.MustKubectl(t, "delete", "-k", filepath.Join(cluster.Root, workloadsComponent))
		cluster.Eventually(t, func() error { return same(false, hasWorkloadRights(t)) })
	}
}

func hasWorkloadRights(t *testing.T) bool {
	t.Helper()
	may, err := cluster.DaemonMay(harness.Context(t),
		authorizationv1.ResourceAttributes{Verb: "patch", Group: "apps", Resource: "statefulsets"})
	harness.Must(t, err)
	return may
}

// statefulSetYAML is a StatefulSet with one pod, labelled name=NAME, and a volume claim.
func statefulSetYAML(name string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s}
spec:
  replicas: 1
  serviceName: %[1]s
  selector: {matchLabels: {name: %[1]s}}
  template:
    metadata: {labels: {name: %[1]s}}
    spec:
      containers: [{name: main, image: "broker:1"}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`, name)
}

// runStatefulSet creates that StatefulSet, with any edits, and waits until its pods are ready.
func runStatefulSet(t *testing.T, namespace, name string, edits ...func(*appsv1.StatefulSetSpec)) {
	t.Helper()
	set := decode[appsv1.StatefulSet](t, "%s", statefulSetYAML(name))
	for _, edit := range edits {
		edit(&set.Spec)
	}
	_, err := cluster.Client.AppsV1().StatefulSets(namespace).Create(harness.Context(t), set, metav1.CreateOptions{})
	harness.Must(t, err)
	rollOutStatefulSet(t, namespace, name)
}

// runDeployment is runStatefulSet for a Deployment, which has no volume.
func runDeployment(t *testing.T, namespace, name string) {
	t.Helper()
	set := decode[appsv1.StatefulSet](t, "%s", statefulSetYAML(name))
	_, err := cluster.Client.AppsV1().Deployments(namespace).Create(harness.Context(t), &appsv1.Deployment{
		ObjectMeta: set.ObjectMeta,
		Spec:       appsv1.DeploymentSpec{Selector: set.Spec.Selector, Template: set.Spec.Template},
	}, metav1.CreateOptions{})
	harness.Must(t, err)
	rollOutDeployment(t, namespace, name)
}

func getStatefulSet(t *testing.T, namespace, name string) (*appsv1.StatefulSet, error) {
	return cluster.Client.AppsV1().StatefulSets(namespace).Get(harness.Context(t), name, metav1.GetOptions{})
}

// rollOutStatefulSet does the kubelet's part until the StatefulSet exists and has rolled out.
func rollOutStatefulSet(t *testing.T, namespace, name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		set, err := getStatefulSet(t, namespace, name)
		if err != nil {
			return err
		}
		got, want := set.Status, *set.Spec.Replicas
		return errors.Join(readyPods(t, namespace, name), same(set.Generation, got.ObservedGeneration),
			same([]int32{want, want, want}, []int32{got.Replicas, got.UpdatedReplicas, got.ReadyReplicas}))
	})
}

func rollOutDeployment(t *testing.T, namespace, name string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		deployment, err := cluster.Client.AppsV1().Deployments(namespace).Get(harness.Context(t), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		got, want := deployment.Status, *deployment.Spec.Replicas
		return errors.Join(readyPods(t, namespace, name), same(deployment.Generation, got.ObservedGeneration),
			same([]int32{want, want, want}, []int32{got.Replicas, got.UpdatedReplicas, got.AvailableReplicas}))
	})
}

// readyPods marks the pods labelled name=NAME ready. It fails when one is replaced meanwhile.
func readyPods(t *testing.T, namespace, name string) error {
	const status = `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}`
	var errs []error
	for _, pod := range podsNamed(t, namespace, name) {
		if pod.Status.Phase == corev1.PodPending {
			_, err := cluster.Client.CoreV1().Pods(namespace).
				Patch(harness.Context(t), pod.Name, types.StrategicMergePatchType, []byte(status), metav1.PatchOptions{}, "status")
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// podsNamed returns the pods labelled name=NAME.
func podsNamed(t *testing.T, namespace, name string) []corev1.Pod {
	t.Helper()
	pods, err := cluster.Client.CoreV1().Pods(namespace).List(harness.Context(t),
		metav1.ListOptions{LabelSelector: "name=" + name})
	harness.Must(t, err)
	return pods.Items
}

// brokerWrites returns the daemon's writes in a namespace, in order, as in "patch statefulsets/kafka". Those to the
// Namespace are left out, and a policy's name is, since it holds a hash.
func brokerWrites(t *testing.T, mark harness.Mark, namespace string) (writes []string) {
	t.Helper()
	for _, r := range objectWrites(t, mark, namespace) {
		switch r.Resource {
		case "namespaces":
		case "networkpolicies":
			writes = append(writes, r.Verb+" policy")
		default:
			writes = append(writes, r.Verb+" "+r.Resource+"/"+r.Name)
		}
	}
	return writes
}

// wantBrokerWrites wants exactly these, and waits for them, since the audit log trails the daemon.
func wantBrokerWrites(t *testing.T, mark harness.Mark, namespace string, want ...string) {
	t.Helper()
	var got []string
	cluster.Eventually(t, func() error {
		if got = brokerWrites(t, mark, namespace); len(got) < len(want) && slices.Equal(got, want[:len(got)]) {
			return fmt.Errorf("still to come: %s", strings.Join(want[len(got):], ", "))
		}
		return nil
	})
	harness.Must(t, same(want, got))
}

// putWorkloads creates or replaces a source of managed workloads.
func putWorkloads(t *testing.T, name string, manifests map[string]string) {
	t.Helper()
	sources := cluster.Client.CoreV1().ConfigMaps(harness.Namespace)
	source := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"hedgerow.dev/workloads": "true"}},
		Data:       manifests,
	}
	var err error
	if absent(sources.Get(harness.Context(t), name, metav1.GetOptions{})) == nil {
		_, err = sources.Create(harness.Context(t), source, metav1.CreateOptions{})
	} else {
		_, err = sources.Update(harness.Context(t), source, metav1.UpdateOptions{})
	}
	harness.Must(t, err)
}

// releaseClaimsAtEnd lets a test's namespaces finish deleting, which later serial tests wait for: the controller that
// takes the finalizer off a volume claim does not run here. Call it before making them, so that it runs after they go.
func releaseClaimsAtEnd(t *testing.T) {
	t.Helper()
	serial(t)
	t.Cleanup(func() {
		claims, err := cluster.Client.CoreV1().PersistentVolumeClaims("").List(harness.Context(t), metav1.ListOptions{})
		harness.Must(t, err)
		for _, claim := range claims.Items {
			_, err := cluster.Client.CoreV1().PersistentVolumeClaims(claim.Namespace).Patch(harness.Context(t), claim.Name,
				types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`), metav1.PatchOptions{})
			if !apierrors.IsNotFound(err) {
				harness.Must(t, err)
			}
		}
	})
}
