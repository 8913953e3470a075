package flowlog

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"time"
)

// gke reads GKE's network policy logs, from a node or from Cloud Logging. A record is a connection, seen at one end.
type gke struct{}

type gkeLine struct {
	Payload *gkeFlow `json:"jsonPayload"`
	// A node's own file has the flow bare.
	gkeFlow
}

type gkeFlow struct {
	Connection struct {
		SrcIP     netip.Addr `json:"src_ip"`
		DestIP    netip.Addr `json:"dest_ip"`
		DestPort  uint16     `json:"dest_port"`
		Protocol  string
		Direction string
	}
	Disposition string
	Policies    []struct{ Name string }
	Src, Dest   gkeEnd
	Timestamp   time.Time
}

type gkeEnd struct {
	Namespace    string
	PodNamespace string `json:"pod_namespace"`
	Pod          string `json:"pod_name"`
	Kind         string `json:"workload_kind"`
	Name         string `json:"workload_name"`
}

func (gke) read(text []byte, to *file) bool {
	var line gkeLine
	err := json.Unmarshal(text, &line)
	f := cmp.Or(line.Payload, &line.gkeFlow)
	if f.Disposition == "" || f.Connection.Protocol == "" {
		return false
	}
	r := Record{
		Format: GKE, Time: cmp.Or(f.Timestamp, line.Timestamp), Direction: Request,
		Source: f.Src.end(f.Connection.SrcIP), Destination: f.Dest.end(f.Connection.DestIP),
		Protocol: protocolNamed(f.Connection.Protocol), DestinationPort: f.Connection.DestPort,
	}
	switch {
	case f.Disposition == "deny":
		r.Verdict = Dropped
	case f.Disposition == "allow" && f.Connection.Direction == "ingress":
		r.Verdict = Arrived
	case f.Disposition == "allow":
		r.Verdict = Sent
	}
	// A probe is let in by a policy that has no name.
	if r.Verdict == Arrived && r.Source.Namespace == "" && len(f.Policies) == 1 && f.Policies[0].Name == "" {
		r.Source.Role = OwnNode
	}
	to.add(r, err)
	return true
}

func (e gkeEnd) end(ip netip.Addr) End {
	return End{Namespace: cmp.Or(e.Namespace, e.PodNamespace), Pod: e.Pod, Kind: e.Kind, Name: e.Name, IP: ip}
}
