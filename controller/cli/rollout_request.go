package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

func newPromoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote",
		Short: "Pass the present stage of a rollout, or all of them",
		Long: `Pass the present stage, whether it is manual, soaking or halted. With --all, put
the candidate in force everywhere at once, with no further check.

Exit codes: 0 done, 1 nothing to promote, refused or not answered, 2 an error.`,
		Example: `  hedgerow rollout promote
  hedgerow rollout promote --all`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addRequestFlags(cmd)
	all := cmd.Flags().Bool("all", false, "pass every stage that is left")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return flags.request(func(cluster *inspect.Cluster) (*inspect.RequestResult, error) {
			return cluster.Promote(cmd.Context(), *all, flags.timeout)
		})
	}
	return cmd
}

func newUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo [REVISION]",
		Short: "Go back to the previous config, or an earlier one, everywhere at once",
		Long: `Put the config from before the last edit, or the REVISION, in force everywhere at
once. During a rollout that drops the candidate. config.yaml stays as it is, and
the undo holds until that text next changes.

Exit codes: 0 done, 1 nothing to undo, refused or not answered, 2 an error.`,
		Example: `  hedgerow rollout undo
  hedgerow rollout undo 3f9a1c07be`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := addRequestFlags(cmd)
	cmd.ValidArgsFunction = flags.completeRevisions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name := ""
		if len(args) == 1 {
			if name = args[0]; name == "" {
				return errors.New("REVISION is empty; name one from `hedgerow rollout history`, or leave it out")
			}
		}
		return flags.request(func(cluster *inspect.Cluster) (*inspect.RequestResult, error) {
			return cluster.Undo(cmd.Context(), name, flags.timeout)
		})
	}
	return cmd
}

// requestFlags are the flags of the commands that ask something of the daemon.
type requestFlags struct {
	*inspectFlags
	timeout time.Duration
}

func addRequestFlags(cmd *cobra.Command) *requestFlags {
	f := &requestFlags{inspectFlags: addInspectFlags(cmd)}
	cmd.Flags().DurationVar(&f.timeout, "timeout", 30*time.Second, "how long to wait for the daemon's answer")
	return f
}

// request sends one, and prints the answer and the state after it.
func (f *requestFlags) request(send func(*inspect.Cluster) (*inspect.RequestResult, error)) error {
	if err := checkTimeout(f.cmd, f.timeout, "", true); err != nil {
		return err
	}
	cluster, err := f.cluster()
	if err != nil {
		return err
	}
	_, stop := startProgress(newPrinter(f.cmd.ErrOrStderr()), "waiting for the daemon", waitInterval)
	result, err := send(cluster)
	if stop(); err != nil {
		return err
	}
	verdicts := map[inspect.RequestOutcome]span{
		inspect.RequestDone: {"Done:", green}, inspect.RequestRefused: {"Not done:", red},
		inspect.RequestUnanswered: {"Not done yet:", yellow}, inspect.RequestReplaced: {"Not confirmed:", red},
	}
	return f.answer(result, result.Outcome == inspect.RequestDone, func(out *printer) {
		out.line(verdicts[result.Outcome], plain(" "+result.Message+"."))
		out.line()
		printRolloutStatus(out, &result.Status)
	})
}
