package snapshot_test

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func put(s *snapshot.Snapshot, kind resource.Kind, namespace, name string, set map[string]string) resource.Ref {
	obj := kind.New()
	obj.SetNamespace(namespace)
	obj.SetName(name)
	obj.SetLabels(set)
	s.Put(kind, obj)
	return resource.RefTo(kind, obj)
}

func wantNames(t *testing.T, objects []resource.Object, want ...string) {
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
	put(s, resource.NetworkPolicy, "shop", "c", web)
	gone := put(s, resource.NetworkPolicy, "shop", "d", web)
	put(s, resource.NetworkPolicy, "shop", "a", web)
	put(s, resource.NetworkPolicy, "shop", "b", nil)
	put(s, resource.NetworkPolicy, "bank", "z", web)
	put(s, resource.RoleBinding, "shop", "e", web)
	s.Remove(gone)

	query := model.Query{Kind: resource.NetworkPolicy, Scope: "shop"}
	wantNames(t, s.List(query), "a", "b", "c")
	query.Selector = metav1.LabelSelector{MatchLabels: web}
	wantNames(t, s.List(query), "a", "c")
	wantNames(t, s.All(resource.NetworkPolicy), "z", "a", "b", "c")
	if obj := s.Get(gone); obj != nil {
		t.Errorf("got %v after its removal", obj)
	}
}

func TestNamespaceMovesWithItsTeam(t *testing.T) {
	s := snapshot.New()
	put(s, resource.Namespace, "", "lab", map[string]string{labels.Team: "red", labels.Space: labels.SpaceTeam})
	ref := put(s, resource.Namespace, "", "lab", map[string]string{labels.Team: "blue", labels.Space: labels.SpaceTeam})
	wantNames(t, s.List(model.Query{Kind: resource.Namespace, Scope: "red"}))
	wantNames(t, s.List(model.Query{Kind: resource.Namespace, Scope: "blue"}), "lab")

	s.Remove(ref)
	wantNames(t, s.List(model.Query{Kind: resource.Namespace, Scope: "red"}))
	wantNames(t, s.List(model.Query{Kind: resource.Namespace, Scope: "blue"}))
}

func TestPristine(t *testing.T) {
	s, ours := snapshot.New(), map[string]string{labels.ManagedBy: labels.Manager, labels.OwningFeature: "tenant"}
	put(s, resource.NetworkPolicy, "shop", "theirs", nil)
	put(s, resource.State, "hedgerow-system", resource.StateName, ours)
	if !s.Pristine() {
		t.Error("a cluster without an owned object is not pristine")
	}
	put(s, resource.NetworkPolicy, "shop", tenant.IngressWall, ours)
	if s.Pristine() {
		t.Error("a cluster with an owned policy is pristine")
	}
}

func TestAForkLeavesItsBaseAlone(t *testing.T) {
	base := snapshot.New()
	put(base, resource.Pod, "a", "kept", nil)
	replaced, removed := put(base, resource.Pod, "a", "replaced", nil), put(base, resource.Pod, "a", "removed", nil)
	fork := base.Fork().Fork()
	put(fork, resource.Pod, "a", "added", nil)
	put(fork, resource.Pod, "a", "replaced", map[string]string{"new": "true"})
	fork.Remove(removed)

	query := model.Query{Kind: resource.Pod, Scope: "a"}
	wantNames(t, fork.List(query), "added", "kept", "replaced")
	wantNames(t, fork.All(resource.Pod), "added", "kept", "replaced")
	wantNames(t, base.List(query), "kept", "removed", "replaced")
	if fork.Get(removed) != nil || fork.Get(replaced).GetLabels() == nil || base.Get(replaced).GetLabels() != nil {
		t.Error("Get does not tell the fork from its base")
	}
}
