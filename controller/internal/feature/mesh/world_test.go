package mesh_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// world is a cluster in memory with its own clock, in which the namespace shop asks for the mesh main.
type world struct {
	*snapshot.Snapshot
	t   *testing.T
	env *model.Environment
	now time.Time
}

// newWorld takes further keys of the mesh.
func newWorld(t *testing.T, keys string) *world {
	t.Helper()
	w := &world{Snapshot: snapshot.New(), t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	w.configure(keys)
	w.put(resource.Namespace, `metadata: {name: istio-system}`)
	w.put(resource.Namespace, `metadata: {name: shop, creationTimestamp: %q, labels: {hedgerow.dev/mesh: main}}`,
		w.now.Format(time.RFC3339))
	return w
}

func (w *world) configure(keys string) {
	w.t.Helper()
	cfg, err := config.Parse(fmt.Appendf(nil, `{version: 1, meshes: {main: {namespace: istio-system, %s}}}`, keys))
	if err != nil {
		w.t.Fatal(err)
	}
	w.env = addresses.Environment("hedgerow-system", cfg, nil)
}

func (w *world) put(kind resource.Kind, format string, args ...any) resource.Ref {
	w.t.Helper()
	obj := parse(w.t, kind, fmt.Sprintf(format, args...))
	w.Put(kind, obj)
	return resource.RefTo(kind, obj)
}

func parse(t *testing.T, kind resource.Kind, text string) resource.Object {
	t.Helper()
	obj := kind.New()
	if _, ok := obj.(*unstructured.Unstructured); ok {
		text = fmt.Sprintf("kind: %s\n%s", kind, text)
	}
	if err := yaml.UnmarshalStrict([]byte(text), obj); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return obj
}

func (w *world) shop() resource.Object {
	return w.Get(resource.Ref{Kind: resource.Namespace, Name: "shop"})
}

// relabel sets a label of shop, or removes it if the value is empty.
func (w *world) relabel(key, value string) {
	shop := w.shop().DeepCopyObject().(resource.Object)
	if shop.GetLabels()[key] = value; value == "" {
		delete(shop.GetLabels(), key)
	}
	w.Put(resource.Namespace, shop)
}

// converge carries out the plans of shop, and wants them to end with these problems.
func (w *world) converge(want ...model.Reason) plan.Outcome {
	w.t.Helper()
	outcome := plan.Converge(w.t.Context(), plan.View{Features: all.Features, Environment: w.env, Cluster: w.Snapshot,
		Now: w.now}, "shop", w)
	var got []model.Reason
	for _, problem := range outcome.Problems {
		got = append(got, problem.Reason)
	}
	if !cmp.Equal(want, got) {
		w.t.Fatalf("got the problems %v, want %v", outcome.Problems, want)
	}
	return outcome
}

func (w *world) member() bool { return w.shop().GetLabels()[labels.MemberOf] == "main" }

func (w *world) has(kind resource.Kind, name string) bool {
	return w.Get(resource.Ref{Kind: kind, Namespace: "shop", Name: name}) != nil
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
