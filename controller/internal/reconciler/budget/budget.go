// Package budget keeps each tenant's ledger: which of its namespaces are served, and what each has of its budget. The
// namespace reconciler then writes the quotas.
package budget

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/reconciler"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/queue"
)

const (
	workers = 4
	// gather is how long a tenant's news is collected before it is acted on. Each pod changes a quota.
	gather = 25 * time.Millisecond
	// writePause and joinPause follow a write of a ledger, the latter one that has entered a namespace.
	writePause, joinPause = 100 * time.Millisecond, time.Second
	// restFactor is how many times as long as its plan took a busy tenant then waits.
	restFactor = 10
	// restlessPeriod is how often a tenant is planned while it has an activity. It is also the shortest wait for a Due.
	restlessPeriod = 500 * time.Millisecond
	// maxUrgent is how many of a tenant's namespaces one plan puts in line with other tenants' walls. One forged Event
	// can move the room of all of them.
	maxUrgent = 32
)

// Reconciler has a tenant's name as its key.
type Reconciler struct {
	*reconciler.Shared
	// queue has the tenants, and namespaces is the namespace reconciler's.
	queue, namespaces *queue.Queue

	mu      sync.Mutex
	tenants map[string]*tenant
	// joined is when a ledger last gained a namespace.
	joined time.Time
}

// tenant is what is remembered of one that is not at rest.
type tenant struct {
	activities  map[string]budget.Activity
	pausedUntil time.Time
}

// New returns a reconciler with nothing enqueued.
func New(shared *reconciler.Shared, namespaces *queue.Queue) *Reconciler {
	return &Reconciler{
		Shared: shared, queue: queue.New("budgets", shared.Metrics.Workqueue()), namespaces: namespaces,
		tenants: map[string]*tenant{},
	}
}

// Run works until ctx ends, and returns when the tenants in hand are done.
func (r *Reconciler) Run(ctx context.Context) {
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() { r.listen(ctx) })
	r.Serve(ctx, r.queue, workers, "tenant", r.sync)
}

// Enqueue turns an informer's event into the keys of the tenants that it concerns.
func (r *Reconciler) Enqueue(event store.Event) {
	switch event.Kind {
	case resource.ResourceQuota:
		next, _ := event.New.(*corev1.ResourceQuota)
		if old, ok := event.Old.(*corev1.ResourceQuota); ok && budgeted(old) {
			r.note(old.Labels[labels.Tenant], old.Namespace, func(a budget.Activity) budget.Activity {
				return a.Observed(old, next, time.Now())
			})
		}
	case resource.Ledger:
		if name := resource.Label(event.Objects()[0], labels.Tenant); name != "" && !event.OwnWrite {
			r.queue.Add(name, queue.Urgent)
		}
		return
	case resource.Namespace:
	default:
		return
	}
	namespace, isNamespace := event.New.(*corev1.Namespace)
	for _, obj := range event.Objects() {
		name := resource.Label(obj, labels.Tenant)
		// Matters ignores conditions, but a namespace that has failed may lose its grant.
		if r.limited(name) && (!isNamespace || budget.Failed(namespace) || event.Matters()) {
			r.queue.AddAfter(name, queue.Urgent, gather)
		}
	}
}

func budgeted(quota *corev1.ResourceQuota) bool {
	return quota.Name == budget.QuotaName && quota.Annotations[labels.Budget] != ""
}

func (r *Reconciler) limited(name string) bool {
	env := r.Latest.Load()
	return env != nil && name != "" && !env.For("", name).Config.Limits(name).IsZero()
}

// note changes what is remembered of a namespace, and enqueues its tenant.
func (r *Reconciler) note(name, namespace string, change func(budget.Activity) budget.Activity) {
	r.mu.Lock()
	defer r.mu.Unlock()
	activities := r.tenant(name).activities
	activities[namespace] = change(activities[namespace])
	r.queue.AddAfter(name, queue.Urgent, gather)
}

// tenant must be called with the lock held.
func (r *Reconciler) tenant(name string) *tenant {
	if r.tenants[name] == nil {
		r.tenants[name] = &tenant{activities: map[string]budget.Activity{}}
	}
	return r.tenants[name]
}

// EnqueueAll enqueues each tenant that has a limit or a ledger.
func (r *Reconciler) EnqueueAll() {
	for _, ledger := range r.Store.All(resource.Ledger) {
		r.queue.Add(resource.Label(ledger, labels.Tenant), queue.Bulk)
	}
	for _, namespace := range r.Store.All(resource.Namespace) {
		if name := resource.Label(namespace, labels.Tenant); r.limited(name) {
			r.queue.Add(name, queue.Bulk)
		}
	}
}

// recall gives what is remembered of a tenant, and forgets what no longer counts.
func (r *Reconciler) recall(name string, now time.Time) (_ tenant, joined time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.tenant(name)
	maps.DeleteFunc(t.activities, func(_ string, a budget.Activity) bool { return a.Idle(now) })
	if len(t.activities) == 0 && now.After(t.pausedUntil) {
		delete(r.tenants, name)
	}
	return tenant{activities: maps.Clone(t.activities), pausedUntil: t.pausedUntil}, r.joined
}

// pause keeps a tenant from being planned for at least so long.
func (r *Reconciler) pause(name string, length time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t, until := r.tenant(name), time.Now().Add(length); until.After(t.pausedUntil) {
		t.pausedUntil = until
	}
}

func (r *Reconciler) sync(ctx context.Context, name string) error {
	env, now := r.Latest.Load(), time.Now()
	t, joined := r.recall(name, now)
	if env == nil || name == "" {
		return nil
	}
	if now.Before(t.pausedUntil) {
		r.queue.AddAfter(name, queue.Urgent, t.pausedUntil.Sub(now))
		return nil
	}
	next := budget.Plan(env, r.Store, name, budget.Recent{Activities: t.activities, Joined: joined}, now)
	if len(t.activities) > 0 {
		// A tenant decides how much news there is, and must not decide how much of the daemon's time that takes.
		r.pause(name, min(restFactor*time.Since(now), restlessPeriod))
		r.queue.AddAfter(name, queue.Bulk, restlessPeriod)
	} else if !next.Due.IsZero() {
		r.queue.AddAfter(name, queue.Bulk, max(next.Due.Sub(now), restlessPeriod))
	}
	if next.Change != nil {
		if err := r.write(ctx, name, next); err != nil {
			return err
		}
	}
	r.Reporter.Warn(warningKey(name), nil)
	for i, namespace := range next.Concerned {
		if i < maxUrgent {
			r.namespaces.Add(namespace, queue.Urgent)
		} else {
			r.namespaces.Add(namespace, queue.Bulk)
		}
	}
	r.Metrics.SetBudget(name, r.gauges(env, name))
	return r.wake(ctx, name, next.Asleep)
}

func warningKey(name string) string { return "tenant/" + name }

// write stores a ledger. If it cannot, the namespaces that wait for it say so.
func (r *Reconciler) write(ctx context.Context, name string, next budget.Result) error {
	_, err := r.Write(ctx, *next.Change)
	if apierrors.IsAlreadyExists(err) {
		err = r.relabel(ctx, next.Change.Ref(), err)
	}
	if err == nil {
		pause := writePause
		if next.Joined {
			r.mu.Lock()
			pause, r.joined = joinPause, time.Now()
			r.mu.Unlock()
		}
		r.pause(name, pause)
		r.queue.AddAfter(name, queue.Bulk, pause)
		return nil
	}
	if !apierrors.IsConflict(err) && ctx.Err() == nil {
		problem := model.Problem{Feature: labels.FeatureTenant, Reason: model.WriteFailed, Message: fmt.Sprintf(
			"cannot %s, the ledger of tenant %s, and will try again: %s", next.Change, name, kube.Explain(err))}
		var failures []status.Warning
		for _, namespace := range next.Concerned {
			failures = append(failures, status.Warning{Problem: problem, Namespace: namespace, About: warningKey(name)})
		}
		r.Reporter.Warn(warningKey(name), failures)
	}
	return fmt.Errorf("%s: %w", next.Change, err)
}

// relabel gives a ledger back the label without which the cache lacks it. Its decisions stay, and the next plan goes on
// from them. If it has the label, the cache only lags, and it returns the create's error.
func (r *Reconciler) relabel(ctx context.Context, ref resource.Ref, refusal error) error {
	var stored *corev1.ConfigMap
	read := model.Read{Kind: resource.ConfigMap, Namespace: ref.Namespace, Name: ref.Name}
	if err := r.Store.Each(ctx, read, func(obj resource.Object) error {
		stored = obj.(*corev1.ConfigMap)
		return nil
	}); err != nil || stored == nil || stored.Labels[labels.Ledger] == "true" {
		return cmp.Or(err, refusal)
	}
	labelled := stored.DeepCopy()
	metav1.SetMetaDataLabel(&labelled.ObjectMeta, labels.Ledger, "true")
	_, err := r.Write(ctx, model.Change{Verb: model.Update, Kind: resource.Ledger, Before: stored, After: labelled})
	return err
}

// gauges gives none for a tenant with no budget or no namespace.
func (r *Reconciler) gauges(env *model.Environment, name string) (gauges []metrics.Budget) {
	if r.Store.Get(budget.LedgerOf(env.Home, name)) == nil {
		return nil
	}
	for _, total := range budget.Totals(r.Store, name, env.For("", name).Config.Limits(name).Budget) {
		gauges = append(gauges, metrics.Budget{
			Resource: string(total.Key), Budget: total.Budget.AsApproximateFloat64(),
			Granted: total.Granted.AsApproximateFloat64(), Used: total.Used.AsApproximateFloat64(),
		})
	}
	return gauges
}
