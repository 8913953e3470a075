package netpol

import (
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/labels"
)

// Transport says how traffic reaches a namespace's pods, beside the direct way.
type Transport struct {
	// Gateway is the namespace of the gateway that is in front of them, or "".
	Gateway string
	// Tunnel means that they are reached through Istio's ambient tunnel.
	Tunnel bool
}

// Composed is a NetworkPolicy that should exist.
type Composed struct {
	*networkingv1.NetworkPolicy
	Feature labels.Feature
}

// Composition is the NetworkPolicies of one namespace.
type Composition struct {
	Policies []Composed
	// Resting names the policies whose pods a wall or a fence selects too, and Supplements those that must not exist
	// without a wall.
	Resting, Supplements map[string]bool
}

// Restrictions say what is shut in a namespace: the pods of the fences, and all others in each direction.
type Restrictions struct {
	Fences          []model.AppliedFence
	Ingress, Egress bool
}

// Any reports whether anything is shut.
func (r Restrictions) Any() bool { return r.Ingress || r.Egress || len(r.Fences) > 0 }

// Restricted says what the fences and the policies shut.
func Restricted(fences []model.AppliedFence, policies []Policy, walls Walls) Restrictions {
	return Restrictions{
		Fences: fences, Ingress: slices.ContainsFunc(policies, isolates),
		Egress: slices.ContainsFunc(policies, func(p Policy) bool { return walls[p.Name] == model.Egress }),
	}
}

// Compose gives a policy for each fence, and the features' policies with the fences' pods left out.
func Compose(fences []model.AppliedFence, policies []Policy, walls Walls, transport Transport) Composition {
	c := Composition{Resting: map[string]bool{}, Supplements: map[string]bool{}}
	for _, fence := range fences {
		c.add(fence.Feature, Policy{
			Name: fence.Name, Direction: model.Ingress, Pods: model.Selecting(fence.Pods),
			Ingress: transport.admit(fence.Rules, model.Probes()),
		}.Render())
	}
	shut := Restricted(fences, policies, walls)
	for _, p := range policies {
		c.Supplements[p.Name] = p.Supplement
		c.Resting[p.Name] = p.ExceptionTo != "" || shut.Ingress && p.Direction == model.Ingress && !isolates(p) ||
			shut.Egress && p.Direction == model.Egress && p.Supplement
		switch {
		case p.Direction == model.Egress && shut.Egress:
			c.add(p.Feature, p.Render())
		case p.ExceptionTo != "":
			c.addException(p, fences, transport)
		case p.Direction == model.Ingress && (shut.Ingress || !p.Supplement):
			c.add(p.Feature, p.Carve(fences))
		}
	}
	if len(fences) > 0 {
		c.denyByDefault(walls)
	}
	return c
}

func (c *Composition) add(feature labels.Feature, policy *networkingv1.NetworkPolicy) {
	c.Policies = append(c.Policies, Composed{policy, feature})
}

// isolates reports whether a policy, with the fences, leaves no pod open.
func isolates(p Policy) bool {
	return p.Direction == model.Ingress && !p.Supplement && selector.Covered(metav1.LabelSelector{}, p.Pods)
}

func (c *Composition) addException(p Policy, fences []model.AppliedFence, transport Transport) {
	fenced := slices.ContainsFunc(fences, func(f model.AppliedFence) bool { return f.Name == p.ExceptionTo })
	if !fenced || p.ViaGateway && transport.Gateway == "" {
		return
	}
	if p.ViaGateway {
		for i := range p.Ingress {
			p.Ingress[i].From = []model.Peer{model.NamespaceNamed(transport.Gateway)}
		}
	}
	p.Ingress = transport.admit(p.Ingress)
	c.add(p.Feature, p.Carve(fences))
}

// admit gives a protected pod's rules with, where there is a tunnel, the tunnel for their peers and the further rules.
func (t Transport) admit(rules []model.IngressRule, further ...model.IngressRule) []model.IngressRule {
	if !t.Tunnel {
		return rules
	}
	return slices.Concat(rules, model.Tunnel(rules), further)
}

// denyByDefault selects every pod of a walled namespace for ingress, with no rule. The walls leave protected pods out,
// so a pod whose fence is refused or deleted would otherwise be open to all. An egress wall is over all pods already,
// and does this where there is one.
func (c *Composition) denyByDefault(walls Walls) {
	wall := func(direction networkingv1.PolicyType) int {
		return slices.IndexFunc(c.Policies, func(p Composed) bool { return walls[p.Name] == direction && !c.Resting[p.Name] })
	}
	switch ingress, egress := wall(model.Ingress), wall(model.Egress); {
	case ingress < 0:
	case egress < 0:
		c.add(c.Policies[ingress].Feature, Policy{Name: model.DefaultDeny, Direction: model.Ingress}.Render())
	default:
		spec := &c.Policies[egress].Spec
		spec.PolicyTypes = append(spec.PolicyTypes, model.Ingress)
	}
}

// Carve renders an ingress policy with every protected pod left out.
func (p Policy) Carve(fences []model.AppliedFence) *networkingv1.NetworkPolicy {
	own := len(p.Pods.MatchExpressions)
	p.Pods = Unprotected(p.Pods, fences, p.ExceptionTo)
	policy := p.Render()
	if count := len(p.Pods.MatchExpressions) - own; count > 0 {
		metav1.SetMetaDataAnnotation(&policy.ObjectMeta, model.CarveOuts, strconv.Itoa(count))
	}
	return policy
}

// Unprotected narrows a selector by one more expression for each fence that it overlaps, but for the one named.
func Unprotected(pods metav1.LabelSelector, fences []model.AppliedFence, except string) metav1.LabelSelector {
	for _, fence := range fences {
		if fence.Name != except && selector.Overlap(pods, model.Selecting(fence.Pods)) {
			pods.MatchExpressions = append(slices.Clip(pods.MatchExpressions), selector.Not(fence.Pods))
		}
	}
	return pods
}

// FenceOver names the fence that protects every pod which a selector matches, or gives "".
func FenceOver(pods metav1.LabelSelector, fences []model.AppliedFence) string {
	for _, fence := range fences {
		if selector.Covered(pods, model.Selecting(fence.Pods)) {
			return fence.Name
		}
	}
	return ""
}
