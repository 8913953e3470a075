package feature

import (
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Sources resolves ingress rules of the config. Kubernetes reads a rule without peers as "everyone", so one whose peers
// are all unknown is reported and left out.
func (d *Desired) Sources(in *Input, rules ...config.Rule) (resolved []model.IngressRule) {
	for _, rule := range rules {
		if rule.APIServer && in.Platform.CallersUnknown() {
			d.Warn(model.AddressesUnknown, "on this platform the API server may call pods from addresses that no rule can "+
				"name, so `apiServer: true` may not admit it; write `any: true` with the webhook's port and `to` instead")
		}
		if peers, ok := d.resolve(in, rule, in.Platform.Callers); ok {
			resolved = append(resolved, model.IngressRule{From: peers, Ports: rule.Ports})
		}
	}
	return resolved
}

// Destinations resolves egress rules of the config, and leaves out those whose peers are all unknown.
func (d *Desired) Destinations(in *Input, rules []config.Rule) (resolved []model.EgressRule) {
	for _, rule := range rules {
		if peers, ok := d.resolve(in, rule, nil); ok {
			resolved = append(resolved, model.EgressRule{To: peers, Ports: rule.Ports})
		}
	}
	return resolved
}

func (d *Desired) resolve(in *Input, rule config.Rule, callers []model.Peer) (peers []model.Peer, ok bool) {
	if !rule.APIServer {
		return slices.Clone(rule.Peers), true
	}
	if peers = append(in.APIServerPeers(), callers...); len(peers) == 0 {
		d.WarnOfNoAPIServer()
	}
	return peers, len(peers) > 0
}

// WarnOfNoAPIServer says that a rule was left out for want of the API server's addresses.
func (d *Desired) WarnOfNoAPIServer() {
	d.Warn(model.AddressesUnknown, "no address of the API server was found, so no rule names it; "+
		"list its addresses under cluster.apiServer in the config")
}

// AllowIngress adds ingress rules of the config. A policy has one podSelector, so each distinct `to` gets a policy of
// its own, named after base; the rules that open all pods are added to base.
func (d *Desired) AllowIngress(in *Input, base netpol.Policy, rules []config.Rule) {
	base.Direction = model.Ingress
	policies, index := []netpol.Policy{base}, map[string]int{base.Name: 0}
	for _, rule := range rules {
		resolved := d.Sources(in, rule)
		if len(resolved) == 0 {
			continue
		}
		target := netpol.Policy{Name: base.Name, Direction: model.Ingress, Supplement: true}
		if rule.To != nil {
			target.Name, target.Pods = base.Name+"-"+resource.Hash(selector.String(*rule.To)), *rule.To
		}
		i, known := index[target.Name]
		if !known {
			i, index[target.Name] = len(policies), len(policies)
			policies = append(policies, target)
		}
		policies[i].Ingress = append(policies[i].Ingress, resolved...)
	}
	if base.Supplement && len(policies[0].Ingress) == 0 {
		policies = policies[1:]
	}
	d.Policies = append(d.Policies, policies...)
}

// AllowEgress adds an egress policy over all pods, unless there are no rules.
func (d *Desired) AllowEgress(name string, rules ...model.EgressRule) {
	if len(rules) > 0 {
		d.Policies = append(d.Policies, netpol.Policy{Name: name, Direction: model.Egress, Egress: rules})
	}
}
