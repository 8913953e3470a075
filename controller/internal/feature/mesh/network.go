package mesh

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

// OpenShift SDN's network type, and its plugins.
const (
	openShiftSDN      = "OpenShiftSDN"
	subnetPlugin      = "redhat/openshift-ovs-subnet"
	policyPlugin      = "redhat/openshift-ovs-networkpolicy"
	multitenantPlugin = "redhat/openshift-ovs-multitenant"
)

// connect asks for the policies of a member. They select the other members by label, so that one namespace's joining
// costs the others no write.
func (m membership) connect(mode config.NetworkMode) {
	wall := netpol.Policy{Name: IngressWall}
	if m.Network.Tunnel {
		wall.Ingress = []model.IngressRule{model.Probes()}
	}
	if mode != config.NetworkPolicy {
		// The mesh isolates nothing here, but a tenant's walls must not starve the proxies.
		wall.Supplement = true
		m.AllowIngress(m.in, wall, nil)
		m.openEgress(model.Istiod(model.NamespaceNamed(m.mesh.Namespace)))
		return
	}
	peers := []model.Peer{model.OwnNamespace(), model.NamespaceNamed(m.mesh.Namespace)}
	if m.mesh.MemberTraffic == config.TrafficAll {
		peers = append(peers, model.NamespacesLabelled(labels.MemberOf, m.name))
	}
	wall.Ingress, wall.Neighbours = slices.Insert(wall.Ingress, 0, model.IngressRule{From: peers}), true
	m.AllowIngress(m.in, wall, m.mesh.Ingress)
	m.openEgress(model.EgressRule{To: peers[1:]})
}

// openEgress opens a tenant's egress to the mesh itself, and to what the mesh's own rules name.
func (m membership) openEgress(toMesh model.EgressRule) {
	rules := append([]model.EgressRule{toMesh}, m.Destinations(m.in, m.mesh.Egress)...)
	m.Policies = append(m.Policies, netpol.Policy{
		Name: resource.Name(labels.FeatureMesh, "egress"), Direction: model.Egress, Egress: rules, Neighbours: true,
	})
}

// warnOfFences says where ambient mode makes a fence do something else than its rules suggest.
func (m membership) warnOfFences() {
	warnings := &m.Network.FenceWarnings
	if m.Network.Tunnel {
		*warnings = append(*warnings, model.Warning(model.PortsNotEnforced, "in an ambient mesh, a peer that may reach a "+
			"protected pod reaches all its ports through the tunnel; limit them with an Istio AuthorizationPolicy, or label "+
			"the pods %s=none", model.DataplaneLabel))
	}
	if waypoint := m.in.Namespace.Labels[model.WaypointLabel]; waypoint != "" && waypoint != "none" {
		*warnings = append(*warnings, model.Warning(model.WaypointBeforeFence, "with the label %[1]s, calls to a protected "+
			"pod's Service come from the waypoint; the fence refuses it, since admitting it would admit everyone; "+
			"label those Services %[1]s=none", model.WaypointLabel))
	}
}

// networkMode resolves `auto`, and fails if it cannot.
func (m membership) networkMode() (mode config.NetworkMode, known bool) {
	mode = m.mesh.NetworkMode
	if mode == config.NetworkAuto {
		if mode, known = m.detect(); !known {
			return "", false
		}
	}
	if mode == config.NetworkMultitenant {
		m.Network.Unenforced = "OpenShift's multitenant plugin enforces no NetworkPolicy"
	}
	return mode, true
}

func (m membership) detect() (mode config.NetworkMode, known bool) {
	cluster := m.in.Cluster
	for _, kind := range []resource.Kind{resource.OpenShiftNetwork, ClusterNetwork} {
		if !m.Knows(m.in, kind, "networkMode auto") {
			return "", false
		}
	}
	if cluster.Served(resource.OpenShiftNetwork) != nil {
		return config.NetworkPolicy, true
	}
	network := OpenShift(cluster)
	switch plugin := network.Plugin; {
	case !network.typed:
		return config.NetworkNone, true
	case !network.SDN():
		return config.NetworkPolicy, true
	case !network.named || plugin == subnetPlugin:
		return config.NetworkNone, true
	case plugin == "" || plugin == policyPlugin:
		return config.NetworkPolicy, true
	case plugin == multitenantPlugin:
		return config.NetworkMultitenant, true
	}
	m.Fail(model.APIMissing, "OpenShift SDN runs the plugin %q, for which no networkMode is known; set that of mesh %s "+
		"in the config", network.Plugin, m.name)
	return "", false
}

// OpenShiftNetwork is what a cluster says of its network, if it is OpenShift.
type OpenShiftNetwork struct {
	// Plugin, in lower case, is that of OpenShift SDN. typed and named say whether the two objects exist.
	Type, Plugin string
	typed, named bool
}

// OpenShift reads OpenShift's two objects about the network.
func OpenShift(cluster model.Cluster) (n OpenShiftNetwork) {
	n.Type, n.typed = field(cluster, resource.OpenShiftNetwork, "spec", "networkType")
	n.Plugin, n.named = field(cluster, ClusterNetwork, "pluginName")
	n.Plugin = strings.ToLower(n.Plugin)
	return n
}

// SDN reports whether the network is OpenShift SDN.
func (n OpenShiftNetwork) SDN() bool { return strings.EqualFold(n.Type, openShiftSDN) }

// Unenforced reports whether the cluster is known to ignore NetworkPolicies.
func (n OpenShiftNetwork) Unenforced() bool {
	return n.SDN() && (n.Plugin == multitenantPlugin || n.Plugin == subnetPlugin)
}

// notMultitenant reports whether the cluster says that it runs something else than the multitenant plugin.
func (n OpenShiftNetwork) notMultitenant() bool {
	return n.typed && !n.SDN() || n.named && n.Plugin != multitenantPlugin
}

// field reads a text field of a kind's only object, and reports whether the object exists.
func field(cluster model.Cluster, kind resource.Kind, path ...string) (value string, found bool) {
	obj, found := cluster.Get(resource.Ref{Kind: kind, Name: kind.Info().Only}).(*unstructured.Unstructured)
	if found {
		value, _, _ = unstructured.NestedString(obj.Object, path...)
	}
	return value, found
}
