package evidence

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
)

// flowCluster searches the synthetic cluster that the synthetic logs below come from. It has no evidence of its own.
func flowCluster(t *testing.T) *Found {
	t.Helper()
	return gatherFrom(t, "testdata/flows.yaml", "")
}

// fromFlows gives the needs, the subjects of the gaps, and the counts that are not 0.
func fromFlows(t *testing.T, logs Logs) (*Found, string) {
	t.Helper()
	found, other := flowCluster(t), flowCluster(t)
	if err := logs.AddTo(t.Context(), other, found); err != nil {
		t.Fatal(err)
	}
	flows := found.Flows
	if diff := cmp.Diff(other.Flows, flows); diff != "" {
		t.Errorf("two like states differ:\n%s", diff)
	}
	var lines []string
	for _, n := range found.Needs {
		lines = append(lines, fmt.Sprintf("%s -> %s %s", n.From.End, n.To.End, n.Port))
	}
	for _, gap := range found.Gaps {
		lines = append(lines, fmt.Sprintf("gap in %s: %s", gap.Namespace, gap.Subject))
	}
	sum := 0
	for fate, count := range map[string]int{
		"used": flows.Used, "duplicate": flows.Duplicate, "dropped": flows.Dropped, "undecided": flows.Undecided,
		"unresolved": flows.Unresolved, "unreadable": flows.Unreadable, "ignored": flows.Ignored,
	} {
		if sum += count; count != 0 {
			lines = append(lines, fmt.Sprint(count, " ", fate))
		}
	}
	if sum != flows.Records {
		t.Errorf("the fates add up to %d, and not to %d", sum, flows.Records)
	}
	slices.Sort(lines)
	return found, strings.Join(lines, "; ")
}

func typedLog(lines ...string) Logs {
	return Logs{Paths: []string{"-"}, Stdin: strings.NewReader(strings.Join(lines, "\n"))}
}

type hubbleEnd struct{ ip, fields string }

func hubblePod(namespace, name string) hubbleEnd {
	return hubbleEnd{"10.9.9.9", fmt.Sprintf(`"namespace":%q,"pod_name":%q`, namespace, name)}
}

func hubbleHost(ip string, identities ...string) hubbleEnd {
	return hubbleEnd{ip, `"labels":["reserved:` + strings.Join(identities, `","reserved:`) + `"]`}
}

// hubble gives a forwarded TCP packet. Each trait is a flag, or a field that replaces any before it.
func hubble(from hubbleEnd, fromPort int, to hubbleEnd, toPort int, traits ...string) string {
	var flags []string
	fields := ""
	for _, trait := range traits {
		if trait[0] == '"' {
			fields += "," + trait
		} else {
			flags = append(flags, fmt.Sprintf("%q:true", trait))
		}
	}
	return fmt.Sprintf(`{"flow":{"verdict":"FORWARDED","IP":{"source":%q,"destination":%q},"source":{%s},`+
		`"destination":{%s},"l4":{"TCP":{"source_port":%d,"destination_port":%d,"flags":{%s}}}%s}}`,
		from.ip, to.ip, from.fields, to.fields, fromPort, toPort, strings.Join(flags, ","), fields)
}

func TestFlows(t *testing.T) {
	const (
		request, reply = `"is_reply":false`, `"is_reply":true`
		drop, arrive   = `"verdict":"DROPPED"`, `"trace_observation_point":"TO_ENDPOINT"`
		webToDB        = "shop/web -> data/db 5432/TCP"
	)
	web, db := hubblePod("shop", "web-5d4f8b7c9-x7k2p"), hubblePod("data", "db-3")
	clusterIP := hubbleHost("10.96.0.5", "world")
	whisker := func(from, to, action, reporter string) string {
		fromNamespace, fromName, _ := strings.Cut(from, "/")
		toNamespace, toName, _ := strings.Cut(to, "/")
		return fmt.Sprintf(`data: {"source_namespace":%q,"source_name":%q,"dest_namespace":%q,"dest_name":%q,`+
			`"protocol":"tcp","dest_port":5432,"action":%q,"reporter":%q}`,
			fromNamespace, fromName, toNamespace, toName, action, reporter)
	}
	netObserv := func(from string, fromPort int, to string, toPort int, more string) string {
		return fmt.Sprintf(`{"Proto":6,"SrcAddr":%q,"SrcPort":%d,"DstAddr":%q,"DstPort":%d%s}`,
			from, fromPort, to, toPort, more)
	}
	gke := func(from, disposition, direction, policy string) string {
		return fmt.Sprintf(`{"connection":{"src_ip":%q,"dest_ip":"10.1.0.2","dest_port":5432,"protocol":"tcp",`+
			`"direction":%q},"disposition":%q,"policies":[{"name":%q}]}`, from, direction, disposition, policy)
	}
	for _, test := range []struct {
		name string
		log  []string
		want string
	}{
		{"a reply is turned round", []string{hubble(db, 5432, web, 40000, reply)}, "1 used; " + webToDB},
		{"an old reply too", []string{hubble(db, 7, web, 8080, `"reply":true`)}, "1 used; shop/web -> data/db 7/TCP"},
		{"flags show the client", []string{hubble(db, 7, web, 8080, "SYN", "ACK"), hubble(web, 8080, db, 7, "SYN")},
			"1 duplicate; 1 used; shop/web -> data/db 7/TCP"},
		{"a later record shows the client", []string{hubble(db, 7, web, 8080), hubble(web, 8080, db, 7, request)},
			"1 duplicate; 1 used; shop/web -> data/db 7/TCP"},
		{"a declared port shows the client", []string{hubble(db, 5432, web, 7)}, "1 used; " + webToDB},
		{"nothing shows the client", []string{hubble(db, 7, web, 40000)},
			"1 undecided; gap in data: data/db and shop/web; gap in shop: data/db and shop/web"},
		{"no verdict", []string{hubble(web, 1, db, 5432, "SYN", `"verdict":"TRACED"`)}, "1 undecided"},
		{"dropped at the destination", []string{hubble(web, 1, db, 7, "SYN"), hubble(web, 1, db, 7, drop)}, "2 dropped"},
		{"dropped behind a Service", []string{hubble(web, 1, clusterIP, 80, "SYN"), hubble(web, 1, db, 5432, drop)},
			"2 dropped"},
		{"dropped only once", []string{hubble(web, 1, db, 5432, "SYN", arrive), hubble(web, 1, db, 5432, drop)},
			"1 dropped; 1 used; " + webToDB},
		{"a closed port", []string{hubble(web, 1, db, 7, "SYN", arrive), hubble(db, 7, web, 1, "RST", "ACK", reply)},
			"2 dropped"},
		{"a reset after talking", []string{hubble(web, 1, db, 5432, request), hubble(db, 5432, web, 1, "RST", reply)},
			"1 duplicate; 1 used; " + webToDB},
		{"a Service", []string{
			hubble(web, 1, clusterIP, 80, "SYN"), hubble(web, 1, db, 5432, "SYN"),
			hubble(web, 1, hubbleHost("10.96.9.9", "world"), 80, "SYN",
				`"destination_service":{"namespace":"data","name":"db"}`),
		}, "1 used; 2 duplicate; " + webToDB},
		{"what no policy decides", []string{
			hubble(hubbleHost("10.0.0.1", "host", "kube-apiserver"), 1, db, 5432, "SYN"),
			hubble(db, 5432, hubbleHost("10.0.0.1", "host"), 1, reply),
			hubble(hubbleHost("10.0.0.2", "remote-node"), 1, db, 53, request),
			hubble(hubbleHost("10.0.0.2", "remote-node"), 1, hubbleHost("8.8.8.8", "world"), 443, request),
			hubble(web, 1, hubbleHost("224.0.0.251", "world"), 5353, request),
			`{"verdict":"FORWARDED","l4":{"ICMPv4":{}},"source":{"namespace":"shop"}}`,
		}, "6 ignored"},
		{"another node", []string{hubble(hubbleHost("34.0.0.2", "remote-node"), 1, db, 5432, "SYN")},
			"1 used; 34.0.0.2 -> data/db 5432/TCP"},
		{"the API server", []string{
			hubble(hubbleHost("10.0.0.3", "remote-node", "kube-apiserver"), 1, web, 8443, "SYN"),
			hubble(web, 1, hubbleHost("10.0.0.3", "host", "kube-apiserver"), 6443, "SYN"),
			hubble(web, 1, hubbleHost("10.0.0.3", "host", "kube-apiserver"), 10250, "SYN"),
			hubble(db, 1, hubbleHost("10.0.0.9", "world"), 8443, "SYN"),
		}, "4 used; data/db -> the API server 8443/TCP; shop/web -> 10.0.0.3 10250/TCP; " +
			"shop/web -> the API server 6443/TCP; the API server -> shop/web 8443/TCP"},
		{"outside", []string{
			hubble(hubbleHost("8.8.8.8", "world"), 1, web, 8080, "SYN"),
			hubble(web, 1, hubbleHost("8.8.8.8", "world"), 9, "SYN"),
			hubble(web, 8080, hubbleHost("2606:4700::1", "world-ipv6"), 1, reply),
			hubble(hubbleHost("100.64.0.1", "world"), 1, web, 8080, "SYN"),
		}, "1 duplicate; 100.64.0.1 -> shop/web 8080/TCP; 3 used; anyone -> shop/web 8080/TCP; shop/web -> 8.8.8.8 9/TCP"},
		{"unknown pods, one at a known address", []string{
			hubble(hubblePod("data", "gone-5d4f8-x7k2p"), 1, db, 5432, "SYN"),
			hubble(hubbleEnd{"10.1.0.2", hubblePod("data", "gone-7c9b6-q2w4z").fields}, 1, db, 5432, "SYN"),
		}, "2 unresolved; gap in data: data/gone-* -> data/db 5432/TCP"},
		{"Cilium's ingress", []string{hubble(hubbleHost("10.0.0.7", "ingress"), 1, web, 8080, "SYN")},
			"1 unresolved; gap in shop: reserved:ingress -> shop/web 8080/TCP"},
		{"another cluster", []string{
			hubble(hubbleEnd{"", web.fields + `,"cluster_name":"west"`}, 1, db, 5432, "SYN", `"node_name":"east/n"`),
		}, "1 unresolved; gap in data: namespace shop of cluster west -> data/db 5432/TCP"},

		{"Whisker", []string{
			whisker("shop/web-5d4f8b7c9-*", "data/db-*", "Allow", "Src"),
			whisker("-/PUBLIC NETWORK", "data/db-*", "Allow", "Dst"),
			whisker("shop/nightly-29000000-*", "data/db-*", "Allow", "Src"),
			whisker("shop/nightly-29000000-*", "data/db-*", "Deny", "Dst"),
			whisker("data/db-*", "-/PRIVATE NETWORK", "Allow", "Src"), whisker("data/db-*", "-/PUBLIC NETWORK", "Allow", "Src"),
		}, "2 dropped; 2 unresolved; 2 used; anyone -> data/db 5432/TCP; gap in data: data/db -> PRIVATE NETWORK 5432/TCP; " +
			"gap in data: data/db -> PUBLIC NETWORK 5432/TCP; " + webToDB},
		{"NetObserv's replies", []string{
			netObserv("10.1.0.2", 7, "10.2.0.1", 40000, ""), netObserv("10.2.0.1", 40001, "10.1.0.2", 7, ""),
			netObserv("10.1.0.2", 50051, "10.2.0.1", 999, `,"Flags":272`),
		}, "1 duplicate; 10.2.0.1 -> data/db 50051/TCP; 10.2.0.1 -> data/db 7/TCP; 2 used"},
		{"NetObserv's drops", []string{
			netObserv("10.2.0.1", 40000, "10.1.0.2", 1, `,"PktDropPackets":2,"PktDropLatestDropCause":"OVS_DROP_LAST_ACTION"`),
			netObserv("10.2.0.1", 40000, "10.1.0.2", 2, `,"NetworkEvents":[{"Action":"drop"}]`),
			netObserv("10.2.0.1", 40000, "10.1.0.2", 3, `,"PktDropPackets":1,"Packets":90`),
			netObserv("10.2.0.1", 40000, "10.1.0.2", 3,
				`,"PktDropPackets":1,"PktDropLatestDropCause":"SKB_DROP_REASON_TCP_RESET"`),
		}, "1 duplicate; 1 used; 10.2.0.1 -> data/db 3/TCP; 2 dropped"},
		{"NetObserv's probes", []string{
			netObserv("10.0.0.1", 40000, "10.1.0.2", 5432, `,"SrcK8S_Type":"Node","SrcK8S_Name":"n","DstK8S_HostName":"n"`),
		}, "1 ignored"},
		{"GKE", []string{
			gke("10.2.0.1", "allow", "ingress", "p"), gke("10.1.0.1", "allow", "ingress", ""),
			gke("10.2.0.2", "allow", "egress", "p"), gke("10.2.0.2", "deny", "ingress", ""),
		}, "1 ignored; 1 used; 10.2.0.1 -> data/db 5432/TCP; 2 dropped"},
		{"CSV", []string{
			"from,to,port", "shop/web,data/db,80", "shop/deploy/web,data/db,5432", "shop/web,data/pod/db-0,5432",
			"shop/web,data/svc/peers,7000", "shop/web,default/kubernetes,443", "shop/web,data/svc/db,81", "shop/wbe,10.2.0.1,80",
			"odd",
		}, "1 unreadable; 2 duplicate; 2 unresolved; 3 used; gap in data: shop/web -> data/db 81/TCP; " +
			"gap in shop: shop/wbe -> 10.2.0.1 80/TCP; gap in shop: shop/web -> data/db 81/TCP; " + webToDB +
			"; shop/web -> data/db 7000/TCP; shop/web -> the API server 443/TCP"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, got := fromFlows(t, typedLog(test.log...)); got != test.want {
				t.Errorf("\n got %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestTheWorkloadOfAPod(t *testing.T) {
	ends := newFlowEnds(flowCluster(t).finder)
	for end, want := range map[flowlog.End]string{
		{Kind: "Deployment", Name: "web"}:                  "web",
		{Kind: "ReplicaSet", Name: "web-5d4f8b7c9"}:        "web",
		{Kind: "Job", Name: "nightly-29000000"}:            "nightly",
		{Kind: "StatefulSet", Name: "web"}:                 "",
		{Pod: "nightly-29000000-x7k2p"}:                    "nightly",
		{Pod: "web-agent-x7k2p"}:                           "web-agent",
		{Pod: "web-admin-x7k2p"}:                           "",
		{Pod: "web-x7k2p"}:                                 "",
		{Pod: "web-agent-debug"}:                           "",
		{GenerateName: "web-agent-"}:                       "web-agent",
		{Labels: "app=web,injected=yes"}:                   "web",
		{Labels: "app=web,role=agent"}:                     "web-agent",
		{Labels: "app=web,role=agent,task=nightly,at=two"}: "",
		{Labels: "role=agent"}:                             "",
	} {
		end.Namespace = "shop"
		got := ""
		if w := ends.find(end).workload; w != nil {
			got = w.Name
		}
		if got != want {
			t.Errorf("%+v: got %q, want %q", end, got, want)
		}
	}
}

func TestWhatFlowsCover(t *testing.T) {
	web, db := hubblePod("shop", "web-5d4f8b7c9-x7k2p"), hubblePod("data", "db-0")
	found, _ := fromFlows(t, typedLog(
		hubble(web, 1, db, 5432, "SYN", `"time":"2026-03-14T13:00:00+01:00"`),
		hubble(web, 2, db, 5432, "SYN", `"time":"2026-03-14T11:00:00Z"`),
		hubble(web, 2, db, 22, `"verdict":"DROPPED"`, `"time":"2026-03-15T11:00:00Z"`),
		`{"lost_events":{"num_events_lost":3}}`, "from,to,port", "shop/web,data/db,80",
	))
	flows := found.Flows
	want := "2026-03-14 11:00:00 +0000 UTC 2026-03-15 11:00:00 +0000 UTC 3 [shop/nightly shop/web-agent]"
	if got := fmt.Sprint(flows.First, flows.Last, flows.Lost, flows.Unseen); got != want || len(found.Needs) != 1 {
		t.Errorf("got %d needs and %s, want one and %s", len(found.Needs), got, want)
	}
	for _, need := range found.Needs {
		want := []Evidence{{"Flow", "CSV, 1 record"}, {"Flow", "Hubble, 2 records, last at 2026-03-14T12:00:00Z"}}
		if diff := cmp.Diff(want, need.Evidence); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestCaveatsOfFlows(t *testing.T) {
	for want, record := range map[string]string{
		"NetObserv samples": `{"Proto":6,"SrcAddr":"10.2.0.1","DstAddr":"10.1.0.2","DstPort":5432}`,
		"GKE logs only":     `{"connection":{"dest_ip":"10.1.0.2","dest_port":1,"protocol":"tcp"},"disposition":"allow"}`,
		"some clients are nodes (10.0.0.2)": hubble(
			hubbleHost("10.0.0.2", "remote-node"), 1, hubblePod("data", "db-0"), 5432, "SYN"),
	} {
		found, _ := fromFlows(t, typedLog(record))
		if notes := found.Flows.Notes; len(notes) != 1 || !strings.HasPrefix(notes[0], want) {
			t.Errorf("got the notes %q, want one that starts with %q", notes, want)
		}
	}
}

func TestPassingPodsAndClientsLeaveNothingBehind(t *testing.T) {
	l := newTally(flowCluster(t).finder)
	db := flowlog.End{Namespace: "data", Pod: "db-0"}
	for i := range 2 * maxUnmarked {
		for _, client := range []flowlog.End{
			{Namespace: "shop", Pod: fmt.Sprintf("nightly-%d-x7k2p", i)},
			{Namespace: fmt.Sprint("ci-", i), Pod: "build"},
			{IP: netip.AddrFrom4([4]byte{8, 8, byte(i >> 8), byte(i)})},
		} {
			l.add(flowlog.Record{
				Source: client, SourcePort: uint16(i), Destination: db, DestinationPort: 5432, Protocol: "TCP",
				Verdict: flowlog.Sent,
			})
		}
	}
	if len(l.links) > maxUnknown+3 || len(l.unmarked) > maxUnmarked || len(l.ends.remembered) > maxRemembered {
		t.Errorf("kept %d links, %d records and %d ends", len(l.links), len(l.unmarked), len(l.ends.remembered))
	}
}

// The synthetic cluster has none of the captures' workloads, so the gaps show their connections.
func TestEveryCapturedRecordHasAFate(t *testing.T) {
	root := os.Getenv("HEDGEROW_SHARED")
	if root == "" {
		t.Skip("HEDGEROW_SHARED does not name a directory with flows")
	}
	found, got := fromFlows(t, Logs{Paths: []string{filepath.Join(root, "flows")}})
	const want = "bookinfo/productpage-v1-* -> bookinfo/details-v1-* 9080/TCP"
	if flows := found.Flows; flows.Records != 1158+150 || flows.Unreadable != 0 || !strings.Contains(got, want) {
		t.Errorf("got %d records and %s", flows.Records, got)
	}
}
