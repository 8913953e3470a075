package budget

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// served waits until each namespace is Ready or past the limit, and gives the numbers of those with access.
func (s *tenant) served(namespaces ...int) (served []int) {
	s.Helper()
	for _, i := range namespaces {
		var reason string
		cluster.Eventually(s, func() error {
			if reason = s.condition(i, labels.ConditionReady).Reason; reason != "Reconciled" && reason != "OverNamespaceLimit" {
				return fmt.Errorf("%s has the reason %q", s.namespace(i), reason)
			}
			return nil
		})
		if s.hasAccess(i) != (reason == "Reconciled") {
			s.Errorf("%s has the reason %s, and access is %v", s.namespace(i), reason, s.hasAccess(i))
		}
		if reason == "Reconciled" {
			served = append(served, i)
		}
	}
	return served
}

func TestFiveOfTwentyGetAccessAndTheSameFiveAfterARestart(t *testing.T) {
	s := newTenant(t, "crowd", "{maxNamespaces: 5, budget: {requests.cpu: 10}}")
	s.audit(10_000)
	var all []int
	for i := range 20 {
		all = append(all, i)
	}
	s.create(0, 19)
	first := s.served(all...)
	if len(first) != 5 {
		t.Fatalf("%v have access, want five", first)
	}
	late := slices.IndexFunc(all, func(i int) bool { return !slices.Contains(first, i) })
	cluster.Eventually(t, func() error {
		if fenced := s.condition(late, labels.ConditionFenced); fenced.Message != "tenant" {
			return fmt.Errorf("past the limit, Fenced is %q", fenced.Message)
		}
		return nil
	})
	if err := s.run(late, "1m"); err == nil || !strings.Contains(err.Error(), "limited: pods=0") {
		t.Errorf("a pod past the limit got %v", err)
	}

	// Nothing is in motion, so a restart has nothing to write.
	s.waitMetric("hedgerow_tenant_budget_granted", 10)
	harness.Must(t, daemon.WaitIdle(t.Context()))
	mark := cluster.Audit.Mark()
	s.restart(func() {})
	s.waitMetric("hedgerow_tenant_budget_granted", 10)
	harness.Must(t, daemon.WaitIdle(t.Context()))
	if writes := cluster.RequestsSince(t, mark).Writes().Where(func(r harness.Request) bool {
		return strings.Contains(r.Namespace+r.Name, s.name)
	}); len(writes) > 0 {
		t.Errorf("the restart wrote:\n%s", writes)
	}

	s.restart(func() {
		harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).
			Delete(t.Context(), "hedgerow-ledger-"+s.name, metav1.DeleteOptions{}))
	})
	s.waitMetric("hedgerow_tenant_budget_granted", 10)
	harness.Must(t, daemon.WaitIdle(t.Context()))
	if again := s.served(all...); !slices.Equal(again, first) {
		t.Errorf("%v had access, and without the ledger %v have", first, again)
	}
}

func TestALoweredLimitTakesNothingAndAPlaceGoesToWhoHasWaitedLongest(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "queue", "{}")
	s.serve(0, 1)
	s.configure("{maxNamespaces: 1}")
	for _, i := range []int{3, 2} {
		s.create(i, i)
		s.waitCondition(i, labels.ConditionReady, "OverNamespaceLimit")
	}
	if got := s.served(0, 1); len(got) != 2 {
		t.Errorf("of the two that had been served, %v have access", got)
	}

	s.configure("{maxNamespaces: 2}")
	s.patch(0, `"labels": {%q: null}`, labels.Tenant)
	s.waitCondition(3, labels.ConditionReady, "Reconciled")
	if got := s.served(1, 2, 3); !slices.Equal(got, []int{1, 3}) {
		t.Errorf("%v have access, want 1 and 3", got)
	}
	harness.Must(t, s.run(1, "1"))

	s.configure("{}")
	s.waitCondition(2, labels.ConditionReady, "Reconciled")
	cluster.Eventually(t, func() error { return s.run(2, "1") })
}

func TestALedgerThatLosesItsLabelsGetsThemBack(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "stripped", "{maxNamespaces: 2}")
	s.serve(0, 0)
	_, err := cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Patch(t.Context(), "hedgerow-ledger-"+s.name,
		types.MergePatchType, []byte(`{"metadata": {"labels": null}}`), metav1.PatchOptions{})
	harness.Must(t, err)
	s.serve(1, 1)
	s.waitCondition(0, labels.ConditionReady, "Reconciled")
}

func TestATenantWithNoLimitHasNoLedger(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "plain", "{}")
	s.serve(0, 0)
	harness.Must(t, s.run(0, "1"))
	if quota := s.quota(0); s.ledger() != "" || len(quota.Annotations) > 0 {
		t.Errorf("it has the ledger %q, and its quota the annotations %v", s.ledger(), quota.Annotations)
	}
}
