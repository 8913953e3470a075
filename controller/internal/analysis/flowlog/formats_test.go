package flowlog

import (
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type formatCase struct {
	name, text string
	want       Record
}

func formatCases() []formatCase {
	one, two := netip.MustParseAddr("10.0.0.1"), netip.MustParseAddr("10.0.0.2")
	noon := time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	const hubbleFlow = `{"time":"2026-03-14T12:00:00Z","verdict":"AUDIT","is_reply":true,"traffic_direction":"EGRESS",` +
		`"IP":{"source":"10.0.0.1","destination":"::ffff:10.0.0.2"},"l4":{"UDP":{"source_port":53,"destination_port":9}},` +
		`"source":{"namespace":"a","pod_name":"p","labels":["reserved:remote-node"],` +
		`"workloads":[{"name":"w","kind":"Job"}]},"destination":{"labels":["k8s:app=x","gen:y","k8s:v=1",` +
		`"k8s:io.cilium.k8s.policy.cluster=c","k8s:io.kubernetes.pod.namespace=b"]}}`
	hubble := Record{
		Format: Hubble, Time: noon, Verdict: Sent, Direction: Reply, Protocol: "UDP", SourcePort: 53, DestinationPort: 9,
		Source:      End{Namespace: "a", Pod: "p", Kind: "Job", Name: "w", IP: one},
		Destination: End{Namespace: "b", Labels: "app=x,v=1", IP: two},
	}
	const gkeFlow = `"connection":{"src_ip":"10.0.0.1","dest_ip":"10.0.0.2","src_port":9,"dest_port":80,` +
		`"protocol":"tcp","direction":"ingress"},"disposition":"allow","src":{"pod_namespace":"a","pod_name":"p"},` +
		`"dest":{"namespace":"b","workload_kind":"ReplicaSet","workload_name":"w-5d4f8"}`
	const gkeTime = `"timestamp":"2026-03-14T12:00:00.0000000000Z"`
	gke := Record{
		Format: GKE, Time: noon, Verdict: Arrived, Direction: Request, Protocol: "TCP", DestinationPort: 80,
		Source:      End{Namespace: "a", Pod: "p", IP: one},
		Destination: End{Namespace: "b", Kind: "ReplicaSet", Name: "w-5d4f8", IP: two},
	}
	const stream = `"SrcK8S_Namespace":"a","SrcK8S_Type":"Pod","SrcK8S_OwnerName":"w","DstK8S_Namespace":"b",` +
		`"DstK8S_Type":"Service","FlowDirection":"1"`
	const value = `"SrcAddr":"10.0.0.1","DstAddr":"10.0.0.2","SrcPort":9,"DstPort":80,"Proto":6,"SrcK8S_Name":"p",` +
		`"SrcK8S_OwnerType":"Job","DstK8S_Name":"s","TimeFlowEndMs":1773489600000`
	netObserv := Record{
		Format: NetObserv, Time: noon, Verdict: Sent, Direction: Request, Protocol: "TCP", SourcePort: 9, DestinationPort: 80,
		Source:      End{Namespace: "a", Pod: "p", Kind: "Job", Name: "w", IP: one},
		Destination: End{Namespace: "b", Kind: "Service", Name: "s", IP: two},
	}
	return []formatCase{
		{"Hubble, bare", hubbleFlow, hubble},
		{"Hubble, wrapped", `{"flow":` + hubbleFlow + `,"node_name":"n"}`, hubble},
		{"GKE, bare", "{" + gkeFlow + "," + gkeTime + "}", gke},
		{"GKE, Cloud Logging", indented(`[{"jsonPayload":{` + gkeFlow + "}," + gkeTime + "}]"), gke},
		{"NetObserv, flat", "{" + stream + "," + value + `,"Flags":["SYN","ACK"]}`, netObserv},
		{"NetObserv, Loki", `{"data":{"result":[{"stream":{` + stream + `},"values":[["1",` +
			strconv.Quote("{"+value+`,"Flags":18}`) + `,{}]]}]}}`, netObserv},
		{"Whisker", `{"items":[{"end_time":"2026-03-14T12:00:00Z","action":"Allow","reporter":"Src","protocol":"sctp",` +
			`"source_name":"w-5d4f8-*","source_namespace":"a","source_labels":"app=x | v=1",` +
			`"dest_name":"PRIVATE NETWORK","dest_namespace":"-","dest_port":80}]}`, Record{
			Format: Whisker, Time: noon, Verdict: Sent, Direction: Request, Protocol: "SCTP", DestinationPort: 80,
			Source:      End{Namespace: "a", GenerateName: "w-5d4f8-", Labels: "app=x,v=1"},
			Destination: End{Role: Opaque, Name: "PRIVATE NETWORK"},
		}},
		{"CSV", "verdict,port,to,from,time\ndenied,53/udp,10.0.0.2,a/deploy/w,2026-03-14T12:00:00Z\n", Record{
			Format: CSV, Time: noon, Verdict: Dropped, Direction: Request, Protocol: "UDP", DestinationPort: 53,
			Source: End{Namespace: "a", Kind: "deploy", Name: "w"}, Destination: End{IP: two},
		}},
	}
}

func TestFormats(t *testing.T) {
	for _, test := range formatCases() {
		got, _ := readText(t, test.text)
		if diff := cmp.Diff([]Record{test.want}, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, diff)
		}
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const plain = "from,to,protocol,port,time\na/b,c/d,,80,2026-03-14T12:00:00Z\n[fd00::1],c/svc/d,UDP,53,\n"
	want, _ := readText(t, plain)
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(plain) }
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + plain,
		"Windows":         replace("\n", "\r\n"),
		"old Mac":         replace("\n", "\r"),
		"semicolons":      replace(",", ";"),
		"tabs":            replace(",", "\t"),
		"spaces":          replace(",", " , "),
		"quotes":          replace("a/b,c/d", `"a/b", "c/d"`),
		"capitals":        replace("from", "From", "UDP", "udp"),
		"a number":        replace("UDP", "17"),
		"empty rows":      replace("\n", "\n\n  \n,,,\n"),
		"more columns":    replace("time\n", "time,note\n", "Z\n", "Z,\"{a, b\"\n"),
		"joined":          plain + "from,to,protocol,port,time\n",
		"another zone":    replace("T12:00:00Z", " 17:30:00+0530"),
		"no zone":         replace("Z", ""),
	} {
		got, summary := readText(t, text)
		if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" || summary.Notes != nil {
			t.Errorf("%s: got notes %q and (-want +got):\n%s", name, summary.Notes, diff)
		}
	}
}

func TestOddRowsAreNamed(t *testing.T) {
	for row, want := range map[string]string{
		"web,c/d,80,,,":           `"web" is no end`,
		"10.0.0.0/8,c/d,80,,,":    `"10.0.0.0/8" is no end`,
		",c/d,80,,,":              `"" is no end`,
		"a/b,c/d,80.0,,,":         `port "80.0": not a number`,
		"a/b,c/d,80,http,,":       `port "80/http": unknown protocol`,
		"a/b,c/d,53/UDP,tcp,,":    `port "53/UDP" contradicts protocol "TCP"`,
		"a/b,c/d,80,,maybe,":      `verdict "maybe" is not known`,
		"a/b,c/d,80,,,01/02/2026": `time "01/02/2026" cannot be read`,
		"a/b,c/d,80,TCP":          "the row ends before its verdict",
		`a/b,"c/d,80,,,`:          "a quote is out of place",
	} {
		records, summary := readText(t, "from,to,port,protocol,verdict,time\n"+row+"\na/b,c/d,80,,,\n")
		if len(records) != 1 || summary.Unreadable != 1 || !strings.HasPrefix(summary.Notes[0], "<stdin>:2: "+want) {
			t.Errorf("%s: got %d records and %+v, want one and %q", row, len(records), summary, want)
		}
	}
}
