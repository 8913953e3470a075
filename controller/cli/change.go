package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

// changeFlags are those with which plan and learn are told of a change.
type changeFlags struct {
	*sourceFlags
	base, flows []string
}

func addChangeFlags(cmd *cobra.Command, formats ...string) *changeFlags {
	f := &changeFlags{sourceFlags: addSourceFlags(cmd, formats...)}
	cmd.Flags().StringArrayVar(&f.base, "base", nil,
		"compare the manifests of -f with the earlier ones in this `path` (repeatable)")
	completeManifests(cmd, "base")
	cmd.Flags().StringArrayVar(&f.flows, "flows", nil,
		"read a flow log from this `path`: a file, a directory, or - (repeatable)")
	cmd.ValidArgsFunction = f.completeNamespaces
	return f
}

func (f *changeFlags) check() error {
	stdin := 0
	for _, paths := range [][]string{f.files, f.base, f.flows, {f.proposal.Config}} {
		if slices.Contains(paths, "-") {
			stdin++
		}
	}
	switch {
	case stdin > 1:
		return errors.New("only one of -f, --base, --flows and --config can read standard input; put the others in files")
	case f.base != nil && f.files == nil:
		return errors.New("--base compares two sets of files; give the new ones with -f")
	}
	return nil
}

// How far the heap may grow between collections while a change is rehearsed. One that needs more memory still gets it.
const (
	gcPercent       = 33
	softMemoryLimit = 940 << 20
)

// askOfChange is ask, for a question that takes plan's options.
func askOfChange[T any](
	f *changeFlags, namespaces []string, question func(*inspect.Source, context.Context, inspect.PlanOptions) (*T, error),
) (*T, error) {
	if err := f.check(); err != nil {
		return nil, err
	}
	// Most memory holds objects that stay, so collecting sooner saves much of it. A flow log is nearly all garbage.
	if !collectorIsTuned() && f.flows == nil {
		defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(softMemoryLimit))
	}
	return ask(f.sourceFlags, func(source *inspect.Source) (_ *T, err error) {
		p := f.proposed()
		options := inspect.PlanOptions{
			Config: p.Config, Stdin: p.Stdin, Labels: p.Labels, Namespaces: namespaces, Flows: f.flows,
		}
		if f.base != nil {
			if options.Base, err = f.readFiles(f.base); err != nil {
				return nil, fmt.Errorf("--base: %w", err)
			}
		}
		return question(source, f.cmd.Context(), options)
	})
}
