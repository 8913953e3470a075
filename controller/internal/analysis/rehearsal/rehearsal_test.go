package rehearsal

import (
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const brokerAndClient = `
version: 1
messaging:
  events:
    workloads: events-workloads
    brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: events-workloads, namespace: home, labels: {hedgerow.dev/workloads: "true"}}
data:
  kafka: |
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: kafka}
    spec:
      selector: {matchLabels: {app: kafka}}
      template:
        metadata: {labels: {app: kafka}}
        spec: {containers: [{name: main, image: example.invalid/kafka}]}
--- {apiVersion: v1, kind: Namespace, metadata: {name: bus, labels: {hedgerow.dev/messaging: events}}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {client.hedgerow.dev/bus: "true"}}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: blog, labels: {hedgerow.dev/tenant: blog}}}
`

func open(t *testing.T, names ...string) *World {
	t.Helper()
	files, err := inventory.FromFiles([]string{inventory.Stdin}, strings.NewReader(brokerAndClient), "home", "")
	harness.Must(t, err)
	source, err := FromFiles(files)
	harness.Must(t, err)
	w, err := source.OpenNamespaces(t.Context(), names...)
	harness.Must(t, err)
	return w
}

func TestAClientIsServedAfterItsBrokersAndNoOneElse(t *testing.T) {
	if got, want := open(t, "shop").served, []string{"bus", "shop"}; !slices.Equal(got, want) {
		t.Errorf("served %q, want %q", got, want)
	}
}

func TestManagedWorkloadsRollOutAtOnce(t *testing.T) {
	w := open(t, "bus")
	if workloads := inventory.Workloads(w.Objects, "bus"); len(workloads) != 1 {
		t.Errorf("bus has %d workloads, want the broker", len(workloads))
	}
	if len(w.notes) > 0 {
		t.Errorf("got the notes %q, want none", w.notes)
	}
}

func TestARehearsalInAForkLeavesTheOriginalAlone(t *testing.T) {
	w := open(t, "blog")
	fork := w.Fork(w.State.Config, []Label{{Namespace: "blog", Key: labels.Tenant, Remove: true}})
	result, err := fork.Rehearse(t.Context(), []string{"blog"})
	harness.Must(t, err)

	deleted := slices.DeleteFunc(result.Edits, func(e Edit) bool { return e.After != nil })
	if len(deleted) == 0 {
		t.Error("nothing was deleted when the namespace left its tenant")
	}
	for _, edit := range deleted {
		if fork.Objects.Get(edit.Ref) != nil || w.Objects.Get(edit.Ref) != edit.Before {
			t.Errorf("%s should be gone from the fork, and unchanged in the original", edit.Ref)
		}
	}
}
