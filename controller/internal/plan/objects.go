package plan

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// finalizerGrace is how long someone's finalizer may keep an object that hedgerow has deleted. A network plugin uses
// one to clean up, but a tenant could use one to keep its access.
const finalizerGrace = 10 * time.Second

// wanted is an owned object as it should be.
type wanted struct {
	model.Owned
	wish *model.Wish
}

// want adds an object to those that should stand, and marks it as the feature's.
func (p *planner) want(wish *model.Wish, kind model.Kind, obj model.Object) {
	if policy, ok := obj.(*networkingv1.NetworkPolicy); ok && p.in.Platform.IPv4Only {
		dropIPv6(&policy.Spec)
	}
	obj.SetNamespace(p.in.Namespace.Name)
	obj.SetLabels(union(obj.GetLabels(), wish.Marks,
		map[string]string{labels.ManagedBy: labels.Manager, labels.OwningFeature: string(wish.Feature)}))
	p.wanted = append(p.wanted, wanted{Owned: model.Owned{Kind: kind, Object: obj}, wish: wish})
}

func (p *planner) wantObjects() {
	for _, wish := range p.wishes {
		for _, owned := range wish.Objects {
			p.want(wish, owned.Kind, owned.Object)
		}
	}
}

// have finds an owned object that stands, or returns nil.
func (p *planner) have(ref model.Ref) model.Object { return p.ours[ref] }

// diff gives a step for each owned object that is not as it should be, in no useful order.
func (p *planner) diff() []*step {
	var steps []*step
	wantedRefs := make(map[model.Ref]bool, len(p.wanted))
	for _, w := range p.wanted {
		wantedRefs[w.Ref()] = true
		steps = appendStep(steps, p.write(w))
	}
	for _, owned := range p.Ours {
		// What stays of a held feature's policies was decided when they were composed.
		ref, feature := owned.Ref(), owned.Feature()
		wish := p.wish(feature)
		if held := wish.Hold && !owned.Kind.IsPolicy() || wish.Keep[ref]; !held && !wantedRefs[ref] {
			steps = appendStep(steps, p.remove(owned, feature))
		}
	}
	return steps
}

// write gives the step that makes an object as wanted, or nil.
func (p *planner) write(w wanted) *step {
	change := model.Change{Verb: model.Create, Kind: w.Kind, After: w.Object, Feature: w.wish.Feature}
	have := p.have(w.Ref())
	if have == nil {
		if w.Kind.Info().Ownership == model.ByLabel && p.in.Cluster.Get(w.Ref()) != nil {
			w.wish.Fail(model.NameConflict, "%s is someone else's, and is left alone; rename or delete it", w.Ref())
			return nil
		}
		return &step{Change: change}
	}
	if !model.Updatable(have, w.Object) {
		// The next plan creates it again.
		return p.remove(model.Owned{Kind: w.Kind, Object: have}, w.wish.Feature)
	}
	change.Verb, change.Before = model.Update, have
	keepOthersMetadata(change.After, have)
	if model.SameContent(have, change.After) && sameMetadata(have, change.After) {
		return nil
	}
	return &step{Change: change}
}

// remove gives the step that takes an object away. It is blocked while the object's finalizers have their turn.
func (p *planner) remove(owned model.Owned, feature labels.Feature) *step {
	change := model.Change{Verb: model.Delete, Kind: owned.Kind, Before: owned.Object, Feature: feature}
	if deleted := owned.Object.GetDeletionTimestamp(); deleted != nil {
		if wait := deleted.Add(finalizerGrace).Sub(p.in.Now); wait > 0 {
			p.revisitIn(wait)
			return &step{Change: change, blocked: true}
		}
		change.Verb, change.After = model.Update, owned.Object.DeepCopyObject().(model.Object)
		change.After.SetFinalizers(nil)
	}
	return &step{Change: change}
}

// keepOthersMetadata carries over what other people, and the API server, put on an owned object.
func keepOthersMetadata(want, have model.Object) {
	copied := strings.Fields(have.GetAnnotations()[model.Copied])
	others := func(key string) bool { return !ownKey(key) && !slices.Contains(copied, key) }
	want.SetLabels(union(only(have.GetLabels(), others), want.GetLabels()))
	want.SetAnnotations(union(only(have.GetAnnotations(), others), want.GetAnnotations()))
	want.SetFinalizers(have.GetFinalizers())
	want.SetUID(have.GetUID())
	want.SetResourceVersion(have.GetResourceVersion())
}

func sameMetadata(a, b model.Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.EqualFunc(a.GetOwnerReferences(), b.GetOwnerReferences(),
			func(x, y metav1.OwnerReference) bool { return reflect.DeepEqual(x, y) })
}

func ownKey(key string) bool { return key == labels.ManagedBy || labels.IsOwn(key) }

func only(from map[string]string, keep func(key string) bool) map[string]string {
	kept := maps.Clone(from)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !keep(key) })
	return kept
}

// union merges maps, of which the later win. It is nil when they are all empty.
func union(sets ...map[string]string) map[string]string {
	var all map[string]string
	for _, set := range sets {
		if len(all) == 0 && len(set) > 0 {
			all = maps.Clone(set)
		} else {
			maps.Copy(all, set)
		}
	}
	return all
}
