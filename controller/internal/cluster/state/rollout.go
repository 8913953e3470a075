package state

import (
	"fmt"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
)

// Rollout is the move, in stages, from the config in force to a candidate. It is never changed in place.
type Rollout struct {
	// Revision is the candidate's. Its Text and Config are not stored here: see withCandidate.
	Revision string         `json:"revision"`
	Text     string         `json:"-"`
	Config   *config.Config `json:"-"`

	// Stage is the last one that has the candidate, and Since is when it began. It is 0 before the first.
	Stage int       `json:"stage"`
	Since time.Time `json:"since"`
	// Converged is when the stage's soak began, or zero.
	Converged time.Time `json:"converged,omitzero"`
	// Health names the archived record of what was healthy when the stage began. It is empty if none could be made.
	Health string `json:"health,omitempty"`
	// Waiting, unless empty, is what holds the stage beside its soak. Unchecked means that it is a check that could not
	// be made.
	Waiting   string `json:"waiting,omitempty"`
	Unchecked bool   `json:"unchecked,omitempty"`
	// Failure, unless empty, is why the rollout has halted. Ahead means that it is about the next stage.
	Failure string `json:"failure,omitempty"`
	Ahead   bool   `json:"ahead,omitempty"`
	// Promoted means that someone has asked for the stage to be passed.
	Promoted bool `json:"promoted,omitempty"`
}

// Halted reports whether there is a rollout, and it goes no further unless someone acts.
func (r *Rollout) Halted() bool { return r != nil && r.Failure != "" && !r.Promoted }

// Newest gives the candidate, or else the config in force.
func (s State) Newest() (string, *config.Config) {
	if s.Rollout != nil {
		return s.Rollout.Text, s.Rollout.Config
	}
	return s.Text, s.Config
}

// RevisionOf gives the revision that a namespace with this tenant label follows. It is empty if none is in force.
func (s State) RevisionOf(namespace, tenantLabel string) string {
	if s.Reached(namespace, tenantLabel) {
		return s.Rollout.Revision
	}
	return s.Revision
}

// Reached reports whether a namespace with this tenant label follows the candidate.
func (s State) Reached(namespace, tenantLabel string) bool {
	return s.Rollout != nil && s.Config.StageOf(s.Rollout.Config, namespace, tenantLabel) <= s.Rollout.Stage
}

// SoakEnd gives the time at which the present stage's soak is over. It is zero for one that is manual, or has yet to
// begin.
func (s State) SoakEnd() time.Time {
	soak := s.Config.Rollout.Soak(s.Rollout.Stage)
	if soak == config.Manual || s.Rollout.Converged.IsZero() {
		return time.Time{}
	}
	return s.Rollout.Converged.Add(time.Duration(soak))
}

// StageName gives a phrase such as "stage 2 of 3".
func (s State) StageName() string {
	if s.Rollout.Stage == 0 {
		return "the start"
	}
	return fmt.Sprintf("stage %d of %d", s.Rollout.Stage, s.Config.Rollout.Last())
}

// WithRollout returns the state after a change to a copy of its rollout.
func (s State) WithRollout(change func(*Rollout)) State {
	s.Rollout = new(*s.Rollout)
	change(s.Rollout)
	return s
}

// NextStage gives the candidate to one more stage or, after the last, puts it in force.
func (s State) NextStage(health string, now time.Time) State {
	r := s.Rollout
	if r.Stage >= s.Config.Rollout.Last() {
		return s.withInForce(r.Text, r.Config)
	}
	s.Rollout = &Rollout{
		Revision: r.Revision, Text: r.Text, Config: r.Config, Stage: r.Stage + 1, Since: now.UTC(), Health: health,
	}
	return s
}

// Failed halts the rollout, or undoes it if the config in force says so.
func (s State) Failed(failure string, now time.Time) State {
	if s.Config.Rollout.OnFailure == config.Undo {
		return s.undone(s.Text, s.Config, s.StageName()+" failed: "+failure, now)
	}
	return s.Halt(failure, false)
}

// Halt stops the rollout where it is. See Rollout.Failure.
func (s State) Halt(failure string, ahead bool) State {
	return s.Wait("").WithRollout(func(r *Rollout) { r.Failure, r.Ahead, r.Promoted = failure, ahead, false })
}

// Wait says what holds the stage, if anything does.
func (s State) Wait(why string) State {
	return s.WithRollout(func(r *Rollout) { r.Waiting, r.Unchecked = why, false })
}

// accepted returns the state after a new, valid text. The config in force decides whether that applies at once.
func (s State) accepted(text string, cfg *config.Config, now time.Time) State {
	revision := Revision(text)
	s.History, s.Undo = s.historyWith(Entry{Revision: revision, Accepted: now.UTC(), Previous: s.Revision}), nil
	if !s.Config.Stages(cfg) {
		return s.withInForce(text, cfg)
	}
	next := &Rollout{Revision: revision, Text: text, Config: cfg, Since: now.UTC()}
	if s.Rollout != nil {
		// What the last candidate broke must not count as broken all along, or the same mistake would pass this time.
		next.Health = s.Rollout.Health
	}
	s.Rollout = next
	return s
}

// withInForce puts a config in force everywhere.
func (s State) withInForce(text string, cfg *config.Config) State {
	s.Text, s.Config, s.Revision, s.Rollout = text, cfg, Revision(text), nil
	return s
}
