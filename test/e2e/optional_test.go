package e2e

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

func attachments() crd {
	return crd{
		group: "k8s.cni.cncf.io", version: "v1", kind: "NetworkAttachmentDefinition",
		plural: "network-attachment-definitions",
	}
}

// waitAttachment waits for an empty NetworkAttachmentDefinition of hedgerow's.
func waitAttachment(t *testing.T, namespace, name string) {
	t.Helper()
	attachments().wait(t, namespace, name, func(object *unstructured.Unstructured) error {
		if err := same(nil, object.Object["spec"]); err != nil {
			return err
		}
		return hasLabels(object, "app.kubernetes.io/managed-by=hedgerow", "hedgerow.dev/feature=mesh")
	})
}

func TestNetworkAttachmentIsRepairedRenamedAndRemoved(t *testing.T) {
	t.Parallel()
	needCRD(t, attachments())
	mesh, controlPlane := newMesh(t, "networkAttachment: istio-cni")
	ns := newNamespace(t, meshIs+mesh)
	waitAttachment(t, ns, "istio-cni")
	attachments().patch(t, ns, "istio-cni", `spec: {config: "{}"}`)
	waitAttachment(t, ns, "istio-cni")
	attachments().delete(t, ns, "istio-cni")
	waitAttachment(t, ns, "istio-cni")

	setConfig(t, `meshes: {%s: {namespace: %s, networkAttachment: v2-5-istio-cni}}`, mesh, controlPlane)
	waitAttachment(t, ns, "v2-5-istio-cni")
	cluster.Eventually(t, func() error { return absent(attachments().get(t, ns, "istio-cni")) })

	label(t, ns, meshGone)
	waitLabels(t, ns, memberOfGone)
	harness.Must(t, absent(attachments().get(t, ns, "v2-5-istio-cni")))
}

func TestSomeoneElsesNetworkAttachmentIsLeftAlone(t *testing.T) {
	t.Parallel()
	needCRD(t, attachments())
	mesh, _ := newMesh(t, "networkAttachment: istio-cni")
	ns := newNamespace(t)
	theirs := attachments().create(t, ns, "istio-cni", `spec: {config: "{}"}`)
	label(t, ns, meshIs+mesh)
	waitReason(t, ns, "NameConflict", "istio-cni")
	label(t, ns, meshGone)
	waitNoCondition(t, ns, readyCondition)
	got, err := attachments().get(t, ns, "istio-cni")
	harness.Must(t, err)
	harness.Must(t, same(theirs, got))

	label(t, ns, meshIs+mesh)
	waitReason(t, ns, "NameConflict")
	attachments().delete(t, ns, "istio-cni")
	waitAttachment(t, ns, "istio-cni")
	waitReady(t, ns)
}

func TestOptionalAPIIsFollowedAsItComesAndGoes(t *testing.T) {
	removeCRD(t, attachments())
	mesh, _ := newMesh(t, "networkAttachment: istio-cni")
	ns := newNamespace(t, meshIs+mesh, tenantIs+unique("acme"))
	waitReason(t, ns, "APIMissing", attachments().name())
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfGone, "istio-injection-"))
	wantReachNow(t, denied(podIn("default"), podIn(ns)))
	logged := len(daemon.Logs())

	installCRD(t, attachments())
	waitAttachment(t, ns, "istio-cni")
	waitReady(t, ns)
	before := owned(t, ns)

	removeCRD(t, attachments())
	waitReason(t, ns, "APIMissing", attachments().name())
	harness.Must(t, hasLabels(getNamespace(t, ns), memberOfIs+mesh, "istio-injection=enabled"))
	settle(t)
	mark := cluster.Audit.Mark()
	waitReady(t, newNamespace(t, tenantIs+unique("acme")))
	settle(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).Resource(attachments().plural))

	installCRD(t, attachments())
	waitAttachment(t, ns, "istio-cni")
	waitReady(t, ns)
	harness.Must(t, same(before, owned(t, ns)))
	// Each of the three changes is worth a line or two, and one write may meet the API as it goes.
	log := daemon.Logs()[logged:]
	if lines := strings.Count(log, attachments().plural); lines > 10 {
		t.Errorf("the log names the API %d times:\n%s", lines, log)
	}
}
