package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
)

// A purge looks again while it waits for someone else: a finalizer, or OpenShift's SDN controller.
const (
	passPause = time.Second
	maxPasses = 20
)

// pass is one look at the cluster. It is a plan.Server whose writes show in that look.
type pass struct {
	*uninstaller
	objects *snapshot.Snapshot
	// again means that another pass may get further.
	again bool
}

// Read is live, but for what a dry run has only pretended to change.
func (p *pass) Read(ctx context.Context, read model.Read) model.Answer {
	if p.DryRun && read.Kind.Info().Watch != resource.Never {
		return p.objects.Read(ctx, read)
	}
	return p.Client.Read(ctx, read)
}

func (p *pass) Write(ctx context.Context, change model.Change) (stored resource.Object, err error) {
	if stored = change.After; !p.DryRun {
		if stored, err = p.Client.Write(ctx, change); err != nil {
			p.again = p.again || kube.Stale(err)
			return nil, err
		}
	}
	ref := change.Ref()
	if p.objects.Remove(ref); !change.Removes() {
		p.objects.Put(change.Kind, stored)
	}
	p.again = p.again || change.Verb == model.Delete && len(change.Before.GetFinalizers()) > 0
	p.record(change.Verb, ref.Kind.String(), ref.Namespace, ref.Name)
	return stored, nil
}

// purge has the daemon's own planner opt every namespace out, so that all goes in the same order and by the same rules.
func (u *uninstaller) purge(ctx context.Context) error {
	passes := 0
	return wait.PollUntilContextCancel(ctx, passPause, true, func(ctx context.Context) (done bool, err error) {
		p := &pass{uninstaller: u}
		if p.objects, err = snapshot.Load(ctx, u.Client.List); err != nil {
			return false, err
		}
		passes, u.Left = passes+1, nil
		env := u.environment(p.objects)
		if err := p.listCopies(ctx, env); err != nil {
			return false, err
		}
		for _, namespace := range p.objects.All(resource.Namespace) {
			p.purgeNamespace(ctx, env, namespace.GetName())
		}
		for _, kiali := range p.objects.All(mesh.Kiali) {
			p.restoreKiali(ctx, kiali)
		}
		return !p.again || u.DryRun || passes == maxPasses, ctx.Err()
	})
}

// environment has each namespace's revision, for the excluded namespaces and for the exceptions of a fence that stays.
func (u *uninstaller) environment(objects *snapshot.Snapshot) *model.Environment {
	// A state that cannot be read must not keep hedgerow in the cluster.
	saved, _ := inventory.SavedState(objects)
	if saved.Config == nil {
		saved = state.State{Config: config.Builtin(), Copied: saved.Copied}
	}
	env := saved.Environment(u.Namespace)
	for _, revision := range env.Revisions() {
		revision.Topology, revision.Retiring = model.Topology{Platform: revision.Platform}, true
		revision.Config.Listed = nil // These would be labelled, or even created.
	}
	return env
}

// listCopies adds the copies that the config names, or has named.
func (p *pass) listCopies(ctx context.Context, env *model.Environment) error {
	for _, kind := range copiedKinds(env) {
		objects, err := p.Client.List(ctx, model.Read{Kind: kind})
		switch {
		case apierrors.IsForbidden(err):
			p.leave(p.Namespace, model.CopiesHeld, fmt.Sprintf("you may not list %s, so its copies stay; have someone who "+
				"may list and delete them run the uninstall again", copiesOf(kind)))
		case err != nil && !errors.Is(err, model.ErrNotServed):
			return err
		}
		for _, obj := range objects {
			p.objects.Put(kind, obj)
		}
	}
	return nil
}

func copiedKinds(env *model.Environment) (kinds []resource.Kind) {
	for _, ref := range all.Features.WatchesIn(env) {
		if ref.Kind.Phase() == resource.PhaseCopy && !slices.Contains(kinds, ref.Kind) {
			kinds = append(kinds, ref.Kind)
		}
	}
	return kinds
}

func copiesOf(kind resource.Kind) string {
	return resource.Ref{Kind: kind, Name: kind.Info().Only}.String()
}

func (p *pass) purgeNamespace(ctx context.Context, env *model.Environment, name string) {
	view := plan.View{Features: all.Features, Environment: env, Cluster: p.objects, Now: time.Now()}
	outcome := plan.Converge(ctx, view, name, p)
	if outcome.Namespace == nil {
		return
	}
	finalizing := !outcome.Halted && slices.ContainsFunc(outcome.Owned, func(o resource.Item) bool {
		return o.Object.GetDeletionTimestamp() != nil
	})
	p.again = p.again || outcome.Pending || finalizing
	stays := len(outcome.Owned) > 0 || outcome.Namespace.Annotations[labels.Applied] != "" || len(outcome.Failed) > 0
	for _, problem := range status.Problems(outcome) {
		if !problem.Warning && (stays || !outcome.Halted) {
			p.leave(name, problem.Reason, problem.Message)
		}
	}
	if (outcome.Pending || finalizing) && !p.DryRun {
		p.leave(name, model.WriteFailed, "another controller has yet to finish its part; wait, and run the uninstall again")
	}

	// With no daemon, a condition would go on saying what was true once.
	if status.Differ(outcome.Namespace, nil) {
		p.write(ctx, name, model.Change{
			Verb: model.Report, Kind: resource.Namespace, Before: outcome.Namespace,
			After: &corev1.Namespace{ObjectMeta: outcome.Namespace.ObjectMeta},
		})
	}
}

func (p *pass) restoreKiali(ctx context.Context, kiali resource.Object) {
	change, err := mesh.TellKiali(kiali, nil, nil)
	if err != nil {
		p.leave(kiali.GetNamespace(), model.KialiFailed, fmt.Sprintf("Kiali %s: %v", kiali.GetName(), err))
	} else if change != nil {
		p.write(ctx, kiali.GetNamespace(), *change)
	}
}

func (p *pass) write(ctx context.Context, namespace string, change model.Change) {
	if _, err := p.Write(ctx, change); err != nil {
		p.leave(namespace, model.WriteFailed, fmt.Sprintf("cannot %s: %s", change, kube.Explain(err)))
	}
}
