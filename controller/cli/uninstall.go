package cli

import (
	"errors"
	"os"
	"os/signal"
	"path"
	"syscall"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/uninstall"
	"hedgerow.dev/hedgerow/labels"
)

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall (--keep | --purge)",
		Short: "Remove hedgerow, and keep or delete the objects that it wrote",
		Long: `Remove the guard (hedgerow's admission policies), then the daemon. The daemon's
namespace, the config and every workload stay. If the command is interrupted,
run it again.

Exit codes: 0 done, 1 something is left, 2 an error.`,
		Example: `  hedgerow uninstall --purge --dry-run`,
		Args:    cobra.NoArgs,
	}
	flags := addInspectFlags(cmd)
	var options uninstall.Options
	keep := cmd.Flags().Bool("keep", false, "keep the daemon's policies, quotas, bindings, copies and labels")
	cmd.Flags().BoolVar(&options.Purge, "purge", false, "delete them, unless they protect running brokers or notebooks")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would be done, and write nothing")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *keep == options.Purge {
			return errors.New("choose what happens to the objects that the daemon wrote: pass one of --keep and --purge")
		}
		config, err := flags.clientConfig()
		if err != nil {
			return err
		}
		options.Namespace = flags.namespace
		if flags.output.value == formatText {
			options.Progress = func(c uninstall.Change) {
				newPrinter(cmd.OutOrStdout()).linef("%s %s %s", c.Verb, c.Kind, path.Join(c.Namespace, quote.Name(c.Name)))
			}
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		result, err := uninstall.Run(ctx, config, options)
		if err != nil {
			return err
		}
		return flags.answer(result, len(result.Left) == 0, func(out *printer) { printUninstalled(out, result, options) })
	}
	return cmd
}

func printUninstalled(out *printer, result *uninstall.Result, options uninstall.Options) {
	for _, left := range result.Left {
		out.line(plain("left in "+left.Namespace+": "), span{left.Reason, yellow}, plain(": "+left.Message))
	}
	for _, note := range result.Notes {
		out.linef("note: %s", note)
	}
	switch {
	case options.DryRun:
		out.linef("This was a dry run: nothing was written.")
	case len(result.Left) > 0:
		out.linef("The daemon is removed, but some of its objects remain. Fix the above, and run this again.")
	default:
		if !options.Purge {
			out.linef("The config's history stays, in the ConfigMaps in %s that have the label %s.",
				options.Namespace, labels.Archive)
		}
		// The namespace may be shared, so the advice names only what is hedgerow's.
		out.linef("hedgerow is uninstalled. Its config stays until you run: "+
			"kubectl -n %s delete configmap hedgerow-config hedgerow-state --ignore-not-found", options.Namespace)
	}
}
