package adoption

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// startPods does the kubelet's part, without which a StatefulSet stops at its first pod. It fails while a workload lacks
// a pod.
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
	sets, errSets := c.Client.AppsV1().StatefulSets(namespace).List(t.Context(), metav1.ListOptions{})
	harness.Must(t, errors.Join(errDeployments, errSets))
	for _, d := range deployments.Items {
		check(d.Name, d.Spec.Selector, *d.Spec.Replicas)
	}
	for _, s := range sets.Items {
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

// wantTenantsShut allows only analytics' two stores, and the ports that are open to everyone, between tenants.
func (c *company) wantTenantsShut(t *testing.T) {
	t.Helper()
	var graph inspect.Map
	args := append([]string{"map", "-o", "json"}, slices.Collect(maps.Keys(c.tenants))...)
	harness.Must(t, json.Unmarshal([]byte(c.run(t, 0, "", args...)), &graph))
	tenantOf := func(id string) string {
		namespace, _, _ := strings.Cut(id, "/")
		return c.tenants[namespace]
	}
	allowed := []string{
		"shop-prod/frontend 8080/TCP", "shop-staging/frontend 8080/TCP", "voting/vote 80/TCP", "voting/result 80/TCP",
		"analytics kafka/my-cluster-broker 9092/TCP", "analytics cache/redis-master 6379/TCP",
	}
	crossings := 0
	for _, edge := range graph.Edges {
		if from, to := tenantOf(edge.From), tenantOf(edge.To); from != "" && to != "" && from != to {
			crossings++
			end := fmt.Sprint(edge.To, " ", reach.NewPortSet(edge.Ports...))
			if !slices.Contains(allowed, end) && !slices.Contains(allowed, from+" "+end) {
				t.Errorf("%s reaches %s", edge.From, end)
			}
		}
	}
	if crossings == 0 {
		t.Error("the map lacks even the needed connections")
	}
}
