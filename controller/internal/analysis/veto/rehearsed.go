package veto

import (
	"context"
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
)

// Proposed gives the proposal to replace one world's config, or two, with another's.
func Proposed(present, next *rehearsal.World) Proposal {
	p := Proposal{Present: present.View, Objects: present.Objects, Live: present.Objects, Next: next.View.Environment}
	if present.Cluster != nil {
		p.Live = present.Cluster.Client
	}
	return p
}

// Reasons says why the daemon would reject the config that a command proposes, if it would, by the lines of its file.
// The future is the present with the proposal applied. The proposed labels are taken to be set before the config.
func Reasons(ctx context.Context, present, future *rehearsal.World, proposed rehearsal.Proposal) ([]string, error) {
	if proposed.Config == nil {
		return nil, nil
	}
	labelled := present.Fork(present.State.Config, proposed.Labels)
	mistakes, err := Proposed(labelled, future).Check(ctx, proposed.Source.Text)
	if len(proposed.Config.Copies) > 0 {
		mistakes = append(mistakes, future.ClusterScoped(ctx, proposed.Source.Text)...)
	}
	var reasons []string
	for _, m := range mistakes {
		reasons = append(reasons,
			fmt.Sprintf("%s:%d: %s: %s", proposed.Source.Source, m.Line+proposed.Source.LineOffset, m.Path, m.Message))
	}
	return reasons, err
}
