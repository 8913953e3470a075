package inspect

import (
	"context"

	"hedgerow.dev/hedgerow/controller/internal/analysis/evidence"
	"hedgerow.dev/hedgerow/controller/internal/analysis/learn"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
)

// Learnt is a config under which a change breaks as little as it can.
type Learnt struct {
	// Config is the text of the present or proposed config, with the Additions.
	Config    string     `json:"config"`
	Additions []Addition `json:"additions"`
	// Broken lists the needed connections that no addition could keep.
	Broken []LeftBroken `json:"broken"`
	// Plan is that of the change under Config.
	Plan *Plan `json:"plan"`
}

// Addition is an item that was added to a list of the config, or a value that was set.
type Addition struct {
	// Path holds the keys that lead to the list or the value.
	Path []string `json:"path"`
	// Value is one line of YAML.
	Value string `json:"value"`
	// Comment holds the lines that give the evidence.
	Comment []string `json:"comment"`
}

// LeftBroken is a needed connection, and why it is not opened.
type LeftBroken struct {
	NeededConnection
	Why string `json:"why"`
}

// Learn adds to the config what the change that Plan would show needs in order to break nothing.
func (s *Source) Learn(ctx context.Context, options PlanOptions) (*Learnt, error) {
	result, err := learn.Run(ctx, s.source(), options.internal())
	if err != nil {
		return nil, s.explained(err)
	}
	return &Learnt{
		Config: result.Config, Plan: newPlan(result.Plan),
		Additions: each(result.Additions, func(c edit.Change) Addition { return Addition{c.Path, c.Value, c.Comment} }),
		Broken: each(result.Plan.Needs, func(n *evidence.Need) LeftBroken {
			return LeftBroken{newNeededConnection(n), result.Why[n]}
		}),
	}, nil
}
