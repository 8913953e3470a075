package evidence

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/snapshot"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

const (
	// widestPeer is the most namespaces in which a peer may have pods. A wider one is a sort of pod, and no program.
	widestPeer = 10

	gapWidePeer  = "these have a peer with pods in more than 10 namespaces, so allow those that connect by hand"
	gapPortRange = "these allow a range of ports, so allow the ports in use by hand"
)

// networkPolicies shows the connections that other people's policies single out, by a peer's pods and a port.
type networkPolicies struct{}

func (networkPolicies) kinds() []schema.GroupKind { return nil }

func (networkPolicies) find(f *finder) {
	policies := slices.DeleteFunc(f.Objects.All(resource.NetworkPolicy), func(obj resource.Object) bool {
		_, owned := resource.NetworkPolicy.Owner(obj)
		return owned
	})
	r := policyReader{finder: f, peers: map[[2]string]policyPeer{}}
	for _, policy := range snapshot.As[*networkingv1.NetworkPolicy](policies) {
		spec := policy.Spec
		own := r.pods().find(inNamespaces(policy.Namespace), spec.PodSelector)
		if slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
			for _, rule := range spec.Ingress {
				r.connect(policy, r.named(policy, rule.From, rule.Ports), own, rule.Ports, namesPods(&spec.PodSelector))
			}
		}
		if slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
			for _, rule := range spec.Egress {
				r.connect(policy, own, r.named(policy, rule.To, rule.Ports), rule.Ports, true)
			}
		}
	}
}

// namesPods reports whether a selector asks for some label. One that only rules labels out names nobody.
func namesPods(pods *metav1.LabelSelector) bool { return pods != nil && !selector.Matches(*pods, nil) }

type policyReader struct {
	*finder
	// peers remembers what two selectors gave, since a chart puts the same peer in many namespaces.
	peers map[[2]string]policyPeer
}

type policyPeer struct {
	parties    []Party
	namespaces int
}

func policyEvidence(policy *networkingv1.NetworkPolicy) Evidence {
	return Evidence{resource.NetworkPolicy.String(), nameOf(policy)}
}

// named gives the pods that a rule names, if it has ports.
func (r *policyReader) named(
	policy *networkingv1.NetworkPolicy, peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort,
) (parties []Party) {
	for _, peer := range peers {
		if len(ports) == 0 || !namesPods(peer.PodSelector) {
			continue
		}
		found := r.peer(ptr.Deref(peer.NamespaceSelector, inNamespaces(policy.Namespace)), *peer.PodSelector)
		if found.namespaces > widestPeer {
			r.lost(policy.Namespace, gapWidePeer, policyEvidence(policy))
			continue
		}
		parties = append(parties, found.parties...)
	}
	return parties
}

func (r *policyReader) peer(namespaces, pods metav1.LabelSelector) policyPeer {
	key := [2]string{selector.String(namespaces), selector.String(pods)}
	peer, ok := r.peers[key]
	if !ok {
		peer.parties = r.pods().find(namespaces, pods)
		for i, party := range peer.parties {
			if i == 0 || party.Namespace != peer.parties[i-1].Namespace {
				peer.namespaces++
			}
		}
		r.peers[key] = peer
	}
	return peer
}

// connect records each pair on each port. Unless the destinations were named, they are all the pods of a namespace, and
// only those that declare the port count.
func (r *policyReader) connect(
	policy *networkingv1.NetworkPolicy, from, to []Party, ports []networkingv1.NetworkPolicyPort, named bool,
) {
	if len(from) == 0 || len(to) == 0 {
		return
	}
	e := policyEvidence(policy)
	for _, p := range ports {
		if p.Port == nil {
			continue
		}
		if ptr.Deref(p.EndPort, p.Port.IntVal) != p.Port.IntVal {
			r.lost(policy.Namespace, gapPortRange, e)
			continue
		}
		port, listeners := corev1.ServicePort{Protocol: ptr.Deref(p.Protocol, corev1.ProtocolTCP), TargetPort: *p.Port}, to
		if !named {
			listeners = keepPods(to, func(_ Party, pod inventory.Pod) bool {
				target, _ := inventory.Target(port, pod)
				return declares(pod, target)
			})
		}
		r.needPods(from, listeners, port, e)
	}
}
