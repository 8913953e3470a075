// Package connection opens both ends of each entry of connections.allow, wherever another feature restricts them.
package connection

import (
	networkingv1 "k8s.io/api/networking/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Feature implements feature.Feature and feature.Opener.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{Name: labels.FeatureConnections, Kinds: []resource.Kind{DomainPolicy}}
}

// Desired is empty, since there is nothing to open until the other features have said what they shut.
func (Feature) Desired(*feature.Input) *feature.Desired { return &feature.Desired{} }

// opening is one namespace, and what is restricted in it.
type opening struct {
	*feature.Desired
	in   *feature.Input
	shut netpol.Restrictions
	// places holds the index in Policies of each policy, by name.
	places map[string]int
}

// Open gives one policy for each direction and pod selector, so that an edit rewrites only those of its own ends.
func (Feature) Open(in *feature.Input, d *feature.Desired, shut netpol.Restrictions) {
	o := opening{Desired: d, in: in, shut: shut, places: map[string]int{}}
	var byName []config.Connection
	for _, entry := range in.Config.Allowed(in.Namespace.Name, in.Namespace.Labels) {
		if entry.To.Selects(in.Namespace.Labels) {
			o.admit(entry)
		}
		switch {
		case !shut.Egress || !entry.From.Selects(in.Namespace.Labels):
		case entry.To.Domains != nil:
			byName = append(byName, entry)
		default:
			o.letOut(entry)
		}
	}
	o.openDomains(byName)
	if len(d.Policies)+len(d.Objects) > 0 {
		d.Summary = "connections"
	}
}

// admit opens the end that is connected to.
func (o opening) admit(entry config.Connection) {
	fence := netpol.FenceOver(entry.To.Pods, o.shut.Fences)
	if fence == "" && !o.shut.Ingress {
		return
	}
	rules := o.Sources(o.in, rule(entry.From, entry.Ports))
	if len(rules) == 0 {
		return
	}
	// The planner adds the tunnel to what opens a fence, and warns of it.
	if tunnel := model.Tunnel(rules); fence == "" && tunnelled(o.in.Namespace.Labels, entry) && tunnel != nil {
		rules = append(rules, tunnel...)
		o.Warn(model.PortsNotEnforced, "in an ambient mesh, a peer that connections.allow admits on some ports reaches "+
			"all of them through the tunnel; limit them with an Istio AuthorizationPolicy")
	}
	policy := o.policy(model.Ingress, entry.To)
	policy.Ingress, policy.ExceptionTo = append(policy.Ingress, rules...), fence
}

// letOut opens the end that connects.
func (o opening) letOut(entry config.Connection) {
	var rules []model.EgressRule
	if entry.To.Namespaces != nil {
		rules = toPods(o.in, entry)
	} else {
		rules = o.Destinations(o.in, []config.Rule{rule(entry.To, entry.Ports)})
	}
	if len(rules) > 0 {
		policy := o.policy(model.Egress, entry.From)
		policy.Egress = append(policy.Egress, rules...)
	}
}

// PolicyName gives the name of the policy for the pods of an end.
func PolicyName(direction networkingv1.PolicyType, end config.End) string {
	word := "ingress"
	if direction == model.Egress {
		word = "egress"
	}
	return resource.Name(labels.FeatureConnections, word, resource.Hash(selector.String(end.Pods)))
}

// policy gives the one for the pods of an end that is in this namespace.
func (o opening) policy(direction networkingv1.PolicyType, end config.End) *netpol.Policy {
	name := PolicyName(direction, end)
	if _, known := o.places[name]; !known {
		o.places[name] = len(o.Policies)
		o.Policies = append(o.Policies, netpol.Policy{Name: name, Direction: direction, Pods: end.Pods})
	}
	return &o.Policies[o.places[name]]
}

// rule gives the far end of a connection as a rule's peers.
func rule(end config.End, ports []model.Port) config.Rule {
	r := config.Rule{APIServer: end.APIServer, Any: end.Any, Ports: ports}
	for _, cidr := range end.CIDRs {
		r.Peers = append(r.Peers, model.Peer{IPBlock: &networkingv1.IPBlock{CIDR: cidr.String()}})
	}
	if end.Namespaces != nil {
		r.Peers = append(r.Peers, model.PodsIn(*end.Namespaces, end.Pods))
	}
	return r
}

// tunnelled reports whether an entry's ports are of no use in a namespace without that of Istio's ambient tunnel.
func tunnelled(namespace map[string]string, entry config.Connection) bool {
	return len(entry.Ports) > 0 && namespace[model.DataplaneLabel] == model.Ambient
}
