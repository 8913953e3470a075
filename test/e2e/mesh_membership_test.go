package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	memberOfGone = "hedgerow.dev/member-of-"
	meshGone     = "hedgerow.dev/mesh-"
	ambientLabel = "istio.io/dataplane-mode=ambient"
	probeIPv4    = "169.254.7.127"
	probeIPv6    = "fd16:9254:7127:1337:ffff:ffff:ffff:ffff"
)

// createIstiod creates the Deployment istiod. Its pod is not ready.
func createIstiod(t *testing.T, namespace string) {
	t.Helper()
	_, err := cluster.Client.AppsV1().Deployments(namespace).Create(harness.Context(t), decode[appsv1.Deployment](t, `
metadata: {name: istiod}
spec:
  selector: {matchLabels: {app: istiod}}
  template:
    metadata: {labels: {app: istiod}}
    spec: {containers: [{name: discovery, image: example.invalid/istiod}]}
`), metav1.CreateOptions{})
	harness.Must(t, err)
}

// setIstiodReady does the kubelet's part for istiod's pod.
func setIstiodReady(t *testing.T, namespace, status string) {
	t.Helper()
	pods := cluster.Client.CoreV1().Pods(namespace)
	patch := fmt.Appendf(nil, `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q}]}}`, status)
	cluster.Eventually(t, func() error {
		list, err := pods.List(harness.Context(t), metav1.ListOptions{LabelSelector: "app=istiod"})
		if err != nil || len(list.Items) != 1 {
			return fmt.Errorf("istiod should have one pod (error: %w)", err)
		}
		_, err = pods.Patch(harness.Context(t), list.Items[0].Name, types.MergePatchType, patch, metav1.PatchOptions{},
			"status")
		return err
	})
}

// waitWriteOrder waits until the resources that the daemon has written in a namespace are these, in this order.
func waitWriteOrder(t *testing.T, mark harness.Mark, namespace string, want ...string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		var got []string
		for _, write := range objectWrites(t, mark, namespace) {
			if write.Code < 300 {
				got = append(got, write.Resource)
			}
		}
		return same(want, slices.Compact(got))
	})
}

func TestNewMemberWaitsForTheControlPlane(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "controlPlane: istiod")
	mark := cluster.Audit.Mark()
	ns := newNamespace(t, meshIs+mesh)
	waitReason(t, ns, "ControlPlaneNotReady", controlPlane+"/istiod", "does not exist")
	createIstiod(t, controlPlane)
	waitReason(t, ns, "ControlPlaneNotReady", "no available replica")
	wantNoRequests(t, objectWrites(t, mark, ns))

	setIstiodReady(t, controlPlane, "True")
	waitReady(t, ns)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio-injection=enabled"))
}

func TestNewMemberGoesByItsRevisionsDeployment(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "controlPlane: istiod, revision: 1-27")
	cluster.MustKubectl(t, "create", "deployment", "istiod-1-27", "-n", controlPlane, "--image=example.invalid/istiod",
		"--replicas=0")
	cluster.MustKubectl(t, "label", "deployment", "istiod-1-27", "-n", controlPlane, "--overwrite", "app=istiod",
		"istio.io/rev=1-27")
	waitReason(t, newNamespace(t, meshIs+mesh), "ControlPlaneNotReady", "istiod-1-27 has no available replica")

	cluster.MustKubectl(t, "scale", "deployment", "istiod-1-27", "-n", controlPlane, "--replicas=1")
	cluster.Eventually(t, func() error {
		pods, err := cluster.Client.CoreV1().Pods(controlPlane).List(harness.Context(t), metav1.ListOptions{})
		if harness.Must(t, err); len(pods.Items) > 0 {
			markReady(t, controlPlane, pods.Items[0].Name)
		}
		return same(1, len(pods.Items))
	})
	ns := newNamespace(t, meshIs+mesh)
	waitReady(t, ns)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio.io/rev=1-27"))
}

func TestMeshRulesReachGatewaysAndCollectors(t *testing.T) {
	t.Parallel()
	gateways, collectors := newNamespace(t), newNamespace(t)
	mesh, _ := newMesh(t,
		fmt.Sprintf("ingress: [{namespace: %s}], egress: [{namespace: %s, ports: [4317]}]", gateways, collectors))
	walled, free := newNamespace(t, meshIs+mesh, tenantIs+unique("acme")), newNamespace(t, meshIs+mesh)
	waitReady(t, walled, free)
	wantReach(t, allowed(podIn(gateways), podIn(walled)), denied(podIn(walled), podIn(gateways)),
		allowedOnly(podIn(walled), podIn(collectors), "4317"), denied(podIn(collectors), podIn(walled)),
		allowed(podIn(free), podIn(gateways)))
}

func TestControlPlaneOutageEvictsNoMemberAndPrunesNoCopy(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "controlPlane: istiod")
	createIstiod(t, controlPlane)
	setIstiodReady(t, controlPlane, "True")
	createPolicy(t, controlPlane, "scrape", scrapeTemplate, templateFor+mesh)
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	member := newNamespace(t, meshIs+mesh)
	waitReady(t, member)
	before := owned(t, member)

	setIstiodReady(t, controlPlane, "False")
	cluster.Eventually(t, func() error {
		istiod, err := cluster.Client.AppsV1().Deployments(controlPlane).Get(harness.Context(t), "istiod",
			metav1.GetOptions{})
		harness.Must(t, err)
		return same(0, istiod.Status.AvailableReplicas)
	})
	waitReason(t, newNamespace(t, meshIs+mesh), "ControlPlaneNotReady")
	deletePolicy(t, controlPlane, "scrape")
	deleteBinding(t, controlPlane, "viewers")
	// A later template of each kind shows that the daemon has seen those deletions. The second is planned only once the
	// plan that copied the first has been carried out.
	createBindingTemplate(t, controlPlane, "later", mesh, viewersTemplate)
	createPolicy(t, controlPlane, "later", `{podSelector: {}}`, templateFor+mesh)
	waitCopies(t, member, "networkpolicies/later", "networkpolicies/scrape", "rolebindings/later", "rolebindings/viewers")
	createPolicy(t, controlPlane, "last", `{podSelector: {}}`, templateFor+mesh)
	cluster.Eventually(t, func() error { _, err := getPolicy(t, member, copyOf+"last"); return err })
	during := owned(t, member)
	for name, version := range before {
		harness.Must(t, same(version, during[name]))
	}
	harness.Must(t, hasLabels(getNamespace(t, member), memberOfIs+mesh, "istio-injection=enabled"))

	setIstiodReady(t, controlPlane, "True")
	waitCopies(t, member, "networkpolicies/last", "networkpolicies/later", "rolebindings/later")
}

func TestMoveWaitsInTheOldMeshForTheNewControlPlane(t *testing.T) {
	t.Parallel()
	east, west, eastPlane, westPlane := unique("east"), unique("west"), newNamespace(t), newNamespace(t)
	setConfig(t, `meshes: {%s: {namespace: %s}, %s: {namespace: %s, controlPlane: istiod}}`,
		east, eastPlane, west, westPlane)
	createBindingTemplate(t, eastPlane, "east", east, viewersTemplate)
	createBindingTemplate(t, westPlane, "west", west, viewersTemplate)
	createIstiod(t, westPlane)
	ns := newNamespace(t, meshIs+east)
	waitCopies(t, ns, "rolebindings/east")
	waitReady(t, ns)
	before, app := owned(t, ns), podIn(ns)

	wantThroughout(t, []flow{denied(podIn("default"), app)}, func() {
		label(t, ns, meshIs+west)
		waitReason(t, ns, "ControlPlaneNotReady", west)
		harness.Must(t, same(before, owned(t, ns)))
		harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+east))
		wantReachNow(t, allowed(podIn(eastPlane), app), denied(podIn(westPlane), app))

		setIstiodReady(t, westPlane, "True")
		waitReady(t, ns)
	})
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+west))
	wantReachNow(t, denied(podIn(eastPlane), app), allowed(podIn(westPlane), app))
	waitCopies(t, ns, "rolebindings/west")
}

func TestJoiningAndLeavingKeepTheirOrder(t *testing.T) {
	t.Parallel()
	needCRD(t, attachments())
	mesh, controlPlane := newMesh(t, "networkAttachment: istio-cni")
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	first := newNamespace(t, meshIs+mesh)
	waitCopies(t, first, "rolebindings/viewers")
	waitReady(t, first)

	ns := newNamespace(t)
	mark := cluster.Audit.Mark()
	label(t, ns, meshIs+mesh)
	waitReady(t, ns)
	waitWriteOrder(t, mark, ns, "networkpolicies", "rolebindings", attachments().plural, "namespaces")

	mark = cluster.Audit.Mark()
	label(t, ns, meshGone)
	waitLabels(t, ns, memberOfGone, "istio-injection-")
	// The first write to the Namespace ends injection; the last takes member-of.
	waitWriteOrder(t, mark, ns, "namespaces", attachments().plural, "rolebindings", "networkpolicies", "namespaces")
}

func TestMemberOfStaysUntilTheRestIsGone(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	ns := newNamespace(t, meshIs+mesh)
	waitCopies(t, ns, "rolebindings/viewers")
	waitReady(t, ns)
	bindings := cluster.Client.RbacV1().RoleBindings(ns)
	admit := forbidIn(t, ns, "DELETE", "rolebindings", func() error {
		return bindings.Delete(harness.Context(t), copyOf+"viewers", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	})

	label(t, ns, meshGone)
	waitReason(t, ns, "WriteFailed", copyOf+"viewers")
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh))

	admit()
	waitLabels(t, ns, memberOfGone)
	harness.Must(t, same(ownedObjects{}, owned(t, ns)))
}

func TestDisabledMeshLosesEveryMemberAndTakesThemBack(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	plain, walled := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh, tenantIs+unique("acme"))
	waitReady(t, plain, walled)
	walls := owned(t, walled, "tenant")

	setConfig(t, `meshes: {%s: {namespace: %s, enabled: false}}`, mesh, controlPlane)
	for _, ns := range []string{plain, walled} {
		waitLabels(t, ns, memberOfGone, "istio-injection-", meshIs+mesh)
		harness.Must(t, same(ownedObjects{}, owned(t, ns, "mesh")))
		waitWarning(t, ns, "MeshDisabled", mesh)
	}
	harness.Must(t, same(walls, owned(t, walled, "tenant")))
	wantReachNow(t, denied(podIn(plain), podIn(walled)))

	setConfig(t, `meshes: {%s: {namespace: %s}}`, mesh, controlPlane)
	wantReach(t, allowed(podIn(plain), podIn(walled)), denied(podIn("default"), podIn(plain)))
	waitNoCondition(t, plain, warningCondition)
}

func TestCanaryMovesOneMemberAndItsSidecarsReachEveryRevision(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"policy", "none"} {
		t.Run(mode, func(t *testing.T) {
			mesh, controlPlane := newMesh(t, "revision: stable, networkMode: "+mode)
			labels := []string{meshIs + mesh, tenantIs + unique("acme")}
			canary, steady := newNamespace(t, labels...), newNamespace(t, labels...)
			waitReady(t, canary, steady)
			before, mark := owned(t, canary), cluster.Audit.Mark()

			label(t, canary, "hedgerow.dev/mesh-revision=next")
			waitLabels(t, canary, "istio.io/rev=next", "istio-injection-")
			harness.Must(t, same(before, owned(t, canary)))
			wantNoRequests(t, objectWrites(t, mark, steady))
			wantReachNow(t,
				allowed(podIn(canary), podIn(controlPlane, "app=istiod", "istio.io/rev=stable"), "15012"),
				allowed(podIn(canary), podIn(controlPlane, "app=istiod", "istio.io/rev=next"), "15012"))
		})
	}
}

func TestMeshNamespaceLabelsFollowTheConfigAndAreGivenBack(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "namespaceLabels: {discovery: mesh, zone: a}")
	ns := newNamespace(t, meshIs+mesh, "discovery=mine")
	waitLabels(t, ns, "discovery=mesh", "zone=a")
	label(t, ns, "zone-")
	waitLabels(t, ns, "zone=a")

	setConfig(t, `meshes: {%s: {namespace: %s, namespaceLabels: {discovery: all, maistra.io/member-of: %[2]s}}}`,
		mesh, controlPlane)
	waitLabels(t, ns, "discovery=all", "zone-", "maistra.io/member-of="+controlPlane)

	label(t, ns, meshGone)
	waitLabels(t, ns, memberOfGone, "discovery=mine", "maistra.io/member-of-")
}

func TestMemberOfAnotherMaistraMeshIsAConflict(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "")
	mark := cluster.Audit.Mark()
	ns := newNamespace(t, meshIs+mesh, "maistra.io/member-of=elsewhere")
	waitReason(t, ns, "MeshConflict", "maistra.io/member-of=elsewhere")
	wantNoRequests(t, objectWrites(t, mark, ns))

	label(t, ns, "maistra.io/member-of-")
	waitReady(t, ns)
}

func TestAmbientMemberAdmitsTheTunnelAndTheProbes(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "mode: ambient, revision: stable")
	ns, peer := newNamespace(t, meshIs+mesh, tenantIs+unique("acme")), newNamespace(t, meshIs+mesh)
	waitReady(t, ns, peer)
	harness.Must(t, hasLabels(getNamespace(t, ns), ambientLabel, "istio-injection-", "istio.io/rev-"))
	app := podIn(ns)
	wantReachNow(t,
		allowed(podIn(peer), app, "15008"), allowed(app, podIn(peer), "15008"), denied(podIn("default"), app),
		allowed(hostAt(probeIPv4), app, "8080"), allowed(hostAt(probeIPv6), app, "8080"),
		denied(hostAt("169.254.7.126"), app))
	waitReason(t, newNamespace(t, meshIs+mesh, "istio-injection=enabled"), "MeshConflict", "istio-injection=enabled")

	setConfig(t, `meshes: {%s: {namespace: %s}}`, mesh, controlPlane)
	waitLabels(t, ns, "istio.io/dataplane-mode-", "istio-injection=enabled")
	wantReach(t, denied(hostAt(probeIPv4), app), denied(hostAt(probeIPv6), app))
}

func TestNetworkModeNoneIsolatesNothingAndOpensOnlyIstiod(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "networkMode: none")
	plain, walled := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh, tenantIs+unique("acme"))
	waitReady(t, plain, walled)
	harness.Must(t, hasLabels(getNamespace(t, plain), memberOfIs+mesh, "istio-injection=enabled"))
	harness.Must(t, same(ownedObjects{}, owned(t, plain)))
	wantReachNow(t,
		allowedOnly(podIn(walled), podIn(controlPlane, "app=istiod"), "15012"),
		denied(podIn(walled), podIn(controlPlane)), denied(podIn(plain), podIn(walled)))

	setConfig(t, `meshes: {%s: {namespace: %s, networkMode: policy}}`, mesh, controlPlane)
	wantReach(t, denied(podIn("default"), podIn(plain)), allowed(podIn(plain), podIn(walled)))
}

func TestIstioExample(t *testing.T) {
	borrowConfig(t)
	createNamespace(t, "istio-system")
	createIstiod(t, "istio-system")
	setIstiodReady(t, "istio-system", "True")
	t.Cleanup(func() { deleteNamespace(t, "shop") })
	cluster.MustKubectl(t, "apply", "-k", filepath.Join(cluster.Root, "manifests", "examples", "istio"))

	waitReady(t, "shop")
	harness.Must(t, hasLabels(getNamespace(t, "shop"), memberOfIs+"main", "istio-injection=enabled"))
	waitAccess(t, true, subject{group: "mesh-operators"}, "list", "shop")
	prometheus := podIn(newNamespace(t, "role=monitoring"), "app.kubernetes.io/name=prometheus")
	wantReach(t,
		allowed(podIn("istio-system"), podIn("shop")), denied(podIn("default"), podIn("shop")),
		allowedOnly(prometheus, podIn("shop", "metrics=sidecar"), "15020"),
		allowed(podIn("default"), podIn("istio-system", "app=istiod")))
}
