package budget

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// fill creates pods in all the namespaces at once, unevenly, until the tenant has so many.
func (s *tenant) fill(first, last int, pods int64, request string) {
	s.Helper()
	var created atomic.Int64
	s.each(first, last, func(i int) error {
		return harness.Poll(s.Context(), harness.Patience, func(context.Context) (err error) {
			for range 1 + i {
				if created.Load() >= pods {
					return nil
				}
				if err = s.run(i, request); err != nil {
					break
				}
				created.Add(1)
			}
			return fmt.Errorf("%d of %d pods: %w\n%s", created.Load(), pods, err, s.ledger())
		})
	})
}

func TestParallelCreatesInTenNamespacesStayWithinTheBudget(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "parallel", "{budget: {requests.cpu: 20, pods: 100}}")
	s.audit(20_000)
	s.serve(0, 9)
	s.fill(0, 9, 70, "250m")
}

func TestOneNamespaceComesToUseNineTenthsAndGivesItBack(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "greedy", "{budget: {requests.cpu: 10}}")
	s.audit(10_000)
	s.serve(0, 9)
	s.deploy(0, 18, "500m")
	s.waitPods(0, 18)

	s.scale(0, 0)
	for i := range 10 {
		s.waitHard(i, 500, 5500)
	}
}

func TestPodsWithNoControllerComeToUseNineTenthsToo(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "manual", "{budget: {requests.cpu: 10}}")
	s.audit(10_000)
	s.serve(0, 4)
	s.fill(0, 0, 18, "500m")
}

func TestAPodThatIsLargerThanItsShareStarts(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "large", "{budget: {requests.cpu: 8, limits.cpu: 16}}")
	s.audit(8000)
	s.serve(0, 3)
	cluster.Eventually(t, func() error { return s.run(1, "1") })
	s.deploy(0, 1, "7")
	s.waitPods(0, 1)
}

// Each of these controllers is refused a dozen times at once, and would then pause for longer than the test waits.
func TestControllersThatTogetherNeedAllOfTheBudgetGetIt(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "uneven", "{budget: {requests.cpu: 10, pods: 100, requests.memory: 10000Mi}}")
	s.audit(10_000)
	s.serve(0, 9)
	replicas := []int32{50, 25, 15, 7, 3}
	for i, n := range replicas {
		s.deploy(i, n, "100m")
	}
	for i, n := range replicas {
		s.waitPods(i, int(n))
	}
}

func TestAStatefulSetIsWokenWhenItsTenantHasRoomAgain(t *testing.T) {
	t.Parallel()
	s, mark := newTenant(t, "woken", "{budget: {requests.cpu: 4}}"), cluster.Audit.Mark()
	s.audit(4000)
	s.serve(0, 1)
	s.deploy(0, 1, "4")
	s.waitPods(0, 1)
	set := map[string]string{"app": "db"}
	sets := cluster.Client.AppsV1().StatefulSets(s.namespace(1))
	_, err := sets.Create(t.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: "db"},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: set},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: set}, Spec: podSpec("3")},
		},
	}, metav1.CreateOptions{})
	harness.Must(t, err)
	cluster.Eventually(t, func() error {
		events, err := cluster.Client.CoreV1().Events(s.namespace(1)).
			List(t.Context(), metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
		if err == nil && !slices.ContainsFunc(events.Items, func(e corev1.Event) bool { return e.Count >= 10 }) {
			return errors.New("the controller has yet to be refused ten times")
		}
		return err
	})

	s.scale(0, 0)
	s.waitPods(1, 1)
	cluster.Eventually(t, func() error {
		db, err := sets.Get(t.Context(), "db", metav1.GetOptions{})
		harness.Must(t, err)
		woken := cluster.RequestsSince(t, mark).In(s.namespace(1)).Resource("statefulsets").Verb("patch")
		if len(woken) == 0 || woken[0].Code != http.StatusOK || db.Status.ObservedGeneration != 1 || db.Generation != 1 {
			return fmt.Errorf("it is at generation %d, has observed %d, and was woken by:\n%s",
				db.Generation, db.Status.ObservedGeneration, woken)
		}
		return nil
	})
}

func TestAProfilesQuotaStillCapsEachNamespace(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "capped", "{budget: {requests.cpu: 10}}")
	s.audit(10_000)
	s.serve(0, 1)
	s.patch(0, `"labels": {%q: "small"}`, labels.Profile)
	s.waitHard(0, 2000, 2000)
	s.waitHard(1, 8000, 8000)
}

func TestAnEventMovesOnlyItsOwnTenantsRoom(t *testing.T) {
	t.Parallel()
	s, other := newTenant(t, "forger", "{budget: {requests.cpu: 4}}"), newTenant(t, "other", "{budget: {requests.cpu: 4}}")
	s.audit(4000)
	s.serve(0, 1)
	other.serve(0, 1)
	other.waitHard(1, 1000, 3000)
	before := other.ledger()
	for _, requested := range []string{"requests.cpu=1e999999999", "requests.cpu=5", "pods=1", "requests.cpu=3900m"} {
		_, err := cluster.Client.CoreV1().Events(s.namespace(0)).Create(t.Context(), &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{GenerateName: "hint-", Labels: map[string]string{labels.Tenant: other.name}},
			InvolvedObject: corev1.ObjectReference{Namespace: s.namespace(0), Kind: "Job", Name: requested},
			Reason:         "FailedCreate", Message: "exceeded quota: hedgerow-tenant, requested: " + requested + ", used: 0",
		}, metav1.CreateOptions{})
		harness.Must(t, err)
	}
	s.waitHard(0, 3900, 4000)
	if after := other.ledger(); after != before {
		t.Errorf("the other tenant's ledger went from\n%s\nto\n%s", before, after)
	}
}

func TestNamespacesJoinMoveAndLeave(t *testing.T) {
	t.Parallel()
	s, next := newTenant(t, "old", "{budget: {requests.cpu: 6}}"), newTenant(t, "new", "{budget: {requests.cpu: 8}}")
	s.audit(6000)
	next.audit(8000)
	s.serve(0, 0)
	s.waitHard(0, 6000, 6000)
	// Ready means that it has its share, and that this is enforced.
	s.serve(1, 2)
	harness.Must(t, s.run(2, "1"))

	s.patch(1, `"labels": {%q: null}`, labels.Tenant)
	s.patch(2, `"labels": {%q: %q}`, labels.Tenant, next.name)
	s.waitHard(2, 8000, 8000)
	s.waitHard(0, 6000, 6000)

	harness.Must(t, cluster.Client.CoreV1().Namespaces().Delete(t.Context(), s.namespace(0), metav1.DeleteOptions{}))
	cluster.Eventually(t, func() error {
		if ledger := s.ledger(); ledger != "" {
			return fmt.Errorf("the tenant has no namespace, and the ledger %s", ledger)
		}
		return nil
	})
}

func TestALoweredBudgetEvictsNothingAndWarns(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "lowered", "{budget: {requests.cpu: 12}}")
	sums := s.audit(12_000)
	s.serve(0, 2)
	s.deploy(0, 5, "1")
	s.waitPods(0, 5)

	s.configure("{budget: {requests.cpu: 4}}")
	sums.lower(4000)
	s.waitCondition(1, labels.ConditionWarning, "OverBudget")
	s.waitHard(0, 0, 4000)
	s.waitHard(1, 0, 0)
	s.waitHard(2, 0, 0)
	s.waitCondition(0, labels.ConditionReady, "Reconciled")
	s.waitPods(0, 5)
	if err := s.run(1, "100m"); err == nil || !strings.Contains(err.Error(), "exceeded quota") {
		t.Errorf("a further pod got %v", err)
	}
	s.waitMetric("hedgerow_tenant_budget", 4)
	s.waitMetric("hedgerow_tenant_budget_used", 5)
	s.waitMetric("hedgerow_tenant_budget_granted", 4)

	s.scale(0, 1)
	s.waitCondition(1, labels.ConditionWarning, "")
	s.waitHard(1, 500, 3000)
}

func (s *tenant) waitMetric(name string, want float64) {
	s.Helper()
	cluster.Eventually(s, func() error {
		metrics, err := daemon.Metrics(s.Context())
		if got := metrics.Sum(name, "tenant="+s.name, "resource=requests.cpu"); err == nil && got != want {
			return fmt.Errorf("%s is %v, want %v", name, got, want)
		}
		return err
	})
}

func TestABudgetComesToARunningTenantAndGoesAgain(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "running", "{profile: small}")
	s.serve(0, 3)
	cluster.Eventually(t, func() error { return s.run(0, "1500m") })
	_, stream := s.watchQuotas()
	defer stream.Stop()

	s.configure("{profile: small, budget: {requests.cpu: 3, pods: 12}}")
	s.waitMetric("hedgerow_tenant_budget_granted", 3)
	s.configure("{profile: small}")
	s.waitMetric("hedgerow_tenant_budget", 0)

	budgeted := false
	for event := range stream.ResultChan() {
		quota := event.Object.(*corev1.ResourceQuota)
		if quota.Namespace != s.namespace(0) {
			continue
		}
		if _, limited := quota.Spec.Hard[corev1.ResourcePods]; milli(quota.Spec.Hard) < 1500 ||
			limited && quota.Spec.Hard.Pods().IsZero() {
			t.Errorf("the running pod could not have been replaced under %v", quota.Spec.Hard)
		}
		if quota.Annotations[labels.Budget] != "" {
			budgeted = true
		} else if budgeted {
			break
		}
	}
	s.waitHard(3, 2000, 2000)
	if events := cluster.MustKubectl(t, "get", "events", "-n", s.namespace(0), "-o", "name",
		"--field-selector", "reason=DriftRepaired"); events != "" {
		t.Errorf("the budget was taken for a repair: %s", events)
	}
}

func TestAPausedNamespaceKeepsItsShare(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "paused", "{budget: {requests.cpu: 4}}")
	s.audit(4000)
	s.serve(0, 0)
	s.patch(0, `"annotations": {%q: "true"}`, labels.Paused)
	s.waitCondition(0, labels.ConditionReady, "Paused")
	s.serve(1, 1)
	s.waitHard(1, 0, 0)
	s.patch(0, `"annotations": {%q: null}`, labels.Paused)
	s.waitHard(1, 1000, 3000)
}

func TestNothingIsFreedAndNobodyGetsInWhileTheControllerManagerIsDown(t *testing.T) {
	s := newTenant(t, "outage", "{budget: {requests.cpu: 4}}")
	s.audit(4000)
	s.serve(0, 0)
	s.waitHard(0, 4000, 4000)
	controllers.Kill()
	func() {
		defer func() { harness.Must(t, startControllers(harness.Context(t))) }()
		s.create(1, 1)
		s.waitCondition(1, labels.ConditionReady, "QuotaPending")
		if granted := milli(s.quota(1).Spec.Hard); granted != 0 {
			t.Errorf("%dm was granted, although no quota can have shrunk", granted)
		}
		if fenced := s.condition(1, labels.ConditionFenced); s.hasAccess(1) || fenced.Status != "" {
			t.Errorf("with no quota enforced, access is %v and Fenced is %q", s.hasAccess(1), fenced.Status)
		}
		if !s.hasAccess(0) || s.condition(0, labels.ConditionFenced).Status != corev1.ConditionTrue {
			t.Error("the namespace that was served has lost its access or Fenced")
		}
		harness.Must(t, s.run(0, "3")) // Its old limit is still enforced.
	}()
	s.waitCondition(1, labels.ConditionReady, "Reconciled")
	s.waitHard(0, 3000, 4000)
	if !s.hasAccess(1) || s.condition(1, labels.ConditionFenced).Status != corev1.ConditionTrue {
		t.Error("it is Ready without access or Fenced")
	}
}

func TestTheSumHoldsWhenTheLeaderIsKilledOrTheLedgerIsLost(t *testing.T) {
	s := newTenant(t, "failover", "{budget: {requests.cpu: 10}}")
	s.audit(10_000)
	s.serve(0, 4)
	for i, request := range []string{"4", "3"} {
		before := s.ledger()
		s.deploy(i, 1, request)
		cluster.Eventually(t, func() error {
			if s.ledger() == before {
				return fmt.Errorf("no room is being moved: %s", before)
			}
			return nil
		})
		s.restart(func() { s.create(5+i, 5+i) })
		s.waitPods(i, 1)
	}
	s.waitCondition(6, labels.ConditionReady, "Reconciled")

	// A ledger that is lost is rebuilt from the quotas.
	s.restart(func() {
		harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).
			Delete(t.Context(), "hedgerow-ledger-"+s.name, metav1.DeleteOptions{}))
	})
	s.waitMetric("hedgerow_tenant_budget_granted", 10)
}
