package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/spell"
)

const (
	// planners bounds the live reads that are in flight.
	planners = 8

	// The pause between two looks at a cluster grows from the first to the second.
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Status says who has what, and what is wrong.
type Status struct {
	// Converged means that the config is accepted, the daemon has no problem, and all Namespaces are converged.
	Converged  bool              `json:"converged"`
	Config     ConfigStatus      `json:"config"`
	Daemon     DaemonStatus      `json:"daemon"`
	Platform   PlatformStatus    `json:"platform"`
	Namespaces []NamespaceStatus `json:"namespaces"`
	Meshes     []MeshStatus      `json:"meshes"`
}

// Status reports on the named namespaces or, if none is named, on all that hedgerow has to do with. Each is planned
// afresh, so a condition that the daemon has yet to update does not pass for the truth.
func (c *Cluster) Status(ctx context.Context, namespaces ...string) (*Status, error) {
	objects, err := snapshot.Load(ctx, statusLister{c.client})
	if err != nil {
		return nil, explainedError{err}
	}
	if namespaceIn(objects, c.home) == nil {
		return nil, c.notInstalled("does not exist")
	}
	configs, err := c.readConfigs(objects)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	inForce, platform := observe(configs.next, objects, now)
	view := model.View{Environment: inForce.Environment(c.home), Cluster: objects, Now: now, Memo: &model.Memo{}}
	if err := objects.Fetch(ctx, c.client, view.Named()); err != nil {
		return nil, explainedError{err}
	}

	names, err := choose(namespaceNames(objects, view.Config), namespaces)
	if err != nil {
		return nil, err
	}
	status := &Status{Config: configs.status(), Platform: platform}
	if status.Namespaces, err = c.namespaceStatuses(ctx, view, names); err != nil {
		return nil, err
	}
	if len(namespaces) == 0 {
		status.Namespaces = slices.DeleteFunc(status.Namespaces, NamespaceStatus.leftAlone)
	}
	status.Meshes = meshStatuses(view.Config, objects.All(model.Namespace), namespaces)
	if status.Daemon, err = c.daemonStatus(ctx); err != nil {
		return nil, err
	}
	status.Converged = status.Config.State == ConfigAccepted && status.Daemon.Problem == nil &&
		!slices.ContainsFunc(status.Namespaces, func(n NamespaceStatus) bool { return !n.Converged })
	return status, nil
}

// Wait calls Status until it is converged or the time is up, and returns the last one. progress is told of each that
// is not converged.
func (c *Cluster) Wait(
	ctx context.Context, timeout time.Duration, progress func(*Status), namespaces ...string,
) (*Status, error) {
	// The deadline ends a pause and never a look, so that there is always a whole answer.
	deadline := time.Now().Add(timeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		started := time.Now()
		status, err := c.Status(ctx, namespaces...)
		if err != nil || status.Converged || time.Now().After(deadline) {
			return status, err
		}
		progress(status)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		// A look lists the whole cluster. Resting at least as long leaves a busy API server to the daemon.
		case <-time.After(min(max(pause, time.Since(started)), time.Until(deadline))):
		}
	}
}

func (c *Cluster) namespaceStatuses(ctx context.Context, view model.View, names []string) ([]NamespaceStatus, error) {
	statuses := make([]NamespaceStatus, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(planners)
	for i, name := range names {
		group.Go(func() error {
			reader := strictReader{client: c.client}
			statuses[i] = namespaceStatus(view, name, plan.Answered(ctx, view, name, &reader))
			return reader.err
		})
	}
	return statuses, group.Wait()
}

// strictReader remembers a failed read. The planner makes do without it, but a command must not judge on a part.
type strictReader struct {
	client *kube.Client
	err    error
}

func (r *strictReader) Read(ctx context.Context, read model.Read) model.Answer {
	answer := r.client.Read(ctx, read)
	if answer.Err != nil && r.err == nil {
		r.err = explainedError{answer.Err}
	}
	return answer
}

func namespaceIn(cluster model.Cluster, name string) *corev1.Namespace {
	namespace, _ := cluster.Get(model.Ref{Kind: model.Namespace, Name: name}).(*corev1.Namespace)
	return namespace
}

// namespaceNames lists the namespaces that exist, and those that the config has the daemon create. cfg may be nil.
func namespaceNames(objects *snapshot.Snapshot, cfg *config.Config) []string {
	var names []string
	for _, namespace := range objects.All(model.Namespace) {
		names = append(names, namespace.GetName())
	}
	if cfg != nil {
		names = slices.AppendSeq(names, maps.Keys(cfg.Listed))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// choose narrows the sorted names to those that were asked for, if any were.
func choose(names, asked []string) ([]string, error) {
	if len(asked) == 0 {
		return names, nil
	}
	for _, name := range asked {
		if _, found := slices.BinarySearch(names, name); !found {
			return nil, noSuchNamespace(name, names)
		}
	}
	return sortedSet(asked), nil
}

func noSuchNamespace(name string, known []string) error {
	return fmt.Errorf("namespace %q does not exist%s; kubectl get namespaces lists those that do",
		name, spell.Hint(name, known))
}
