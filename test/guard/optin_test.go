package guard

import (
	"context"
	"strings"
	"testing"
)

// optIn applies one component by itself, for the length of the test. probe is a request of lead's that it refuses.
func optIn(t *testing.T, component, words string, probe request) {
	t.Helper()
	lead.may(t, probe.dry())
	dir := manifests("guard/components/" + component)
	cluster.MustKubectl(t, "apply", "-k", dir)
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "-k", dir)
		lead.may(t, probe.dry())
	})
	cluster.EventuallyContext(t, func(ctx context.Context) error { return lead.refusal(ctx, probe.dry(), words) })
}

func TestRequireTenant(t *testing.T) {
	old := home(t, "tenantless")
	optIn(t, "require-tenant", manage, newNamespace("bare"))
	lead.may(t, newNamespace("named", "hedgerow.dev/tenant=acme").dry(), label(namespaceAt(old), "a=b"))
	platformAdmin.may(t, newNamespace("bare").dry())

	const acme = "hedgerow.dev/tenant=acme"
	generated := newNamespace("kube-", acme).dry()
	generated.body = strings.Replace(generated.body, "name:", "generateName:", 1)
	lead.mayNot(t, "excluded name", newNamespace("kube-mine", acme).dry(), newNamespace("openshift-mine", acme).dry(),
		generated)
	lead.may(t, newNamespace("my-kube-lab", acme).dry())
	platformAdmin.may(t, newNamespace("kube-mine", acme).dry())
}

func TestLockNetworkPolicies(t *testing.T) {
	ns, free := home(t, "locked", "hedgerow.dev/tenant=acme"), home(t, "free")
	at := policies.at(ns, "earlier")
	tenant.may(t, policies.create(ns, "name: earlier", "spec: {podSelector: {}}"),
		cilium.create(ns, "name: earlier", "specs: []"))
	optIn(t, "lock-network-policies", manage, policies.create(ns, "name: open", openPolicy))
	tenant.mayNot(t, manage, patch(at, openPolicy), remove(at), cilium.create(ns, "name: open", openCilium))
	plugin.mayNot(t, manage, patch(cilium.at(ns, "earlier"), openCilium))
	plugin.may(t, patch(cilium.at(ns, "earlier"), "status: {conditions: []}"))
	tenant.may(t, policies.create(free, "name: open", openPolicy), cilium.create(free, "name: open", openCilium))
	plugin.may(t, patch(at, "metadata: {finalizers: [example.com/plugin]}"), patch(at, "metadata: {finalizers: null}"))
	platformAdmin.may(t, remove(at), remove(policies.at(ns, wall)))
	tenant.may(t, get(policies.at(ns, wall)))
}

func TestWaitForFences(t *testing.T) {
	pod := func(namespace string) request { return pods.create(namespace, "name: app", plainPod).dry() }
	refused := func(namespace, features string) {
		t.Helper()
		cluster.EventuallyContext(t, func(ctx context.Context) error {
			return root.refusal(ctx, pod(namespace), "lists "+features+";")
		})
	}
	stuck := home(t, "stuck")
	root.may(t, label(namespaceAt(stuck), "hedgerow.dev/messaging=unknown"))
	optIn(t, "wait-for-fences", "lists messaging;", pod(stuck))

	ns := home(t, "fenced")
	root.may(t, annotate(namespaceAt(ns), "hedgerow.dev/paused=true"), label(namespaceAt(ns), "hedgerow.dev/tenant=acme",
		"hedgerow.dev/mesh=main", "hedgerow.dev/messaging=events"))
	refused(ns, "tenant, mesh, messaging")
	root.may(t, annotate(namespaceAt(ns), "hedgerow.dev/paused-"))
	tenant.may(t, pod(ns))

	root.may(t, annotate(namespaceAt(ns), "hedgerow.dev/paused=true"))
	waitReady(t, ns, "Paused")
	tenant.may(t, pod(ns))
	root.may(t, label(namespaceAt(ns), "hedgerow.dev/notebooks=true"))
	refused(ns, "notebooks")
	root.may(t, annotate(namespaceAt(ns), "hedgerow.dev/paused-"))
	tenant.may(t, pod(ns))

	root.may(t, newNamespace("kube-extra", "hedgerow.dev/tenant=acme"), pod("kube-extra"), pod("default"),
		newNamespace("wall-less", "hedgerow.dev/notebooks=false", "hedgerow.dev/team=a", "client.hedgerow.dev/b=true"),
		pod("wall-less"))
}
