package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [REVISION]",
		Short: "List the last accepted configs, or print one",
		Long: `List the last ten accepted configs, newest first. With a REVISION, print that one
as it was typed. The first four characters of a revision are enough.

Exit codes: 0 printed, 2 an error, such as an unknown or deleted REVISION.`,
		Example: `  hedgerow rollout history
  hedgerow rollout history 3f9a1c07be > config.yaml`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := addInspectFlags(cmd)
	cmd.ValidArgsFunction = flags.completeRevisions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cluster, err := flags.cluster()
		if err != nil {
			return err
		}
		if len(args) == 1 {
			revision, err := cluster.Revision(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return flags.answer(revision, true, func(out *printer) { printAsTyped(out, revision.Text) })
		}
		history, err := cluster.History(cmd.Context())
		if err != nil {
			return err
		}
		return flags.answer(history, true, func(out *printer) { printHistory(out, history.Revisions) })
	}
	return cmd
}

// printAsTyped gives a file or a pipe every byte. A terminal gets escapes for what it would act on.
func printAsTyped(out *printer, text string) {
	if !out.terminal {
		out.verbatim(text)
		return
	}
	for line := range strings.Lines(text) {
		out.linef("%s", strings.TrimRight(line, "\r\n"))
	}
}

func printHistory(out *printer, revisions []inspect.Revision) {
	if len(revisions) == 0 {
		out.linef("No config has been accepted yet. `hedgerow check` says why.")
		return
	}
	states := map[inspect.RevisionState]span{
		inspect.RevisionInForce: {"in force", green}, inspect.RevisionCandidate: {"candidate", yellow},
		inspect.RevisionUndone: {"undone", yellow},
	}
	rows := make([][]span, len(revisions))
	for i, r := range revisions {
		accepted := "unknown"
		if !r.Accepted.IsZero() {
			accepted = r.Accepted.Format(time.RFC3339)
		}
		rows[i] = append(plainRow(r.Revision, accepted), states[r.State], span{r.Problem, red})
	}
	out.table([]string{"REVISION", "ACCEPTED", "STATE", "PROBLEM"}, rows)
}

// completeRevisions offers those that can be read, newest first. After an error it offers nothing.
func (f *inspectFlags) completeRevisions(
	cmd *cobra.Command, args []string, typed string,
) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	cluster, err := f.cluster()
	if err != nil || len(args) > 0 {
		return nil, wholeWord
	}
	history, err := cluster.History(cmd.Context())
	if err != nil {
		return nil, wholeWord
	}
	for _, r := range history.Revisions {
		if r.Problem == "" && strings.HasPrefix(r.Revision, typed) && quote.Plain(r.Revision) {
			offers = append(offers, r.Revision)
		}
	}
	return offers, wholeWord | cobra.ShellCompDirectiveKeepOrder
}
