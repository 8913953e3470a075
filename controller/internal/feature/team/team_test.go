package team_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// world holds the team space vision and its user space ada. Like the API server, it gives each write a version.
type world struct {
	*snapshot.Snapshot
	view    plan.View
	version int
}

func newWorld() *world {
	w := &world{Snapshot: snapshot.New()}
	w.view = plan.View{Features: all.Features, Environment: &model.Environment{Config: config.Builtin()}, Cluster: w,
		Memo: &feature.Memo{}}
	for name, space := range map[string]string{"vision": labels.SpaceTeam, "ada": labels.SpaceUser} {
		w.Put(resource.Namespace, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			labels.Team: "vision", labels.Space: space, "app.kubernetes.io/part-of": "kubeflow-profile",
		}}})
	}
	return w
}

func (w *world) Write(ctx context.Context, change model.Change) (resource.Object, error) {
	if w.version++; change.After != nil {
		change.After.SetResourceVersion(strconv.Itoa(w.version))
	}
	return w.Snapshot.Write(ctx, change)
}

// offer puts the settings s0, s1 and so on into a namespace.
func (w *world) offer(namespace string, count int, spec string) {
	for i := range count {
		w.Put(team.PodSetting, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("s", i)},
			Data:       map[string]string{"spec": spec},
		})
	}
}

// want converges a namespace, and compares its writes and then the reasons of its problems.
func (w *world) want(t *testing.T, namespace string, want ...string) {
	t.Helper()
	outcome := plan.Converge(t.Context(), w.view, namespace, w)
	var got []string
	for _, change := range outcome.Done {
		got = append(got, change.String())
	}
	for _, problem := range outcome.Problems {
		got = append(got, string(problem.Reason))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", namespace, diff)
	}
}

func TestAnUnchangedCopyCostsTheSameWhateverItHolds(t *testing.T) {
	allocations := func(variables int) float64 {
		w := newWorld()
		w.offer("vision", 10, "env:\n"+strings.Repeat("- {name: A, value: '${namespace}'}\n", variables))
		plan.Converge(t.Context(), w.view, "ada", w)
		return testing.AllocsPerRun(3, func() { w.want(t, "ada") })
	}
	if small, large := allocations(1), allocations(100); large > 1.1*small {
		t.Errorf("a plan allocates %.0f times with small settings, and %.0f times with large ones", small, large)
	}
}

func TestACopyThatWasCurrentIsStillRepaired(t *testing.T) {
	for name, tamper := range map[string]func(*unstructured.Unstructured){
		"spec": func(c *unstructured.Unstructured) { c.Object["spec"] = map[string]any{"desc": "mine"} },
		"source": func(c *unstructured.Unstructured) {
			c.SetAnnotations(map[string]string{resource.SourceAnnotation: "a/b"})
		},
		"owner": func(c *unstructured.Unstructured) { c.SetOwnerReferences([]metav1.OwnerReference{{Name: "a"}}) },
		"label": func(c *unstructured.Unstructured) {
			set := c.GetLabels()
			set[labels.Tenant] = "acme"
			c.SetLabels(set)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.offer("vision", 1, "args: [a]")
			w.want(t, "ada", "create PodDefault s0")
			copied := w.Get(resource.Ref{Kind: team.PodDefault, Namespace: "ada", Name: "s0"}).(*unstructured.Unstructured)
			copied = copied.DeepCopy()
			tamper(copied)
			copied.SetResourceVersion("100")
			w.Put(team.PodDefault, copied)
			plan.Namespace(w.view, "ada") // as when the first repair fails
			w.want(t, "ada", "update PodDefault s0")
		})
	}
}

func TestPastATeamsLimitsCopiesAreHeldAndDeletionsFollow(t *testing.T) {
	for name, tc := range map[string]struct {
		count int
		spec  string
	}{"many": {202, "args: [b]"}, "large": {10, "args: [" + strings.Repeat("x", 30_000) + "]"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			w.offer("vision", 2, "args: [a]")
			w.want(t, "ada", "create PodDefault s0", "create PodDefault s1")
			w.offer("vision", tc.count, tc.spec)
			w.want(t, "vision", "CopiesHeld")
			w.want(t, "ada", "CopiesHeld")
			w.Remove(resource.Ref{Kind: team.PodSetting, Namespace: "vision", Name: "s1"})
			w.want(t, "ada", "delete PodDefault s1", "CopiesHeld")
			w.Remove(resource.Ref{Kind: team.PodSetting, Namespace: "vision", Name: "s2"})
			if outcome := plan.Converge(t.Context(), w.view, "ada", w); len(outcome.Done) != tc.count-2 {
				t.Errorf("within the limits there are %d writes, want %d", len(outcome.Done), tc.count-2)
			}
		})
	}
}

func TestManyStraySettingsAreCountedAndFewAreNamed(t *testing.T) {
	w := newWorld()
	w.offer("ada", 500, "args: [a]")
	p := plan.Namespace(w.view, "ada")
	if len(p.Events) != 20 || len(p.Problems) != 21 || !strings.Contains(p.Problems[0].Message, "500 ConfigMaps") {
		t.Errorf("there are %d notices and %d problems, the first %q", len(p.Events), len(p.Problems), p.Problems[0])
	}
}
