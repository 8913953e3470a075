package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/feature/tenant"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// Origin is where a rule comes from.
type Origin struct{ Kind, Name string }

// The kinds of an Origin.
const (
	Config        = "Config"
	BuiltIn       = "BuiltIn"
	Mesh          = "Mesh"
	Fence         = "Fence"
	Label         = "Label"
	BreakGlass    = "BreakGlass"
	NetworkPolicy = "NetworkPolicy"
	Tier          = "Tier"
	NoWall        = "NoWall"
)

func dnsOrigin() Origin { return Origin{BuiltIn, "DNS"} }

func internetOrigin() Origin { return Origin{Config, "network.internet"} }

func tierOrigin(r *reach.TierRuleSpec) Origin { return Origin{Tier, r.String()} }

// ruleKey is equal for two rules' peers, which may be nil, where they allow the same.
func ruleKey(r model.Rule, written *model.Peer) string {
	return string(r.Direction) + portsOf(r.Ports).key() + identity(cmp.Or(written, &model.Peer{}))
}

// ruleKeys gives the ruleKey of each peer.
func ruleKeys(d direction, peers []model.Peer, ports []model.Port) (keys []string) {
	r := model.Rule{Direction: d, Ports: ports}
	if len(peers) == 0 {
		return []string{ruleKey(r, nil)}
	}
	for _, written := range peers {
		keys = append(keys, ruleKey(r, &written))
	}
	return keys
}

func builtinRules(env *model.Environment) map[string]Origin {
	origins := map[string]Origin{}
	add := func(origin Origin, rules ...model.EgressRule) {
		for _, r := range rules {
			for _, key := range ruleKeys(model.Egress, r.To, r.Ports) {
				origins[key] = origin
			}
		}
	}
	add(dnsOrigin(), slices.Concat(env.DNS, env.Platform.DNS)...)
	add(Origin{Config, "network.apiServer"}, env.APIServer...)
	add(Origin{Config, "network.cloudIdentity"}, env.Platform.Identity...)
	if len(env.Internet) > 0 {
		add(internetOrigin(), model.EgressRule{To: env.Internet})
	}
	istio := Origin{BuiltIn, "Istio"}
	add(istio, tenant.ToIstiod())
	for _, key := range ruleKeys(model.Ingress, model.Probes().From, nil) {
		origins[key] = istio
	}
	return origins
}

// originsOf says why a policy has one peer of a rule, which is nil if the rule has none. A rule of hedgerow's that the
// config does not explain, as in a paused namespace, is known by its policy's name, like anyone's.
func (c *cluster) originsOf(
	policy *networkingv1.NetworkPolicy, r model.Rule, written *model.Peer,
) (origins []Origin) {
	namespace := c.labels[policy.Namespace]
	switch feature := labels.Feature(policy.Labels[labels.OwningFeature]); {
	case !resource.NetworkPolicy.Marked(policy):
	case model.BreaksGlass(policy.Name):
		return []Origin{{BreakGlass, policy.Namespace}}
	case feature == labels.FeatureMesh:
		return []Origin{{Mesh, policy.Labels[labels.Mesh]}}
	case feature == labels.FeatureMessaging && r.Direction == model.Egress && written != nil &&
		written.NamespaceSelector != nil:
		brokers := config.End{Namespaces: written.NamespaceSelector}.Names()
		return []Origin{{Label, labels.ClientPrefix + strings.Join(brokers, ",")}}
	case feature == labels.FeatureMessaging && namespace[labels.Messaging] != "":
		return []Origin{{Fence, "messaging." + namespace[labels.Messaging]}}
	case feature == labels.FeatureNotebooks:
		return []Origin{{Fence, string(feature)}}
	case c.env.Config == nil:
	case feature == labels.FeatureConnections:
		origins = c.connectionsFor(policy, r, written)
	case feature == labels.FeatureTenant:
		origins = c.tenantRulesFor(policy, r, written)
	}
	if len(origins) == 0 {
		return []Origin{{NetworkPolicy, resource.Key(policy)}}
	}
	return origins
}

func (c *cluster) tenantRulesFor(
	policy *networkingv1.NetworkPolicy, r model.Rule, written *model.Peer,
) (origins []Origin) {
	key, namespace := ruleKey(r, written), c.labels[policy.Namespace]
	name := namespace[labels.Tenant]
	// each calls back for the rules in the direction of r that give its peer.
	each := func(ingress, egress []config.Rule, found func(path string, i int)) {
		if r.Direction == model.Egress {
			ingress = egress
		}
		for i, given := range ingress {
			if slices.Contains(ruleKeys(r.Direction, c.resolve(given), given.Ports), key) &&
				selector.Covered(policy.Spec.PodSelector, ptr.Deref(given.To, everyPod())) {
				found("network."+strings.ToLower(string(r.Direction)), i)
			}
		}
	}
	if tenant.FromEntry(policy.Name) {
		entry := cmp.Or(c.envOf(policy.Namespace).Config.Tenants[name], &config.Tenant{})
		each(entry.Ingress, entry.Egress, func(path string, i int) {
			origins = append(origins, Origin{Config, fmt.Sprintf("tenants.%s.%s[%d]", name, path, i)})
		})
		return origins
	}
	if origin, found := c.builtin[key]; found {
		return []Origin{origin}
	}
	if written != nil && written.NamespaceSelector != nil && written.NamespaceSelector.MatchLabels[labels.Tenant] == name {
		origins = []Origin{{Config, "network.sameTenant"}}
	}
	// A profile's list starts with those of the profiles that it extends, so a place in it is not one in the text.
	if settings, profile, known := c.envOf(policy.Namespace).Config.Settings(name, namespace[labels.Profile]); known {
		each(settings.Network.Ingress, settings.Network.Egress, func(path string, _ int) {
			origins = []Origin{{Config, "profiles." + profile + "." + path}}
		})
	}
	return origins
}

func (c *cluster) resolve(given config.Rule) (peers []model.Peer) {
	if !given.APIServer {
		return given.Peers
	}
	for _, revision := range c.env.Revisions() {
		peers = slices.Concat(peers, revision.APIServerPeers(), revision.Platform.Callers)
	}
	return peers
}

func allowOrigin(entry config.Numbered) Origin {
	return Origin{Config, fmt.Sprintf("connections.allow[%d]", entry.Index)}
}

func (c *cluster) connectionsFor(
	policy *networkingv1.NetworkPolicy, r model.Rule, written *model.Peer,
) (origins []Origin) {
	namespace, ports := c.labels[policy.Namespace], portsOf(r.Ports)
	tunnel := portsOf([]model.Port{model.TCP(model.TunnelPort)})
	for _, entry := range c.envOf(policy.Namespace).Config.Connections.AllowedAt(namespace) {
		near, far := entry.To, entry.From
		if r.Direction == model.Egress {
			near, far = far, near
		}
		if !near.Selects(namespace) || policy.Name != connection.PolicyName(r.Direction, near) || !c.takesIn(far, written) {
			continue
		}
		asked := portsOf(entry.Ports).union(tunnel)
		if ports.key() == tunnel.key() || ports.union(tunnel).key() == asked.key() {
			origins = append(origins, allowOrigin(entry))
		}
	}
	return origins
}

// takesIn reports whether a peer, or nil for everyone, is part of an end.
func (c *cluster) takesIn(end config.End, written *model.Peer) bool {
	switch {
	case end.Any || written == nil:
		return end.Any && written == nil
	case end.APIServer:
		return slices.ContainsFunc(c.resolve(config.Rule{APIServer: true}), func(p model.Peer) bool {
			return identity(&p) == identity(written)
		})
	case written.IPBlock != nil:
		return slices.Contains(end.CIDRs, addresses.ParseCIDR(written.IPBlock.CIDR))
	}
	return end.Namespaces != nil && selector.Covered(*written.NamespaceSelector, *end.Namespaces) &&
		selector.Covered(ptr.Deref(written.PodSelector, everyPod()), end.Pods)
}

// readDomains adds the hosts that a namespace may reach by name. They are in no NetworkPolicy.
func (c *cluster) readDomains(namespace string) {
	if c.env.Config == nil || c.tenants[namespace] == "" {
		return
	}
	written := c.world.Objects.List(model.Query{Kind: connection.DomainPolicy, Scope: namespace})
	for _, entry := range c.envOf(namespace).Config.Connections.AllowedAt(c.labels[namespace]) {
		for _, domain := range entry.To.Domains {
			if len(written) == 0 {
				c.unlisted = append(c.unlisted, domain)
				continue
			}
			host := peer{key: "domain " + domain, text: domain}
			c.grant(namespace, allowance{direction: model.Egress, peer: host, ports: portsOf(entry.Ports)},
				grant{pods: entry.From.Pods, origins: []Origin{allowOrigin(entry)}})
		}
	}
}
