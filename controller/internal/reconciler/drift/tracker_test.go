package drift_test

import (
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/reconciler/drift"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// bind is the update that gives a binding one subject.
func bind(group string) model.Change {
	return model.Change{Verb: model.Update, Kind: resource.RoleBinding, After: &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "hedgerow-tenant"},
		Subjects:   []rbacv1.Subject{{Name: group}},
	}}
}

func TestOnlyWritingTheSameAgainIsARepair(t *testing.T) {
	tracker := drift.NewTracker()
	for i, step := range []struct {
		group  string
		repair bool
	}{{"a", false}, {"a", true}, {"b", false}, {"a", false}, {"a", true}} {
		if got := tracker.Wrote(bind(step.group), time.Now()); got != step.repair {
			t.Errorf("write %d is a repair: %t, want %t", i, got, step.repair)
		}
	}
}

func TestRepairsBackOffUntilTheFightIsOver(t *testing.T) {
	tracker, now := drift.NewTracker(), time.Now()
	for range 11 {
		if wait := tracker.Backoff(bind("a"), now); wait != 0 {
			t.Fatalf("one of the first ten repairs waits %s", wait)
		}
		tracker.Wrote(bind("a"), now)
	}
	for _, want := range []int64{250, 500, 1000, 2000, 4000, 8000, 16000, 30000, 30000} {
		wait := tracker.Backoff(bind("a"), now)
		if wait.Milliseconds() != want {
			t.Errorf("a repair waits %s, want %d ms", wait, want)
		}
		now = now.Add(wait)
		tracker.Wrote(bind("a"), now)
	}
	if wait := tracker.Backoff(bind("b"), now); wait != 0 {
		t.Errorf("a change of the config waits %s", wait)
	}

	loops, expiry := tracker.Loops(now)
	if len(loops) != 1 || loops[0].Reason != model.DriftLoop || tracker.Quiet(now) {
		t.Fatalf("during the fight the warnings are %v", loops)
	}
	now = now.Add(expiry)
	if loops, _ := tracker.Loops(now); len(loops) > 0 || !tracker.Quiet(now) || tracker.Backoff(bind("a"), now) != 0 {
		t.Errorf("the fight is not forgotten after %s: %v", expiry, loops)
	}
}
