package evidence

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestCustomWorkloadsAreEndsOfEvidence(t *testing.T) {
	const api = "monitoring.coreos.com/v1"
	runSourceCases(t, app("shop/web"), map[string]sourceCase{
		"a Rollout's variable": {
			object("argoproj.io/v1alpha1", "Rollout", "blog/ro",
				"spec: {template: {spec: {containers: [{env: [{name: URL, value: 'http://web.shop'}]}]}}}"),
			[]string{"blog/ro > shop/web 8080/TCP Env URL of blog/ro"},
		},
		"only the operator's objects": {
			object(api, "Prometheus", "mon/k8s", "spec: {shards: 2, podMonitorSelector: {}}") +
				object(api, "Alertmanager", "mon/main", "spec: {}") +
				object(api, "PodMonitor", "mon/m",
					"spec: {selector: {matchLabels: {alertmanager: main}}, podMetricsEndpoints: [{port: web}]}"),
			[]string{"mon/prometheus-k8s > mon/alertmanager-main 9093/TCP PodMonitor mon/m"},
		},
	})
}

func TestLoggedPodsOfCustomWorkloads(t *testing.T) {
	_, workloads := readManifests(t, "-", object("argoproj.io/v1alpha1", "Rollout", "a/ro", "")+
		object("apps.openshift.io/v1", "DeploymentConfig", "a/dc", "")+object("kubevirt.io/v1", "VirtualMachine", "a/vm", "")+
		object("monitoring.coreos.com/v1", "Prometheus", "a/k8s", "spec: {shards: 2}")+program("a/web", "app: web", ""))
	names := newPodNames(workloads)
	for end, want := range map[flowlog.End]string{
		{Pod: "ro-5d9c7b6f4-x2k9z"}:                   "ro",
		{Pod: "dc-12-x2k9z"}:                          "dc",
		{Kind: "ReplicationController", Name: "dc-3"}: "dc",
		{Pod: "virt-launcher-vm-x2k9z"}:               "vm",
		{Kind: "VirtualMachineInstance", Name: "vm"}:  "vm",
		{Pod: "prometheus-k8s-shard-1-0"}:             "prometheus-k8s",
		{Kind: "Prometheus", Name: "k8s"}:             "prometheus-k8s",
		{Labels: "app=web"}:                           "web",
		{Pod: "vm-x2k9z"}:                             "",
		{Pod: "k8s-0"}:                                "",
	} {
		end.Namespace = "a"
		var got string
		if w := names.find(end); w != nil {
			got = w.Name
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", end, got, want)
		}
	}
}

func TestTheIndexesGoOnceTheLogsAreAdded(t *testing.T) {
	for _, logs := range []Logs{{}, typedLog(hubble(hubblePod("shop", "web"), 40000, hubblePod("data", "db-0"), 5432))} {
		found := flowCluster(t)
		harness.Must(t, logs.AddTo(t.Context(), found))
		if found.finder != nil {
			t.Errorf("with the logs %v, they are kept", logs.Paths)
		}
	}
}
