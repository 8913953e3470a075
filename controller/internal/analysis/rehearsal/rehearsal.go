// Package rehearsal runs the daemon's planner on a copy of a cluster in memory, and makes the planned writes there.
package rehearsal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// maxPasses is far more than the longest chain of namespaces that wait for each other.
const maxPasses = 10

// Result is what a rehearsal did.
type Result struct {
	// Edits is sorted by namespace, kind and name. It leaves out the ledgers.
	Edits []Edit
	// Problems holds, by namespace, what the daemon would report in the end.
	Problems map[string][]model.Problem
	// Backstop holds what it would report of the backstop.
	Backstop []model.Problem
}

// Edit is a written object, before and after a rehearsal. Either may be nil.
type Edit struct {
	Ref           resource.Ref
	Before, After resource.Object
}

// Rehearse converges the backstop and the namespaces until none writes, since one's changes can move another, as a
// broker's do its clients.
func (w *World) Rehearse(ctx context.Context, names []string) (*Result, error) {
	return w.rehearse(ctx, names, w.Assumed, true)
}

func (w *World) rehearse(
	ctx context.Context, names []string, assumed inventory.ByNamespace, withBackstop bool,
) (*Result, error) {
	s := newServer(w.Objects, assumed)
	problems, budgets := map[string][]model.Problem{}, &budgeter{w, s, sets.New(names...)}
	for pass := 1; pass <= maxPasses; pass++ {
		var denies backstop.Result
		if withBackstop {
			denies = backstop.Plan(all.Features, w.View.Environment, w.Objects, w.View.Now)
			plan.CarryOut(ctx, all.Features, denies.Changes, s) // A snapshot refuses none of them.
		}
		settled := len(denies.Changes) == 0
		for i, name := range names {
			w.Progress.Report("planning namespace %d of %d (pass %d)", i+1, len(names), pass)
			outcome := plan.Converge(ctx, w.View, name, s)
			if len(outcome.Failed) > 0 {
				return nil, fmt.Errorf("rehearse %s in namespace %s: %w", outcome.Failed[0].Change, name, outcome.Failed[0].Err)
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if delete(problems, name); outcome.Involved {
				problems[name] = outcome.Problems
			}
			settled = settled && len(outcome.Done) == 0
		}
		if !w.PoliciesOnly {
			moved, err := budgets.shareAll(ctx)
			if err != nil {
				return nil, err
			}
			settled = settled && !moved
		}
		if settled {
			edits := slices.SortedFunc(maps.Values(s.edits), inOrder(all.Features.Kinds(nil)))
			return &Result{Edits: edits, Problems: problems, Backstop: denies.Problems}, nil
		}
	}
	return nil, errors.New("the plan does not converge, because namespaces keep changing each other; " +
		"report this as a bug in hedgerow")
}

// inOrder compares edits by namespace, by the place of their kind in the list, and by name. Copies come last.
func inOrder(kinds []resource.Kind) func(a, b Edit) int {
	place := func(e Edit) uint { return uint(slices.Index(kinds, e.Ref.Kind)) }
	return func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.Ref.Home(), b.Ref.Home()), cmp.Compare(place(a), place(b)),
			cmp.Compare(a.Ref.Name, b.Ref.Name), cmp.Compare(a.Ref.Kind.Resource(), b.Ref.Kind.Resource()))
	}
}

// server is a plan.Server that writes to a snapshot. It also plays the part of Kubernetes's controllers, as far as the
// daemon waits for them: what is written rolls out at once, and pods go with their owner.
type server struct {
	objects *snapshot.Snapshot
	assumed inventory.ByNamespace
	edits   map[resource.Ref]Edit
	shared  inventory.Sharer
}

func newServer(objects *snapshot.Snapshot, assumed inventory.ByNamespace) *server {
	return &server{objects: objects, assumed: assumed, edits: map[resource.Ref]Edit{}}
}

func (s *server) Write(ctx context.Context, change model.Change) (stored resource.Object, err error) {
	ref := change.Ref()
	edit, written := s.edits[ref]
	if !written {
		edit = Edit{Ref: ref, Before: s.objects.Get(ref)}
	}
	switch {
	case change.Verb == model.Apply && change.Before != nil:
		if change.After, err = mergeApplied(change); err != nil {
			return nil, err
		}
		change.Verb = model.Patch
	case change.Verb == model.Delete && change.Kind == resource.StatefulSet:
		s.removePodsOf(ref)
	}
	if change.Verb == model.Create || change.Verb == model.Update {
		s.shared.Share(change.After)
	}
	stored, err = s.objects.Write(ctx, change)
	inventory.RollOut(stored)
	edit.After = s.objects.Get(ref)
	s.edits[ref] = edit
	return stored, err
}

// mergeApplied lays a manifest over the existing object, so that the API server's defaults do not seem to be removed.
func mergeApplied(change model.Change) (resource.Object, error) {
	existing, errExisting := json.Marshal(change.Before)
	applied, errApplied := json.Marshal(change.After)
	if err := cmp.Or(errExisting, errApplied); err != nil {
		return nil, err
	}
	merged := change.Kind.New()
	text, err := strategicpatch.StrategicMergePatch(existing, applied, merged)
	if err != nil {
		return nil, err
	}
	return merged, json.Unmarshal(text, merged)
}

func (s *server) removePodsOf(ref resource.Ref) {
	for _, pod := range s.objects.List(model.Query{Kind: resource.Pod, Scope: ref.Namespace}) {
		if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == ref.Kind.String() && owner.Name == ref.Name {
			s.objects.Remove(resource.RefTo(resource.Pod, pod))
		}
	}
}

func (s *server) Read(ctx context.Context, read model.Read) model.Answer {
	answer := s.objects.Read(ctx, read)
	selector, err := k8slabels.Parse(read.Selector)
	if read.Kind != resource.Pod || err != nil {
		return answer
	}
	for _, w := range s.assumed[read.Namespace] {
		if len(w.Pods) == 0 && selector.Matches(k8slabels.Set(w.Template.Labels)) && s.runs(w) {
			answer.Objects = append(answer.Objects, assumedPod(w))
		}
	}
	return answer
}

// runs reports whether a workload is meant to have pods. The rehearsal may have scaled or deleted it.
func (s *server) runs(w *inventory.Workload) bool {
	for _, kind := range []resource.Kind{resource.Deployment, resource.StatefulSet} {
		if w.Kind == kind.String() {
			return inventory.Replicas(s.objects.Get(resource.Ref{Kind: kind, Namespace: w.Namespace, Name: w.Name})) > 0
		}
	}
	return w.Replicas > 0
}

// assumedPod makes up a pod of a workload, owned as a real one would be.
func assumedPod(w *inventory.Workload) *corev1.Pod {
	owner := metav1.OwnerReference{
		APIVersion: appsv1.SchemeGroupVersion.String(), Kind: w.Kind, Name: w.Name, Controller: new(true),
	}
	if w.Kind == resource.Deployment.String() {
		hash := w.Template.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		owner.Kind, owner.Name = resource.ReplicaSet.String(), w.Name+"-"+hash
	}
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: w.Namespace, Name: w.Name + "-0", UID: types.UID(w.Kind + "/" + w.Name), Labels: w.Template.Labels,
		OwnerReferences: []metav1.OwnerReference{owner},
	}}
}
