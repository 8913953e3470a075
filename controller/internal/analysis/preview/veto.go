package preview

import (
	"context"
	"fmt"

	"hedgerow.dev/hedgerow/controller/internal/analysis/veto"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// addVeto says why the daemon would reject the proposed config, if it would. The proposed labels are taken to be set
// by then.
func (c *comparison) addVeto(ctx context.Context) error {
	proposed := c.proposed
	if proposed.Config == nil {
		return nil
	}
	labelled := c.start.Fork(c.start.State.Config, proposed.Labels)
	p := veto.Proposal{
		Present: labelled.View, Objects: labelled.Objects, Live: labelled.Objects,
		Next: c.future.View.Environment, Text: proposed.Source.Text,
	}
	if labelled.Cluster != nil {
		p.Live = labelled.Cluster.Client
	}
	mistakes, err := p.Check(ctx)
	for _, m := range mistakes {
		c.Problems.add(labelled.View.Home, model.Problem{Reason: model.ConfigRejected, Message: fmt.Sprintf("%s:%d: %s: %s",
			proposed.Source.Source, m.Line+proposed.Source.LineOffset, m.Path, m.Message)})
	}
	if len(mistakes) > 0 {
		c.note("the daemon would reject this config, and so change nothing; the rest is what would come of it")
	}
	return err
}
