// Package readiness tells whether a cluster's namespaces have what they ask for. Each is planned afresh, so a
// condition that the daemon has yet to update does not pass for the truth.
package readiness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// planners bounds the live reads that are in flight.
const planners = 8

// The reasons that a Namespace has beside those of the Ready condition.
const (
	// Pending means that the daemon has yet to write an object, or the condition.
	Pending = "Pending"
	// unmanaged means that the namespace asks for nothing and has nothing of hedgerow's.
	unmanaged = "Unmanaged"
	// terminating means that the namespace is being deleted.
	terminating = "Terminating"
)

// Report is one look at a cluster.
type Report struct {
	World      *rehearsal.World
	ConfigMaps inventory.ConfigMaps
	Namespaces []Namespace
	Meshes     []Mesh
	Tenants    []Tenant
	Backstop   *Backstop
}

// Namespace is a fresh plan of a namespace, with the verdict.
type Namespace struct {
	plan.Plan
	Name, Profile, Reason string
	Ready                 bool
	// Revision is the one that the daemon has it follow, by the saved state.
	Revision string
	// Conditions are hedgerow's, and are set only where they stand in for the plan.
	Conditions []corev1.NamespaceCondition
}

// LeftAlone reports whether the daemon has nothing to do with the namespace.
func (n Namespace) LeftAlone() bool { return n.Reason == unmanaged || n.Reason == terminating }

// Mesh lists who is in a mesh of the config, and who has asked to be.
type Mesh struct {
	Name, Namespace  string
	Members, Waiting []string
}

// Read reports on the namespaces that are asked for or, if none is, on all that are not left alone.
func Read(ctx context.Context, cluster *inventory.Cluster, asked []string) (*Report, error) {
	objects, err := snapshot.Load(ctx, func(ctx context.Context, read model.Read) ([]resource.Object, error) {
		objects, err := cluster.Client.List(ctx, read)
		if read.Kind.Phase() == resource.PhaseMirror && apierrors.IsForbidden(err) {
			return nil, model.ErrNotServed // The Ready condition still tells if the daemon cannot write one.
		}
		return objects, err
	})
	if err != nil {
		return nil, err
	}
	if objects.Namespace(cluster.Home) == nil {
		return nil, fmt.Errorf("namespace %s does not exist; %s", cluster.Home, inventory.InstallAdvice)
	}
	w := &rehearsal.World{Source: rehearsal.Source{Cluster: cluster}, Inventory: inventory.Inventory{Objects: objects}}
	configMaps, err := w.LoadState(ctx)
	if err != nil {
		return nil, err
	}
	names, err := rehearsal.Choose(w.NamespaceNames(), asked)
	if err != nil {
		return nil, err
	}
	namespaces, err := planAll(ctx, w, names)
	if err != nil {
		return nil, err
	}
	for i, name := range names {
		namespaces[i].Revision = configMaps.Saved.RevisionOf(name, w.TenantLabel(name))
	}
	if len(asked) == 0 {
		namespaces = slices.DeleteFunc(namespaces, Namespace.LeftAlone)
	}
	return &Report{
		World: w, ConfigMaps: configMaps, Namespaces: namespaces, Meshes: meshes(w, asked), Backstop: judgeBackstop(w),
		Tenants: tenants(w, names, len(asked) > 0),
	}, nil
}

func planAll(ctx context.Context, w *rehearsal.World, names []string) ([]Namespace, error) {
	namespaces := make([]Namespace, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(planners)
	for i, name := range names {
		group.Go(func() error {
			reader := strictReader{client: w.Cluster.Client}
			namespaces[i] = judge(w, name, plan.Answered(ctx, w.View, name, &reader))
			return reader.err
		})
	}
	return namespaces, group.Wait()
}

// strictReader remembers a failed read. The planner makes do without it, but a command must not judge on a part.
type strictReader struct {
	client *kube.Client
	err    error
}

func (r *strictReader) Read(ctx context.Context, read model.Read) model.Answer {
	answer := r.client.Read(ctx, read)
	r.err = cmp.Or(r.err, answer.Err)
	return answer
}

func judge(w *rehearsal.World, name string, fresh plan.Plan) Namespace {
	n := Namespace{Plan: fresh, Name: name, Profile: fresh.Intent.Profile, Reason: Pending}
	if n.Intent.Tenant != "" && w.State.Config != nil {
		n.Profile = n.Config.Profile(n.Intent.Tenant, n.Profile).Name
	}
	if !n.Involved {
		n.Problems = nil // The daemon reports none there either.
	}
	namespace := cmp.Or(w.Objects.Namespace(name), &corev1.Namespace{})
	ready, reported := resource.Condition(namespace, labels.ConditionReady)
	n.Problems = slices.Concat(n.Problems, refusedWrites(namespace, n.Changes))
	// Only the daemon knows what is wrong with a copy that the caller may not read.
	ofCopies := []model.Reason{model.SourceMissing, model.CopyRefused, model.NameConflict, model.WriteFailed}
	reason := model.Reason(ready.Reason)
	if n.Involved && len(w.UnreadCopies()) > 0 && slices.Contains(ofCopies, reason) &&
		!slices.ContainsFunc(n.Problems, func(p model.Problem) bool { return p.Reason == reason }) {
		n.Problems, n.Changes = append(n.Problems, model.Problem{Reason: reason, Message: ready.Message}), nil
	}

	switch failure := slices.IndexFunc(n.Problems, func(p model.Problem) bool { return !p.Warning }); {
	case namespace.DeletionTimestamp != nil:
		n.Reason = terminating
	case failure >= 0:
		n.Reason = string(n.Problems[failure].Reason)
	case len(n.Changes) > 0: // It stays pending.
	case !n.Involved && (!reported || name == w.View.Home): // The conditions at home are the backstop's.
		n.Reason = unmanaged
	case n.Involved && ready.Status == corev1.ConditionTrue:
		n.Reason, n.Ready = string(model.Reconciled), true
	}
	return n
}

// refusedWrites gives the failures that only the daemon can know of: the API server refuses a pending change.
func refusedWrites(namespace *corev1.Namespace, pending []model.Change) (problems []model.Problem) {
	ready, _ := resource.Condition(namespace, labels.ConditionReady)
	if ready.Reason == string(model.WriteFailed) && len(pending) > 0 {
		problems = append(problems, model.Problem{Reason: model.WriteFailed, Message: ready.Message})
	}
	// The condition's reason is that of its first warning; the message names those of the others.
	warning, _ := resource.Condition(namespace, labels.ConditionWarning)
	if strings.Contains(warning.Reason+warning.Message, string(model.InvalidPodSetting)) &&
		slices.ContainsFunc(pending, func(c model.Change) bool { return c.Kind == team.PodDefault }) {
		problems = append(problems, model.Problem{Reason: model.InvalidPodSetting, Message: warning.Message})
	}
	return problems
}

// meshes describes every mesh or, if some namespaces were asked for, the meshes of those.
func meshes(w *rehearsal.World, asked []string) (all []Mesh) {
	defined, namespaces := map[string]*config.Mesh{}, w.Objects.All(resource.Namespace)
	for _, cfg := range w.Configs() {
		maps.Copy(defined, cfg.Meshes)
	}
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		mesh := Mesh{Name: name, Namespace: defined[name].Namespace, Members: []string{}, Waiting: []string{}}
		for _, namespace := range namespaces {
			switch set := namespace.GetLabels(); {
			case namespace.GetDeletionTimestamp() != nil:
			case set[labels.MemberOf] == name:
				mesh.Members = append(mesh.Members, namespace.GetName())
			case set[labels.Mesh] == name:
				mesh.Waiting = append(mesh.Waiting, namespace.GetName())
			}
		}
		if len(asked) == 0 || slices.ContainsFunc(asked, mesh.concerns) {
			all = append(all, mesh)
		}
	}
	return all
}

func (m Mesh) concerns(namespace string) bool {
	return namespace == m.Namespace || slices.Contains(m.Members, namespace) || slices.Contains(m.Waiting, namespace)
}
