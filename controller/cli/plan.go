package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/admission"
	"hedgerow.dev/hedgerow/controller/internal/analysis/preview"
)

func newPlanCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [NAMESPACE...]",
		Short: "Show what a config or a label would change, and what would break",
		Long: `Preview a change to the config or to Namespace labels: which needed connections
would break, which pods would be refused, what else would be cut or opened, and
what the daemon would write. Nothing is written. Name namespaces to see only
those.

A connection is needed if a manifest or a flow log shows that it is used.
hedgerow learn writes the config that keeps those working.

Exit codes: 0 no change, 1 changes (see --fail-on), 2 an error.`,
		Example: `  hedgerow plan --label shop:hedgerow.dev/tenant=acme
  hedgerow plan --label shop:hedgerow.dev/profile- shop --flows hubble.json
  hedgerow plan -f cluster/ --config config.yaml -o json
  hedgerow plan --base main/cluster -f cluster --fail-on broken,refused -o markdown`,
	}
	flags := addChangeFlags(cmd, formatMarkdown)
	all := cmd.Flags().Bool("all", false, "list every entry, and show created and deleted objects whole")
	conditions := slices.Sorted(maps.Keys(failures()))
	failOn := cmd.Flags().StringSlice("fail-on", []string{"change"},
		"exit with 1 on any of these `conditions`: "+strings.Join(conditions, ", "))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(conditions, cobra.ShellCompDirectiveNoFileComp))

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		fails, err := parseFailOn(*failOn, conditions)
		if err != nil {
			return err
		}
		plan, err := askOfChange(flags, args, (*inspect.Source).Plan)
		if err != nil {
			return err
		}
		text := planText{plan, *all}
		if flags.output.value == formatMarkdown {
			return flags.answer(plan, !fails(plan), text.printMarkdown)
		}
		return flags.answer(plan, !fails(plan), text.print)
	}
	return cmd
}

// failures holds the words of --fail-on.
func failures() map[string]func(*inspect.Plan) bool {
	return map[string]func(*inspect.Plan) bool{
		"change":  func(p *inspect.Plan) bool { return p.Changed },
		"broken":  breaks,
		"refused": refuses,
		"opened": func(p *inspect.Plan) bool {
			return slices.ContainsFunc(p.Connections,
				func(c inspect.ConnectionChange) bool { return c.Effect == inspect.EffectOpened })
		},
		"problem": func(p *inspect.Plan) bool {
			return slices.ContainsFunc(p.Problems, func(p inspect.PlanProblem) bool { return !p.Warning })
		},
	}
}

// breaks reports whether a needed connection would break, if only during a stage.
func breaks(p *inspect.Plan) bool {
	return len(p.Broken) > 0 || slices.ContainsFunc(p.Warnings,
		func(p inspect.PlanProblem) bool { return p.Reason == preview.CutDuringRollout })
}

func refuses(p *inspect.Plan) bool {
	return slices.ContainsFunc(p.Warnings, func(p inspect.PlanProblem) bool {
		return p.Reason == string(admission.PodRefused) || p.Reason == string(admission.QuotaExceeded)
	})
}

func parseFailOn(words, known []string) (func(*inspect.Plan) bool, error) {
	if len(words) == 0 {
		words = []string{""} // An unset variable must not turn a check off.
	}
	var tests []func(*inspect.Plan) bool
	for _, word := range words {
		test := failures()[strings.ToLower(strings.TrimSpace(word))]
		if test == nil {
			return nil, fmt.Errorf("--fail-on %q is not a condition; use any of %s", word, strings.Join(known, ", "))
		}
		tests = append(tests, test)
	}
	return func(p *inspect.Plan) bool {
		return slices.ContainsFunc(tests, func(test func(*inspect.Plan) bool) bool { return test(p) })
	}, nil
}
