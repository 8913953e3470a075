package inventory

import (
	"errors"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// The cases are those of np-guard's netpol-analyzer: manifests, and a list of every connection that they allow.
func TestReachAgreesWithNetpolAnalyzer(t *testing.T) {
	root := os.Getenv("HEDGEROW_SHARED")
	if root == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with netpol-cases")
	}
	lists, err := filepath.Glob(filepath.Join(root, "netpol-cases", "*", "*_output.txt"))
	tiered, errTiered := filepath.Glob(filepath.Join(root, "netpol-cases", "admin", "*", "*_output.txt"))
	if err := errors.Join(err, errTiered); err != nil || len(lists) == 0 || len(tiered) == 0 {
		t.Fatalf("cases are missing in %s: %v", root, err)
	}
	lists = append(lists, tiered...)
	pairs, open := 0, 0
	for _, list := range lists {
		t.Run(filepath.Base(filepath.Dir(list)), func(t *testing.T) {
			allowed := readConnections(t, list)
			network, ends := loadCase(t, filepath.Dir(list))
			want := spellOut(t, allowed, ends)
			for from, source := range ends {
				for to, destination := range ends {
					if from == to || source.Namespace == "" && destination.Namespace == "" {
						continue
					}
					pairs++
					if got, want := network.Ports(source, destination), want[[2]string{from, to}]; !got.Equal(want) {
						t.Errorf("%s => %s: %s, want %s", from, to, got, want)
					}
				}
			}
			open += len(want)
		})
	}
	t.Logf("%d cases, %d pairs, %d of them with an open port", len(lists), pairs, open)
}

// spellOut replaces the listed address ranges, which overlap, by the addresses on both sides of every range's edges. It
// adds those to ends.
func spellOut(
	t *testing.T, listed map[[2]string]reach.PortSet, ends map[string]reach.Endpoint,
) map[[2]string]reach.PortSet {
	t.Helper()
	probes := []netip.Addr{netip.IPv4Unspecified()}
	for pair := range listed {
		for _, name := range pair {
			if first, last, ok := addressRange(name); ok {
				probes = append(probes, first.Prev(), first, last, last.Next())
			} else if _, known := ends[name]; !known {
				t.Fatalf("%s is not among %v", name, slices.Collect(maps.Keys(ends)))
			}
		}
	}
	probes = slices.DeleteFunc(probes, func(ip netip.Addr) bool { return !ip.IsValid() })
	for _, ip := range probes {
		ends[ip.String()] = reach.Endpoint{IPs: []netip.Addr{ip}}
	}
	spelt := map[[2]string]reach.PortSet{}
	for pair, ports := range listed {
		for _, from := range within(pair[0], probes) {
			for _, to := range within(pair[1], probes) {
				spelt[[2]string{from, to}] = ports
			}
		}
	}
	return spelt
}

func addressRange(name string) (first, last netip.Addr, ok bool) {
	text, ok := strings.CutSuffix(name, "[External]")
	if !ok {
		return first, last, false
	}
	from, to, _ := strings.Cut(text, "-")
	return netip.MustParseAddr(from), netip.MustParseAddr(to), true
}

func within(name string, probes []netip.Addr) []string {
	first, last, ok := addressRange(name)
	if !ok {
		return []string{name}
	}
	var names []string
	for _, ip := range probes {
		if !ip.Less(first) && !last.Less(ip) {
			names = append(names, ip.String())
		}
	}
	return names
}

func loadCase(t *testing.T, dir string) (*reach.Network, map[string]reach.Endpoint) {
	t.Helper()
	files, err := FromFiles([]string{dir}, nil, "", "")
	harness.Must(t, err)
	var namespaces []*corev1.Namespace
	var policies []*networkingv1.NetworkPolicy
	ends := map[string]reach.Endpoint{}
	for _, namespace := range files.Objects.All(resource.Namespace) {
		namespaces = append(namespaces, namespace.(*corev1.Namespace))
		for _, w := range Workloads(files.Objects, namespace.GetName()) {
			// The analyzer never matches an ipBlock against a pod's address, and a template has none.
			ends[w.Namespace+"/"+w.Name+"["+w.Kind+"]"] = w.Template.Endpoint
		}
	}
	for _, policy := range files.Objects.All(resource.NetworkPolicy) {
		policies = append(policies, policy.(*networkingv1.NetworkPolicy))
	}
	return reach.New(namespaces, policies).WithTiers(files.Tiers().Policies), ends
}

// readConnections reads lines like "a => b : TCP 80,90-95,UDP 53", up to the first blank one.
func readConnections(t *testing.T, path string) map[[2]string]reach.PortSet {
	t.Helper()
	allowed := map[[2]string]reach.PortSet{}
	for line := range strings.Lines(harness.ReadFile(t, path)) {
		if line = strings.TrimSpace(line); line == "" {
			break
		}
		pair, ports, _ := strings.Cut(line, " : ")
		from, to, _ := strings.Cut(pair, " => ")
		allowed[[2]string{from, to}] = readPorts(t, ports)
	}
	return allowed
}

func readPorts(t *testing.T, text string) reach.PortSet {
	t.Helper()
	if text == "All Connections" {
		return reach.AllPorts()
	}
	var ranges []reach.PortRange
	var protocol string
	for part := range strings.SplitSeq(text, ",") {
		if name, numbers, named := strings.Cut(part, " "); named {
			protocol, part = name, numbers
		}
		bounds := strings.Split(part, "-")
		first, errFirst := strconv.ParseInt(bounds[0], 10, 32)
		last, errLast := strconv.ParseInt(bounds[len(bounds)-1], 10, 32)
		if errFirst != nil || errLast != nil {
			t.Fatalf("cannot read the ports %q", text)
		}
		ranges = append(ranges, reach.PortRange{First: int32(first), Last: int32(last), Protocol: corev1.Protocol(protocol)})
	}
	return reach.NewPortSet(ranges...)
}
