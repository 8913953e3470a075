package veto

import (
	"context"
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
)

// Reasons says why the daemon would reject the config that a command proposes, if it would, by the lines of its file.
// The future is the present with the proposal applied. The proposed labels are taken to be set before the config.
func Reasons(ctx context.Context, present, future *rehearsal.World, proposed rehearsal.Proposal) ([]string, error) {
	if proposed.Config == nil {
		return nil, nil
	}
	labelled := present.Fork(present.State.Config, proposed.Labels)
	p := Proposal{
		Present: labelled.View, Objects: labelled.Objects, Live: labelled.Objects,
		Next: future.View.Environment,
	}
	if labelled.Cluster != nil {
		p.Live = labelled.Cluster.Client
	}
	mistakes, err := p.Check(ctx, proposed.Source.Text)
	var reasons []string
	for _, m := range mistakes {
		reasons = append(reasons,
			fmt.Sprintf("%s:%d: %s: %s", proposed.Source.Source, m.Line+proposed.Source.LineOffset, m.Path, m.Message))
	}
	return reasons, err
}
