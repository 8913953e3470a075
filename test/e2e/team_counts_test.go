package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// newLastingUserSpaces is newLastingMembers for a team.
func newLastingUserSpaces(t *testing.T, team string, count int) (names []string) {
	t.Helper()
	t.Cleanup(func() {
		for _, name := range names {
			label(t, name, "hedgerow.dev/team-", "hedgerow.dev/space-")
		}
		settle(t)
	})
	for range count {
		metadata := metav1.ObjectMeta{
			Name: unique("user"), Labels: labelSet([]string{teamIs + team, userSpace, kubeflowProfile}),
		}
		_, err := cluster.Client.CoreV1().Namespaces().
			Create(harness.Context(t), &corev1.Namespace{ObjectMeta: metadata}, metav1.CreateOptions{})
		harness.Must(t, err)
		names = append(names, metadata.Name)
	}
	return names
}

func TestOneEditCostsOneWriteInEachUserSpace(t *testing.T) {
	serial(t)
	const size = 200
	team, otherTeam := newTeam(t), newTeam(t)
	putSetting(t, team, "gpu", "one", "")
	users := newLastingUserSpaces(t, team, size)
	// A copy that the CRD refuses is tried again only when its namespace is enqueued, which shows in the audit log.
	putSetting(t, otherTeam, "gpu", "one", namelessVariable)
	bystander := newUserSpace(t, otherTeam)
	waitWarning(t, otherTeam, "InvalidPodSetting")
	waitReady(t, append(users, bystander)...)
	settle(t)

	mark, before := cluster.Audit.Mark(), scrape(t).Sum(reconciles)
	putSetting(t, team, "gpu", "two", "")
	waitPodDefaults(t, descs{"gpu": "two"}, users...)
	settle(t)
	requests := cluster.RequestsSince(t, mark).Outside(harness.Namespace)
	writes := requests.Writes().Where(func(r harness.Request) bool { return r.Resource != "events" })
	harness.Must(t, same(size, len(writes)))
	harness.Must(t, same(size, len(writes.Verb("update").Resource("poddefaults"))))
	wantNoRequests(t, requests.In(bystander))
	wantNoRequests(t, requests.In(otherTeam))
	t.Logf("One edit: %d object writes, %d Events, %d requests in all, %v reconciles.",
		len(writes), len(requests.Resource("events")), len(requests), scrape(t).Sum(reconciles)-before)

	label(t, bystander, "touched=true")
	cluster.Eventually(t, func() error {
		if len(cluster.RequestsSince(t, mark).In(bystander).Resource("poddefaults")) == 0 {
			return fmt.Errorf("a change to %s shows no request, so its silence proved nothing", bystander)
		}
		return nil
	})
}
