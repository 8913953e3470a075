package flowlog

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

func readCapture(t *testing.T, name string) (records []Record) {
	t.Helper()
	root := os.Getenv("HEDGEROW_SHARED")
	if root == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with flows")
	}
	summary, err := Read(t.Context(), []string{filepath.Join(root, "flows", name)}, nil, func(r Record) {
		records = append(records, r)
	})
	if err != nil || summary.Notes != nil {
		t.Fatalf("%s: got error %v and notes %q", name, err, summary.Notes)
	}
	return records
}

// The captures are those of cilium/hubble-otel. A connection is two addresses, a protocol and the server's port.
func TestHubbleCaptures(t *testing.T) {
	for name, want := range map[string]string{
		"10-flows":         "10 records, 5 unmarked, 5 connections, ports [443 9901 10054 15020 15090]",
		"330-dns-flows":    "330 records, 0 unmarked, 8 connections, ports [53]",
		"400-tcp-flows":    "400 records, 50 unmarked, 13 connections, ports [4244 9080 14250 14269]",
		"400-udp-flows":    "400 records, 74 unmarked, 4 connections, ports [53]",
		"400-icmpv4-flows": "18 records, 0 unmarked, 0 connections, ports []",
	} {
		records := readCapture(t, "hubble/basic-sample-"+name+".json")
		unmarked, connections, ports := 0, sets.New[string](), sets.New[uint16]()
		for _, r := range records {
			switch {
			case r.Protocol == "":
			case r.Direction == Request:
				connections.Insert(fmt.Sprint(r.Source.IP, r.Destination.IP, r.Protocol, r.DestinationPort))
				ports.Insert(r.DestinationPort)
			case r.Direction == Reply:
				connections.Insert(fmt.Sprint(r.Destination.IP, r.Source.IP, r.Protocol, r.SourcePort))
				ports.Insert(r.SourcePort)
			default:
				unmarked++
			}
		}
		got := fmt.Sprintf("%d records, %d unmarked, %d connections, ports %v",
			len(records), unmarked, len(connections), sets.List(ports))
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

// The answers are those of NetObserv's console plugin.
func TestNetObservCaptures(t *testing.T) {
	records, high, services := readCapture(t, "netobserv"), 0, 0
	for _, r := range records {
		if r.DestinationPort >= firstEphemeral {
			high++
		}
		if r.Source.Kind == kindService || r.Destination.Kind == kindService {
			services++
		}
	}
	if len(records) != 150 || high != 54 || services != 25 {
		t.Errorf("got %d records, %d to a high port and %d with a Service; want 150, 54 and 25", len(records), high, services)
	}
}
