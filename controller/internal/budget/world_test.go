package budget_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness/property"
)

const (
	pods  = 24
	limit = 3
)

var names = []string{"a", "b", "c", "d"}

// tester is a test of either kind.
type tester interface {
	Context() context.Context
	Fatalf(format string, args ...any)
}

// world has the two reconcilers, the quota controller and the tenant take their steps in any order. The write of a
// quota reaches the API server only some steps after it was planned.
type world struct {
	*snapshot.Snapshot
	view       plan.View
	activities map[string]budget.Activity
	inFlight   map[string]model.Change
	running    map[string]int64
	version    int
}

func newWorld(t tester) *world {
	cfg, err := config.Parse(fmt.Appendf(nil, `version: 1
profiles:
  default: {quota: none, containerDefaults: none, network: {isolate: none}, access: {clusterRole: edit, groups: devs}}
  small: {quota: {pods: 3}}
tenants: {acme: {budget: {pods: %d}, maxNamespaces: %d}}`, pods, limit))
	if err != nil {
		t.Fatalf("%v", err)
	}
	w := &world{
		Snapshot: snapshot.New(), activities: map[string]budget.Activity{}, inFlight: map[string]model.Change{},
		running: map[string]int64{},
	}
	w.view = plan.View{
		Features: feature.NewSet(tenant.Feature{}), Environment: &model.Environment{Home: "home", Config: cfg},
		Cluster: w, Now: time.Unix(1e9, 0),
	}
	return w
}

func count(n int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourcePods: *apiresource.NewQuantity(n, apiresource.DecimalSI)}
}

func (w *world) quota(name string) *corev1.ResourceQuota { return budget.QuotaOf(w, name, "acme") }

// store puts a new version of a quota, as the budget reconciler's informer would show it.
func (w *world) store(quota *corev1.ResourceQuota) {
	w.version++
	quota.ResourceVersion = strconv.Itoa(w.version)
	if old := w.quota(quota.Namespace); old != nil {
		w.activities[quota.Namespace] = w.activities[quota.Namespace].Observed(old, quota, w.view.Now)
	}
	w.Put(resource.ResourceQuota, quota)
}

func (w *world) plan(activities map[string]budget.Activity, later time.Duration) budget.Result {
	return budget.Plan(w.view.Environment, w, "acme", budget.Recent{Activities: activities}, w.view.Now.Add(later))
}

// checkDue fails if time alone would change the ledger before the next plan is due.
func (w *world) checkDue(t tester) {
	result, later := w.plan(nil, 0), 24*time.Hour
	if !result.Due.IsZero() {
		later = result.Due.Sub(w.view.Now) - time.Millisecond
	}
	if missed := w.plan(nil, later).Change; result.Change == nil && missed != nil {
		t.Fatalf("the next plan is due at %v, but after %v it would write %v", result.Due, later, missed.After)
	}
}

func (w *world) split(t tester) (wrote bool) {
	w.checkDue(t)
	result := w.plan(w.activities, 0)
	if result.Change != nil {
		_, _ = w.Write(t.Context(), *result.Change)
	}
	return result.Change != nil
}

// sync makes a namespace's writes, and leaves that of its quota on its way.
func (w *world) sync(t tester, name string) {
	if _, busy := w.inFlight[name]; busy {
		return
	}
	for _, change := range plan.Answered(t.Context(), w.view, name, w).Changes {
		if change.Kind == resource.ResourceQuota {
			w.inFlight[name] = change
			return
		}
		if quota := w.quota(name); change.Kind == resource.RoleBinding && change.Verb == model.Create &&
			(quota == nil || len(quota.Status.Hard) == 0) {
			t.Fatalf("%s gets access with no quota enforced", name)
		}
		_, _ = w.Write(t.Context(), change)
	}
}

// land lets a write reach the API server, which checks its precondition.
func (w *world) land(name string) {
	change, sent := w.inFlight[name]
	delete(w.inFlight, name)
	have := w.quota(name)
	switch {
	case !sent || (have == nil) != (change.Before == nil):
	case have != nil && have.ResourceVersion != change.Before.GetResourceVersion():
	case change.Verb == model.Delete:
		w.Remove(change.Ref())
	default:
		quota := change.After.(*corev1.ResourceQuota)
		if have != nil {
			quota.Status = have.Status
		}
		w.store(quota)
	}
}

// recount is the quota controller.
func (w *world) recount(name string) {
	quota := w.quota(name).DeepCopy()
	if used := count(w.running[name]); quota != nil &&
		(!resource.SameQuantities(quota.Status.Hard, quota.Spec.Hard) || !resource.SameQuantities(quota.Status.Used, used)) {
		quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: used}
		w.store(quota)
	}
}

// admit is the API server's answer to so many pods, with the Event that their controller records of a refusal.
func (w *world) admit(name string, n int64) bool {
	quota := w.quota(name).DeepCopy()
	if quota == nil || len(quota.Status.Hard) == 0 {
		return false
	}
	if used := quota.Status.Used.Pods().Value() + n; used <= quota.Status.Hard.Pods().Value() {
		w.running[name], quota.Status.Used = w.running[name]+n, count(used)
		w.store(quota)
		return true
	}
	w.activities[name] = w.activities[name].Refused(&corev1.Event{
		LastTimestamp: metav1.NewTime(w.view.Now),
		Message:       fmt.Sprintf("exceeded quota: hedgerow-tenant, requested: pods=%d, used: pods=1", n),
	}, quota, w.view.Now)
	return false
}

// wait lets time pass. A request takes far less than that.
func (w *world) wait(d time.Duration) {
	for _, name := range names {
		w.land(name)
	}
	w.view.Now = w.view.Now.Add(d)
}

func (w *world) relabel(name string, set map[string]string, paused bool) {
	w.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name, Labels: set, Annotations: map[string]string{labels.Paused: strconv.FormatBool(paused)},
	}})
}

func (w *world) join(names ...string) {
	for _, name := range names {
		w.relabel(name, map[string]string{labels.Tenant: "acme"}, false)
	}
}

// fail says that a namespace is not Ready, until it is relabelled.
func (w *world) fail(name string) {
	if namespace, exists := w.Get(resource.Ref{Kind: resource.Namespace, Name: name}).(*corev1.Namespace); exists {
		namespace = namespace.DeepCopy()
		namespace.Status.Conditions = []corev1.NamespaceCondition{{Type: labels.ConditionReady, Status: "False"}}
		w.Put(resource.Namespace, namespace)
	}
}

func (w *world) hasAccess(name string) bool {
	return len(w.List(model.Query{Kind: resource.RoleBinding, Scope: name})) > 0
}

func (w *world) ledger() *budget.Ledger {
	stored, _ := w.Get(budget.LedgerOf("home", "acme")).(*corev1.ConfigMap)
	return budget.Decode(stored)
}

func (w *world) check(t tester) {
	ledger, sum, served := w.ledger(), int64(0), 0
	for _, name := range names {
		if ledger.Entry(name).Place == budget.Served {
			served++
		}
		if quota := w.quota(name); quota != nil {
			sum += max(quota.Spec.Hard.Pods().Value(), quota.Status.Hard.Pods().Value())
		}
	}
	if sum > pods || served > limit {
		t.Fatalf("the quotas add up to %d, and %d namespaces are served: %+v", sum, served, ledger)
	}
}

// run lets everything take its turn for so many seconds, and reports whether the ledger was written in the last.
func (w *world) run(t tester, seconds int) (wrote bool) {
	for range seconds {
		wrote = w.split(t)
		for _, name := range names {
			w.sync(t, name)
			w.land(name)
			w.check(t)
			w.recount(name)
		}
		w.wait(time.Second)
	}
	return wrote
}

func (w *world) actions() map[string]func(*rapid.T) {
	some := func(t *rapid.T) string { return property.OneOf(t, names...) }
	return map[string]func(*rapid.T){
		"":        func(t *rapid.T) { w.check(t) },
		"split":   func(t *rapid.T) { w.split(t) },
		"replan":  func(t *rapid.T) { w.sync(t, some(t)) },
		"land":    func(t *rapid.T) { w.land(some(t)) },
		"recount": func(t *rapid.T) { w.recount(some(t)) },
		"run":     func(t *rapid.T) { w.run(t, 1) },
		"stumble": func(t *rapid.T) {
			w.split(t)
			for _, name := range names {
				for _, step := range []func(string){w.land, w.recount, func(name string) { w.sync(t, name) }} {
					if rapid.Bool().Draw(t, "taken") {
						step(name)
						w.check(t)
					}
				}
			}
		},
		"wait":    func(t *rapid.T) { w.wait(property.OneOf(t, 4*time.Second, 11*time.Second, 2*time.Minute)) },
		"create":  func(t *rapid.T) { w.admit(some(t), rapid.Int64Range(1, pods).Draw(t, "pods")) },
		"delete":  func(t *rapid.T) { w.running[some(t)] = 0 },
		"fail":    func(t *rapid.T) { w.fail(some(t)) },
		"restart": func(*rapid.T) { clear(w.activities) },
		"relabel": func(t *rapid.T) {
			set := map[string]string{labels.Tenant: "acme"}
			maps.Copy(set, property.OneOf(t, nil, nil, map[string]string{labels.Profile: "small"},
				map[string]string{labels.Profile: property.OneOf(t, "adopt", "unknown")}))
			w.relabel(some(t), property.OneOf(t, set, set, set, nil), property.OneOf(t, false, false, false, true))
		},
	}
}

func TestTheSumHoldsInAnyOrderOfStepsAndAPodThatFitsThenStarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.join(names[:rapid.IntRange(0, limit).Draw(t, "first")]...)
		w.run(t, rapid.IntRange(0, 2).Draw(t, "seconds"))
		t.Repeat(w.actions())

		w.join(names...)
		w.run(t, 5)
		w.wait(time.Hour)
		if w.run(t, 8) {
			t.Fatalf("the ledger is still being written: %v", w.All(resource.Ledger))
		}
		served := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !w.hasAccess(name) })
		if len(served) < limit {
			t.Fatalf("only %v have access: %v", served, w.All(resource.Ledger))
		}
		left := int64(pods)
		for _, n := range w.running {
			left -= n
		}
		if name := property.OneOf(t, served...); left > 0 && !w.admit(name, left) {
			if w.run(t, 3); !w.admit(name, left) {
				t.Fatalf("%s gets no room for %d pods: %v", name, left, w.All(resource.Ledger))
			}
		}
	})
}
