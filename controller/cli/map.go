package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
)

// What a map is by.
const (
	byWorkload = "workload"
	byTenant   = "tenant"
)

func newMapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "map {NAMESPACE... | --by tenant}",
		Short: "Show which workloads or tenants can connect, as a table or a diagram",
		Long: `Show the connections that NetworkPolicies and the Admin and Baseline tiers allow
among the workloads of some namespaces, and between those and the rest of the
world. With --by tenant, show who reaches whom among all tenants, for any pod
that could exist, and where each exception comes from. With --config or --label,
show what would be allowed once the daemon has acted on that change.

Exit codes: 0 a map, 2 an error.`,
		Example: `  hedgerow map shop events
  hedgerow map shop events --config config.yaml
  hedgerow map -f manifests/ shop events -o dot | dot -Tsvg > map.svg
  hedgerow map --by tenant -o markdown`,
	}
	flags := addSourceFlags(cmd, formatMarkdown, formatDot, formatMermaid)
	flags.onlyFuture = true
	by := addChoice(cmd, "by", "", byWorkload, "what to map", byWorkload, byTenant)
	cmd.ValidArgsFunction = flags.completeNamespaces
	cmd.Args = func(_ *cobra.Command, namespaces []string) error {
		switch {
		case by.value == byWorkload && len(namespaces) == 0:
			return errors.New("name at least one namespace, or pass --by tenant for the whole cluster")
		case by.value == byTenant && len(namespaces) > 0:
			return errors.New("--by tenant maps the whole cluster; remove the namespaces, or the flag")
		}
		return nil
	}
	cmd.RunE = func(_ *cobra.Command, namespaces []string) error {
		if by.value == byTenant {
			return mapTenants(flags)
		}
		result, err := ask(flags, func(source *inspect.Source) (*inspect.Map, error) {
			return source.MapAfter(cmd.Context(), flags.proposed(), namespaces...)
		})
		if err != nil {
			return err
		}
		return flags.answer(result, true, func(out *printer) {
			printWorkloadMap(out, newPrinter(cmd.ErrOrStderr()), flags.output.value, result)
		})
	}
	return cmd
}

func mapTenants(flags *sourceFlags) error {
	result, err := ask(flags, func(source *inspect.Source) (*inspect.TenantMap, error) {
		return source.MapByTenant(flags.cmd.Context(), flags.proposed())
	})
	if err != nil {
		return err
	}
	return flags.answer(result, true, func(out *printer) {
		switch view := newTenantView(result, flags.output.value); flags.output.value {
		case formatDot:
			view.diagram().printDot(out)
		case formatMermaid:
			view.diagram().printMermaid(out)
		case formatMarkdown:
			view.page().printMarkdown(out)
		default:
			view.page().printText(out)
		}
	})
}

// printWorkloadMap repeats a diagram's caveats and notes on remarks, since it is most often piped and not read.
func printWorkloadMap(out, remarks *printer, format string, result *inspect.Map) {
	switch format {
	case formatDot:
		workloadDiagram(result).printDot(out)
	case formatMermaid:
		workloadDiagram(result).printMermaid(out)
	case formatMarkdown:
		workloadPage(result).printMarkdown(out)
		return
	default:
		printMapText(out, result)
		remarks = out
	}
	printRemarks(remarks, result.Caveats, result.Notes)
}

const (
	noConnection   = "No connection is allowed."
	noConnectionTo = "No connection on this map is allowed to"
)

func printMapText(out *printer, result *inspect.Map) {
	// These two tables are never wrapped, so that a line is a whole row.
	printTable := func(t pageTable) {
		out.table(t.headings, each(t.rows, func(row []cell) []span { return plainRow(slices.Concat(row...)...) }))
	}
	if edges := edgeTable(result); len(edges.rows) == 0 {
		out.linef("%s", edges.empty)
	} else if printTable(edges); len(unreached(result)) > 0 {
		out.line()
		out.linef("%s: %s", noConnectionTo, strings.Join(unreached(result), ", "))
	}
	if len(result.Rulings) > 0 {
		out.line()
		printTable(rulingTable(result))
	}
	undrawnTable(result.Undrawn, formatText).printText(out)
	if len(result.Caveats)+len(result.Notes) > 0 {
		out.line()
	}
}

func workloadPage(result *inspect.Map) page {
	shut := pageTable{headings: []string{noConnectionTo}}
	if names := unreached(result); len(names) > 0 {
		shut.rows = [][]cell{{names}}
	}
	return page{
		title: "hedgerow map", caveats: result.Caveats, notes: result.Notes,
		tables: []pageTable{edgeTable(result), shut, rulingTable(result), undrawnTable(result.Undrawn, formatMarkdown)},
	}
}

func edgeTable(result *inspect.Map) pageTable {
	return pageTable{
		headings: []string{"FROM", "TO", "PORTS"}, empty: noConnection,
		rows: each(result.Edges, func(e inspect.Edge) []cell { return []cell{{e.From}, {e.To}, {describeEdge(e)}} }),
	}
}

func unreached(result *inspect.Map) (ids []string) {
	reached := map[string]bool{}
	for _, edge := range result.Edges {
		reached[edge.To] = true
	}
	for _, node := range result.Nodes {
		if node.Namespace != "" && !reached[node.ID] {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

func rulingTable(result *inspect.Map) pageTable {
	return pageTable{
		headings: []string{"FROM", "TO", "PORTS", "DECIDED BY"},
		rows: each(result.Rulings, func(r inspect.Ruling) []cell {
			return []cell{{r.From}, {r.To}, {reach.NewPortSet(r.Ports...).String()}, {describeTierRule(r.DecidedBy)}}
		}),
	}
}

func undrawnTable(undrawn []inspect.Opening, format string) pageTable {
	title := "Beyond this map, rules here also allow"
	if slices.ContainsFunc(undrawn, func(o inspect.Opening) bool { return o.SomePods }) {
		title += " (* for some pods)"
	}
	return wordingFor(format).openings(title, undrawn, func(namespaces []string) cell { return namespaces })
}

func describeTierRule(rule reach.TierRule) string { return rule.Action + " in " + rule.String() }

func describeEdge(edge inspect.Edge) string {
	ports := reach.NewPortSet(edge.Ports...).String()
	if edge.Partial {
		return ports + " (some pods)"
	}
	return ports
}
