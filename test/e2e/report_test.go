package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestConditionsAndEventsNameTheFeatures(t *testing.T) {
	t.Parallel()
	mesh, _ := newMesh(t, "")
	ns := newNamespace(t, tenantIs+unique("acme"), meshIs+mesh)
	cluster.MustKubectl(t, "wait", "namespace/"+ns, "--for=condition="+readyCondition,
		"--timeout="+harness.Patience.String())
	waitReason(t, ns, "Reconciled", "tenant", "mesh")
	fenced := cluster.Condition(t, ns, fencedCondition)
	harness.Must(t, same(corev1.ConditionTrue, fenced.Status))
	harness.Must(t, mentions(fenced.Message, "tenant", "mesh"))
	harness.Must(t, same("", cluster.Condition(t, ns, warningCondition).Reason))
	applied := waitEvent(t, ns, "Applied", "tenant", "mesh")
	harness.Must(t, same(corev1.EventTypeNormal, applied.Type))
	harness.Must(t, same("Namespace/"+ns, applied.InvolvedObject.Kind+"/"+applied.InvolvedObject.Name))

	label(t, ns, "hedgerow.dev/mesh-")
	waitEvent(t, ns, "Removed", "mesh")
	label(t, ns, "hedgerow.dev/tenant-")
	waitEvent(t, ns, "Removed", "tenant")
	waitNoCondition(t, ns, readyCondition, fencedCondition)
	harness.Must(t, same(0, len(eventsIn(t, ns, "DriftRepaired"))))
}

func TestReadyNamesEveryFailingFeature(t *testing.T) {
	t.Parallel()
	tenant, mesh, stack := unique("acme"), unique("no-mesh"), unique("no-stack")
	ns := newNamespace(t, tenantIs+tenant, meshIs+mesh, messagingIs+stack)
	cluster.Eventually(t, func() error { return mentions(cluster.Condition(t, ns, readyCondition).Message, mesh, stack) })
	failure := waitEvent(t, ns, cluster.Condition(t, ns, readyCondition).Reason)
	harness.Must(t, same(corev1.EventTypeWarning, failure.Type))
	wantReachNow(t, denied(podIn("default"), podIn(ns)))
	for _, reason := range []string{"UnknownMesh", "UnknownStack"} {
		waitMetric(t, 1, "hedgerow_namespace_problem", "target_namespace="+ns, "tenant="+tenant, "reason="+reason)
	}

	label(t, ns, "hedgerow.dev/mesh-", "hedgerow.dev/messaging-")
	waitReady(t, ns)
	cluster.Eventually(t, func() error {
		return same(0, len(scrape(t).Select("hedgerow_namespace_problem", "target_namespace="+ns)))
	})
}

func TestConfigEditIsNotDrift(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	setConfig(t, `tenants: {%s: {quota: {pods: 2}, network: {internet: false}}}`, tenant)
	waitQuota(t, ns, quantities{"pods": "2"})

	// Events are sent in order, so the last shows that all have come.
	label(t, ns, "hedgerow.dev/tenant-")
	waitEvent(t, ns, "Removed")
	harness.Must(t, same(0, len(eventsIn(t, ns, "DriftRepaired"))))
}

func TestMetricsCountWhatHappens(t *testing.T) {
	serial(t)
	settle(t)
	before := scrape(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	policies := len(ownedPolicies(t, ns))
	deletePolicy(t, ns, tenantIngress)

	grows := func(by int, name string, labels ...string) {
		t.Helper()
		waitMetric(t, before.Sum(name, labels...)+float64(by), name, labels...)
	}
	grows(1, "hedgerow_drift_repairs_total", "kind=NetworkPolicy")
	grows(policies+1, "hedgerow_writes_total", "kind=NetworkPolicy", "verb=create")
	grows(1, "hedgerow_namespaces", "feature=tenant", "ready=true")
	after := scrape(t)
	for _, name := range []string{
		"hedgerow_leader", "hedgerow_config_valid", "hedgerow_build_info", "hedgerow_reconcile_duration_seconds_count",
		"workqueue_adds_total", "rest_client_requests_total",
	} {
		if after.Sum(name) < 1 {
			t.Errorf("%s is %v, want at least 1", name, after.Sum(name))
		}
	}
	text, err := daemon.Get(harness.Context(t), "/metrics")
	harness.Must(t, err)
	if mentions(text, ns) == nil {
		t.Errorf("the healthy namespace %s has a series of its own", ns)
	}
	_, err = daemon.Get(harness.Context(t), "/healthz")
	harness.Must(t, err)

	deleteNamespace(t, ns)
	grows(0, "hedgerow_namespaces", "feature=tenant")
}

func TestUnlabelledNamespaceIsLeftAlone(t *testing.T) {
	serial(t)
	mark := cluster.Audit.Mark()
	ns := newNamespace(t, "team=web")
	createPolicy(t, ns, "theirs", `{podSelector: {}}`)
	settle(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(ns))
}
