package evidence

import (
	"maps"
	"net/netip"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/reach"
)

// A Judge turns needed connections into questions for a reach.Network.
type Judge struct {
	// entities means that no ipBlock matches a node or a pod.
	entities bool
	// hosts stand for an address that is not known, so only a rule for every address allows them all.
	hosts []reach.Endpoint
	// apiServers are where the API server is called, and callers where its own calls come from.
	apiServers, callers []reach.Endpoint
}

// NewJudge returns one for a world's platform and addresses.
func NewJudge(w *rehearsal.World) *Judge {
	traits := w.View.Platform
	j := &Judge{entities: traits.Entities, apiServers: w.APIServers()}
	j.hosts = []reach.Endpoint{host(rehearsal.Internet(w)[0]), host(netip.MustParseAddr("10.255.255.254"))}
	j.callers = slices.Concat(j.apiServers, rehearsal.Examples(traits.Callers))
	if traits.Entities {
		j.hosts = append(j.hosts, reach.Endpoint{})
	}
	if traits.CallersUnknown() || len(j.callers) == 0 {
		j.callers = j.hosts
	} else if traits.Entities {
		// Only a rule that names the Service too, as `apiServer: true` does, is repeated by entity.
		j.callers = append(j.callers, rehearsal.Examples(w.View.APIServerPeers())...)
	}
	return j
}

func host(ip netip.Addr) reach.Endpoint { return reach.Endpoint{IPs: []netip.Addr{ip}} }

// Pair is one way in which a needed connection is made.
type Pair struct{ From, To reach.Endpoint }

// Pairs gives ends that stand for a connection's. All of them have to be allowed.
func (j *Judge) Pairs(n *Need) (pairs []Pair) {
	destinations := j.ends(n.To, j.apiServers)
	for _, from := range j.ends(n.From, j.callers) {
		for _, to := range destinations {
			pairs = append(pairs, Pair{from, to})
		}
	}
	return pairs
}

// Refused gives those of the Pairs that a network refuses.
func (j *Judge) Refused(network *reach.Network, n *Need) []Pair {
	return slices.DeleteFunc(j.Pairs(n), func(p Pair) bool { return network.Check(p.From, p.To, n.Port).Allowed() })
}

func (j *Judge) ends(p Party, apiServer []reach.Endpoint) []reach.Endpoint {
	switch {
	case p.Workload != nil:
		return j.Pods(p.Pods)
	case p.Kind == KindAPIServer:
		return apiServer
	case p.Kind == KindAnyone:
		return j.hosts
	case p.Range.IsSingleIP():
		return []reach.Endpoint{host(p.Range.Addr())}
	}
	last := p.Range.Addr().AsSlice()
	for bit := p.Range.Bits(); bit < len(last)*8; bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	ip, _ := netip.AddrFromSlice(last)
	return []reach.Endpoint{host(p.Range.Addr()), host(ip)}
}

// Hosts gives the ends that stand for anyone outside the pod network.
func (j *Judge) Hosts() []reach.Endpoint { return j.hosts }

// Pods gives an end for each set of labels among the pods of one workload. Pods on the host network are their nodes,
// and as in a range, the lowest and the highest address stand for all.
func (j *Judge) Pods(pods []inventory.Pod) (ends []reach.Endpoint) {
	var nodes []reach.Endpoint
	for _, pod := range pods {
		pod.Name = "" // A pod always reaches itself, which says nothing of its replicas.
		if j.entities {
			pod.IPs = nil
		}
		switch alike := func(end reach.Endpoint) bool { return maps.Equal(end.Labels, pod.Labels) }; {
		case pod.OnHostNetwork() && len(pod.IPs) == 0:
			return j.hosts
		case pod.OnHostNetwork():
			nodes = append(nodes, reach.Endpoint{IPs: pod.IPs})
		case !slices.ContainsFunc(ends, alike):
			ends = append(ends, pod.Endpoint)
		}
	}
	if nodes == nil {
		return ends
	}
	byAddress := func(a, b reach.Endpoint) int { return a.IPs[0].Compare(b.IPs[0]) }
	return append(ends, slices.MinFunc(nodes, byAddress), slices.MaxFunc(nodes, byAddress))
}
