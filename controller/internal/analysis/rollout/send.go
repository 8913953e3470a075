package rollout

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// The pause between two looks for the answer grows from the first to the second.
const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// These say why Send has no answer.
var (
	ErrUnanswered = errors.New("the daemon has not answered in time; the request stays, and the next leader will " +
		"carry it out if nothing has changed by then")
	ErrReplaced = errors.New("the request was replaced or removed before its answer was read, so it may not have " +
		"been carried out")
)

// Send leaves a request for the leader, in place of any other, and returns nil once that has carried it out.
func Send(ctx context.Context, c *inventory.Cluster, request state.Request, timeout time.Duration) error {
	request.ID = rand.Text()
	// The request is not worked out again after a conflict, or two people's promotions would pass two stages.
	backoff := wait.Backoff{Steps: 10, Duration: firstPause, Jitter: 1}
	if err := retry.RetryOnConflict(backoff, func() error { return leave(ctx, c, request) }); err != nil {
		return err
	}
	// The deadline ends a pause and never a look.
	deadline := time.Now().Add(timeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
		stored, err := readOnly(ctx, c, resource.State)
		switch found, late := state.RequestOn(stored), !time.Now().Before(deadline); {
		case kube.Transient(err) && !late:
		case err != nil:
			return fmt.Errorf("the request was sent and may be carried out, but its answer cannot be read: %w", err)
		case found == nil || found.ID != request.ID:
			return ErrReplaced
		case found.Refusal != "":
			return RefusedError(found.Refusal)
		case found.Answered:
			return nil
		case late:
			return ErrUnanswered
		}
	}
}

func leave(ctx context.Context, c *inventory.Cluster, request state.Request) error {
	stored, err := readOnly(ctx, c, resource.State)
	if err != nil {
		return err
	}
	if stored == nil {
		return fmt.Errorf("ConfigMap %s/%s has just been deleted; try again", c.Home, resource.StateName)
	}
	asked := stored.DeepCopy()
	request.SetOn(asked)
	change := model.Change{Verb: model.Patch, Kind: resource.State, Before: stored, After: asked}
	if _, err := c.Client.Write(ctx, change); err != nil {
		return explained(fmt.Errorf("send the request: %w", err), c.Home,
			"resourceNames: ["+resource.StateName+"], verbs: [patch]")
	}
	return nil
}
