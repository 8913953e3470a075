package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/report"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/queue"
)

// syncConfig decides which config, addresses and platforms are in force, saves that, and only then acts on it. It
// reads live: a cache that lags behind the last leader would bring an older config back.
func (t *term) syncConfig(ctx context.Context, key string) error {
	if t.env.Load() == nil {
		if err := t.store.CatchUp(ctx); err != nil {
			return err
		}
	}
	stored, err := t.readConfigMap(ctx, model.State)
	if err != nil {
		return err
	}
	if t.state == nil {
		if err := t.load(stored); err != nil {
			t.enforce(ctx, state.State{})
			return err
		}
	}
	// Whatever goes wrong from here on, the last accepted config is in force.
	defer func() { t.enforce(ctx, *t.state) }()

	given, err := t.readConfigMap(ctx, model.Config)
	if err != nil {
		return err
	}
	next, expiry := t.state.Consider(given, t.pristine).Observe(t.store, t.resolvers, time.Now())
	if !expiry.IsZero() {
		t.configs.AddAfter(key, queue.Bulk, time.Until(expiry))
	}
	if err := t.save(ctx, stored, next); err != nil {
		return err
	}
	before := *t.state
	t.state = &next
	t.enforce(ctx, next)
	t.metrics.SetConfigValid(next.Error == "")
	t.announce(ctx, given, before, next)
	return nil
}

// readConfigMap returns one of the daemon's two ConfigMaps, or nil if it does not exist.
func (t *term) readConfigMap(ctx context.Context, kind model.Kind) (*corev1.ConfigMap, error) {
	read := model.Read{Kind: kind, Namespace: t.Namespace, Name: kind.Info().Only}
	answer := t.client.Read(ctx, read)
	if answer.Err != nil {
		return nil, fmt.Errorf("read ConfigMap %s/%s: %w", read.Namespace, read.Name, answer.Err)
	}
	found, _ := answer.First().(*corev1.ConfigMap)
	return found, nil
}

func (t *term) load(stored *corev1.ConfigMap) error {
	saved, err := state.Decode(stored)
	if errors.Is(err, state.ErrNewerFormat) {
		return fmt.Errorf("%w; run that release, or delete the ConfigMap to start from %s", err, model.ConfigName)
	}
	if err != nil {
		t.Log.WithError(err).Warn("part of the saved state cannot be read, and will be replaced")
	}
	t.state = &saved
	return nil
}

// pristine reports whether the cluster holds nothing of hedgerow's.
func (t *term) pristine() bool {
	return !slices.ContainsFunc(model.Kinds(), func(kind model.Kind) bool {
		return kind.Info().Ownership != model.NotOwned && slices.ContainsFunc(t.store.All(kind), model.Labelled)
	})
}

func (t *term) save(ctx context.Context, stored *corev1.ConfigMap, next state.State) error {
	encoded := next.Encode(t.Namespace)
	change := model.Change{Verb: model.Create, Kind: model.State, After: encoded}
	if stored != nil {
		if maps.Equal(stored.Data, encoded.Data) {
			return nil
		}
		encoded.ObjectMeta = stored.ObjectMeta
		change.Verb, change.Before = model.Update, stored
	}
	if _, err := t.writer.Write(ctx, change); err != nil {
		return fmt.Errorf("save ConfigMap %s/%s, without which no new config is acted on: %w",
			t.Namespace, model.StateName, err)
	}
	return nil
}

// enforce puts a state in force, and wakes the namespaces that it concerns.
func (t *term) enforce(ctx context.Context, s state.State) {
	env := s.Environment(t.Namespace)
	t.store.Follow(ctx, env.Named())
	if old := t.env.Swap(env); old == nil {
		t.wakeAll()
	} else {
		t.wakeAffected(old, env)
	}
}

func (t *term) announce(ctx context.Context, given *corev1.ConfigMap, before, after state.State) {
	if before.Text == after.Text && before.Error == after.Error {
		return
	}
	about := &metav1.ObjectMeta{Namespace: t.Namespace, Name: model.ConfigName}
	if given != nil {
		about = &given.ObjectMeta
	}
	revision := state.Revision(after.Text)
	note := report.Note{Reason: model.ConfigRejected, Warning: true}
	switch {
	case after.Error == "" && after.Text == config.BuiltinText:
		note = report.Note{Reason: model.ConfigAccepted, Message: "no config was given, so the built-in one is in force"}
	case after.Error == "":
		note = report.Note{Reason: model.ConfigAccepted, Message: "revision " + revision + " is in force"}
	case after.Config == nil:
		note.Message = "no config is in force, so everything stays as it is: " + after.Error
	default:
		note.Message = "revision " + revision + " stays in force: " + after.Error
	}
	t.events.emit(ctx, model.Config, about, note)
}
