package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

func newLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [NAMESPACE...]",
		Short: "Print the config under which a change breaks nothing",
		Long: `Take the change that hedgerow plan would preview, and print the config under
which it breaks nothing: the present one, or that of --config, plus entries of
connections.allow, and quotas and default limits that fit. A comment on each
addition gives its evidence. Review them before you apply the config.

Nothing is opened that is refused today, or that connections.never forbids.
What is left to do goes to standard error. The cluster is not changed.

Exit codes: 0 nothing breaks, 1 something still does, 2 an error.`,
		Example: `  hedgerow learn --label shop:hedgerow.dev/tenant=acme > config.yaml
  hedgerow learn --label shop:hedgerow.dev/profile- --flows hubble.json --config config.yaml --write config.yaml
  hedgerow learn --base main/cluster -f cluster --write cluster/hedgerow-config.yaml`,
	}
	flags := addChangeFlags(cmd)
	path := cmd.Flags().String("write", "", "replace the config in this `file`, instead of printing it")
	completeManifests(cmd, "write")
	cmd.Flag("config").Usage = "add to the config in this `file`, or - for standard input"

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("write") && (*path == "" || *path == "-") {
			return errors.New("--write needs the name of a file; leave it out to print the config")
		}
		learnt, err := askOfChange(flags, args, (*inspect.Source).Learn)
		if err == nil && *path != "" {
			err = edit.WriteFile(*path, learnt.Config)
		}
		if err != nil {
			return err
		}
		plan := learnt.Plan
		rejected := func(p inspect.PlanProblem) bool { return p.Reason == string(model.ConfigRejected) }
		whole := !breaks(plan) && !refuses(plan) && !slices.ContainsFunc(plan.Problems, rejected)
		return flags.answer(learnt, whole, func(out *printer) {
			if *path == "" {
				out.verbatim(learnt.Config)
			}
			printLearnt(newPrinter(cmd.ErrOrStderr()), learnt, whole)
		})
	}
	return cmd
}

func printLearnt(out *printer, learnt *inspect.Learnt, whole bool) {
	plan := *learnt.Plan
	plan.Problems = slices.DeleteFunc(slices.Clone(plan.Problems), func(p inspect.PlanProblem) bool { return p.Warning })
	text := planText{Plan: &plan}
	broken := listing("Needed connections that would still break", learnt.Broken, len(learnt.Broken),
		func(out *printer, c inspect.LeftBroken) {
			out.line(span{fmt.Sprintf("  %s -> %s: %s", c.From, c.To, c.Port), red}, plain(": "+c.Why))
		})
	printSections(out, slices.Concat(broken, text.harm()))
	text.printRemarks(out)
	verdict := span{"With this config, the change breaks nothing that is known to be needed.", green}
	switch {
	case !whole:
		verdict = span{"With this config, the change still breaks what is listed above.", red}
	case !learnt.Plan.Changed:
		verdict = plain("No object or connection would change, so there is nothing to learn.")
	}
	out.line(plainf("Additions: %d. ", len(learnt.Additions)), verdict)
}
