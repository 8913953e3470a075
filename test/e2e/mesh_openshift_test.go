package e2e

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

const (
	changeNetwork = "pod.network.openshift.io/multitenant.change-network"
	meshNetID     = 100
)

func netNamespaces() crd {
	return crd{group: "network.openshift.io", version: "v1", kind: "NetNamespace", plural: "netnamespaces"}
}

func clusterNetworks() crd {
	return crd{group: "network.openshift.io", version: "v1", kind: "ClusterNetwork", plural: "clusternetworks"}
}

func openShiftNetworks() crd {
	return crd{group: "config.openshift.io", version: "v1", kind: "Network", plural: "networks", standInOnly: true}
}

// newSDNNamespace creates a namespace, and its NetNamespace as OpenShift's SDN controller would.
func newSDNNamespace(t *testing.T, netID int, labels ...string) string {
	t.Helper()
	ns := newNamespace(t, labels...)
	netNamespaces().create(t, "", ns, `{netname: %s, netid: %d}`, ns, netID)
	return ns
}

func waitSDNRequest(t *testing.T, namespace, request string) {
	t.Helper()
	netNamespaces().wait(t, "", namespace, func(object *unstructured.Unstructured) error {
		return same(request, object.GetAnnotations()[changeNetwork])
	})
}

// answerSDNRequest plays the SDN controller, which sets the netid and removes the request in one write.
func answerSDNRequest(t *testing.T, namespace, request string, netID int) {
	t.Helper()
	waitSDNRequest(t, namespace, request)
	netNamespaces().patch(t, "", namespace,
		fmt.Sprintf(`{netid: %d, metadata: {annotations: {%s: null}}}`, netID, changeNetwork))
}

func waitSDNUnmarked(t *testing.T, namespace string) {
	t.Helper()
	netNamespaces().wait(t, "", namespace, func(object *unstructured.Unstructured) error {
		return same(0, len(object.GetAnnotations()))
	})
}

func TestOpenShiftSDN(t *testing.T) {
	serial(t)
	mesh, controlPlane := newMesh(t, "")
	bystander := newNamespace(t, meshIs+mesh)
	waitEvent(t, bystander, "Applied")
	settle(t)
	mark := cluster.Audit.Mark()
	installCRD(t, netNamespaces())
	installCRD(t, clusterNetworks())
	settle(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(bystander).Writes())
	deleteNamespace(t, bystander)

	installCRD(t, openShiftNetworks())
	openShiftNetworks().create(t, "", "cluster", `spec: {networkType: OpenShiftSDN}`)
	clusterNetworks().create(t, "", "default", `
pluginName: redhat/openshift-ovs-multitenant
clusterNetworks: [{CIDR: 10.128.0.0/14, hostSubnetLength: 9}]
serviceNetwork: 172.30.0.0/16`)
	netNamespaces().create(t, "", controlPlane, `{netname: %s, netid: %d}`, controlPlane, meshNetID)
	// This goes first, since it also waits until the daemon has seen the plugin.
	t.Run("a tenant is told that no policy is enforced", sdnWarnsATenant)

	for name, test := range map[string]func(t *testing.T, mesh, join string){
		"a member joins and is isolated again":  sdnJoinsAndIsolates,
		"a request without effect is a failure": sdnRequestWithoutEffect,
		"an unanswered request blocks nobody":   sdnRequestUnanswered,
	} {
		t.Run(name, func(t *testing.T) { test(t, mesh, "join:"+controlPlane) })
	}

	t.Run("a change of plugin is followed", func(t *testing.T) {
		ns := newSDNNamespace(t, meshNetID, meshIs+mesh)
		waitReady(t, ns)
		clusterNetworks().patch(t, "", "default", `pluginName: example/unknown`)
		waitReason(t, ns, "APIMissing", "example/unknown", "networkMode")
		harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh))
		openShiftNetworks().patch(t, "", "cluster", `spec: {networkType: OVNKubernetes}`)
		wantReach(t, denied(podIn("default"), podIn(ns)), allowed(podIn(controlPlane), podIn(ns)))
		// No SDN controller is left to answer anything.
		waitReady(t, ns)
	})
}

func sdnJoinsAndIsolates(t *testing.T, mesh, join string) {
	ns := newSDNNamespace(t, 1)
	label(t, ns, meshIs+mesh)
	waitSDNRequest(t, ns, join)
	settle(t)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfGone, "istio-injection-"))
	answerSDNRequest(t, ns, join, meshNetID)
	waitReady(t, ns)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio-injection=enabled"))
	harness.Must(t, same(ownedObjects{}, owned(t, ns)))

	netNamespaces().patch(t, "", ns, `netid: 2`)
	answerSDNRequest(t, ns, join, meshNetID)

	label(t, ns, meshGone)
	waitSDNRequest(t, ns, "isolate")
	settle(t)
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh))
	answerSDNRequest(t, ns, "isolate", 3)
	waitLabels(t, ns, memberOfGone, "istio-injection-")
	waitSDNUnmarked(t, ns)
	waitNoCondition(t, ns, readyCondition)
}

func sdnRequestWithoutEffect(t *testing.T, mesh, join string) {
	newcomer, leaver := newSDNNamespace(t, 4, meshIs+mesh), newSDNNamespace(t, meshNetID, meshIs+mesh)
	answerSDNRequest(t, newcomer, join, 4)
	waitReason(t, newcomer, "WriteFailed", "netid")
	harness.Must(t, hasLabels(getNamespace(t, newcomer), memberOfGone))

	waitReady(t, leaver)
	label(t, leaver, meshGone)
	answerSDNRequest(t, leaver, "isolate", meshNetID)
	waitReason(t, leaver, "WriteFailed", "netid")
	harness.Must(t, hasLabels(getNamespace(t, leaver), memberOfIs+mesh))
}

func sdnRequestUnanswered(t *testing.T, mesh, join string) {
	stuck := newSDNNamespace(t, 5, meshIs+mesh)
	waitSDNRequest(t, stuck, join)
	next := newSDNNamespace(t, 6, meshIs+mesh)
	answerSDNRequest(t, next, join, meshNetID)
	waitReady(t, next)

	label(t, stuck, meshGone)
	waitSDNUnmarked(t, stuck)
}

func sdnWarnsATenant(t *testing.T) {
	waitWarning(t, newNamespace(t, tenantIs+unique("acme")), "PoliciesNotEnforced", "multitenant")
}
