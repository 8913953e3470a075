package snapshot_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

func put(s *snapshot.Snapshot, kind model.Kind, namespace, name string, set map[string]string) model.Ref {
	obj := kind.New()
	obj.SetNamespace(namespace)
	obj.SetName(name)
	obj.SetLabels(set)
	s.Put(kind, obj)
	return model.RefTo(kind, obj)
}

func wantNames(t *testing.T, objects []model.Object, want ...string) {
	t.Helper()
	var got []string
	for _, obj := range objects {
		got = append(got, obj.GetName())
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListKeepsToKindScopeAndSelector(t *testing.T) {
	s, web := snapshot.New(), map[string]string{"app": "web"}
	put(s, model.NetworkPolicy, "shop", "c", web)
	gone := put(s, model.NetworkPolicy, "shop", "d", web)
	put(s, model.NetworkPolicy, "shop", "a", web)
	put(s, model.NetworkPolicy, "shop", "b", nil)
	put(s, model.NetworkPolicy, "bank", "z", web)
	put(s, model.RoleBinding, "shop", "e", web)
	s.Remove(gone)

	query := model.Query{Kind: model.NetworkPolicy, Scope: "shop"}
	wantNames(t, s.List(query), "a", "b", "c")
	query.Selector = metav1.LabelSelector{MatchLabels: web}
	wantNames(t, s.List(query), "a", "c")
	wantNames(t, s.All(model.NetworkPolicy), "z", "a", "b", "c")
	if obj := s.Get(gone); obj != nil {
		t.Errorf("got %v after its removal", obj)
	}
}

func TestNamespaceMovesWithItsTeam(t *testing.T) {
	s := snapshot.New()
	put(s, model.Namespace, "", "lab", map[string]string{labels.Team: "red", labels.Space: labels.SpaceTeam})
	ref := put(s, model.Namespace, "", "lab", map[string]string{labels.Team: "blue", labels.Space: labels.SpaceTeam})
	wantNames(t, s.List(model.Query{Kind: model.Namespace, Scope: "red"}))
	wantNames(t, s.List(model.Query{Kind: model.Namespace, Scope: "blue"}), "lab")

	s.Remove(ref)
	wantNames(t, s.List(model.Query{Kind: model.Namespace, Scope: "red"}))
	wantNames(t, s.List(model.Query{Kind: model.Namespace, Scope: "blue"}))
}

func TestPristine(t *testing.T) {
	s, ours := snapshot.New(), map[string]string{labels.ManagedBy: labels.Manager, labels.OwningFeature: "tenant"}
	put(s, model.NetworkPolicy, "shop", "theirs", nil)
	put(s, model.State, "hedgerow-system", model.StateName, ours)
	if !s.Pristine() {
		t.Error("a cluster without an owned object is not pristine")
	}
	put(s, model.NetworkPolicy, "shop", tenant.IngressWall, ours)
	if s.Pristine() {
		t.Error("a cluster with an owned policy is pristine")
	}
}

func TestAForkLeavesItsBaseAlone(t *testing.T) {
	base := snapshot.New()
	put(base, model.Pod, "a", "kept", nil)
	replaced, removed := put(base, model.Pod, "a", "replaced", nil), put(base, model.Pod, "a", "removed", nil)
	fork := base.Fork().Fork()
	put(fork, model.Pod, "a", "added", nil)
	put(fork, model.Pod, "a", "replaced", map[string]string{"new": "true"})
	fork.Remove(removed)

	query := model.Query{Kind: model.Pod, Scope: "a"}
	wantNames(t, fork.List(query), "added", "kept", "replaced")
	wantNames(t, fork.All(model.Pod), "added", "kept", "replaced")
	wantNames(t, base.List(query), "kept", "removed", "replaced")
	if fork.Get(removed) != nil || fork.Get(replaced).GetLabels() == nil || base.Get(replaced).GetLabels() != nil {
		t.Error("Get does not tell the fork from its base")
	}
}
