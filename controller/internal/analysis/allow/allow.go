// Package allow writes entries of connections.allow: it names the pods at each end, and keeps clear of
// connections.never. Only a rehearsal shows what an entry opens.
package allow

import (
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config/edit"
	"hedgerow.dev/hedgerow/controller/internal/selector"
	"hedgerow.dev/hedgerow/controller/reach"
)

// Path gives the keys that lead to the list of entries.
func Path() []string { return []string{"connections", "allow"} }

// A Peer is one end of an entry. One of Namespace, CIDRs, APIServer and Any is set.
type Peer struct {
	Namespace      string
	Pods           metav1.LabelSelector
	CIDRs          []netip.Prefix
	APIServer, Any bool
}

// String gives the peer as YAML.
func (p Peer) String() string {
	switch pods := selector.String(p.Pods); {
	case p.Any:
		return "{any: true}"
	case p.APIServer:
		return "{apiServer: true}"
	case p.CIDRs != nil:
		var texts []string
		for _, cidr := range p.CIDRs {
			texts = append(texts, edit.Scalar(cidr.String()))
		}
		return "{cidrs: [" + strings.Join(texts, ", ") + "]}"
	case pods != "":
		return fmt.Sprintf("{namespace: %s, podSelector: %s}", edit.Scalar(p.Namespace), edit.Scalar(pods))
	}
	return "{namespace: " + edit.Scalar(p.Namespace) + "}"
}

// Ends gives the keys of an entry, but for its ports.
func Ends(from, to Peer) string { return fmt.Sprintf("from: %s, to: %s", from, to) }

// Item gives an entry or a rule as one line of YAML, from its other keys and its ports.
func Item(keys string, ports ...reach.Port) string {
	texts := make([]string, len(ports))
	for i, port := range ports {
		texts[i] = strings.TrimSuffix(port.String(), "/"+string(corev1.ProtocolTCP))
	}
	return fmt.Sprintf("{%s, ports: [%s]}", keys, strings.Join(texts, ", "))
}
