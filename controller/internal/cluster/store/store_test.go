package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/internal/feature/all"
	"hedgerow.dev/hedgerow/controller/internal/feature/mesh"
	"hedgerow.dev/hedgerow/controller/internal/feature/notebook"
	"hedgerow.dev/hedgerow/controller/internal/feature/team"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// idle gives a cache that never runs, and the events that it tells of.
func idle(t *testing.T, kind resource.Kind) (*kindCache, *[]Event) {
	t.Helper()
	var events []Event
	c, err := New(nil, Options{
		Labels: all.Features.ReadsLabels, Log: logrus.New(), Handle: func(e Event) { events = append(events, e) },
	}).newCache(resource.Ref{Kind: kind}, terms{})
	if err != nil {
		t.Fatal(err)
	}
	return c, &events
}

func manyKeys(count int) map[string]string {
	keys := map[string]string{}
	for i := range count {
		keys["key-"+strconv.Itoa(i)] = "v"
	}
	return keys
}

func mark(obj resource.Object) {
	marks := obj.GetLabels()
	if marks == nil {
		marks = map[string]string{}
	}
	marks[labels.ManagedBy], marks[labels.OwningFeature] = labels.Manager, "tenant"
	obj.SetLabels(marks)
}

// policy weighs about so many bytes, nearly all of which it shares with the others.
func policy(namespace, name string, weight int) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, UID: types.UID(name), ResourceVersion: "1",
			Finalizers: []string{padding[:weight]},
		},
		Spec: networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{model.Ingress}},
	}
}

var padding = strings.Repeat("x", 10<<20)

func stubs(items ...resource.Object) (count int) {
	for _, item := range items {
		if resource.IsStub(unwrap(item)) {
			count++
		}
	}
	return count
}

func TestNoPartOfSomeoneElsesObjectIsKeptLarge(t *testing.T) {
	const count = 25000
	keys := manyKeys(count)
	growths := map[string]func(resource.Object){
		"labels":      func(o resource.Object) { o.SetLabels(keys) },
		"annotations": func(o resource.Object) { o.SetAnnotations(keys) },
		"finalizers":  func(o resource.Object) { o.SetFinalizers([]string{padding}) },
		"owners":      func(o resource.Object) { o.SetOwnerReferences([]metav1.OwnerReference{{Name: padding}}) },
		"content": func(o resource.Object) {
			switch o := o.(type) {
			case *networkingv1.NetworkPolicy:
				o.Spec.Ingress, o.Spec.PodSelector.MatchLabels = make([]model.IngressRule, count), keys
			case *rbacv1.RoleBinding:
				o.Subjects, o.RoleRef.Name = make([]rbacv1.Subject, count), padding
			case *corev1.LimitRange:
				o.Spec.Limits = make([]corev1.LimitRangeItem, count)
			case *corev1.ResourceQuota:
				o.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScope(padding)}
			case *corev1.ConfigMap:
				o.Data = map[string]string{"spec": padding[:100<<10]}
			case *unstructured.Unstructured:
				o.Object["spec"] = map[string]any{"desc": padding[:2<<20]}
			}
		},
	}
	for _, kind := range []resource.Kind{
		resource.NetworkPolicy, resource.RoleBinding, resource.LimitRange, resource.ResourceQuota,
		team.PodSetting, team.PodDefault,
		mesh.NetworkAttachment, notebook.Kind, mesh.Kiali, resource.Namespace,
	} {
		c, _ := idle(t, kind)
		for part, grow := range growths {
			for _, name := range []string{"theirs", "hedgerow-tenant"} {
				obj := kind.New()
				obj.SetName(name)
				grow(obj)
				if kept := unwrap(c.admit(obj)); resource.WeightOf(kept) > 4<<10 || kept.GetName() != name {
					t.Errorf("of %s %s with large %s, %d bytes are kept", kind, name, part, resource.WeightOf(kept))
				}
			}
		}
	}
}

func TestStubAndWholeObjectAreJudgedAlike(t *testing.T) {
	c, _ := idle(t, resource.NetworkPolicy)
	for weight, want := range map[int]bool{resource.MaxObject - 500: false, resource.MaxObject: true} {
		whole := policy("a", "theirs", weight)
		mark(whole) // The labels alone hide nothing.
		whole.Finalizers[0] = padding[:weight-resource.WeightOf(whole.Labels)]
		whole.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: padding[:1000]}
		kept := unwrap(c.admit(whole.DeepCopy()))
		if resource.NetworkPolicy.Oversized(whole) != want || resource.NetworkPolicy.Oversized(kept) != want ||
			resource.Weight(kept) != resource.Weight(whole) {
			t.Errorf("at %d bytes, the whole is oversized: %t, and what is kept: %t; want %t",
				weight, resource.NetworkPolicy.Oversized(whole), resource.NetworkPolicy.Oversized(kept), want)
		}
		if !model.Governs(kept.(*networkingv1.NetworkPolicy), model.Ingress) || kept.GetUID() != whole.UID {
			t.Errorf("what is kept lost its identity or its policyTypes: %v", kept)
		}
		if resource.NetworkPolicy.SameContent(kept, whole) == want {
			t.Errorf("at %d bytes, the same content: %t", weight, want)
		}
	}
}

func TestCrowdedNamespaceKeepsOnlyStubsUntilThereIsRoom(t *testing.T) {
	c, _ := idle(t, resource.NetworkPolicy)
	neighbour := c.admit(policy("b", "p", 1000))
	var wholes, items []resource.Object
	for i := range 5 {
		wholes = append(wholes, policy("a", strconv.Itoa(i), 1000_000))
		items = append(items, c.admit(wholes[i]))
		if crowded := i == 4; (stubs(items...) == len(items)) != crowded ||
			resource.NetworkPolicy.Crowded(wholes) != crowded {
			t.Fatalf("of %d policies %d are stubs, and Crowded says %t", i+1, stubs(items...),
				resource.NetworkPolicy.Crowded(wholes))
		}
	}
	if stubs(neighbour) > 0 || len(c.ledger.refillable()) > 0 || c.ledger.restore(wholes[0]) {
		t.Fatal("the neighbour suffers, or the crowded namespace is read again")
	}

	c.ledger.remove(wholes[4])
	if got := c.ledger.refillable(); !slices.Equal(got, []string{"a"}) {
		t.Fatalf("the namespaces to read again are %v, want a", got)
	}
	for _, whole := range wholes[:4] {
		c.ledger.restore(whole)
	}
	if stubs(items[:4]...) > 0 || len(c.ledger.refillable()) > 0 {
		t.Errorf("%d policies are still stubs", stubs(items[:4]...))
	}
}

func TestNamespaceThatHasTheMostMakesRoom(t *testing.T) {
	c, _ := idle(t, resource.NetworkPolicy)
	modest := []resource.Object{c.admit(policy("early", "p", 100_000))}
	var items []resource.Object
	for i := range 400 {
		items = append(items, c.admit(policy(fmt.Sprint("ns", i/4), strconv.Itoa(i), 1000_000)))
	}
	modest = append(modest, c.admit(policy("late", "p", 100_000)))
	if kept := len(items) - stubs(items...); kept > resource.NetworkPolicy.Info().Budget/1000_000 || kept < 40 ||
		stubs(modest...) > 0 {
		t.Errorf("%d large policies are kept, and %d modest ones are not", kept, stubs(modest...))
	}
}

func TestMarkedObjectsAreBoundedUnlessTheDaemonWroteThem(t *testing.T) {
	c, _ := idle(t, resource.NetworkPolicy)
	var wholes, items []resource.Object
	for i, weight := range []int{10 << 20, 10 << 20, 1000} {
		wholes = append(wholes, policy("a", fmt.Sprint("hedgerow-tenant-", i), weight))
		mark(wholes[i])
		items = append(items, c.admit(wholes[i]))
	}
	if stubs(items[1]) != 1 || stubs(items...) != 1 || !resource.NetworkPolicy.Marked(unwrap(items[1])) {
		t.Fatalf("%d are stubs, want the second alone, with its labels", stubs(items...))
	}
	if c.ledger.pin(wholes[1]); stubs(items...) > 0 {
		t.Error("what the daemon wrote stays a stub, and would be written for ever")
	}
}

func TestOwnedPodDefaultIsKeptAsADigestThatTellsAChange(t *testing.T) {
	c, _ := idle(t, team.PodDefault)
	copyOf := func(desc string) resource.Object {
		obj := team.PodDefault.New().(*unstructured.Unstructured)
		obj.Object["spec"] = map[string]any{"desc": desc + padding[:30<<10]}
		mark(obj)
		return obj
	}
	kept := c.admit(c.admit(copyOf("a")))
	if resource.WeightOf(kept) > 4<<10 || !team.PodDefault.SameContent(kept, copyOf("a")) ||
		team.PodDefault.SameContent(kept, copyOf("b")) {
		t.Errorf("what is kept is large, or does not stand for its spec: %.300v", kept)
	}
}

func TestWriteThatIsUndoneDuringAGapInTheWatchIsNews(t *testing.T) {
	binding := func(version, group string) *rbacv1.RoleBinding {
		return &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "hedgerow-tenant", ResourceVersion: version},
			Subjects:   []rbacv1.Subject{{Name: group}},
		}
	}
	for name, relist := range map[string]func(*kindCache, Event){
		"the event comes first": func(c *kindCache, event Event) { c.observe(event) },
		"the sweep comes first": func(c *kindCache, event Event) { c.sweep(); c.observe(event) },
	} {
		c, events := idle(t, resource.RoleBinding)
		c.remember(write{object: binding("2", "new")})
		undone := binding("3", "old")
		if err := c.informer.GetStore().Replace([]any{undone}, "3"); err != nil {
			t.Fatal(err)
		}
		relist(c, Event{Old: binding("1", "old"), New: undone})
		if !slices.ContainsFunc(*events, func(e Event) bool { return !e.OwnWrite && e.Matters() }) {
			t.Errorf("when %s, nothing is enqueued", name)
		}
	}
}

func TestEventThatOvertakesTheAnswerToAWriteIsKnownAsOwn(t *testing.T) {
	binding := func(version string) *rbacv1.RoleBinding {
		return &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "hedgerow-tenant", ResourceVersion: version},
		}
	}
	for _, written := range []bool{true, false} {
		c, events := idle(t, resource.RoleBinding)
		release := c.holdEvents(resource.RefTo(resource.RoleBinding, binding("")))
		if err := c.informer.GetStore().Replace([]any{binding("2")}, "2"); err != nil {
			t.Fatal(err)
		}
		c.observe(Event{Old: binding("1"), New: binding("2")})
		if written {
			c.remember(write{object: binding("2")})
		}
		release()
		if len(*events) != 1 || (*events)[0].OwnWrite != written {
			t.Errorf("the write succeeded: %t; got the events %+v", written, *events)
		}
	}
}

func TestOnlyRefusalsThatGoOnAreALockout(t *testing.T) {
	refused, away := apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no")), errors.New("no connection")
	for name, row := range map[string]struct {
		answers []error // three seconds apart
		lost    bool
	}{
		"an outage":                  {answers: []error{away, away, away, away}},
		"a server that starts":       {answers: []error{away, away, refused, refused}},
		"a server that starts twice": {answers: []error{refused, away, away, refused}},
		"a lost right":               {answers: []error{refused, refused, refused}, lost: true},
		"and then an outage":         {answers: []error{refused, refused, refused, away}, lost: true},
		"a right given back":         {answers: []error{refused, refused, refused, nil}},
	} {
		var l lockout
		for i, err := range row.answers {
			l.note(err, time.Unix(int64(3*i), 0))
		}
		if lost := l.err != nil; lost != row.lost {
			t.Errorf("%s: locked out: %t, want %t", name, lost, row.lost)
		}
	}
}

func TestOnlyASourcesContentIsCached(t *testing.T) {
	kind := resource.Copies{APIVersion: "v1", Kind: "Secret", Name: "regcred"}.Set()
	c, _ := idle(t, kind)
	c.terms.sources = []string{"platform"}
	for namespace, kept := range map[string]bool{"platform": true, "theirs": false, "copied": false} {
		secret := kind.NewCustom(metav1.ObjectMeta{Name: "regcred"})
		secret.SetNamespace(namespace)
		secret.Object["data"] = map[string]any{"key": "content"}
		if namespace == "copied" {
			secret.SetLabels(map[string]string{labels.Copy: "true"})
			mark(secret)
		}
		cached := c.admit(secret)
		if got := fmt.Sprintf("%+v", reflect.Indirect(reflect.ValueOf(cached))); strings.Contains(got, "content") != kept {
			t.Errorf("of the Secret in %s, the cache has %s", namespace, got)
		}
	}
}
