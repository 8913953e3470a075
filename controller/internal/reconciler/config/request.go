package config

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
)

// answer carries out the request on the stored state, if one waits, and gives it back with its answer.
func (r *Reconciler) answer(
	ctx context.Context, s state.State, stored, given *corev1.ConfigMap,
) (state.State, *state.Request, error) {
	request := state.RequestOn(stored)
	if request == nil || request.Answered {
		return s, nil, nil
	}
	next, err := s.Carried(*request, given, r.archive.cached(), time.Now())
	if errors.Is(err, state.ErrLost) {
		archived, listErr := r.archive.live(ctx)
		if listErr != nil {
			return s, nil, listErr
		}
		next, err = s.Carried(*request, given, archived, time.Now())
	}
	if request.Answered = true; err != nil {
		request.Refusal = err.Error()
	}
	return next, request, nil
}
