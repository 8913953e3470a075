package e2e

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// podIn is an imagined pod with these labels, each key=value. It has addresses, so that a wide ipBlock would match it.
func podIn(namespace string, labels ...string) reach.Endpoint {
	ips := []netip.Addr{netip.MustParseAddr("10.244.1.7"), netip.MustParseAddr("fd00:10:244::7")}
	return reach.Endpoint{Namespace: namespace, Labels: labelSet(labels), IPs: ips}
}

// hostAt is an address that is no pod's. It is only judged: nothing is sent there.
func hostAt(ip string) reach.Endpoint {
	return reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr(ip)}}
}

// flow is what a test expects between two ends.
type flow struct {
	from, to     reach.Endpoint
	open, closed reach.PortSet
}

// allowed expects these ports, such as 9092 or 53/UDP, to be open; with none given, every port.
func allowed(from, to reach.Endpoint, ports ...string) flow {
	return flow{from: from, to: to, open: portsOrAll(ports)}
}

// denied expects these ports to be closed; with none given, every port.
func denied(from, to reach.Endpoint, ports ...string) flow {
	return flow{from: from, to: to, closed: portsOrAll(ports)}
}

// allowedOnly expects these ports to be open, and all others closed.
func allowedOnly(from, to reach.Endpoint, ports ...string) flow {
	open := portsOrAll(ports)
	return flow{from: from, to: to, open: open, closed: reach.AllPorts().Subtract(open)}
}

func portsOrAll(ports []string) reach.PortSet {
	if len(ports) == 0 {
		return reach.AllPorts()
	}
	var ranges []reach.PortRange
	for _, text := range ports {
		port, err := reach.ParsePort(text)
		if err != nil {
			panic(err)
		}
		ranges = append(ranges, reach.PortRange{First: port.Number, Last: port.Number, Protocol: port.Protocol})
	}
	return reach.NewPortSet(ranges...)
}

// wantReach waits until all the flows hold at once in the live cluster.
func wantReach(t *testing.T, flows ...flow) {
	t.Helper()
	cluster.Eventually(t, func() error { return judge(liveNetwork(t, namespacesOf(flows)), flows) })
}

// wantReachNow is wantReach with no waiting, for what must have stayed as it was.
func wantReachNow(t *testing.T, flows ...flow) {
	t.Helper()
	harness.Must(t, judge(liveNetwork(t, namespacesOf(flows)), flows))
}

func judge(network *reach.Network, flows []flow) error {
	var errs []error
	for _, f := range flows {
		got := network.Ports(f.from, f.to)
		if missing := f.open.Subtract(got); !missing.IsEmpty() {
			errs = append(errs, fmt.Errorf("%s should reach %s on %s", endName(f.from), endName(f.to), missing))
		}
		if excess := f.closed.Intersect(got); !excess.IsEmpty() {
			errs = append(errs, fmt.Errorf("%s should not reach %s on %s", endName(f.from), endName(f.to), excess))
		}
	}
	return errors.Join(errs...)
}

func endName(end reach.Endpoint) string {
	if end.Namespace == "" {
		return end.IPs[0].String()
	}
	return fmt.Sprintf("%s/%v", end.Namespace, end.Labels)
}

func namespacesOf(flows []flow) []string {
	var names []string
	for _, f := range flows {
		names = append(names, f.from.Namespace, f.to.Namespace)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func liveNetwork(t *testing.T, names []string) *reach.Network {
	t.Helper()
	var namespaces []*corev1.Namespace
	var policies []*networkingv1.NetworkPolicy
	for _, name := range names {
		namespaces = append(namespaces, getNamespace(t, name))
		list, err := cluster.Client.NetworkingV1().NetworkPolicies(name).List(harness.Context(t), metav1.ListOptions{})
		harness.Must(t, err)
		policies = append(policies, harness.Pointers(list.Items)...)
	}
	return reach.New(namespaces, policies)
}
