package plan_test

import (
	"context"
	"flag"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const kafkaPod = `metadata: {namespace: shop, name: kafka-0, labels: {name: kafka}}`

// shop is a converged namespace with the labels.
func shop(t *testing.T, set ...string) *world {
	t.Helper()
	w := newWorld(t, baseConfig)
	w.label("shop", set...)
	w.wantReasons(w.converge("shop"))
	return w
}

func TestEveryFeatureTogetherMatchesTheGoldenFile(t *testing.T) {
	w := shop(t, "tenant=acme", "profile=strict", "mesh=main", "messaging=events", labels.ClientPrefix+"shop=true")
	objects := []resource.Item{{Kind: resource.Namespace, Object: w.namespace("shop")}}
	var got []byte
	for _, owned := range append(objects, w.converge("shop").Owned...) {
		text, err := yaml.Marshal(owned.Object)
		if err != nil {
			t.Fatal(err)
		}
		got = append(append(got, "---\nkind: "+owned.Kind.String()+"\n"...), text...)
	}
	const path = "testdata/every-feature.yaml"
	if *update {
		if err := os.WriteFile(path, got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(got)); diff != "" {
		t.Errorf("-want +got; if that is meant, run with -update:\n%s", diff)
	}
}

func TestFencesComeFirstAndGoLast(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("shop", "tenant=acme", "mesh=main", "messaging=events")
	w.wantWrites("shop",
		"patch Namespace shop", "create NetworkPolicy messaging-kafka-*",
		"create NetworkPolicy tenant-ingress", "create NetworkPolicy tenant-egress",
		"create NetworkPolicy mesh-ingress", "create NetworkPolicy mesh-egress",
		"create LimitRange tenant", "create ResourceQuota tenant", "create RoleBinding tenant-access-acme-edit",
		"patch Namespace shop")

	w.wantWrites("shop")
	if len(w.reads) > 0 {
		t.Errorf("a converged namespace cost the reads %v", w.reads)
	}

	w.label("shop", "tenant-", "mesh-", "messaging-")
	outcome := w.wantWrites("shop",
		"patch Namespace shop",
		"delete RoleBinding tenant-access-acme-edit", "delete ResourceQuota tenant", "delete LimitRange tenant",
		"delete NetworkPolicy mesh-egress", "delete NetworkPolicy mesh-ingress",
		"delete NetworkPolicy tenant-egress", "delete NetworkPolicy tenant-ingress",
		"delete NetworkPolicy messaging-kafka-*", "patch Namespace shop", "patch Namespace shop")
	if outcome.Involved || len(outcome.Namespace.Labels) != 1 || len(outcome.Namespace.Annotations) != 0 {
		t.Errorf("something is left on %v", outcome.Namespace.ObjectMeta)
	}
}

func TestAFailedStepStopsOnlyThoseThatNeedIt(t *testing.T) {
	for refused, want := range map[string][]string{
		"tenant-ingress": {"create NetworkPolicy tenant-egress", "create LimitRange tenant", "create ResourceQuota tenant"},
		"LimitRange":     {"create NetworkPolicy tenant-ingress", "create NetworkPolicy tenant-egress"},
	} {
		t.Run(refused, func(t *testing.T) {
			w := newWorld(t, baseConfig)
			w.label("shop", "tenant=acme")
			w.refuse = named(refused)
			if outcome := w.wantWrites("shop", want...); len(outcome.Failed) != 1 {
				t.Errorf("got the failures %v, want one", outcome.Failed)
			}
		})
	}
}

func TestNoPodIsCarvedOutBeforeItsFenceStands(t *testing.T) {
	w := shop(t, "tenant=acme")
	w.label("shop", "messaging=events")
	w.refuse = named("messaging-kafka")
	w.wantWrites("shop", "patch Namespace shop", "update NetworkPolicy tenant-egress")
	w.refuse = nil
	w.wantWrites("shop", "create NetworkPolicy messaging-kafka-*", "update NetworkPolicy tenant-ingress",
		"patch Namespace shop")
}

func TestAFenceStaysOverItsPods(t *testing.T) {
	w := shop(t, "tenant=acme", "messaging=events")
	pod := w.add(resource.Pod, kafkaPod)
	w.label("shop", "messaging=renamed")
	outcome := w.wantWrites("shop",
		"patch Namespace shop", "create NetworkPolicy messaging-kafka-*", "update NetworkPolicy tenant-ingress",
		"patch Namespace shop")
	w.wantReasons(outcome, model.WaitingForPods)
	if outcome.After == 0 || outcome.After > 10*time.Second {
		t.Errorf("looks again after %v", outcome.After)
	}

	w.Remove(pod)
	w.blind = func(read model.Read) bool { return read.Kind == resource.Pod }
	w.wantReasons(w.wantWrites("shop"), model.WaitingForPods)

	// The pod is back with the new label too, so the new fence covers it.
	w.blind = nil
	w.add(resource.Pod, `metadata: {namespace: shop, name: kafka-0, labels: {name: kafka, app: kafka}}`)
	w.wantWrites("shop",
		"update NetworkPolicy tenant-ingress", "delete NetworkPolicy messaging-kafka-*", "patch Namespace shop")
}

func TestNoPolicyGoesOnTheWordOfACache(t *testing.T) {
	w := shop(t, "tenant=nobody")
	stale := snapshot.New()
	for _, owned := range w.converge("shop").Owned {
		if owned.Kind == resource.NetworkPolicy {
			stale.Put(owned.Kind, owned.Object)
		}
	}
	unlabelled := w.namespace("shop")
	unlabelled.Labels = nil
	stale.Put(resource.Namespace, unlabelled)
	view := w.view()
	view.Cluster = stale
	for _, change := range plan.Answered(context.Background(), view, "shop", w).Changes {
		if change.Verb == model.Delete {
			t.Errorf("would %s", change)
		}
	}

	w.label("shop", "tenant-")
	w.blind = func(model.Read) bool { return true }
	w.wantReasons(w.wantWrites("shop", "delete ResourceQuota tenant", "delete LimitRange tenant"), model.WriteFailed)
}

func TestAFormerTenantIsOutEvenWhileRemovalsAreHeld(t *testing.T) {
	w := shop(t, "tenant=acme")
	w.label("shop", "tenant=bolt", "profil=strict")
	w.wantReasons(w.converge("shop"), model.InvalidLabel)
	var groups []string
	for _, obj := range w.All(resource.RoleBinding) {
		for _, subject := range obj.(*rbacv1.RoleBinding).Subjects {
			groups = append(groups, subject.Name)
		}
	}
	if diff := cmp.Diff([]string{"bolt-devs"}, groups); diff != "" {
		t.Error(diff)
	}
	w.wantWrites("shop")
}

func TestAMistypedProfileKeyPutsUpNoWalls(t *testing.T) {
	w := newWorld(t, baseConfig)
	w.label("shop", "tenant=acme", "profle=adopt")
	w.wantReasons(w.wantWrites("shop"), model.InvalidLabel)
}

func TestALabelGetsItsEarlierValueBack(t *testing.T) {
	const key = "pod-security.kubernetes.io/enforce"
	w := shop(t, key+"=baseline", "tenant=acme", "profile=strict")
	if got := w.namespace("shop").Labels[key]; got != "restricted" {
		t.Fatalf("got %q", got)
	}
	w.label("shop", "profile-")
	w.wantWrites("shop", "patch Namespace shop")
	if got := w.namespace("shop").Labels[key]; got != "baseline" {
		t.Errorf("got %q", got)
	}
}

func TestPoliciesThatSwapPodsAreBridged(t *testing.T) {
	w := shop(t, "messaging=events", "tenant=nobody")
	policies := w.All(resource.NetworkPolicy)
	fence := policies[0].(*networkingv1.NetworkPolicy).DeepCopy()
	wall := policies[2].(*networkingv1.NetworkPolicy).DeepCopy()
	fence.Spec.PodSelector, wall.Spec.PodSelector = wall.Spec.PodSelector, fence.Spec.PodSelector
	w.Put(resource.NetworkPolicy, fence)
	w.Put(resource.NetworkPolicy, wall)
	w.wantWrites("shop", "create NetworkPolicy bridge-*", "update NetworkPolicy messaging-kafka-*",
		"update NetworkPolicy tenant-ingress", "delete NetworkPolicy bridge-*")
}

func TestAFinalizerKeepsAccessOnlyBriefly(t *testing.T) {
	w := shop(t, "tenant=acme")
	binding := w.All(resource.RoleBinding)[0].(*rbacv1.RoleBinding).DeepCopy()
	binding.Finalizers, binding.DeletionTimestamp = []string{"example.com/keep"}, new(metav1.NewTime(w.now))
	w.Put(resource.RoleBinding, binding)
	w.label("shop", "tenant-")
	outcome := w.wantWrites("shop")
	w.wantReasons(outcome, model.WriteFailed)

	w.now = w.now.Add(outcome.After)
	change := plan.Answered(context.Background(), w.view(), "shop", w).Changes[0]
	if change.Kind != resource.RoleBinding || change.Verb != model.Update || len(change.After.GetFinalizers()) > 0 {
		t.Errorf("would first %s", change)
	}
	if outcome := w.converge("shop"); len(outcome.Failed)+len(outcome.Owned) > 0 {
		t.Errorf("a rehearsal fails with %v, and leaves %v", outcome.Failed, outcome.Owned)
	}
}

func TestAnUnreadableRecordHaltsEverything(t *testing.T) {
	w := shop(t, "tenant=acme", "messaging=events")
	w.annotate("shop", labels.Applied, `{"format":2}`)
	w.label("shop", "messaging-")
	w.wantReasons(w.wantWrites("shop"), model.InvalidLabel)
}

func TestANamespaceThatNeverAskedIsLeftAlone(t *testing.T) {
	w := shop(t)
	w.add(resource.NetworkPolicy, `metadata: {namespace: shop, name: hedgerow-garden}`)
	if w.wantWrites("shop").Involved {
		t.Error("it is reported on")
	}
}
