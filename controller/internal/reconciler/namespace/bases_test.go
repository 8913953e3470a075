package namespace

import (
	"slices"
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

func TestOnlyTheReadersOfAnEditAreOutdatedAndEachByItsOwnRevision(t *testing.T) {
	revision := func(id string) *model.Environment {
		cfg, err := config.Parse([]byte("{version: 1, rollout: {stages: [{tenants: [acme, bolt]}]}, " +
			"tenants: {acme: {id: a" + id + "}, bolt: {}, cole: {id: c" + id + "}}}"))
		if err != nil {
			t.Fatal(err)
		}
		return &model.Environment{Config: cfg}
	}
	first, second := revision("1"), revision("2")
	latest, cluster := first, snapshot.New()
	b := newBases(all.Features, func() *model.Environment { return latest })
	planned := func(name string, env *model.Environment) (outdated bool) {
		view := plan.View{Features: all.Features, Environment: env, Cluster: cluster}
		return b.record(name, env, plan.Outcome{Plan: plan.Namespace(view, name)})
	}
	for name, tenant := range map[string]string{"early": "acme", "late": "cole", "other": "bolt"} {
		cluster.Put(resource.Namespace, &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labels.Tenant: tenant}},
		})
		if planned(name, first) {
			t.Errorf("%s is outdated at once", name)
		}
	}

	latest = &model.Environment{Config: first.Config, Candidate: second, Stage: 1}
	if got := b.outdated(); !slices.Equal(got, []string{"early"}) {
		t.Errorf("after the edit has reached early and other, %v are outdated", got)
	}
	if !b.get("early").standing.Behind || b.get("other").standing.Behind {
		t.Error("a stage should wait for early, and not for other")
	}
	if latest = second; !planned("late", first) || planned("other", first) {
		t.Error("of the plans that were under way during the edit, just that of late should be outdated")
	}
}
