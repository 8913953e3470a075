package mesh_test

import (
	"testing"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

func TestArrivingAPIIsAwaitedInSilenceForTenSeconds(t *testing.T) {
	w := newWorld(t, "networkMode: policy, networkAttachment: istio-cni")
	w.Withdraw(mesh.NetworkAttachment)
	w.converge(model.APIMissing)

	w.put(resource.Definition, `metadata: {name: %s, creationTimestamp: %q}`,
		mesh.NetworkAttachment.Resource(), w.now.Format(time.RFC3339))
	outcome := w.converge()
	equal(t, "pending", true, outcome.Pending)
	equal(t, "member", false, w.member())

	w.now = w.now.Add(10 * time.Second)
	equal(t, "revisit", 10*time.Second, outcome.After)
	w.converge(model.APIMissing)
}

func TestNothingIsCreatedOfAnAPIThatIsBeingRemoved(t *testing.T) {
	w := newWorld(t, "networkMode: policy, networkAttachment: istio-cni")
	w.converge()
	w.put(resource.Definition, `metadata: {name: %s, deletionTimestamp: %q}`,
		mesh.NetworkAttachment.Resource(), w.now.Format(time.RFC3339))
	w.Remove(resource.Ref{Kind: mesh.NetworkAttachment, Namespace: "shop", Name: "istio-cni"})
	equal(t, "writes", 0, len(w.converge(model.APIMissing).Done))
	equal(t, "member", true, w.member())
}
