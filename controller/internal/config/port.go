package config

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

const portForms = "a port such as 443, 8000-8100, 53/UDP or a lower-case port name"

type ports = []networkingv1.NetworkPolicyPort

// portsOr reads a list of ports that may be absent but not empty, since Kubernetes reads an empty one as all ports.
func (v value) portsOr(fallback ports) ports {
	if !v.present() {
		return fallback
	}
	return readPorts(v.nonEmptyItems("list the ports, or remove the key to use the default"))
}

func readPorts(items []value) ports {
	var all ports
	for _, item := range items {
		text, ok := item.text(portForms)
		if !ok {
			continue
		}
		port, err := parsePort(text)
		if err != nil {
			item.fail("%v", err)
			continue
		}
		all = append(all, port)
	}
	return all
}

func parsePort(text string) (networkingv1.NetworkPolicyPort, error) {
	var none networkingv1.NetworkPolicyPort
	protocol := corev1.ProtocolTCP
	body, suffix, hasProtocol := strings.Cut(text, "/")
	if hasProtocol {
		protocol = corev1.Protocol(strings.ToUpper(strings.TrimSpace(suffix)))
	}
	body = strings.TrimSpace(body)
	from, to, isRange := strings.Cut(body, "-")
	if !isRange {
		to = from
	}
	first, firstOK := portNumber(strings.TrimSpace(from))
	last, lastOK := portNumber(strings.TrimSpace(to))
	switch {
	case protocol != corev1.ProtocolTCP && protocol != corev1.ProtocolUDP && protocol != corev1.ProtocolSCTP:
		return none, fmt.Errorf("%s has an unknown protocol; end a port with /TCP, /UDP or /SCTP", quoted(text))
	case body == "all" || body == "any" || body == "none":
		return none, fmt.Errorf("%s would be read as a port's name; list the ports, or remove the key", quoted(text))
	case len(validation.IsValidPortName(body)) == 0:
		return networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromString(body))}, nil
	case !firstOK || !lastOK:
		return none, fmt.Errorf("%s is not a port; write %s, with numbers from 1 to 65535", quoted(text), portForms)
	case first > last:
		return none, fmt.Errorf("the range %s starts above its end; write %d-%d", quoted(text), last, first)
	}
	return portRange(protocol, first, last), nil
}

func (v value) portNumber(fallback int32) int32 {
	const want = "a port number from 1 to 65535"
	if text, ok := v.text(want); ok {
		if n, ok := portNumber(text); ok {
			return n
		}
		v.mismatch(want)
	}
	return fallback
}

func portNumber(text string) (int32, bool) {
	n, err := strconv.ParseUint(text, 10, 16)
	return int32(n), err == nil && n > 0
}

func portRange(protocol corev1.Protocol, first, last int32) networkingv1.NetworkPolicyPort {
	port := networkingv1.NetworkPolicyPort{Protocol: &protocol, Port: new(intstr.FromInt32(first))}
	if last > first {
		port.EndPort = &last
	}
	return port
}

func tcp(numbers ...int32) ports {
	var all ports
	for _, n := range numbers {
		all = append(all, portRange(corev1.ProtocolTCP, n, n))
	}
	return all
}

// portText is the inverse of parsePort.
func portText(p networkingv1.NetworkPolicyPort) string {
	text := p.Port.String()
	if p.EndPort != nil {
		text += fmt.Sprintf("-%d", *p.EndPort)
	}
	if *p.Protocol != corev1.ProtocolTCP {
		text += "/" + string(*p.Protocol)
	}
	return text
}
