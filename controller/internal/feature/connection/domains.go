package connection

import (
	"errors"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// DomainPolicy is the one CiliumNetworkPolicy of a namespace that opens host names.
var DomainPolicy = resource.CiliumPolicyNamed(resource.Name(labels.FeatureConnections))

// openDomains lets pods reach hosts by name, which no NetworkPolicy can.
func (o opening) openDomains(entries []config.Connection) {
	if o.Frozen {
		o.Retain = map[resource.Ref]bool{
			{Kind: DomainPolicy, Namespace: o.in.Namespace.Name, Name: DomainPolicy.Info().Only}: true,
		}
	}
	if len(entries) == 0 {
		return
	}
	hosts := quote.List(entries[0].To.Domains, 1)
	if !o.in.Platform.Entities || errors.Is(o.in.Cluster.Served(DomainPolicy), model.ErrNotServed) {
		o.Warn(model.APIMissing, "the domains in connections.allow, such as %s, open nothing, because only Cilium can "+
			"match a host name and this cluster does not serve its %s; write their addresses under cidrs", hosts, DomainPolicy)
		return
	}
	if !o.Needs(o.in, DomainPolicy, "opening "+hosts) {
		return
	}
	lookups := netpol.DNSLookups(o.in.Topology)
	if len(lookups) == 0 {
		o.Warn(model.AddressesUnknown, "the domains in connections.allow, such as %s, open nothing, because Cilium learns "+
			"their addresses from the DNS pods, and none were found; name them under cluster.dns in the config", hosts)
		return
	}
	var hostRules []netpol.HostRule
	for _, entry := range entries {
		hostRules = append(hostRules, netpol.HostRule{Pods: entry.From.Pods, Domains: entry.To.Domains, Ports: entry.Ports})
	}
	o.Own(DomainPolicy, netpol.ForDomains(DomainPolicy, hostRules, lookups))
}
