package diagnose

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
)

func TestOnlyAWaitForACheckIsAWarning(t *testing.T) {
	for unchecked, want := range map[bool]string{false: OK, true: Warning} {
		s := state.State{Config: config.Builtin(), Rollout: &state.Rollout{Stage: 1, Waiting: "why", Unchecked: unchecked}}
		if got := progress(s); len(got) != 1 || got[0].Verdict != want {
			t.Errorf("unchecked: %t; got %+v, want %s", unchecked, got, want)
		}
	}
}
