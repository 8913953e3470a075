package cli

import (
	"fmt"
	"strings"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

// maxPlanEntries is how much of each list is printed as text.
const maxPlanEntries = 50

// printPlan puts what matters most last, where it stays visible in a terminal.
func printPlan(out *printer, plan *inspect.Plan) {
	printPlanSection(out, "Objects", plan.Objects, printObjectChange)
	printPlanSection(out, "Connections", plan.Connections, printConnectionChange)
	printPlanSection(out, "Problems that the daemon would report", plan.Problems, printPlanProblem)
	printPlanSection(out, "Warnings", plan.Warnings, printPlanProblem)
	printRemarks(out, nil, plan.Notes)
	if !plan.Changed {
		out.line(span{"No change.", green})
		return
	}
	verbs, pairs := map[string]int{}, map[inspect.Effect]int{}
	for _, change := range plan.Objects {
		verbs[change.Verb] += len(change.Namespaces)
	}
	for _, change := range plan.Connections {
		pairs[change.Effect] += change.Pairs
	}
	out.line(plain(fmt.Sprintf("Objects: %d to create, %d to update, %d to delete. Connections: %d cut, %d opened.",
		verbs["create"], verbs["update"], verbs["delete"], pairs[inspect.EffectCut], pairs[inspect.EffectOpened])))
}

func printPlanSection[T any](out *printer, title string, entries []T, printEntry func(*printer, T)) {
	if len(entries) == 0 {
		return
	}
	out.line(plain(title + ":"))
	for _, entry := range entries[:min(len(entries), maxPlanEntries)] {
		printEntry(out, entry)
	}
	if more := len(entries) - maxPlanEntries; more > 0 {
		out.line(plain(fmt.Sprintf("  ... and %d more; name some namespaces, or use -o json", more)))
	}
	out.line()
}

func printObjectChange(out *printer, change inspect.ObjectChange) {
	out.line(span{"  " + change.Verb, yellow},
		plain(fmt.Sprintf(" %s %s in %s", change.Kind, quote.Name(change.Name),
			countedNamespaces(change.Namespaces))))
	for i, line := range strings.Split(strings.TrimSuffix(change.Diff, "\n"), "\n") {
		switch {
		case strings.HasPrefix(line, "+"):
			out.line(span{"    " + line, green})
		case strings.HasPrefix(line, "-"):
			out.line(span{"    " + line, red})
		case !strings.HasPrefix(line, "@@"):
			out.line(plain("    " + line))
		case i > 0:
			out.line(plain("     ..."))
		}
	}
}

func printConnectionChange(out *printer, change inspect.ConnectionChange) {
	effect := span{"  cut     ", red}
	if change.Effect == inspect.EffectOpened {
		effect = span{"  opened  ", green}
	}
	out.line(effect, plain(fmt.Sprintf("%s -> %s: %s",
		describeParty(change.From), describeParty(change.To), reach.NewPortSet(change.Ports...))))
	if len(change.Alike) > 0 {
		out.line(plain("          and the same in " + countedNamespaces(change.Alike)))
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
