package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/proxy"
)

// restartBehindProxy restarts the daemon with a way to the API server that the test controls.
func restartBehindProxy(t *testing.T) *proxy.Proxy {
	t.Helper()
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	link, err := proxy.Start(cluster.DaemonKubeconfig, kubeconfig)
	harness.Must(t, err)
	t.Cleanup(link.Close)
	restartDaemon(t, "--kubeconfig", kubeconfig)
	return link
}

func watchesBindings(r proxy.Request) bool { return r.Watch && r.Resource == "rolebindings" }

func TestChangeThatIsUndoneDuringAGapInTheWatchIsRepairedAtTheRelist(t *testing.T) {
	const access = `tenants: {%s: {access: [{clusterRole: edit, groups: [%s]}]}}`
	link, tenant, former := restartBehindProxy(t), unique("acme"), subject{group: "former"}
	setConfig(t, access, tenant, "devs, former")
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	bindings := cluster.Client.RbacV1().RoleBindings(ns)
	old, err := bindings.List(harness.Context(t), ownedBy())
	harness.Must(t, err)
	settle(t)

	// The next watch hangs, and then fails, as do all that follow: only a plain list gets through.
	release := make(chan struct{})
	var stalled atomic.Bool
	link.Apply(func(r proxy.Request) proxy.Fault {
		if !watchesBindings(r) {
			return nil
		}
		return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			stalled.Store(true)
			proxy.Stall(release)(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				proxy.Fail(w, r, server)
			}))
		}
	})
	link.Break(watchesBindings)
	cluster.Eventually(t, func() error { return same(true, stalled.Load()) })
	setConfig(t, access, tenant, "devs")
	waitAccess(t, false, former, "create", ns)
	settle(t)
	old.Items[0].ResourceVersion = ""
	_, err = bindings.Update(harness.Context(t), &old.Items[0], metav1.UpdateOptions{})
	harness.Must(t, err)
	waitAccess(t, true, former, "create", ns)

	close(release)
	waitAccess(t, false, former, "create", ns)
}

func TestDaemonIsNotReadyWhileItMayNoLongerFollowAKind(t *testing.T) {
	link := restartBehindProxy(t)
	restore := revoke(t, "watch", "rbac.authorization.k8s.io", "rolebindings")
	link.Break(watchesBindings)
	cluster.Eventually(t, func() error {
		_, err := daemon.Get(harness.Context(t), "/readyz")
		return mentions(fmt.Sprint(err), "rolebindings", "can no longer be followed", "grant that right")
	})
	restore()
}
