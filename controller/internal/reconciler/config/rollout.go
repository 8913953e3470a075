package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/brake"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

const (
	// convergePeriod is how often a stage is looked at until it has converged, and checkPeriod how often after that.
	// Most harm shows soon, and a soak may last for days, so a stage that is older than a minute gets slowPeriod.
	convergePeriod = 250 * time.Millisecond
	checkPeriod    = 2 * time.Second
	slowPeriod     = 15 * time.Second
	// restFactor makes the pause that many times as long as the check, since that lists workloads.
	restFactor = 10
	// patience is how long a failure must last. A write that is tried again, or a pod that is replaced, takes less.
	patience = 3 * time.Second
)

// steer moves a rollout on by at most one stage, and sees to it that the key comes again while there is more to do.
func (r *Reconciler) steer(ctx context.Context, s state.State) state.State {
	if s.Rollout == nil || s.Rollout.Halted() {
		return s
	}
	started, next := time.Now(), s
	switch rollout := s.Rollout; {
	case rollout.Stage == 0 || rollout.Failure != "":
		next = r.advance(ctx, s)
	case r.Latest.Load() != nil: // Otherwise this leader has yet to plan a namespace.
		next = r.judge(ctx, s)
	}
	if next.Rollout == nil || next.Rollout.Halted() {
		return next
	}
	pause, old := checkPeriod, time.Since(next.Rollout.Since) > time.Minute
	if old && r.failingSince.IsZero() {
		pause = slowPeriod
	}
	pause = max(pause, restFactor*time.Since(started))
	switch left := time.Until(next.SoakEnd()); {
	case next.Rollout.Waiting == converging && !old:
		pause = convergePeriod
	case left > 0:
		pause = min(pause, left)
	}
	r.queue.AddAfter(resource.ConfigName, queue.Bulk, pause)
	return next
}

const converging = "its namespaces have yet to converge"

var errNoRecord = errors.New("there is no record of what was healthy before; run `hedgerow rollout promote` to go on")

// judge passes or fails the present stage, or says what it waits for. A promotion ends any wait but that for the
// stage's own writes, and overrules no failure that its sender has not seen.
func (r *Reconciler) judge(ctx context.Context, s state.State) state.State {
	namespaces, now := r.reached(s), time.Now()
	// One namespace that keeps changing must not keep the others from being checked during the soak.
	if s.Rollout.Converged.IsZero() && slices.ContainsFunc(namespaces, brake.Namespace.Awaited) {
		return s.Wait(converging)
	}
	result, err := r.check(ctx, s, namespaces)
	if result.Failure == "" {
		r.failingSince = time.Time{}
	} else if r.failingSince.IsZero() {
		r.failingSince = now
	}
	switch missing := r.missing(s); {
	case result.Failure != "" && now.Sub(r.failingSince) >= patience:
		return s.Failed(result.Failure, now)
	case result.Failure != "":
		return s.Wait(result.Failure)
	case s.Rollout.Promoted:
		return r.advance(ctx, s)
	case err != nil:
		return unchecked(s, err)
	case result.Waiting != "":
		return s.Wait(result.Waiting)
	case missing != "":
		return s.Wait("namespace " + missing + " has yet to be created")
	}
	if s = s.Wait(""); s.Rollout.Converged.IsZero() {
		s = s.WithRollout(func(rollout *state.Rollout) { rollout.Converged = now.UTC() })
	}
	if end := s.SoakEnd(); end.IsZero() || now.Before(end) {
		return s
	}
	return r.advance(ctx, s)
}

// check compares the namespaces with the stage's health record.
func (r *Reconciler) check(ctx context.Context, s state.State, namespaces []brake.Namespace) (brake.Result, error) {
	before, err := r.healthRecord(ctx, s.Rollout)
	if err != nil {
		return brake.Result{}, err
	}
	return brake.Check(ctx, r.Store, namespaces, before)
}

func (r *Reconciler) healthRecord(ctx context.Context, rollout *state.Rollout) (brake.Record, error) {
	text, err := r.archive.text(ctx, state.HealthRecords, rollout.Health)
	if errors.Is(err, state.ErrLost) {
		return nil, errNoRecord
	}
	return brake.ParseRecord(text), err
}

// advance begins the next stage, once it is known what is healthy there and that the stage breaks no never.
func (r *Reconciler) advance(ctx context.Context, s state.State) state.State {
	rollout, now := s.Rollout, time.Now()
	r.failingSince = time.Time{}
	next := s.NextStage("", now)
	if next.Rollout == nil {
		return next
	}
	if !rollout.Ahead {
		opened, err := r.opened(ctx, s, next)
		if opened != "" {
			return s.Halt(opened, true)
		}
		if err != nil && !rollout.Promoted {
			return unchecked(s, err)
		}
	}
	health, err := r.recordHealth(ctx, rollout, r.reached(next))
	if err != nil && !rollout.Promoted {
		return unchecked(s, err)
	}
	return s.NextStage(health, now).Wait(converging)
}

// recordHealth archives how some namespaces are now, and names the record. A promotion forgives what is broken.
func (r *Reconciler) recordHealth(
	ctx context.Context, rollout *state.Rollout, namespaces []brake.Namespace,
) (string, error) {
	var before brake.Record
	if !rollout.Promoted && rollout.Health != "" {
		var err error
		if before, err = r.healthRecord(ctx, rollout); err != nil {
			return "", err
		}
	}
	result, err := brake.Check(ctx, r.Store, namespaces, before)
	if err != nil {
		return "", err
	}
	text := result.Record.String()
	if err := r.archive.put(ctx, state.HealthRecords, text); err != nil {
		return "", err
	}
	return state.Revision(text), nil
}

// opened says what the next stage would open, if either revision forbids that. The last stage is the candidate alone,
// which was checked when it was accepted.
func (r *Reconciler) opened(ctx context.Context, s, next state.State) (string, error) {
	if next.Rollout.Stage == s.Config.Rollout.Last() {
		return "", nil
	}
	opened, err := r.proposal(s, next.Environment(r.Namespace)).Between(ctx)
	if opened == "" {
		return "", err
	}
	return fmt.Sprintf("%s would open %s", next.StageName(), opened), nil
}

// reached gives, by name, the namespaces that follow the candidate.
func (r *Reconciler) reached(s state.State) (namespaces []brake.Namespace) {
	for _, obj := range r.Store.List(model.Query{Kind: resource.Namespace}) {
		namespace := obj.(*corev1.Namespace)
		if namespace.DeletionTimestamp == nil && s.Reached(namespace.Name, namespace.Labels[labels.Tenant]) {
			namespaces = append(namespaces, brake.Namespace{Namespace: namespace, Standing: r.Standing(namespace.Name)})
		}
	}
	return namespaces
}

// missing names a namespace that the candidate has the daemon create by now, and that does not exist.
func (r *Reconciler) missing(s state.State) string {
	for _, name := range slices.Sorted(maps.Keys(s.Rollout.Config.Listed)) {
		if name != r.Namespace && s.Reached(name, "") &&
			r.Store.Get(resource.Ref{Kind: resource.Namespace, Name: name}) == nil {
			return name
		}
	}
	return ""
}

func unchecked(s state.State, err error) state.State {
	return s.WithRollout(func(rollout *state.Rollout) {
		rollout.Waiting, rollout.Unchecked = "a check could not be made: "+kube.Explain(err), true
	})
}
