package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/doctor"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that the cluster and the installation are fit for use",
		Long: `Show what was detected about the cluster, whether anything shows that policies
are enforced, and whether the daemon, its config and the guard are in order.
It only reads, and works before hedgerow is installed too.

With --probe it also tries a tenant's walls with pods of the daemon's image, in
two scratch namespaces that it deletes afterwards.

Exit codes: 0 no fault was found, 1 a fault, 2 an error.`,
		Example: `  hedgerow doctor
  hedgerow doctor --probe`,
		Args: cobra.NoArgs,
	}
	flags := addInspectFlags(cmd)
	var options doctor.Options
	cmd.Flags().BoolVar(&options.Probe, "probe", false, "try DNS, the API server and the walls from real pods")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", doctor.DefaultTimeout, "how long --probe may take")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case !options.Probe && cmd.Flags().Changed("timeout"):
			return errors.New("--timeout says how long --probe may take; add --probe, or leave it out")
		case options.Timeout <= 0:
			return fmt.Errorf("--timeout %s leaves no time; use a duration such as 2m", options.Timeout)
		}
		config, err := flags.clientConfig()
		if err != nil {
			return err
		}
		notes := newPrinter(cmd.ErrOrStderr())
		options.Namespace, options.Progress = flags.namespace, func(doing string) { notes.line(plain(doing + "...")) }
		// A closed terminal or pipe must not end a probe before it has cleaned up.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		report, err := doctor.Run(ctx, config, options)
		if err != nil {
			return err
		}
		counts := map[string]int{}
		for _, finding := range report.Findings {
			counts[finding.Verdict]++
		}
		out := newPrinter(cmd.OutOrStdout())
		if flags.output.value == formatJSON {
			out.json(report)
		} else {
			printFindings(out, report.Findings)
			out.line()
			out.line(plain(fmt.Sprintf("Faults: %d. Warnings: %d. Unknown: %d.",
				counts[doctor.Fault], counts[doctor.Warning], counts[doctor.Unknown])))
		}
		return out.answer(counts[doctor.Fault] == 0)
	}
	return cmd
}

func printFindings(out *printer, findings []doctor.Finding) {
	colours := map[string]colour{doctor.OK: green, doctor.Warning: yellow, doctor.Unknown: yellow, doctor.Fault: red}
	for _, f := range findings {
		out.line(span{fmt.Sprintf("%-9s", f.Verdict), colours[f.Verdict]}, plain(f.Check+": "+f.Message))
		if f.Next != "" {
			out.line(plain(fmt.Sprintf("%9snext: %s", "", f.Next)))
		}
	}
}

func newProbePodCommand() *cobra.Command {
	return &cobra.Command{
		Use:    doctor.AgentCommand,
		Short:  "Do the work of a pod of doctor --probe",
		Hidden: true,
		RunE:   func(cmd *cobra.Command, args []string) error { return doctor.Agent(cmd.Context(), args) },
	}
}
