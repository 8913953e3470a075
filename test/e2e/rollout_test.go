package e2e

import (
	"fmt"
	"slices"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

const podQuota = `tenants: {%s: {quota: {pods: %d}}}`

// startSlowRollout gives a tenant many namespaces, and starts to roll a quota of 50 pods out to them, on a daemon so
// throttled that the test can act in the middle. It returns after the first write.
func startSlowRollout(t *testing.T) (tenant string, namespaces []string, mark harness.Mark) {
	t.Helper()
	serial(t)
	tenant = unique("bulk")
	for range 30 {
		namespaces = append(namespaces, newNamespace(t, tenantIs+tenant))
	}
	waitReady(t, namespaces...)
	restartDaemon(t, "--workers", "1", "--qps", "5")
	settle(t)

	mark = cluster.Audit.Mark()
	setConfig(t, podQuota, tenant, 50)
	cluster.Eventually(t, func() error {
		if len(quotaUpdates(t, mark)) == 0 {
			return fmt.Errorf("the rollout to %s has not started", tenant)
		}
		return nil
	})
	return tenant, namespaces, mark
}

func quotaUpdates(t *testing.T, mark harness.Mark) harness.Requests {
	t.Helper()
	return cluster.RequestsSince(t, mark).Verb("update").Resource("resourcequotas")
}

func TestNewNamespaceAndRepairGoAheadOfARollout(t *testing.T) {
	tenant, namespaces, mark := startSlowRollout(t)
	fresh, tampered := newNamespace(t, tenantIs+tenant), namespaces[len(namespaces)-1]
	deletePolicy(t, tampered, tenantIngress)
	queued := len(quotaUpdates(t, mark))
	if queued > len(namespaces)-8 {
		t.Fatalf("%d of %d namespaces were done before the test could act: throttle the daemon more", queued, len(namespaces))
	}
	wantReach(t, denied(podIn("default"), podIn(fresh)), denied(podIn("default"), podIn(tampered)))
	// The audit log trails the writes, so wait for one that comes later.
	waitQuota(t, fresh, quantities{"pods": "50"})

	writes := cluster.RequestsSince(t, mark).Writes()
	for _, ns := range []string{fresh, tampered} {
		served := slices.IndexFunc(writes, func(r harness.Request) bool {
			return r.Namespace == ns && r.Resource == "networkpolicies"
		})
		// A few may have been under way while the news travelled.
		const underWay = 4
		if served < 0 || len(writes[:served].Verb("update").Resource("resourcequotas")) > queued+underWay {
			t.Errorf("%s came after %d of the rollout's writes, and waited behind more:\n%s", ns, queued, writes)
		}
	}
}

func TestSuccessorFinishesTheAcceptedConfig(t *testing.T) {
	_, namespaces, mark := startSlowRollout(t)
	daemon.Kill()
	if done := len(quotaUpdates(t, mark)); done >= len(namespaces) {
		t.Fatal("the rollout ended before the leader died: throttle the daemon more")
	}
	putConfig(t, "version: 1\ntenats: {}\n")

	// The successor has to wait for the dead leader's Lease to run out.
	startDaemon(t)
	for _, ns := range namespaces {
		waitQuota(t, ns, quantities{"pods": "50"})
	}
	waitRejected(t, "tenats")
}

func TestWallsAndRevocationsGoAheadOfPodDefaults(t *testing.T) {
	serial(t)
	const (
		settings = 20
		access   = `tenants: {%s: {access: [{clusterRole: view, groups: [%s]}]}}`
	)
	team, tenant, want := newTeam(t), unique("tenant"), descs{}
	setConfig(t, access, tenant, "stays, leaves")
	user := newNamespace(t, tenantIs+tenant)
	for range settings {
		name := unique("setting")
		want[name] = "one"
		putSetting(t, team, name, "one", "")
	}
	waitReady(t, team, user)
	restartDaemon(t, "--workers", "1", "--qps", "5")
	settle(t)

	mark := cluster.Audit.Mark()
	copies := func(requests harness.Requests) int { return len(requests.Writes().Resource("poddefaults")) }
	label(t, user, teamIs+team, userSpace, kubeflowProfile)
	cluster.Eventually(t, func() error {
		if copies(cluster.RequestsSince(t, mark)) == 0 {
			return fmt.Errorf("no setting has been copied to %s", user)
		}
		return nil
	})
	fresh := newNamespace(t, tenantIs+unique("tenant"))
	setConfig(t, access, tenant, "stays")
	waitPodDefaults(t, want, user)
	waitReady(t, fresh, user)

	writes := cluster.RequestsSince(t, mark).Writes()
	for namespace, resource := range map[string]string{fresh: "networkpolicies", user: "rolebindings"} {
		served := slices.IndexFunc(writes, func(r harness.Request) bool {
			return r.Namespace == namespace && r.Resource == resource
		})
		if served < 0 || copies(writes[:served]) == settings {
			t.Errorf("the %s of %s waited for every PodDefault:\n%s", resource, namespace, writes)
		}
	}
}

func TestInABurstWallsComeFirstThenConditionsThenEvents(t *testing.T) {
	serial(t)
	stopDaemon(t)
	var namespaces []string
	for range 10 {
		namespaces = append(namespaces, newNamespace(t, tenantIs+unique("tenant")))
	}
	mark := cluster.Audit.Mark()
	startDaemon(t, "--workers", "1")
	waitReady(t, namespaces...)

	var writes harness.Requests
	cluster.Eventually(t, func() error {
		writes = cluster.RequestsSince(t, mark).Writes().Where(func(r harness.Request) bool {
			return slices.Contains(namespaces, r.Namespace)
		})
		return same(len(namespaces), len(writes.Resource("events")))
	})
	late := func(resource, after string) int {
		first := slices.IndexFunc(writes, func(r harness.Request) bool { return r.Resource == after })
		return len(writes[first:].Resource(resource))
	}
	// An empty queue does not show that a namespace is still in hand, so the Events may pass the last one.
	if late("networkpolicies", "namespaces") > 0 || late("namespaces", "events") > 1 {
		t.Errorf("the writes are out of order:\n%s", writes)
	}
}
