// Package veto finds out whether a config would open a connection that it forbids itself. The daemon rejects such a
// config, and `hedgerow plan` says so beforehand.
package veto

import (
	"context"
	"fmt"
	"maps"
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
)

// mostErrors bounds the report, since each line has to be looked up in the config's text.
const mostErrors = 5

// Proposal is a config that is to replace the one in force.
type Proposal struct {
	// Present has the config in force. Its Cluster is not used.
	Present plan.View
	// Objects are the watched ones, and Live reads the others. Neither is changed.
	Objects model.WholeCluster
	Live    plan.Reader
	// Next has the config, or two of them.
	Next *model.Environment
	// Rewrites, unless nil, is false of the namespaces that are known to have what Next asks for.
	Rewrites func(namespace string) bool
}

// Check gives an error for each entry of connections.never that forbids a connection which the proposal would open:
// one that is shut now, and would stay so under the config in force. What cannot be decided is no error, or a tenant
// could block every edit. text is that of the next config.
func (p Proposal) Check(ctx context.Context, text string) (mistakes config.Errors, err error) {
	found, err := p.openings(ctx, p.Next)
	for _, o := range found {
		mistakes = append(mistakes, config.Error{
			Line: config.NeverLine([]byte(text), o.entry), Path: fmt.Sprintf("connections.never[%d]", o.entry),
			Message: "this config would open what the entry forbids, so that " + o.connection +
				"; take out what opens it, or narrow the entry",
		})
	}
	return mistakes, err
}

// Between is Check for a stage of a rollout, and for the entries of both revisions. It describes the first opening, if
// there is one. A connection's two ends may follow different revisions, which neither config was checked for.
func (p Proposal) Between(ctx context.Context) (string, error) {
	for i, revision := range p.Next.Revisions() {
		found, err := p.openings(ctx, revision)
		if err != nil {
			return "", err
		}
		if len(found) > 0 {
			return fmt.Sprintf("what connections.never[%d] of %s forbids, so that %s",
				found[0].entry, []string{"the config in force", "the candidate"}[i], found[0].connection), nil
		}
	}
	return "", nil
}

// opening is a connection that an entry of connections.never forbids.
type opening struct {
	entry      int
	connection string
}

// openings judges the entries of one revision.
func (p Proposal) openings(ctx context.Context, forbids *model.Environment) (found []opening, _ error) {
	entries := forbids.Config.Connections.Never
	if len(entries) == 0 {
		return nil, nil
	}
	present := &unwatched{
		WholeCluster: p.Objects, answers: map[model.Read][]resource.Object{},
		read: func(read model.Read) model.Answer { return p.Live.Read(ctx, read) },
	}
	future := p.world(present, p.Next)
	names, err := p.rehearse(ctx, future, forbids)
	if err != nil {
		return nil, err
	}
	others := sync.OnceValue(func() []*never.Network {
		anyway := p.world(present, p.Present.Environment)
		_, err = anyway.Rehearse(ctx, sets.List(names))
		return []*never.Network{network(p.world(present, p.Present.Environment)), network(anyway)}
	})
	concerned := sets.New[int]()
	for name := range names {
		for _, entry := range entriesAt(forbids, future, name) {
			concerned.Insert(entry.Index)
		}
	}
	after := network(future)
	for _, i := range sets.List(concerned) {
		opened := after.Opened(entries[i], names.Has, others)
		if err != nil {
			return nil, err
		}
		if opened != "" && len(found) < mostErrors {
			found = append(found, opening{i, opened})
		}
	}
	return found, nil
}

func (p Proposal) world(present model.WholeCluster, env *model.Environment) *rehearsal.World {
	w := &rehearsal.World{
		Inventory: inventory.Inventory{Objects: snapshot.Over(present)}, View: p.Present, PoliciesOnly: true,
	}
	// With verdicts that never fall due, the plans judge nothing.
	w.View.Environment, w.View.Cluster, w.View.Verdicts = env, w.Objects, &plan.Verdicts{}
	return w
}

func network(w *rehearsal.World) *never.Network {
	return never.New(w.Objects, &w.View.Topology, w.View.Memo, never.ConfigBudget)
}

// rehearse does the daemon's work where it may bear on an entry, and names those namespaces.
func (p Proposal) rehearse(
	ctx context.Context, future *rehearsal.World, forbids *model.Environment,
) (sets.Set[string], error) {
	names := sets.New[string]()
	for _, revision := range p.Next.Revisions() {
		names = names.Union(sets.KeySet(revision.Config.Listed)) // They may have yet to be created, or labelled.
	}
	for _, entry := range forbids.Config.Connections.Never {
		addEnds(names, p.Objects, entry)
	}
	maps.DeleteFunc(names, func(name string, _ sets.Empty) bool { return p.Rewrites != nil && !p.Rewrites(name) })
	for before := 0; before < len(names); {
		before = len(names)
		done, err := future.Rehearse(ctx, sets.List(names))
		if err != nil {
			return nil, err
		}
		// The egress to a namespace follows its labels, and the fences on its record.
		for _, edit := range done.Edits {
			if edit.Ref.Kind == resource.Namespace && p.Rewrites != nil {
				for _, entry := range entriesAt(forbids, future, edit.Ref.Name) {
					addEnds(names, future.Objects, entry.Connection)
				}
			}
		}
	}
	return names, nil
}

func entriesAt(forbids *model.Environment, future *rehearsal.World, name string) []config.Numbered {
	if namespace := future.Objects.Namespace(name); namespace != nil {
		return forbids.Reader().Never(name, namespace.Labels)
	}
	return nil
}

// addEnds adds the namespaces that may be at an end of an entry under another config. A config sets labels, but no
// name, and a tenant only where it lists the namespace.
func addEnds(names sets.Set[string], cluster model.Cluster, entry config.Connection) {
	for _, end := range []config.End{entry.From, entry.To} {
		var sel metav1.LabelSelector
		switch {
		case end.CIDRs != nil || end.APIServer:
			continue
		case end.Names() != nil || end.Tenant() != "":
			sel = *end.Namespaces
		}
		for _, namespace := range model.Namespaces(cluster, sel) {
			names.Insert(namespace.Name)
		}
	}
}
