package impact

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/test/harness"
)

func decode[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	harness.Must(t, yaml.UnmarshalStrict([]byte(text), &value))
	return &value
}

func TestUsageCountsAsAQuotaDoes(t *testing.T) {
	usage := Usage{}
	usage.AddPods(decode[corev1.PodSpec](t, `
initContainers:
  - {name: sidecar, restartPolicy: Always, resources: {requests: {cpu: 100m, memory: 1Mi}}}
  - {name: setup, resources: {requests: {cpu: 2, memory: 1Mi}}}
containers:
  - {name: main, resources: {requests: {cpu: 500m}, limits: {cpu: 1, memory: 8Mi}}}`), 2)
	usage.AddService(decode[corev1.Service](t, `spec: {type: LoadBalancer, ports: [{port: 80}, {port: 443}]}`))
	usage.AddService(decode[corev1.Service](t, `spec: {ports: [{port: 80}]}`))

	got := map[corev1.ResourceName]string{}
	for key, amount := range usage {
		got[key] = amount.String()
	}
	want := map[corev1.ResourceName]string{
		"pods": "2", "count/pods": "2", "cpu": "4200m", "requests.cpu": "4200m", "limits.cpu": "2",
		"memory": "18Mi", "requests.memory": "18Mi", "limits.memory": "16Mi",
		"services": "2", "count/services": "2", "services.loadbalancers": "1", "services.nodeports": "2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("usage (-want +got):\n%s", diff)
	}
	above := usage.Above(*decode[corev1.ResourceList](t, `{pods: 2, services: 1, secrets: 0}`))
	if diff := cmp.Diff([]corev1.ResourceName{"services"}, above); diff != "" {
		t.Errorf("above the quota (-want +got):\n%s", diff)
	}
}
