package audit

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Ports are some ports by number, and some by name, to which a pod may give any number.
type Ports struct {
	Numbers reach.PortSet
	// Names are sorted, and written as "http/TCP".
	Names []string
}

// portsOf reads those of a rule, where none means all.
func portsOf(written []model.Port) Ports {
	if len(written) == 0 {
		return Ports{Numbers: reach.AllPorts()}
	}
	var ranges []reach.PortRange
	var names []string
	for _, port := range written {
		switch protocol := ptr.Deref(port.Protocol, corev1.ProtocolTCP); {
		case port.Port == nil:
			ranges = append(ranges, allOf(protocol))
		case port.Port.Type == intstr.String:
			names = append(names, port.Port.StrVal+"/"+string(protocol))
		default:
			first := port.Port.IntVal
			ranges = append(ranges, reach.PortRange{First: first, Last: ptr.Deref(port.EndPort, first), Protocol: protocol})
		}
	}
	return newPorts(reach.NewPortSet(ranges...), names)
}

// newPorts takes over the names, and drops those that add nothing to the numbers.
func newPorts(numbers reach.PortSet, names []string) Ports {
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return holds(numbers, name) })
	return Ports{numbers, names}
}

func allOf(protocol corev1.Protocol) reach.PortRange {
	return reach.PortRange{First: 1, Last: math.MaxUint16, Protocol: protocol}
}

// meanings gives the numbers that some names may stand for.
func meanings(names ...string) reach.PortSet {
	var ranges []reach.PortRange
	for _, name := range names {
		_, protocol, _ := strings.Cut(name, "/")
		ranges = append(ranges, allOf(corev1.Protocol(protocol)))
	}
	return reach.NewPortSet(ranges...)
}

// holds reports whether a name is among some numbers, whichever it stands for.
func holds(numbers reach.PortSet, name string) bool {
	return meanings(name).Subtract(numbers).IsEmpty()
}

// widest gives every number that p may stand for.
func (p Ports) widest() reach.PortSet { return p.Numbers.Union(meanings(p.Names...)) }

func (p Ports) isEmpty() bool { return p.Numbers.IsEmpty() && len(p.Names) == 0 }

func (p Ports) key() string { return fmt.Sprint(p.Numbers.Ranges(), p.Names) }

func (p Ports) union(other Ports) Ports {
	return newPorts(p.Numbers.Union(other.Numbers), slices.Concat(p.Names, other.Names))
}

func (p Ports) covers(other Ports) bool { return p.union(other).key() == p.key() }

// intersect keeps a name where the other may have it whatever its number. Otherwise a pod may give it any of the
// other's numbers.
func (p Ports) intersect(other Ports) Ports {
	numbers := p.Numbers.Intersect(other.Numbers)
	var names []string
	for _, pair := range [][2]Ports{{p, other}, {other, p}} {
		for _, name := range pair[0].Names {
			if holds(pair[1].widest(), name) {
				names = append(names, name)
			} else {
				numbers = numbers.Union(meanings(name).Intersect(pair[1].Numbers))
			}
		}
	}
	return newPorts(numbers, names)
}

func (p Ports) without(closed reach.PortSet) Ports {
	names := slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { return holds(closed, name) })
	return Ports{p.Numbers.Subtract(closed), names}
}
