package guard

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// TestWithoutTheDaemon has every opt-in on and the daemon stopped, so all that happens is the cluster's own doing.
func TestWithoutTheDaemon(t *testing.T) {
	ns := home(t, "doomed", "hedgerow.dev/tenant=acme", "hedgerow.dev/mesh=main", "hedgerow.dev/notebooks=true",
		"hedgerow.dev/team=doomed", "hedgerow.dev/space=team")
	root.may(t, configMaps.create(ns, "name: proxy, "+podSetting, "data: {desc: Proxy}"),
		policies.create(ns, "name: extra", openPolicy))
	ways := []string{"Background", "Foreground", "Orphan"}
	exception := func(i int) string { return policies.at(ns, fmt.Sprint("hedgerow-notebooks-n", i)) }
	for i := range ways {
		tenant.may(t, notebooks.create(ns, fmt.Sprint("name: n", i), ""), get(exception(i)))
	}
	applyWholeGuard(t)
	daemon.MustStop(t)
	t.Cleanup(func() { harness.Must(t, startDaemon(harness.Context(t))) })

	t.Run("policies are labelled and type-check", func(t *testing.T) {
		cluster.EventuallyContext(t, typeChecked)
		const kinds = "validatingadmissionpolicies,validatingadmissionpolicybindings"
		const selector = "app.kubernetes.io/name=hedgerow,app.kubernetes.io/component=guard"
		labelled := cluster.MustKubectl(t, "get", kinds, "-o=name", "-l", selector)
		if all := cluster.MustKubectl(t, "get", kinds, "-o=name"); labelled != all {
			t.Errorf("uninstall would find only\n%s\nof\n%s", labelled, all)
		}
	})
	t.Run("quota status", func(t *testing.T) {
		tenant.may(t, pods.create(ns, "name: app", plainPod))
		waitPodsCounted(t, ns, 1)
		tenant.may(t, remove(pods.at(ns, "app")))
		waitPodsCounted(t, ns, 0)
	})
	t.Run("garbage collection", func(t *testing.T) {
		for i, way := range ways {
			tenant.mayNot(t, manage, remove(exception(i)))
			at := notebooks.at(ns, fmt.Sprint("n", i))
			tenant.may(t, request{method: http.MethodDelete, path: at, body: "propagationPolicy: " + way})
			waitGone(t, at)
			if way != "Orphan" {
				waitGone(t, exception(i))
			}
		}
	})
	t.Run("a cluster admin is not locked out", func(t *testing.T) {
		root.may(t, newNamespace("rescue", "hedgerow.dev/tenant=acme"), label(namespaceAt("rescue"), "hedgerow.dev/tenant-"),
			pods.create("rescue", "name: app", plainPod), remove(policies.at(ns, wall)).dry())
	})
	t.Run("namespace deletion", func(t *testing.T) {
		// The pod's finalizer holds the namespace half-way, as a long grace period would.
		tenant.may(t, pods.create(ns, "name: slow, finalizers: [example.com/hold]", plainPod), remove(namespaceAt(ns)))
		tenant.mayNot(t, manage, remove(policies.at(ns, wall)))
		root.may(t, patch(pods.at(ns, "slow"), "metadata: {finalizers: null}"))
		waitGone(t, namespaceAt(ns))
	})
}

// applyWholeGuard turns the components on in the way that a user's kustomization would.
func applyWholeGuard(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(filepath.Join(dir, "guard"), os.DirFS(manifests("guard"))))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(`
resources: [guard]
components:
  - guard/components/lock-network-policies
  - guard/components/wait-for-fences
  - guard/components/require-tenant
`), 0o600))
	cluster.MustKubectl(t, "apply", "-k", dir)
	probe := newNamespace("bare").dry()
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "validatingadmissionpolicies,validatingadmissionpolicybindings",
			"hedgerow-lock-network-policies", "hedgerow-wait-for-fences", "hedgerow-require-tenant")
		lead.may(t, probe)
	})
	cluster.EventuallyContext(t, func(ctx context.Context) error { return lead.refusal(ctx, probe, manage) })
}

func typeChecked(ctx context.Context) error {
	list, err := cluster.Client.AdmissionregistrationV1().ValidatingAdmissionPolicies().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, policy := range list.Items {
		if checked := policy.Status.TypeChecking; checked == nil || len(checked.ExpressionWarnings) > 0 {
			return fmt.Errorf("type check of %s: %v", policy.Name, checked)
		}
	}
	return nil
}
