package removal

import (
	"context"
	"errors"
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/feature/backstop"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
)

// liftBackstop removes the Baseline deny, which would shut for good each namespace that loses its walls or is labelled
// later. A purge removes the denies of the never entries too. It goes before the walls, so that a failure keeps them.
func (u *uninstaller) liftBackstop(ctx context.Context) error {
	refs := []resource.Ref{{Kind: resource.State}, {Kind: resource.Config}, {Kind: resource.Archive}}
	for _, kind := range tier.Kinds() {
		refs = append(refs, resource.Ref{Kind: kind})
	}
	objects, err := snapshot.LoadOnly(ctx, u.Client.List, refs...)
	if err != nil {
		return err
	}
	if _, err := tier.Objects(objects); err != nil && backstop.On(u.environment(objects)) {
		return fmt.Errorf("look for the backstop: %w", err)
	}
	p := &pass{uninstaller: u, objects: objects}
	var held []error
	for _, item := range backstop.Owned(objects) {
		if !u.Purge && !backstop.IsBaseline(item.Ref()) {
			continue
		}
		change := model.Change{Verb: model.Delete, Kind: item.Kind, Before: item.Object}
		if _, err := p.Write(ctx, change); err != nil {
			return fmt.Errorf("%s: %w", change, err)
		}
		if finalizers := item.Object.GetFinalizers(); len(finalizers) > 0 && !u.DryRun {
			held = append(held, fmt.Errorf("%s denies until its finalizers %q are done", item.Ref(), finalizers))
		}
	}
	return errors.Join(held...)
}
