package writer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"hedgerow.dev/hedgerow/controller/internal/cluster/election"
	"hedgerow.dev/hedgerow/controller/internal/cluster/kube"
	"hedgerow.dev/hedgerow/controller/internal/cluster/store"
	"hedgerow.dev/hedgerow/controller/internal/cluster/writer"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/metrics"
	"hedgerow.dev/hedgerow/test/harness"
)

var cluster *harness.Cluster

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{NoControllerManager: true}, func(_ context.Context, c *harness.Cluster) error {
		cluster = c
		return nil
	})
}

// rig is a writer with the shipped rights, a running store, and a namespace of its own. It is the writer's Lease too.
type rig struct {
	*writer.Writer
	t         *testing.T
	namespace string
	registry  *prometheus.Registry
	lease     error

	mu sync.Mutex
	// own has, for each event of a policy in the namespace, whether the store took it for the writer's.
	own []bool
}

func (r *rig) Context() context.Context { return r.t.Context() }
func (r *rig) Check() error             { return r.lease }

func newRig(t *testing.T) *rig {
	t.Helper()
	namespace, err := cluster.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "shop-", Annotations: map[string]string{"example.com/owner": "ada"}},
	}, metav1.CreateOptions{})
	harness.Must(t, err)
	account, err := clientcmd.BuildConfigFromFlags("", cluster.DaemonKubeconfig)
	harness.Must(t, err)
	client, err := kube.New(account, harness.Namespace)
	harness.Must(t, err)

	r := &rig{t: t, namespace: namespace.Name, registry: prometheus.NewRegistry()}
	r.Writer = &writer.Writer{Lease: r, Metrics: metrics.New(r.registry, "test"), Log: logrus.New()}
	r.Store = store.New(client, store.Options{
		Kinds: []resource.Kind{resource.Namespace, resource.Ledger, resource.NetworkPolicy},
		Log:   r.Log, Handle: r.observe,
	})
	ended := make(chan error)
	go func() { ended <- r.Store.Run(t.Context()) }()
	t.Cleanup(func() { harness.Must(t, <-ended) })
	cluster.Eventually(t, r.Store.Synced)
	harness.Must(t, r.Store.CatchUp(t.Context()))
	return r
}

func (r *rig) observe(event store.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if event.Kind == resource.NetworkPolicy && event.Objects()[0].GetNamespace() == r.namespace {
		r.own = append(r.own, event.OwnWrite)
	}
}

func (r *rig) policy(direction networkingv1.PolicyType) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "hedgerow-tenant-test"},
		Spec:       networkingv1.NetworkPolicySpec{PolicyTypes: []networkingv1.PolicyType{direction}},
	}
}

func (r *rig) cached() resource.Object {
	return r.Store.Get(resource.RefTo(resource.NetworkPolicy, r.policy("")))
}

// write changes the policy, from the version given.
func (r *rig) write(verb model.Verb, before resource.Object, direction networkingv1.PolicyType) error {
	change := model.Change{Verb: verb, Kind: resource.NetworkPolicy, Before: before}
	if verb != model.Delete {
		change.After = r.policy(direction)
	}
	if verb == model.Update {
		change.After.SetResourceVersion(before.GetResourceVersion())
	}
	_, err := r.Write(r.t.Context(), change)
	return err
}

func (r *rig) wantEvents(own ...bool) {
	r.t.Helper()
	cluster.Eventually(r.t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !slices.Equal(r.own, own) {
			return fmt.Errorf("the events that are own writes are %v, want %v", r.own, own)
		}
		return nil
	})
}

// wantCounted takes each series of hedgerow_writes_total as kind, result, verb and count.
func (r *rig) wantCounted(want ...string) {
	r.t.Helper()
	families, err := r.registry.Gather()
	harness.Must(r.t, err)
	var got []string
	for _, family := range families {
		for _, series := range family.Metric {
			if l := series.Label; family.GetName() == "hedgerow_writes_total" {
				got = append(got, fmt.Sprint(l[0].GetValue(), " ", l[1].GetValue(), " ", l[2].GetValue(), " ",
					series.Counter.GetValue()))
			}
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("the writes are counted as %q, want %q", got, want)
	}
}

func TestAWriteShowsAtOnceAndItsEventIsNoNews(t *testing.T) {
	r := newRig(t)
	for _, step := range []struct {
		verb      model.Verb
		direction networkingv1.PolicyType
	}{{model.Create, model.Ingress}, {model.Update, model.Egress}} {
		harness.Must(t, r.write(step.verb, r.cached(), step.direction))
		if got := r.cached(); got == nil || !resource.NetworkPolicy.SameContent(got, r.policy(step.direction)) {
			t.Fatalf("after the %s the store has %v", step.verb, got)
		}
	}
	harness.Must(t, r.write(model.Delete, r.cached(), ""))
	if left := r.Store.List(model.Query{Kind: resource.NetworkPolicy, Scope: r.namespace}); len(left) > 0 {
		t.Fatalf("after the delete the store has %v", left)
	}
	r.wantEvents(true, true, true)
	r.wantCounted("NetworkPolicy success create 1", "NetworkPolicy success delete 1", "NetworkPolicy success update 1")
}

func TestAWriteFromAnOldVersionIsRefused(t *testing.T) {
	r := newRig(t)
	harness.Must(t, r.write(model.Create, nil, model.Ingress))
	old := r.cached()
	r.wantEvents(true)
	cluster.MustKubectl(t, "label", "-n", r.namespace, "netpol", old.GetName(), "edited=yes")
	r.wantEvents(true, false)

	for _, verb := range []model.Verb{model.Create, model.Update, model.Delete} {
		if err := r.write(verb, old, model.Egress); !kube.Stale(err) {
			t.Errorf("the %s gives %v, want a conflict", verb, err)
		}
	}
	if got := r.cached(); got == nil || got.GetLabels()["edited"] != "yes" {
		t.Errorf("the store has %v, want the edited policy", got)
	}
	r.wantCounted("NetworkPolicy conflict create 1", "NetworkPolicy conflict delete 1", "NetworkPolicy conflict update 1",
		"NetworkPolicy success create 1")
}

func TestNothingIsSentOnceTheLeaseIsLost(t *testing.T) {
	r := newRig(t)
	r.lease = election.ErrLeaseLost
	if err := r.write(model.Create, nil, model.Ingress); !errors.Is(err, election.ErrLeaseLost) {
		t.Errorf("the write gives %v, want that the Lease is lost", err)
	}
	if got := cluster.MustKubectl(t, "get", "-n", r.namespace, "netpol", "-o", "name"); got != "" {
		t.Errorf("the cluster has %s", got)
	}
	r.wantCounted()
}

func TestAWriteWithoutTheRightIsAnError(t *testing.T) {
	r := newRig(t)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: "web"}}
	_, err := r.Write(t.Context(), model.Change{Verb: model.Create, Kind: resource.Pod, After: pod})
	if !apierrors.IsForbidden(err) || !kube.LacksRight(err) {
		t.Errorf("the write gives %v, want a refusal by RBAC", err)
	}
	r.wantCounted("Pod error create 1")
}

func TestAPatchLeavesWhatTheCacheLeftOut(t *testing.T) {
	r := newRig(t)
	before := r.Store.Get(resource.Ref{Kind: resource.Namespace, Name: r.namespace}).(*corev1.Namespace)
	if len(before.Annotations) > 0 {
		t.Fatalf("the cache keeps the annotations %v", before.Annotations)
	}
	after := before.DeepCopy()
	after.Annotations = map[string]string{labels.Applied: "{}"}
	change := model.Change{Verb: model.Patch, Kind: resource.Namespace, Before: before, After: after}
	stored, err := r.Write(t.Context(), change)
	harness.Must(t, err)
	change.Before, change.After = stored, before
	_, err = r.Write(t.Context(), change)
	harness.Must(t, err)

	got := cluster.MustKubectl(t, "get", "namespace", r.namespace, "-o", "jsonpath={.metadata.annotations}")
	if want := `{"example.com/owner":"ada"}`; got != want {
		t.Errorf("the annotations are %s, want %s", got, want)
	}
}

// A watch that cannot be decoded would pass unseen in a store, whose informer lists again.
func TestDefinitionsAreListedAndWatchedAsMetadata(t *testing.T) {
	const name, definition = "toys.example.com", `{"metadata": {"name": "toys.example.com"}, "spec": {
		"group": "example.com", "scope": "Namespaced", "names": {"plural": "toys", "kind": "Toy"}, "versions": [
			{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`
	account, err := clientcmd.BuildConfigFromFlags("", cluster.DaemonKubeconfig)
	harness.Must(t, err)
	client, err := kube.New(account, harness.Namespace)
	harness.Must(t, err)
	harness.Must(t, cluster.Client.Discovery().RESTClient().Post().SetHeader("Content-Type", "application/json").
		AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions").Body([]byte(definition)).Do(t.Context()).Error())

	read := model.Read{Kind: resource.Definition, Name: name}
	listed, err := client.List(t.Context(), read)
	if err != nil || len(listed) != 1 || listed[0].GetName() != name {
		t.Fatalf("the list gives %v, %v", listed, err)
	}
	events, err := client.Watch(t.Context(), read, metav1.ListOptions{TimeoutSeconds: new(int64(10))})
	harness.Must(t, err)
	defer events.Stop()
	event := <-events.ResultChan()
	if got, ok := event.Object.(*metav1.PartialObjectMetadata); !ok || got.UID != listed[0].GetUID() {
		t.Errorf("the watch gives %#v", event)
	}
}

// A copy is created by server-side apply, which would as gladly take over an object that a cache has yet to show.
func TestCreatingACopyTakesNothingOver(t *testing.T) {
	r := newRig(t)
	cluster.MustKubectl(t, "create", "role", "copies", "-n", r.namespace, "--resource=secrets", "--resource-name=regcred",
		"--verb=list,create,patch")
	cluster.MustKubectl(t, "create", "rolebinding", "copies", "-n", r.namespace, "--role=copies",
		"--user="+harness.DaemonUser)
	kind := resource.Copies{APIVersion: "v1", Kind: "Secret", Name: "regcred"}.Set()
	cluster.Eventually(t, func() error { // The client learns the plural when it lists.
		return r.Store.Read(t.Context(), model.Read{Kind: kind, Namespace: r.namespace}).Err
	})
	create := func(content string) error {
		secret := kind.NewCustom(metav1.ObjectMeta{Name: "regcred"})
		secret.SetNamespace(r.namespace)
		secret.Object["stringData"] = map[string]any{"key": content}
		_, err := r.Write(t.Context(), model.Change{Verb: model.Create, Kind: kind, After: secret})
		return err
	}
	harness.Must(t, create("first"))
	for _, content := range []string{"first", "second"} {
		if err := create(content); !apierrors.IsConflict(err) {
			t.Errorf("creating it again as %s gave %v, want a conflict", content, err)
		}
	}
}
