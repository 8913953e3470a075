package mesh

import (
	"cmp"
	"maps"
	"slices"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/labels"
)

// maistraLabel names the control plane of the Maistra mesh that a Namespace is in.
const maistraLabel = "maistra.io/member-of"

// labels gives those that a member carries.
func (m membership) labels() map[string]string {
	set := map[string]string{labels.MemberOf: m.name}
	maps.Copy(set, m.mesh.NamespaceLabels)
	switch {
	case m.mesh.Mode == config.ModeNone:
	case m.mesh.Mode == config.ModeAmbient:
		// Beside ambient mode a revision label would turn injection on, and a sidecar wins.
		set[model.DataplaneLabel] = model.Ambient
	case m.revision() != "":
		set[model.RevisionLabel] = m.revision()
	default:
		set[model.InjectionLabel] = "enabled"
	}
	return set
}

// revision gives the Istio revision, or revision tag, that the namespace is to use, or "".
func (m membership) revision() string { return cmp.Or(m.in.Intent.MeshRevision, m.mesh.Revision) }

// conflicts reports each label of someone else's that names another mesh, or would override one in set.
func (m membership) conflicts(set map[string]string) bool {
	before := len(m.Problems)
	for _, key := range []string{model.InjectionLabel, model.RevisionLabel, model.DataplaneLabel, maistraLabel} {
		value, present := m.in.Namespace.Labels[key]
		if _, applied := m.in.Applied.Labels[key]; present && !applied && m.overrides(key, value, set) {
			m.Fail(model.MeshConflict, "the label %s=%s is someone else's, and disagrees with mesh %s; "+
				"remove it, or the label %s", key, value, m.name, labels.Mesh)
		}
	}
	if m.in.Intent.Tenant == "" {
		return len(m.Problems) > before
	}
	if profile := m.in.Config.Profile(m.in.Intent.Tenant, m.in.Intent.Profile); profile.Settings != nil {
		for _, key := range slices.Sorted(maps.Keys(set)) {
			if value, shared := profile.NamespaceLabels[key]; shared && value != set[key] {
				m.Fail(model.MeshConflict, "the tenant wants the label %s=%s and mesh %s wants %s=%s; "+
					"change namespaceLabels of either in the config", key, value, m.name, key, set[key])
			}
		}
	}
	return len(m.Problems) > before
}

// overrides reports whether someone else's label overrides one of those in set.
func (m membership) overrides(key, value string, set map[string]string) bool {
	if want, wanted := set[key]; wanted {
		return value != want
	}
	switch {
	case key == maistraLabel:
		return value != m.mesh.Namespace
	case m.mesh.Mode == config.ModeNone:
		return false
	case m.mesh.Mode == config.ModeAmbient:
		// A sidecar wins over ambient mode.
		return key == model.InjectionLabel && value == "enabled" ||
			key == model.RevisionLabel && m.in.Namespace.Labels[model.InjectionLabel] != "disabled"
	case key == model.RevisionLabel:
		// istio-injection would silence it, and so take the namespace from the revision that someone chose.
		return value != "default"
	default:
		// Any value of istio-injection silences a revision label.
		return key == model.InjectionLabel
	}
}

// staysAmbient reports whether the pods will be enrolled once the desired labels are set. Going by the present label
// would open the tunnel on the way out of ambient mode.
func (m membership) staysAmbient() bool {
	_, applied := m.in.Applied.Labels[model.DataplaneLabel]
	kept := !applied || m.in.Intent.Holds(labels.FeatureMesh)
	return m.Labels.Set[model.DataplaneLabel] == model.Ambient ||
		kept && m.in.Namespace.Labels[model.DataplaneLabel] == model.Ambient
}
