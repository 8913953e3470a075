package plan

import (
	"time"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// finalizerGrace is how long someone's finalizer may keep an object that hedgerow has deleted. A network plugin uses
// one to clean up, but a tenant could use one to keep its access.
const finalizerGrace = 10 * time.Second

// wanted is an owned object as it should be.
type wanted struct {
	resource.Item
	by *desired
}

// want adds an object to those that should exist, and marks it as the feature's.
func (p *planner) want(d *desired, kind resource.Kind, obj resource.Object) {
	if policy, ok := obj.(*networkingv1.NetworkPolicy); ok && p.in.Platform.IPv4Only {
		netpol.DropIPv6(&policy.Spec)
	}
	obj.SetNamespace(p.Namespace.Name)
	d.Mark(d.Name, obj)
	p.wanted = append(p.wanted, wanted{resource.Item{Kind: kind, Object: obj}, d})
}

func (p *planner) wantObjects() {
	for _, d := range p.desired {
		for _, owned := range d.Objects {
			p.want(d, owned.Kind, owned.Object)
		}
	}
}

// diff gives a step for each owned object that is not as it should be, in no useful order.
func (p *planner) diff() []*step {
	var steps []*step
	wantedRefs := make(map[resource.Ref]bool, len(p.wanted))
	for _, w := range p.wanted {
		wantedRefs[w.Ref()] = true
		if s := p.write(w); s != nil {
			s.Routine = s.Verb == model.Update && w.by.Routine == w.Ref()
			s.blocked = s.blocked || admits(s) && (w.by.WithholdAccess || p.awaitsCopies(w.by))
			steps = append(steps, s)
		}
	}
	for _, owned := range p.Owned {
		// What stays of a frozen feature's policies was decided when they were composed.
		ref, feature := owned.Ref(), owned.Feature()
		d := p.desiredBy(feature)
		if kept := d.Frozen && !owned.Kind.IsPolicy() || d.Retain[ref]; !kept && !wantedRefs[ref] {
			steps = appendStep(steps, p.remove(owned, feature))
		}
	}
	return steps
}

// awaitsCopies reports whether some copies have yet to be listed, and says so. A former tenant's may be here.
func (p *planner) awaitsCopies(d *desired) bool {
	if len(p.unlisted) > 0 {
		d.Await(model.WriteFailed, "nobody new gets access until the API server has listed each %s named %s",
			p.unlisted[0], p.unlisted[0].Info().Only)
	}
	return len(p.unlisted) > 0
}

// write gives the step that makes an object as wanted, or nil.
func (p *planner) write(w wanted) *step {
	change := model.Change{Verb: model.Create, Kind: w.Kind, After: w.Object, Feature: w.by.Name}
	have := p.existing[w.Ref()]
	if have == nil {
		if w.Kind.OwnedByLabel() && p.in.Named(w.Kind, w.Object.GetName()) != nil {
			w.by.Fail(model.NameConflict, "%s is someone else's, and is left alone; rename or delete it", w.Ref())
			return nil
		}
		return &step{Change: change}
	}
	if !w.Kind.Updatable(have, w.Object) {
		// The next plan creates it again. Access, which a feature asks for last, waits for that.
		w.by.WithholdAccess = w.by.WithholdAccess || w.Kind.Phase() < resource.PhaseAccess
		return p.remove(resource.Item{Kind: w.Kind, Object: have}, w.by.Name)
	}
	change.Verb, change.Before = model.Update, have
	resource.KeepOthersMetadata(change.After, have)
	if w.Kind.Same(have, change.After) {
		return nil
	}
	return &step{Change: change}
}

// remove gives the step that takes an object away. It is blocked while the object's finalizers have their turn.
func (p *planner) remove(owned resource.Item, feature labels.Feature) *step {
	change := model.Change{Verb: model.Delete, Kind: owned.Kind, Before: owned.Object, Feature: feature}
	deleted := owned.Object.GetDeletionTimestamp()
	if deleted == nil {
		return &step{Change: change}
	}
	if !owned.Kind.AwaitsFinalizers() {
		wait := deleted.Add(finalizerGrace).Sub(p.in.Now)
		if wait <= 0 {
			change.Verb, change.After = model.Update, owned.Object.DeepCopyObject().(resource.Object)
			change.After.SetFinalizers(nil)
			return &step{Change: change}
		}
		p.RequeueAfter(wait)
	}
	if owned.Kind.CountsUntilGone() {
		p.desiredBy(feature).Await(model.WriteFailed, "%s is being deleted, and copies and new access may have to wait "+
			"until it has gone; see what keeps its finalizers: %s", owned.Ref(), quote.Join(owned.Object.GetFinalizers(), ", "))
	}
	return &step{Change: change, blocked: true}
}
