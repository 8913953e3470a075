package removal

import (
	"context"
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// keep removes only the policies of open-until, which would otherwise never close.
func (u *uninstaller) keep(ctx context.Context) error {
	objects, err := snapshot.LoadOnly(ctx, u.Client.List, resource.Ref{Kind: resource.NetworkPolicy},
		resource.Ref{Kind: resource.State}, resource.Ref{Kind: resource.Ledger})
	if err != nil {
		return err
	}
	u.noteKept(objects)
	p := &pass{uninstaller: u, objects: objects}
	for _, policy := range objects.All(resource.NetworkPolicy) {
		if !model.BreaksGlass(policy.GetName()) || !resource.Labelled(policy) {
			continue
		}
		p.write(ctx, policy.GetNamespace(), model.Change{Verb: model.Delete, Kind: resource.NetworkPolicy, Before: policy})
		if finalizers := policy.GetFinalizers(); len(finalizers) > 0 {
			u.leave(policy.GetNamespace(), model.Opened, fmt.Sprintf("NetworkPolicy %s allows all traffic until its "+
				"finalizers %q are done; wait, or remove them", policy.GetName(), finalizers))
		}
	}
	return ctx.Err()
}

// noteKept says what stays without a purge that would have followed something.
func (u *uninstaller) noteKept(objects *snapshot.Snapshot) {
	var copies []string
	for _, kind := range copiedKinds(u.environment(objects)) {
		copies = append(copies, copiesOf(kind))
	}
	if copies != nil {
		u.Notes = append(u.Notes, "the copies of "+inventory.Some(copies)+" stay, and no longer follow their sources")
	}
	if ledgers := objects.All(resource.Ledger); len(ledgers) > 0 {
		u.Notes = append(u.Notes, fmt.Sprintf("each quota keeps its share of a budget, and a namespace past maxNamespaces "+
			"keeps its quota of no pods; the ledgers stay in %s: %s", u.Namespace, inventory.Some(snapshot.Names(ledgers))))
	}
}
