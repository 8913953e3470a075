package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/test/harness"
)

const builtInWorkloads = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: NS}, spec: {SELECT(web), POD(web, Always)}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: NS},
 spec: {SELECT(agent), POD(agent, Always)}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: NS},
 spec: {replicas: 2, ordinals: {start: 5}, podManagementPolicy: Parallel, SELECT(db), POD(db, Always)}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: batch, namespace: NS},
 spec: {completionMode: Indexed, completions: 2, parallelism: 2, POD(batch, Never)}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly, namespace: NS},
 spec: {schedule: '@yearly', suspend: true, jobTemplate: {spec: {POD(nightly, Never)}}}}
`

// selectorOfOnly selects the labels that a pod has, and the lack of all other keys. It leaves out the values that no
// manifest can tell.
func selectorOfOnly(pod *corev1.Pod, keys sets.Set[string]) string {
	var terms []string
	for _, key := range sets.List(keys) {
		value, has := pod.Labels[key]
		madeUp := strings.HasSuffix(key, "-hash") || strings.HasSuffix(key, "-uid") || strings.HasSuffix(key, "-generation")
		switch {
		case !has:
			terms = append(terms, fmt.Sprintf("{key: %s, operator: DoesNotExist}", key))
		case madeUp || value == "nightly-1":
			terms = append(terms, fmt.Sprintf("{key: %s, operator: Exists}", key))
		default:
			terms = append(terms, fmt.Sprintf("{key: %s, operator: In, values: [%q]}", key, value))
		}
	}
	return "{matchExpressions: [" + strings.Join(terms, ", ") + "]}"
}

func TestTemplatesGetTheLabelsOfTheRealControllers(t *testing.T) {
	serial(t)
	controllers, err := cluster.StartControllers(t.Context(), []string{"job-controller", "daemonset-controller"})
	harness.Must(t, err)
	t.Cleanup(controllers.Kill)
	namespace, node := newNamespace(t), unique("node")
	cluster.MustKubectlInput(t, "{apiVersion: v1, kind: Node, metadata: {name: "+node+"}}", "create", "-f", "-")
	t.Cleanup(func() { cluster.MustKubectl(t, "delete", "node", node) })
	manifests := regexp.MustCompile(`POD\((\w+), (\w+)\)`).ReplaceAllString(builtInWorkloads,
		"template: {metadata: {labels: {app: $1}}, spec: {restartPolicy: $2, tolerations: [{operator: Exists}], "+
			"containers: [{name: main, image: none}]}}")
	manifests = regexp.MustCompile(`SELECT\((\w+)\)`).ReplaceAllString(manifests, "selector: {matchLabels: {app: $1}}")
	manifests = strings.ReplaceAll(manifests, "NS", namespace)
	cluster.MustKubectlInput(t, "---"+manifests, "create", "-f", "-")
	cluster.MustKubectl(t, "create", "job", "nightly-1", "--from=cronjob/nightly", "-n", namespace)

	var pods *corev1.PodList
	cluster.Eventually(t, func() error {
		pods, err = cluster.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
		harness.Must(t, err)
		return same(7, len(pods.Items))
	})
	// Without its controller, the finalizer of a Job's pod would keep the namespace for ever.
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "jobs,daemonsets", "--all", "--cascade=foreground", "-n", namespace)
	})
	keys := sets.New[string]()
	for _, pod := range pods.Items {
		keys.Insert(slices.Collect(maps.Keys(pod.Labels))...)
	}
	// Each real pod gets a policy that opens one port of its own. The files have the policies, and not the pods.
	for i, pod := range pods.Items {
		manifests += fmt.Sprintf("---\n{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, "+
			"metadata: {name: p%d, namespace: %s}, spec: {podSelector: %s, ingress: [{ports: [{port: %d}]}]}}\n",
			i, namespace, selectorOfOnly(&pod, keys), 1000+i)
	}
	file := filepath.Join(t.TempDir(), "workloads.yaml")
	harness.Must(t, os.WriteFile(file, []byte(manifests), 0o600))
	for i, pod := range pods.Items {
		name := pod.Labels["app"]
		index := pod.Labels["apps.kubernetes.io/pod-index"] + pod.Labels[batchv1.JobCompletionIndexAnnotation]
		if index != "" {
			name += "-" + index
		}
		cli(t, fmt.Sprintf("reach -f %s %s/ %[2]s/%s --port %d", file, namespace, name, 1000+i), 0, fmt.Sprint("p", i))
		if name == "db-5" {
			cli(t, fmt.Sprintf("reach -f %s %s/ %[2]s/db --port %d", file, namespace, 1000+i), 1, "db-5", "db-6")
		}
	}
}

func TestARolloutIsAWorkloadForThoseWhoMayListIt(t *testing.T) {
	t.Parallel()
	rollouts := crd{group: "argoproj.io", version: "v1alpha1", kind: "Rollout", plural: "rollouts", standInOnly: true}
	needCRD(t, rollouts)
	namespace := newNamespace(t)
	rollouts.create(t, namespace, "web", "spec: {template: {metadata: {labels: {app: web}}}}")
	rollouts.create(t, namespace, "odd", "spec: {replicas: many}")
	createPolicy(t, namespace, "web", "{podSelector: {matchLabels: {app: web}}, ingress: [{ports: [{port: 80}]}]}")

	as := func(rules []rbacv1.PolicyRule, end string, code int, phrases ...string) {
		t.Helper()
		reader := unique("reader")
		cluster.MustKubectl(t, "create", "serviceaccount", reader, "-n", namespace)
		grantRights(t, namespace+":"+reader, "", rules)
		kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), namespace, reader)
		harness.Must(t, err)
		// The authorizer learns of new bindings through a watch.
		cluster.Eventually(t, func() error {
			result, err := cluster.Hedgerow(harness.Context(t),
				"reach", "--kubeconfig", kubeconfig, namespace+"/", namespace+"/"+end, "--port=81")
			harness.Must(t, err)
			return errors.Join(same(code, result.Code), mentions(result.Stdout, phrases...))
		})
	}
	viewer := decode[rbacv1.ClusterRole](t, "%s", harness.ReadFile(t, cluster.Root, "manifests", "viewer.yaml")).Rules
	as(viewer, "ro/web", 1, "cannot be read", "Rollout "+namespace+"/odd")
	as(slices.DeleteFunc(viewer, func(rule rbacv1.PolicyRule) bool { return rule.Resources[0] == rollouts.plural }),
		"app=web", 1, "only the running pods of such workloads are judged: rollouts.argoproj.io\n")
}
