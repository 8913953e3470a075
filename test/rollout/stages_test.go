package rollout

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestAnEditGoesThroughItsStagesInOrderWithOneWriteEach(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: 1s}, {tenants: $middle}]")
	mark := cluster.Audit.Mark()

	candidate := s.edit(s.config(30))
	s.waitInForce(candidate)
	s.waitPods(30, 30, 30)
	s.settle()
	writes := cluster.RequestsSince(t, mark).Writes().Outside(harness.Namespace).
		Where(func(r harness.Request) bool { return r.Resource != "events" })
	if len(writes) != 3 || writes[0].Namespace != s.canary || writes[1].Namespace != s.middle {
		t.Fatalf("want one write in each namespace, in the order of the stages:\n%s", writes)
	}
	if gap := writes[1].Time.Sub(writes[0].Time); gap < time.Second {
		t.Errorf("the second stage began %s after the first, which soaks for 1s", gap)
	}
	if first := cluster.RequestsSince(t, mark).Writes().Resource("configmaps").Where(func(r harness.Request) bool {
		return !strings.HasPrefix(r.Name, "hedgerow-health-")
	})[0]; first.Name != "hedgerow-revision-"+candidate {
		t.Errorf("the candidate should be archived before the state names it, but the first write is %s", first)
	}
	s.waitEvent("ConfigAccepted", candidate, "3 stages")
	s.waitEvent("StageStarted", candidate, "stage 2 of 3")
	s.waitEvent("RolloutCompleted", candidate)
}

func TestOnlyTheConfigIsStagedAndEachNamespaceFollowsItsTenant(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}, {tenants: $middle, soak: manual}]")
	listed := "tenants: {$canary: {namespaces: $canary-listed}, $rest: {namespaces: $rest-listed}}"
	candidate := s.edit(s.config(30, listed))
	s.waitSoaking(1)
	s.waitMetric("hedgerow_rollout_stage", 1)
	s.waitMetric("hedgerow_rollout_stages", 3)

	s.newNamespace(s.canary+"-new", s.canary)
	s.newNamespace(s.rest+"-new", s.rest)
	s.newNamespace(s.rest+"-moved", s.rest)
	cluster.MustKubectl(t, "label", "--overwrite", "namespace", s.rest+"-moved", labels.Tenant+"="+s.canary)
	cluster.MustKubectl(t, "delete", "resourcequota", "hedgerow-tenant", "-n", s.rest)
	cluster.MustKubectl(t, "annotate", "namespace", s.middle,
		labels.OpenUntil+"="+time.Now().Add(time.Hour).Format(time.RFC3339))
	cluster.Eventually(t, func() error {
		_, open := cluster.Kubectl(t.Context(), "get", "networkpolicy", "hedgerow-open-ingress", "-n", s.middle)
		return errors.Join(open, s.hasPods(s.canary+"-listed", 30), s.hasPods(s.canary+"-new", 30),
			s.hasPods(s.rest+"-moved", 30), s.hasPods(s.rest+"-new", 20), s.hasPods(s.rest, 20))
	})
	if _, err := cluster.Kubectl(t.Context(), "get", "namespace", s.rest+"-listed"); err == nil {
		t.Error("a namespace that the candidate lists was created before its tenant's stage")
	}

	t.Log("a new leader goes on from there")
	s.settle()
	mark := cluster.Audit.Mark()
	s.restart(func() {})
	s.settle()
	s.wantNoWrites(mark)
	s.promote(candidate, 1)
	s.waitSoaking(2)
	s.waitPods(30, 30, 20)

	t.Log("a further edit starts again, and the others go back")
	mark = cluster.Audit.Mark()
	s.edit(s.config(40))
	s.waitSoaking(1)
	s.waitPods(40, 20, 20)
	if writes := cluster.RequestsSince(t, mark).Writes().In(s.canary).Resource("resourcequotas"); len(writes) != 1 {
		t.Errorf("the canary should go straight from one candidate to the next:\n%s", writes)
	}

	t.Log("a promotion that was meant for the last candidate is refused")
	s.promote(candidate, 1)
	cluster.Eventually(t, func() error { return mentions(s.answer(), "no longer being rolled out") })
	s.waitSoaking(1)

	t.Log("an edit of the rollout section alone applies at once")
	s.waitInForce(s.edit(strings.Replace(s.config(20), "manual", "1h", 1)))
	s.waitPods(20, 20, 20)
}

// The test makes the daemon's write fail, and then stores what the daemon had sent.
func TestAStageWhoseWriteWasStoredWithNoAnswerIsNotSkipped(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}, {tenants: $middle}]")
	large := s.edit(s.head + "profiles: {large: {quota: {pods: 50}}}")
	s.promote(large, 1)
	s.waitInForce(large)
	cluster.MustKubectl(t, "label", "namespace", s.middle, labels.Profile+"=large")
	cluster.Eventually(t, func() error { return s.hasPods(s.middle, 50) })
	candidate := s.edit(s.config(30))
	earlier := s.waitSoaking(1).Rollout.Health

	patch := []string{"patch", "configmap", "hedgerow-state", "-n", harness.Namespace, "--type=merge", "-p"}
	cluster.MustKubectl(t, append(patch, `{"metadata": {"labels": {"frozen": "true"}}}`)...)
	s.refuse("configmaps", "has(object.metadata.labels.frozen) && object.data != oldObject.data",
		append(patch, `{"data": {"any": ""}}`)...)
	s.promote(candidate, 1)
	cluster.Eventually(t, func() error {
		_, err := daemon.Get(t.Context(), "/readyz")
		return mentions(fmt.Sprint(err), "denied")
	})
	records := slices.DeleteFunc(s.archive(), func(name string) bool {
		return !strings.HasPrefix(name, "hedgerow-health-") || strings.HasSuffix(name, earlier)
	})
	cluster.MustKubectl(t, append(patch, fmt.Sprintf(`{"metadata": {"labels": {"frozen": null}, "annotations": null},
  "data": {"rollout": "{\"revision\": \"%s\", \"stage\": 2, \"since\": \"%s\", \"health\": \"%s\"}"}}`,
		candidate, time.Now().Format(time.RFC3339), strings.TrimPrefix(records[0], "hedgerow-health-")))...)
	s.waitHalted(2, s.middle, "UnknownProfile")
}

func TestKialiFollowsTheConfigInForceWhereverItRuns(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}]")
	cluster.MustKubectl(t, "apply", "-f", "../testdata/crds/kiali-v1/kiali.io_kialis.yaml")
	cluster.Eventually(t, func() error {
		_, err := cluster.KubectlInput(t.Context(), `{apiVersion: kiali.io/v1alpha1, kind: Kiali, metadata: {name: k},
  spec: {version: v1.73, deployment: {accessible_namespaces: [earlier]}}}`, "apply", "-n", s.canary, "-f", "-")
		return err
	})
	shows := func(namespace string) func() error {
		return func() error {
			return mentions(cluster.MustKubectl(t, "get", "kiali", "k", "-n", s.canary,
				"-o", "jsonpath={.spec.deployment.accessible_namespaces}"), `["`+namespace+`"]`)
		}
	}
	s.edit(s.config(20, "meshes: {m: {namespace: $canary, kiali: k}}"))
	s.waitSoaking(1)
	s.restart(func() {}) // A daemon is not ready before it has seen the Kiali.
	s.settle()
	harness.Must(t, shows("earlier")())
	s.promote(s.saved().Rollout.Revision, 1)
	cluster.Eventually(t, shows(s.canary))
}

func TestTwoOfTheLargestConfigsAreInForceAtOnce(t *testing.T) {
	s := begin(t, "stages: [{tenants: $canary, soak: manual}]")
	// Random text does not compress much.
	largest := func(pods int) string {
		noise := make([]byte, 900<<10)
		_, _ = rand.NewChaCha8([32]byte{byte(pods)}).Read(noise)
		return (s.config(pods) + "# " + base64.StdEncoding.EncodeToString(noise))[:900<<10]
	}
	s.waitInForce(s.edit(largest(20)))
	candidate := s.edit(largest(30))
	s.waitSoaking(1)

	s.restart(func() { cluster.SetConfig(t, "not a config") })
	s.waitSaved("rejected the text", func(got saved) bool { return got.Error != "" })
	s.waitPods(30, 20, 20)
	s.promote(candidate, 1)
	s.waitInForce(candidate)
	s.waitPods(30, 30, 30)
}
