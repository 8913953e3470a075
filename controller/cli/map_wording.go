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
	// counted means that NetworkPolicies are counted, and not named, where a namespace has several or many have one.
	counted bool
}

func wordingFor(format string) wording { return wording{counted: format != formatMarkdown} }

func (w wording) grounds(g inspect.Grounds) (texts cell) {
	// Origins are sorted by kind and name.
	for _, origins := range runs(g.Origins, func(o inspect.Origin) string { return o.Kind }) {
		switch kind := origins[0].Kind; {
		case kind == audit.Config:
			texts = append(texts, describeEntries(origins)...)
		case kind == audit.NetworkPolicy && w.counted:
			texts = append(texts, countPolicies(origins)...)
		default:
			texts = append(texts, each(origins, describeOrigin)...)
		}
	}
	for _, rule := range g.LimitedBy {
		texts = append(texts, "less what "+rule.Name+" denies")
	}
	return texts
}

// describeEntries names each list of the config once, as in "connections.allow[4,5]".
func describeEntries(origins []inspect.Origin) cell {
	return each(runs(origins, nameBefore("[")), func(entries []inspect.Origin) string {
		list := nameBefore("[")(entries[0])
		if len(entries) == 1 {
			return entries[0].Name
		}
		places := each(entries, func(o inspect.Origin) string { return strings.Trim(o.Name[len(list):], "[]") })
		return list + "[" + strings.Join(places, ",") + "]"
	})
}

func countPolicies(origins []inspect.Origin) cell {
	byNamespace := runs(origins, nameBefore("/"))
	if len(byNamespace) > maxListed {
		return cell{fmt.Sprintf("%d policies in %d namespaces", len(origins), len(byNamespace))}
	}
	return each(byNamespace, func(policies []inspect.Origin) string {
		if len(policies) == 1 {
			return describeOrigin(policies[0])
		}
		return fmt.Sprintf("%d policies in %s", len(policies), nameBefore("/")(policies[0]))
	})
}

func nameBefore(separator string) func(inspect.Origin) string {
	return func(o inspect.Origin) string {
		before, _, _ := strings.Cut(o.Name, separator)
		return before
	}
}

// runs cuts a list wherever the key changes.
func runs[T any](items []T, key func(T) string) (runs [][]T) {
	start := 0
	for i := range items {
		if i+1 == len(items) || key(items[i+1]) != key(items[i]) {
			runs, start = append(runs, items[start:i+1]), i+1
		}
	}
	return runs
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
