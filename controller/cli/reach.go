package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

func newReachCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reach FROM TO [--port PORT]",
		Short: "Say whether a connection is allowed, and which rule decides",
		Long: `Check a connection against all NetworkPolicies, hedgerow's or not, and the Admin
and Baseline tiers: egress at FROM and ingress at TO. If it is allowed, show the
policy and rule. If not, show which side refuses it and what would allow it.

FROM and TO are each one of:
  NAMESPACE/NAME           a pod, a workload or, as TO, a Service
  NAMESPACE/KIND/NAME      the same, when the name is ambiguous
  NAMESPACE/KEY=VALUE,...  a hypothetical pod with exactly those labels
  an IP address            a pod, a Service, or a host outside the cluster
  a Service's DNS name     db.shop.svc.cluster.local, db.shop or, as TO, db

TO needs no --port if it ends in :PORT, or is a URL such as https://api.shop/.

If you may read only one end, that end is judged. What depends on the other is
reported as not known.

With --config or --label, answer as if the daemon had acted on that change.

Exit codes: 0 allowed, 1 refused, 2 not known, or an error.`,
		Example: `  hedgerow reach shop/web events/kafka --port 9092
  hedgerow reach shop/web db.billing.svc.cluster.local:5432
  hedgerow reach shop/app=worker 10.20.0.5 --port 53/UDP
  hedgerow reach blog/posts shop/web -p 80 --label shop:hedgerow.dev/tenant=acme
  kubectl kustomize . | hedgerow reach -f - shop/web shop/db --port postgres`,
		Args: cobra.ExactArgs(2),
	}
	flags := addSourceFlags(cmd)
	flags.onlyFuture = true
	port := cmd.Flags().StringP("port", "p", "", "the destination's `port`: 9092, 53/UDP, or a name")
	_ = cmd.RegisterFlagCompletionFunc("port", cobra.NoFileCompletions) // It fails only for an unknown flag.
	cmd.ValidArgsFunction = flags.completeEnds

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		result, err := ask(flags, func(source *inspect.Source) (*inspect.Reach, error) {
			return source.ReachAfter(cmd.Context(), flags.proposed(), args[0], args[1], *port)
		})
		if err != nil {
			return err
		}
		err = flags.answer(result, result.Allowed, func(out *printer) { printReach(out, result) })
		if result.Unknown && errors.Is(err, errNo) {
			return errors.New("the answer is not known, since you may not read all that it depends on")
		}
		return err
	}
	return cmd
}

func printReach(out *printer, result *inspect.Reach) {
	verdict, may := span{"Refused", red}, "may not"
	switch {
	case result.Allowed:
		verdict, may = span{"Allowed", green}, "may"
	case result.Unknown:
		verdict, may = span{"Not known", yellow}, "may or may not"
	case slices.ContainsFunc(result.Paths, func(path inspect.Path) bool { return path.Allowed || path.Unknown }):
		verdict, may = span{"Refused in part", red}, "may not always"
	}
	out.line(verdict, plainf(": %s %s reach %s on %s",
		describeEnd(result.From), may, describeEnd(result.To), result.Port))
	for _, path := range result.Paths {
		if len(result.Paths) > 1 {
			out.linef("From %s to %s on %s:",
				describePods(path.FromPods, result.From), describePods(path.ToPods, result.To), path.Port)
		} else if path.Port.String() != result.Port {
			out.linef("  port     %s at the pod", path.Port.String())
		}
		printDecision(out, "egress", result.From, path.Egress)
		printDecision(out, "ingress", result.To, path.Ingress)
	}
	for i, remedy := range result.Remedies {
		printRemedy(out, remedy, i == 0)
	}
	if len(result.Caveats)+len(result.Notes) > 0 {
		out.line()
	}
	printRemarks(out, result.Caveats, result.Notes)
}

func printRemedy(out *printer, remedy inspect.Remedy, first bool) {
	lead := "Or"
	if first {
		lead = "To allow it,"
	}
	out.line()
	for _, label := range remedy.Labels {
		out.linef("%s label the namespace:", lead)
		// Each part is a valid name or label, and so one word to a shell.
		out.linef("  kubectl label namespace %s %s=%s", label.Namespace, label.Key, label.Value)
	}
	for _, rule := range remedy.Rules {
		out.linef("%s add to the config:", lead)
		for line := range strings.Lines(rule.Lines) {
			out.linef("  %s", strings.TrimSuffix(line, "\n"))
		}
	}
	// As comments, they can be pasted with the rest.
	for _, note := range remedy.Notes {
		out.linef("  # %s", note)
	}
}

func describeEnd(end inspect.End) string {
	switch {
	case end.Kind == inspect.KindAddress:
		return end.Name
	case end.Kind == inspect.KindUnread:
		return end.String()
	case end.Kind == inspect.KindImagined && end.Name == "":
		return "a pod in " + end.Namespace + " with no labels"
	case end.Kind == inspect.KindImagined:
		return "a pod in " + end.Namespace + " with " + end.Name
	}
	return end.Kind + " " + end.String()
}

func describePods(pods []string, end inspect.End) string {
	if len(pods) == 0 {
		return end.String()
	}
	return quote.List(pods, maxListed)
}

func printDecision(out *printer, direction string, end inspect.End, decision inspect.Decision) {
	if decision.Unknown {
		printUnknown(out, direction, end, decision)
		return
	}
	verdict := span{"allowed", green}
	if !decision.Allowed {
		verdict = span{"refused", red}
	}
	var why string
	switch {
	case end.Kind == inspect.KindAddress:
		why = ": " + end.Name + " is not a pod address, so no policy selects it"
	case decision.DecidedBy != nil:
		why = fmt.Sprintf(" in the %s tier by %s", decision.DecidedBy.Tier, decision.DecidedBy)
	case !decision.Allowed:
		why = fmt.Sprintf(" in %s: no rule of %s matches", end.Namespace, strings.Join(decision.IsolatedBy, " or "))
	case decision.Rule != nil:
		why = fmt.Sprintf(" by NetworkPolicy %s/%s, spec.%s[%d]", end.Namespace, decision.Policy, direction, *decision.Rule)
		if strings.HasPrefix(decision.Policy, resource.Name(labels.FeatureConnections)+"-") {
			why += ", from connections.allow"
		}
	case len(decision.IsolatedBy) > 0:
		why = ": a pod always reaches itself"
	default:
		why = fmt.Sprintf(": no policy in %s restricts this pod's %s", end.Namespace, direction)
	}
	out.line(plainf("  %-9s", direction), verdict, plain(why))
	for _, rule := range decision.PassedBy {
		out.linef("           after a pass in the %s tier by %s", rule.Tier, rule)
	}
}

// maxDependencies is how many of the things that a decision depends on are printed. JSON has them all.
const maxDependencies = 8

func printUnknown(out *printer, direction string, end inspect.End, decision inspect.Decision) {
	var found string
	switch {
	case len(decision.DependsOn) == 0 && end.Namespace == "":
		found = end.Name + " may be in a namespace that you may not read"
	case len(decision.DependsOn) == 0:
		found = "you may not read the namespace " + end.Namespace
	case decision.DecidedBy != nil:
		found = describeTierRule(*decision.DecidedBy) + " seems to match"
	case decision.Rule != nil:
		found = fmt.Sprintf("NetworkPolicy %s/%s, spec.%s[%d] seems to admit it", end.Namespace, decision.Policy,
			direction, *decision.Rule)
	case len(decision.IsolatedBy) > 0:
		found = fmt.Sprintf("no rule of %s in %s seems to admit it",
			strings.Join(decision.IsolatedBy, " or "), end.Namespace)
	default:
		found = fmt.Sprintf("no NetworkPolicy in %s restricts this pod's %s", end.Namespace, direction)
	}
	if len(decision.DependsOn) > 0 {
		found += ", but that depends on"
	}
	out.line(plainf("  %-9s", direction), span{"not known", yellow}, plain(": "+found))
	for i, doubt := range decision.DependsOn {
		if i == maxDependencies {
			out.linef("           - and %d more, which -o json lists", len(decision.DependsOn)-i)
			break
		}
		out.linef("           - %s", doubt)
	}
}
