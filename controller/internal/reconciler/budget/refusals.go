package budget

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/status"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// listenPeriod is how soon the watch of refusals starts when it is wanted, or again when it has ended.
	listenPeriod = time.Second
	// One sync wakes at most maxWakes controllers, and the tenant then waits for wakePause. It can forge refusals.
	maxWakes, wakePause = 4, 200 * time.Millisecond
)

// listen follows the Events that tell of refused pods, for as long as some tenant has a budget. They are not cached,
// since tenants can write any number. A new watch starts with those that exist, so none is missed.
func (r *Reconciler) listen(ctx context.Context) {
	const key = "refusals/"
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !r.anyBudget() {
			r.Reporter.Warn(key, nil)
			return
		}
		stream, err := r.Store.Watch(ctx, model.Read{Kind: resource.Event}, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector("reason", budget.RefusalReason).String(),
		})
		if apierrors.IsForbidden(err) {
			problem := model.Warning(model.QuotaPending, "a pod that is larger than its namespace's room gets none, because "+
				"the daemon may not watch Events: %s", kube.Explain(err))
			r.Reporter.Warn(key, []status.Warning{{Problem: problem, Namespace: r.Latest.Load().Home, About: key}})
		}
		if err == nil {
			defer stream.Stop()
			r.Reporter.Warn(key, nil)
			r.follow(stream)
		}
	}, listenPeriod)
}

func (r *Reconciler) anyBudget() bool {
	env := r.Latest.Load()
	return env != nil &&
		slices.ContainsFunc(env.Revisions(), func(e *model.Environment) bool { return e.Config.HasBudget() })
}

func (r *Reconciler) follow(stream watch.Interface) {
	for check := time.Tick(listenPeriod); ; {
		select {
		case <-check:
			if !r.anyBudget() {
				return
			}
		case change, open := <-stream.ResultChan():
			if !open {
				return
			}
			if event, ok := change.Object.(*corev1.Event); ok && change.Type != watch.Deleted {
				r.hear(event)
			}
		}
	}
}

// hear goes by the namespace that an Event is stored in, which is all that its author cannot choose.
func (r *Reconciler) hear(event *corev1.Event) {
	if quota := budget.QuotaIn(r.Store, event.Namespace); quota != nil && budgeted(quota) {
		r.note(quota.Labels[labels.Tenant], quota.Namespace, func(a budget.Activity) budget.Activity {
			return a.Refused(event, quota, time.Now())
		})
	}
}

// wake makes the controllers of a tenant's workloads try again.
func (r *Reconciler) wake(ctx context.Context, name string, workloads []resource.Ref) error {
	for _, ref := range workloads[:min(len(workloads), maxWakes)] {
		r.pause(name, wakePause)
		workload := resource.Bare(ref.Kind.New(), &metav1.PartialObjectMetadata{
			ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name},
		})
		stored, err := r.Write(ctx, model.Change{Verb: model.Wake, Kind: ref.Kind, After: workload})
		if !kube.Transient(err) {
			r.note(name, ref.Namespace, func(a budget.Activity) budget.Activity { return a.Woken(ref, stored, err, time.Now()) })
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("wake the controller of %s in namespace %s: %w", ref, ref.Namespace, err)
		}
	}
	return nil
}
