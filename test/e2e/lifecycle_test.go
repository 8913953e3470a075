package e2e

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const leaseName = "hedgerow"

func getLease(t *testing.T) *coordinationv1.Lease {
	t.Helper()
	lease, err := cluster.Client.CoordinationV1().Leases(harness.Namespace).Get(harness.Context(t), leaseName,
		metav1.GetOptions{})
	harness.Must(t, err)
	return lease
}

func leaseHolder(t *testing.T) string {
	t.Helper()
	if holder := getLease(t).Spec.HolderIdentity; holder != nil {
		return *holder
	}
	return ""
}

// giveLease hands the Lease to a holder that is no daemon, or with an empty name to nobody.
func giveLease(t *testing.T, holder string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"spec": {"holderIdentity": %q, "leaseDurationSeconds": 3600, "renewTime": %q}}`,
		holder, time.Now().UTC().Format(metav1.RFC3339Micro))
	_, err := cluster.Client.CoordinationV1().Leases(harness.Namespace).
		Patch(harness.Context(t), leaseName, types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Must(t, err)
}

// revoke takes one right out of the daemon's ClusterRole, until the result is called or the test ends.
func revoke(t *testing.T, verb, group, resource string) (restore func()) {
	t.Helper()
	serial(t)
	roles := cluster.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(harness.Context(t), "hedgerow", metav1.GetOptions{})
	harness.Must(t, err)
	shipped := role.Rules
	var reduced []rbacv1.PolicyRule
	for _, rule := range shipped {
		for _, name := range rule.Resources {
			single := *rule.DeepCopy()
			single.Resources = []string{name}
			single.Verbs = slices.DeleteFunc(single.Verbs, func(v string) bool { return name == resource && v == verb })
			if len(single.Verbs) > 0 {
				reduced = append(reduced, single)
			}
		}
	}
	set := func(rules []rbacv1.PolicyRule, want bool) {
		role.Rules, role.ResourceVersion = rules, ""
		_, err := roles.Update(harness.Context(t), role, metav1.UpdateOptions{})
		harness.Must(t, err)
		cluster.WaitRight(t, authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: resource}, want)
	}
	restore = func() { set(shipped, true) }
	t.Cleanup(restore)
	set(reduced, false)
	return restore
}

func TestStandbyWritesNothingAndTakesOverFromWarmCaches(t *testing.T) {
	standby := startStandby(t)
	first := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, first)
	metrics, err := standby.Metrics(harness.Context(t))
	harness.Must(t, err)
	harness.Must(t, same(0, metrics.Sum("hedgerow_leader")+metrics.Sum("hedgerow_writes_total")))

	mark := cluster.Audit.Mark()
	stopDaemon(t)
	daemon = standby
	harness.Must(t, standby.WaitLeader(harness.Context(t)))
	waitReady(t, newNamespace(t, tenantIs+unique("acme")))
	// A new leader lists the namespaces once, to see that its cache has caught up. It fills no cache anew.
	requests := cluster.RequestsSince(t, mark).In("")
	wantNoRequests(t, requests.Verb("watch").Resource("namespaces", "networkpolicies"))
	wantNoRequests(t, requests.Verb("list").Resource("networkpolicies"))
	wantNoRequests(t, objectWrites(t, mark, first))
}

func TestSIGTERMReleasesTheLeaseAfterTheLastWrite(t *testing.T) {
	serial(t)
	mark := cluster.Audit.Mark()
	var namespaces []string
	for range 5 {
		namespaces = append(namespaces, newNamespace(t, tenantIs+unique("acme")))
	}
	stopDaemon(t)
	harness.Must(t, same("", leaseHolder(t)))
	cluster.Eventually(t, func() error {
		writes := cluster.RequestsSince(t, mark).Writes().Where(func(r harness.Request) bool {
			return r.Resource != "events"
		})
		if len(writes) == 0 || writes[len(writes)-1].Resource != "leases" {
			return fmt.Errorf("the last write should release the Lease:\n%s", writes)
		}
		return nil
	})

	startDaemon(t)
	waitReady(t, namespaces...)
}

func TestLeaderThatLosesItsLeaseStopsWriting(t *testing.T) {
	serial(t)
	deposed := daemon
	t.Cleanup(func() {
		deposed.Kill()
		giveLease(t, "")
		reviveDaemon(t)
	})
	giveLease(t, "another-replica")
	cluster.Eventually(t, func() error {
		if metrics, err := deposed.Metrics(harness.Context(t)); err == nil && metrics.Sum("hedgerow_leader") == 1 {
			return errors.New("it still leads")
		}
		return nil
	})

	mark := cluster.Audit.Mark()
	ns := newNamespace(t, tenantIs+unique("acme"))
	// A replica takes longer to start than a leader would to act.
	startStandby(t).MustStop(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(ns))
	harness.Must(t, same("another-replica", leaseHolder(t)))
}

func TestDaemonRunsWithoutElection(t *testing.T) {
	stopDaemon(t)
	mark := cluster.Audit.Mark()
	startDaemon(t, "--leader-elect=false")
	waitReady(t, newNamespace(t, tenantIs+unique("acme")))
	wantNoRequests(t, cluster.RequestsSince(t, mark).Resource("leases"))
}

func TestNamespacesFinishDeletingWhileTheDaemonIsDown(t *testing.T) {
	serial(t)
	mesh, controlPlane := newMesh(t, "")
	member := newNamespace(t, meshIs+mesh, tenantIs+unique("acme"))
	waitReady(t, member)

	stopDaemon(t)
	deleteNamespace(t, member)
	deleteNamespace(t, controlPlane)
	waitNamespaceGone(t, member)
	waitNamespaceGone(t, controlPlane)
}

func TestMissingRightIsReportedAndKeepsPeopleOut(t *testing.T) {
	serial(t)
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {access: {clusterRole: edit, groups: [devs]}}}`, tenant)
	restore := revoke(t, "create", "networking.k8s.io", "networkpolicies")

	mark := cluster.Audit.Mark()
	ns := newNamespace(t, tenantIs+tenant)
	waitReason(t, ns, "WriteFailed", "networkpolicies", "forbidden", "grant")
	waitEvent(t, ns, "WriteFailed")
	wantNoRequests(t, cluster.RequestsSince(t, mark).In(ns).Writes().Resource("rolebindings"))
	if fenced := cluster.Condition(t, ns, fencedCondition); mentions(fenced.Message, "tenant") == nil {
		t.Errorf("Fenced says %q, though no policy ever stood", fenced.Message)
	}

	restore()
	waitReady(t, ns)
	waitAccess(t, true, subject{group: "devs"}, "create", ns)
}

func TestMissingRightToListIsLoggedAndRemovesNothing(t *testing.T) {
	serial(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	stopDaemon(t)
	restoreList, restoreWatch := revoke(t, "list", "", "limitranges"), revoke(t, "watch", "", "limitranges")
	mark := cluster.Audit.Mark()

	blind, err := cluster.StartDaemon(harness.Context(t))
	harness.Must(t, err)
	t.Cleanup(func() { blind.MustStop(t) })
	cluster.Eventually(t, func() error { return mentions(blind.Logs(), "limitranges", "forbidden") })
	_, err = blind.Get(harness.Context(t), "/readyz")
	harness.Must(t, mentions(fmt.Sprint(err), "503 Service Unavailable"))

	restoreWatch()
	restoreList()
	harness.Must(t, blind.WaitLeader(harness.Context(t)))
	harness.Must(t, blind.WaitIdle(harness.Context(t)))
	wantNoRequests(t, objectWrites(t, mark, ns))
}

func TestDaemonCatchesUpAfterAnAPIServerOutage(t *testing.T) {
	serial(t)
	tenant := unique("acme")
	steady, leaving := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant)
	tampered := newNamespace(t, tenantIs+tenant)
	waitReady(t, steady, leaving, tampered)
	before := owned(t, steady)
	// Without a Lease to lose, the same process outlives the outage however long it takes.
	restartDaemon(t, "--leader-elect=false")

	// Frozen, the daemon cannot watch again until the changes have been made.
	frozen := daemon
	harness.Must(t, frozen.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { harness.Must(t, frozen.Signal(syscall.SIGCONT)) })
	harness.Must(t, cluster.RestartAPIServer(harness.Context(t)))
	label(t, leaving, "hedgerow.dev/tenant-")
	deletePolicy(t, tampered, tenantIngress)
	harness.Must(t, frozen.Signal(syscall.SIGCONT))

	wantReach(t, denied(podIn("default"), podIn(tampered)))
	waitReady(t, newNamespace(t, tenantIs+tenant))
	waitNothingOwned(t, leaving)
	harness.Must(t, same(before, owned(t, steady)))
}
