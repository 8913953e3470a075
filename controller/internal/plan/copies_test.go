package plan_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// copyConfig has no walls and no limits, so that the writes are few.
const copyConfig = `
version: 1
profiles:
  default:
    extends: none
    network: {isolate: none}
    access: {clusterRole: edit, groups: "${tenant}-devs"}
  shared: {copy: {kind: Secret, name: key, from: platform}}
  vault: {copy: {kind: Secret, name: key, from: vault}}
  disk: {copy: {kind: PersistentVolumeClaim, name: key, from: platform}}
  noted: {namespaceAnnotations: {owner: "${tenant}"}}
`

const (
	admitAcme = "create RoleBinding tenant-profile-acme-edit"
	evictAcme = "delete RoleBinding tenant-profile-acme-edit"
	admitBolt = "create RoleBinding tenant-profile-bolt-edit"
)

func copiesOf(kind string) resource.Kind {
	return resource.Copies{APIVersion: "v1", Kind: kind, Name: "key"}.Set()
}

func (w *world) addSource(kind, namespace string) resource.Ref {
	return w.add(copiesOf(kind), fmt.Sprintf(
		"{apiVersion: v1, kind: %s, metadata: {name: key, namespace: %s}, spec: {from: %[2]s}}", kind, namespace))
}

// copiedTo gives acme's namespace shop, with a copy from platform.
func copiedTo(t *testing.T, kind, profile string) *world {
	t.Helper()
	w := newWorld(t, copyConfig)
	w.addSource(kind, "platform")
	w.label("shop", "tenant=acme", "profile="+profile)
	w.wantWrites("shop", "create "+kind+" key", admitAcme)
	w.wantWrites("shop")
	return w
}

func TestTheNextTenantsCopyWaitsUntilTheFormerIsOut(t *testing.T) {
	w := copiedTo(t, "Secret", "shared")
	w.addSource("Secret", "vault")
	w.label("shop", "tenant=bolt", "profile=vault")
	w.refuse = named("delete RoleBinding")
	w.wantWrites("shop")
	w.refuse = named("Secret")
	w.wantWrites("shop", evictAcme)
	w.refuse = nil
	w.wantWrites("shop", "update Secret key", admitBolt)
}

func TestNobodyNewGetsInBetweenACopyAndItsReplacement(t *testing.T) {
	w := copiedTo(t, "Secret", "shared")
	w.add(copiesOf("Secret"), "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: vault}, type: other}")
	w.label("shop", "tenant=bolt", "profile=vault")
	w.wantWrites("shop", evictAcme, "delete Secret key", "create Secret key", admitBolt)
}

func TestWithoutItsSourceACopyFromElsewhereLetsNobodyIn(t *testing.T) {
	w := copiedTo(t, "Secret", "shared")
	w.configure(copyConfig + "tenants: {acme: {access: {clusterRole: view, users: ada}}}")
	w.label("shop", "profile=vault")
	w.wantReasons(w.wantWrites("shop"), model.SourceMissing)
	w.label("shop", "tenant=bolt")
	w.wantReasons(w.wantWrites("shop", evictAcme, "delete Secret key"), model.SourceMissing)
}

func TestAMistakenLabelLetsNoNewTenantAtTheFormersCopy(t *testing.T) {
	w := copiedTo(t, "Secret", "shared")
	w.label("shop", "tenant=bolt", "profile=default", "mash=main")
	w.wantWrites("shop", "update RoleBinding tenant-profile-acme-edit")
}

func TestACopyIsNoSource(t *testing.T) {
	w := copiedTo(t, "Secret", "shared")
	w.label("vault", "tenant=acme", "profile=shared")
	w.converge("vault")
	w.label("shop", "profile=vault")
	w.wantReasons(w.wantWrites("shop"), model.CopyRefused)
}

type unlistedCopies struct{ model.Cluster }

func (u unlistedCopies) Served(kind resource.Kind) error {
	if kind.Phase() == resource.PhaseCopy {
		return model.ErrUnlisted
	}
	return u.Cluster.Served(kind)
}

func TestNobodyNewGetsInUntilTheCopiesAreListed(t *testing.T) {
	w := newWorld(t, copyConfig)
	w.label("shop", "tenant=bolt")
	view := w.view()
	view.Cluster = unlistedCopies{view.Cluster}
	if outcome := plan.Converge(context.Background(), view, "shop", w); len(outcome.Done) > 0 ||
		len(outcome.Problems) != 1 || !outcome.Problems[0].Awaited {
		t.Errorf("got the writes %v and the problems %v", outcome.Done, outcome.Problems)
	}
	w.wantWrites("shop", admitBolt)
}

// readCounter counts the reads of each kind in one namespace.
type readCounter struct {
	model.Cluster
	namespace string
	reads     map[resource.Kind]int
}

func (c readCounter) Get(ref resource.Ref) resource.Object {
	if ref.Namespace == c.namespace {
		c.reads[ref.Kind]++
	}
	return c.Cluster.Get(ref)
}

func (c readCounter) List(query model.Query) []resource.Object {
	if query.Scope == c.namespace {
		c.reads[query.Kind]++
	}
	return c.Cluster.List(query)
}

// A second read could give a newer version, and a write that the first one's resourceVersion then stops.
func TestAPlanReadsEachKindInItsNamespaceOnce(t *testing.T) {
	w := newWorld(t, `version: 1
profiles: {default: {network: {isolate: both}, copy: {kind: Secret, name: key, from: platform}}}
tenants: {acme: {budget: {pods: 10}}}
messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}`)
	w.addSource("Secret", "platform")
	w.label("shop", "tenant=acme", "messaging=events", "notebooks=true")
	w.add(resource.Ledger, `{metadata: {name: hedgerow-ledger-acme, namespace: hedgerow-system}, data: {format: "1",
  ledger: '{"budget": {"pods": "10"}, "namespaces": [{"name": "shop", "grant": {"pods": "10"}}]}'}}`)
	for _, when := range []string{"before", "after"} {
		view, counter := w.view(), readCounter{w.Snapshot, "shop", map[resource.Kind]int{}}
		view.Cluster = counter
		plan.Namespace(view, "shop")
		if most := slices.Max(slices.Collect(maps.Values(counter.reads))); most > 1 {
			t.Errorf("%s the writes, a plan made the reads %v", when, counter.reads)
		}
		w.converge("shop")
	}
}

func TestAFinalizerKeepsAClaimButNoSecret(t *testing.T) {
	held := func(kind, profile string) *world {
		w := copiedTo(t, kind, profile)
		copied := w.Get(resource.Ref{Kind: copiesOf(kind), Namespace: "shop", Name: "key"})
		copied.SetFinalizers([]string{"example.com/in-use"})
		copied.SetDeletionTimestamp(&metav1.Time{Time: w.now.Add(-time.Hour)})
		w.label("shop", "tenant=bolt", "profile-")
		return w
	}
	held("Secret", "shared").wantWrites("shop", evictAcme, "update Secret key", admitBolt)
	w := held("PersistentVolumeClaim", "disk")
	w.wantReasons(w.wantWrites("shop", evictAcme), model.WriteFailed)
}

func TestAnAnnotationIsAddedOnlyOnALiveRead(t *testing.T) {
	w := newWorld(t, copyConfig)
	w.label("shop", "tenant=acme", "profile=noted")
	w.blind = func(read model.Read) bool { return read.Kind == resource.Namespace }
	w.wantReasons(w.wantWrites("shop", admitAcme), model.WriteFailed)
	w.blind = nil
	w.wantWrites("shop", "patch Namespace shop")

	w.label("shop", "tenant=bolt")
	if w.converge("shop"); len(w.reads) > 0 || w.namespace("shop").Annotations["owner"] != "bolt" {
		t.Errorf("one that is on record took the reads %v, and is now %v", w.reads, w.namespace("shop").Annotations)
	}
}
