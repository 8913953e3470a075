package addresses

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
)

// Environment renders the known addresses, and those that the config adds, once for all namespaces. cfg may be nil.
func Environment(home string, cfg *config.Config, known []Known) *model.Environment {
	env := &model.Environment{Home: home, Config: cfg, Topology: model.Topology{
		DNS:          rules(known, DNSService, DNSPods, DNSResolver),
		APIServer:    rules(known, APIServerService, APIServerEndpoint),
		APIService:   rules(known, APIServerService),
		APIEndpoints: rules(known, APIServerEndpoint),
	}}
	// A nameserver alone may be the address of a Service that was not found, and most plugins match the pods behind it.
	env.DNSUnknown = (cfg == nil || len(cfg.Cluster.DNS) == 0) && !slices.ContainsFunc(known, func(k Known) bool {
		return k.Role == DNSService || k.Role == DNSPods || k.Role == DNSResolver && k.IP.IsLinkLocalUnicast()
	})
	if cfg != nil {
		env.Internet, env.PodRanges = internet(cfg.Cluster.PrivateCIDRs), PodRanges(cfg.Cluster.PrivateCIDRs...)
		env.DNS = append(env.DNS, configured(cfg.Cluster.DNS)...)
		env.APIServer = append(env.APIServer, configured(cfg.Cluster.APIServer)...)
		env.APIEndpoints = append(env.APIEndpoints, configured(cfg.Cluster.APIServer)...)
	}
	return env
}

// rules gives each peer its own ports and no others. Peers with the same ports share a rule.
func rules(known []Known, roles ...Role) []model.EgressRule {
	var perPeer []model.EgressRule
	for _, address := range known {
		peer, ok := address.peer()
		// The daemon's own resolver is most often the DNS Service.
		isService := func(k Known) bool {
			return k.Role == DNSService && k.IP == address.IP && k.Protocol == address.Protocol
		}
		if !ok || !slices.Contains(roles, address.Role) ||
			address.Role == DNSResolver && slices.ContainsFunc(known, isService) {
			continue
		}
		if len(perPeer) == 0 || !reflect.DeepEqual(perPeer[len(perPeer)-1].To[0], peer) {
			perPeer = append(perPeer, model.EgressRule{To: []model.Peer{peer}})
		}
		last := &perPeer[len(perPeer)-1]
		last.Ports = append(last.Ports, model.Port{Protocol: new(address.Protocol), Port: new(address.Port)})
	}
	var merged []model.EgressRule
	for _, rule := range perPeer {
		i := slices.IndexFunc(merged, func(r model.EgressRule) bool { return reflect.DeepEqual(r.Ports, rule.Ports) })
		if i < 0 {
			merged = append(merged, rule)
		} else {
			merged[i].To = append(merged[i].To, rule.To...)
		}
	}
	return merged
}

func (a Address) peer() (model.Peer, bool) {
	if a.IP.IsValid() {
		return model.Host(a.IP), true
	}
	pods, err := k8slabels.ConvertSelectorToLabelsMap(a.Selector)
	if err != nil || len(pods) == 0 {
		return model.Peer{}, false
	}
	peer := model.NamespaceNamed(a.Namespace)
	peer.PodSelector = &metav1.LabelSelector{MatchLabels: pods}
	return peer, true
}

func configured(from []config.Rule) []model.EgressRule {
	var rules []model.EgressRule
	for _, rule := range from {
		rules = append(rules, model.EgressRule{To: rule.Peers, Ports: rule.Ports})
	}
	return rules
}
