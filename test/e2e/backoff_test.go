package e2e

import (
	"fmt"
	"net"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// rounds is past the repairs that are made at once, by three.
const rounds = 13

func isObjectWrite(r harness.Request) bool { return r.Code < 300 && r.Subresource == "" }

// wantBackoff asserts one write for each undoing, and a pause that doubles before the last of them.
func wantBackoff(t *testing.T, writes harness.Requests) {
	t.Helper()
	writes = writes.Where(isObjectWrite)
	if len(writes) != rounds {
		t.Fatalf("%d undoings cost these writes:\n%s", rounds, writes)
	}
	for i, least := range []time.Duration{250 * time.Millisecond, 500 * time.Millisecond, time.Second} {
		if pause := writes[rounds-3+i].Time.Sub(writes[rounds-4+i].Time); pause < least {
			t.Errorf("repair %d came %s after the one before, and should have waited %s", rounds-2+i, pause, least)
		}
	}
}

func TestAnObjectThatIsAlwaysUndoneMeetsBackoffAndAWarning(t *testing.T) {
	t.Parallel()
	const policy = "hedgerow-tenant-ingress"
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	mark := cluster.Audit.Mark()
	for range rounds {
		deletePolicy(t, ns, policy)
		cluster.Eventually(t, func() error {
			_, err := getPolicy(t, ns, policy)
			return err
		})
	}
	waitWarning(t, ns, "DriftLoop", policy)
	waitCondition(t, ns, corev1.NamespaceCondition{
		Type: "hedgerow.dev/Ready", Status: corev1.ConditionTrue, Reason: "Reconciled",
	}, nil)
	wantBackoff(t, cluster.RequestsSince(t, mark).In(ns).Writes().Resource("networkpolicies"))
}

func TestALabelThatIsAlwaysUndoneMeetsBackoffAndAWarning(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {namespaceLabels: {example.com/tier: gold}}}`, tenant)
	mark, ns := cluster.Audit.Mark(), newNamespace(t, tenantIs+tenant)
	waitLabels(t, ns, "example.com/tier=gold")
	for range rounds {
		label(t, ns, "example.com/tier-")
		waitLabels(t, ns, "example.com/tier=gold")
	}
	waitWarning(t, ns, "DriftLoop", "Namespace "+ns)
	writes := cluster.RequestsSince(t, mark).In(ns).Writes().Resource("namespaces").Where(isObjectWrite)
	wantBackoff(t, writes[1:]) // The first set the label.
}

func TestProfilesAreServedOnlyWhereAskedFor(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	address := listener.Addr().String()
	harness.Must(t, listener.Close())
	standby := startStandby(t, "--pprof", address)

	_, err = standby.Get(harness.Context(t), "/debug/pprof/heap")
	harness.Must(t, mentions(fmt.Sprint(err), "404 Not Found"))
	response, err := http.Get("http://" + address + "/debug/pprof/heap")
	harness.Must(t, err)
	defer response.Body.Close()
	harness.Must(t, same(http.StatusOK, response.StatusCode))
}
