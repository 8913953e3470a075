// Package config decides which config, addresses and platforms are in force.
package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/cluster/platform"
	"hedgerow.dev/hedgerow/controller/internal/cluster/state"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/queue"
)

// vetoPeriod is how often a vetoed config is checked again, since the cluster may have changed.
const vetoPeriod = 30 * time.Second

// Options configures a Reconciler.
type Options struct {
	// Namespace is the daemon's own, and Resolvers are its nameservers.
	Namespace string
	Resolvers []addresses.Address
	// OnChange is called when there is a new environment, and is told whether that is the first.
	OnChange func(first bool)
	// OnSync is told how each sync ended. After a failure the leader serves nobody, or serves from an old config.
	OnSync func(error)
	// Rewrites gives veto.Proposal.Rewrites.
	Rewrites func(next *model.Environment) func(namespace string) bool
}

// Reconciler has one key.
type Reconciler struct {
	*reconciler.Shared
	Options
	queue *queue.Queue
	signs []resource.Ref
	// state is nil until it has been read.
	state *state.State
}

// New returns a reconciler with its key enqueued.
func New(shared *reconciler.Shared, options Options) *Reconciler {
	keys := queue.New("config", shared.Metrics.Workqueue())
	keys.Add(resource.ConfigName, queue.Urgent)
	return &Reconciler{Shared: shared, Options: options, queue: keys, signs: platform.SignRefs()}
}

// Run works until ctx ends, and returns when the sync in hand is done.
func (r *Reconciler) Run(ctx context.Context) {
	r.Serve(ctx, r.queue, 1, "config", func(ctx context.Context, key string) error {
		err := r.sync(ctx, key)
		r.OnSync(err)
		return err
	})
}

// Enqueue asks for a sync if an informer's event may change the state.
func (r *Reconciler) Enqueue(event store.Event) {
	ref := resource.RefTo(event.Kind, event.Objects()[0])
	// Whether a sign counts depends on its namespace's labels too.
	bears := func(sign resource.Ref) bool {
		return sign == ref || ref.Kind == resource.Namespace && sign.Namespace == ref.Name
	}
	if (state.DependsOn(event.Kind) && !event.OwnWrite || slices.ContainsFunc(r.signs, bears)) && event.Matters() {
		r.queue.Add(resource.ConfigName, queue.Urgent)
	}
}

// sync saves the next state, and only then acts on it. It reads live: a cache that lags behind the last leader would
// bring an older config back.
func (r *Reconciler) sync(ctx context.Context, key string) error {
	if r.Latest.Load() == nil {
		if err := r.Store.CatchUp(ctx); err != nil {
			return err
		}
	}
	stored, err := r.readConfigMap(ctx, resource.State)
	if err != nil {
		return err
	}
	if r.state == nil {
		if err := r.load(stored); err != nil {
			r.enforce(ctx, state.State{})
			return err
		}
	}
	// Whatever goes wrong from here on, the last accepted config is in force.
	defer func() { r.enforce(ctx, *r.state) }()

	given, err := r.readConfigMap(ctx, resource.Config)
	if err != nil {
		return err
	}
	observed, expiry := r.state.Observe(r.Store, r.Resolvers, time.Now())
	if !expiry.IsZero() {
		r.queue.AddAfter(key, queue.Bulk, time.Until(expiry))
	}
	next := r.decide(ctx, observed, given)
	if next.Veto != nil {
		r.queue.AddAfter(key, queue.Bulk, vetoPeriod)
	}
	if err := r.save(ctx, stored, next); err != nil {
		return err
	}
	before := *r.state
	r.state = &next
	r.enforce(ctx, next)
	r.Metrics.SetConfigValid(next.Error == "")
	r.announce(ctx, given, before, next)
	return nil
}

// decide gives the state after reading the config's ConfigMap. An earlier veto may no longer hold.
func (r *Reconciler) decide(ctx context.Context, present state.State, given *corev1.ConfigMap) state.State {
	pristine := func() bool { return r.Features.Pristine(nil, r.Store.All) }
	present.Veto = nil
	next := present.WithConfigMap(given, pristine)
	if next.Config == present.Config {
		return next
	}
	env := next.Environment(r.Namespace)
	mistakes, err := veto.Proposal{
		Present: plan.View{Features: r.Features, Environment: present.Environment(r.Namespace), Now: time.Now()},
		Objects: r.Store, Live: r.Store, Next: env, Text: next.Text, Rewrites: r.Rewrites(env),
	}.Check(ctx)
	if err != nil {
		r.Log.WithError(err).Warn("connections.never is judged only once the new config is in force")
	}
	if len(mistakes) == 0 {
		return next
	}
	present.Veto = &state.Veto{Revision: state.Revision(next.Text), Errors: mistakes}
	return present.WithConfigMap(given, pristine)
}

// readConfigMap returns one of the daemon's two ConfigMaps, or nil if it does not exist.
func (r *Reconciler) readConfigMap(ctx context.Context, kind resource.Kind) (*corev1.ConfigMap, error) {
	read := model.Read{Kind: kind, Namespace: r.Namespace, Name: kind.Info().Only}
	answer := r.Store.Read(ctx, read)
	if answer.Err != nil {
		return nil, fmt.Errorf("read ConfigMap %s/%s: %w", read.Namespace, read.Name, answer.Err)
	}
	found, _ := answer.First().(*corev1.ConfigMap)
	return found, nil
}

func (r *Reconciler) load(stored *corev1.ConfigMap) error {
	saved, err := state.Decode(stored)
	if errors.Is(err, state.ErrNewerFormat) {
		return fmt.Errorf("%w; run that release, or delete the ConfigMap to start from %s", err, resource.ConfigName)
	}
	if err != nil {
		r.Log.WithError(err).Warn("part of the saved state cannot be read, and will be replaced")
	}
	r.state = &saved
	return nil
}

func (r *Reconciler) save(ctx context.Context, stored *corev1.ConfigMap, next state.State) error {
	encoded := next.Encode(r.Namespace)
	change := model.Change{Verb: model.Create, Kind: resource.State, After: encoded}
	if stored != nil {
		if maps.Equal(stored.Data, encoded.Data) {
			return nil
		}
		encoded.ObjectMeta = stored.ObjectMeta
		change.Verb, change.Before = model.Update, stored
	}
	if _, err := r.Write(ctx, change); err != nil {
		return fmt.Errorf("save ConfigMap %s/%s, without which no new config is acted on: %w",
			r.Namespace, resource.StateName, err)
	}
	return nil
}

// enforce puts a state in force.
func (r *Reconciler) enforce(ctx context.Context, s state.State) {
	env := s.Environment(r.Namespace)
	r.Store.Follow(ctx, r.Features.Watches(env.Config))
	if old := r.Latest.Load(); old == nil || !plan.Compare(r.Features, old, env).None() {
		r.Latest.Store(env)
		r.OnChange(old == nil)
	}
}

func (r *Reconciler) announce(ctx context.Context, given *corev1.ConfigMap, before, after state.State) {
	if before.Text == after.Text && before.Error == after.Error {
		return
	}
	revision := state.Revision(after.Text)
	event := model.Problem{Reason: model.ConfigRejected, Warning: true}
	switch {
	case after.Error == "" && after.Text == config.BuiltinText:
		event = model.Problem{Reason: model.ConfigAccepted, Message: "no config was given, so the built-in one is in force"}
	case after.Error == "":
		event = model.Problem{Reason: model.ConfigAccepted, Message: "revision " + revision + " is in force"}
	case after.Config == nil:
		event.Message = "no config is in force, so everything stays as it is: " + after.Error
	default:
		event.Message = "revision " + revision + " stays in force: " + after.Error
	}
	r.Reporter.RecordOnConfig(ctx, r.Namespace, given, event)
}
