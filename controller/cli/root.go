// Package cli holds the commands, with their flags and their output.
package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// The exit codes of every command.
const (
	exitYes   = 0
	exitNo    = 1
	exitError = 2
)

// A command returns one of these when it has printed its own message, and only the exit code is left to set.
var (
	errNo     = errors.New("the answer is no")
	errLogged = errors.New("the error is in the log")
)

// Root is the command hedgerow, with all its subcommands.
type Root struct{ *cobra.Command }

// NewRoot returns the root command. An empty version is taken from the build.
func NewRoot(version string) Root {
	root := &cobra.Command{
		Use: "hedgerow",
		Long: `hedgerow reads Namespace labels and one ConfigMap. From them it maintains
NetworkPolicies, quotas and RoleBindings for tenants, service mesh membership,
NetworkPolicies that protect messaging brokers and notebooks, and pod settings
for teams.

Exit codes: 0 for yes, 1 for no, 2 for an error.`,
		Version:       cmp.Or(version, buildVersion()),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newRunCommand(), newCheckCommand(), newStatusCommand(), newDoctorCommand(), newProbePodCommand(),
		newPlanCommand(), newLearnCommand(), newReachCommand(), newMapCommand(), newRolloutCommand(),
		newUninstallCommand(), newVersionCommand())
	return Root{root}
}

// Execute runs the command line, prints its error if it has one, and returns the exit code.
func (root Root) Execute(ctx context.Context) int {
	// Cobra has no type for its own errors, so whatever fails before a command starts is a mistake of usage.
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitYes
	case errors.Is(err, errNo):
		return exitNo
	case errors.Is(err, errLogged):
		return exitError
	}
	// Later lines are indented, so that none can pass for a message of its own.
	out, prefix := newPrinter(root.ErrOrStderr()), "hedgerow: "
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		out.linef("%s%s", prefix, strings.TrimLeft(line, "\t"))
		prefix = "  "
	}
	if !started {
		out.linef("See '%s --help'.", cmd.CommandPath())
	}
	return exitError
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
