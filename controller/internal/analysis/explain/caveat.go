package explain

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	connectionfeature "hedgerow.dev/hedgerow/controller/internal/feature/connection"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Caveat is a reason why the network may behave otherwise than an answer says.
type Caveat struct{ Reason, Message string }

// about gives the caveat that format makes of some names, or none if there are none.
func about(names []string, reason, format string) []Caveat {
	if len(names) == 0 {
		return nil
	}
	return []Caveat{{reason, fmt.Sprintf(format, inventory.Some(names))}}
}

// caveats lists what bears on the connections of some namespaces, beside the policies that are judged.
func caveats(w *rehearsal.World, namespaces, hostNetworked []string) (caveats []Caveat) {
	caveats = about(hostNetworked, "HostNetwork", "on the host's network: %s; most network plugins "+
		"treat such a pod as its node, which no policy selects and no selector matches")
	var kinds []string
	names := map[string][]string{}
	for _, f := range w.Foreign {
		meshWide := f.Product == inventory.Istio && f.Namespace == model.IstioRoot
		if f.Namespace != "" && !meshWide && !slices.Contains(namespaces, f.Namespace) || f == domainPolicy(f.Namespace) {
			continue
		}
		kind := f.Kind
		if !strings.HasPrefix(kind, f.Product) {
			kind = f.Product + " " + kind
		}
		kinds, names[kind] = append(kinds, kind), append(names[kind], End{Namespace: f.Namespace, Name: f.Name}.String())
	}
	for _, kind := range slices.Compact(kinds) {
		caveats = append(caveats, Caveat{"OtherPolicy",
			fmt.Sprintf("%s %s may decide otherwise; that kind is not judged", kind, inventory.Some(names[kind]))})
	}
	unlisted := sets.New[string]()
	for _, kind := range w.Unlisted {
		unlisted.Insert(kind.String())
	}
	ambient := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool {
		return w.Objects.Namespace(name).Labels[model.DataplaneLabel] != model.Ambient
	})
	return slices.Concat(caveats,
		about(sets.List(unlisted), unreadPolicy,
			"you may not list %s everywhere, and a policy of such a kind may decide otherwise"),
		about(ambient, "Ambient", "in Istio's ambient mode: %s; between enrolled pods a policy sees only port "+
			fmt.Sprint(model.TunnelPort)+", so ask about that port too"))
}

func domainPolicy(namespace string) inventory.Foreign {
	kind := connectionfeature.DomainPolicy
	return inventory.Foreign{Product: "Cilium", Kind: kind.String(), Namespace: namespace, Name: kind.Info().Only}
}

// DomainCaveats says which of some namespaces may reach hosts by name. No answer shows that, since it goes by address.
func DomainCaveats(w *rehearsal.World, namespaces []string) []Caveat {
	// Only a world that was read for the planner has the policy among its objects.
	names := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool {
		return len(w.Objects.List(model.Query{Kind: connectionfeature.DomainPolicy, Scope: name})) == 0 &&
			!slices.Contains(w.Foreign, domainPolicy(name))
	})
	return about(names, "Domains", "pods in %s may also reach the domains that connections.allow names for "+
		"them; which addresses those have is not known here")
}

// unknowns says where a verdict rests on what is not known of a pod that does not exist. More rules of a
// NetworkPolicy could only allow more, but one of a tier could turn any verdict.
func (c connection) unknowns(w *rehearsal.World, paths []Path) (caveats []Caveat) {
	egress, ingress := refusals(paths)
	unaddressed := func(end foundEnd) {
		if len(end.pods[0].IPs) == 0 && !c.partlyRead() { // Otherwise the doubts of the paths say it.
			caveats = append(caveats, Caveat{"UnknownAddress",
				fmt.Sprintf("the address of %s is not known, and an ipBlock or a network at the other end could cover it",
					end.End)})
		}
	}
	if len(egress) > 0 && (c.to.Kind == KindAddress || c.to.unread != nil && c.to.unread.mayBeOutside) {
		caveats = DomainCaveats(w, []string{c.from.Namespace})
	}
	var ports []networkingv1.NetworkPolicyPort
	var sources, destinations []networkingv1.NetworkPolicyPeer
	for _, policy := range policiesNamed(w, c.from.Namespace, egress) {
		for _, rule := range policy.Spec.Egress {
			destinations, ports = append(destinations, rule.To...), append(ports, rule.Ports...)
		}
	}
	for _, policy := range policiesNamed(w, c.to.Namespace, ingress) {
		for _, rule := range policy.Spec.Ingress {
			sources, ports = append(sources, rule.From...), append(ports, rule.Ports...)
		}
	}
	network := networkOf(w, c.namespaces())
	for _, rule := range network.TierRulesIn(c.from.Namespace) {
		if c.from.under(rule, networkingv1.PolicyTypeEgress) {
			destinations, ports = append(destinations, rule.Peers...), append(ports, rule.Ports...)
		}
	}
	for _, rule := range network.TierRulesIn(c.to.Namespace) {
		if c.to.under(rule, networkingv1.PolicyTypeIngress) {
			ports = append(ports, rule.Ports...)
		}
	}
	if slices.ContainsFunc(sources, couldCoverPods) {
		unaddressed(c.from)
	}
	if slices.ContainsFunc(destinations, couldCoverPods) {
		unaddressed(c.to)
	}
	named := func(port networkingv1.NetworkPolicyPort) bool {
		return port.Port != nil && port.Port.Type == intstr.String
	}
	if c.to.Kind == KindImagined && c.to.unread == nil && slices.ContainsFunc(ports, named) {
		caveats = append(caveats, Caveat{"UnknownPorts",
			"a rule gives a port by name, and an imagined pod has no port names; ask about a real workload"})
	}
	return caveats
}

// under reports whether a rule of a tier over the end's namespace is about some of its pods in a direction.
func (e foundEnd) under(rule *reach.TierRuleSpec, direction networkingv1.PolicyType) bool {
	return rule.Direction == direction && slices.ContainsFunc(e.pods, func(pod inventory.Pod) bool {
		return pod.Namespace != "" && selector.Matches(rule.Pods, pod.Labels)
	})
}

// refusals names the policies that isolate each end where it refuses.
func refusals(paths []Path) (egress, ingress []string) {
	for _, path := range paths {
		if !path.Egress.Allowed {
			egress = append(egress, path.Egress.IsolatedBy...)
		}
		if !path.Ingress.Allowed {
			ingress = append(ingress, path.Ingress.IsolatedBy...)
		}
	}
	return egress, ingress
}

func policiesNamed(w *rehearsal.World, namespace string, names []string) []*networkingv1.NetworkPolicy {
	return slices.DeleteFunc(policiesIn(w, namespace), func(policy *networkingv1.NetworkPolicy) bool {
		return !slices.Contains(names, policy.Name)
	})
}

// couldCoverPods reports whether a peer is a block that takes in part of a range from which pods get their addresses.
func couldCoverPods(peer networkingv1.NetworkPolicyPeer) bool {
	if peer.IPBlock == nil {
		return false
	}
	block := addresses.ParseBlock(peer.IPBlock)
	return !block.CIDR.IsSingleIP() && block.OverlapsAny(addresses.PodRanges())
}
