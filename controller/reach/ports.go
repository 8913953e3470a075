package reach

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const maxPort = 65535

// Port is a destination port. An empty Protocol is TCP.
type Port struct {
	Number   int32           `json:"number"`
	Protocol corev1.Protocol `json:"protocol"`
}

// ParsePort reads "9092" or "53/UDP". The protocol may be in any case, and is TCP when left out.
func ParsePort(text string) (Port, error) {
	digits, name, hasProtocol := strings.Cut(strings.TrimSpace(text), "/")
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 {
		return Port{}, fmt.Errorf("port %q: not a number from 1 to 65535; write it like 9092 or 53/UDP", text)
	}
	port := Port{Number: int32(number), Protocol: corev1.ProtocolTCP}
	if hasProtocol {
		port.Protocol = corev1.Protocol(strings.ToUpper(name))
	}
	if !isProtocol(port.Protocol) {
		return Port{}, fmt.Errorf("port %q: unknown protocol %q; use TCP, UDP or SCTP", text, name)
	}
	return port, nil
}

// String returns the port in the form "53/UDP".
func (p Port) String() string {
	return PortRange{First: p.Number, Last: p.Number, Protocol: p.Protocol}.String()
}

// PortRange is the ports from First to Last, both included. An empty Protocol is TCP.
type PortRange struct {
	First    int32           `json:"first"`
	Last     int32           `json:"last"`
	Protocol corev1.Protocol `json:"protocol"`
}

// String returns the range in the form "53/UDP", "8000-8100/TCP" or "every TCP port".
func (r PortRange) String() string {
	switch protocol := orTCP(r.Protocol); {
	case r.First == r.Last:
		return fmt.Sprintf("%d/%s", r.First, protocol)
	case r.First == 1 && r.Last == maxPort:
		return fmt.Sprintf("every %s port", protocol)
	default:
		return fmt.Sprintf("%d-%d/%s", r.First, r.Last, protocol)
	}
}

func (r PortRange) contains(p Port) bool {
	return r.Protocol == orTCP(p.Protocol) && r.First <= p.Number && p.Number <= r.Last
}

// PortSet is an immutable set of TCP, UDP and SCTP ports. The zero value is empty.
type PortSet struct {
	ranges []PortRange // sorted, and neither overlapping nor adjacent
}

// NewPortSet returns the set of the valid ports in ranges.
func NewPortSet(ranges ...PortRange) PortSet {
	valid := make([]PortRange, 0, len(ranges))
	for _, r := range ranges {
		r = PortRange{First: max(r.First, 1), Last: min(r.Last, maxPort), Protocol: orTCP(r.Protocol)}
		if r.First <= r.Last && isProtocol(r.Protocol) {
			valid = append(valid, r)
		}
	}
	slices.SortFunc(valid, func(a, b PortRange) int {
		return cmp.Or(cmp.Compare(rank(a.Protocol), rank(b.Protocol)), cmp.Compare(a.First, b.First))
	})
	merged := valid[:0]
	for _, r := range valid {
		if n := len(merged) - 1; n >= 0 && merged[n].Protocol == r.Protocol && r.First <= merged[n].Last+1 {
			merged[n].Last = max(merged[n].Last, r.Last)
			continue
		}
		merged = append(merged, r)
	}
	return PortSet{merged}
}

// AllPorts returns the set of every port of every protocol.
func AllPorts() PortSet { return PortSet{}.complement() }

// IsEmpty reports whether s holds no port.
func (s PortSet) IsEmpty() bool { return len(s.ranges) == 0 }

// Contains reports whether s holds p.
func (s PortSet) Contains(p Port) bool {
	return slices.ContainsFunc(s.ranges, func(r PortRange) bool { return r.contains(p) })
}

// Union returns the ports that are in s or in other.
func (s PortSet) Union(other PortSet) PortSet {
	switch {
	case s.IsEmpty():
		return other
	case other.IsEmpty():
		return s
	}
	return NewPortSet(slices.Concat(s.ranges, other.ranges)...)
}

// Intersect returns the ports that are in both s and other.
func (s PortSet) Intersect(other PortSet) PortSet {
	var both []PortRange
	for a, b := s.ranges, other.ranges; len(a) > 0 && len(b) > 0; {
		order := cmp.Compare(rank(a[0].Protocol), rank(b[0].Protocol))
		if first, last := max(a[0].First, b[0].First), min(a[0].Last, b[0].Last); order == 0 && first <= last {
			both = append(both, PortRange{First: first, Last: last, Protocol: a[0].Protocol})
		}
		if cmp.Or(order, cmp.Compare(a[0].Last, b[0].Last)) < 0 {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return PortSet{both}
}

// Subtract returns the ports that are in s and not in other.
func (s PortSet) Subtract(other PortSet) PortSet { return s.Intersect(other.complement()) }

func (s PortSet) complement() PortSet {
	var gaps []PortRange
	for _, protocol := range protocols() {
		next := int32(1)
		for _, r := range s.ranges {
			if r.Protocol != protocol {
				continue
			}
			if next < r.First {
				gaps = append(gaps, PortRange{First: next, Last: r.First - 1, Protocol: protocol})
			}
			next = r.Last + 1
		}
		if next <= maxPort {
			gaps = append(gaps, PortRange{First: next, Last: maxPort, Protocol: protocol})
		}
	}
	return PortSet{gaps}
}

// Equal reports whether s and other hold the same ports.
func (s PortSet) Equal(other PortSet) bool { return slices.Equal(s.ranges, other.ranges) }

// Ranges returns s as the fewest ranges, ascending, in the order TCP, UDP, SCTP.
func (s PortSet) Ranges() []PortRange { return slices.Clone(s.ranges) }

// String returns "no port", "every port", or a list such as "80/TCP, 53/UDP" or "every port but 9092/TCP".
func (s PortSet) String() string {
	switch missing := s.complement(); {
	case s.IsEmpty():
		return "no port"
	case missing.IsEmpty():
		return "every port"
	case len(missing.ranges)+2 <= len(s.ranges):
		return "every port but " + list(missing.ranges, len(missing.ranges))
	}
	return list(s.ranges, len(s.ranges))
}

func protocols() [3]corev1.Protocol {
	return [...]corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}
}

func rank(protocol corev1.Protocol) int {
	known := protocols()
	return slices.Index(known[:], protocol)
}

func isProtocol(protocol corev1.Protocol) bool { return rank(protocol) >= 0 }

// orTCP applies the API's default, which is the same for a policy's ports and a container's.
func orTCP(protocol corev1.Protocol) corev1.Protocol {
	return cmp.Or(protocol, corev1.ProtocolTCP)
}
