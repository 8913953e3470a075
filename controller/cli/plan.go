package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [NAMESPACE...]",
		Short: "Show what a config or a label would change",
		Long: `Preview a change to the config or to Namespace labels: what the daemon would
write, which connections would be cut or opened, and what else might break.
Nothing is written. Name namespaces to see only those.

Exit codes: 0 no change, 1 changes, 2 an error.`,
		Example: `  hedgerow plan --label shop:hedgerow.dev/tenant=acme
  hedgerow plan --label shop:hedgerow.dev/profile- shop
  hedgerow plan --config config.yaml
  hedgerow plan -f cluster/ --config config.yaml -o json`,
	}
	flags := addSourceFlags(cmd)
	flags.addProposalFlags()
	cmd.ValidArgsFunction = flags.completeNamespaces

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := ask(flags, func(source *inspect.Source) (*inspect.Plan, error) {
			return source.Plan(cmd.Context(), flags.planOptions(args))
		})
		if err != nil {
			return err
		}
		return flags.answer(plan, !plan.Changed, func(out *printer) { printPlan(out, plan) })
	}
	return cmd
}

// maxPlanEntries is how much of each list is printed as text.
const maxPlanEntries = 50

// printPlan puts what matters most last, where it stays visible in a terminal.
func printPlan(out *printer, plan *inspect.Plan) {
	printPlanSection(out, "Objects", plan.Objects, printObjectChange)
	printPlanSection(out, "Connections", plan.Connections, printConnectionChange)
	printPlanSection(out, "Problems that the daemon would report", plan.Problems, printPlanProblem)
	printPlanSection(out, "Warnings", plan.Warnings, printPlanProblem)
	printRemarks(out, plan.Caveats, plan.Notes)
	if !plan.Changed {
		out.line(span{"No change.", green})
		return
	}
	verbs, pairs := map[string]int{}, map[inspect.Effect]int{}
	for _, change := range plan.Objects {
		verbs[change.Verb] += max(len(change.Namespaces), 1)
	}
	for _, change := range plan.Connections {
		pairs[change.Effect] += change.Pairs
	}
	out.linef("Objects: %d to create, %d to update, %d to delete. Connections: %d cut, %d opened.",
		verbs["create"], verbs["update"], verbs["delete"], pairs[inspect.EffectCut], pairs[inspect.EffectOpened])
}

func printPlanSection[T any](out *printer, title string, entries []T, printEntry func(*printer, T)) {
	if len(entries) == 0 {
		return
	}
	out.linef("%s:", title)
	for _, entry := range entries[:min(len(entries), maxPlanEntries)] {
		printEntry(out, entry)
	}
	if more := len(entries) - maxPlanEntries; more > 0 {
		out.linef("  ... and %d more; name some namespaces, or use -o json", more)
	}
	out.line()
}

func printObjectChange(out *printer, change inspect.ObjectChange) {
	out.line(span{"  " + change.Verb, yellow},
		plainf(" %s %s in %s", change.Kind, quote.Name(change.Name),
			cmp.Or(countedNamespaces(change.Namespaces), "the cluster")))
	for i, line := range strings.Split(strings.TrimSuffix(change.Diff, "\n"), "\n") {
		switch {
		case strings.HasPrefix(line, "+"):
			out.line(span{"    " + line, green})
		case strings.HasPrefix(line, "-"):
			out.line(span{"    " + line, red})
		case !strings.HasPrefix(line, "@@"):
			out.linef("    %s", line)
		case i > 0:
			out.linef("     ...")
		}
	}
}

func printConnectionChange(out *printer, change inspect.ConnectionChange) {
	effect := span{"  cut     ", red}
	if change.Effect == inspect.EffectOpened {
		effect = span{"  opened  ", green}
	}
	out.line(effect, plainf("%s -> %s: %s",
		describeParty(change.From), describeParty(change.To), reach.NewPortSet(change.Ports...)))
	for _, rule := range change.DecidedBy {
		out.linef("          see %s", describeTierRule(rule))
	}
	if len(change.Alike) > 0 {
		out.linef("          and the same in %s", countedNamespaces(change.Alike))
	}
}

func describeParty(party inspect.Party) string {
	switch party.Kind {
	case inspect.PartyDNS:
		return "DNS"
	case inspect.PartyAPIServer:
		return "the API server"
	case inspect.PartyInternet:
		return "the internet"
	case inspect.PartyOthers:
		return counted(party.Workloads, "other workloads", party.Examples)
	default:
		return counted(party.Workloads, "workloads", party.Examples)
	}
}

func printPlanProblem(out *printer, problem inspect.PlanProblem) {
	reason := span{"  " + problem.Reason, red}
	if problem.Warning {
		reason.colour = yellow
	}
	out.line(reason, plain(" in "+countedNamespaces(problem.Namespaces)+": "+problem.Message))
}

func countedNamespaces(names []string) string { return counted(len(names), "namespaces", names) }

// counted lists n names if they are few, and otherwise gives their number and the first few.
func counted(n int, plural string, names []string) string {
	if n <= maxListed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%d %s (%s, ...)", n, plural, strings.Join(names[:maxListed], ", "))
}
