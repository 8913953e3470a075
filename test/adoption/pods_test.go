package adoption

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// startPods does the kubelet's part, without which a StatefulSet stops at its first pod. It fails while a workload
// lacks a pod.
func (c *company) startPods(t *testing.T, namespace string) (int, error) {
	t.Helper()
	pods, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{})
	harness.Must(t, err)
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodRunning {
			pod.Status.Phase = corev1.PodRunning
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			if _, err := c.Client.CoreV1().Pods(namespace).UpdateStatus(t.Context(), &pod, metav1.UpdateOptions{}); err != nil {
				return 0, err
			}
		}
	}
	check := func(name string, selector *metav1.LabelSelector, replicas int32) {
		for _, pod := range pods.Items {
			if labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(pod.Labels)) {
				replicas--
			}
		}
		if replicas > 0 {
			err = fmt.Errorf("%s/%s lacks %d pods", namespace, name, replicas)
		}
	}
	deployments, errDeployments := c.Client.AppsV1().Deployments(namespace).List(t.Context(), metav1.ListOptions{})
	statefulSets, errSets := c.Client.AppsV1().StatefulSets(namespace).List(t.Context(), metav1.ListOptions{})
	harness.Must(t, errors.Join(errDeployments, errSets))
	for _, d := range deployments.Items {
		check(d.Name, d.Spec.Selector, *d.Spec.Replicas)
	}
	for _, s := range statefulSets.Items {
		check(s.Name, s.Spec.Selector, *s.Spec.Replicas)
	}
	return len(pods.Items), err
}

// replacePods deletes every pod of the tenants, and does the part of the operators and of the CronJob's controller.
func (c *company) replacePods(t *testing.T, operatorsPods string) {
	t.Helper()
	for namespace := range c.tenants {
		// A quota refuses nothing until it has counted.
		c.Eventually(t, func() error {
			quota, err := c.Client.CoreV1().ResourceQuotas(namespace).Get(t.Context(), "hedgerow-tenant", metav1.GetOptions{})
			if err == nil && len(quota.Status.Used) < len(quota.Spec.Hard) {
				return fmt.Errorf("the quota of %s has not counted", namespace)
			}
			return err
		})
		harness.Must(t, c.Client.CoreV1().Pods(namespace).
			DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
	// A quota takes a moment to notice that pods have gone.
	c.Eventually(t, func() error {
		_, err := c.KubectlInput(t.Context(), operatorsPods, "apply", "--server-side", "--validate=false", "-f", "-")
		return err
	})
	c.waitForPods(t)
	nightly, err := c.Client.BatchV1().CronJobs("analytics").Get(t.Context(), "nightly", metav1.GetOptions{})
	harness.Must(t, err)
	run := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "run"}, Spec: nightly.Spec.JobTemplate.Spec.Template.Spec}
	_, err = c.Client.CoreV1().Pods("analytics").Create(t.Context(), run, metav1.CreateOptions{DryRun: []string{"All"}})
	harness.Must(t, err)
}

// crossings gives the ports that are open from one tenant's workload to another's.
func (c *company) crossings(t *testing.T, flags ...string) map[[2]string]reach.PortSet {
	t.Helper()
	var graph inspect.Map
	args := slices.Concat([]string{"map", "-o", "json"}, slices.Collect(maps.Keys(c.tenants)), flags)
	harness.Must(t, json.Unmarshal([]byte(c.run(t, 0, "", args...)), &graph))
	open := map[[2]string]reach.PortSet{}
	for _, edge := range graph.Edges {
		if from, to := c.tenants[path.Dir(edge.From)], c.tenants[path.Dir(edge.To)]; from != "" && to != "" && from != to {
			open[[2]string{edge.From, edge.To}] = reach.NewPortSet(edge.Ports...)
		}
	}
	return open
}

// wantTenantsShut wants no more open between tenants than analytics' two stores, the ports that are open to everyone,
// and what the teams' own policies open through the walls whatever the config.
func (c *company) wantTenantsShut(t *testing.T, change []string) {
	t.Helper()
	allowed := []string{
		"shop-prod/frontend 8080/TCP", "voting/vote 80/TCP", "voting/result 80/TCP",
		"analytics kafka/my-cluster-broker 9092/TCP", "analytics cache/redis-master 6379/TCP",
	}
	anyway, seen := c.crossings(t, change...), sets.New[string]()
	for ends, ports := range c.crossings(t) {
		if added := ports.Subtract(anyway[ends]); !added.IsEmpty() {
			opening := fmt.Sprint(ends[1], " ", added)
			if !slices.Contains(allowed, opening) {
				opening = path.Dir(ends[0]) + " " + opening
			}
			seen.Insert(opening)
		}
	}
	if !seen.Equal(sets.New(allowed...)) {
		t.Errorf("the config opens %q, want %q", sets.List(seen), allowed)
	}
}
