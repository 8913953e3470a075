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
		cfg, err := config.Parse([]byte("{version: 1, tenants: {acme: {id: " + id + "}, bolt: {}}}"))
		if err != nil {
			t.Fatal(err)
		}
		return &model.Environment{Config: cfg}
	}
	first, second := revision("one"), revision("two")
	inForce := map[string]*model.Environment{}
	b := newBases(all.Features, func(namespace string) *model.Environment { return inForce[namespace] })
	cluster := snapshot.New()
	planned := func(name string, env *model.Environment) (outdated bool) {
		return b.record(name, env, plan.Namespace(plan.View{Features: all.Features, Environment: env, Cluster: cluster},
			name))
	}
	for name, tenant := range map[string]string{"early": "acme", "late": "acme", "other": "bolt"} {
		cluster.Put(resource.Namespace, &corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labels.Tenant: tenant}},
		})
		if inForce[name] = first; planned(name, first) {
			t.Errorf("%s is outdated at once", name)
		}
	}

	inForce["early"], inForce["other"] = second, second
	if got := b.outdated(); !slices.Equal(got, []string{"early"}) {
		t.Errorf("after the edit has reached early and other, %v are outdated", got)
	}
	if inForce["late"] = second; !planned("late", first) || planned("other", first) {
		t.Error("of the plans that were under way during the edit, just that of late should be outdated")
	}
}
