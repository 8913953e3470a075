package state

import (
	"fmt"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
)

// Manual reports whether the rollout waits for nothing but a promotion.
func (s State) Manual() bool {
	r := s.Rollout
	return r != nil && r.Failure == "" && r.Waiting == "" && !r.Promoted && !r.Converged.IsZero() &&
		s.Config.Rollout.Soak(r.Stage) == config.Manual
}

// Why says why a rollout has not moved on.
func (s State) Why() string {
	switch r := s.Rollout; {
	case r.Halted():
		return r.Failure
	case r.Waiting != "":
		return r.Waiting
	case s.Manual():
		return "its soak is manual, so it waits for `hedgerow rollout promote`"
	case r.Promoted || r.Converged.IsZero():
		return "the daemon has yet to act"
	}
	return "it soaks until " + s.SoakEnd().Format(time.RFC3339)
}

// DescribeRollout gives a sentence about the rollout, with the next step if it has halted.
func (s State) DescribeRollout() string {
	if !s.Rollout.Halted() {
		return fmt.Sprintf("the rollout of revision %s is at %s: %s", s.Rollout.Revision, s.StageName(), s.Why())
	}
	step := "correct the config, or run `hedgerow rollout undo` or `hedgerow rollout promote`"
	if s.Rollout.Ahead { // Promoting one stage would open what is forbidden.
		step = "split the edit in two, or run `hedgerow rollout undo` or `hedgerow rollout promote --all`"
	}
	return fmt.Sprintf("the rollout of revision %s has halted at %s: %s; %s",
		s.Rollout.Revision, s.StageName(), s.Why(), step)
}

// DescribeUndo gives a sentence about the standing undo.
func (s State) DescribeUndo() string {
	text := fmt.Sprintf("revision %s was undone, so %s is in force until %s next changes",
		s.Undo.Held[0], s.Revision, config.ConfigMapKey)
	if s.Undo.Cause != "" {
		text += "; " + s.Undo.Cause
	}
	return text
}
