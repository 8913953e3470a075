package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestPodDefaultThatAdmissionFreezesIsReportedAndRetried(t *testing.T) {
	t.Parallel()
	team := newTeam(t)
	user := newUserSpace(t, team)
	putSetting(t, team, "deleted", "one", "")
	putSetting(t, team, "edited", "one", "")
	waitPodDefaults(t, descs{"deleted": "one", "edited": "one"}, user)
	admit := refuseIn(t, user, "UPDATE, DELETE", "poddefaults", `expression: "false"`, func() error {
		return podDefaults().in(user).Delete(harness.Context(t), "deleted",
			metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	})

	deleteSetting(t, team, "deleted")
	putSetting(t, team, "edited", "two", "")
	waitReason(t, user, "WriteFailed", "delete PodDefault deleted", "update PodDefault edited", "frozen for the audit")
	admit()
	waitPodDefaults(t, descs{"edited": "two"}, user)
	waitReady(t, user)
}
