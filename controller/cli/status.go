package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// progressInterval is how long --wait goes without a word.
const progressInterval = 5 * time.Second

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [NAMESPACE...]",
		Short: "Show who has what, and what is wrong",
		Long: `Show the config's revision, what each namespace has, each mesh's members, and
what is wrong. Every namespace is planned afresh, so the answer holds straight
after an edit.

Exit codes: 0 converged, 1 not converged, 2 an error.`,
		Example: `  hedgerow status
  kubectl label namespace shop hedgerow.dev/tenant=acme && hedgerow status shop --wait`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addInspectFlags(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait until all is converged")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long --wait waits")

	cmd.RunE = func(cmd *cobra.Command, namespaces []string) error {
		switch {
		case !*wait && cmd.Flags().Changed("timeout"):
			return errors.New("--timeout says how long --wait waits; add --wait, or leave it out")
		case *timeout <= 0:
			return fmt.Errorf("--timeout %s leaves no time; use a duration such as 2m", *timeout)
		}
		cluster, err := flags.cluster()
		if err != nil {
			return err
		}
		var status *inspect.Status
		notes := newPrinter(cmd.ErrOrStderr())
		if *wait {
			status, err = cluster.Wait(cmd.Context(), *timeout, progressTo(notes), namespaces...)
		} else {
			status, err = cluster.Status(cmd.Context(), namespaces...)
		}
		if err != nil {
			return err
		}
		out := newPrinter(cmd.OutOrStdout())
		if flags.output.value == formatJSON {
			out.json(status)
		} else {
			printStatus(out, status)
		}
		if *wait && !status.Converged {
			notes.line(plain(fmt.Sprintf("Gave up after %s; --timeout sets how long to wait.", *timeout)))
		}
		return out.answer(status.Converged)
	}
	return cmd
}

func progressTo(notes *printer) func(*inspect.Status) {
	last := time.Now()
	return func(status *inspect.Status) {
		if time.Since(last) >= progressInterval {
			last = time.Now()
			notes.line(plain("Waiting: " + obstacles(status)))
		}
	}
}

func printStatus(out *printer, status *inspect.Status) {
	out.line(append([]span{plain("Config: ")}, describeConfig(status.Config)...)...)
	for line := range strings.Lines(status.Config.Error) {
		out.line(plain("  " + strings.TrimSuffix(line, "\n")))
	}
	switch daemon := status.Daemon; {
	case daemon.Problem != nil:
		out.line(plain("Daemon: "), span{daemon.Problem.Reason, red}, plain(": "+daemon.Problem.Message))
	case daemon.State == inspect.DaemonLeading:
		out.line(plain("Daemon: " + daemon.Leader + " leads"))
	case daemon.State == inspect.DaemonAbsent:
		out.line(plain("Daemon: "), span{"none holds the Lease", red}, plain(fmt.Sprintf(
			" %s/hedgerow; unless it runs with --leader-elect=false, see kubectl -n %[1]s get pods", daemon.Namespace)))
	}
	printPlatform(out, status.Platform)
	out.line()
	printNamespaces(out, status.Namespaces)
	printMeshes(out, status.Meshes)
	printProblems(out, status.Namespaces)
	out.line()
	if status.Converged {
		out.line(span{"Converged.", green})
	} else {
		out.line(span{"Not converged:", red}, plain(" "+obstacles(status)+"."))
	}
}

func printPlatform(out *printer, platform inspect.PlatformStatus) {
	how := " detected"
	if platform.Configured {
		how = ", as cluster.platform says"
	}
	out.line(plain("Platform: " + cmp.Or(strings.Join(platform.Names, ", "), "none") + how))
	if len(platform.Unread) > 0 {
		out.line(span{"  The daemon may not read " + some(platform.Unread), yellow},
			plain("; apply this release's ClusterRole"))
	}
	if len(platform.Unchecked) > 0 {
		out.line(plain("  You may not read " + some(platform.Unchecked) + ", so what the daemon saved stands in"))
	}
}

func printNamespaces(out *printer, namespaces []inspect.NamespaceStatus) {
	if len(namespaces) == 0 {
		out.line(plain("No namespace has opted in. Start with: kubectl label namespace NAME hedgerow.dev/tenant=TENANT"))
		return
	}
	rows := make([][]span, len(namespaces))
	for i, n := range namespaces {
		notebooks, team := "", n.Team
		if n.Notebooks {
			notebooks = "true"
		}
		if n.Space != "" {
			team += " (" + n.Space + ")"
		}
		rows[i] = append(plainRow(n.Name, n.Tenant, n.Profile, n.Mesh, n.Messaging, strings.Join(n.ClientOf, ","),
			notebooks, team), readiness(n), plain(n.Reason))
	}
	out.table([]string{
		"NAMESPACE", "TENANT", "PROFILE", "MESH", "MESSAGING", "CLIENT OF", "NOTEBOOKS", "TEAM", "READY", "REASON",
	}, rows)
}

func readiness(n inspect.NamespaceStatus) span {
	switch {
	case n.Ready:
		return span{"True", green}
	case n.Converged:
		return span{}
	case n.Reason == inspect.ReasonPending:
		return span{"False", yellow}
	default:
		return span{"False", red}
	}
}

func printMeshes(out *printer, meshes []inspect.MeshStatus) {
	if len(meshes) == 0 {
		return
	}
	rows := make([][]span, len(meshes))
	for i, mesh := range meshes {
		rows[i] = plainRow(mesh.Name, mesh.Namespace, strings.Join(mesh.Members, ","), strings.Join(mesh.Waiting, ","))
	}
	out.line()
	out.table([]string{"MESH", "CONTROL PLANE", "MEMBERS", "WAITING"}, rows)
}

func printProblems(out *printer, namespaces []inspect.NamespaceStatus) {
	for _, n := range namespaces {
		if len(n.Problems)+len(n.Pending) == 0 {
			continue
		}
		out.line()
		out.line(plain(n.Name + ":"))
		for _, problem := range n.Problems {
			reason := span{problem.Reason, red}
			if problem.Warning {
				reason = span{problem.Reason + " (warning)", yellow}
			}
			out.line(plain("  "), reason, plain(": "+problem.Message))
		}
		if len(n.Pending) > 0 {
			writes := make([]string, len(n.Pending))
			for i, change := range n.Pending {
				writes[i] = change.Verb + " " + change.Kind + " " + quote.Name(change.Name)
			}
			out.line(plain("  "), span{"Pending", yellow}, plain(": the daemon has yet to "+some(writes)))
		}
	}
}

// obstacles says in one line what keeps a status from being converged.
func obstacles(status *inspect.Status) string {
	var parts, behind []string
	if status.Config.State != inspect.ConfigAccepted {
		parts = append(parts, "the config is "+string(status.Config.State))
	}
	for _, n := range status.Namespaces {
		if !n.Converged {
			behind = append(behind, n.Name+" ("+n.Reason+")")
		}
	}
	if len(behind) > 0 {
		parts = append(parts, some(behind))
	}
	if status.Daemon.State == inspect.DaemonAbsent {
		parts = append(parts, "no daemon holds the Lease")
	}
	if problem := status.Daemon.Problem; problem != nil {
		parts = append(parts, "the daemon stands back ("+problem.Reason+")")
	}
	return strings.Join(parts, "; ")
}
