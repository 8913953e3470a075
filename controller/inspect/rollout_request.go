package inspect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rollout"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

// Request is what Promote or Undo has asked of the daemon.
type Request struct {
	// Verb is promote, promote-all or undo.
	Verb string `json:"verb"`
	// Revision is the candidate to promote, or the revision to go back to.
	Revision string `json:"revision"`
}

// RequestOutcome says what has become of a promotion or an undo.
type RequestOutcome string

// The outcomes.
const (
	// RequestDone means that the daemon has carried it out. The namespaces may have yet to converge.
	RequestDone RequestOutcome = "done"
	// RequestRefused means that there was nothing to do, that the daemon has refused, or that a promotion has ended in a
	// halt or an undo.
	RequestRefused RequestOutcome = "refused"
	// RequestUnanswered means that it stays for the next leader.
	RequestUnanswered RequestOutcome = "unanswered"
	// RequestReplaced means that another took its place, so that it may or may not have been carried out.
	RequestReplaced RequestOutcome = "replaced"
)

// RequestResult is the answer to a promotion or an undo.
type RequestResult struct {
	Outcome RequestOutcome `json:"outcome"`
	// Message says what was done, or why it was not. The wording may change.
	Message string `json:"message"`
	// Status is read after the answer.
	Status RolloutStatus `json:"status"`
}

// Promote asks the daemon to pass the present stage, or all of them, and waits so long for its answer. Beside what
// RolloutStatus needs, it patches the ConfigMap hedgerow-state.
func (c *Cluster) Promote(ctx context.Context, all bool, timeout time.Duration) (*RequestResult, error) {
	return c.request(ctx, timeout, func(view rollout.View) (state.Request, error) { return view.Promotion(all) })
}

// Undo is Promote, for putting a revision in force everywhere. An empty name stands for the one before the last edit.
func (c *Cluster) Undo(ctx context.Context, name string, timeout time.Duration) (*RequestResult, error) {
	return c.request(ctx, timeout, func(view rollout.View) (state.Request, error) { return view.Undo(name) })
}

func (c *Cluster) request(
	ctx context.Context, timeout time.Duration, compose func(rollout.View) (state.Request, error),
) (*RequestResult, error) {
	view, err := rollout.Read(ctx, c.cluster)
	if err != nil {
		return nil, err
	}
	request, err := compose(view)
	if err == nil {
		err = rollout.Send(ctx, c.cluster, request, timeout)
	}
	var result RequestResult
	switch _, refused := errors.AsType[rollout.RefusedError](err); {
	case err == nil:
		result = RequestResult{Outcome: RequestDone, Message: "the daemon has taken the request"}
	case refused:
		result = RequestResult{Outcome: RequestRefused, Message: err.Error()}
	case errors.Is(err, rollout.ErrUnanswered):
		result = RequestResult{Outcome: RequestUnanswered, Message: err.Error()}
	case errors.Is(err, rollout.ErrReplaced):
		result = RequestResult{Outcome: RequestReplaced, Message: err.Error()}
	default:
		return nil, err
	}
	status, err := c.RolloutStatus(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s\nthe state after that cannot be read: %w", result.Message, err)
	}
	if result.Status = *status; result.Outcome == RequestDone {
		result.Outcome, result.Message = carriedOut(request, status.Rollout)
	}
	return &result, nil
}

// carriedOut gives the result of a request that the daemon has taken. A promotion only lets a stage pass, so the
// rollout after it shows whether that has.
func carriedOut(request state.Request, after Rollout) (RequestOutcome, string) {
	subject := "revision " + request.Revision
	stays := after.Candidate == request.Revision && after.Stage == request.Stage
	switch {
	case request.Verb != state.PromoteStage:
		return RequestDone, subject + " was put in force everywhere"
	case after.State == RolloutUndone:
		return RequestRefused, subject + " was promoted, but has been undone"
	case stays && after.State == RolloutHalted:
		return RequestRefused, subject + " was promoted, but has halted before the next stage"
	case stays:
		return RequestDone, subject + " is promoted, and goes on once this stage's writes are made, unless it fails first"
	case request.Stage == 0:
		return RequestDone, subject + " was promoted to its first stage"
	}
	return RequestDone, fmt.Sprintf("%s was promoted from stage %d", subject, request.Stage)
}
