package guard

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestNamespaceCannotBringALoosePodSecurityLevelToATenant(t *testing.T) {
	const acme, enforce = "hedgerow.dev/tenant=acme", "pod-security.kubernetes.io/enforce"
	ns := namespaceAt(home(t, "loose"))
	for _, level := range []string{enforce + "=privileged", enforce + "=baseline", enforce + "-version=v1.0"} {
		key, _, _ := strings.Cut(level, "=")
		lead.mayNot(t, key, newNamespace("refused", acme, level).dry(), label(ns, acme, level).dry())
		lead.may(t, label(ns, level))
		lead.mayNot(t, key, label(ns, acme).dry())
		lead.may(t, label(ns, key+"-"))
		platformAdmin.may(t, newNamespace("allowed", acme, level).dry())
	}
	lead.may(t, newNamespace("strict", acme, enforce+"=restricted", enforce+"-version=latest").dry())
}

func TestNamespaceCannotJoinWithoutItsFinalizer(t *testing.T) {
	ns := home(t, "unfinalized")
	lead.mayNot(t, "finalizer", finalize(t, ns, func(n *corev1.Namespace) {
		n.Spec.Finalizers, n.Labels["hedgerow.dev/tenant"] = nil, "acme"
	}).dry())
	lead.may(t, finalize(t, ns, func(n *corev1.Namespace) { n.Spec.Finalizers = nil }))
	lead.mayNot(t, "finalizer", label(namespaceAt(ns), "hedgerow.dev/tenant=acme").dry())
}

func TestOnlyTheClusterWritesTheAddressesThatEveryTenantReaches(t *testing.T) {
	const words, service = "every tenant may reach", "spec: {ports: [{port: 53}]}"
	grantAll(t, "default")
	t.Cleanup(func() { root.may(t, remove(bindings.at("default", "all"))) })
	home(t, "openshift-dns")
	writes := []request{
		patch(endpointSlices.at("default", "kubernetes"), "endpoints: [{addresses: [10.9.9.9]}]").dry(),
		remove(endpointSlices.at("default", "kubernetes")).dry(),
		remove(endpointSlices.at("default")).dry(),
		endpointSlices.create("default", "name: more, labels: {kubernetes.io/service-name: kubernetes}",
			"addressType: IPv4").dry(),
		endpoints.create("default", "name: kubernetes", "").dry(),
		patch(services.at("default", "kubernetes"), service).dry(),
		remove(services.at("default", "kubernetes")).dry(),
		services.create("openshift-dns", "name: dns-default", service).dry(),
	}
	tenant.mayNot(t, words, writes...)
	tenant.may(t, services.create("default", "name: web", service).dry(),
		endpointSlices.create("default", "name: web", "addressType: IPv4").dry())
	// The harness's administrator is in system:masters, as the API server's own reconciler is.
	root.may(t, writes...)
	reconciler.may(t, writes[0])
}
