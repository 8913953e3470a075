// Package mesh makes a namespace a member of a service mesh, and tells Kiali who the members are.
package mesh

import (
	"maps"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// IngressWall isolates a member.
const IngressWall = resource.NamePrefix + "mesh-ingress"

// The kinds that only meshes need.
var (
	NetworkAttachment = resource.Custom("k8s.cni.cncf.io", "v1", "NetworkAttachmentDefinition",
		"network-attachment-definitions", resource.Descriptor{Ownership: resource.ByLabel, Phase: resource.PhaseSupport})
	Kiali = resource.Custom("kiali.io", "v1alpha1", "Kiali", "kialis",
		resource.Descriptor{ByReference: true, Budget: resource.DefaultBudget})
	ClusterNetwork = resource.Custom("network.openshift.io", "v1", "ClusterNetwork", "clusternetworks",
		resource.Descriptor{ClusterScoped: true, Only: "default"})
	NetNamespace = resource.Custom("network.openshift.io", "v1", "NetNamespace", "netnamespaces",
		resource.Descriptor{ClusterScoped: true, PerNamespace: true})
)

// membership is one namespace and the mesh that it asks for.
type membership struct {
	*feature.Desired
	in   *feature.Input
	name string
	mesh *config.Mesh
	// current is the mesh that hedgerow has made the namespace a member of, or "".
	current string
}

// Feature implements feature.Feature and feature.Watcher.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{
		Name: labels.FeatureMesh, Label: labels.Mesh, ReservedLabel: labels.MemberOf,
		ReadsLabels: []string{
			labels.MeshTemplate, maistraLabel,
			model.InjectionLabel, model.RevisionLabel, model.DataplaneLabel, model.WaypointLabel,
		},
		Kinds: []resource.Kind{NetworkAttachment, Kiali, ClusterNetwork, NetNamespace},
		Walls: netpol.Walls{IngressWall: model.Ingress},
	}
}

// Desired gives what the mesh label asks for.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	name := in.Intent.Mesh
	d := &feature.Desired{Labels: feature.Labels{Last: true}}
	m := membership{
		Desired: d, in: in, name: name, mesh: in.Config.Mesh(name), current: in.Applied.Labels[labels.MemberOf].Value,
	}
	if network := OpenShift(in.Cluster); network.Unenforced() {
		d.Network.Unenforced = "the network plugin " + network.Plugin + " enforces no NetworkPolicy"
	}
	if name != "" {
		d.Summary = "mesh " + name
	}
	// Whoever set the label, in a member or not, and also while the feature is frozen, it is what enrols the pods.
	d.Network.Tunnel = in.Namespace.Labels[model.DataplaneLabel] == model.Ambient
	if current := in.Config.Mesh(m.current); current != nil {
		d.Network.Gateway = current.Namespace
	}

	warnOfKiali(d, in)

	switch {
	case in.Intent.Garbled(labels.FeatureMesh):
	case name == "":
		if in.Intent.MeshRevision != "" {
			d.Warn(model.InvalidLabel, "the label %s does nothing without %s; add that, or remove it",
				labels.MeshRevision, labels.Mesh)
		}
		m.leave()
	case m.mesh == nil:
		d.Fail(model.UnknownMesh, "the config has no mesh %q%s; correct the label %s, or add the mesh",
			name, spell.Hint(name, in.Config.MeshNames()), labels.Mesh)
		m.stay()
	case !m.mesh.Enabled:
		d.Summary, d.Walled = d.Summary+" (disabled)", true
		d.Warn(model.MeshDisabled, "mesh %s has no members while it is disabled; enable it in the config, or remove the "+
			"label %s", name, labels.Mesh)
		if len(m.memberships()) == 0 {
			// It may have got as far as asking OpenShift's SDN controller.
			m.leave()
		} else {
			m.stay()
		}
	case !m.join():
		m.stay()
	}
	m.warnOfFences()
	return d
}

// stay keeps what the namespace has, unless that is a place in a mesh that has been disabled.
func (m membership) stay() {
	for _, name := range m.memberships() {
		if mesh := m.in.Config.Mesh(name); mesh != nil && !mesh.Enabled {
			m.leave()
			return
		}
	}
	m.Frozen = true
}

// memberships names the mesh that the namespace is in or, if it never finished joining, those that it has objects of.
func (m membership) memberships() []string {
	if m.current != "" {
		return []string{m.current}
	}
	var names []string
	for _, owned := range m.in.Owned[labels.FeatureMesh] {
		names = append(names, owned.Object.GetLabels()[labels.Mesh])
	}
	return names
}

// leave asks for nothing but member-of, and for that only until the rest is gone.
func (m membership) leave() {
	if m.in.Intent.Holds(labels.FeatureMesh) {
		return
	}
	m.Network.Gateway, m.Network.Tunnel = "", m.staysAmbient()
	isolated := m.isolateNetwork()
	if m.current != "" && (!isolated || len(m.in.Owned[labels.FeatureMesh]) > 0) {
		m.Labels.Set = map[string]string{labels.MemberOf: m.current}
	}
}

// join asks for all that a member has, and reports whether it could. A namespace joins only when all of its
// objects can be created; a member keeps its place, whatever is wrong.
func (m membership) join() bool {
	if m.hostsControlPlane() {
		return false
	}
	mode, known := m.networkMode()
	if !known {
		return false
	}
	set := m.labels()
	agreed := !m.conflicts(set)
	attachable := m.mesh.NetworkAttachment == "" ||
		m.Needs(m.in, NetworkAttachment, "the networkAttachment of mesh "+m.name)
	if m.current != m.name && (!agreed || !attachable || !m.awaitControlPlane()) {
		return false
	}
	if mode != config.NetworkMultitenant {
		m.isolateNetwork()
	} else if !m.joinNetwork() && m.current != m.name {
		return false
	}

	m.ObjectLabels, m.Walled = map[string]string{labels.Mesh: m.name}, true
	// A member's labels follow at once, so that a copy that cannot be written keeps none of them wrong.
	m.Labels.Set, m.Labels.Last = set, m.current != m.name
	if !agreed {
		m.Labels.Set = m.in.Applied.LabelsOf(labels.FeatureMesh)
	}
	m.Network.Gateway, m.Network.Tunnel = m.mesh.Namespace, m.staysAmbient()
	m.connect(mode)
	m.copyTemplates()
	if m.mesh.NetworkAttachment != "" && attachable {
		// Istio's CNI plugin needs only that one of this name exists.
		attachment := NetworkAttachment.New()
		attachment.SetName(m.mesh.NetworkAttachment)
		m.Own(NetworkAttachment, attachment)
	}
	return true
}

// hostsControlPlane reports whether a mesh lives here. Such a namespace is never isolated as a member.
func (m membership) hostsControlPlane() bool {
	hosted := slices.Sorted(maps.Keys(m.in.Config.MeshesIn(m.in.Namespace.Name)))
	if len(hosted) > 0 {
		m.Fail(model.MeshConflict, "this is the control-plane namespace of mesh %s, and is never made a member; "+
			"remove the label %s", hosted[0], labels.Mesh)
	}
	return len(hosted) > 0
}
