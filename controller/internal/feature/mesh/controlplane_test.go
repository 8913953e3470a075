package mesh_test

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// runRevision adds a revision's Deployment, with so many available replicas.
func (w *world) runRevision(revision string, available int) resource.Ref {
	return w.put(resource.Deployment, `
metadata: {name: istiod-%[1]s, namespace: istio-system, labels: {app: istiod, istio.io/rev: %[1]q}}
status: {availableReplicas: %d}`, revision, available)
}

func TestMissingIstiodIsStoodInForByARevision(t *testing.T) {
	for _, row := range []struct {
		keys         string
		joins, polls bool
	}{
		{keys: "controlPlane: istiod, revision: up", joins: true},
		{keys: "controlPlane: istiod, revision: down", polls: true},
		{keys: "controlPlane: istiod, revision: a-tag", joins: true},
		{keys: "controlPlane: istiod", joins: true},
		{keys: "controlPlane: istiod-retired, revision: up", joins: true},
		{keys: "controlPlane: istiod-next, revision: next"},
		{keys: "controlPlane: pilot"},
	} {
		t.Run(row.keys, func(t *testing.T) {
			w := newWorld(t, "networkMode: policy, "+row.keys)
			w.runRevision("up", 1)
			w.runRevision("down", 0)
			var reasons []model.Reason
			if !row.joins {
				reasons = append(reasons, model.ControlPlaneNotReady)
			}
			equal(t, "polls", row.polls, w.converge(reasons...).After > 0)
			equal(t, "member", row.joins, w.member())
		})
	}
}

func TestCopyIsPrunedOnceACanaryUpgradeIsOver(t *testing.T) {
	w := newWorld(t, "controlPlane: istiod, revision: stable, networkMode: policy")
	old := w.runRevision("old", 1)
	template := w.put(resource.NetworkPolicy,
		`metadata: {name: a, namespace: istio-system, labels: {hedgerow.dev/mesh-template: main}}`)
	w.converge()

	w.Remove(template)
	w.runRevision("new", 0)
	equal(t, "polls", true, w.converge(model.CopiesHeld).After > 0)
	equal(t, "copy during the upgrade", true, w.has(resource.NetworkPolicy, "hedgerow-mesh-copy-a"))

	w.Remove(old)
	w.runRevision("new", 1)
	w.converge()
	equal(t, "copy afterwards", false, w.has(resource.NetworkPolicy, "hedgerow-mesh-copy-a"))
}
