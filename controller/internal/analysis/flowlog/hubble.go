package flowlog

import (
	"cmp"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"time"

	jsoniter "github.com/json-iterator/go"
	corev1 "k8s.io/api/core/v1"
)

// hubble reads the JSON of `hubble observe` and of Cilium's exporter. A record is a packet, seen at one point.
type hubble struct{}

type hubbleLine struct {
	Flow *hubbleFlow
	// Old versions print the flow bare.
	hubbleFlow
	LostEvents *struct {
		Count json.Number `json:"num_events_lost"`
	} `json:"lost_events"`
	NodeStatus *struct{} `json:"node_status"`
}

type hubbleFlow struct {
	Time    time.Time `json:"time"`
	Verdict string    `json:"verdict"`
	IP      struct {
		Source      netip.Addr `json:"source"`
		Destination netip.Addr `json:"destination"`
	}
	L4                 *struct{ TCP, UDP, SCTP *hubblePorts } `json:"l4"`
	Source             hubbleEnd                              `json:"source"`
	Destination        hubbleEnd                              `json:"destination"`
	SourceService      hubbleService                          `json:"source_service"`
	DestinationService hubbleService                          `json:"destination_service"`
	NodeName           string                                 `json:"node_name"`
	IsReply            *bool                                  `json:"is_reply"`
	Reply              bool                                   `json:"reply"`
	TrafficDirection   string                                 `json:"traffic_direction"`
	ObservationPoint   string                                 `json:"trace_observation_point"`
}

type hubblePorts struct {
	Source      uint16                       `json:"source_port"`
	Destination uint16                       `json:"destination_port"`
	Flags       struct{ SYN, ACK, RST bool } `json:"flags"`
}

type hubbleEnd struct {
	Cluster   string                        `json:"cluster_name"`
	Namespace string                        `json:"namespace"`
	Pod       string                        `json:"pod_name"`
	Labels    []string                      `json:"labels"`
	Workloads []struct{ Kind, Name string } `json:"workloads"`
}

type hubbleService struct{ Namespace, Name string }

func (hubble) read(text []byte, to *file) bool {
	var line hubbleLine
	var err error
	// These logs run to gigabytes, and jsoniter takes half the time. Its errors name no field, though.
	if jsoniter.ConfigFastest.Unmarshal(text, &line) != nil {
		err = json.Unmarshal(text, &line)
	}
	switch {
	case line.Flow != nil || line.L4 != nil || line.Verdict != "" && line.NodeName != "":
		to.add(cmp.Or(line.Flow, &line.hubbleFlow).record(), err)
	case line.LostEvents != nil:
		count, _ := line.LostEvents.Count.Int64()
		to.lost += max(int(count), 1) // The count can be masked away.
	default:
		return line.NodeStatus != nil
	}
	return true
}

func (f *hubbleFlow) record() Record {
	r := Record{
		Format: Hubble, Time: f.Time, Verdict: f.verdict(),
		Source:      f.end(&f.Source, f.IP.Source, f.SourceService),
		Destination: f.end(&f.Destination, f.IP.Destination, f.DestinationService),
	}
	var ports hubblePorts
	switch {
	case f.L4 == nil:
	case f.L4.TCP != nil:
		r.Protocol, ports = corev1.ProtocolTCP, *f.L4.TCP
	case f.L4.UDP != nil:
		r.Protocol, ports = corev1.ProtocolUDP, *f.L4.UDP
	case f.L4.SCTP != nil:
		r.Protocol, ports = corev1.ProtocolSCTP, *f.L4.SCTP
	}
	r.SourcePort, r.DestinationPort = ports.Source, ports.Destination
	switch flags := ports.Flags; {
	case flags.SYN && flags.ACK:
		r.Packet = SYNACK
	case flags.SYN:
		r.Packet = SYN
	case flags.RST:
		r.Packet = RST
	}
	// An absent is_reply means unknown. So does an absent reply, which is all that old versions have.
	switch {
	case f.IsReply != nil && !*f.IsReply:
		r.Direction = Request
	case f.IsReply != nil || f.Reply:
		r.Direction = Reply
	}
	return r
}

func (f *hubbleFlow) verdict() Verdict {
	switch {
	case f.Verdict == "DROPPED" || f.Verdict == "ERROR":
		return Dropped
	case f.L4 == nil || f.Verdict != "FORWARDED" && f.Verdict != "REDIRECTED" && f.Verdict != "AUDIT":
		return NoVerdict
	// A policy's verdict has no observation point. At the other points, the destination's policy is still to come.
	case f.ObservationPoint == "TO_ENDPOINT" || f.ObservationPoint == "" && f.TrafficDirection == "INGRESS":
		return Arrived
	}
	return Sent
}

func (f *hubbleFlow) end(e *hubbleEnd, ip netip.Addr, service hubbleService) End {
	end := End{Namespace: e.Namespace, Pod: e.Pod, IP: ip}
	if len(e.Workloads) > 0 {
		end.Kind, end.Name = e.Workloads[0].Kind, e.Workloads[0].Name
	}
	labels, reserved := make([]string, 0, 16), []string{}
	for _, label := range e.Labels {
		if namespace, ok := strings.CutPrefix(label, "k8s:io.kubernetes.pod.namespace="); ok {
			end.Namespace = namespace
		} else if pair, ok := strings.CutPrefix(label, "k8s:"); ok && !strings.HasPrefix(pair, "io.cilium.k8s.") {
			labels = append(labels, pair)
		} else if identity, ok := strings.CutPrefix(label, "reserved:"); ok {
			reserved = append(reserved, identity)
		}
	}
	end.Labels = strings.Join(labels, ",")
	switch cluster, _, meshed := strings.Cut(f.NodeName, "/"); {
	case end.Namespace != "" && meshed && e.Cluster != "" && e.Cluster != cluster:
		return End{Role: Opaque, Name: "namespace " + end.Namespace + " of cluster " + e.Cluster}
	case end.Namespace != "": // A pod can have a reserved identity too.
		return end
	case service.Name != "":
		return End{Namespace: service.Namespace, Kind: kindService, Name: service.Name, IP: ip}
	}
	return reservedEnd(reserved, ip)
}

func reservedEnd(identities []string, ip netip.Addr) End {
	end := End{IP: ip, APIServer: slices.Contains(identities, "kube-apiserver")}
	for _, identity := range identities {
		switch identity {
		case "host", "health":
			end.Role = OwnNode
		case "remote-node":
			end.Role = Node
		case "ingress", "init", "unmanaged":
			return End{Role: Opaque, Name: "reserved:" + identity}
		}
	}
	return end
}
