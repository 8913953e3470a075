package preview

import (
	"reflect"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/test/harness"
)

// Objects share their equal maps, so a write to one workload's labels or resources would change those of others.
func TestPlanChangesNothingThatItRead(t *testing.T) {
	const pod = `metadata: {name: p, namespace: shop, labels: {app: kafka},
  annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu limit for container c"}},
  spec: {containers: [{name: c, resources: {limits: {cpu: 1}, requests: {cpu: 1}}}]}`
	const template = "template: {" + pod + "}"
	text := `version: 1
messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: shop, annotations: {hedgerow.dev/paused: "true"}}}
--- {apiVersion: v1, kind: Pod, ` + pod + "}\n"
	for _, object := range [][3]string{
		{"apps/v1", "Deployment", template},
		{"apps/v1", "StatefulSet", template},
		{"batch/v1", "Job", "completionMode: Indexed, " + template},
		{"argoproj.io/v1alpha1", "Rollout",
			"workloadRef: {kind: Deployment, name: a}, strategy: {canary: {canaryMetadata: {labels: {a: b}}}}"},
	} {
		text += "--- {apiVersion: " + object[0] + ", kind: " + object[1] +
			", metadata: {name: a, namespace: shop}, spec: {" + object[2] + "}}\n"
	}
	read := func() *inventory.Files {
		files, err := inventory.FromFiles([]string{inventory.Stdin}, strings.NewReader(text), "home", "")
		harness.Must(t, err)
		return files
	}
	used, fresh := read(), read()
	source, err := rehearsal.FromFiles(used)
	harness.Must(t, err)
	plan, err := Run(t.Context(), source, Options{Namespaces: []string{"shop"}, Labels: []string{
		"shop:hedgerow.dev/tenant=acme", "shop:hedgerow.dev/messaging=events", "shop:istio-injection=enabled",
	}})
	harness.Must(t, err)
	if len(plan.Objects) == 0 {
		t.Fatal("the plan is empty")
	}
	for _, kind := range []resource.Kind{
		resource.Namespace, resource.Pod, resource.Deployment, resource.StatefulSet, resource.Job,
	} {
		if got, want := used.Objects.All(kind), fresh.Objects.All(kind); !reflect.DeepEqual(got, want) {
			t.Errorf("the plan made %v of %v", got, want)
		}
	}
}
