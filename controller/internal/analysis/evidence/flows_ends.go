package evidence

import (
	"cmp"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/internal/analysis/flowlog"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
)

const (
	// maxRemembered bounds the answers that are kept, since pods and clients come and go without end.
	maxRemembered = 1 << 14
	// maxUnknown bounds the ends that gaps name, for the same reason.
	maxUnknown = 1000
)

// sharedAddresses is the one private range that package netip does not know.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// A flowEnd is an end of a record, in the inventory's terms. With no workload, Service or address, it is unknown.
type flowEnd struct {
	namespace, name string
	// Both are set for a name that could mean either.
	workload *inventory.Workload
	service  *corev1.Service

	ip        netip.Addr
	role      flowlog.Role
	apiServer bool
}

func (e flowEnd) String() string {
	if e.ip.IsValid() {
		return e.ip.String()
	}
	return End{Namespace: e.namespace, Name: e.name}.String()
}

// isHost reports whether the end is known to be no pod.
func (e flowEnd) isHost() bool {
	return e.ip.IsValid() || e.apiServer || e.role != flowlog.Ordinary && e.role != flowlog.Opaque
}

// isLocal reports whether the end's address is one that is not routed to a single host.
func (e flowEnd) isLocal() bool {
	return e.ip.IsValid() && !e.ip.IsGlobalUnicast() && !e.ip.IsLinkLocalUnicast()
}

func (e flowEnd) isPublic() bool {
	return e.role == flowlog.Internet || e.role == flowlog.Ordinary && !e.apiServer &&
		e.ip.IsGlobalUnicast() && !e.ip.IsPrivate() && !sharedAddresses.Contains(e.ip)
}

// declares reports whether the end is known to listen on a port.
func (e flowEnd) declares(port reach.Port) bool {
	if e.workload == nil {
		return e.service != nil
	}
	return declares(e.workload.Ends()[0], port)
}

// flowEnds looks up the ends of records.
type flowEnds struct {
	*finder
	names *podNames
	// apiServers has the addresses at which the API server is called.
	apiServers map[netip.Addr]bool
	// apiPorts has the ports on which a host that runs the API server is taken to be it.
	apiPorts   []int32
	remembered map[flowlog.End]flowEnd
	unknown    map[flowEnd]bool
	seen       map[*inventory.Workload]bool
}

func newFlowEnds(f *finder) *flowEnds {
	e := &flowEnds{
		finder: f, names: newPodNames(f.workloads), apiServers: map[netip.Addr]bool{}, apiPorts: []int32{443, 6443},
		remembered: map[flowlog.End]flowEnd{}, unknown: map[flowEnd]bool{}, seen: map[*inventory.Workload]bool{},
	}
	for _, address := range addresses.Discover(f.Objects) {
		if address.Role == addresses.APIServerService || address.Role == addresses.APIServerEndpoint {
			e.apiServers[address.IP] = true
			e.apiPorts = append(e.apiPorts, address.Port.IntVal)
		}
	}
	return e
}

func (e *flowEnds) find(logged flowlog.End) flowEnd {
	end, ok := e.remembered[logged]
	if ok {
		return end
	}
	if logged.Namespace == "" {
		end = e.findHost(logged)
	} else {
		end = e.findNamed(logged)
	}
	if end.workload == nil && end.service == nil && !end.isHost() && !e.unknown[end] {
		if len(e.unknown) < maxUnknown {
			e.unknown[end] = true
		} else {
			end = flowEnd{name: "others"}
		}
	}
	if len(e.remembered) == maxRemembered {
		clear(e.remembered)
	}
	e.remembered[logged], e.seen[end.workload] = end, true
	return end
}

// at gives the end that has an address now.
func (e *flowEnds) at(ip netip.Addr) flowEnd {
	switch h := e.holders[ip]; {
	case e.apiServers[ip]:
		return flowEnd{ip: ip, apiServer: true}
	case h.service != nil:
		return flowEnd{namespace: h.service.Namespace, name: h.service.Name, service: h.service}
	case h.onHostNetwork():
		return flowEnd{ip: ip, role: flowlog.Node}
	case h.pod.Workload != nil:
		return flowEnd{namespace: h.pod.Namespace, name: h.pod.Name, workload: h.pod.Workload}
	}
	return flowEnd{ip: ip}
}

func (e *flowEnds) findHost(logged flowlog.End) flowEnd {
	if logged.IP.IsValid() && logged.Role == flowlog.Ordinary && !logged.APIServer {
		return e.at(logged.IP)
	}
	return flowEnd{
		name: cmp.Or(logged.Name, "an end with no name or address"), ip: logged.IP, role: logged.Role,
		apiServer: logged.APIServer || e.apiServers[logged.IP],
	}
}

func (e *flowEnds) findNamed(logged flowlog.End) flowEnd {
	end := flowEnd{namespace: logged.Namespace, name: logged.Name}
	if inventory.MeansKind(logged.Kind, resource.Service.String()) {
		if frontsAPIServer(logged.Namespace, logged.Name) {
			return flowEnd{namespace: logged.Namespace, name: logged.Name, apiServer: true}
		}
		end.service = e.service(logged.Namespace, logged.Name)
	}
	end.workload = e.names.find(logged)
	// An address soon passes to another pod, so it counts only where the log gives no name.
	if known := e.at(logged.IP); end.workload == nil && known.namespace == logged.Namespace &&
		logged.Pod == "" && logged.Name == "" {
		return known
	}
	if end.workload != nil {
		end.name = end.workload.Name
	} else if end.service == nil {
		end.name = lastingName(logged)
	}
	return end
}

// follow gives the connections that a link stands for: none if an end is unknown, and several behind some Services.
func (e *flowEnds) follow(k link) []Need {
	from, ok := k.client.party(k.client.apiServer)
	if k.client.role == flowlog.Internet {
		from, ok = anyone(), true
	}
	if !ok {
		return nil
	}
	if needs := e.through(from, k.server.service, k.port); needs != nil {
		return needs
	}
	// The API server's address is often a node's, where a kubelet and more listen too.
	if to, ok := k.server.party(k.server.apiServer && slices.Contains(e.apiPorts, k.port.Number)); ok {
		return []Need{{From: from, To: to, Port: k.port}}
	}
	return nil
}

func (e flowEnd) party(isAPIServer bool) (Party, bool) {
	switch {
	case e.workload != nil:
		return podsOf(e.workload), true
	case isAPIServer:
		return apiServer(), true
	}
	return hostsIn(netip.PrefixFrom(e.ip, e.ip.BitLen())), e.ip.IsValid()
}

// through follows a port of a Service, which may be nil, to its pods.
func (e *flowEnds) through(from Party, service *corev1.Service, port reach.Port) (needs []Need) {
	if service == nil {
		return nil
	}
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return (p.Port == port.Number || p.NodePort == port.Number) && cmp.Or(p.Protocol, corev1.ProtocolTCP) == port.Protocol
	})
	// A headless Service translates nothing: its name leads straight to the pods.
	called := corev1.ServicePort{Port: port.Number, Protocol: port.Protocol}
	if !inventory.Headless(service) {
		if i < 0 {
			return nil
		}
		called = service.Spec.Ports[i]
	}
	return connections(from, e.behind(service), called)
}
