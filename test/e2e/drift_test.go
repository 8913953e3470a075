package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/test/harness"
)

const tenantIngress = "hedgerow-tenant-ingress"

// patchOwned applies a JSON patch to one of ownedResources.
func patchOwned(t *testing.T, resource, namespace, name, patch string) {
	t.Helper()
	for _, gvr := range ownedResources() {
		if gvr.Resource == resource {
			_, err := cluster.Dynamic.Resource(gvr).Namespace(namespace).
				Patch(harness.Context(t), name, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
			harness.Must(t, err)
			return
		}
	}
	t.Fatalf("hedgerow owns no %s", resource)
}

func TestTamperedPolicyIsRepaired(t *testing.T) {
	t.Parallel()
	const admitAll = `{"op": "add", "path": "/spec/ingress/-", "value": {}}`
	for name, patch := range map[string]string{
		"a rule is added":          admitAll,
		"the selector is narrowed": `{"op": "add", "path": "/spec/podSelector", "value": {"matchLabels": {"a": "b"}}}`,
		"the labels are stripped":  `{"op": "remove", "path": "/metadata/labels"}`,
		"both at once":             `{"op": "remove", "path": "/metadata/labels"}, ` + admitAll,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := newNamespace(t, tenantIs+unique("acme"))
			waitReady(t, ns)
			before, err := getPolicy(t, ns, tenantIngress)
			harness.Must(t, err)

			patchOwned(t, "networkpolicies", ns, tenantIngress, "["+patch+"]")
			waitEvent(t, ns, "DriftRepaired", tenantIngress)
			after, err := getPolicy(t, ns, tenantIngress)
			harness.Must(t, err)
			harness.Must(t, same(before.Labels, after.Labels))
			harness.Must(t, same(before.Spec, after.Spec))
			wantReachNow(t, denied(podIn("default"), podIn(ns)))
		})
	}
}

func TestEveryDeletedObjectComesBack(t *testing.T) {
	t.Parallel()
	tenant, mesh, stack := unique("acme"), unique("mesh"), unique("events")
	setConfig(t, meshAndStack+`tenants: {%s: {access: {clusterRole: view, groups: [devs]}}}`,
		mesh, newNamespace(t), stack, tenant)
	ns := newNamespace(t, tenantIs+tenant, meshIs+mesh, messagingIs+stack)
	waitReady(t, ns)
	before := owned(t, ns)

	for _, resource := range ownedResources() {
		objects := cluster.Dynamic.Resource(resource).Namespace(ns)
		harness.Must(t, objects.DeleteCollection(harness.Context(t), metav1.DeleteOptions{}, ownedBy()))
	}
	cluster.Eventually(t, func() error {
		after := owned(t, ns)
		for name, old := range before {
			if now, found := after[name]; !found || now.UID == old.UID {
				return fmt.Errorf("%s has not been created again", name)
			}
		}
		return nil
	})
	wantReach(t, fencedFlows(ns)...)
}

func TestTamperedQuotaLimitsAndAccessAreRepaired(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {access: {clusterRole: view, groups: [devs]}}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	binding := "hedgerow-tenant-access-" + tenant + "-view"

	patchOwned(t, "resourcequotas", ns, limitsName, `[{"op": "add", "path": "/spec/hard/pods", "value": "999"}]`)
	patchOwned(t, "limitranges", ns, limitsName, `[{"op": "add", "path": "/spec/limits/0/default/cpu", "value": "9"}]`)
	patchOwned(t, "rolebindings", ns, binding,
		`[{"op": "add", "path": "/subjects/-", "value": {"kind": "User", "name": "guest"}}]`)
	for _, kind := range []string{"ResourceQuota", "LimitRange", "RoleBinding"} {
		waitEvent(t, ns, "DriftRepaired", kind)
	}
	waitQuota(t, ns, quantities{"pods": "20"})
	limits, err := getLimitRange(t, ns)
	harness.Must(t, err)
	harness.Must(t, same("500m", limits.Spec.Limits[0].Default.Cpu().String()))
	waitAccess(t, false, subject{user: "guest"}, "list", ns)
}

func TestOthersMetadataSurvivesARepair(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	patchOwned(t, "networkpolicies", ns, tenantIngress, `[
		{"op": "add", "path": "/metadata/labels/backup", "value": "daily"},
		{"op": "add", "path": "/metadata/annotations", "value": {"note": "mine"}},
		{"op": "add", "path": "/spec/ingress/-", "value": {}}]`)
	wantReach(t, denied(podIn("default"), podIn(ns)))

	policy, err := getPolicy(t, ns, tenantIngress)
	harness.Must(t, err)
	harness.Must(t, hasLabels(policy, "backup=daily"))
	harness.Must(t, same("mine", policy.Annotations["note"]))
}

func TestPolicyCreatedFirstUnderAnOwnedNameIsTakenOver(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	annotate(t, ns, "hedgerow.dev/paused=true")
	createPolicy(t, ns, tenantIngress, `{podSelector: {}, ingress: [{}]}`)
	label(t, ns, tenantIs+unique("acme"))
	annotate(t, ns, "hedgerow.dev/paused-")
	waitReady(t, ns)
	wantReachNow(t, denied(podIn("default"), podIn(ns)))
}

func TestForgedFenceIsRemoved(t *testing.T) {
	t.Parallel()
	const forged = "hedgerow-messaging-mine-0a1b2c3d"
	ns, _ := newBrokerHome(t)
	createPod(t, ns, "web", "app=web")
	fence := ownedPolicies(t, ns, "messaging")[0]

	var labels []string
	for key, value := range fence.Labels {
		labels = append(labels, key+"="+value)
	}
	createPolicy(t, ns, forged, `{podSelector: {matchLabels: {app: web}}, ingress: [{}]}`, labels...)
	cluster.Eventually(t, func() error { return absent(getPolicy(t, ns, forged)) })
	wantReachNow(t, denied(podIn("default"), podIn(ns, "app=web")), allowed(podIn(ns), podIn(ns, "app=web")))
}

func TestDeletedFenceIsRepairedAndItsPodsAreLeftAlone(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	fence := ownedPolicies(t, ns, "messaging")[0].Name
	mark := cluster.Audit.Mark()

	deletePolicy(t, ns, fence)
	waitEvent(t, ns, "DriftRepaired", fence)
	wantReachNow(t, fencedFlows(ns)...)
	harness.Must(t, same("create networkpolicies "+ns+"/"+fence+": 201\n", objectWrites(t, mark, ns).String()))
}
