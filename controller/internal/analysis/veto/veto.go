// Package veto finds out whether a config would open a connection that it forbids itself. The daemon rejects such a
// config, and `hedgerow plan` says so beforehand.
package veto

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/never"
	"hedgerow.dev/hedgerow/controller/internal/plan"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// budget is for all entries together, and is a second or two of work.
	budget = 20_000_000
	// mostErrors bounds the report, since each line has to be looked up in the config's text.
	mostErrors = 5
)

// Proposal is a config that is to replace the one in force.
type Proposal struct {
	// Present has the config in force. Its Cluster is not used.
	Present plan.View
	// Objects are the watched ones, and Live reads the others. Neither is changed.
	Objects snapshot.Base
	Live    plan.Reader
	// Next has the config, whose text is Text.
	Next *model.Environment
	Text string
	// Rewrites, unless nil, is false of the namespaces that are known to have what Next asks for.
	Rewrites func(namespace string) bool
}

// Check gives an error for each entry of connections.never that forbids a connection which the proposal would open:
// one that is shut now, and would stay so under the config in force. What cannot be decided is no error, or a tenant
// could block every edit.
func (p Proposal) Check(ctx context.Context) (config.Errors, error) {
	names := p.concerned()
	if len(names) == 0 {
		return nil, nil
	}
	present := &unwatched{
		Base: p.Objects, answers: map[model.Read][]resource.Object{},
		read: func(read model.Read) model.Answer { return p.Live.Read(ctx, read) },
	}
	future, err := p.rehearse(ctx, present, p.Next, names)
	if err != nil {
		return nil, err
	}
	others := sync.OnceValue(func() []*never.Network {
		var anyway *never.Network
		if anyway, err = p.rehearse(ctx, present, p.Present.Environment, names); err != nil {
			return nil
		}
		return []*never.Network{never.New(present, &p.Present.Topology, p.Present.Memo, budget), anyway}
	})
	var mistakes config.Errors
	for i, entry := range p.Next.Config.Connections.Never {
		opened := future.Opened(entry, names.Has, others)
		if err != nil {
			return nil, err
		}
		if opened != "" && len(mistakes) < mostErrors {
			mistakes = append(mistakes, config.Error{
				Line: config.NeverLine([]byte(p.Text), i), Path: fmt.Sprintf("connections.never[%d]", i),
				Message: "this config would open what the entry forbids, so that " + opened +
					"; take out what opens it, or narrow the entry",
			})
		}
	}
	return mistakes, nil
}

// rehearse gives the network that the daemon would make of the cluster, as far as some namespaces go.
func (p Proposal) rehearse(
	ctx context.Context, present snapshot.Base, env *model.Environment, names sets.Set[string],
) (*never.Network, error) {
	w := &rehearsal.World{Inventory: inventory.Inventory{Objects: snapshot.Over(present)}, View: p.Present}
	// With verdicts that never fall due, the plans judge nothing.
	w.View.Environment, w.View.Cluster, w.View.Verdicts = env, w.Objects, &plan.Verdicts{}
	if _, err := w.Rehearse(ctx, sets.List(names), nil); err != nil {
		return nil, err
	}
	return never.New(w.Objects, &env.Topology, w.View.Memo, budget), nil
}

// concerned names the namespaces that may come to be at an end of an entry and may be rewritten, with those whose
// fences they follow.
func (p Proposal) concerned() sets.Set[string] {
	ends, names := sets.New[string](), sets.New[string]()
	for _, entry := range p.Next.Config.Connections.Never {
		for _, end := range []config.End{entry.From, entry.To} {
			if sel, ofPods := mayComeToMatch(end); ofPods {
				for _, namespace := range model.Namespaces(p.Objects, sel) {
					ends.Insert(namespace.Name)
				}
			}
		}
	}
	if len(p.Next.Config.Connections.Never) > 0 {
		ends = ends.Union(sets.KeySet(p.Next.Config.Listed)) // They may have yet to be created, or labelled.
	}
	for name := range ends {
		followed := []string{name}
		if namespace := p.Objects.Get(resource.Ref{Kind: resource.Namespace, Name: name}); namespace != nil {
			followed = append(followed, labels.Parse(namespace.GetLabels(), nil).Clients...)
		}
		if p.Rewrites == nil || slices.ContainsFunc(followed, p.Rewrites) {
			names.Insert(followed...)
		}
	}
	return names
}

// mayComeToMatch selects the namespaces that an end may have under another config. A config sets labels, but no name,
// and a tenant only where it lists the namespace.
func mayComeToMatch(end config.End) (_ metav1.LabelSelector, ofPods bool) {
	if end.Names() != nil || end.Tenant() != "" {
		return *end.Namespaces, true
	}
	return metav1.LabelSelector{}, end.Any || end.APIServer || end.Namespaces != nil
}
