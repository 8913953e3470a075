package rollout

import (
	"testing"
	"time"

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
	s.waitEvent("ConfigAccepted", candidate, "3 stages")
	s.waitEvent("StageStarted", candidate, "stage 2 of 3")
	s.waitEvent("RolloutCompleted", candidate)
}
