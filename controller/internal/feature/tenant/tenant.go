// Package tenant gives a tenant's namespace its walls, its limits and its people.
package tenant

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/config"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/controller/internal/spell"
	"hedgerow.dev/hedgerow/labels"
)

// tenancy is one namespace of one tenant.
type tenancy struct {
	*model.Wish
	in    *model.Input
	name  string
	entry *config.Tenant // empty for a tenant that is not in the config
}

// Wish gives what the tenant label asks for.
func Wish(in *model.Input) *model.Wish {
	w := &model.Wish{Feature: labels.FeatureTenant, Badge: labels.TenantID}
	claim(w, in)
	if in.Intent.Tenant == "" {
		if in.Intent.Profile != "" && w.Permanent == nil {
			w.Warn(model.InvalidLabel, "the label %s does nothing without %s; add that, or remove it",
				labels.Profile, labels.Tenant)
		}
		return w
	}
	t := tenancy{Wish: w, in: in, name: in.Intent.Tenant, entry: in.Config.Tenants[in.Intent.Tenant]}
	if t.entry == nil {
		t.entry = &config.Tenant{}
	}
	w.Summary = "tenant " + t.name
	w.Marks = map[string]string{labels.Tenant: t.name}
	if t.entry.ID != "" {
		w.Marks[labels.TenantID] = t.entry.ID
	}

	settings, profile, known := in.Config.Settings(t.name, in.Intent.Profile)
	if !known {
		w.Fail(model.UnknownProfile, "the config has no profile %q%s; correct the label %s, or add the profile",
			in.Intent.Profile, spell.Hint(in.Intent.Profile, slices.Collect(maps.Keys(in.Config.Profiles))), labels.Profile)
	}
	if !known || profileGarbled(in.Intent) {
		t.holdProfile()
		return w
	}
	w.Summary += fmt.Sprintf(" (profile %s)", profile)
	w.Walled = true
	if profile != config.AdoptProfile {
		t.isolate(settings.Network)
		t.limit(settings)
		t.label(settings.NamespaceLabels)
		t.admitPeople()
	}
	if in.Intent.Holds(labels.FeatureTenant) {
		t.evictFormerTenant()
	}
	return w
}

// claim labels a namespace that a tenant lists, unless it is another's.
func claim(w *model.Wish, in *model.Input) {
	lister := in.Lister(in.Namespace.Name)
	owner, labelled := in.Namespace.Labels[labels.Tenant]
	switch {
	case lister == "":
	case !labelled:
		w.Summary, w.Hold = "tenant "+lister, true
		w.Permanent = map[string]string{labels.Tenant: lister}
	case owner != lister:
		w.Warn(model.TenantConflict, "tenant %s lists this namespace, which is labelled for tenant %q and stays so; "+
			"change the label %s, or the config", lister, owner, labels.Tenant)
	}
}

// profileGarbled reports whether someone tried to name a profile and failed. Falling back on the default one would
// put walls round a namespace that was only to be adopted.
func profileGarbled(intent labels.Intent) bool {
	return slices.ContainsFunc(intent.Mistakes, func(m labels.Mistake) bool {
		if m.Annotation || !m.UnknownKey {
			return !m.Annotation && m.Key == labels.Profile
		}
		nearest, _ := spell.Nearest(m.Key, m.Valid)
		return nearest == labels.Profile
	})
}

// holdProfile keeps what came from a profile, while peers and access follow the tenant label. A namespace that has
// nothing yet gets nothing.
func (t tenancy) holdProfile() {
	owned := t.in.Owned(labels.FeatureTenant)
	t.Hold = len(owned) == 0 || t.in.Intent.Holds(labels.FeatureTenant)
	if len(owned) == 0 {
		return
	}
	t.holdWalls(owned)
	for _, o := range owned {
		switch obj := o.Object.(type) {
		case *corev1.LimitRange:
			t.Own(o.Kind, &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: obj.Name}, Spec: obj.Spec})
		case *corev1.ResourceQuota:
			t.Own(o.Kind, &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: obj.Name}, Spec: obj.Spec})
		}
	}
	held := t.in.Applied.LabelsOf(labels.FeatureTenant)
	delete(held, labels.TenantID)
	if t.label(held); t.secured(owned) {
		t.admitPeople()
	}
	if t.Hold {
		t.evictFormerTenant()
	}
}

// secured reports whether what is held is a whole profile, and not the part of one that could be written.
func (t tenancy) secured(owned []model.Owned) bool {
	fenced, _ := model.Condition(t.in.Namespace, labels.ConditionFenced)
	return slices.ContainsFunc(owned, func(o model.Owned) bool { return o.Kind == model.RoleBinding }) ||
		t.Names(model.NetworkPolicy, model.TenantIngress) && strings.Contains(fenced.Message, string(labels.FeatureTenant))
}

func (t tenancy) limit(settings *config.Settings) {
	meta := metav1.ObjectMeta{Name: model.Name(labels.FeatureTenant)}
	if len(settings.Limits)+len(settings.Requests) > 0 {
		t.Own(model.LimitRange, &corev1.LimitRange{ObjectMeta: meta, Spec: corev1.LimitRangeSpec{
			Limits: []corev1.LimitRangeItem{
				{Type: corev1.LimitTypeContainer, Default: settings.Limits, DefaultRequest: settings.Requests},
			},
		}})
	}
	if len(settings.Quota) > 0 {
		t.Own(model.ResourceQuota, &corev1.ResourceQuota{
			ObjectMeta: meta, Spec: corev1.ResourceQuotaSpec{Hard: settings.Quota},
		})
	}
}

func (t tenancy) label(namespaceLabels map[string]string) {
	t.Labels = map[string]string{}
	maps.Copy(t.Labels, namespaceLabels)
	if t.entry.ID != "" {
		t.Labels[labels.TenantID] = t.entry.ID
	}
}

func (t tenancy) admitPeople() {
	for _, access := range t.entry.Access {
		t.Own(model.RoleBinding, t.binding(access))
	}
}

func (t tenancy) binding(access config.Access) *rbacv1.RoleBinding {
	binding := &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: model.Name(labels.FeatureTenant, "access", t.name, access.ClusterRole)},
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

// evictFormerTenant empties what an earlier tenant was given. A mistaken label holds all removals, but must not leave
// that tenant's people in a namespace that is now another's.
func (t tenancy) evictFormerTenant() {
	for _, owned := range t.Unnamed(t.in.Owned(labels.FeatureTenant)) {
		name := owned.Object.GetName()
		if owned.Object.GetLabels()[labels.Tenant] == t.name {
			continue
		}
		switch obj := owned.Object.(type) {
		case *rbacv1.RoleBinding:
			t.Own(owned.Kind, &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: obj.RoleRef})
		case *networkingv1.NetworkPolicy:
			policy := t.repeered(obj)
			if fromEntry(name) {
				policy.Ingress, policy.Egress = nil, nil
			}
			t.Policies = append(t.Policies, policy)
		}
	}
}
