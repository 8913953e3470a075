// Package kiali tells each Kiali object the members of the meshes that name it.
package kiali

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

// shortestPause is the least time between two writes to a Kiali object, each of which makes its operator restart it.
// It doubles, up to longestPause, while writes fail.
const (
	shortestPause = 5 * time.Second
	longestPause  = 40 * time.Second
)

// Reconciler has a Kiali object's namespace/name as its key, since meshes may share one.
type Reconciler struct {
	*reconciler.Shared
	queue *queue.Queue
	// pauses is by key. Only the one worker uses it.
	pauses map[string]pause
}

// pause is the time after a write in which there is no other.
type pause struct {
	until  time.Time
	length time.Duration
}

// New returns a reconciler with nothing enqueued.
func New(shared *reconciler.Shared) *Reconciler {
	return &Reconciler{Shared: shared, queue: queue.New("meshes", shared.Metrics.Workqueue()), pauses: map[string]pause{}}
}

// Run works until ctx ends, and returns when the sync in hand is done.
func (r *Reconciler) Run(ctx context.Context) { r.Serve(ctx, r.queue, 1, "kiali", r.sync) }

// startPause starts the pause after a write, and returns its length.
func (r *Reconciler) startPause(key string, failed bool) time.Duration {
	length := shortestPause
	if failed {
		length = min(max(2*r.pauses[key].length, shortestPause), longestPause)
	}
	r.pauses[key] = pause{until: time.Now().Add(length), length: length}
	return length
}

// Enqueue turns an event into the keys of the Kiali objects that it concerns.
func (r *Reconciler) Enqueue(event store.Event) {
	env := r.Latest.Load()
	switch {
	case env == nil || env.Config == nil:
	case event.Kind == mesh.Kiali && !event.OwnWrite && event.Matters():
		r.queue.Add(resource.Key(event.Objects()[0]), queue.Bulk)
	case event.Kind == resource.Namespace && paused(event.Old) && !paused(event.New):
		r.EnqueueAll()
	case event.Kind == resource.Namespace && shownIn(event.Old) != shownIn(event.New):
		for _, name := range []string{shownIn(event.Old), shownIn(event.New)} {
			if m := env.Config.Meshes[name]; m != nil && m.Kiali.Name != "" {
				r.queue.Add(m.Kiali.Namespace+"/"+m.Kiali.Name, queue.Bulk)
			}
		}
	}
}

// shownIn gives the mesh whose Kiali shows a namespace, which may be nil.
func shownIn(namespace resource.Object) string {
	if namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return ""
	}
	return namespace.GetLabels()[labels.MemberOf]
}

func paused(namespace resource.Object) bool {
	return namespace != nil && labels.Parse(nil, namespace.GetAnnotations()).Paused
}

// EnqueueAll enqueues every Kiali object.
func (r *Reconciler) EnqueueAll() {
	for _, kiali := range r.Store.All(mesh.Kiali) {
		r.queue.Add(resource.Key(kiali), queue.Bulk)
	}
}

// sync writes one Kiali object. Its failure blocks no member.
func (r *Reconciler) sync(ctx context.Context, key string) error {
	ref := resource.Ref{Kind: mesh.Kiali}
	ref.Namespace, ref.Name, _ = strings.Cut(key, "/")
	env := r.Latest.Load()
	if env == nil || env.Config == nil {
		return nil
	}
	if wait := time.Until(r.pauses[key].until); wait > 0 {
		r.queue.AddAfter(key, queue.Bulk, wait)
		return nil
	}
	kiali, meshes := r.Store.Get(ref), env.Reader().MeshesShownBy(key)
	if kiali == nil {
		delete(r.pauses, key)
		r.Reporter.Warn(key, nil)
		return nil
	}
	if paused(r.Store.Get(resource.Ref{Kind: resource.Namespace, Name: ref.Namespace})) {
		return nil
	}

	change, err := mesh.TellKiali(kiali, meshes, r.Store.All(resource.Namespace))
	if change != nil {
		_, err = r.Write(ctx, *change)
		// The queue's own backoff would be reset by each sync that falls into the pause.
		if pause := r.startPause(key, err != nil && !kube.Stale(err)); err != nil {
			r.queue.AddAfter(key, queue.Bulk, pause)
		}
	}
	switch {
	case kube.Stale(err) || ctx.Err() != nil:
	case err == nil:
		r.Reporter.Warn(key, nil)
	default:
		r.report(ctx, kiali, meshes, err)
	}
	return nil
}

// report shows a failure on the Kiali object, and on the control-plane namespaces of its meshes.
func (r *Reconciler) report(ctx context.Context, kiali resource.Object, meshes map[string]*config.Mesh, err error) {
	key := resource.Key(kiali)
	problem := model.Problem{
		Feature: labels.FeatureMesh, Reason: model.KialiFailed, Warning: true,
		Message: fmt.Sprintf("the list of members could not be written to Kiali %s: %s", key, kube.Explain(err)),
	}
	var warnings []status.Warning
	for _, name := range slices.Sorted(maps.Keys(meshes)) {
		warnings = append(warnings, status.Warning{Problem: problem, Namespace: meshes[name].Namespace, About: key})
	}
	if r.Reporter.Warn(key, warnings) {
		r.Reporter.Record(ctx, mesh.Kiali, kiali, problem)
	}
}
