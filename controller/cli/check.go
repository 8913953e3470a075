package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Validate a config",
		Long: `Validate a config.yaml, or manifests that hold its ConfigMap. Give - to read
standard input. Without a FILE, the config in the cluster is checked.

Exit codes: 0 valid, 1 invalid, 2 an error.`,
		Example: `  hedgerow check config.yaml
  kubectl kustomize manifests | hedgerow check -
  hedgerow check --print`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := addInspectFlags(cmd)
	var options inspect.CheckOptions
	cmd.Flags().BoolVar(&options.Print, "print", false, "print the config with its defaults filled in")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := check(flags, args, options)
		if err != nil {
			return err
		}
		return flags.answer(result, result.Valid, func(out *printer) {
			if options.Print { // Standard output holds the config alone, so that it can be saved or compared.
				out.verbatim(result.Printed)
				out = newPrinter(cmd.ErrOrStderr())
			}
			printVerdict(out, result)
		})
	}
	return cmd
}

func check(flags *inspectFlags, args []string, options inspect.CheckOptions) (*inspect.CheckResult, error) {
	if len(args) == 0 {
		cluster, err := flags.cluster()
		if err != nil {
			return nil, err
		}
		return cluster.Check(flags.cmd.Context(), options)
	}
	if args[0] == "-" {
		return inspect.Check("<stdin>", flags.cmd.InOrStdin(), options)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return nil, fmt.Errorf("%w; give a file that you can read, or - for standard input", err)
	}
	defer file.Close()
	return inspect.Check(args[0], file, options)
}

func printVerdict(out *printer, result *inspect.CheckResult) {
	for _, mistake := range result.Errors {
		where := result.Source
		if mistake.Line > 0 {
			where += fmt.Sprintf(":%d", mistake.Line)
		}
		if mistake.Path != "" {
			where += ": " + mistake.Path
		}
		out.linef("%s: %s", where, mistake.Message)
	}
	printWarnings(out, result.Source+": ", result.Warnings)
	switch {
	case result.Config != nil:
		out.line(append([]span{plain(result.Source + ": ")}, describeConfig(*result.Config)...)...)
		if result.Rollout != nil {
			out.linef("%s: %s", result.Source, result.Rollout.Message)
		}
	case result.Valid:
		out.line(plain(result.Source+": "), span{"valid", green}, plain(", revision "+result.Revision))
	}
}

func printWarnings(out *printer, prefix string, warnings []inspect.Mistake) {
	for _, warning := range warnings {
		text := strings.TrimPrefix(warning.Path+": "+warning.Message, ": ")
		out.line(plain(prefix), span{"warning", yellow}, plain(": "+text))
	}
}

func describeConfig(config inspect.ConfigStatus) []span {
	inForce := "no config is in force"
	if config.Revision != "" {
		inForce = "revision " + config.Revision + " stays in force"
	}
	switch config.State {
	case inspect.ConfigRejected:
		return []span{{"rejected", red}, plain("; " + inForce + " until the ConfigMap is fixed")}
	case inspect.ConfigPending:
		return []span{{"pending", yellow}, plain("; " + inForce + " until the daemon accepts the ConfigMap")}
	case inspect.ConfigRollingOut:
		return []span{{"rolling out", yellow}, plain("; " + inForce + " until the last stage has passed")}
	case inspect.ConfigHalted:
		return []span{{"halted", red}, plain("; " + inForce + " in the stages that were not reached")}
	case inspect.ConfigUndone:
		return []span{{"undone", yellow}, plain("; revision " + config.Revision + " is in force")}
	default:
		return []span{{"accepted", green}, plain(", revision " + config.Revision)}
	}
}
