package cli

import (
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/inspect"
)

func TestMistakenRolloutCommandLines(t *testing.T) {
	for line, phrases := range map[string][]string{
		"rollout,stauts":            {`unknown command "stauts"`, "hedgerow rollout --help"},
		"rollout,promote,3f9a":      {`"3f9a"`, "hedgerow rollout promote --help"},
		"rollout,undo,--timeout,0s": {"--timeout 0s"},
		"rollout,undo,":             {"REVISION is empty"},
	} {
		t.Run(line, func(t *testing.T) { hedgerow(t, "", strings.Split(line, ",")...).want(t, exitError, phrases...) })
	}
}

func TestRolloutStatusGivesTheCauseOfAFailure(t *testing.T) {
	const cause = "pods are refused\x1b[2J"
	for want, rollout := range map[string]inspect.Rollout{
		"before the first stage": {State: inspect.RolloutHalted, Candidate: "d3aa8292e2", Message: cause},
		"Undone by the daemon":   {State: inspect.RolloutUndone, Undo: &inspect.StandingUndo{Cause: cause}},
	} {
		var text strings.Builder
		printRolloutStatus(newPrinter(&text), &inspect.RolloutStatus{Rollout: rollout})
		outcome{stdout: text.String()}.want(t, exitYes, want, `pods are refused\x1b[2J`)
	}
}
