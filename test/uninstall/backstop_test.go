package uninstall

import (
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestBaselineDenyNeverOutlastsTheDaemon(t *testing.T) {
	t.Cleanup(func() { kubectl(t, "delete adminnetworkpolicies,baselineadminnetworkpolicies --all") })
	daemon := install(t)
	apply(t, strings.Replace(harness.ReadFile(t, "testdata/config.yaml"), "cluster: {",
		"connections: {never: [{from: {namespace: ada}, to: {tenant: acme}}]}\n    cluster: {backstop: true, ", 1))
	kubectl(t, "wait --for=create baselineadminnetworkpolicy/default")
	harness.Must(t, daemon.WaitIdle(t.Context()))
	policies := func(r report) []string {
		kinds := mapped(r.Changes, func(c change) string { return c.Kind })
		return slices.Compact(slices.DeleteFunc(kinds, func(kind string) bool {
			return !strings.HasSuffix(kind, "NetworkPolicy") || kind == "CiliumNetworkPolicy"
		}))
	}
	wantSame(t, "the order of a purge", []string{"AdminNetworkPolicy", "BaselineAdminNetworkPolicy", "NetworkPolicy"},
		policies(uninstall(t, "--purge --dry-run", 1)))
	wantSame(t, "what --keep deletes", []string{"BaselineAdminNetworkPolicy"}, policies(rehearsed(t, daemon, "--keep", 0)))
	wantSame(t, "the policies that stay", 1, len(inventory(t, "adminnetworkpolicies", "baselineadminnetworkpolicies")))
	startAfresh(t)
	wantSame(t, "those after a purge", 0, len(inventory(t, "adminnetworkpolicies")))
}
