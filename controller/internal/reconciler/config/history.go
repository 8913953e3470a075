package config

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

// archivePeriod is how often a failed write to the archive is tried again.
const archivePeriod = 30 * time.Second

// keepHistory stores each revision whose text is at hand, reports those that are lost, and prunes the archive. It comes
// after a config is put in force, and its failure stops nothing: an edit must not wait for its own backup.
func (r *Reconciler) keepHistory(ctx context.Context, given *corev1.ConfigMap, s state.State) {
	if r.keepTexts(s); given != nil { // One that was undone as soon as it was accepted has been in no state.
		r.texts[state.GivenRevision(given)] = given.Data[config.ConfigMapKey]
	}
	var lost []string
	var errs []error
	for _, entry := range s.History {
		revision, name := entry.Revision, state.Revisions.Name(entry.Revision)
		_, wasSound := r.archive.sound[name]
		if r.archive.has(state.Revisions, revision) {
			continue
		}
		text, ok := r.texts[revision]
		if !ok {
			if r.confirmLost(ctx, given, revision) {
				lost = append(lost, revision)
			}
			continue
		}
		if err := r.archive.put(ctx, state.Revisions, text); err != nil {
			lost, errs = append(lost, revision), append(errs, err)
		} else if r.archive.has(state.Revisions, revision) && wasSound {
			r.announce(ctx, given, model.Warning(model.DriftRepaired,
				"ConfigMap %s had been %v, and hedgerow has created it again", name, state.ErrLost))
		}
	}
	r.lost = lost
	maps.DeleteFunc(r.texts, func(revision, _ string) bool { return !slices.Contains(lost, revision) })
	if err := errors.Join(append(errs, r.archive.prune(ctx, s))...); err != nil && ctx.Err() == nil {
		r.Log.Warn("the history of the config is not up to date, and will be tried again: " + kube.Explain(err))
		r.queue.AddAfter(resource.ConfigName, queue.Bulk, archivePeriod)
	}
}

// keepTexts holds a state's configs in memory until keepHistory has seen them in the archive.
func (r *Reconciler) keepTexts(s state.State) {
	if r.texts[s.Revision] = s.Text; s.Rollout != nil {
		r.texts[s.Rollout.Revision] = s.Rollout.Text
	}
}

// confirmLost reports whether a revision that the cache lacks is lost, and tells of that once.
func (r *Reconciler) confirmLost(ctx context.Context, given *corev1.ConfigMap, revision string) bool {
	if slices.Contains(r.lost, revision) {
		return true
	}
	_, err := r.archive.text(ctx, state.Revisions, revision)
	if errors.Is(err, state.ErrLost) {
		r.announce(ctx, given, model.Warning(model.RevisionLost,
			"%v, so no undo can go back to revision %s; only an edit that restores its text can", err, revision))
	}
	return errors.Is(err, state.ErrLost)
}
