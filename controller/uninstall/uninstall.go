// Package uninstall takes hedgerow out of a cluster. Each step finds what is left to do, so a run that was cut short
// can be made again. Its Result is the command's JSON output: a field may be added, but none changes or goes.
package uninstall

import (
	"context"

	"k8s.io/client-go/rest"

	"hedgerow.dev/hedgerow/controller/internal/analysis/removal"
)

// Options says what to take out.
type Options struct {
	// Namespace is the daemon's own. It stays, with the config in it.
	Namespace string
	// Purge removes what the daemon wrote, but for workloads, and fences over running pods. Without it all that stays.
	Purge bool
	// DryRun writes nothing, and gives the result that a real run would.
	DryRun bool
	// Progress, unless nil, is told of each change as it is made.
	Progress func(Change)
}

// Result says what was done.
type Result struct {
	DryRun  bool     `json:"dryRun"`
	Changes []Change `json:"changes"`
	// Left holds what should have gone and could not.
	Left []Leftover `json:"left"`
	// Notes say what becomes of the copies and budgets that stay without a purge.
	Notes []string `json:"notes,omitempty"`
}

// Change is one write.
type Change struct {
	Verb      string `json:"verb"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Leftover is something that stays in a namespace. The message names it, the cause and the next step.
type Leftover struct {
	Namespace string `json:"namespace"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
}

// Run removes the guard, then the daemon, and then, for a purge, what the daemon wrote. A dry run goes first, so that
// a missing right does not stop it halfway.
func Run(ctx context.Context, config *rest.Config, options Options) (*Result, error) {
	steps := removal.Options{Namespace: options.Namespace, Purge: options.Purge, DryRun: true}
	if !options.DryRun {
		if _, err := removal.Run(ctx, config, steps, func(removal.Change) {}); err != nil {
			return nil, err
		}
		steps.DryRun = false
	}
	result := &Result{DryRun: options.DryRun, Changes: []Change{}, Left: []Leftover{}}
	remains, err := removal.Run(ctx, config, steps, func(change removal.Change) {
		if result.Changes = append(result.Changes, Change(change)); options.Progress != nil {
			options.Progress(Change(change))
		}
	})
	if err != nil {
		return nil, err
	}
	result.Notes = remains.Notes
	for _, leftover := range remains.Left {
		result.Left = append(result.Left, Leftover(leftover))
	}
	return result, nil
}
