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
		out.linef("  kubectl label namespace %s %s=%s", label.Namespace, label.Key, label.Value)
	}
	if len(remedy.Rules) > 0 {
		out.linef("%s add to the config:", lead)
	}
	var above []string
	for _, rule := range remedy.Rules {
		// Two rules share their first keys, which YAML allows only once.
		lines, shared := strings.Split(strings.TrimSuffix(rule.Lines, "\n"), "\n"), 0
		for shared < min(len(above), len(lines)) && above[shared] == lines[shared] {
			shared++
		}
		for _, line := range lines[shared:] {
			out.linef("  %s", line)
		}
		above = lines
	}
}
