package inspect

import (
	"net/netip"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/impact"
	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/cluster/addresses"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Effect is what becomes of a connection.
type Effect string

// The effects.
const (
	EffectCut    Effect = "cut"
	EffectOpened Effect = "opened"
)

// PartyKind says what is at one end of a ConnectionChange.
type PartyKind string

// The kinds of party.
const (
	PartyWorkloads PartyKind = "workloads"
	// PartyOthers is everyone else: workloads of other namespaces, that no rule of either end picks out. Which they are
	// may differ between the workloads at the other end, and the examples hold for the first of those.
	PartyOthers    PartyKind = "others"
	PartyDNS       PartyKind = "dns"
	PartyAPIServer PartyKind = "apiServer"
	PartyInternet  PartyKind = "internet"
)

// ConnectionChange says that everything at one end loses, or gains, some ports of everything at the other.
type ConnectionChange struct {
	Effect Effect            `json:"effect"`
	From   Party             `json:"from"`
	To     Party             `json:"to"`
	Ports  []reach.PortRange `json:"ports"`
	// Alike lists further namespaces in which the same befalls workloads of the same names.
	Alike []string `json:"alike,omitempty"`
	// Pairs counts the pairs of ends, those of Alike included.
	Pairs int `json:"pairs"`
}

// Party is one end of a ConnectionChange.
type Party struct {
	Kind      PartyKind `json:"kind"`
	Workloads int       `json:"workloads,omitempty"`
	// Examples names up to ten of the workloads, as namespace/name.
	Examples []string `json:"examples,omitempty"`
}

func networkState(w *world) impact.State {
	var state impact.State
	for _, namespace := range w.Objects.All(model.Namespace) {
		state.Namespaces = append(state.Namespaces, namespace.(*corev1.Namespace))
	}
	for _, policy := range w.Objects.All(model.NetworkPolicy) {
		state.Policies = append(state.Policies, policy.(*networkingv1.NetworkPolicy))
	}
	return state
}

func (f *forecast) connections() []ConnectionChange {
	keys := f.change.PodKeys()
	var workloads []impact.Workload
	for _, inNamespace := range f.workloads {
		for _, w := range inNamespace {
			workloads = append(workloads, variantsOf(w, keys)...)
		}
	}
	var focus []string
	if f.narrowed {
		focus = f.shown
	}
	changes := []ConnectionChange{}
	for _, c := range f.change.Connections(workloads, f.landmarks(), focus) {
		change := ConnectionChange{
			Effect: EffectCut, From: partyOf(c.From), To: partyOf(c.To), Ports: c.Ports.Ranges(),
			Alike: c.Alike, Pairs: c.Pairs,
		}
		if c.Opened {
			change.Effect = EffectOpened
		}
		changes = append(changes, change)
	}
	return changes
}

func partyOf(end impact.End) Party {
	party := Party{Kind: PartyWorkloads, Workloads: end.Workloads, Examples: end.Examples}
	switch {
	case end.Landmark != "":
		party.Kind = PartyKind(end.Landmark)
	case end.Others:
		party.Kind = PartyOthers
	}
	return party
}

// variantsOf gives a workload as one end, or as several, named after pods, if its pods differ in a label that a policy
// looks at. Policies are not sure to apply to host-network pods, so those are left out.
func variantsOf(w *inventory.Workload, keys []string) []impact.Workload {
	var variants []impact.Workload
	for _, pod := range w.Ends() {
		if pod.Spec.HostNetwork {
			continue
		}
		i := slices.IndexFunc(variants, func(v impact.Workload) bool {
			return !slices.ContainsFunc(keys, func(key string) bool {
				a, inA := v.End.Labels[key]
				b, inB := pod.Labels[key]
				return a != b || inA != inB
			})
		})
		if i < 0 {
			end := reach.Endpoint{Namespace: w.Namespace, Labels: pod.Labels, Ports: pod.Ports}
			i, variants = len(variants), append(variants, impact.Workload{Name: pod.Name, End: end})
		}
		variants[i].End.IPs = append(variants[i].End.IPs, pod.IPs...)
	}
	if len(variants) == 1 {
		variants[0].Name = w.Name
	}
	return variants
}

func (f *forecast) landmarks() []impact.Landmark {
	old, next := f.present.view, f.stage.world.view
	// Two public addresses stand for the internet. Nothing is sent to them.
	internet := reach.Endpoint{IPs: []netip.Addr{netip.MustParseAddr("11.0.0.1"), netip.MustParseAddr("2600::1")}}
	return []impact.Landmark{
		{Name: string(PartyDNS), Targets: targetsOf(old.DNS, next.DNS)},
		{Name: string(PartyAPIServer), Targets: targetsOf(old.APIServer, next.APIServer), Sources: f.apiServers()},
		{
			Name: string(PartyInternet), Sources: []reach.Endpoint{internet},
			Targets: []impact.Target{{End: internet, Ports: reach.AllPorts()}},
		},
	}
}

// apiServers gives where the API server calls from: its endpoints, or else the addresses in the config.
func (f *forecast) apiServers() []reach.Endpoint {
	var ends []reach.Endpoint
	for _, known := range f.present.state.Addresses {
		if known.Role == addresses.APIServerEndpoint && known.Departed.IsZero() {
			ends = append(ends, reach.Endpoint{IPs: []netip.Addr{known.IP}})
		}
	}
	if len(ends) == 0 {
		for _, target := range targetsOf(nil, f.stage.world.view.APIServer) {
			ends = append(ends, target.End)
		}
	}
	return ends
}

// targetsOf gives an end for each peer of the rules that lead to a landmark, before and after the change.
func targetsOf(old, next []model.EgressRule) []impact.Target {
	if !reflect.DeepEqual(old, next) {
		next = slices.Concat(old, next)
	}
	var targets []impact.Target
	for _, rule := range next {
		for _, peer := range rule.To {
			if end, ok := exampleOf(peer); ok {
				targets = append(targets, impact.Target{End: end, Ports: numberedPorts(rule.Ports)})
			}
		}
	}
	return targets
}

// exampleOf gives an end that a peer matches, if the peer is plain enough to tell.
func exampleOf(peer model.Peer) (reach.Endpoint, bool) {
	if peer.IPBlock != nil {
		prefix, err := netip.ParsePrefix(peer.IPBlock.CIDR)
		return reach.Endpoint{IPs: []netip.Addr{prefix.Addr()}}, err == nil
	}
	pods := ptr.Deref(peer.PodSelector, metav1.LabelSelector{})
	if peer.NamespaceSelector == nil || len(pods.MatchExpressions) > 0 {
		return reach.Endpoint{}, false
	}
	namespace, named := peer.NamespaceSelector.MatchLabels[corev1.LabelMetadataName]
	return reach.Endpoint{Namespace: namespace, Labels: pods.MatchLabels}, named
}

func numberedPorts(ports []model.Port) reach.PortSet {
	if len(ports) == 0 {
		return reach.AllPorts()
	}
	var ranges []reach.PortRange
	for _, port := range ports {
		if number := port.Port; number != nil && number.Type == intstr.Int {
			ranges = append(ranges, reach.PortRange{
				First: number.IntVal, Last: ptr.Deref(port.EndPort, number.IntVal), Protocol: ptr.Deref(port.Protocol, ""),
			})
		}
	}
	return reach.NewPortSet(ranges...)
}
