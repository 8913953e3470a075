// Package tenant gives a tenant's namespace its walls, its limits and its people.
package tenant

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"hedgerow.dev/hedgerow/controller/internal/budget"
	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/feature"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/resource"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// tenancy is one namespace of one tenant.
type tenancy struct {
	*feature.Desired
	in    *feature.Input
	name  string
	entry *config.Tenant // empty for a tenant that is not in the config
}

// Feature implements feature.Feature and feature.Watcher.
type Feature struct{}

// Info implements feature.Feature.
func (Feature) Info() feature.Info {
	return feature.Info{
		Name: labels.FeatureTenant, Label: labels.Tenant, ReservedLabel: labels.TenantID, Walls: walls,
		ReadsLabels: []string{model.InjectionLabel, model.RevisionLabel, model.DataplaneLabel},
	}
}

// Desired gives what the tenant label asks for.
func (Feature) Desired(in *feature.Input) *feature.Desired {
	d := &feature.Desired{}
	claim(d, in)
	d.Network.Apart = (d.Frozen || in.Intent.Holds(labels.FeatureTenant)) && standApart(in.Owned[labels.FeatureTenant])
	if in.Intent.Tenant == "" {
		if in.Intent.Profile != "" && d.Labels.Permanent == nil {
			d.Warn(model.InvalidLabel, "the label %s does nothing without %s; add that, or remove it",
				labels.Profile, labels.Tenant)
		}
		return d
	}
	t := tenancy{Desired: d, in: in, name: in.Intent.Tenant, entry: in.Config.Tenant(in.Intent.Tenant)}
	if t.entry == nil {
		t.entry = &config.Tenant{}
	}
	d.Summary = budget.Summary(t.name)
	d.ObjectLabels = map[string]string{labels.Tenant: t.name}
	if t.entry.ID != "" {
		d.ObjectLabels[labels.TenantID] = t.entry.ID
	}

	// No mistake in a label keeps the id of a former tenant.
	d.Labels.Revoke = in.Applied.Labels[labels.TenantID].Value != t.entry.ID

	profile := in.Config.Profile(t.name, in.Intent.Profile)
	known := profile.Settings != nil
	if !known {
		d.Fail(model.UnknownProfile, "the config has no profile %q%s; correct the label %s, or add the profile",
			in.Intent.Profile, spell.Hint(in.Intent.Profile, in.Config.ProfileNames()), labels.Profile)
	}
	if !known || feature.ProfileGarbled(in.Intent) {
		t.freezeProfile()
		return d
	}
	d.Summary += fmt.Sprintf(" (profile %s)", profile.Name)
	d.Walled = true
	if profile.Name != config.AdoptProfile {
		t.apply(profile.Settings)
	}
	if in.Intent.Holds(labels.FeatureTenant) {
		t.evictFormerTenant()
	}
	return d
}

// apply asks for all that a profile gives.
func (t tenancy) apply(profile *config.Settings) {
	t.isolate(profile.Network)
	t.label(profile.NamespaceLabels)
	t.Annotations = map[string]string{}
	for key, value := range profile.NamespaceAnnotations {
		t.Annotations[key] = config.Fill(value, t.name, t.in.Namespace.Name)
	}
	if len(profile.Limits)+len(profile.Requests) > 0 {
		t.Own(resource.LimitRange, &corev1.LimitRange{
			ObjectMeta: metav1.ObjectMeta{Name: resource.Name(labels.FeatureTenant)},
			Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{
				{Type: corev1.LimitTypeContainer, Default: profile.Limits, DefaultRequest: profile.Requests},
			}},
		})
	}
	switch t.limit(profile.Quota) {
	case budget.Waiting:
		return
	case budget.Served:
		t.copy(profile.Copies)
	default:
		t.keepCopies()
	}
	t.grantAccess()
	for _, access := range profile.Access {
		t.Own(resource.RoleBinding, t.binding(fromProfile, access.Filled(t.name, t.in.Namespace.Name)))
	}
}

// keepCopies retains those that were made for this tenant.
func (t tenancy) keepCopies() {
	for _, owned := range t.in.Owned[labels.FeatureTenant] {
		if owned.Kind.Phase() == resource.PhaseCopy && resource.Label(owned.Object, labels.Tenant) == t.name {
			t.Keep(owned.Kind, owned.Object)
		}
	}
}

// claim labels a namespace that a tenant lists, unless it is another's.
func claim(d *feature.Desired, in *feature.Input) {
	lister := in.Config.Lister(in.Namespace.Name)
	owner, labelled := in.Namespace.Labels[labels.Tenant]
	switch {
	case lister == "":
	case !labelled:
		d.Summary, d.Frozen = "tenant "+lister, true
		d.Labels.Permanent = map[string]string{labels.Tenant: lister}
	case owner != lister:
		d.Warn(model.TenantConflict, "tenant %s lists this namespace, which is labelled for tenant %q and stays so; "+
			"change the label %s, or the config", lister, owner, labels.Tenant)
	}
}

// freezeProfile keeps what came from a profile, while peers and access follow the tenant label. A namespace that has
// nothing yet gets nothing.
func (t tenancy) freezeProfile() {
	owned := t.in.Owned[labels.FeatureTenant]
	t.Frozen = len(owned) == 0 || t.in.Intent.Holds(labels.FeatureTenant)
	if len(owned) == 0 {
		return
	}
	t.freezeWalls(owned)
	var caps corev1.ResourceList
	for _, o := range owned {
		switch obj := o.Object.(type) {
		case *corev1.LimitRange:
			t.Own(o.Kind, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: obj.Name}, Spec: obj.Spec})
		case *corev1.ResourceQuota:
			if obj.Name == budget.QuotaName {
				caps = obj.Spec.Hard
			}
		case *rbacv1.RoleBinding:
			if obj.Name == t.bindingName(fromProfile, obj.RoleRef.Name) && obj.Labels[labels.Tenant] == t.name {
				t.Keep(o.Kind, obj)
			}
		}
	}
	t.keepCopies()
	frozen := t.in.Applied.LabelsOf(labels.FeatureTenant)
	delete(frozen, labels.TenantID)
	t.label(frozen)
	t.Annotations = t.in.Applied.AnnotationsOf(labels.FeatureTenant)
	if t.limit(caps) != budget.Waiting && t.secured(owned) {
		t.grantAccess()
	}
	if t.Frozen {
		t.evictFormerTenant()
	}
}

// secured reports whether what is frozen is a whole profile, and not the part of one that could be written.
func (t tenancy) secured(owned []resource.Item) bool {
	return slices.ContainsFunc(owned, func(o resource.Item) bool { return o.Kind == resource.RoleBinding }) ||
		t.Has(resource.NetworkPolicy, IngressWall) && t.in.WasFenced(labels.FeatureTenant)
}

func (t tenancy) label(namespaceLabels map[string]string) {
	if t.Labels.Set = k8slabels.Merge(nil, namespaceLabels); t.entry.ID != "" {
		t.Labels.Set[labels.TenantID] = t.entry.ID
	}
}

func (t tenancy) grantAccess() {
	for _, access := range t.entry.Access {
		t.Own(resource.RoleBinding, t.binding(fromTenant, access))
	}
}

// Where a binding comes from is part of its name. They are apart, since an unknown profile freezes only its own.
const (
	fromTenant  = "access"
	fromProfile = "profile"
)

func (t tenancy) bindingName(origin, role string) string {
	return resource.Name(labels.FeatureTenant, origin, t.name, role)
}

func (t tenancy) binding(origin string, access config.Access) *rbacv1.RoleBinding {
	binding := &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: t.bindingName(origin, access.ClusterRole)},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: access.ClusterRole},
	}
	for _, group := range access.Groups {
		binding.Subjects = append(binding.Subjects,
			rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: group})
	}
	for _, user := range access.Users {
		binding.Subjects = append(binding.Subjects,
			rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user})
	}
	for _, account := range access.ServiceAccounts {
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{
			Kind: rbacv1.ServiceAccountKind, Name: account.Name, Namespace: cmp.Or(account.Namespace, t.in.Namespace.Name),
		})
	}
	return binding
}

// evictFormerTenant empties what an earlier tenant was given. A mistaken label stops all removals, but must not leave
// that tenant's people in a namespace that is now another's.
func (t tenancy) evictFormerTenant() {
	for _, owned := range t.Omitted(t.in.Owned[labels.FeatureTenant]) {
		name := owned.Object.GetName()
		if owned.Object.GetLabels()[labels.Tenant] == t.name {
			continue
		}
		switch obj := owned.Object.(type) {
		case *rbacv1.RoleBinding:
			t.Own(owned.Kind, &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: obj.RoleRef})
		case *networkingv1.NetworkPolicy:
			policy := t.retarget(obj)
			if FromEntry(name) {
				policy.Ingress, policy.Egress = nil, nil
			}
			t.Policies = append(t.Policies, policy)
		default:
			// A copy cannot be emptied, so the new tenant's people wait until it may be removed.
			t.WithholdAccess = t.WithholdAccess || owned.Kind.Phase() == resource.PhaseCopy
		}
	}
}
