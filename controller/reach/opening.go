package reach

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/quote"
	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// Descriptions end up in conditions and Events, so a huge policy must not make them huge.
const (
	maxListed       = 8
	maxSelectorText = 200
)

// Opening is one peer of one rule that admits more than a baseline does.
type Opening struct {
	// Rule is the index of the rule in the policy's spec.ingress or spec.egress.
	Rule      int                     `json:"rule"`
	Direction networkingv1.PolicyType `json:"direction"`
	// Ports describes those of the rule's ports that the baseline does not wholly admit, and Peer describes the peer.
	// Both are for people to read.
	Ports string `json:"ports"`
	Peer  string `json:"peer"`
	// Unproven is true when the comparison was too costly to finish, so that the baseline may admit this after all.
	Unproven bool `json:"unproven,omitempty"`
}

// String returns a phrase such as "9092/TCP from pods app=web in namespaces team=a".
func (o Opening) String() string {
	text := o.Ports + " from " + o.Peer
	if o.Direction == egress {
		text = o.Ports + " to " + o.Peer
	}
	if o.Unproven {
		text += " (too complex to rule out)"
	}
	return text
}

func (r *rule) describePorts(some []portSpec) string {
	if r.allPorts && len(some) == len(r.ports) {
		return "every port"
	}
	return list(some, maxListed)
}

func (p *peer) String() string {
	switch {
	case p.everyone:
		return "everyone"
	case p.block != nil && len(p.block.except) > 0:
		return p.block.cidr.String() + " except " + list(p.block.except, maxListed)
	case p.block != nil:
		return p.block.cidr.String()
	}
	pods := "every pod"
	if text := describeSelector(p.pods); text != "" {
		pods = "pods " + text
	}
	namespaces := describeSelector(p.namespaces)
	if name, ok := strings.CutPrefix(namespaces, corev1.LabelMetadataName+"="); ok && !strings.Contains(name, ",") {
		return pods + " in namespace " + name
	}
	if namespaces == "" {
		return pods + " in every namespace"
	}
	return pods + " in namespaces " + namespaces
}

func describeSelector(sel metav1.LabelSelector) string {
	return quote.Clip(selector.String(sel), maxSelectorText)
}

// list is quote.List, but formats only the items that it shows.
func list[T fmt.Stringer](items []T, limit int) string {
	parts := make([]string, min(len(items), limit))
	for i := range parts {
		parts[i] = items[i].String()
	}
	text := strings.Join(parts, ", ")
	if more := len(items) - len(parts); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
