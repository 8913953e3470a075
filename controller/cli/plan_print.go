package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Without --all, text has this many entries of each list. Connections that need not be in use get fewer.
const (
	maxPlanEntries = 50
	maxConnections = 8
)

// planText prints a plan for people.
type planText struct {
	*inspect.Plan
	all bool
}

// A section is one list of a plan.
type section struct {
	title string
	print func(*printer)
}

// listing gives the section of some entries, or none if there are none.
func listing[T any](title string, entries []T, limit int, printEntry func(*printer, T)) []section {
	if len(entries) == 0 {
		return nil
	}
	return []section{{title, func(out *printer) {
		for _, entry := range entries[:min(len(entries), limit)] {
			printEntry(out, entry)
		}
		if more := len(entries) - limit; more > 0 {
			out.linef("  ... and %d more; name some namespaces, or use --all", more)
		}
	}}}
}

func (p planText) limit(n int) int {
	if p.all {
		return math.MaxInt
	}
	return n
}

// print leads with the broken connections. Warnings come last, where they stay visible in a terminal.
func (p planText) print(out *printer) {
	printSections(out, slices.Concat(p.broken(), p.effects(), p.stages(), p.harm()))
	p.printRemarks(out)
	if p.Changed {
		out.linef("%s", p.summary())
	} else {
		out.line(span{p.summary(), green})
	}
}

func printSections(out *printer, sections []section) {
	for _, s := range sections {
		out.linef("%s:", s.title)
		s.print(out)
		out.line()
	}
}

func (p planText) broken() []section {
	return listing("Needed connections that would break", groupNeeded(p.Broken), p.limit(maxPlanEntries), printNeeded)
}

func (p planText) effects() []section {
	by := map[inspect.Effect][]inspect.ConnectionChange{}
	for _, change := range p.Connections {
		by[change.Effect] = append(by[change.Effect], change)
	}
	return slices.Concat(
		listing("Connections that would be cut", by[inspect.EffectCut], p.limit(maxConnections), printConnectionChange),
		listing("Connections that would be opened", by[inspect.EffectOpened], p.limit(maxConnections), printConnectionChange),
		listing("Objects", p.Objects, p.limit(maxPlanEntries), p.printObjectChange))
}

func (p planText) stages() []section {
	some := func(plural string, names []string) string {
		if p.all {
			return cmp.Or(strings.Join(names, ", "), "none")
		}
		return cmp.Or(counted(len(names), plural, names), "none")
	}
	return listing("Stages", p.Stages, len(p.Stages), func(out *printer, s inspect.PlanStage) {
		soak := "the rest"
		if s.Soak != "" {
			soak = "soak " + s.Soak
		}
		out.linef("  stage %d of %d, %s", s.Number, len(p.Stages), soak)
		out.linef("    tenants:    %s", some("tenants", s.Tenants))
		out.linef("    namespaces: %s", some("namespaces", s.Namespaces))
		out.linef("    changed:    %s", some("namespaces", s.Changed))
	})
}

func (p planText) harm() []section {
	return slices.Concat(
		listing("Problems that the daemon would report", p.Problems, p.limit(maxPlanEntries), printPlanProblem),
		listing("Warnings", p.Warnings, p.limit(maxPlanEntries), printPlanProblem))
}

func (p planText) printRemarks(out *printer) {
	printFlows(out, p.Flows)
	printRemarks(out, p.Caveats, p.Notes)
}

func (p planText) summary() string {
	if !p.Changed {
		return "No change."
	}
	verbs, pairs := map[string]int{}, map[inspect.Effect]int{}
	for _, change := range p.Objects {
		verbs[change.Verb] += max(len(change.Namespaces), 1)
	}
	for _, change := range p.Connections {
		pairs[change.Effect] += change.Pairs
	}
	text := fmt.Sprintf("Objects: %d to create, %d to update, %d to delete. Connections: %d cut, %d opened.",
		verbs["create"], verbs["update"], verbs["delete"], pairs[inspect.EffectCut], pairs[inspect.EffectOpened])
	if len(p.Broken) > 0 {
		text += fmt.Sprintf(" Needed connections: %d broken.", len(p.Broken))
	}
	return text
}

// needed is the connections between two ends, as text.
type needed struct {
	from, to        inspect.End
	ports, evidence []string
}

func groupNeeded(connections []inspect.NeededConnection) (groups []needed) {
	places := map[[2]inspect.End]int{}
	for _, c := range connections {
		i, known := places[[2]inspect.End{c.From, c.To}]
		if !known {
			i, groups = len(groups), append(groups, needed{from: c.From, to: c.To})
			places[[2]inspect.End{c.From, c.To}] = i
		}
		g := &groups[i]
		g.ports = append(g.ports, c.Port.String())
		for _, e := range c.Evidence {
			if text := e.Kind + " " + e.Detail; !slices.Contains(g.evidence, text) {
				g.evidence = append(g.evidence, text)
			}
		}
	}
	return groups
}

func (n needed) portList() string { return quote.List(n.ports, 10) }

func (n needed) evidenceList() string { return quote.List(n.evidence, 2) }

func printNeeded(out *printer, n needed) {
	out.line(span{fmt.Sprintf("  %s -> %s: %s", n.from, n.to, n.portList()), red}, plainf("  (%s)", n.evidenceList()))
}

func printFlows(out *printer, f *inspect.Flows) {
	if f == nil {
		return
	}
	span, noun := "with no times", "records"
	if f.Records == 1 {
		noun = "record"
	}
	if !f.First.IsZero() {
		span = fmt.Sprintf("from %s to %s (%s)",
			f.First.UTC().Format(time.RFC3339), f.Last.UTC().Format(time.RFC3339), f.Last.Sub(f.First).Round(time.Second))
	}
	out.linef("flows: %d %s, %s: %d used, %d duplicate, %d dropped, %d undecided, %d unresolved, %d unreadable, "+
		"%d ignored", f.Records, noun, span,
		f.Used, f.Duplicate, f.Dropped, f.Undecided, f.Unresolved, f.Unreadable, f.Ignored)
	if f.Lost > 0 {
		out.linef("flows: the logs say that they lost %d events", f.Lost)
	}
	if len(f.Unseen) > 0 {
		out.linef("flows: never seen: %s", quote.List(each(f.Unseen, describeEnd), maxPlanEntries))
	}
}

// printObjectChange leaves out the text of a whole object, unless all is asked for.
func (p planText) printObjectChange(out *printer, change inspect.ObjectChange) {
	out.line(span{"  " + change.Verb, yellow},
		plainf(" %s %s in %s", change.Kind, quote.Name(change.Name),
			cmp.Or(countedNamespaces(change.Namespaces), "the cluster")))
	if change.Verb != "update" && !p.all {
		return
	}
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
