package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// limitsName is the name of a tenant's ResourceQuota and of its LimitRange.
const limitsName = "hedgerow-tenant"

type quantities map[corev1.ResourceName]string

func quantitiesOf(list corev1.ResourceList) quantities {
	texts := quantities{}
	for name, quantity := range list {
		texts[name] = quantity.String()
	}
	return texts
}

func getQuota(t *testing.T, namespace string) (*corev1.ResourceQuota, error) {
	return cluster.Client.CoreV1().ResourceQuotas(namespace).Get(harness.Context(t), limitsName, metav1.GetOptions{})
}

func getLimitRange(t *testing.T, namespace string) (*corev1.LimitRange, error) {
	return cluster.Client.CoreV1().LimitRanges(namespace).Get(harness.Context(t), limitsName, metav1.GetOptions{})
}

// waitQuota waits until the quota has these values. An empty one means that the key is absent.
func waitQuota(t *testing.T, namespace string, want quantities) {
	t.Helper()
	cluster.Eventually(t, func() error {
		quota, err := getQuota(t, namespace)
		if err != nil {
			return err
		}
		got := quantitiesOf(quota.Spec.Hard)
		for name, value := range want {
			if got[name] != value {
				return fmt.Errorf("%s of the quota in %s is %q, want %q", name, namespace, got[name], value)
			}
		}
		return nil
	})
}

func TestTenantGetsTheBuiltInProfile(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)

	quota, err := getQuota(t, ns)
	harness.Must(t, err)
	harness.Must(t, same(quantities{
		"requests.cpu": "4", "limits.cpu": "8", "requests.memory": "8Gi", "limits.memory": "16Gi",
		"requests.storage": "20Gi", "limits.ephemeral-storage": "10Gi", "pods": "20", "services": "10",
		"configmaps": "60", "secrets": "60", "persistentvolumeclaims": "15", "services.loadbalancers": "2",
		"services.nodeports": "5",
	}, quantitiesOf(quota.Spec.Hard)))
	harness.Must(t, hasLabels(quota, "app.kubernetes.io/managed-by=hedgerow", "hedgerow.dev/feature=tenant",
		tenantIs+tenant))

	createPod(t, ns, "plain")
	admitted, err := cluster.Client.CoreV1().Pods(ns).Get(harness.Context(t), "plain", metav1.GetOptions{})
	harness.Must(t, err)
	resources := admitted.Spec.Containers[0].Resources
	harness.Must(t, same(quantities{"cpu": "500m", "memory": "500Mi"}, quantitiesOf(resources.Limits)))
	harness.Must(t, same(quantities{"cpu": "100m", "memory": "100Mi"}, quantitiesOf(resources.Requests)))
}

func TestProfilesAndTenantEntriesMerge(t *testing.T) {
	t.Parallel()
	tenant, large, larger, bare := unique("acme"), unique("large"), unique("larger"), unique("bare")
	setConfig(t, `
profiles:
  %[2]s: {quota: {pods: 200, requests.cpu: 32, secrets: null}}
  %[3]s: {extends: %[2]s, quota: {pods: 300}}
  %[4]s: {extends: none, quota: {pods: 1}}
tenants:
  %[1]s: {profile: %[2]s, quota: {services: 7}}
`, tenant, large, larger, bare)

	ns := newNamespace(t, tenantIs+tenant)
	waitQuota(t, ns, quantities{"pods": "200", "requests.cpu": "32", "secrets": "", "services": "7", "limits.cpu": "8"})
	label(t, ns, profileIs+larger)
	waitQuota(t, ns, quantities{"pods": "300", "requests.cpu": "32", "secrets": "", "services": "7"})
	label(t, ns, profileIs+bare)
	waitQuota(t, ns, quantities{"pods": "1", "requests.cpu": "", "limits.cpu": "", "services": "7"})
}

func TestQuotaKeyAndThenTheQuotaLeaveWithTheConfig(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {quota: {count/jobs.batch: 3}}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	waitQuota(t, ns, quantities{"count/jobs.batch": "3"})

	setConfig(t, `tenants: {%s: {quota: {pods: 21}}}`, tenant)
	waitQuota(t, ns, quantities{"count/jobs.batch": "", "pods": "21"})

	setConfig(t, `tenants: {%s: {quota: none}}`, tenant)
	cluster.Eventually(t, func() error { return absent(getQuota(t, ns)) })
	_, err := getLimitRange(t, ns)
	harness.Must(t, err)

	setConfig(t, `tenants: {%s: {quota: none, containerDefaults: none}}`, tenant)
	cluster.Eventually(t, func() error { return absent(getLimitRange(t, ns)) })
	wantReachNow(t, denied(podIn("default"), podIn(ns)))
}

func TestQuotaStatusSurvivesAnUpdate(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	createPod(t, ns, "only")
	before, err := getQuota(t, ns)
	harness.Must(t, err)
	setConfig(t, `tenants: {%s: {quota: {pods: 1}}}`, tenant)
	cluster.Eventually(t, func() error {
		quota, err := getQuota(t, ns)
		if err != nil {
			return err
		}
		if one := resource.MustParse("1"); !one.Equal(*quota.Status.Hard.Pods()) || !one.Equal(*quota.Status.Used.Pods()) {
			return fmt.Errorf("the status is %v, want 1 of 1 pods", quota.Status)
		}
		// The controller manager would give a new quota the same status, but it would refuse every pod until then.
		return same(before.UID, quota.UID)
	})
}

func TestNamespaceLabelsAreSetAndPutBack(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%[1]s: {id: id-%[1]s, namespaceLabels: {tier: gold, cost-centre: "42"}}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant, "tier=bronze", "owner=ops")
	waitReady(t, ns)
	waitLabels(t, ns, "tier=gold", "cost-centre=42", "owner=ops", "hedgerow.dev/tenant-id=id-"+tenant)
	quota, err := getQuota(t, ns)
	harness.Must(t, err)
	harness.Must(t, hasLabels(quota, "hedgerow.dev/tenant-id=id-"+tenant))

	label(t, ns, "cost-centre-")
	waitLabels(t, ns, "cost-centre=42")

	label(t, ns, "hedgerow.dev/tenant-")
	waitLabels(t, ns, "tier=bronze", "cost-centre-", "owner=ops", "hedgerow.dev/tenant-id-")
	cluster.Eventually(t, func() error { return same("", getNamespace(t, ns).Annotations["hedgerow.dev/applied"]) })
}

func TestOptOutRemovesOnlyOwnedObjects(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {access: {clusterRole: view, groups: [devs]}}}`, tenant)
	ns := newNamespace(t, tenantIs+tenant)
	theirs := createPolicy(t, ns, "theirs", `{podSelector: {matchLabels: {app: db}}, policyTypes: [Ingress]}`)
	waitReady(t, ns)

	label(t, ns, "hedgerow.dev/tenant-")
	waitNoCondition(t, ns, readyCondition, warningCondition, fencedCondition)
	harness.Must(t, same(ownedObjects{}, owned(t, ns)))
	after, err := getPolicy(t, ns, "theirs")
	harness.Must(t, err)
	harness.Must(t, same(theirs.ResourceVersion, after.ResourceVersion))
	wantReachNow(t, allowed(podIn("default"), podIn(ns)), denied(podIn("default"), podIn(ns, "app=db")))
}

func TestAdoptMakesAPeerAndWritesNothing(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `
tenants:
  %s:
    quota: {pods: 3}
    access: {clusterRole: edit, groups: [devs]}
    network: {ingress: [{namespace: default, ports: [80]}]}
`, tenant)
	walled, adopted := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant, profileIs+"adopt")
	waitReady(t, walled, adopted)
	harness.Must(t, same(ownedObjects{}, owned(t, adopted)))
	wantReachNow(t,
		allowed(podIn(adopted), podIn(walled)),
		allowed(podIn(walled), podIn(adopted)),
		allowed(podIn("default"), podIn(adopted)))

	label(t, adopted, "hedgerow.dev/profile-")
	wantReach(t, allowedOnly(podIn("default"), podIn(adopted), "80"))
}

func TestMistypedAdoptWritesOnlyTheCondition(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	setConfig(t, `tenants: {%[1]s: {id: id-%[1]s, access: {clusterRole: edit, groups: [devs]}}}`, tenant)
	ns := newNamespace(t)
	createPod(t, ns, "running")
	mark := cluster.Audit.Mark()

	label(t, ns, tenantIs+tenant, profileIs+"adpot")
	waitReason(t, ns, "UnknownProfile", "adpot", "adopt")
	waitEvent(t, ns, "UnknownProfile")
	wantNoRequests(t, objectWrites(t, mark, ns))
}

func TestListedNamespacesAreCreatedAndNeverGivenUp(t *testing.T) {
	t.Parallel()
	tenant, other := unique("acme"), unique("globex")
	created, existing, taken := unique("listed"), newNamespace(t), newNamespace(t, tenantIs+other)
	t.Cleanup(func() { deleteNamespace(t, created) })
	setConfig(t, `tenants: {%s: {namespaces: [%s, %s, %s]}}`, tenant, created, existing, taken)
	cluster.Eventually(t, func() error {
		_, err := getQuota(t, created)
		return err
	})
	waitLabels(t, created, tenantIs+tenant)
	waitLabels(t, existing, tenantIs+tenant)

	setConfig(t, `tenants: {%s: {quota: {pods: 4}}, %s: {quota: {pods: 5}}}`, tenant, other)
	waitQuota(t, created, quantities{"pods": "4"})
	waitQuota(t, existing, quantities{"pods": "4"})
	waitQuota(t, taken, quantities{"pods": "5"})
	if phase := getNamespace(t, created).Status.Phase; phase != corev1.NamespaceActive {
		t.Errorf("a namespace that is no longer listed is %s, want Active", phase)
	}
}
