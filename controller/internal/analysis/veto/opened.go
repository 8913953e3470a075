package veto

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/never"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// Opened gives the index of each entry of connections.never that forbids something which one world refuses and a later
// one allows. It looks only at the named namespaces and at addresses, so no others use up the search's budget.
// During a rollout the entries of both revisions count.
func Opened(before, after *rehearsal.World, names []string) (indices []int) {
	shown := sets.New(names...)
	among := func(w *rehearsal.World) *never.Network {
		return never.New(someNamespaces{w.Objects, shown}, &w.View.Topology, w.View.Memo, never.ConfigBudget)
	}
	now, earlier := among(after), []*never.Network{among(before)}
	for _, cfg := range after.Configs() {
		for i, entry := range cfg.Connections.Never {
			if now.Opened(entry, shown.Has, func() []*never.Network { return earlier }) != "" {
				indices = append(indices, i)
			}
		}
	}
	return indices
}

// someNamespaces is a cluster that has no others.
type someNamespaces struct {
	model.Cluster
	names sets.Set[string]
}

func (s someNamespaces) Get(ref resource.Ref) resource.Object {
	if ref.Kind == resource.Namespace && !s.names.Has(ref.Name) {
		return nil
	}
	return s.Cluster.Get(ref)
}

func (s someNamespaces) List(query model.Query) []resource.Object {
	return slices.DeleteFunc(s.Cluster.List(query), func(obj resource.Object) bool {
		return query.Kind == resource.Namespace && !s.names.Has(obj.GetName())
	})
}
