package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/reach"
)

// The formats of a picture.
const (
	formatDot     = "dot"
	formatMermaid = "mermaid"
)

func newMapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "map NAMESPACE...",
		Short: "Show which workloads can connect, as a table or a diagram",
		Long: `Show the connections that NetworkPolicies allow among the workloads of some
namespaces, and between those and the rest of the world.

Exit codes: 0 a map, 2 an error.`,
		Example: `  hedgerow map shop events
  hedgerow map -f manifests/ shop events -o dot | dot -Tsvg > map.svg`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := addSourceFlags(cmd, formatDot, formatMermaid)
	flags.addConfigFlag(cmd)
	cmd.ValidArgsFunction = flags.completeNamespaces

	cmd.RunE = func(cmd *cobra.Command, namespaces []string) error {
		result, err := ask(cmd, flags, func(source *inspect.Source) (*inspect.Map, error) {
			return source.Map(cmd.Context(), namespaces...)
		})
		if err != nil {
			return err
		}
		// Standard output holds a picture alone, so that it can be piped.
		out, remarks := newPrinter(cmd.OutOrStdout()), newPrinter(cmd.ErrOrStderr())
		return out.answer(flags.output.value, result, true, func() {
			switch flags.output.value {
			case formatDot:
				newPicture(result).printDot(out)
			case formatMermaid:
				newPicture(result).printMermaid(out)
			default:
				printMapTable(out, result)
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
		out.line(plain("No connection is allowed."))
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
		out.line(plain("No connection is allowed to: " + strings.Join(unreached, ", ")))
	}
	if len(result.Caveats)+len(result.Notes) > 0 {
		out.line()
	}
}

func describeEdge(edge inspect.Edge) string {
	ports := reach.NewPortSet(edge.Ports...).String()
	if edge.Partial {
		return ports + " (some pods)"
	}
	return ports
}
