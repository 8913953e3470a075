package backstop

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/controller/internal/cluster/tier"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
)

// A level is one of the API's two tiers.
type level struct {
	name     string
	priority int64
	// older is the kind for it on a server without ClusterNetworkPolicy.
	older resource.Kind
}

var (
	// OVN-Kubernetes takes priorities up to 99. Those below 10 are left for an admin who has to overrule a never.
	admin = level{"Admin", 10, tier.AdminPolicy}
	// Everyone else's Baseline policies go first.
	baseline = level{"Baseline", 1000, tier.BaselinePolicy}
)

func (l level) kinds() []resource.Kind { return []resource.Kind{tier.ClusterPolicy, l.older} }

// kind gives the first of the kinds that can be written. A definition that is being deleted takes no new object.
func (l level) kind(cluster model.Cluster) (resource.Kind, bool) {
	for _, kind := range l.kinds() {
		definition := cluster.Get(kind.Definition())
		if cluster.Served(kind) == nil && (definition == nil || definition.GetDeletionTimestamp() == nil) {
			return kind, true
		}
	}
	return resource.Kind{}, false
}

// absent reports whether the cluster is known to have none of the kinds.
func (l level) absent(cluster model.Cluster) bool {
	return !slices.ContainsFunc(l.kinds(), func(kind resource.Kind) bool {
		return !errors.Is(cluster.Served(kind), model.ErrNotServed)
	})
}

func (l level) advice() string {
	return fmt.Sprintf("cluster.backstop needs the API %s or %s, and the cluster has neither; install the one that "+
		"the network plugin enforces, or turn the key off", tier.ClusterPolicy.Resource(), l.older.Resource())
}

// maxNetworks is how many ranges a peer takes.
const maxNetworks = 25

// maxItems is how many rules a direction takes, and how many peers and ports a rule.
func maxItems(kind resource.Kind) int {
	if kind == tier.ClusterPolicy {
		return 25
	}
	return 100
}

// fields is a part of a custom object.
type fields = map[string]any

// A deny is a rule with the pods that it is for. It may be larger than the API takes.
type deny struct {
	subject fields
	egress  bool
	name    string
	peers   []any
	// ports is empty for all of them, and for the protocols that have none.
	ports []reach.PortRange
}

// pods gives a subject or a peer.
func pods(namespaces, pods metav1.LabelSelector) fields {
	// A selector always converts.
	where, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&namespaces)
	which, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&pods)
	if len(which) == 0 {
		return fields{"namespaces": where}
	}
	return fields{"pods": fields{"namespaceSelector": where, "podSelector": which}}
}

func everyPod() fields { return pods(metav1.LabelSelector{}, metav1.LabelSelector{}) }

// networks gives the peers for ranges of addresses. The API refuses one that is there twice.
func networks(cidrs []string) (peers []any) {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(cidrs))), maxNetworks) {
		var list []any
		for _, cidr := range some {
			list = append(list, cidr)
		}
		peers = append(peers, fields{"networks": list})
	}
	return peers
}

// rules gives as many rules of a kind as the deny takes.
func (d deny) rules(kind resource.Kind) (rules []any) {
	peersKey, portsKey, port := "from", "ports", olderPort
	if d.egress {
		peersKey = "to"
	}
	if kind == tier.ClusterPolicy {
		portsKey, port = "protocols", protocol
	}
	for peers := range slices.Chunk(d.peers, maxItems(kind)) {
		if len(d.ports) == 0 {
			rules = append(rules, fields{"name": d.name, "action": "Deny", peersKey: peers})
		}
		for ports := range slices.Chunk(d.ports, maxItems(kind)) {
			var list []any
			for _, r := range ports {
				list = append(list, port(r))
			}
			rules = append(rules, fields{"name": d.name, "action": "Deny", peersKey: peers, portsKey: list})
		}
	}
	return rules
}

// protocol writes ports as a ClusterNetworkPolicy has them. A range must hold more than one.
func protocol(r reach.PortRange) fields {
	port := fields{"number": int64(r.First)}
	if r.Last > r.First {
		port = fields{"range": fields{"start": int64(r.First), "end": int64(r.Last)}}
	}
	return fields{strings.ToLower(string(r.Protocol)): fields{"destinationPort": port}}
}

// olderPort writes them as the two older kinds do.
func olderPort(r reach.PortRange) fields {
	if r.Last > r.First {
		return fields{"portRange": fields{"protocol": string(r.Protocol), "start": int64(r.First), "end": int64(r.Last)}}
	}
	return fields{"portNumber": fields{"protocol": string(r.Protocol), "port": int64(r.First)}}
}

// policy gives an object, as yet without a name, with rules for the subject and the direction of a deny.
func (l level) policy(kind resource.Kind, like deny, rules []any) *unstructured.Unstructured {
	direction := "ingress"
	if like.egress {
		direction = "egress"
	}
	spec := fields{"subject": like.subject, direction: rules}
	if kind != tier.BaselinePolicy {
		spec["priority"] = l.priority
	}
	if kind == tier.ClusterPolicy {
		spec["tier"] = l.name
	}
	obj := kind.New().(*unstructured.Unstructured)
	obj.Object["spec"] = spec
	obj.SetLabels(resource.OwnerLabels(labels.FeatureBackstop))
	return obj
}
