package e2e

import (
	"path/filepath"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
)

func TestRestartComponentIsEnoughToRestartAndRunsNothing(t *testing.T) {
	const component = "manifests/components/restart"
	releaseClaimsAtEnd(t)
	removeWorkloadRights(t)
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, twoBrokers, stack, "restart: true")
	runStatefulSet(t, ns, "zookeeper")
	runDeployment(t, ns, "kafka")
	label(t, ns, messagingIs+stack)
	waitReason(t, ns, "WriteFailed", component)

	cluster.MustKubectl(t, "apply", "-k", filepath.Join(cluster.Root, component))
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "-k", filepath.Join(cluster.Root, component))
		cluster.Eventually(t, func() error { return same(false, hasWorkloadRights(t)) })
	})
	waitReason(t, ns, "RollingOut", "StatefulSet zookeeper")
	rollOutStatefulSet(t, ns, "zookeeper")
	waitReason(t, ns, "RollingOut", "Deployment kafka")
	rollOutDeployment(t, ns, "kafka")
	waitReady(t, ns)

	for _, verb := range []string{"create", "delete"} {
		may, err := cluster.DaemonMay(t.Context(),
			authorizationv1.ResourceAttributes{Verb: verb, Group: "apps", Resource: "statefulsets"})
		if may || err != nil {
			t.Errorf("the daemon may %s StatefulSets: %t, %v", verb, may, err)
		}
	}
}
