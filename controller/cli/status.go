package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
)

// waitInterval is how often --wait says what it is waiting for.
const waitInterval = 5 * time.Second

func newStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [NAMESPACE...]",
		Short: "Show what each namespace has, and what is wrong",
		Long: `Show the config's revision, what each namespace has, each tenant's use of its
budget and its maxNamespaces, each mesh's members, and what is wrong. Each
namespace is compared with what it should have now, so the answer is accurate
even right after an edit. Converged means that the daemon has nothing left to
write, and that nothing has failed. During a rollout the cluster is not
converged; namespaces that you name are, once they have the new config. --wait
returns early if a halt, a manual stage or an undo waits for a person.

If you have rights only in a namespace, name it. You then get its conditions,
as the daemon last wrote them.

Exit codes: 0 converged, 1 not converged, 2 an error.`,
		Example: `  hedgerow status
  kubectl label namespace shop hedgerow.dev/tenant=acme && hedgerow status shop --wait`,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := addInspectFlags(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait until everything has converged")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long --wait waits")

	cmd.RunE = func(cmd *cobra.Command, namespaces []string) error {
		if err := checkTimeout(cmd, *timeout, "wait", *wait); err != nil {
			return err
		}
		cluster, err := flags.cluster()
		if err != nil {
			return err
		}
		var status *inspect.Status
		notes := newPrinter(cmd.ErrOrStderr())
		if *wait {
			status, err = cluster.WaitReporting(cmd.Context(), *timeout, progressTo(notes), namespaces...)
		} else {
			status, err = cluster.Status(cmd.Context(), namespaces...)
		}
		if err != nil {
			return err
		}
		err = flags.answer(status, status.Converged, func(out *printer) { printStatus(out, status) })
		if *wait && status.Stalled {
			notes.linef("Stopped waiting, since only a person can move things on.")
		} else if *wait && !status.Converged {
			notes.linef("Gave up after %s; --timeout sets how long to wait.", *timeout)
		}
		return err
	}
	return cmd
}

func progressTo(notes *printer) func(*inspect.Status, error) {
	last := time.Now()
	return func(status *inspect.Status, err error) {
		if time.Since(last) < waitInterval {
			return
		}
		if last = time.Now(); err != nil {
			notes.linef("Trying again: %v", err)
		} else {
			notes.linef("Waiting: %s", whyNotConverged(status))
		}
	}
}

func printStatus(out *printer, status *inspect.Status) {
	if status.FromConditions {
		printConditions(out, status.Namespaces)
	} else {
		printInstallation(out, status)
		printNamespaces(out, status.Namespaces, status.Rollout != nil && status.Rollout.Candidate != "")
		printTenants(out, status.Tenants)
		printMeshes(out, status.Meshes)
		printProblems(out, status.Namespaces)
	}
	out.line()
	switch {
	case !status.Converged:
		out.line(span{"Not converged:", red}, plain(" "+whyNotConverged(status)+"."))
	case status.FromConditions:
		out.line(span{"Converged", green}, plain(", as last reported."))
	default:
		out.line(span{"Converged.", green})
	}
}

func printConditions(out *printer, namespaces []inspect.NamespaceStatus) {
	out.linef("You may not read the whole cluster, so this is what the daemon last reported. " +
		"It may not show a recent change.")
	out.line()
	printNamespaces(out, namespaces, false)
	for _, n := range namespaces {
		pending := n.Reason == inspect.ReasonPending
		if len(n.Conditions) > 0 || pending {
			out.line()
			out.linef("%s:", n.Name)
		}
		if pending {
			out.line(plain("  "), span{"Pending", yellow}, plain(": the daemon has yet to report on the present labels"))
		}
		for _, c := range n.Conditions {
			out.linef("  %s is %s (%s): %s", c.Type, c.Status, c.Reason, c.Message)
		}
	}
}

func printInstallation(out *printer, status *inspect.Status) {
	out.line(append([]span{plain("Config: ")}, describeConfig(status.Config)...)...)
	printRejection(out, status.Config)
	printWarnings(out, "  ", status.Warnings)
	if status.Rollout != nil {
		out.linef("Rollout: %s", status.Rollout.Message)
	}
	printDaemon(out, status.Daemon)
	printPlatform(out, status.Platform)
	printBackstop(out, status.Backstop)
	if len(status.UnreadCopies) > 0 {
		out.linef("Copies: you are not allowed to list %s, so the daemon's last report is used",
			quote.List(status.UnreadCopies, maxListed))
	}
	out.line()
}

func printRejection(out *printer, config inspect.ConfigStatus) {
	for line := range strings.Lines(config.Error) {
		out.linef("  %s", strings.TrimSuffix(line, "\n"))
	}
}

func printDaemon(out *printer, daemon inspect.DaemonStatus) {
	switch {
	case daemon.Problem != nil:
		out.line(plain("Daemon: "), span{daemon.Problem.Reason, red}, plain(": "+daemon.Problem.Message))
	case daemon.State == inspect.DaemonLeading:
		out.linef("Daemon: %s is the leader", daemon.Leader)
	case daemon.State == inspect.DaemonAbsent:
		out.line(plain("Daemon: "), span{"no replica holds the Lease", red}, plainf(
			" %s/hedgerow; unless it runs with --leader-elect=false, see kubectl -n %[1]s get pods", daemon.Namespace))
	}
}

func printPlatform(out *printer, platform inspect.PlatformStatus) {
	how := " detected"
	if platform.Configured {
		how = ", set by cluster.platform"
	}
	out.linef("Platform: %s%s", cmp.Or(strings.Join(platform.Names, ", "), "none"), how)
	if len(platform.Unread) > 0 {
		out.line(span{"  The daemon is not allowed to read " + quote.List(platform.Unread, maxListed), yellow},
			plain("; apply this release's ClusterRole"))
	}
	if len(platform.Unchecked) > 0 {
		out.linef("  You are not allowed to read %s, so the daemon's saved result is used",
			quote.List(platform.Unchecked, maxListed))
	}
}

func printNamespaces(out *printer, namespaces []inspect.NamespaceStatus, withRevisions bool) {
	if len(namespaces) == 0 {
		out.linef("No namespace has opted in. Start with: kubectl label namespace NAME hedgerow.dev/tenant=TENANT")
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
		if !withRevisions {
			n.Revision = ""
		}
		rows[i] = append(plainRow(n.Name, n.Tenant, n.Profile, n.Mesh, n.Messaging, strings.Join(n.ClientOf, ","),
			notebooks, team, n.Revision), readiness(n), plain(n.Reason))
	}
	out.table([]string{
		"NAMESPACE", "TENANT", "PROFILE", "MESH", "MESSAGING", "CLIENT OF", "NOTEBOOKS", "TEAM", "REVISION",
		"READY", "REASON",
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

// printTenants gives a row to each limit.
func printTenants(out *printer, tenants []inspect.TenantStatus) {
	var rows [][]span
	for _, t := range tenants {
		if t.MaxNamespaces != nil {
			rows = append(rows, plainRow(t.Name, "namespaces", strconv.Itoa(len(t.Namespaces)-len(t.Waiting)),
				strconv.Itoa(*t.MaxNamespaces), quote.List(t.Waiting, maxListed)))
		}
		for _, b := range t.Budget {
			rows = append(rows, plainRow(t.Name, b.Resource, b.Used, b.Budget, ""))
		}
	}
	if rows != nil {
		out.line()
		out.table([]string{"TENANT", "RESOURCE", "USED", "LIMIT", "WAITING"}, rows)
	}
}

func printMeshes(out *printer, meshes []inspect.MeshStatus) {
	if len(meshes) == 0 {
		return
	}
	out.line()
	out.table([]string{"MESH", "CONTROL PLANE", "MEMBERS", "WAITING"}, each(meshes, func(m inspect.MeshStatus) []span {
		return plainRow(m.Name, m.Namespace, strings.Join(m.Members, ","), strings.Join(m.Waiting, ","))
	}))
}

// printProblems gives each once, under all the namespaces that have it.
func printProblems(out *printer, namespaces []inspect.NamespaceStatus) {
	var items []outstanding
	owners := map[outstanding][]string{}
	for _, n := range namespaces {
		for _, item := range outstandingOf(n.Problems, n.Pending) {
			if owners[item] == nil {
				items = append(items, item)
			}
			owners[item] = append(owners[item], n.Name)
		}
	}
	var headings []string
	under := map[string][]outstanding{}
	for _, item := range items {
		// Two features of a namespace may have the same problem.
		heading := strings.Join(slices.Compact(owners[item]), ", ") + ":"
		if under[heading] == nil {
			headings = append(headings, heading)
		}
		under[heading] = append(under[heading], item)
	}
	for _, heading := range headings {
		out.line()
		printWrapped(out, "", heading)
		printOutstanding(out, under[heading])
	}
}

func printBackstop(out *printer, backstop *inspect.BackstopStatus) {
	if backstop == nil {
		return
	}
	state := plain("written")
	if !backstop.Converged {
		state = span{"not as the config asks", red}
	}
	out.line(plain("Backstop: "), state)
	printOutstanding(out, outstandingOf(backstop.Problems, backstop.Pending))
}

// outstanding is a problem, or the writes that are pending.
type outstanding struct {
	reason  span
	message string
}

func outstandingOf(problems []inspect.Problem, pending []inspect.Change) []outstanding {
	items := each(problems, func(p inspect.Problem) outstanding {
		if p.Warning {
			return outstanding{span{p.Reason + " (warning)", yellow}, p.Message}
		}
		return outstanding{span{p.Reason, red}, p.Message}
	})
	if len(pending) == 0 {
		return items
	}
	writes := each(pending, func(c inspect.Change) string { return c.Verb + " " + c.Kind + " " + quote.Name(c.Name) })
	return append(items, outstanding{span{"Pending", yellow}, "the daemon still has to " + quote.List(writes, maxListed)})
}

func printOutstanding(out *printer, items []outstanding) {
	for _, item := range items {
		out.line(plain("  "), item.reason, plain(": "+item.message))
	}
}

// whyNotConverged says in one line what keeps a status from being converged.
func whyNotConverged(status *inspect.Status) string {
	var parts, behind []string
	switch state := status.Config.State; state {
	case inspect.ConfigAccepted, inspect.ConfigUnknown:
	case inspect.ConfigRollingOut:
		parts = append(parts, status.Rollout.Message)
	case inspect.ConfigHalted:
		parts = append(parts, "the rollout has halted")
	case inspect.ConfigUndone:
		parts = append(parts, "an undo stands")
	default:
		parts = append(parts, "the config is "+string(state))
	}
	if status.Backstop != nil && !status.Backstop.Converged {
		parts = append(parts, "the backstop is not as the config asks")
	}
	for _, n := range status.Namespaces {
		if !n.Converged {
			behind = append(behind, n.Name+" ("+n.Reason+")")
		}
	}
	if len(behind) > 0 {
		parts = append(parts, quote.List(behind, maxListed))
	}
	if status.Daemon.State == inspect.DaemonAbsent {
		parts = append(parts, "no daemon holds the Lease")
	}
	if problem := status.Daemon.Problem; problem != nil {
		parts = append(parts, "the daemon is not writing ("+problem.Reason+")")
	}
	return strings.Join(parts, "; ")
}
