package cli

import (
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/inspect"
	"hedgerow.dev/hedgerow/controller/internal/analysis/audit"
	"hedgerow.dev/hedgerow/controller/reach"
)

// wording says how much of a list is spelt out.
type wording struct {
	// counted means that several NetworkPolicies of one namespace are counted, and not named.
	counted bool
}

func wordingFor(format string) wording { return wording{counted: format != formatMarkdown} }

func (w wording) grounds(g inspect.Grounds) (texts cell) {
	// A run is the entries of one list of the config, or the policies of one namespace.
	run := func(o inspect.Origin) string {
		if i := strings.IndexAny(o.Name, "[/"); i >= 0 && (o.Kind == audit.Config || o.Kind == audit.NetworkPolicy) {
			return o.Name[:i]
		}
		return ""
	}
	for rest := g.Origins; len(rest) > 0; {
		first, n := rest[0], 1
		for n < len(rest) && run(first) != "" && rest[n].Kind == first.Kind && run(rest[n]) == run(first) {
			n++
		}
		switch {
		case n > 1 && first.Kind == audit.Config:
			places := each(rest[:n], func(o inspect.Origin) string { return strings.Trim(o.Name[len(run(o)):], "[]") })
			texts = append(texts, run(first)+"["+strings.Join(places, ",")+"]")
		case n > 1 && w.counted:
			texts = append(texts, fmt.Sprintf("%d policies in %s", n, run(first)))
		default:
			texts = append(texts, each(rest[:n], describeOrigin)...)
		}
		rest = rest[n:]
	}
	for _, rule := range g.LimitedBy {
		texts = append(texts, "less what "+rule.Name+" denies")
	}
	return texts
}

func describeOrigin(o inspect.Origin) string {
	switch o.Kind {
	case audit.NoWall:
		return "no " + o.Name + " wall"
	case audit.BreakGlass:
		return "open-until on " + o.Name
	case audit.NetworkPolicy:
		return "policy " + o.Name
	case audit.BuiltIn:
		return o.Name + " (built in)"
	case audit.Mesh, audit.Fence, audit.Label:
		return strings.ToLower(o.Kind) + " " + o.Name
	}
	return o.Name
}

// openings makes a table in which name calls the namespaces that have the rules.
func (w wording) openings(title string, openings []inspect.Opening, name func([]string) cell) pageTable {
	rows := each(openings, func(o inspect.Opening) []cell { return w.openingRow(o, name) })
	return pageTable{title: title, headings: wayHeadings(), rows: rows}
}

func wayHeadings() []string { return []string{"FROM", "TO", "PORTS", "BECAUSE OF"} }

func (w wording) openingRow(o inspect.Opening, name func([]string) cell) []cell {
	from, to := starred(name(o.Namespaces), o.SomePods), cell(o.Peers)
	if o.Direction == networkingv1.PolicyTypeIngress {
		from, to = to, from
	}
	return []cell{from, to, portsCell(o.RulePorts), w.grounds(o.Grounds)}
}

func starred(names cell, somePods bool) cell {
	if !somePods {
		return names
	}
	return each(names, func(name string) string { return name + "*" })
}

func portsCell(p inspect.RulePorts) cell {
	if len(p.Ports) == 0 {
		return p.PortNames
	}
	return append(cell{reach.NewPortSet(p.Ports...).String()}, p.PortNames...)
}
