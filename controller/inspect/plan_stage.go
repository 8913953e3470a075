package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
)

// maxPasses is far more than the longest chain of namespaces that wait for each other.
const maxPasses = 10

// A stage is a plan.Server that writes to a world. It also plays the part of Kubernetes's controllers, as far as the
// daemon waits for them: what is written rolls out at once, and pods go with their owner.
type stage struct {
	world *world
	// intended holds, by namespace, workloads that count as running although the world has none of their pods.
	intended map[string][]*inventory.Workload

	// originals holds each written object as it was before the first write, or nil.
	originals map[model.Ref]model.Object
	// problems holds what the last plan of each namespace would report.
	problems map[string][]model.Problem
}

func newStage(w *world) *stage {
	return &stage{world: w, originals: map[model.Ref]model.Object{}, problems: map[string][]model.Problem{}}
}

// rehearse converges the namespaces until none writes: one's changes can move another, as a broker's do its clients.
func (s *stage) rehearse(ctx context.Context, names []string, report func(string, ...any)) error {
	for pass := 1; pass <= maxPasses; pass++ {
		settled := true
		for i, name := range names {
			report("planning namespace %d of %d (pass %d)", i+1, len(names), pass)
			outcome := plan.Converge(ctx, s.world.view, name, s)
			if len(outcome.Failed) > 0 {
				return fmt.Errorf("rehearse %s in namespace %s: %w", outcome.Failed[0].Change, name, outcome.Failed[0].Err)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if delete(s.problems, name); outcome.Involved {
				s.problems[name] = outcome.Problems
			}
			settled = settled && len(outcome.Done) == 0
		}
		if settled {
			return nil
		}
	}
	return errors.New("the namespaces keep changing each other; this is a fault in hedgerow, so please report it")
}

// edits gives the objects that were written, in order of namespace, kind and name.
func (s *stage) edits() []edit {
	edits := make([]edit, 0, len(s.originals))
	for ref, original := range s.originals {
		edits = append(edits, edit{ref: ref, before: original, after: s.world.Objects.Get(ref)})
	}
	slices.SortFunc(edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.ref.Home(), b.ref.Home()), cmp.Compare(a.ref.Kind, b.ref.Kind),
			cmp.Compare(a.ref.Name, b.ref.Name))
	})
	return edits
}

// Write implements plan.Server.
func (s *stage) Write(ctx context.Context, change model.Change) (model.Object, error) {
	ref, objects := change.Ref(), s.world.Objects
	if _, written := s.originals[ref]; !written {
		s.originals[ref] = objects.Get(ref)
	}
	if change.Verb == model.Apply && change.Before != nil {
		merged, err := overlay(change)
		if err != nil {
			return nil, err
		}
		change.Verb, change.After = model.Patch, merged
	}
	if change.Verb == model.Delete && change.Kind == model.StatefulSet {
		for _, pod := range objects.List(model.Query{Kind: model.Pod, Scope: ref.Namespace}) {
			owner := metav1.GetControllerOf(pod)
			if owner != nil && owner.Kind == ref.Kind.String() && owner.Name == ref.Name {
				objects.Remove(model.RefTo(model.Pod, pod))
			}
		}
	}
	stored, err := objects.Write(ctx, change)
	switch w := stored.(type) {
	case *appsv1.StatefulSet:
		n := ptr.Deref(w.Spec.Replicas, 1)
		w.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: w.Generation, Replicas: n, ReadyReplicas: n, UpdatedReplicas: n,
		}
	case *appsv1.Deployment:
		n := ptr.Deref(w.Spec.Replicas, 1)
		w.Status = appsv1.DeploymentStatus{
			ObservedGeneration: w.Generation, Replicas: n, AvailableReplicas: n, UpdatedReplicas: n,
		}
	}
	return stored, err
}

// overlay lays a manifest over the object that stands, so that the API server's defaults do not seem to be removed.
func overlay(change model.Change) (model.Object, error) {
	standing, errStanding := json.Marshal(change.Before)
	applied, errApplied := json.Marshal(change.After)
	if err := cmp.Or(errStanding, errApplied); err != nil {
		return nil, err
	}
	merged := change.Kind.New()
	text, err := strategicpatch.StrategicMergePatch(standing, applied, merged)
	if err != nil {
		return nil, err
	}
	return merged, json.Unmarshal(text, merged)
}

// Read implements plan.Server.
func (s *stage) Read(ctx context.Context, read model.Read) model.Answer {
	answer := s.world.Objects.Read(ctx, read)
	selector, err := k8slabels.Parse(read.Selector)
	if read.Kind != model.Pod || err != nil {
		return answer
	}
	for _, w := range s.intended[read.Namespace] {
		if len(w.Pods) == 0 && selector.Matches(k8slabels.Set(w.Template.Labels)) && replicasOf(s.world.Objects, w) > 0 {
			answer.Objects = append(answer.Objects, standIn(w))
		}
	}
	return answer
}

// replicasOf gives how many pods a workload keeps running. A Job keeps none, and a DaemonSet at least one.
func replicasOf(cluster model.Cluster, w *inventory.Workload) int32 {
	for _, kind := range []model.Kind{model.Deployment, model.StatefulSet, model.DaemonSet} {
		if w.Kind != kind.String() {
			continue
		}
		switch obj := cluster.Get(model.Ref{Kind: kind, Namespace: w.Namespace, Name: w.Name}).(type) {
		case *appsv1.Deployment:
			return ptr.Deref(obj.Spec.Replicas, 1)
		case *appsv1.StatefulSet:
			return ptr.Deref(obj.Spec.Replicas, 1)
		case *appsv1.DaemonSet:
			return 1
		}
	}
	return 0
}

// standIn makes up a pod of a workload, owned as a real one would be.
func standIn(w *inventory.Workload) *corev1.Pod {
	owner := metav1.OwnerReference{
		APIVersion: appsv1.SchemeGroupVersion.String(), Kind: w.Kind, Name: w.Name, Controller: new(true),
	}
	if w.Kind == model.Deployment.String() {
		hash := w.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		owner.Kind, owner.Name = model.ReplicaSet.String(), w.Name+"-"+hash
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, Name: w.Name + "-0", UID: types.UID(w.Kind + "/" + w.Name), Labels: w.Template.Labels,
		OwnerReferences: []metav1.OwnerReference{owner},
	}}
}
