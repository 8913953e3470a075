package backstop

import (
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// Result is what is to be done and said about the backstop.
type Result struct {
	Changes []model.Change
	feature.Status
}

// On reports whether the config in force asks for the backstop.
func On(env *model.Environment) bool { return env.Config != nil && env.Config.Cluster.Backstop }

// Owned gives the backstop's objects.
func Owned(cluster model.Cluster) (owned []resource.Item) {
	for _, kind := range tier.Kinds() {
		for _, obj := range cluster.List(model.Query{Kind: kind}) {
			if tier.Own(obj) {
				owned = append(owned, resource.Item{Kind: kind, Object: obj})
			}
		}
	}
	return owned
}

// Plan gives the writes that make the backstop as the config asks, or remove it. With no config it stays as it is.
func Plan(features *feature.Set, env *model.Environment, cluster model.WholeCluster, now time.Time) Result {
	if env.Config == nil {
		return Result{}
	}
	p := planner{features: features, env: env, cluster: cluster, owned: Owned(cluster)}
	if On(env) {
		for _, kind := range tier.Kinds() {
			p.Knows(&feature.Input{Cluster: cluster, Now: now}, kind, "cluster.backstop")
		}
	}
	// The Baseline deny goes first, since a namespace may be shut until it is written.
	p.settle(baseline, p.baselinePolicies)
	p.settle(admin, func(kind resource.Kind) []resource.Object { return neverPolicies(kind, p.denies()) })
	for i := range p.Problems {
		p.Problems[i].Feature = labels.FeatureBackstop
	}
	return Result{Changes: p.changes, Status: p.Status}
}

type planner struct {
	feature.Desired
	features *feature.Set
	env      *model.Environment
	cluster  model.WholeCluster
	owned    []resource.Item
	changes  []model.Change
}

// denies gives those of every never, and warns of what they leave out.
func (p *planner) denies() (all []deny) {
	var gaps []string
	for i, entry := range p.env.Config.Connections.Never {
		denies, gap := deniesOf(entry, &p.env.Topology)
		if all = append(all, denies...); gap != "" {
			gaps = append(gaps, fmt.Sprintf("connections.never[%d] (%s)", i, gap))
		}
	}
	if len(gaps) > 0 {
		p.Warn(model.BackstopPartial, "the backstop does not cover all of %s, so a namespace's own policy can open "+
			"the rest; name pods, addresses as the destination, and port numbers where you can", quote.List(gaps, 3))
	}
	return all
}

// settle plans one tier. What is no longer wanted there goes only once all that is wanted has been written, whichever
// API either is in.
func (p *planner) settle(l level, want func(resource.Kind) []resource.Object) {
	first, wanted := len(p.changes), map[resource.Ref]bool{}
	if On(p.env) && (l == baseline || len(p.env.Config.Connections.Never) > 0) {
		kind, usable := l.kind(p.cluster)
		if !usable {
			if l.absent(p.cluster) {
				p.Fail(model.APIMissing, "%s", l.advice())
			}
			return
		}
		for _, obj := range want(kind) {
			if ref := resource.RefTo(kind, obj); !wanted[ref] {
				wanted[ref] = true
				p.write(kind, obj.(*unstructured.Unstructured))
			}
		}
	}
	var needs []int
	for i := first; i < len(p.changes); i++ {
		needs = append(needs, i)
	}
	for _, item := range p.owned {
		switch ref := item.Ref(); {
		case IsBaseline(ref) != (l == baseline) || wanted[ref]:
		case item.Object.GetDeletionTimestamp() != nil:
			p.Fail(model.WriteFailed, "%s denies until its finalizers %q are done; wait, or remove them",
				ref, item.Object.GetFinalizers())
		default:
			p.add(model.Change{Verb: model.Delete, Kind: item.Kind, Before: item.Object, Needs: needs})
		}
	}
}

// write plans the change that makes an object as wanted, if it takes one. Other people's metadata on it stays.
func (p *planner) write(kind resource.Kind, want *unstructured.Unstructured) {
	ref := resource.RefTo(kind, want)
	have, exists := p.cluster.Get(ref).(*unstructured.Unstructured)
	if !exists {
		p.add(model.Change{Verb: model.Create, Kind: kind, After: want})
		return
	}
	if !tier.Own(have) {
		p.Fail(model.NameConflict, "%s is someone else's, and is left alone, so no namespace is shut before its walls "+
			"stand; delete it, or move to ClusterNetworkPolicy", ref)
		return
	}
	merged := k8slabels.Merge(have.GetLabels(), want.GetLabels())
	if !kind.SameContent(have, want) || !maps.Equal(merged, have.GetLabels()) {
		want.Object["metadata"] = have.DeepCopy().Object["metadata"]
		want.SetLabels(merged)
		p.add(model.Change{Verb: model.Update, Kind: kind, Before: have, After: want})
	}
}

func (p *planner) add(change model.Change) {
	change.Feature = labels.FeatureBackstop
	p.changes = append(p.changes, change)
}
