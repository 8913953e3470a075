package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestNeverRejectsAConfigAndReportsAPolicy(t *testing.T) {
	serial(t)
	tenant := unique("pay")
	staging, pay := newNamespace(t), newNamespace(t, tenantIs+tenant)
	never := fmt.Sprintf("connections:\n  never:\n  - {from: {namespace: %s}, to: {tenant: %s}}\n", staging, tenant)
	waitReady(t, pay)
	setConfig(t, "%s", never)
	accepted := cluster.State(t).Data[configKey]

	t.Log("a config that would open it")
	opening := fmt.Sprintf("version: 1\n%stenants: {%s: {network: {ingress: [{any: true, ports: [443]}]}}}\n",
		never, tenant)
	file := filepath.Join(t.TempDir(), "config.yaml")
	harness.Must(t, os.WriteFile(file, []byte(opening), 0o600))
	connection := fmt.Sprintf("a pod in %s can reach a pod in %s on 443/TCP", staging, pay)
	cli(t, "plan --config "+file, 1, "ConfigRejected", file+":4: connections.never[0]", "ConnectionForbidden", connection)
	settle(t)
	mark := cluster.Audit.Mark()
	putConfig(t, opening)
	waitRejected(t, "line 4: connections.never[0]", connection)
	restartDaemon(t)
	settle(t)
	wantNoRequests(t, cluster.RequestsSince(t, mark).Writes().Outside(harness.Namespace))
	harness.Must(t, same(accepted, cluster.State(t).Data[configKey]))
	cli(t, "check", 1, ":4: connections.never[0]", connection)
	harness.Must(t, same("rejected", statusOf(t, pay, 1).Config.State))
	setConfig(t, "%s", never)

	t.Log("a tenant's policy that opens it")
	createPolicy(t, pay, "theirs", `{ingress: [{ports: [{port: 443}]}]}`)
	for _, end := range []string{staging, pay} {
		waitReason(t, end, "ConnectionForbidden", "connections.never[0]", connection, pay+"/theirs")
	}
	cli(t, "status "+staging, 1, "ConnectionForbidden")

	t.Log("what is open already blocks no config")
	setConfig(t, "%stenants: {%s: {quota: {pods: 7}, network: {ingress: [{any: true, ports: [443]}]}}}", never, tenant)
	waitQuota(t, pay, quantities{"pods": "7"})

	setConfig(t, "%s", never)
	deletePolicy(t, pay, "theirs")
	waitReady(t, pay)
	waitNoCondition(t, staging, readyCondition)
}
