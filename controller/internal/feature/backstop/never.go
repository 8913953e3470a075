package backstop

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// maxRuleName leaves room, in the API's 100 characters, for the mark of a cut.
const maxRuleName = 96

// neverPolicies gives the objects for the denies: those with one subject and direction share as few as will hold them.
// Each is named after its content. A change then adds objects before it removes any, and no rule moves between two.
func neverPolicies(kind resource.Kind, denies []deny) (policies []resource.Object) {
	var keys []string
	groups := map[string][]deny{}
	for _, d := range denies {
		key := fmt.Sprint(d.egress, d.subject)
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], d)
	}
	for _, key := range keys {
		var rules []any
		for _, d := range groups[key] {
			rules = append(rules, d.rules(kind)...)
		}
		for some := range slices.Chunk(rules, maxItems(kind)) {
			policy := admin.policy(kind, groups[key][0], some)
			policy.SetName(resource.Name(labels.FeatureBackstop, "never", resource.Hash(string(kind.Encode(policy)))))
			policies = append(policies, policy)
		}
	}
	return policies
}

// deniesOf gives the denies that refuse an entry's connections and no others. gap, unless empty, says which of them the
// API cannot express.
func deniesOf(entry config.Connection, topology *model.Topology) (denies []deny, gap string) {
	from, to := entry.From, entry.To
	if from.Namespaces == nil && !from.Any {
		return nil, "an ingress rule cannot name addresses"
	}
	d := deny{name: quote.Clip(entry.String(), maxRuleName), egress: to.Namespaces == nil}
	ports, named := numbered(entry.Ports)
	if named {
		gap = "not every version of the API takes port names"
	}
	if ports.IsEmpty() {
		return nil, gap
	}
	source := everyPod()
	if !from.Any {
		source = pods(*from.Namespaces, from.Pods)
	}
	switch d.subject, d.ports = source, listed(ports); {
	case to.Namespaces != nil:
		d.subject, d.peers = pods(*to.Namespaces, to.Pods), []any{source}
	case to.Any:
		d.peers = append(networks([]string{"0.0.0.0/0", "::/0"}), everyPod())
	case to.APIServer:
		return toAPIServer(d, ports, topology.APIServer)
	default:
		var cidrs []string
		for _, cidr := range to.CIDRs {
			cidrs = append(cidrs, cidr.String())
		}
		d.peers = networks(cidrs)
	}
	return []deny{d}, gap
}

// toAPIServer narrows a deny to each address's own ports, since a node's address serves more than the API.
func toAPIServer(d deny, forbidden reach.PortSet, rules []model.EgressRule) (denies []deny, gap string) {
	const unknown = "the API server is not known by addresses alone"
	if len(rules) == 0 {
		return nil, unknown
	}
	for _, rule := range rules {
		var cidrs []string
		for _, peer := range rule.To {
			if peer.IPBlock != nil && len(peer.IPBlock.Except) == 0 {
				cidrs = append(cidrs, peer.IPBlock.CIDR)
			}
		}
		ports, named := numbered(rule.Ports)
		if named || len(cidrs) < max(len(rule.To), 1) {
			gap = unknown
		}
		if ports = ports.Intersect(forbidden); !ports.IsEmpty() {
			d.peers, d.ports = networks(cidrs), listed(ports)
			denies = append(denies, d)
		}
	}
	return denies, gap
}

// numbered gives the ports of a rule that are given by number, and whether it has others.
func numbered(ports []model.Port) (_ reach.PortSet, named bool) {
	if len(ports) == 0 {
		return reach.AllPorts(), false
	}
	var ranges []reach.PortRange
	for _, port := range ports {
		if port.Port.Type == intstr.String {
			named = true
			continue
		}
		last := cmp.Or(port.EndPort, &port.Port.IntVal)
		ranges = append(ranges, reach.PortRange{First: port.Port.IntVal, Last: *last, Protocol: *port.Protocol})
	}
	return reach.NewPortSet(ranges...), named
}

func listed(ports reach.PortSet) []reach.PortRange {
	if ports.Equal(reach.AllPorts()) {
		return nil
	}
	return ports.Ranges()
}
