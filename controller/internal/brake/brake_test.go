package brake_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/brake"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// moment is the namespace canary, and the one workload that the cluster has, if any.
type moment struct {
	standing brake.Standing
	workload resource.Item
	err      error
}

func (m moment) Each(_ context.Context, read model.Read, visit kube.Visit) error {
	if read.Kind == m.workload.Kind && (read.Namespace == "" || read.Namespace == m.workload.Ref().Namespace) {
		return visit(m.workload.Object)
	}
	return m.err
}

func (m moment) check(t *testing.T, others int, before brake.Record) (brake.Result, error) {
	t.Helper()
	var namespaces []brake.Namespace
	for i := range others + 1 {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("other-", i), UID: "other"}}
		namespaces = append(namespaces, brake.Namespace{Namespace: namespace, Standing: ready})
	}
	namespaces[0].Name, namespaces[0].UID, namespaces[0].Standing = "canary", "canary", cmp.Or(m.standing, ready)
	return brake.Check(t.Context(), m, namespaces, brake.ParseRecord(before.String()))
}

var (
	ready   = brake.Standing{Planned: true, Ready: true}
	failing = brake.Standing{Planned: true, Failure: "no such profile"}
	web     = metav1.ObjectMeta{Namespace: "canary", Name: "web", UID: "web"}
)

func deployment(conditions ...appsv1.DeploymentConditionType) moment {
	d := &appsv1.Deployment{ObjectMeta: web}
	for _, kind := range conditions {
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{
			Type: kind, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: "no \x1b[2Jroom",
		})
	}
	return moment{workload: resource.Item{Kind: resource.Deployment, Object: d}}
}

func statefulSet(pods, available int32, update string) moment {
	return moment{workload: resource.Item{Kind: resource.StatefulSet, Object: &appsv1.StatefulSet{
		ObjectMeta: web, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(3))},
		Status: appsv1.StatefulSetStatus{Replicas: pods, AvailableReplicas: available, UpdateRevision: update},
	}}}
}

func TestOnlyWhatHasBecomeWorseFailsAStage(t *testing.T) {
	const available, failure = appsv1.DeploymentAvailable, appsv1.DeploymentReplicaFailure
	up, down, refused, whole := deployment(available), deployment(), deployment(available, failure), statefulSet(3, 3, "")
	elsewhere := deployment(failure)
	elsewhere.workload.Object.SetNamespace("unreached")
	for name, c := range map[string]struct {
		// Each moment but the last begins a stage.
		moments          []moment
		failure, waiting string
	}{
		"stays available":          {[]moment{up, up}, "", ""},
		"goes down":                {[]moment{up, down}, "Deployment canary/web is not available", ""},
		"is refused while up":      {[]moment{up, refused}, `has its pods refused: no \x1b[2Jroom`, ""},
		"was down":                 {[]moment{down, down}, "", ""},
		"was refused":              {[]moment{refused, refused}, "", ""},
		"is new and starting":      {[]moment{{}, down}, "", ""},
		"is new and refused":       {[]moment{{}, refused}, "has its pods refused", ""},
		"is deleted":               {[]moment{up, {}}, "", ""},
		"is in a later stage":      {[]moment{{}, elsewhere}, "", ""},
		"broke under the last one": {[]moment{up, refused, refused}, "", "has not recovered"},
		"has recovered since":      {[]moment{up, refused, up}, "", ""},
		"set loses a pod":          {[]moment{whole, statefulSet(2, 2, "new")}, "has 2 of its 3 pods", ""},
		"set has a pod down":       {[]moment{whole, statefulSet(3, 2, "")}, "is not available", ""},
		"set is updated":           {[]moment{whole, statefulSet(3, 2, "new")}, "", ""},
		"namespace fails":          {[]moment{{}, {standing: failing}}, "namespace canary is not Ready", ""},
		"namespace had failed":     {[]moment{{standing: failing}, {standing: failing}}, "", ""},
		"namespace is behind": {
			[]moment{{}, {standing: brake.Standing{Planned: true, Behind: true, Failure: "old news"}}}, "", "yet to converge",
		},
	} {
		for _, others := range []int{0, 50} {
			var result brake.Result
			for _, m := range c.moments {
				result, _ = m.check(t, others, result.Record)
			}
			says := func(got, want string) bool { return (got == "") == (want == "") && strings.Contains(got, want) }
			if !says(result.Failure, c.failure) || !says(result.Waiting, c.waiting) {
				t.Errorf("%s, beside %d namespaces: failure %q, waiting %q", name, others, result.Failure, result.Waiting)
			}
		}
	}
}

func TestAFailedListIsAnError(t *testing.T) {
	away := errors.New("away")
	if _, err := (moment{err: away}).check(t, 0, nil); !errors.Is(err, away) {
		t.Errorf("got %v", err)
	}
}
