package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

func newRolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow, promote or undo a change of the config",
		Long: `Follow a new config through its stages, promote it, or go back to an earlier one.
These commands need rights only in the daemon's namespace.`,
		// Unless a command runs, cobra answers a mistyped subcommand with the help and exit code 0.
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newRolloutStatusCommand(), newHistoryCommand(), newPromoteCommand(), newUndoCommand())
	return cmd
}

func newRolloutStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the stage that a new config has reached, and why it waits",
		Long: `Show the revision in force, the candidate that is being rolled out, its stages,
and why it waits. It does not look at the namespaces: hedgerow status does.

Exit codes: 0 config.yaml is in force everywhere, 1 it is not, 2 an error.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addInspectFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cluster, err := flags.cluster()
		if err != nil {
			return err
		}
		status, err := cluster.RolloutStatus(cmd.Context())
		if err != nil {
			return err
		}
		return flags.answer(status, status.Complete, func(out *printer) { printRolloutStatus(out, status) })
	}
	return cmd
}

func printRolloutStatus(out *printer, status *inspect.RolloutStatus) {
	r := status.Rollout
	if r.Revision == "" {
		out.line(plain("In force:  "), span{"no config", red})
	} else {
		out.linef("In force:  revision %s", r.Revision)
	}
	if r.Candidate != "" {
		reached := "before the first stage"
		if r.Stage > 0 {
			reached = fmt.Sprintf("at stage %d of %d", r.Stage, len(r.Stages))
		}
		out.linef("Candidate: revision %s, %s", r.Candidate, reached)
	}
	if r.Undo != nil {
		out.linef("Undone:    revision %s, at %s", r.Undo.Revision, r.Undo.Since.Format(time.RFC3339))
	}
	if len(r.Stages) > 0 {
		out.line()
		printStageTable(out, r.Stages)
	}
	out.line()
	printNextStep(out, r)
	printHindrances(out, status)
	if status.Complete {
		out.line(span{"Complete:", green}, plain(" config.yaml is in force everywhere. "+
			"`hedgerow status` shows whether the namespaces have converged."))
	}
}

func printStageTable(out *printer, stages []inspect.Stage) {
	rows := make([][]span, len(stages))
	for i, stage := range stages {
		var takes []string
		if len(stage.Tenants) > 0 {
			takes = append(takes, quote.List(stage.Tenants, maxListed))
		}
		if stage.Percent > 0 {
			takes = append(takes, fmt.Sprintf("%d%% of all", stage.Percent))
		}
		if len(takes) == 0 {
			takes = []string{"all others"}
		}
		rows[i] = plainRow(strconv.Itoa(stage.Number), strings.Join(takes, "; "), stage.Soak, string(stage.State))
	}
	out.table([]string{"STAGE", "TENANTS", "SOAK", "STATE"}, rows)
}

func printNextStep(out *printer, r inspect.Rollout) {
	switch r.State {
	case inspect.RolloutProgressing, inspect.RolloutManual:
		out.line(span{"Waiting:", yellow}, plain(" "+r.Why+"."))
	case inspect.RolloutHalted:
		out.line(span{"Halted:", red}, plain(" "+r.Message+"."))
	case inspect.RolloutUndone:
		if r.Undo.Cause != "" {
			out.line(span{"Undone by the daemon:", red}, plain(" "+r.Undo.Cause+"."))
		}
		out.line(span{"The undo stands", yellow}, plainf(" until config.yaml next changes. Correct that file; "+
			"`hedgerow rollout history %s` prints the text in force.", r.Revision))
	}
}

// printHindrances prints what else keeps config.yaml from being in force.
func printHindrances(out *printer, status *inspect.RolloutStatus) {
	if status.Problem != "" {
		out.line(span{"Lost:", red}, plain(" "+status.Problem+". Apply the config again, or run `hedgerow rollout undo`."))
	}
	switch status.Config.State {
	case inspect.ConfigPending:
		out.line(span{"Pending:", yellow}, plain(" the daemon has yet to see the present config.yaml."))
	case inspect.ConfigRejected:
		out.line(span{"Rejected:", red}, plain(" the present config.yaml is not used until it is fixed:"))
		printRejection(out, status.Config)
	}
	if r := status.Request; r != nil {
		out.line(span{"Requested:", yellow}, plainf(" %s (revision %s), which the daemon has yet to answer.",
			r.Verb, r.Revision))
	}
	if status.Daemon.Problem != nil || status.Daemon.State == inspect.DaemonAbsent {
		printDaemon(out, status.Daemon)
	}
}
