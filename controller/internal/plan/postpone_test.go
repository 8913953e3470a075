package plan_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func TestOnlyThePlanAfterAnUpdateOfLimitsIsPostponed(t *testing.T) {
	cluster := snapshot.New()
	for _, step := range []struct {
		profile, fenced string
		postponed       bool
	}{
		{"quota: {pods: 0}", "", false},
		{"quota: {pods: 1}", "", false},
		{"quota: {pods: 2}", "tenant", true},
		{"quota: {pods: 3}, network: {sameTenant: false}", "tenant", false},
		{"quota: {pods: 4}, network: {sameTenant: false}, access: {clusterRole: edit, groups: devs}", "tenant", false},
	} {
		cluster.Put(resource.Namespace, &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{labels.Tenant: "acme"}},
			Status: corev1.NamespaceStatus{
				Conditions: []corev1.NamespaceCondition{{Type: labels.ConditionFenced, Message: step.fenced}},
			},
		})
		cfg, err := config.Parse(fmt.Appendf(nil, "version: 1\nprofiles: {default: {%s}}", step.profile))
		if err != nil {
			t.Fatal(err)
		}
		outcome := plan.Converge(t.Context(), plan.View{
			Features: all.Features, Environment: &model.Environment{Config: cfg}, Cluster: cluster,
			Postpone: func() bool { return true },
		}, "shop", cluster)
		if outcome.Pending != step.postponed || len(outcome.Done) == 0 {
			t.Errorf("%s: after %v, pending is %v", step.profile, outcome.Done, outcome.Pending)
		}
	}
}
