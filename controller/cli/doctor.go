package cli

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/doctor"
	"hedgerow.dev/hedgerow/controller/internal/analysis/probe"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the cluster and the installation for problems",
		Long: `Show the detected platform, whether the network plugin appears to enforce
NetworkPolicies, whether the daemon, its config and the guard (hedgerow's
admission policies) are healthy, and which needed connections are refused. It
only reads, and also works before hedgerow is installed.

With --probe it also tests a tenant's NetworkPolicies with real connections. It
runs pods of the daemon's image in two temporary namespaces, then deletes them.

Exit codes: 0 no fault was found, 1 a fault, 2 an error.`,
		Example: `  hedgerow doctor
  hedgerow doctor --probe`,
		Args: cobra.NoArgs,
	}
	flags := addInspectFlags(cmd)
	var options doctor.Options
	cmd.Flags().BoolVar(&options.Probe, "probe", false, "test DNS, the API server and tenant isolation from real pods")
	cmd.Flags().DurationVar(&options.Timeout, "timeout", doctor.DefaultTimeout, "how long --probe may take")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkTimeout(cmd, options.Timeout, "probe", options.Probe); err != nil {
			return err
		}
		config, err := flags.clientConfig()
		if err != nil {
			return err
		}
		notes := newPrinter(cmd.ErrOrStderr())
		options.Namespace, options.Progress = flags.namespace, func(activity string) { notes.linef("%s...", activity) }
		// A closed terminal or pipe must not end a probe before it has cleaned up.
		signal.Ignore(syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		report, err := doctor.Run(ctx, config, options)
		if err != nil {
			return err
		}
		faulty := slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Fault })
		return flags.answer(report, !faulty, func(out *printer) { printFindings(out, report.Findings) })
	}
	return cmd
}

func printFindings(out *printer, findings []doctor.Finding) {
	colours := map[doctor.Verdict]colour{
		doctor.OK: green, doctor.Warning: yellow, doctor.Unknown: yellow, doctor.Fault: red,
	}
	counts := map[doctor.Verdict]int{}
	for _, f := range findings {
		counts[f.Verdict]++
		out.line(span{fmt.Sprintf("%-9s", f.Verdict), colours[f.Verdict]}, plain(f.Check+": "+f.Message))
		if f.Next != "" {
			out.linef("%9snext: %s", "", f.Next)
		}
	}
	out.line()
	out.linef("Faults: %d. Warnings: %d. Unknown: %d.",
		counts[doctor.Fault], counts[doctor.Warning], counts[doctor.Unknown])
}

func newProbePodCommand() *cobra.Command {
	return &cobra.Command{
		Use:    probe.Command,
		Short:  "Run inside a pod that doctor --probe starts",
		Hidden: true,
		RunE:   func(cmd *cobra.Command, args []string) error { return probe.Agent(cmd.Context(), args) },
	}
}
