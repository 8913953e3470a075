package e2e

import (
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestConfigEditRollsOutWithoutARestart(t *testing.T) {
	serial(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitQuota(t, ns, quantities{"pods": "20"})
	revision := cluster.State(t).Data["revision"]
	mark := cluster.Audit.Mark()

	setConfig(t, `profiles: {default: {quota: {pods: 33}}}`)
	waitQuota(t, ns, quantities{"pods": "33", "services": "10"})
	if cluster.State(t).Data["revision"] == revision {
		t.Errorf("the revision is still %q", revision)
	}
	accepted := waitEvent(t, harness.Namespace, "ConfigAccepted", cluster.State(t).Data["revision"])
	harness.Must(t, same(configName, accepted.InvolvedObject.Name))
	writes := cluster.RequestsSince(t, mark).Writes().Resource("configmaps", "resourcequotas")
	if len(writes) == 0 || writes[0].Name != stateName {
		t.Errorf("the config should be saved before it is acted on:\n%s", writes)
	}
}

func TestBadConfigLeavesTheLastAcceptedInForce(t *testing.T) {
	serial(t)
	tenant := unique("acme")
	setConfig(t, `tenants: {%s: {quota: {pods: 7}, access: {clusterRole: view, groups: [devs]}}}`, tenant)
	waitReady(t, newNamespace(t, tenantIs+tenant))
	accepted := cluster.State(t).Data[configKey]

	for _, step := range []struct {
		name    string
		damage  func()
		phrases []string
	}{
		{"misspelt", func() { putConfig(t, "version: 1\ntenats: {}\n") }, []string{"2", "tenats", "tenants"}},
		{"emptied", func() { putConfig(t, "") }, []string{"version"}},
		{"cut off", func() { putConfig(t, "version: 1\ntenants:\n  a: {quota: {pods: \"1") }, []string{"line"}},
		{"deleted", func() { deleteConfig(t) }, []string{configName, "does not exist"}},
	} {
		t.Log(step.name)
		settle(t)
		mark := cluster.Audit.Mark()
		step.damage()
		waitRejected(t, step.phrases...)
		restartDaemon(t)
		settle(t)
		wantNoRequests(t, cluster.RequestsSince(t, mark).Writes().Outside(harness.Namespace))
		harness.Must(t, same(accepted, cluster.State(t).Data[configKey]))
		if valid := scrape(t).Select("hedgerow_config_valid"); len(valid) != 1 || valid[0].Value != 0 {
			t.Errorf("hedgerow_config_valid is %v, want 0", valid)
		}

		ns := newNamespace(t, tenantIs+tenant)
		waitReady(t, ns)
		waitQuota(t, ns, quantities{"pods": "7"})
		waitEvent(t, ns, "Applied")
	}
	waitEvent(t, harness.Namespace, "ConfigRejected", "tenats")

	setConfig(t, `tenants: {%s: {quota: {pods: 8}}}`, tenant)
	waitMetric(t, 1, "hedgerow_config_valid")
}

func TestSharedTenantIDIsRefused(t *testing.T) {
	putConfig(t, "version: 1\ntenants: {a: {id: t-1}, b: {id: t-1}}\n")
	waitRejected(t, "t-1")
}

func TestNoConfigFreezesEveryNamespace(t *testing.T) {
	serial(t)
	tenant := unique("acme")
	const config = `tenants: {%s: {quota: {pods: 7}}}`
	setConfig(t, config, tenant)
	old := newNamespace(t, tenantIs+tenant)
	waitReady(t, old)
	stopDaemon(t)
	deleteConfig(t)
	deleteState(t)
	mark := cluster.Audit.Mark()
	startDaemon(t)

	fresh := newNamespace(t, tenantIs+tenant)
	for _, ns := range []string{old, fresh} {
		waitReason(t, ns, "NoConfig", configName)
		wantNoRequests(t, objectWrites(t, mark, ns))
	}

	setConfig(t, config, tenant)
	waitReady(t, old, fresh)
	waitQuota(t, fresh, quantities{"pods": "7"})
}

func TestBuiltInConfigServesAClusterWithNothingOwned(t *testing.T) {
	serial(t)
	stopDaemon(t)
	deleteConfig(t)
	deleteState(t)
	cluster.Eventually(t, func() error {
		if left := owned(t, ""); len(left) > 0 {
			return fmt.Errorf("earlier tests have left %v", left)
		}
		return nil
	})
	startDaemon(t)

	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	waitQuota(t, ns, quantities{"pods": "20"})
}

func TestChangesWhileTheDaemonIsDown(t *testing.T) {
	serial(t)
	tenant, small, large := unique("acme"), unique("small"), unique("large")
	const config = `
profiles:
  %s: {quota: {count/jobs.batch: 1}, namespaceLabels: {size: small}, network: {ingress: [{any: true, ports: [80]}]}}
  %s: {quota: {pods: %d}, containerDefaults: none}
`
	setConfig(t, config, small, large, 100)
	moved, left := newNamespace(t, tenantIs+tenant, profileIs+small), newNamespace(t, tenantIs+tenant)
	waitReady(t, moved, left)

	stopDaemon(t)
	label(t, moved, profileIs+large)
	label(t, left, "hedgerow.dev/tenant-")
	setConfig(t, config, small, large, 200)
	startDaemon(t)
	settle(t)

	waitQuota(t, moved, quantities{"pods": "200", "count/jobs.batch": ""})
	harness.Must(t, absent(getLimitRange(t, moved)))
	harness.Must(t, hasLabels(getNamespace(t, moved), "size-"))
	wantReachNow(t, denied(podIn("default"), podIn(moved)))
	harness.Must(t, same(ownedObjects{}, owned(t, left)))
}
