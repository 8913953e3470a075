package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [NAMESPACE...]",
		Short: "Show what a config or a label would change",
		Long: `Preview a change to the config or to Namespace labels: what the daemon would
write, which connections would be cut or opened, and what else might break.
Nothing is written. Name namespaces to see only those.

Exit codes: 0 no change, 1 changes, 2 an error.`,
		Example: `  hedgerow plan --label shop:hedgerow.dev/tenant=acme
  hedgerow plan --label shop:hedgerow.dev/profile- shop
  hedgerow plan --config config.yaml
  hedgerow plan -f cluster/ --config config.yaml -o json`,
	}
	flags := addSourceFlags(cmd)
	var options inspect.PlanOptions
	cmd.Flags().StringVar(&options.Config, "config", "", "preview the config in this `file`, or - for standard input")
	cmd.Flags().StringArrayVar(&options.Labels, "label", nil,
		"preview the label `NAMESPACE:KEY=VALUE`, or NAMESPACE:KEY- to remove a label (repeatable)")
	// These fail only for a flag that does not exist.
	_ = cmd.MarkFlagFilename("config", "yaml", "yml", "json")
	_ = cmd.RegisterFlagCompletionFunc("label", flags.completeLabel)
	cmd.ValidArgsFunction = flags.completeNamespaces

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if options.Config == "-" && slices.Contains(flags.files, "-") {
			return errStdinTwice
		}
		if options.Config == "" && cmd.Flags().Changed("config") {
			return errors.New("--config is empty; name a file, or leave the flag out")
		}
		options.Namespaces, options.Stdin = args, cmd.InOrStdin()
		plan, err := ask(cmd, flags, func(source *inspect.Source) (*inspect.Plan, error) {
			return source.Plan(cmd.Context(), options)
		})
		if err != nil {
			return err
		}
		out := newPrinter(cmd.OutOrStdout())
		return out.answer(flags.output.value, plan, !plan.Changed, func() { printPlan(out, plan) })
	}
	return cmd
}
