package tenant

import (
	"reflect"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// The walls round a tenant's namespace.
const (
	IngressWall = resource.NamePrefix + "tenant-ingress"
	EgressWall  = resource.NamePrefix + "tenant-egress"
)

var walls = netpol.Walls{IngressWall: model.Ingress, EgressWall: model.Egress}

// entryPrefix starts the names of the policies that hold the rules of a tenant's own entry. They are apart from the
// profile's, so that they can follow the tenant label while the profile is frozen.
const entryPrefix = resource.NamePrefix + "tenant-rules-"

// FromEntry reports whether a policy holds the rules of a tenant's own entry.
func FromEntry(name string) bool { return strings.HasPrefix(name, entryPrefix) }

// isolate asks for the walls. In both directions the first rule is the one for the tenant's own namespaces.
func (t tenancy) isolate(network config.Network) {
	if network.Isolate == config.IsolateNone {
		return
	}
	peers := []model.Peer{model.OwnNamespace()}
	if network.SameTenant {
		peers = append(peers, model.NamespacesLabelled(labels.Tenant, t.name))
	}
	t.Network.Apart = !network.SameNamespace
	rules := append([]model.IngressRule{{From: peers}}, t.probes()...)
	t.AllowIngress(t.in, netpol.Policy{Name: IngressWall, Ingress: rules, Neighbours: true}, network.Ingress)
	if network.Isolate == config.IsolateBoth {
		t.Policies = append(t.Policies,
			netpol.Policy{Name: EgressWall, Direction: model.Egress, Egress: t.egress(network, peers), Neighbours: true})
	}
	t.addEntryRules()
}

func (t tenancy) egress(network config.Network, peers []model.Peer) []model.EgressRule {
	if t.in.DNSUnknown {
		t.Warn(model.AddressesUnknown, "no DNS service was found, so pods here may be unable to look up names; "+
			"list its addresses under cluster.dns in the config")
	}
	rules := slices.Concat([]model.EgressRule{{To: peers}}, t.in.DNS, t.in.Platform.DNS, t.istiod())
	if network.APIServer {
		if rules = append(rules, t.in.APIServer...); len(t.in.APIServer) == 0 {
			t.WarnOfNoAPIServer()
		}
	}
	if network.CloudIdentity {
		rules = append(rules, t.in.Platform.Identity...)
	}
	if network.Internet && len(t.in.Internet) > 0 {
		rules = append(rules, model.EgressRule{To: t.in.Internet})
	}
	return append(rules, t.Destinations(t.in, network.Egress)...)
}

func (t tenancy) addEntryRules() {
	t.AllowIngress(t.in, netpol.Policy{Name: entryPrefix + "ingress", Supplement: true}, t.entry.Ingress)
	if t.Has(resource.NetworkPolicy, EgressWall) {
		t.AllowEgress(entryPrefix+"egress", t.Destinations(t.in, t.entry.Egress)...)
	}
}

// freezeWalls asks for the profile's policies as they are, but for the tenant that they name.
func (t tenancy) freezeWalls(owned []resource.Item) {
	t.Network.Apart = standApart(owned)
	for _, o := range owned {
		if policy, ok := o.Object.(*networkingv1.NetworkPolicy); ok && !FromEntry(policy.Name) {
			t.Policies = append(t.Policies, t.retarget(policy))
		}
	}
	if len(t.Policies) > 0 {
		t.addEntryRules()
	}
}

// retarget gives an existing policy as it is, but that a wall's first rule names the present tenant.
func (t tenancy) retarget(existing *networkingv1.NetworkPolicy) netpol.Policy {
	policy := netpol.Restore(existing.DeepCopy(), walls)
	policy.Labels = nil // They name the tenant that was.
	var peers []model.Peer
	switch {
	case policy.Name == IngressWall && len(policy.Ingress) > 0:
		peers = policy.Ingress[0].From
	case policy.Name == EgressWall && len(policy.Egress) > 0:
		peers = policy.Egress[0].To
	}
	// A rule of the config has one peer of pods. The tenant's own comes after the namespace itself, or leaves that out.
	elsewhere := model.Selecting(selector.Not(model.Named(existing.Namespace)))
	for i, peer := range peers {
		if sel := peer.NamespaceSelector; sel != nil && sel.MatchLabels[labels.Tenant] != "" &&
			(i > 0 || selector.Covered(*sel, elsewhere)) {
			sel.MatchLabels[labels.Tenant] = t.name
		}
	}
	return policy
}

// standApart reports whether the walls that exist leave the namespace's own pods out. Where they are held, they are
// all that is left to tell by.
func standApart(owned []resource.Item) bool {
	isOwn := func(peer model.Peer) bool { return reflect.DeepEqual(peer, model.OwnNamespace()) }
	for _, o := range owned {
		if wall, ok := o.Object.(*networkingv1.NetworkPolicy); ok && wall.Name == IngressWall {
			rules := wall.Spec.Ingress
			return len(rules) == 0 || len(rules[0].Ports) > 0 || !slices.ContainsFunc(rules[0].From, isOwn)
		}
	}
	return false
}

// othersLabel gives a label of the Namespace, unless hedgerow set it. Where it did, the mesh has policies of its own.
func (t tenancy) othersLabel(key string) string {
	if _, applied := t.in.Applied.Labels[key]; applied {
		return ""
	}
	return t.in.Namespace.Labels[key]
}

func (t tenancy) ambient() bool { return t.othersLabel(model.DataplaneLabel) == model.Ambient }

// probes admits the kubelet's probes where someone else has turned ambient mode on.
func (t tenancy) probes() []model.IngressRule {
	if !t.ambient() {
		return nil
	}
	return []model.IngressRule{model.Probes()}
}

// istiod keeps the way to Istio's control plane where someone else's label brings sidecars, or waypoints.
func (t tenancy) istiod() []model.EgressRule {
	injection := t.othersLabel(model.InjectionLabel)
	if injection != "enabled" && (injection != "" || t.othersLabel(model.RevisionLabel) == "") && !t.ambient() {
		return nil
	}
	return []model.EgressRule{ToIstiod()}
}

// ToIstiod leads to Istio's control plane. Nothing says which namespace that runs in, so any will do but a tenant's.
func ToIstiod() model.EgressRule {
	untenanted := model.Selecting(
		metav1.LabelSelectorRequirement{Key: labels.Tenant, Operator: metav1.LabelSelectorOpDoesNotExist})
	return model.Istiod(model.NamespaceNamed(model.IstioRoot), model.Peer{NamespaceSelector: &untenanted})
}
