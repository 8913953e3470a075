package e2e

import (
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestUnknownLabelStopsAllRemovals(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns := newNamespace(t, tenantIs+tenant)
	waitReady(t, ns)
	before := owned(t, ns)

	label(t, ns, "hedgerow.dev/tenant-", "hedgerow.dev/tennant="+tenant)
	waitReason(t, ns, "InvalidLabel", "hedgerow.dev/tennant", "hedgerow.dev/tenant")
	harness.Must(t, same(before, owned(t, ns)))

	label(t, ns, "hedgerow.dev/tennant-")
	waitNothingOwned(t, ns)
}

func TestUnknownLabelAloneIsReported(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, "hedgerow.dev/mesaging=events")
	waitReason(t, ns, "InvalidLabel", "hedgerow.dev/mesaging", "hedgerow.dev/messaging")
	waitEvent(t, ns, "InvalidLabel", "hedgerow.dev/mesaging")
	harness.Must(t, same(ownedObjects{}, owned(t, ns)))

	label(t, ns, "hedgerow.dev/mesaging-")
	waitNoCondition(t, ns, readyCondition)
}

func TestUnknownLabelBlocksNoAddition(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"), "hedgerow.dev/mseh=main")
	waitReason(t, ns, "InvalidLabel", "hedgerow.dev/mesh")
	wantReachNow(t, denied(podIn("default"), podIn(ns)))
}

func TestSwitchWithAnotherValueFreezesItsFeature(t *testing.T) {
	t.Parallel()
	home, _ := newBrokerHome(t)
	ns := newNamespace(t, tenantIs+unique("globex"), clientOf(home))
	wantReach(t, allowed(podIn(ns), brokerIn(home), "9092"), denied(podIn(ns), podIn("default")))
	waitReady(t, ns)
	before := owned(t, ns)

	label(t, ns, "client.hedgerow.dev/"+home+"=ture")
	waitReason(t, ns, "InvalidLabel", "ture", "true")
	harness.Must(t, same(before, owned(t, ns)))
}

func TestEmptyTenantLabelRetainsTheTenantsObjects(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	before := owned(t, ns)

	label(t, ns, tenantIs)
	waitReason(t, ns, "InvalidLabel", "hedgerow.dev/tenant")
	harness.Must(t, same(before, owned(t, ns)))
}

func TestUnknownProfileFreezesTheTenantUntilItIsDefined(t *testing.T) {
	t.Parallel()
	profile := unique("large")
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	before := owned(t, ns)

	label(t, ns, profileIs+profile)
	waitReason(t, ns, "UnknownProfile", profile)
	harness.Must(t, same(before, owned(t, ns)))

	setConfig(t, `profiles: {%s: {quota: {pods: 200}}}`, profile)
	waitReady(t, ns)
	waitQuota(t, ns, quantities{"pods": "200"})
}

func TestPausedNamespaceGetsOnlyConditions(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns, witness := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant)
	waitReady(t, ns, witness)
	annotate(t, ns, "hedgerow.dev/paused=true")
	waitReason(t, ns, "Paused")
	mark := cluster.Audit.Mark()

	deletePolicy(t, ns, tenantIngress)
	setConfig(t, `tenants: {%[1]s: {id: id-%[1]s, quota: {pods: 3}}}`, tenant)
	waitQuota(t, witness, quantities{"pods": "3"})
	waitMetric(t, 1, "hedgerow_namespace_problem", "target_namespace="+ns, "tenant="+tenant, "reason=Paused")
	wantNoRequests(t, objectWrites(t, mark, ns))

	annotate(t, ns, "hedgerow.dev/paused=false")
	waitReady(t, ns)
	waitQuota(t, ns, quantities{"pods": "3"})
	wantReachNow(t, denied(podIn("default"), podIn(ns)), allowed(podIn(witness), podIn(ns)))
}

func TestSystemNamespacesAreExcluded(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"kube", "openshift"} {
		ns := createNamespace(t, unique(prefix), tenantIs+unique("acme"))
		waitReason(t, ns, "Excluded", "exclude")
		harness.Must(t, same(ownedObjects{}, owned(t, ns)))
	}
}

func TestExcludeReplacesTheDefaultButNeverTheDaemonsOwn(t *testing.T) {
	serial(t)
	tenant := tenantIs + unique("acme")
	setConfig(t, `cluster: {exclude: [legacy-*]}`)
	legacy, system := createNamespace(t, unique("legacy"), tenant), createNamespace(t, unique("kube"), tenant)
	label(t, harness.Namespace, tenant)
	t.Cleanup(func() {
		label(t, harness.Namespace, "hedgerow.dev/tenant-")
		waitNoCondition(t, harness.Namespace, readyCondition)
	})

	waitReady(t, system)
	for _, ns := range []string{legacy, harness.Namespace} {
		waitReason(t, ns, "Excluded")
		harness.Must(t, same(ownedObjects{}, owned(t, ns)))
	}
}
