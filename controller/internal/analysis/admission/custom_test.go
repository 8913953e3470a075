package admission

import (
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestRoomForCustomWorkloads(t *testing.T) {
	const template = "replicas: 8, template: {spec: {containers: [{name: main}]}}, "
	rollout := func(strategy string) string {
		return object("argoproj.io/v1alpha1", "Rollout", "web", "spec: {"+template+"strategy: {"+strategy+"}}")
	}
	config := func(strategy string) string {
		return object("apps.openshift.io/v1", "DeploymentConfig", "web", "spec: {"+template+"strategy: {"+strategy+"}}")
	}
	const steps = "trafficRouting: {nginx: {}}, steps: [{setWeight: 50}, {pause: {}}, {setWeight: 75}]"
	for manifests, want := range map[string]string{
		rollout("canary: {}"):                                        "10",
		rollout("canary: {maxSurge: 1}"):                             "9",
		rollout("canary: {" + steps + "}"):                           "16",
		rollout("canary: {dynamicStableScale: true, " + steps + "}"): "12",
		rollout("blueGreen: {activeService: web}"):                   "16",
		config(""):                             "10",
		config("rollingParams: {maxSurge: 3}"): "11",
		config("type: Recreate"):               "8",
		object("monitoring.coreos.com/v1", "Prometheus", "p", "spec: {shards: 2}") +
			workload("StatefulSet", "prometheus-p", "replicas: 2", running("")) +
			workload("StatefulSet", "prometheus-p-shard-1", "replicas: 2", running("")): "4",
	} {
		refusals := scenario{today: manifests, change: quota("pods: 1")}.refusals(t)
		if len(refusals) != 1 || refusals[0].Fix.Amount.String() != want {
			t.Errorf("%s: got %+v, want room for %s pods", manifests, refusals, want)
		}
	}
}

func TestPodsThatAnOperatorMakesUpAreNotGuessed(t *testing.T) {
	machine := object("kubevirt.io/v1", "VirtualMachine", "vm", "spec: {running: true}")
	other := object("kubevirt.io/v1", "VirtualMachine", "other", "spec: {running: true}")
	launcher := pod("virt-launcher-vm-x"+ownedBy("VirtualMachineInstance", "vm"), running(""))
	strict := namespace("pod-security.kubernetes.io/enforce: restricted")
	in := func(text string) *Namespace {
		files, err := inventory.FromFiles([]string{"-"}, strings.NewReader(text), "home", "")
		harness.Must(t, err)
		return New(&files.Inventory).Namespace(files.Objects, "default", inventory.Workloads(files.Objects, "default"))
	}
	for name, c := range map[string]struct {
		before, after    string
		untried, refused bool
	}{
		"a new level":   {machine, machine + strict, true, false},
		"a new quota":   {machine, machine + quota("pods: 0"), true, false},
		"a new machine": {strict, machine + strict, true, false},
		"one more":      {other + strict, other + machine + strict, true, false},
		"no change":     {machine + strict, machine + strict, false, false},
		"no rules":      {machine + strict, machine, false, false},
		"it runs":       {machine + launcher, machine + launcher + strict, false, true},
	} {
		before, after := in(c.before), in(c.after)
		untried, refusals := Untried(before, after), Caused(before, after)
		if slices.Equal(untried, []string{"default/vm"}) != c.untried || len(refusals) > 0 != c.refused {
			t.Errorf("%s: %v are not tried, and %+v refused", name, untried, refusals)
		}
	}
}
