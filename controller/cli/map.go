package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
)

func newMapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "map NAMESPACE...",
		Short: "Show which workloads can connect, as a table or a diagram",
		Long: `Show the connections that NetworkPolicies and the Admin and Baseline tiers allow
among the workloads of some namespaces, and between those and the rest of the
world. With --config or --label, show those that would be allowed once the
daemon has acted on that change.

Exit codes: 0 a map, 2 an error.`,
		Example: `  hedgerow map shop events
  hedgerow map shop events --config config.yaml
  hedgerow map -f manifests/ shop events -o dot | dot -Tsvg > map.svg`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addSourceFlags(cmd, formatDot, formatMermaid)
	flags.addProposalFlags()
	flags.onlyFuture = true
	cmd.ValidArgsFunction = flags.completeNamespaces

	cmd.RunE = func(cmd *cobra.Command, namespaces []string) error {
		result, err := ask(flags, func(source *inspect.Source) (*inspect.Map, error) {
			return source.MapAfter(cmd.Context(), flags.proposed(), namespaces...)
		})
		if err != nil {
			return err
		}
		return flags.answer(result, true, func(out *printer) {
			remarks := newPrinter(cmd.ErrOrStderr()) // Standard output holds a diagram alone, so that it can be piped.
			switch flags.output.value {
			case formatDot:
				newDiagram(result).printDot(out)
			case formatMermaid:
				newDiagram(result).printMermaid(out)
			default:
				printMapTable(out, result)
				printRulings(out, result.Rulings)
				if len(result.Caveats)+len(result.Notes) > 0 {
					out.line()
				}
				remarks = out
			}
			printRemarks(remarks, result.Caveats, result.Notes)
		})
	}
	return cmd
}

func printMapTable(out *printer, result *inspect.Map) {
	var rows [][]span
	reached := map[string]bool{}
	for _, edge := range result.Edges {
		rows = append(rows, plainRow(edge.From, edge.To, describeEdge(edge)))
		reached[edge.To] = true
	}
	if len(rows) == 0 {
		out.linef("No connection is allowed.")
		return
	}
	out.table([]string{"FROM", "TO", "PORTS"}, rows)
	var unreached []string
	for _, node := range result.Nodes {
		if node.Namespace != "" && !reached[node.ID] {
			unreached = append(unreached, node.ID)
		}
	}
	if len(unreached) > 0 {
		out.line()
		out.linef("No connection is allowed to: %s", strings.Join(unreached, ", "))
	}
}

func printRulings(out *printer, rulings []inspect.Ruling) {
	var rows [][]span
	for _, r := range rulings {
		rows = append(rows, plainRow(r.From, r.To, reach.NewPortSet(r.Ports...).String(), describeTierRule(r.DecidedBy)))
	}
	if len(rows) > 0 {
		out.line()
		out.table([]string{"FROM", "TO", "PORTS", "DECIDED BY"}, rows)
	}
}

func describeTierRule(rule reach.TierRule) string { return rule.Action + " in " + rule.String() }

func describeEdge(edge inspect.Edge) string {
	ports := reach.NewPortSet(edge.Ports...).String()
	if edge.Partial {
		return ports + " (some pods)"
	}
	return ports
}
