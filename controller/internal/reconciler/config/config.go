// Package config decides which config, addresses and platforms are in force, and takes a new config through its stages.
package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/brake"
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
	// Standing says how a namespace's last sync went.
	Standing func(namespace string) brake.Standing
}

// Reconciler has one key.
type Reconciler struct {
	*reconciler.Shared
	Options
	queue *queue.Queue
	signs []resource.Ref
	// state is nil until it has been read.
	state *state.State
	// unsure means that the last write of the state failed, and so may have been stored all the same.
	unsure bool
	// told is the state that Events were last recorded for.
	told    state.State
	archive archive
	// lost are the revisions of the history that are not in the archive.
	lost []string
	// texts holds, by revision, the configs that may have yet to be archived.
	texts map[string]string
	// failingSince is when the present stage's checks began to fail, or zero.
	failingSince time.Time
}

// New returns a reconciler with its key enqueued.
func New(shared *reconciler.Shared, options Options) *Reconciler {
	keys := queue.New("config", shared.Metrics.Workqueue())
	keys.Add(resource.ConfigName, queue.Urgent)
	return &Reconciler{
		Shared: shared, Options: options, queue: keys, signs: platform.SignRefs(), texts: map[string]string{},
		archive: archive{Writer: shared.Writer, home: options.Namespace, sound: map[string]string{}},
	}
}

// Run works until ctx ends, and returns when the sync in hand is done.
func (r *Reconciler) Run(ctx context.Context) {
	r.Serve(ctx, r.queue, 1, "config", func(ctx context.Context, key string) error {
		err := r.sync(ctx, key)
		if !apierrors.IsConflict(err) { // A command's request may come between the read and the write.
			r.OnSync(err)
		}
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
	observed := state.DependsOn(event.Kind) && !event.OwnWrite || slices.ContainsFunc(r.signs, bears)
	// The state records which copies could be listed.
	if observed && event.Matters() || r.Store.Discovers(ref) {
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
	// Whatever goes wrong from here on, what was last saved is in force.
	defer func() {
		if r.state != nil {
			r.enforce(ctx, *r.state)
		}
	}()
	given, err := r.readConfigMap(ctx, resource.Config)
	if r.state == nil {
		err = cmp.Or(r.load(ctx, stored, given, err), err)
	} else if r.unsure && err == nil {
		err = r.reload(ctx, stored, given)
	}
	if err != nil {
		return err
	}
	observed, expiry := r.state.Observe(r.Store, r.Resolvers, time.Now())
	if !expiry.IsZero() {
		r.queue.AddAfter(key, queue.Bulk, time.Until(expiry))
	}
	next, request, err := r.answer(ctx, r.decide(ctx, observed, given), stored, given)
	if err != nil {
		return err
	}
	if next = r.steer(ctx, next); next.Veto != nil {
		r.queue.AddAfter(key, queue.Bulk, vetoPeriod)
	}
	next = r.recordCopies(next)
	if err := r.save(ctx, stored, next, request); err != nil {
		return err
	}
	r.state = &next
	r.enforce(ctx, next)
	r.keepHistory(ctx, given, next)
	r.report(ctx, given, r.told, next)
	r.told = next
	return nil
}

// decide gives the state after reading the config's ConfigMap. An earlier veto may no longer hold.
func (r *Reconciler) decide(ctx context.Context, present state.State, given *corev1.ConfigMap) state.State {
	pristine := func() bool { return r.Features.Pristine(nil, r.Store.All) }
	present.Veto = nil
	next := present.WithConfigMap(given, pristine, time.Now())
	text, cfg := next.Newest()
	if _, known := present.Newest(); cfg == known || cfg == present.Config {
		return next
	}
	mistakes, err := r.proposal(present, next.With(cfg).Environment(r.Namespace)).Check(ctx, text)
	if err != nil {
		r.Log.WithError(err).Warn("connections.never is judged only once the new config is in force")
	}
	if len(cfg.Copies) > 0 {
		clusterScoped := func(c resource.Copies) bool { return r.Store.ClusterScoped(ctx, c) }
		mistakes = append(mistakes, config.ClusterScoped([]byte(text), clusterScoped)...)
	}
	if len(mistakes) == 0 {
		return next
	}
	present.Veto = &state.Veto{Revision: state.Revision(text), Errors: mistakes}
	return present.WithConfigMap(given, pristine, time.Now())
}

func (r *Reconciler) proposal(present state.State, next *model.Environment) veto.Proposal {
	return veto.Proposal{
		Present: plan.View{Features: r.Features, Environment: present.Environment(r.Namespace), Now: time.Now()},
		Objects: r.Store, Live: r.Store, Next: next, Rewrites: r.Rewrites(next),
	}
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

// load reads the saved state. unread is why given could not be read, if so. Without that or the live archive, a
// candidate may only seem to be lost.
func (r *Reconciler) load(ctx context.Context, stored, given *corev1.ConfigMap, unread error) error {
	archived, err := r.archive.live(ctx)
	if err != nil {
		archived, unread = r.archive.cached(), err
	}
	saved, err := state.Decode(stored, given, archived)
	switch {
	case errors.Is(err, state.ErrNewerFormat):
		r.enforce(ctx, state.State{})
		return fmt.Errorf("%w; run that release, or delete the ConfigMap to start from %s", err, resource.ConfigName)
	case errors.Is(err, state.ErrLost) && unread != nil:
		return unread
	case errors.Is(err, state.ErrLost):
		r.announce(ctx, given, model.Warning(model.RevisionLost, "%v; every namespace follows revision %s",
			err, saved.Revision))
	case err != nil:
		r.Log.WithError(err).Warn("part of the saved state cannot be read, and will be replaced")
	}
	r.state, r.told = &saved, saved
	// The first release kept no archive, and the next save may replace the only copy of its config.
	r.keepHistory(ctx, given, saved)
	return nil
}

// reload takes up a write whose answer was lost. Saving over it would take back a stage, or an undo that its sender has
// been told is done.
func (r *Reconciler) reload(ctx context.Context, stored, given *corev1.ConfigMap) error {
	if stored == nil || maps.Equal(stored.Data, r.state.Encode(r.Namespace).Data) {
		return nil
	}
	archived, err := r.archive.live(ctx)
	if err != nil {
		return err
	}
	// One that cannot be read whole is not this leader's.
	if saved, err := state.Decode(stored, given, archived); err == nil {
		r.state, r.unsure = &saved, false
		r.enforce(ctx, saved) // Or its stage would be judged by how the namespaces fare without it.
	}
	return nil
}

// save stores a state and, unless it is nil, the answer to a request.
func (r *Reconciler) save(
	ctx context.Context, stored *corev1.ConfigMap, next state.State, answer *state.Request,
) error {
	if text, cfg := next.Newest(); next.Rollout != nil && (r.state.Rollout == nil || r.state.Rollout.Config != cfg) {
		// The state only names a candidate, so its text goes first. After a failure keepHistory tries again, and tells.
		_ = r.archive.put(ctx, state.Revisions, text)
	}
	encoded := next.Encode(r.Namespace)
	change := model.Change{Verb: model.Create, Kind: resource.State, After: encoded}
	if stored != nil {
		if maps.Equal(stored.Data, encoded.Data) && answer == nil {
			return nil
		}
		encoded.ObjectMeta = *stored.ObjectMeta.DeepCopy()
		change.Verb, change.Before = model.Update, stored
	}
	if answer != nil {
		answer.SetOn(encoded)
	}
	_, err := r.Write(ctx, change)
	if r.unsure = err != nil; r.unsure {
		return fmt.Errorf("save ConfigMap %s/%s, without which no new config is acted on: %w",
			r.Namespace, resource.StateName, err)
	}
	return nil
}

// enforce puts a state in force.
func (r *Reconciler) enforce(ctx context.Context, s state.State) {
	r.keepTexts(s)
	env := s.Environment(r.Namespace)
	r.Store.Follow(ctx, r.Features.WatchesIn(env))
	if old := r.Latest.Load(); old == nil || !old.Equal(env) {
		r.Latest.Store(env)
		r.OnChange(old == nil)
	}
}
