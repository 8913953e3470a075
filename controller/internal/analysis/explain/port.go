package explain

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/reach"
)

// portQuery is a port as it was typed: a number and a protocol, or else a name.
type portQuery struct {
	reach.Port
	name string
}

func parsePort(text string) (portQuery, error) {
	if len(validation.IsDNS1123Label(text)) == 0 && strings.ContainsFunc(text, func(r rune) bool { return r >= 'a' }) {
		return portQuery{name: text}, nil
	}
	port, err := reach.ParsePort(text)
	return portQuery{Port: port}, err
}

// setPort reads the port that follows an end. A bare number leaves the protocol to --port.
func (q *endQuery) setPort(text string) error {
	port, err := reach.ParsePort(text)
	if q.port = port.Number; strings.Contains(text, "/") {
		q.protocol = port.Protocol
	}
	return err
}

// portAsked gives the port of a question: the one typed beside the destination, else the one in it.
func (q endQuery) portAsked(text string) (portQuery, error) {
	if text == "" {
		number := cmp.Or(q.port, q.usualPort)
		if number == 0 {
			return portQuery{}, errors.New("no port was given; add --port, such as 9092 or 53/UDP, " +
				"or see all ports with hedgerow map")
		}
		return portQuery{Port: reach.Port{Number: number, Protocol: cmp.Or(q.protocol, corev1.ProtocolTCP)}}, nil
	}
	port, err := parsePort(text)
	switch {
	case err != nil:
	case q.port != 0 && q.port != port.Number:
		err = fmt.Errorf("the destination has the port %d, and --port is %s; remove one of them", q.port, port)
	case q.protocol != "" && port.name == "" && q.protocol != port.Protocol:
		err = fmt.Errorf("the destination has the protocol %s, and --port is %s; write %d/%[1]s",
			q.protocol, port, port.Number)
	}
	return port, err
}

func (q portQuery) String() string {
	if q.name != "" {
		return q.name
	}
	return q.Port.String()
}

// of finds the port among a Service's.
func (q portQuery) of(service *corev1.Service) (corev1.ServicePort, bool) {
	for _, port := range service.Spec.Ports {
		if q.name != "" && q.name == port.Name || q.Port == (reach.Port{Number: port.Port, Protocol: port.Protocol}) {
			return port, true
		}
	}
	return corev1.ServicePort{}, false
}

// on gives the port that a pod is called on.
func (q portQuery) on(pod inventory.Pod) (reach.Port, bool) {
	if q.name == "" {
		return q.Port, true
	}
	for _, port := range pod.Ports {
		if port.Name == q.name {
			return reach.Port{Number: port.ContainerPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}, true
		}
	}
	return reach.Port{}, false
}

// target is a pod, and the port on which the connection arrives there.
type target struct {
	inventory.Pod
	port reach.Port
}

// targets follows the port to each pod that has it.
func (q portQuery) targets(to foundEnd) ([]target, error) {
	resolve, lacking := q.on, q.name
	// A headless Service translates nothing: its name leads straight to the pods.
	if to.service != nil {
		port, has := q.of(to.service)
		switch headless := inventory.Headless(to.service); {
		case has && (!headless || q.name != ""):
			resolve = func(pod inventory.Pod) (reach.Port, bool) { return inventory.Target(port, pod) }
			lacking = port.TargetPort.StrVal
		case !headless:
			return nil, fmt.Errorf("the Service %s has no port %s; ask for one that it has: %s", to.End, q, portsOf(to.service))
		}
	}
	var targets []target
	for _, pod := range to.pods {
		if port, has := resolve(pod); has {
			targets = append(targets, target{pod, port})
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("no container of %s has a port named %q; name the port there, or ask about a pod and a number",
			to.End, lacking)
	}
	return targets, nil
}

func portsOf(service *corev1.Service) string {
	var ports []string
	for _, port := range service.Spec.Ports {
		ports = append(ports, reach.Port{Number: port.Port, Protocol: port.Protocol}.String())
	}
	return cmp.Or(strings.Join(ports, ", "), "none")
}
