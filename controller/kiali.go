package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/queue"
)

// kialiPause is the least time between two writes to a Kiali object, each of which makes its operator restart it. It
// doubles, up to longestKialiPause, while writes fail.
const (
	kialiPause        = 5 * time.Second
	longestKialiPause = 40 * time.Second
)

// kialiRests holds the pause after the last write to each Kiali object, by namespace/name. It is the mesh worker's own.
type kialiRests map[string]respite

// respite is the pause after a write.
type respite struct {
	until  time.Time
	length time.Duration
}

// rest starts the pause after a write, and returns its length.
func (k kialiRests) rest(key string, failed bool) time.Duration {
	length := kialiPause
	if failed {
		length = min(max(2*k[key].length, kialiPause), longestKialiPause)
	}
	k[key] = respite{until: time.Now().Add(length), length: length}
	return length
}

// wakeKiali turns an event into the keys of the Kiali objects that it concerns.
func (t *term) wakeKiali(event store.Event) {
	env := t.env.Load()
	switch {
	case env == nil || env.Config == nil:
	case event.Kind == model.Kiali && event.Matters():
		kiali := event.Objects()[0]
		// Its namespace may warn of it, and is not noted as a reader of what stands in it.
		t.namespaces.Add(kiali.GetNamespace(), queue.Bulk)
		if !event.Echo {
			t.meshes.Add(model.SourceOf(kiali), queue.Bulk)
		}
	case event.Kind == model.Namespace && paused(event.Old) && !paused(event.New):
		t.wakeEveryKiali()
	case event.Kind == model.Namespace && shownIn(event.Old) != shownIn(event.New):
		for _, name := range []string{shownIn(event.Old), shownIn(event.New)} {
			if m := env.Config.Meshes[name]; m != nil && m.Kiali.Name != "" {
				t.meshes.Add(m.Kiali.Namespace+"/"+m.Kiali.Name, queue.Bulk)
			}
		}
	}
}

// shownIn gives the mesh whose Kiali shows a namespace, which may be nil.
func shownIn(namespace model.Object) string {
	if namespace == nil || namespace.GetDeletionTimestamp() != nil {
		return ""
	}
	return namespace.GetLabels()[labels.MemberOf]
}

func paused(namespace model.Object) bool {
	return namespace != nil && labels.Parse(nil, namespace.GetAnnotations()).Paused
}

func (t *term) wakeEveryKiali() {
	for _, kiali := range t.store.All(model.Kiali) {
		t.meshes.Add(model.SourceOf(kiali), queue.Bulk)
	}
}

// syncKiali tells one Kiali object the members of the meshes that name it. Its failure blocks no member.
func (t *term) syncKiali(ctx context.Context, key string) error {
	env := t.env.Load()
	if env == nil || env.Config == nil {
		return nil
	}
	if wait := time.Until(t.kialis[key].until); wait > 0 {
		t.meshes.AddAfter(key, queue.Bulk, wait)
		return nil
	}
	ref := model.Ref{Kind: model.Kiali}
	ref.Namespace, ref.Name, _ = strings.Cut(key, "/")
	kiali, meshes := t.store.Get(ref), mesh.Shown(env.Config, ref)
	if kiali == nil {
		delete(t.kialis, key)
		t.refer(key, nil)
		return nil
	}
	if paused(t.store.Get(model.Ref{Kind: model.Namespace, Name: ref.Namespace})) {
		return nil
	}

	change, err := mesh.TellKiali(kiali, meshes, t.store.All(model.Namespace))
	if change != nil {
		_, err = t.writer.Write(ctx, *change)
		// The queue's own backoff would be reset by each sync that falls into the pause.
		if pause := t.kialis.rest(key, err != nil && !kube.Stale(err)); err != nil {
			t.meshes.AddAfter(key, queue.Bulk, pause)
		}
	}
	if kube.Stale(err) || ctx.Err() != nil {
		return nil
	}
	if err == nil {
		t.refer(key, nil)
		return nil
	}
	t.reportKiali(ctx, kiali, meshes, err)
	return nil
}

// reportKiali shows a failure on the Kiali object, and on the control-plane namespaces of its meshes.
func (t *term) reportKiali(ctx context.Context, kiali model.Object, meshes map[string]*config.Mesh, err error) {
	key := model.SourceOf(kiali)
	problem := model.Problem{
		Feature: labels.FeatureMesh, Reason: model.KialiFailed, Warning: true,
		Message: fmt.Sprintf("Kiali %s was not told the members: %s", key, kube.Explain(err)),
	}
	var referrals []report.Referral
	for _, name := range slices.Sorted(maps.Keys(meshes)) {
		referrals = append(referrals, report.Referral{Problem: problem, Namespace: meshes[name].Namespace, About: key})
	}
	if t.refer(key, referrals) {
		t.events.emit(ctx, model.Kiali, kiali, report.Note{Reason: problem.Reason, Message: problem.Message, Warning: true})
	}
}
