package compat

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	notesPage = "docs/operating/upgrade.md"
	// untested ends the first cell of a row that no fixture can show. Such a row permits nothing.
	untested = "†"
)

// notes is what the page says of an upgrade from one release.
type notes struct {
	rewrites []rewrite
	openings []opening
}

// rewrite lets an upgrade write the objects of a kind whose names match a pattern.
type rewrite struct{ where, kind, pattern string }

// opening lets an upgrade open ports to or from a peer.
type opening struct {
	where, text string
	egress      bool
	ports       reach.PortSet
}

// readNotes reads a release's section. With no section, nothing may change.
func readNotes(t *testing.T, release string) (n notes) {
	for _, row := range rows(t, release, "Objects that are rewritten") {
		kind, _, _ := strings.Cut(row[1], " ")
		for _, pattern := range codeSpans(row[1]) {
			n.rewrites = append(n.rewrites, rewrite{row[0], kind, pattern})
		}
	}
	for _, row := range rows(t, release, "Connections that are opened") {
		o := opening{where: row[0], text: row[1], egress: strings.HasPrefix(row[1], "To ")}
		if row[2] == "all" {
			o.ports = reach.AllPorts()
		}
		for _, text := range codeSpans(row[2]) {
			port, err := reach.ParsePort(text)
			harness.Must(t, err)
			o.ports = o.ports.Union(reach.NewPortSet(
				reach.PortRange{First: port.Number, Last: port.Number, Protocol: port.Protocol}))
		}
		if o.ports.IsEmpty() {
			t.Fatalf("%s: the row %q names no port; write all, or each port as code", notesPage, row)
		}
		n.openings = append(n.openings, o)
	}
	return n
}

func between(text, start, end string) string {
	_, text, _ = strings.Cut(text, start)
	text, _, _ = strings.Cut(text, end)
	return text
}

// rows gives the cells of the tested rows in the table under a heading of a release's section.
func rows(t *testing.T, release, heading string) (found [][]string) {
	section := between(harness.ReadFile(t, root, notesPage), "\n## From "+release+"\n", "\n## ")
	for line := range strings.Lines(between(section, "\n### "+heading+"\n", "\n#")) {
		row := strings.Split(strings.Trim(line, "| \n"), " | ")
		if !strings.HasPrefix(line, "|") || row[0] == "Where" || row[0] == "---" || strings.HasSuffix(row[0], untested) {
			continue
		}
		if len(row) != 3 || slices.Contains(row, "") {
			t.Fatalf("%s: the row %q needs three cells, all filled", notesPage, row)
		}
		if !slices.ContainsFunc(append(settings(release), setting{}), func(s setting) bool { return s.has(row[0]) }) {
			t.Fatalf("%s: no setting is %q; add one, or mark the row with %s", notesPage, row[0], untested)
		}
		found = append(found, row)
	}
	return found
}

func codeSpans(text string) (spans []string) {
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(text, -1) {
		spans = append(spans, match[1])
	}
	return spans
}

// in keeps the rows that apply in a setting.
func (n notes) in(s setting) notes {
	return notes{
		slices.DeleteFunc(slices.Clone(n.rewrites), func(r rewrite) bool { return !s.has(r.where) }),
		slices.DeleteFunc(slices.Clone(n.openings), func(o opening) bool { return !s.has(o.where) }),
	}
}

// covers reports whether a row means a connection. Its code spans are addresses, or a pod's label and its namespace.
func (o opening) covers(c connection) bool {
	text := strings.Replace(o.text, "the daemon's own nameservers", "`"+nameserver+"`", 1)
	switch {
	case c.egress != o.egress:
		return false
	case strings.Contains(text, "the pods that could already"):
		return c.peer.Namespace != "" && !c.before.IsEmpty()
	case strings.Contains(text, "outside tenants' namespaces") && c.peerHasTenant:
		return false
	}
	spans := codeSpans(text)
	if c.peer.Namespace == "" {
		return slices.ContainsFunc(spans, func(span string) bool {
			prefix, _ := netip.ParsePrefix(span) // One that is not valid contains nothing.
			return span == c.peer.IPs[0].String() || prefix.Contains(c.peer.IPs[0])
		})
	}
	return len(spans) > 0 && !slices.ContainsFunc(spans, func(span string) bool {
		key, value, isLabel := strings.Cut(span, "=")
		return isLabel && c.peer.Labels[key] != value || !isLabel && span != c.peer.Namespace
	})
}
