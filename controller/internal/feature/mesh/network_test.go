package mesh_test

import (
	"testing"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const changeNetwork = "pod.network.openshift.io/multitenant.change-network"

func (w *world) netNamespace() resource.Object {
	return w.Get(resource.Ref{Kind: mesh.NetNamespace, Name: "shop"})
}

// request gives what the SDN controller is being asked to do with shop.
func (w *world) request() string { return w.netNamespace().GetAnnotations()[changeNetwork] }

// answer plays the SDN controller, which sets the netid and removes the request in one write.
func (w *world) answer(netID int) {
	w.put(mesh.NetNamespace, "metadata: {name: shop, annotations: {%s: %q}}\nnetid: %d",
		labels.Applied, w.netNamespace().GetAnnotations()[labels.Applied], netID)
}

func newSDNWorld(t *testing.T, keys string) *world {
	t.Helper()
	w := newWorld(t, keys)
	w.put(mesh.NetNamespace, "metadata: {name: istio-system}\nnetid: 100")
	w.put(mesh.NetNamespace, "metadata: {name: shop}\nnetid: 1")
	return w
}

func TestAutoChoosesByTheNetworkPlugin(t *testing.T) {
	const noKind, noObject, sdn = "no kind", "no object", "OpenShiftSDN"
	for _, row := range []struct{ network, plugin, want string }{
		{noKind, noKind, "policy"},
		{noKind, "redhat/openshift-ovs-multitenant", "policy"},
		{noObject, noKind, "none"},
		{"OVNKubernetes", noKind, "policy"},
		{"OVNKubernetes", "redhat/openshift-ovs-multitenant", "policy"},
		{"Calico", noObject, "policy"},
		{"Unheard", noObject, "policy"},
		{sdn, noKind, "none"},
		{sdn, noObject, "none"},
		{sdn, "redhat/openshift-ovs-subnet", "none"},
		{sdn, "redhat/openshift-ovs-networkpolicy", "policy"},
		{sdn, "", "policy"},
		{sdn, "redhat/openshift-ovs-multitenant", "multitenant"},
		{"openshiftsdn", "redhat/openshift-ovs-multitenant", "multitenant"},
		{sdn, "example/other", "error"},
	} {
		t.Run(row.network+", "+row.plugin, func(t *testing.T) {
			w := newSDNWorld(t, "")
			provide := func(kind resource.Kind, value, format string) {
				switch value {
				case noKind:
					w.Withdraw(kind)
				case noObject:
				default:
					w.put(kind, format, value)
				}
			}
			provide(resource.OpenShiftNetwork, row.network, "metadata: {name: cluster}\nspec: {networkType: %q}")
			provide(mesh.ClusterNetwork, row.plugin, "metadata: {name: default}\npluginName: %q")
			if row.want == "error" {
				equal(t, "writes", 0, len(w.converge(model.APIMissing).Done))
				return
			}
			w.converge()
			equal(t, "policy", row.want == "policy", w.has(resource.NetworkPolicy, "hedgerow-mesh-ingress"))
			equal(t, "asked to join", row.want == "multitenant", w.request() == "join:istio-system")
			equal(t, "member", row.want != "multitenant", w.member())
		})
	}
}

func TestUnansweredRequestFailsAfterFifteenSecondsAndStillCounts(t *testing.T) {
	w := newSDNWorld(t, "networkMode: multitenant")
	outcome := w.converge()
	equal(t, "pending", true, outcome.Pending)
	equal(t, "revisit", 15*time.Second, outcome.After)

	w.now = w.now.Add(14 * time.Second)
	equal(t, "writes", 0, len(w.converge().Done))
	w.now = w.now.Add(time.Second)
	equal(t, "writes", 0, len(w.converge(model.WriteFailed).Done))
	equal(t, "member", false, w.member())

	w.answer(100)
	w.converge()
	equal(t, "member", true, w.member())
	equal(t, "writes", 0, len(w.converge().Done))
}

func TestRequestWithoutEffectIsMadeAgainAfterThirtySeconds(t *testing.T) {
	w := newSDNWorld(t, "networkMode: multitenant")
	step := func(request string, from, to int, memberMeanwhile bool) {
		t.Helper()
		w.converge()
		equal(t, "request", request, w.request())
		w.answer(from)
		equal(t, "revisit", 30*time.Second, w.converge(model.WriteFailed).After)
		equal(t, "request", "", w.request())
		equal(t, "member", memberMeanwhile, w.member())

		w.now = w.now.Add(30 * time.Second)
		w.converge()
		equal(t, "request", request, w.request())
		w.answer(to)
		w.converge()
		equal(t, "member", !memberMeanwhile, w.member())
	}
	step("join:istio-system", 1, 100, false)
	w.relabel(labels.Mesh, "")
	step("isolate", 100, 2, true)
	equal(t, "annotations", 0, len(w.netNamespace().GetAnnotations()))
}

func TestMultitenantNamesWhatIsMissing(t *testing.T) {
	w := newWorld(t, "networkMode: multitenant")
	w.converge(model.ControlPlaneNotReady)
	w.put(mesh.NetNamespace, "metadata: {name: istio-system}\nnetid: 100")
	equal(t, "pending", true, w.converge().Pending)
	w.now = w.now.Add(15 * time.Second)
	w.converge(model.WriteFailed)
	w.Withdraw(mesh.NetNamespace)
	w.converge(model.APIMissing)
	equal(t, "member", false, w.member())
}

func TestChangeOfMindOverridesAPendingRequest(t *testing.T) {
	w := newSDNWorld(t, "networkMode: multitenant")
	w.converge()
	// The join takes effect just as the label goes.
	w.answer(100)
	w.relabel(labels.Mesh, "")
	w.converge()
	equal(t, "request", "isolate", w.request())

	w.relabel(labels.Mesh, "main")
	w.converge()
	equal(t, "request", "join:istio-system", w.request())
	w.answer(100)
	w.converge()
	equal(t, "member", true, w.member())
}

func TestLeavingAsksNothingWhereNothingIsLeftToUndo(t *testing.T) {
	for name, change := range map[string]func(*world){
		"someone has isolated it": func(w *world) { w.answer(7) },
		"the cluster has left OpenShift SDN": func(w *world) {
			w.put(resource.OpenShiftNetwork, "metadata: {name: cluster}\nspec: {networkType: OVNKubernetes}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newSDNWorld(t, "networkMode: multitenant")
			w.converge()
			w.answer(100)
			w.converge()
			change(w)
			w.relabel(labels.Mesh, "")
			w.converge()
			equal(t, "member", false, w.member())
			equal(t, "annotations", 0, len(w.netNamespace().GetAnnotations()))
		})
	}
}

func TestDisablingAMeshUndoesAJoinInProgress(t *testing.T) {
	w := newSDNWorld(t, "networkMode: multitenant")
	w.converge()
	w.answer(100)
	w.configure("networkMode: multitenant, enabled: false")
	w.converge(model.MeshDisabled)
	equal(t, "request", "isolate", w.request())
}
