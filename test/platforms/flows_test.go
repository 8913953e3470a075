package platforms

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// Ends that are the same on every platform.
var (
	stranger    = end{IP: netip.MustParseAddr("10.244.9.9"), Namespace: "blog"}
	web         = pod("shop", "web")
	podIdentity = host("169.254.170.23").on("80")
	internet    = host("93.184.215.14")
	database    = host("10.20.0.5")
	metadata    = host("169.254.169.254")
	node        = end{IP: netip.MustParseAddr("10.0.0.7"), Entities: []string{"remote-node"}}
)

func host(ip string) end { return end{IP: netip.MustParseAddr(ip)} }

func pod(namespace, app string) end {
	return end{IP: netip.MustParseAddr("10.244.1.5"), Namespace: namespace, Labels: map[string]string{"app": app}}
}

func (e end) on(ports ...string) end {
	e.Ports = ports
	return e
}

func (e end) String() string {
	if e.Namespace != "" {
		return e.Namespace + "/" + e.Labels.String()
	}
	return e.IP.String()
}

// flow is a connection that must be made, or must not, on each port of its destination.
type flow struct {
	check    string
	from, to end
	allowed  bool
}

func open(check string, from end, to ...end) (flows []flow) {
	for _, to := range to {
		flows = append(flows, flow{check, from, to, true})
	}
	return flows
}

func shut(check string, from end, to ...end) []flow {
	flows := open(check, from, to...)
	for i := range flows {
		flows[i].allowed = false
	}
	return flows
}

// failures holds what went wrong, by the name of the check.
type failures map[string][]string

func (f failures) add(check, format string, args ...any) {
	f[check] = append(f[check], fmt.Sprintf(format, args...))
}

func (f failures) checks() []string { return slices.Sorted(maps.Keys(f)) }

func (f failures) err() error {
	if len(f) == 0 {
		return nil
	}
	var lines []string
	for _, check := range f.checks() {
		lines = append(lines, check+": "+strings.Join(f[check], "; "))
	}
	return fmt.Errorf("failed checks:\n%s", strings.Join(lines, "\n"))
}

// judge tries the flows under each of the fixture's plugins.
func (f fixture) judge(t *testing.T, n network, flows ...[]flow) failures {
	t.Helper()
	failed := failures{}
	for _, flow := range slices.Concat(flows...) {
		if len(flow.to.Ports) == 0 || len(f.Plugins) == 0 {
			t.Fatalf("%s: %s has no port, or the fixture no plugin", flow.check, flow.to)
		}
		for _, text := range flow.to.Ports {
			port, err := reach.ParsePort(text)
			harness.Must(t, err)
			for _, name := range f.Plugins {
				if got := plugins[name](n, flow.from, flow.to, port); got != flow.allowed {
					failed.add(flow.check, "under %s, %s to %s on %s: allowed is %t", name, flow.from, flow.to, port, got)
				}
			}
		}
	}
	return failed
}

// want waits until all the flows hold. They may hold before the daemon has acted, so have one that does not.
func (f fixture) want(t *testing.T, flows ...[]flow) {
	t.Helper()
	cluster.Eventually(t, func() error { return f.judge(t, liveNetwork(t), flows...).err() })
}
