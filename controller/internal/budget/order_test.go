package budget_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func TestAGrantWhoseWriteIsOnItsWayIsNotGivenAway(t *testing.T) {
	for name, revoke := range map[string]map[string]string{
		"it leaves": nil, "its cap is lowered": {labels.Tenant: "acme", labels.Profile: "small"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.join("a")
			w.split(t)
			w.sync(t, "a")
			w.relabel("a", revoke, false)
			w.join("b")
			w.split(t)
			w.split(t)
			w.sync(t, "b")
			w.land("b")
			w.land("a")
			w.check(t)
			if w.run(t, 15); w.quota("b").Spec.Hard.Pods().Value() < pods-3 {
				t.Errorf("b never gets the room: %v", w.All(resource.Ledger))
			}
		})
	}
}

func TestASpecThatIsYetToBeEnforcedIsNotGivenAway(t *testing.T) {
	w := newWorld(t)
	w.join("a")
	w.split(t)
	w.sync(t, "a")
	w.land("a")
	w.relabel("a", map[string]string{labels.Tenant: "acme", labels.Profile: "small"}, false)
	w.split(t)
	w.join("b")
	w.split(t)
	w.sync(t, "b")
	w.land("b")
	w.check(t)
}

func TestANamespaceThatComesBackWaitsLikeAnyOther(t *testing.T) {
	w := newWorld(t)
	w.join(names...)
	w.run(t, 5)
	w.relabel("a", nil, false)
	w.split(t)
	w.join("a")
	if w.run(t, 3); w.hasAccess("a") {
		t.Error("it has kept its access, although another has its place")
	}
}

func TestATerminatingNamespaceIsGivenNoPlace(t *testing.T) {
	w := newWorld(t)
	w.join(names...)
	w.run(t, 5)
	w.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "d", Labels: map[string]string{labels.Tenant: "acme"}, DeletionTimestamp: new(metav1.NewTime(w.view.Now)),
	}})
	w.relabel("a", nil, false)
	if w.run(t, 15); resource.Label(w.All(resource.Ledger)[0], labels.Full) != "" {
		t.Error("the guard would refuse a namespace, although a place is free")
	}
	w.join("a")
	if w.run(t, 10); !w.hasAccess("a") {
		t.Errorf("the free place has gone to the terminating namespace: %v", w.All(resource.Ledger))
	}
}

func TestANamespaceGetsInWhileOthersKeepJoining(t *testing.T) {
	w := newWorld(t)
	w.join("a")
	w.run(t, 3)
	w.join("b")
	for i := 0; !w.hasAccess("b"); i++ {
		w.relabel(names[2+i%2], nil, false)
		w.join(names[3-i%2])
		if w.run(t, 2); i > 70 {
			t.Fatalf("b still waits: %v", w.All(resource.Ledger))
		}
	}
	if w.quota("b").Status.Hard.Pods().IsZero() {
		t.Errorf("b has access and no room: %v", w.All(resource.Ledger))
	}
}

func TestAfterALongBurstANamespaceStillWaitsForItsShare(t *testing.T) {
	w := newWorld(t)
	w.join("a")
	w.run(t, 3)
	w.join("b")
	for i := range 25 {
		w.relabel(names[2+i%2], nil, false)
		w.join(names[3-i%2])
		w.run(t, 2)
	}
	for i := 0; i < 10 && !w.hasAccess("b"); i++ {
		w.run(t, 1)
	}
	if !w.hasAccess("b") || w.quota("b").Status.Hard.Pods().IsZero() {
		t.Errorf("b did not get its share and then access: %v", w.All(resource.Ledger))
	}
}

func TestARevokedGrantExpiresWhileTheNextKeepsChanging(t *testing.T) {
	w := newWorld(t)
	w.join("a")
	w.split(t)
	w.join("b")
	for range 3 {
		w.relabel("a", map[string]string{labels.Tenant: "acme", labels.Profile: "small"}, false)
		w.run(t, 4)
		w.join("a")
		w.run(t, 4)
	}
	if w.quota("b").Status.Hard.Pods().IsZero() {
		t.Errorf("b never gets room: %v", w.All(resource.Ledger))
	}
}

func TestPastTheCapFencedWaitsUntilNoPodCanStart(t *testing.T) {
	w := newWorld(t)
	w.join(names...)
	w.split(t)
	w.sync(t, "d")
	w.land("d")
	w.sync(t, "d")
	fenced := func() bool { return len(plan.Answered(t.Context(), w.view, "d", w).Fenced) > 0 }
	if fenced() {
		t.Error("it is Fenced, and its quota limits nothing yet")
	}
	if w.recount("d"); !fenced() {
		t.Error("it is not Fenced, and its quota is enforced")
	}
}

// A rolling update ends a pod in the same recount that takes up a new spec, and then replaces it.
func TestAPodThatIsReplacedDuringARecountCountsOnce(t *testing.T) {
	w := newWorld(t)
	w.join("a", "b")
	w.run(t, 3)
	w.admit("a", pods/2)
	w.admit("b", pods/2-1)
	quota := w.quota("a").DeepCopy()
	quota.Status.Hard = count(pods/2 + 1) // That of an earlier spec.
	w.store(quota)
	w.running["a"]--
	w.recount("a")
	w.admit("a", 1)
	w.admit("b", 1)
	for range 10 {
		if w.run(t, 1); len(w.ledger().Over) > 0 {
			t.Fatalf("%v of %d pods run, and the tenant is over its budget", w.running, pods)
		}
	}
}

func TestOnlyANamespaceThatHasFailedLosesAGrantWhichItHasNoQuotaFor(t *testing.T) {
	w := newWorld(t)
	w.join("a", "b")
	want := func(a, b int64, due time.Time) {
		t.Helper()
		w.split(t)
		if l := w.ledger(); !budget.Has(l.Entry("a").Grant, count(a)) || !budget.Has(l.Entry("b").Grant, count(b)) {
			t.Errorf("want grants of %d and %d pods, got %+v", a, b, l.Entries)
		}
		if got := w.plan(nil, 0).Due; !got.Equal(due) {
			t.Errorf("the next plan is due at %v, want %v", got, due)
		}
	}
	want(pods/2, pods/2, time.Time{})
	w.fail("a")
	want(pods/2, pods/2, w.view.Now.Add(time.Minute))
	w.wait(time.Hour)
	want(0, pods/2, w.view.Now.Add(10*time.Second))
}
