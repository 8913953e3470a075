package budget

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var start = time.Unix(1e9, 0)

func at(seconds int) time.Time { return start.Add(time.Duration(seconds) * time.Second) }

func quotaAt(used, hard int64) *corev1.ResourceQuota {
	list := func(n int64) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourcePods: *apiresource.NewQuantity(n, apiresource.DecimalSI)}
	}
	return &corev1.ResourceQuota{Status: corev1.ResourceQuotaStatus{Used: list(used), Hard: list(hard)}}
}

func refusedAt(seconds int, controller, requested string) *corev1.Event {
	return &corev1.Event{
		InvolvedObject: corev1.ObjectReference{Name: controller}, LastTimestamp: metav1.NewTime(at(seconds)),
		Message: `Error creating: pods "a" is forbidden: exceeded quota: hedgerow-tenant, requested: ` + requested +
			", used: pods=1, limited: pods=1",
	}
}

func TestARefusalLastsUntilItsControllersNextTry(t *testing.T) {
	var a Activity
	for _, second := range []int{0, 20, 60, 140} {
		a = a.Refused(refusedAt(second, "web", "pods=2"), at(second))
	}
	if len(a.refusals) != 1 || a.Idle(at(300)) || !a.Idle(at(320)) {
		t.Errorf("after tries for 140 s, the refusals are %+v", a.refusals)
	}
	if a = a.Observed(quotaAt(1, 1), quotaAt(1, 5), at(141)); len(a.refusals) != 1 {
		t.Error("the refusal went when the room came, before any pod did")
	}
	if a = a.Observed(quotaAt(1, 5), quotaAt(3, 5), at(300)); len(a.refusals) != 0 {
		t.Error("the refusal outlasts the pod's start")
	}
	if a = a.Refused(refusedAt(290, "web", "pods=2"), at(301)); len(a.refusals) != 0 {
		t.Error("a new watch brings an answered refusal back")
	}
}

func TestForgedRefusalsAreBounded(t *testing.T) {
	var a Activity
	for _, requested := range []string{"pods=1e999999999", "pods=-1", "pods=0", "pods", "pods=1,=", ""} {
		if a = a.Refused(refusedAt(0, "web", requested), start); len(a.refusals) > 0 {
			t.Fatalf("%q counts as %+v", requested, a.refusals)
		}
	}
	for i := range 100 {
		event := refusedAt(1e6, fmt.Sprint(i), "pods=1")
		event.FirstTimestamp = metav1.NewTime(at(-1e6))
		a = a.Refused(event, start)
	}
	if len(a.refusals) != maxRefusals || !a.Idle(start.Add(longestRetry+eagerFor)) {
		t.Errorf("the refusals are %+v", a.refusals)
	}
}

func TestUseThatARecountErasesStillCounts(t *testing.T) {
	a := Activity{}.Observed(quotaAt(1, 9), quotaAt(4, 9), start)
	if got := a.Observed(quotaAt(4, 9), quotaAt(1, 9), at(1)).erased; got != nil {
		t.Errorf("pods that were deleted count as %v", got)
	}
	a = a.Observed(quotaAt(4, 9), quotaAt(1, 5), at(1))
	m := &member{quota: quotaAt(1, 5), activity: a}
	if got := (&planner{now: at(60)}).claim(m, corev1.ResourcePods, true).Used; got != 4 {
		t.Errorf("%d pods count as used, want 4", got)
	}
	if got := a.Observed(quotaAt(1, 5), quotaAt(4, 6), at(60)).erased; got != nil {
		t.Errorf("after the next recount, %v still count twice", got)
	}
}
