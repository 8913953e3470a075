package explain

import (
	"context"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
)

// open gives the world that a question about some namespaces is answered in: the present one or, with a proposal, the
// one that the daemon would leave.
func open(
	ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal, namespaces []string,
) (*rehearsal.World, error) {
	if proposed.Empty() {
		return source.OpenNamespaces(ctx, namespaces...)
	}
	present, future, err := source.OpenAfter(ctx, proposed, namespaces)
	if err != nil {
		return nil, err
	}
	reasons, err := veto.Reasons(ctx, present, future, proposed)
	for _, reason := range reasons {
		future.Note("the daemon would reject this config, and so change nothing: %s", reason)
	}
	return future, err
}

// openAll is open for every namespace, in a world that is ready for the planner.
func openAll(ctx context.Context, source rehearsal.Source, proposed rehearsal.Proposal) (*rehearsal.World, error) {
	if proposed.Empty() && !source.Offline() {
		return source.Open(ctx, inventory.Need{Planner: true})
	}
	namespaces, err := source.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	return open(ctx, source, proposed, namespaces)
}
