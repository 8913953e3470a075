package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// PlanOptions says what to suppose, and what to show.
type PlanOptions struct {
	// Config, if set, names a file with the config to try, or is "-" for Stdin.
	Config string
	Stdin  io.Reader
	// Labels are each NAMESPACE:KEY=VALUE, or NAMESPACE:KEY- to remove one.
	Labels []string
	// Namespaces narrows the answer to these, and to the connections with an end in one. All are planned regardless.
	Namespaces []string
	// Flows names flow logs: files, directories, or "-" for Stdin.
	Flows []string
	// Base, if set, is an earlier state of the same repository. Both it and the Source must be files.
	Base *Source
}

func (o PlanOptions) internal() preview.Options {
	options := preview.Options{
		Config: o.Config, Stdin: o.Stdin, Labels: o.Labels, Namespaces: o.Namespaces, Flows: o.Flows,
	}
	if o.Base != nil {
		options.Base = new(o.Base.source())
	}
	return options
}

// Plan is what the daemon would do, and what would come of it. No list is nil.
type Plan struct {
	// Changed means that an object or a connection would change, or something would break.
	Changed     bool               `json:"changed"`
	Objects     []ObjectChange     `json:"objects"`
	Connections []ConnectionChange `json:"connections"`
	// Problems are those that the daemon would report when it is done, old ones included.
	Problems []PlanProblem `json:"problems"`
	// Warnings are the harm that the change itself may do.
	Warnings []PlanProblem `json:"warnings"`
	// Caveats are about Connections.
	Caveats []Caveat `json:"caveats,omitempty"`
	// Notes says what was assumed.
	Notes []string `json:"notes"`
	// Broken lists the needed connections that the change would break.
	Broken []NeededConnection `json:"broken"`
	// Flows is there if flow logs were given.
	Flows *Flows `json:"flows,omitempty"`
	// Stages is there if the config in force would have the planned one rolled out in stages.
	Stages []PlanStage `json:"stages,omitempty"`
}

// PlanStage is the namespaces that would get the planned config together.
type PlanStage struct {
	// Number counts from 1.
	Number int `json:"number"`
	// Soak is a duration, or "manual". The last stage has none.
	Soak string `json:"soak,omitempty"`
	// Tenants are those of Namespaces, and Changed those of Namespaces that would be written to.
	Tenants    []string `json:"tenants"`
	Namespaces []string `json:"namespaces"`
	Changed    []string `json:"changed"`
}

// PlanProblem is a problem, with all the namespaces that would have it.
type PlanProblem struct {
	Problem
	Namespaces []string `json:"namespaces"`
}

// ObjectChange is the net effect on an object, in all the namespaces where it is the same but for their own names and
// their tenants'.
type ObjectChange struct {
	// Verb is create, update or delete.
	Verb string `json:"verb"`
	Kind string `json:"kind"`
	// Name is that of the object in the first of Namespaces, as are Diff and After. The backstop's have none.
	Name       string   `json:"name"`
	Namespaces []string `json:"namespaces"`
	// Diff holds the hunks of a unified diff of the object's YAML.
	Diff string `json:"diff"`
	// After is the object as it would be, without its status and bookkeeping. It is absent for a delete.
	After json.RawMessage `json:"after,omitempty"`
}

// Effect is what becomes of a connection.
type Effect string

// The effects.
const (
	EffectCut    Effect = "cut"
	EffectOpened Effect = "opened"
)

// PartyKind says what is at one end of a ConnectionChange.
type PartyKind string

// The kinds of party.
const (
	PartyWorkloads PartyKind = "workloads"
	// PartyOthers is everyone else: workloads of other namespaces, that no rule of either end picks out. Which they are
	// may differ between the workloads at the other end, and the examples hold for the first of those.
	PartyOthers    PartyKind = "others"
	PartyDNS       PartyKind = preview.DNS
	PartyAPIServer PartyKind = preview.APIServer
	PartyInternet  PartyKind = preview.Internet
)

// ConnectionChange says that everything at one end loses, or gains, some ports of everything at the other.
type ConnectionChange struct {
	Effect Effect            `json:"effect"`
	From   Party             `json:"from"`
	To     Party             `json:"to"`
	Ports  []reach.PortRange `json:"ports"`
	// Alike lists further namespaces where the same happens to workloads of the same names.
	Alike []string `json:"alike,omitempty"`
	// Pairs counts the pairs of ends, those of Alike included.
	Pairs int `json:"pairs"`
	// DecidedBy names up to ten rules of the tiers that decide some of these ports, before or after the change.
	DecidedBy []reach.TierRule `json:"decidedBy,omitempty"`
}

// Party is one end of a ConnectionChange.
type Party struct {
	Kind      PartyKind `json:"kind"`
	Workloads int       `json:"workloads,omitempty"`
	// Examples names up to ten of the workloads, as namespace/name.
	Examples []string `json:"examples,omitempty"`
}

// Plan rehearses the daemon's work to its end, on a copy.
func (s *Source) Plan(ctx context.Context, options PlanOptions) (*Plan, error) {
	result, err := preview.Run(ctx, s.source(), options.internal())
	if err != nil {
		return nil, s.explained(err)
	}
	return newPlan(result), nil
}

func newPlan(result *preview.Result) *Plan {
	return &Plan{
		Changed:     len(result.Objects)+len(result.Connections)+len(result.Needs)+len(result.Refusals) > 0,
		Objects:     each(result.Objects, func(c preview.ObjectChange) ObjectChange { return ObjectChange(c) }),
		Connections: each(result.Connections, newConnectionChange),
		Problems:    newPlanProblems(result.Problems), Warnings: newPlanProblems(result.Warnings),
		Caveats: each(result.Caveats, newCaveat), Notes: nonNil(result.Notes),
		Broken: each(result.Needs, newNeededConnection), Flows: newFlows(result.Flows),
		Stages: each(result.Stages, func(s preview.Stage) PlanStage { return PlanStage(s) }),
	}
}

func newPlanProblems(problems preview.Problems) []PlanProblem {
	return each(problems.List, func(p model.Problem) PlanProblem {
		return PlanProblem{newProblem(p), problems.Namespaces[p]}
	})
}

func newConnectionChange(c impact.Connection) ConnectionChange {
	effect := EffectCut
	if c.Opened {
		effect = EffectOpened
	}
	return ConnectionChange{effect, newParty(c.From), newParty(c.To), c.Ports.Ranges(), c.Alike, c.Pairs, c.DecidedBy}
}

func newParty(end impact.End) Party {
	kind := cmp.Or(PartyKind(end.Landmark), PartyWorkloads)
	if end.Others {
		kind = PartyOthers
	}
	return Party{Kind: kind, Workloads: end.Workloads, Examples: end.Examples}
}
