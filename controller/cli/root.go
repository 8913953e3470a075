// Package cli holds the commands: their flags and their printing, a file for each.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Execute runs a command from NewCommand, prints its error if it has one, and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command) int {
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
	fmt.Fprintln(root.ErrOrStderr(), "hedgerow:", escapeLines(strings.TrimSpace(err.Error())))
	if !started {
		fmt.Fprintf(root.ErrOrStderr(), "See '%s --help'.\n", cmd.CommandPath())
	}
	return exitError
}

// NewCommand returns the command hedgerow, with all its subcommands. An empty version is taken from the build.
func NewCommand(version string) *cobra.Command {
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
		newPlanCommand(), newReachCommand(), newMapCommand(), newUninstallCommand(), newVersionCommand())
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
