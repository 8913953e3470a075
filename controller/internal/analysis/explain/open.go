package explain

import (
	"context"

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
	if err != nil || proposed.Config == nil || len(proposed.Config.Connections.Never) == 0 {
		return future, err
	}
	// The daemon rejects a config only for what it opens, and in files that lack the policies nothing is shut.
	if present, err = wholeWorld(ctx, present); err != nil {
		return nil, err
	}
	reasons, err := veto.Reasons(ctx, present, future, proposed)
	for _, reason := range reasons {
		future.Note("the daemon would reject this config, and so change nothing: %s", reason)
	}
	return future, err
}

// wholeWorld gives a world in which every namespace has its policies. Files may lack them.
func wholeWorld(ctx context.Context, w *rehearsal.World) (*rehearsal.World, error) {
	if !w.Offline() {
		return w, nil
	}
	w = w.Fork(w.State.Config, nil)
	_, err := w.Serve(ctx, w.NamespaceNames())
	return w, err
}
