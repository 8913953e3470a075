//go:build packets && linux

package packets

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// The connections are recorded by the kernel, and learn is told nothing else about them.
func TestLearnFromRecordedConnections(t *testing.T) {
	const ports = "5432 8080 9898 9898/UDP"
	b := newTestbed(t)
	for _, name := range []string{shop, "payments", "tools"} {
		b.namespace(t, name, "")
	}
	probes := b.enforceAround(t, []*host{
		b.pod(t, shop, "checkout", "app=checkout"), b.pod(t, shop, "web", "app=web"),
		b.pod(t, "payments", "backend", "app=backend"), b.pod(t, "payments", "database", "app=database"),
		b.pod(t, "tools", "backup", "app=backup"), b.pod(t, "tools", "shell", "app=shell"),
		outside(t, "warehouse", "10.20.0.1", "fd00:20::1"), outside(t, "neighbour", "10.20.0.2", "fd00:20::2"),
	}, ports, shop, "payments")
	programs := []opening{
		{"checkout", "backend", "9898 9898/UDP"}, {"backend", "database", "5432"}, {"backup", "database", "5432"},
		{"backend", "warehouse", "5432"}, {"warehouse", "web", "8080"},
	}
	used := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool {
		return !slices.ContainsFunc(programs, func(o opening) bool { return o.allows(t, p) })
	})
	wantAgreement(t, b.send(t, used), "a cluster without policies", func(probe) bool { return true })

	result, err := b.HedgerowInput(t.Context(), trackedFlows(t), "learn", "--flows", "-",
		"--label", shop+":hedgerow.dev/tenant=shop", "--label", "payments:hedgerow.dev/tenant=payments")
	if harness.Must(t, err); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	b.startDaemon(t)
	b.configure(t, result.Stdout)
	b.MustKubectl(t, "label", "namespace", shop, "hedgerow.dev/tenant=shop")
	b.MustKubectl(t, "label", "namespace", "payments", "hedgerow.dev/tenant=payments")
	b.waitReady(t, shop, "payments")
	b.catchUp(t)
	b.wantTable(t, probes, append(programs,
		opening{"checkout web", "checkout web", ports}, opening{"backend database", "backend database", ports}))
}

// trackedFlows gives the node's connection table as hedgerow's CSV.
func trackedFlows(t *testing.T) string {
	t.Helper()
	var csv strings.Builder
	csv.WriteString("from,to,port,protocol\n")
	// Each line has the first packet's addresses, and then the reply's.
	first := regexp.MustCompile(`(?m)^(tcp|udp) .*?src=(\S+) dst=(\S+) sport=\d+ dport=(\d+)`)
	for _, family := range []string{"ipv4", "ipv6"} {
		table, err := exec.Command("conntrack", "--dump", "--family", family).Output()
		harness.Must(t, err)
		for _, match := range first.FindAllStringSubmatch(string(table), -1) {
			fmt.Fprintf(&csv, "%s,%s,%s,%s\n", match[2], match[3], match[4], match[1])
		}
	}
	return csv.String()
}
