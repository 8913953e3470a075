package e2e

import (
	"fmt"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// subject is a user, or a member of a group.
type subject struct{ user, group string }

// waitAccess waits until the API server's answer to whether someone may do something to pods is want.
func waitAccess(t *testing.T, want bool, who subject, verb, namespace string) {
	t.Helper()
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: who.user, Groups: []string{who.group},
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Resource: "pods"},
	}}
	cluster.Eventually(t, func() error {
		got, err := cluster.Client.AuthorizationV1().SubjectAccessReviews().Create(harness.Context(t), review,
			metav1.CreateOptions{})
		if err == nil && got.Status.Allowed != want {
			return fmt.Errorf("may %+v %s pods in %s: got %t, want %t", who, verb, namespace, !want, want)
		}
		return err
	})
}

func TestAccessFollowsTheConfig(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	developer, auditor := subject{group: "devs"}, subject{user: "auditor"}
	deployer := subject{user: "system:serviceaccount:ci:deployer"}
	setConfig(t, `
tenants:
  %s:
    access:
      - {clusterRole: edit, groups: [devs], serviceAccounts: [ci/deployer]}
      - {clusterRole: view, users: [auditor]}
`, tenant)
	ns, other := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+unique("globex"))
	waitReady(t, ns, other)
	waitAccess(t, true, developer, "create", ns)
	waitAccess(t, true, deployer, "create", ns)
	waitAccess(t, true, auditor, "list", ns)
	waitAccess(t, false, auditor, "create", ns)
	waitAccess(t, false, developer, "list", other)

	setConfig(t, `tenants: {%s: {access: [{clusterRole: edit, groups: [devs]}]}}`, tenant)
	waitAccess(t, false, deployer, "create", ns)
	waitAccess(t, false, auditor, "list", ns)
	waitAccess(t, true, developer, "create", ns)
}

func TestRoleThatMayNotBeBoundIsReported(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `
tenants:
  %s: {access: [{clusterRole: "system:node", groups: [ops]}, {clusterRole: view, groups: [devs]}]}
`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	waitReason(t, ns, "WriteFailed", "system:node", "bind")
	waitAccess(t, true, subject{group: "devs"}, "list", ns)
	wantReachNow(t, denied(podIn("default"), podIn(ns)))

	setConfig(t, `tenants: {%s: {access: [{clusterRole: view, groups: [devs]}]}}`, tenant)
	waitReady(t, ns)
}

func TestTenantChangeUnderAMistypedProfileRevokesTheOldTenant(t *testing.T) {
	t.Parallel()
	before, after := unique("acme"), unique("globex")
	setConfig(t, `
tenants:
  %s: {quota: {pods: 7}, access: {clusterRole: edit, groups: [old-devs]}}
  %s: {access: {clusterRole: edit, groups: [new-devs]}}
`, before, after)
	ns := newNamespace(t, tenantIs+before)
	oldPeer, newPeer := newNamespace(t, tenantIs+before), newNamespace(t, tenantIs+after)
	waitReady(t, ns, oldPeer, newPeer)
	waitAccess(t, true, subject{group: "old-devs"}, "create", ns)

	label(t, ns, profileIs+"dfault")
	waitReason(t, ns, "UnknownProfile", "dfault")
	label(t, ns, tenantIs+after)
	waitAccess(t, false, subject{group: "old-devs"}, "create", ns)
	waitAccess(t, true, subject{group: "new-devs"}, "create", ns)
	// An unconfined pod of the old tenant shows this namespace's own walls, not its peer's.
	unconfined := newNamespace(t, tenantIs+before, profileIs+"adopt")
	wantReach(t,
		denied(podIn(unconfined), podIn(ns)),
		denied(podIn(ns), podIn(unconfined)),
		denied(podIn(oldPeer), podIn(ns)),
		allowed(podIn(newPeer), podIn(ns)),
		allowed(podIn(ns), podIn(newPeer)),
		allowed(podIn(ns), hostAt(publicIPv4)))
	waitQuota(t, ns, quantities{"pods": "7"})
}

// createdInOrder lists the resources that the daemon created, with each run of one resource shown once.
func createdInOrder(requests harness.Requests) []string {
	var resources []string
	for _, request := range requests.Verb("create") {
		resources = append(resources, request.Resource)
	}
	return slices.Compact(resources)
}

func TestAccessIsWrittenLastAndRemovedFirst(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {access: {clusterRole: edit, groups: [devs]}}}`, tenant)
	mark := cluster.Audit.Mark()
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	waitEvent(t, ns, "Applied")
	want := []string{"networkpolicies", "limitranges", "resourcequotas", "rolebindings"}
	harness.Must(t, same(want, createdInOrder(objectWrites(t, mark, ns))))

	mark = cluster.Audit.Mark()
	label(t, ns, "hedgerow.dev/tenant-")
	waitEvent(t, ns, "Removed")
	deletes := objectWrites(t, mark, ns).Verb("delete")
	if len(deletes) == 0 || deletes[0].Resource != "rolebindings" {
		t.Errorf("access should go before the walls:\n%s", deletes)
	}
}
