package budget

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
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
		InvolvedObject: corev1.ObjectReference{Kind: "ReplicaSet", Name: controller},
		LastTimestamp:  metav1.NewTime(at(seconds)),
		Message: `Error creating: pods "a" is forbidden: exceeded quota: hedgerow-tenant, requested: ` + requested +
			", used: pods=1, limited: pods=1",
	}
}

func TestARefusalLastsUntilItsControllerHasItsPodsOrLeavesRoomUnused(t *testing.T) {
	web := resource.Ref{Kind: resource.ReplicaSet, Namespace: "shop", Name: "web"}
	a := Activity{}.Refused(refusedAt(0, "web", "pods=2"), quotaAt(1, 1), start)
	want := func(second int, holds bool, asleep ...resource.Ref) {
		t.Helper()
		if got := a.asleep("shop", at(second)); len(a.holding(at(second))) > 0 != holds || !slices.Equal(got, asleep) {
			t.Errorf("at %d s, %v are asleep, and the refusals are %+v", second, got, a.refusals)
		}
	}
	want(600, true)
	want(1300, false)
	a = a.Observed(quotaAt(1, 1), quotaAt(1, 5), at(600))
	want(660, true, web)
	lacking := &appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(9))}}
	a = a.Woken(web, lacking, nil, at(601))
	want(603, true)
	want(605, false)
	a = a.Observed(quotaAt(1, 5), quotaAt(5, 5), at(602))
	want(603, true, web)
	a = a.Woken(web, lacking, nil, at(603))
	want(700, true) // It wants more, and its Events are dropped by now.
	a = a.Observed(quotaAt(5, 5), quotaAt(5, 20), at(700))
	want(700, true, web)
	if refused := a.Woken(web, nil, errors.New("forbidden"), at(700)); refused.asleep("shop", at(701)) != nil ||
		len(refused.holding(at(760))) == 0 {
		t.Errorf("after a wake that is refused, the refusals are %+v", refused.refusals)
	}
	lacking.Status.Replicas = 9
	a = a.Woken(web, lacking, nil, at(701))
	want(701, false)
}

func TestWhatAPodTakesIsLearntFromItsLikes(t *testing.T) {
	pod := amounts{"pods": 1, "cpu": 100}
	if got := pod.completed(amounts{"pods": 4, "cpu": 400, "memory": 40}); !maps.Equal(got,
		amounts{"pods": 1, "cpu": 100, "memory": 10}) {
		t.Errorf("after four such pods, one takes %v", got)
	}
	if got := pod.completed(amounts{"pods": 1, "cpu": 400, "memory": 40}); !maps.Equal(got, pod) {
		t.Errorf("after another workload's pod, one takes %v", got)
	}
}

func TestForgedAndOldRefusalsAreBounded(t *testing.T) {
	var a Activity
	for _, requested := range []string{"pods=1e999999999", "pods=-1", "pods=0", "pods", "pods=1,=", ""} {
		if a = a.Refused(refusedAt(0, "web", requested), quotaAt(1, 1), start); len(a.refusals) > 0 {
			t.Fatalf("%q counts as %+v", requested, a.refusals)
		}
	}
	if a = a.Refused(refusedAt(-60, "web", "pods=1"), quotaAt(1, 1), start); len(a.refusals) > 0 {
		t.Fatal("an Event of a minute ago counts")
	}
	for i := range 100 {
		a = a.Refused(refusedAt(1e6, fmt.Sprint("../", i), "pods=1"), quotaAt(1, 9), start)
	}
	if len(a.refusals) != maxRefusals || !a.Idle(start.Add(slowTakeUp)) || a.asleep("shop", start) != nil {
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
	if got := (&planner{now: at(60)}).claim(m, corev1.ResourcePods, true); got.Used != 4 || got.Cap != 4 {
		t.Errorf("got %+v, want 4 pods in use, and a quota of one less so that they are counted again", got)
	}
	if got := (&planner{now: at(400)}).claim(m, corev1.ResourcePods, true); got.Used != 1 {
		t.Errorf("got %+v, although the quota controller has counted again by itself", got)
	}
	m.quota = quotaAt(1, 1)
	if got := (&planner{now: at(60)}).claim(m, corev1.ResourcePods, true); got.Cap != unlimited {
		t.Errorf("got %+v, but a quota with no room can only be raised", got)
	}
	if got := a.Observed(quotaAt(1, 5), quotaAt(4, 6), at(60)).erased; got != nil {
		t.Errorf("after the next recount, %v still count twice", got)
	}
}

func TestAKeyThatNothingCountsIsNotWaitedFor(t *testing.T) {
	quota := quotaAt(0, 9)
	quota.Spec.Hard, quota.Status.Used = quota.Status.Hard, nil
	if got := (&planner{now: start}).claim(&member{quota: quota}, corev1.ResourcePods, true); got.Unsettled {
		t.Errorf("got %+v, which can never give up room", got)
	}
}
