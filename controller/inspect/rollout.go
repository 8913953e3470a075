package inspect

import (
	"context"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rollout"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

// RolloutState says what stands between the last accepted config and the namespaces.
type RolloutState string

// The states of a rollout.
const (
	// RolloutIdle means that there is neither a candidate nor a standing undo.
	RolloutIdle RolloutState = "idle"
	// RolloutProgressing means that the daemon goes on by itself, once the stage has converged and soaked.
	RolloutProgressing RolloutState = "progressing"
	// RolloutManual means that the stage waits for nothing but a promotion.
	RolloutManual RolloutState = "manual"
	RolloutHalted RolloutState = "halted"
	RolloutUndone RolloutState = "undone"
)

// Rollout says which revisions are in force, as the daemon has saved it.
type Rollout struct {
	State RolloutState `json:"state"`
	// Revision identifies the config in force. It is empty when there is none.
	Revision string `json:"revision,omitempty"`
	// Candidate is the revision that is being rolled out, and Stage the last one that has it: 0 before the first.
	Candidate string `json:"candidate,omitempty"`
	Stage     int    `json:"stage"`
	// Stages are those of the config in force, with the last one, which takes the rest. Without stages it is empty.
	Stages []Stage `json:"stages"`
	// Why says what the candidate waits for, or why it has halted. The wording may change.
	Why string `json:"why,omitempty"`
	// Message is a whole sentence about the candidate or the undo. The wording may change.
	Message string        `json:"message,omitempty"`
	Undo    *StandingUndo `json:"undo,omitempty"`
}

// StageState says whether a stage has the candidate.
type StageState string

// The states of a stage.
const (
	StagePassed  StageState = "passed"
	StageCurrent StageState = "current"
	StageWaiting StageState = "waiting"
)

// Stage is a set of tenants that get a new config together.
type Stage struct {
	// Number counts from 1.
	Number  int      `json:"number"`
	Tenants []string `json:"tenants,omitempty"`
	// Percent is of all tenants. The last stage has neither this, nor Tenants, nor Soak.
	Percent int `json:"percent,omitempty"`
	// Soak is a duration, or "manual".
	Soak string `json:"soak,omitempty"`
	// State is empty while there is no candidate.
	State StageState `json:"state,omitempty"`
}

// StandingUndo says that the config in force is not the ConfigMap's, until that next changes.
type StandingUndo struct {
	// Revision is the one that was undone.
	Revision string    `json:"revision"`
	Since    time.Time `json:"since"`
	// Cause is the failure of a stage. It is empty if someone asked for the undo.
	Cause string `json:"cause,omitempty"`
}

// RolloutStatus says how far the ConfigMap's config has come.
type RolloutStatus struct {
	// Complete means that it is in force for every namespace, and that no request waits. Status says whether the
	// namespaces have converged.
	Complete bool         `json:"complete"`
	Config   ConfigStatus `json:"config"`
	Daemon   DaemonStatus `json:"daemon"`
	Rollout  Rollout      `json:"rollout"`
	// Problem says that the candidate's text has been deleted or garbled. Rollout then shows no candidate.
	Problem string `json:"problem,omitempty"`
	// Request is a promotion or an undo that the daemon has yet to answer.
	Request *Request `json:"request,omitempty"`
}

// RolloutStatus reports on the rollout. It only needs to list the ConfigMaps in the daemon's namespace.
func (c *Cluster) RolloutStatus(ctx context.Context) (*RolloutStatus, error) {
	view, err := rollout.Read(ctx, c.cluster)
	if err != nil {
		return nil, err
	}
	status := &RolloutStatus{Config: newConfigStatus(view.ConfigMaps), Rollout: newRollout(view.Saved)}
	if status.Daemon, err = c.daemonStatus(ctx); err != nil {
		return nil, kube.Explained(err)
	}
	if view.Lost != nil {
		status.Problem = view.Lost.Error()
	}
	if r := view.Request; r != nil && !r.Answered {
		status.Request = &Request{Verb: string(r.Verb), Revision: r.Revision}
	}
	status.Complete = status.Config.State == ConfigAccepted && status.Rollout.State == RolloutIdle &&
		status.Daemon.Problem == nil && status.Problem == "" && status.Request == nil
	return status, nil
}

func newRollout(s state.State) Rollout {
	r := Rollout{State: RolloutIdle, Revision: s.Revision, Stages: newStages(s)}
	switch {
	case s.Undo != nil:
		r.State, r.Message = RolloutUndone, s.DescribeUndo()
		r.Undo = &StandingUndo{Revision: s.Undo.Held[0], Since: s.Undo.Since, Cause: s.Undo.Cause}
	case s.Rollout.Halted():
		r.State = RolloutHalted
	case s.Manual():
		r.State = RolloutManual
	case s.Rollout != nil:
		r.State = RolloutProgressing
	}
	if s.Rollout != nil {
		r.Candidate, r.Stage, r.Why, r.Message = s.Rollout.Revision, s.Rollout.Stage, s.Why(), s.DescribeRollout()
	}
	return r
}

func newStages(s state.State) []Stage {
	stages := []Stage{}
	if s.Config == nil || len(s.Config.Rollout.Stages) == 0 {
		return stages
	}
	for _, stage := range s.Config.Rollout.Stages {
		stages = append(stages, Stage{Tenants: stage.Tenants, Percent: stage.Percent, Soak: stage.Soak.String()})
	}
	stages = append(stages, Stage{})
	for i := range stages {
		stage := &stages[i]
		switch stage.Number = i + 1; {
		case s.Rollout == nil:
		case stage.Number < s.Rollout.Stage:
			stage.State = StagePassed
		case stage.Number == s.Rollout.Stage:
			stage.State = StageCurrent
		default:
			stage.State = StageWaiting
		}
	}
	return stages
}
