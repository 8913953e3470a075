package messaging

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Pods and workloads are never watched, so they are read again: soon while something rolls, and otherwise at leisure.
const (
	rolloutPoll = 2 * time.Second
	restPoll    = 10 * time.Second

	// stallAfter is how long a rollout may take before it counts as stalled. It is waited for all the same.
	stallAfter = 300 * time.Second
)

// broker is one broker of a stack whose fences are in place.
type broker struct {
	home
	config.Broker
	fence *feature.Fence
}

// BehindFences starts and restarts the brokers. Each waits until the one before it has rolled out.
func (Feature) BehindFences(in *feature.Input, d *feature.Desired) {
	h := home{Desired: d, in: in, stack: in.Config.Stack(in.Intent.Messaging)}
	if h.stack == nil {
		return
	}
	source, free := h.source()
	claimed := claims{}
	for i, entry := range h.stack.Brokers {
		b := broker{home: h, Broker: entry, fence: &h.Fences[i]}
		b.fence.Progress.Rolling = slices.Clone(b.fence.Progress.Rolling)
		free = b.survey() && free
		edits := len(h.Edits)
		if source != nil {
			free = b.apply(source, claimed, free) && free
		}
		if len(h.Edits) > edits {
			// What was read of this broker is about to be out of date.
			continue
		}
		free = b.awaitRollouts() && free
		free = b.restart(free) && free
	}
	h.reportEmptyFences()
}

// read makes a live read, and reports whether there is an answer to go on with.
func (h home) read(read model.Read) ([]resource.Object, bool) {
	read.Namespace = h.in.Namespace.Name
	answer, answered := h.in.Read(read)
	if answer.Err != nil {
		h.unreadable(read.Kind, answer.Err)
	}
	return answer.Objects, answered && answer.Err == nil
}

func (h home) unreadable(kind resource.Kind, err error) {
	if h.RequeueAfter(restPoll); apierrors.IsForbidden(err) && kind.Info().Grant != "" {
		h.Fail(model.WriteFailed, "the daemon may not read %s here; %s", kind.Resource(), kind.Info().Grant)
		return
	}
	h.Fail(model.WriteFailed, "cannot read the brokers' %s, and will try again: %v", kind.Resource(), err)
}

// expect puts on record that a workload is about to roll.
func (b broker) expect(workload resource.Ref) {
	rollout := model.Rollout{
		Kind: workload.Kind.String(), Name: workload.Name, Since: metav1.NewTime(b.in.Now.Truncate(time.Second)),
	}
	// A write that was refused is expected again at each retry, which must not change the record each time.
	record, _ := b.in.Applied.Fence(b.fence.Name)
	if i := slices.IndexFunc(record.Progress.Rolling, sameWorkload(rollout)); i >= 0 {
		rollout = record.Progress.Rolling[i]
	}
	await(&b.fence.Progress, rollout)
}

func sameWorkload(rollout model.Rollout) func(model.Rollout) bool {
	return func(other model.Rollout) bool { return other.Kind == rollout.Kind && other.Name == rollout.Name }
}

func await(progress *model.Progress, rollout model.Rollout) {
	if !slices.ContainsFunc(progress.Rolling, sameWorkload(rollout)) {
		progress.Rolling = append(progress.Rolling, rollout)
	}
}

// awaitRollouts takes the workloads that have rolled out off the record, and reports whether that is all of them.
func (b broker) awaitRollouts() bool {
	progress := &b.fence.Progress
	progress.Rolling = slices.DeleteFunc(progress.Rolling, func(r model.Rollout) bool {
		kind := resource.StatefulSet
		if r.Kind == resource.Deployment.String() {
			kind = resource.Deployment
		}
		found, ok := b.read(model.Read{Kind: kind, Name: r.Name})
		if !ok {
			return false
		}
		if len(found) == 0 || rolledOut(found[0]) {
			return true
		}
		if b.in.Now.Sub(r.Since.Time) < stallAfter {
			b.Fail(model.RollingOut, "%s %s of broker %s is rolling out, and later brokers wait for it", kind, r.Name, b.Name)
			b.RequeueAfter(rolloutPoll)
		} else {
			b.Fail(model.RolloutStalled, "%s %s of broker %s has not rolled out in %d s, and later brokers wait for it; "+
				"check why its pods are not ready", kind, r.Name, b.Name, int(stallAfter.Seconds()))
			b.RequeueAfter(restPoll)
		}
		return false
	})
	return len(progress.Rolling) == 0
}

// rolledOut reports whether a workload's controller has seen its latest spec, and all its pods are ready on it.
func rolledOut(workload resource.Object) bool {
	switch w := workload.(type) {
	case *appsv1.StatefulSet:
		want, status := ptr.Deref(w.Spec.Replicas, 1), w.Status
		return status.ObservedGeneration >= w.Generation && status.Replicas == want && status.ReadyReplicas == want &&
			(status.UpdatedReplicas == want || manual(w))
	case *appsv1.Deployment:
		want, status := ptr.Deref(w.Spec.Replicas, 1), w.Status
		return status.ObservedGeneration >= w.Generation &&
			status.Replicas == want && status.UpdatedReplicas == want && status.AvailableReplicas == want
	default:
		return false
	}
}

// manual reports whether a StatefulSet leaves some pods as they are when its template changes.
func manual(set *appsv1.StatefulSet) bool {
	strategy := set.Spec.UpdateStrategy
	return strategy.Type == appsv1.OnDeleteStatefulSetStrategyType ||
		strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
}
