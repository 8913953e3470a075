package inspect

import (
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

func TestAPromotionIsJudgedByTheRolloutAfterIt(t *testing.T) {
	for phrase, c := range map[string]struct {
		after Rollout
		want  RequestOutcome
	}{
		"promoted from stage 1": {Rollout{State: RolloutHalted, Candidate: "b", Stage: 2}, RequestDone},
		"unless it fails first": {Rollout{State: RolloutProgressing, Candidate: "b", Stage: 1}, RequestDone},
		"has halted":            {Rollout{State: RolloutHalted, Candidate: "b", Stage: 1}, RequestRefused},
		"has been undone":       {Rollout{State: RolloutUndone}, RequestRefused},
	} {
		got, message := carriedOut(state.Request{Verb: state.PromoteStage, Revision: "b", Stage: 1}, c.after)
		if got != c.want || !strings.Contains(message, phrase) {
			t.Errorf("after %+v: got %s (%s), want %s (%s)", c.after, got, message, c.want, phrase)
		}
	}
}
