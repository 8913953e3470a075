// Package mesh makes a namespace a member of a service mesh, and tells Kiali who the members are.
package mesh

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// membership is one namespace and the mesh that it asks for.
type membership struct {
	*model.Wish
	in   *model.Input
	name string
	mesh *config.Mesh
	// current is the mesh that hedgerow has made the namespace a member of, or "".
	current string
}

// Wish gives what the mesh label asks for.
func Wish(in *model.Input) *model.Wish {
	name := in.Intent.Mesh
	w := &model.Wish{
		Feature: labels.FeatureMesh, Badge: labels.MemberOf, LabelsLast: true, Unenforced: unenforced(in.Cluster),
	}
	m := membership{
		Wish: w, in: in, name: name, mesh: in.Config.Meshes[name], current: in.Applied.Labels[labels.MemberOf].Value,
	}
	if name != "" {
		w.Summary = "mesh " + name
	}
	// Whoever set the label, in a member or not, and also while the feature is held, it is what enrols the pods.
	w.Tunnel = in.Namespace.Labels[model.DataplaneLabel] == model.Ambient
	if current := in.Config.Meshes[m.current]; current != nil {
		w.ControlPlane = current.Namespace
	}

	warnOfKiali(w, in)

	switch {
	case in.Intent.Garbled(labels.FeatureMesh):
	case name == "":
		if in.Intent.MeshRevision != "" {
			w.Warn(model.InvalidLabel, "the label %s does nothing without %s; add that, or remove it",
				labels.MeshRevision, labels.Mesh)
		}
		m.leave()
	case m.mesh == nil:
		w.Fail(model.UnknownMesh, "the config has no mesh %q%s; correct the label %s, or add the mesh",
			name, spell.Hint(name, slices.Collect(maps.Keys(in.Config.Meshes))), labels.Mesh)
		m.stay()
	case !m.mesh.Enabled:
		w.Summary, w.Walled = w.Summary+" (disabled)", true
		w.Warn(model.MeshDisabled, "mesh %s has no members while it is disabled; enable it in the config, or remove the "+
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
	return w
}

// stay keeps what the namespace has, unless that is a place in a mesh that has been disabled.
func (m membership) stay() {
	for _, name := range m.memberships() {
		if mesh := m.in.Config.Meshes[name]; mesh != nil && !mesh.Enabled {
			m.leave()
			return
		}
	}
	m.Hold = true
}

// memberships names the mesh that the namespace is in or, if it never finished joining, those that it has objects of.
func (m membership) memberships() []string {
	if m.current != "" {
		return []string{m.current}
	}
	var names []string
	for _, owned := range m.in.Owned(labels.FeatureMesh) {
		names = append(names, owned.Object.GetLabels()[labels.Mesh])
	}
	return names
}

// leave wishes for nothing but member-of, and for that only until the rest is gone.
func (m membership) leave() {
	if m.in.Intent.Holds(labels.FeatureMesh) {
		return
	}
	m.ControlPlane, m.Tunnel = "", m.staysAmbient()
	isolated := m.isolateNetwork()
	if m.current != "" && (!isolated || len(m.in.Owned(labels.FeatureMesh)) > 0) {
		m.Labels = map[string]string{labels.MemberOf: m.current}
	}
}

// join wishes for all that a member has, and reports whether it could. A newcomer gets nothing until it can have
// everything; a member keeps its place, whatever is wrong.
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
		m.Needs(m.in, model.NetworkAttachment, "the networkAttachment of mesh "+m.name)
	if m.current != m.name && (!agreed || !attachable || !m.awaitControlPlane()) {
		return false
	}
	if mode != config.NetworkMultitenant {
		m.isolateNetwork()
	} else if !m.joinNetwork() && m.current != m.name {
		return false
	}

	m.Marks, m.Walled = map[string]string{labels.Mesh: m.name}, true
	// A member's labels follow at once, so that a copy that cannot be written keeps none of them wrong.
	m.Labels, m.LabelsLast = set, m.current != m.name
	if !agreed {
		m.Labels = m.in.Applied.LabelsOf(labels.FeatureMesh)
	}
	m.ControlPlane, m.Tunnel = m.mesh.Namespace, m.staysAmbient()
	m.connect(mode)
	m.copyTemplates()
	if m.mesh.NetworkAttachment != "" && attachable {
		// Istio's CNI plugin needs only that one of this name exists.
		attachment := model.NetworkAttachment.New().(*unstructured.Unstructured)
		attachment.SetName(m.mesh.NetworkAttachment)
		m.Own(model.NetworkAttachment, attachment)
	}
	return true
}

// hostsControlPlane reports whether a mesh lives here. Such a namespace is never isolated as a member.
func (m membership) hostsControlPlane() bool {
	for _, name := range slices.Sorted(maps.Keys(m.in.Config.Meshes)) {
		if m.in.Config.Meshes[name].Namespace == m.in.Namespace.Name {
			m.Fail(model.MeshConflict, "this is the control-plane namespace of mesh %s, and is never made a member; "+
				"remove the label %s", name, labels.Mesh)
			return true
		}
	}
	return false
}
