package e2e

import (
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestMapByTenantReadsACluster(t *testing.T) {
	serial(t)
	buyer, seller := unique("buyer"), unique("seller")
	setConfig(t, `connections: {allow: [{from: {tenant: %s}, to: {tenant: %s, podSelector: app=api}, ports: [8443]}]}`,
		buyer, seller)
	from, to := newNamespace(t, tenantIs+buyer), newNamespace(t, tenantIs+seller)
	waitConverged(t, from, to)
	createPolicy(t, to, "ssh", `{ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 22}]}]}`)
	account := newNamespace(t)
	cluster.MustKubectl(t, "create", "serviceaccount", "auditor", "-n", account)
	cluster.MustKubectl(t, "create", "clusterrolebinding", account, "--clusterrole=hedgerow-viewer",
		"--serviceaccount="+account+":auditor")
	kubeconfig, err := cluster.KubeconfigFor(harness.Context(t), account, "auditor")
	harness.Must(t, err)
	audit := "map --by tenant -o markdown --kubeconfig=" + kubeconfig

	// Each rule is traced to the config although it has been through the server, and the daemon found its addresses.
	waitCLI(t, audit, 0, "| `"+buyer+"` | `"+seller+"*` | `8443/TCP` | `connections.allow[0]` |",
		"| `192.0.2.0/24` | `"+seller+"` | `22/TCP` | `policy "+to+"/ssh` |", "`network.apiServer`", "`network.internet`")
	cli(t, "map "+to+" -o markdown", 0, "| `tenant "+buyer+"` | `"+to+"*` | `8443/TCP` | `connections.allow[0]` |")

	// What counts is the policies that exist, not the label.
	stopDaemon(t)
	late := newNamespace(t, tenantIs+buyer)
	cli(t, audit, 0, "`NO WALLS: the daemon has yet to write hedgerow-", "` | `"+buyer+" ("+late+")` |")
}
