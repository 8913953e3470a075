//go:build packets && linux

package packets

import (
	"slices"
	"strings"
	"testing"
)

// opening allows each host of one list to reach each of another, on each of some ports.
type opening struct{ from, to, ports string }

func (o opening) allows(t *testing.T, p probe) bool {
	return slices.Contains(strings.Fields(o.from), p.from.Name) && slices.Contains(strings.Fields(o.to), p.to.Name) &&
		slices.Contains(parsePorts(t, o.ports), p.port)
}

// wantTable sends the probes. Exactly those in the table must connect, and controller/reach must say so too.
func (b *testbed) wantTable(t *testing.T, probes []probe, table []opening) {
	t.Helper()
	connected := b.send(t, probes)
	wantAgreement(t, connected, "the expected table", func(p probe) bool {
		return slices.ContainsFunc(table, func(o opening) bool { return o.allows(t, p) })
	})
	b.wantReachToAgree(t, connected)
	for _, o := range table {
		if !slices.ContainsFunc(probes, func(p probe) bool { return o.allows(t, p) }) {
			t.Errorf("no probe tests the row %q", o)
		}
	}
	counts := tally{}
	counts.add(connected)
	counts.report(t)
}
