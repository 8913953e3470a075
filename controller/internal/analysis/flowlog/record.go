// Package flowlog streams the flow logs of several network plugins as records of one type. It keeps no record, and
// knows nothing of the cluster that they came from.
package flowlog

import (
	"net/netip"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Format is the name by which people know a kind of log.
type Format string

// The formats.
const (
	Hubble    Format = "Hubble"
	Whisker   Format = "Whisker"
	NetObserv Format = "NetObserv"
	GKE       Format = "GKE"
	CSV       Format = "CSV"
)

// Record is one entry of a log: a packet, a connection, or a sum of either.
type Record struct {
	Format Format
	// Source sent the packets, so in a Reply it is the server.
	Source, Destination End
	// SourcePort is 0 in formats that log only requests.
	SourcePort, DestinationPort uint16
	// Protocol is empty for one that has no ports.
	Protocol corev1.Protocol
	// Direction is what the record states. Likely is a guess, for when nothing else tells.
	Direction, Likely Direction
	Verdict           Verdict
	Packet            Packet
	// Time is zero if the record has none.
	Time time.Time
}

// Direction says which end of a record is the client.
type Direction uint8

// The directions.
const (
	Unmarked Direction = iota
	Request
	Reply
)

// Verdict says how far the packets got.
type Verdict uint8

// The verdicts. What was Sent can still be dropped at its destination, and what has Arrived cannot.
const (
	NoVerdict Verdict = iota
	Dropped
	Sent
	Arrived
)

// Packet tells apart the TCP packets that open a connection, or refuse it.
type Packet uint8

// The packets. A record of any other packet, or of a mixture, is Traffic.
const (
	Traffic Packet = iota
	SYN
	SYNACK
	RST
)

// Direction gives the way in which such a packet goes, if it has only one.
func (p Packet) Direction() Direction {
	switch p {
	case SYN:
		return Request
	case SYNACK:
		return Reply
	}
	return Unmarked
}

// End is all that a record says of one end. Any field may be empty.
type End struct {
	Role Role
	// APIServer is set for a host at whose address the API server runs.
	APIServer bool
	Namespace string
	// Pod is a pod's name, and GenerateName the part before its random suffix.
	Pod, GenerateName string
	// Kind and Name are those of a pod's owner or of a Service. With no Kind, Name may be a pod's too.
	Kind, Name string
	// Labels has the form KEY=VALUE,KEY=VALUE, and may lack some of the pod's.
	Labels string
	IP     netip.Addr
}

const kindService = "Service"

// Role says what an End is, where its names and its address do not.
type Role uint8

// The roles.
const (
	// Ordinary is a pod, a Service or an address.
	Ordinary Role = iota
	// OwnNode is the node that the other end runs on, and Node is any other.
	OwnNode
	Node
	// Internet is some public address.
	Internet
	// Opaque is what Name describes. Neither its address nor its labels may be taken for a workload's or a host's.
	Opaque
)

// protocolNamed gives "" for a protocol that policies do not know. Logs give either a name or IANA's number.
func protocolNamed(name string) corev1.Protocol {
	switch strings.ToUpper(name) {
	case "TCP", "6":
		return corev1.ProtocolTCP
	case "UDP", "17":
		return corev1.ProtocolUDP
	case "SCTP", "132":
		return corev1.ProtocolSCTP
	}
	return ""
}
