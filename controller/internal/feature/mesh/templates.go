package mesh

import (
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/plan/netpol"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/labels"
)

const (
	// internalAnnotation, with any value, keeps an object in the control-plane namespace.
	internalAnnotation = "maistra.io/internal"
	copyPrefix         = resource.NamePrefix + "mesh-copy-"
)

// copyTemplates asks for a copy of each template in the control-plane namespace.
func (m membership) copyTemplates() {
	for _, kind := range []resource.Kind{resource.NetworkPolicy, resource.RoleBinding} {
		query := model.Query{Kind: kind, Scope: m.mesh.Namespace, Selector: m.mesh.Templates}
		for _, source := range m.in.Cluster.List(query) {
			if _, internal := source.GetAnnotations()[internalAnnotation]; internal || resource.Labelled(source) {
				continue
			}
			if kind.Oversized(source) {
				m.warnOfSize(resource.RefTo(kind, source))
				continue
			}
			switch source := source.(type) {
			case *networkingv1.NetworkPolicy:
				m.copyPolicy(source)
			case *rbacv1.RoleBinding:
				m.copyBinding(source)
			}
		}
	}
	m.keepOrphans()
}

func (m membership) copyPolicy(source *networkingv1.NetworkPolicy) {
	if model.Governs(source, model.Egress) {
		m.WarnSource(resource.NetworkPolicy, source, model.TemplateSkipped, "its egress half is not copied to the "+
			"members of mesh %s, because only a tenant's profile restricts egress; put those rules there", m.name)
	}
	if model.Governs(source, model.Ingress) {
		meta := m.copyMetadata(source)
		m.Policies = append(m.Policies, netpol.Policy{
			Name: meta.Name, Labels: meta.Labels, Annotations: meta.Annotations,
			Direction: model.Ingress, Pods: source.Spec.PodSelector, Ingress: source.Spec.Ingress,
		})
	}
}

func (m membership) copyBinding(source *rbacv1.RoleBinding) {
	if source.RoleRef.Kind != "ClusterRole" {
		m.WarnSource(resource.RoleBinding, source, model.TemplateSkipped, "it is not copied to the members of mesh %s, "+
			"since each member could define Role %q as it likes; bind a ClusterRole instead", m.name, source.RoleRef.Name)
		return
	}
	subjects := slices.Clone(source.Subjects)
	for i, subject := range subjects {
		// Left empty, it would mean the member's own account of that name.
		if subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace == "" {
			subjects[i].Namespace = source.Namespace
		}
	}
	m.Own(resource.RoleBinding,
		&rbacv1.RoleBinding{ObjectMeta: m.copyMetadata(source), RoleRef: source.RoleRef, Subjects: subjects})
}

func (m membership) copyMetadata(source resource.Object) metav1.ObjectMeta {
	return feature.CopyMeta(source, resource.Name(labels.FeatureMesh, "copy", source.GetName()), func(key string) bool {
		_, selects := m.mesh.Templates.MatchLabels[key]
		return !selects && feature.Portable(key) && !config.Matches(m.mesh.OmitKeys, key)
	})
}

func (m membership) warnOfSize(source resource.Ref) {
	m.Warn(model.CopiesHeld, "%s in namespace %s is too large to be read (the limits are %s), so it is not copied, and "+
		"a copy that is here stays as it is; make it smaller, or delete it", source, source.Namespace, resource.Limits)
}

// retains reports whether a copy that is not desired must stay, and says why. Sources come and go while the control
// plane is down or being upgraded.
func (m membership) retains(copied, origin resource.Ref) bool {
	// Its stub may lack the labels that make it a template.
	if source := m.in.Cluster.Get(origin); source != nil && origin.Kind.Oversized(source) {
		m.warnOfSize(origin)
		return true
	}
	trouble := m.unsteady()
	if trouble != "" {
		m.Warn(model.CopiesHeld, "%s has no template any more, but is kept because %s", copied, trouble)
	}
	return trouble != ""
}

// keepOrphans asks for the copies that are retained.
func (m membership) keepOrphans() {
	for _, owned := range m.in.Owned[labels.FeatureMesh] {
		name := owned.Object.GetName()
		origin, isCopy := owned.Kind.SourceOf(owned.Object)
		if !isCopy || !strings.HasPrefix(name, copyPrefix) || origin.Namespace != m.mesh.Namespace ||
			m.Has(owned.Kind, name) || !m.retains(owned.Ref(), origin) {
			continue
		}
		switch obj := owned.Object.(type) {
		case *networkingv1.NetworkPolicy:
			m.Policies = append(m.Policies, netpol.Restore(obj, nil))
		case *rbacv1.RoleBinding:
			m.Own(owned.Kind, &rbacv1.RoleBinding{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: obj.Labels, Annotations: maps.Clone(obj.Annotations)},
				RoleRef:    obj.RoleRef, Subjects: obj.Subjects,
			})
		}
	}
}
