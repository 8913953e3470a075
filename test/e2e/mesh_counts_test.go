package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// newLastingMembers creates members that stay when the test ends, with no label: deleting hundreds of namespaces would
// keep the control plane busy through the tests that follow.
func newLastingMembers(t *testing.T, mesh string, count int) (names []string) {
	t.Helper()
	t.Cleanup(func() {
		for _, name := range names {
			label(t, name, meshGone)
		}
		settle(t)
	})
	for range count {
		metadata := metav1.ObjectMeta{Name: unique("member"), Labels: labelSet([]string{meshIs + mesh})}
		_, err := cluster.Client.CoreV1().Namespaces().
			Create(harness.Context(t), &corev1.Namespace{ObjectMeta: metadata}, metav1.CreateOptions{})
		harness.Must(t, err)
		names = append(names, metadata.Name)
	}
	return names
}

func TestLargeMeshCostsItsMembersAndKialiLittle(t *testing.T) {
	const size = 200
	installCRD(t, kialis())
	mesh, controlPlane := newMesh(t, "")
	kialis().create(t, controlPlane, "kiali", `spec: {version: v2.4}`)
	shown := append(newLastingMembers(t, mesh, 2), controlPlane)
	// The API server ends no watch in a daemon's first five minutes, so each that it has started is still open.
	stopDaemon(t)
	started := cluster.Audit.Mark()
	startDaemon(t)
	watches := func(members float64) int {
		waitMetric(t, members, "hedgerow_mesh_members", "mesh="+mesh, "ready=true")
		settle(t)
		return len(cluster.RequestsSince(t, started).Verb("watch").Where(func(r harness.Request) bool {
			return r.Code == 200
		}))
	}
	few := watches(2)

	shown = append(shown, newLastingMembers(t, mesh, size-2)...)
	many := watches(size)
	if few == 0 || many != few {
		t.Errorf("%d watches at 2 members, and %d at %d", few, many, size)
	}

	mark := cluster.Audit.Mark()
	newcomer := newNamespace(t, meshIs+mesh)
	waitReady(t, newcomer)
	waitKiali(t, controlPlane, "kiali", selected(append(shown, newcomer)...))
	settle(t)
	writes := cluster.RequestsSince(t, mark).Writes().Outside(harness.Namespace).Outside(controlPlane)
	wantNoRequests(t, writes.Outside(newcomer))
	told := wantKialiSpared(t, started, controlPlane)
	t.Logf("watches: %d, then %d. One join: %d writes in the newcomer, %d in the others. Kiali: %d writes in %v.",
		few, many, len(writes.In(newcomer)), len(writes.Outside(newcomer)),
		len(told), told[len(told)-1].Time.Sub(told[0].Time))
}
