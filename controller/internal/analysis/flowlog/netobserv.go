package flowlog

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// firstEphemeral is the lowest port that Linux gives a client.
const firstEphemeral = 32768

// netObserv reads NetObserv's flows, flat or as the streams of Loki's answer. A record is one direction of a
// connection, and says neither which nor, as a rule, whether it got through.
type netObserv struct{}

type netObservLine struct {
	// Loki keeps some fields as the stream's labels, and the rest as JSON in a string after each entry's time.
	Stream netObservFlow
	Values [][]json.RawMessage
	netObservFlow
}

type netObservFlow struct {
	SrcAddr, DstAddr netip.Addr
	SrcPort, DstPort uint16
	Proto            int
	Flags            tcpFlags
	TimeFlowEndMs    int64

	SrcType      string `json:"SrcK8S_Type"`
	SrcNamespace string `json:"SrcK8S_Namespace"`
	SrcName      string `json:"SrcK8S_Name"`
	SrcOwnerType string `json:"SrcK8S_OwnerType"`
	SrcOwnerName string `json:"SrcK8S_OwnerName"`
	SrcHost      string `json:"SrcK8S_HostName"`
	DstType      string `json:"DstK8S_Type"`
	DstNamespace string `json:"DstK8S_Namespace"`
	DstName      string `json:"DstK8S_Name"`
	DstOwnerType string `json:"DstK8S_OwnerType"`
	DstOwnerName string `json:"DstK8S_OwnerName"`
	DstHost      string `json:"DstK8S_HostName"`

	Packets, PktDropPackets int
	PktDropLatestDropCause  string
	NetworkEvents           []networkEvent
}

type networkEvent struct{ Action string }

// tcpFlags has a bit for each kind of packet in a flow. A packet that has ACK and another flag has a bit of its own.
type tcpFlags uint16

const (
	flagSYN    tcpFlags = 0x2
	flagRST    tcpFlags = 0x4
	flagACK    tcpFlags = 0x10
	flagSYNACK tcpFlags = 0x100
	flagRSTACK tcpFlags = 0x400
)

// UnmarshalJSON takes the number that older versions write, or the names that newer ones do.
func (f *tcpFlags) UnmarshalJSON(text []byte) error {
	var names []string
	if json.Unmarshal(text, &names) != nil {
		return json.Unmarshal(text, (*uint16)(f))
	}
	bits := map[string]tcpFlags{"SYN": flagSYN, "RST": flagRST, "SYN_ACK": flagSYNACK, "RST_ACK": flagRSTACK}
	for _, name := range names {
		*f |= cmp.Or(bits[name], flagACK)
	}
	return nil
}

func (netObserv) read(text []byte, to *file) bool {
	var line netObservLine
	err := json.Unmarshal(text, &line)
	if line.SrcAddr.IsValid() {
		to.add(line.record(), err)
		return true
	}
	flows, errs := make([]netObservFlow, len(line.Values)), make([]error, len(line.Values))
	for i, value := range line.Values {
		var inner string
		if len(value) < 2 || json.Unmarshal(value[1], &inner) != nil {
			errs[i] = errors.New("not an entry of a Loki stream")
			continue
		}
		flows[i] = line.Stream
		errs[i] = json.Unmarshal([]byte(inner), &flows[i])
	}
	if !slices.ContainsFunc(flows, func(f netObservFlow) bool { return f.TimeFlowEndMs != 0 || f.SrcAddr.IsValid() }) {
		return false
	}
	for i := range flows {
		to.add(flows[i].record(), errs[i])
	}
	return true
}

func (f *netObservFlow) record() Record {
	r := Record{
		Format: NetObserv, Verdict: Sent, Protocol: protocolNamed(strconv.Itoa(f.Proto)),
		Source:      End{Namespace: f.SrcNamespace, Kind: f.SrcOwnerType, Name: f.SrcOwnerName, IP: f.SrcAddr},
		Destination: End{Namespace: f.DstNamespace, Kind: f.DstOwnerType, Name: f.DstOwnerName, IP: f.DstAddr},
		SourcePort:  f.SrcPort, DestinationPort: f.DstPort,
	}
	setObject(&r.Source, f.SrcType, f.SrcName, f.DstHost)
	setObject(&r.Destination, f.DstType, f.DstName, f.SrcHost)
	if f.TimeFlowEndMs != 0 {
		r.Time = time.UnixMilli(f.TimeFlowEndMs)
	}
	switch {
	case f.Flags&flagSYNACK != 0:
		r.Direction = Reply
	case f.Flags&flagSYN != 0:
		r.Direction = Request
	case f.SrcPort >= firstEphemeral && f.DstPort < firstEphemeral:
		r.Likely = Request
	case f.DstPort >= firstEphemeral && f.SrcPort < firstEphemeral:
		r.Likely = Reply
	}
	switch f.Flags {
	case flagSYN:
		r.Packet = SYN
	case flagRST, flagRSTACK:
		r.Packet = RST
	}
	if f.dropped() {
		r.Verdict = Dropped
	}
	return r
}

func (f *netObservFlow) dropped() bool {
	// What TCP itself discards has passed every policy, and a working connection may lose some packets.
	lost := f.PktDropPackets > 0 && (f.PktDropPackets >= f.Packets || f.Flags == flagSYN) &&
		!strings.HasPrefix(f.PktDropLatestDropCause, "SKB_DROP_REASON_TCP_")
	return lost || slices.ContainsFunc(f.NetworkEvents, func(e networkEvent) bool {
		return e.Action == "drop" || e.Action == "deny" || e.Action == "reject"
	})
}

// setObject adds the object that has an end's address. peerHost is the node of the other end.
func setObject(end *End, kind, name, peerHost string) {
	switch kind {
	case "Pod":
		end.Pod = name
	case kindService:
		end.Kind, end.Name = kind, cmp.Or(name, end.Name)
	case "Node":
		if *end = (End{Role: Node, IP: end.IP}); name != "" && name == peerHost {
			end.Role = OwnNode
		}
	}
}
