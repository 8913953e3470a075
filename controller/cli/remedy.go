package cli

import (
	"strings"

	"hedgerow.dev/hedgerow/controller/inspect"
)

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
