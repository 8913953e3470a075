package e2e

import (
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const memberOfIs = "hedgerow.dev/member-of="

// newMesh configures a mesh with further keys, such as "revision: a", and returns its name and control-plane namespace.
func newMesh(t *testing.T, keys string) (mesh, controlPlane string) {
	t.Helper()
	mesh, controlPlane = unique("mesh"), newNamespace(t)
	setConfig(t, `meshes: {%s: {namespace: %s, %s}}`, mesh, controlPlane, keys)
	return mesh, controlPlane
}

func TestMeshJoinAndLeave(t *testing.T) {
	t.Parallel()
	monitoring := newNamespace(t)
	mesh, controlPlane := newMesh(t, "ingress: [{namespace: "+monitoring+", ports: [15020]}]")
	ns, peer := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh)
	waitReady(t, ns, peer)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio-injection=enabled", "istio.io/rev-"))
	app := podIn(ns)
	wantReachNow(t,
		allowed(podIn(peer), app), allowed(podIn(ns, "app=other"), app), allowed(podIn(controlPlane), app),
		allowedOnly(podIn(monitoring), app, "15020"), denied(podIn("default"), app),
		allowed(app, podIn("default")), allowed(app, hostAt("10.1.2.3")))
	waitMetric(t, 2, "hedgerow_mesh_members", "mesh="+mesh, "ready=true")

	label(t, ns, "hedgerow.dev/mesh-")
	waitLabels(t, ns, "hedgerow.dev/member-of-")
	harness.Must(t, same(ownedObjects{}, owned(t, ns)))
	harness.Must(t, hasLabels(getNamespace(t, ns), "istio-injection-"))
	wantReachNow(t, denied(app, podIn(peer)), allowed(podIn("default"), app))
	waitNoCondition(t, ns, readyCondition, fencedCondition)
	waitMetric(t, 1, "hedgerow_mesh_members", "mesh="+mesh)
}

func TestMemberOfComesAfterTheNetworkAndCostsOthersNothing(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "")
	first, ns := newNamespace(t, meshIs+mesh), newNamespace(t)
	waitReady(t, first)
	before := owned(t, first)
	mark := cluster.Audit.Mark()

	label(t, ns, meshIs+mesh)
	waitReady(t, ns)
	waitEvent(t, ns, "Applied", "mesh")
	writes := objectWrites(t, mark, ns)
	if len(writes) < 2 || writes[0].Resource != "networkpolicies" || writes[len(writes)-1].Resource != "namespaces" {
		t.Errorf("want the policies first and the Namespace's labels last, got:\n%s", writes)
	}
	harness.Must(t, same(before, owned(t, first)))
	wantNoRequests(t, objectWrites(t, mark, first))
}

func TestMeshRevisions(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "revision: 1.20")
	ns := newNamespace(t, meshIs+mesh)
	waitLabels(t, ns, "istio.io/rev=1.20", "istio-injection-")

	label(t, ns, "hedgerow.dev/mesh-revision=canary")
	waitLabels(t, ns, "istio.io/rev=canary", "istio-injection-")

	label(t, ns, "hedgerow.dev/mesh-revision-")
	setConfig(t, `meshes: {%s: {namespace: %s}}`, mesh, controlPlane)
	waitLabels(t, ns, "istio.io/rev-", "istio-injection=enabled")

	setConfig(t, `meshes: {%s: {namespace: %s, mode: none}}`, mesh, controlPlane)
	waitLabels(t, ns, "istio.io/rev-", "istio-injection-", memberOfIs+mesh)
}

func TestMeshMoveIsIsolatedThroughout(t *testing.T) {
	t.Parallel()
	east, west, eastPlane, westPlane := unique("east"), unique("west"), newNamespace(t), newNamespace(t)
	setConfig(t, `meshes: {%s: {namespace: %s}, %s: {namespace: %s, revision: w}}`, east, eastPlane, west, westPlane)
	ns, eastPeer, westPeer := newNamespace(t, meshIs+east), newNamespace(t, meshIs+east), newNamespace(t, meshIs+west)
	waitReady(t, ns, eastPeer, westPeer)
	app := podIn(ns)

	wantThroughout(t, []flow{denied(podIn("default"), app), denied(hostAt(publicIPv4), app)}, func() {
		label(t, ns, meshIs+west)
		waitLabels(t, ns, memberOfIs+west, "istio.io/rev=w", "istio-injection-")
		wantReach(t,
			allowed(podIn(westPeer), app), allowed(app, podIn(westPeer)), allowed(podIn(westPlane), app),
			denied(podIn(eastPeer), app), denied(app, podIn(eastPeer)), denied(podIn(eastPlane), app))
	})
}

func TestMeshOpensATenantsEgress(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	tenant := unique("acme")
	ns, sibling := newNamespace(t, meshIs+mesh, tenantIs+tenant), newNamespace(t, meshIs+mesh, tenantIs+tenant)
	rival := newNamespace(t, meshIs+mesh, tenantIs+unique("globex"))
	waitReady(t, ns, sibling, rival)
	app, istiod := podIn(ns), podIn(controlPlane, "app=istiod")
	always := []flow{
		allowed(app, istiod, "15012"), allowed(istiod, app), allowed(app, podIn(sibling)), denied(app, podIn("default")),
	}
	wantReachNow(t, allowed(app, podIn(rival)), allowed(podIn(rival), app))

	wantThroughout(t, always, func() {
		setConfig(t, `meshes: {%s: {namespace: %s, memberTraffic: tenant}}`, mesh, controlPlane)
		wantReach(t, denied(app, podIn(rival)), denied(podIn(rival), app))
	})
}

func TestForgedMemberOfIsRemoved(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "")
	member, forger := newNamespace(t, meshIs+mesh), newNamespace(t, memberOfIs+mesh)
	waitReady(t, member)
	waitLabels(t, forger, "hedgerow.dev/member-of-")
	wantReachNow(t, denied(podIn(forger), podIn(member)))

	label(t, member, memberOfIs+"elsewhere")
	waitLabels(t, member, memberOfIs+mesh)
}

func TestControlPlaneNamespaceIsNeverAMember(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	label(t, controlPlane, meshIs+mesh)
	waitReason(t, controlPlane, "MeshConflict", mesh)
	harness.Must(t, same(ownedObjects{}, owned(t, controlPlane)))
	harness.Must(t, hasLabels(getNamespace(t, controlPlane), "hedgerow.dev/member-of-", "istio-injection-"))
}

func TestOverridingIstioLabelIsAConflict(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "revision: stable")
	ns := newNamespace(t, meshIs+mesh, "istio-injection=disabled")
	waitReason(t, ns, "MeshConflict", "istio-injection")
	harness.Must(t, hasLabels(getNamespace(t, ns), "istio-injection=disabled"))

	label(t, ns, "istio-injection-")
	waitReady(t, ns)
	harness.Must(t, hasLabels(getNamespace(t, ns), "istio.io/rev=stable", memberOfIs+mesh))
}

func TestAgreeingIstioLabelOutlivesMembership(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "")
	ns := newNamespace(t, meshIs+mesh, "istio-injection=enabled")
	waitReady(t, ns)

	label(t, ns, "hedgerow.dev/mesh-")
	waitNoCondition(t, ns, readyCondition)
	harness.Must(t, hasLabels(getNamespace(t, ns), "istio-injection=enabled", "hedgerow.dev/member-of-"))
}

func TestUnknownMeshRetainsMembership(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	ns := newNamespace(t, meshIs+mesh)
	waitReady(t, ns)
	before := owned(t, ns)

	label(t, ns, meshIs+mesh+"x")
	waitReason(t, ns, "UnknownMesh", mesh+"x")
	harness.Must(t, same(before, owned(t, ns)))
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio-injection=enabled"))
	wantReachNow(t, allowed(podIn(controlPlane), podIn(ns)), denied(podIn("default"), podIn(ns)))
}

func TestDeletingAMemberDisturbsNoOther(t *testing.T) {
	serial(t)
	mesh, _ := newMesh(t, "")
	labels := []string{meshIs + mesh, tenantIs + unique("acme")}
	first, second, third := newNamespace(t, labels...), newNamespace(t, labels...), newNamespace(t, labels...)
	waitReady(t, first, second, third)
	before := []ownedObjects{owned(t, first), owned(t, second)}

	deleteNamespace(t, third)
	midway := newNamespace(t, labels...)
	deleteNamespace(t, midway)
	settle(t)
	mark, retries := cluster.Audit.Mark(), scrape(t).Sum("workqueue_retries_total")
	waitNamespaceGone(t, third)
	waitNamespaceGone(t, midway)
	settle(t)

	harness.Must(t, same(before, []ownedObjects{owned(t, first), owned(t, second)}))
	wantNoRequests(t, append(objectWrites(t, mark, third), objectWrites(t, mark, midway)...))
	harness.Must(t, same(retries, scrape(t).Sum("workqueue_retries_total")))
	waitMetric(t, 2, "hedgerow_mesh_members", "mesh="+mesh)
}
