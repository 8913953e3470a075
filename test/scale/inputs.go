package main

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"hedgerow.dev/hedgerow/labels"
)

// How many of each thing the hostile tenant has. The flag -size scales these.
const (
	hugePolicies   = 24
	hugeBindings   = 120
	denseSpaces    = 16
	userSpaces     = 240
	notebooks      = 1000
	selectiveRules = 1000
)

// How large each thing is, at any -size.
const (
	emptyRules    = 300_000
	subjects      = 50_000
	densePolicies = 100 // in each namespace, with as many hosts and ports each
	podSettings   = 50
	aliases       = 10_000
)

// The hostile tenant, and the namespaces that it has one of. That of the bindings never opts in.
const (
	hostile       = "hostile"
	policySpace   = "huge-policies"
	bindingSpace  = "huge-bindings"
	teamSpaceName = "settings"
	notebookSpace = "notebooks"
	ruleSpace     = "rules"
)

func denseSpace(i int) string { return fmt.Sprint("dense-", i) }

// hostileConfig binds so many groups in the hostile tenant. The profile selective has a policy for each of its rules.
func (t *trial) hostileConfig(groups int) string {
	var names, rules strings.Builder
	for i := range groups {
		fmt.Fprintf(&names, "group-%d, ", i)
	}
	for i := range t.scaled(selectiveRules) {
		fmt.Fprintf(&rules, "{namespace: ingress, to: app=web-%d}, ", i)
	}
	return fmt.Sprintf(`version: 1
notebooks: {preset: odh}
profiles: {selective: {network: {ingress: [%s]}}}
tenants: {%s: {access: [{clusterRole: admin, groups: [%s]}]}}
`, &rules, hostile, &names)
}

// addToTenant creates a namespace of the hostile tenant, with further labels.
func (t *trial) addToTenant(ctx context.Context, name string, further map[string]string) error {
	set := map[string]string{labels.Tenant: hostile}
	maps.Copy(set, further)
	return t.create(ctx, name, set)
}

func (t *trial) addTeam(ctx context.Context) error {
	space := func(kind string) map[string]string {
		return map[string]string{labels.Team: hostile, labels.Space: kind, "app.kubernetes.io/part-of": "kubeflow-profile"}
	}
	if err := t.addToTenant(ctx, teamSpaceName, space(labels.SpaceTeam)); err != nil {
		return err
	}
	return each(ctx, t.scaled(userSpaces), func(ctx context.Context, i int) error {
		return t.addToTenant(ctx, fmt.Sprint("user-", i), space(labels.SpaceUser))
	})
}

// writer is a typed client.
type writer[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// put creates an object's edition 0, and replaces it with any later one.
func put[T metav1.Object](ctx context.Context, client writer[T], obj T, edition int) (err error) {
	if edition == 0 {
		_, err = client.Create(ctx, obj, metav1.CreateOptions{})
		return err
	}
	// This turns off the tracking of fields, which is most of what a large write costs the API server.
	obj.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
	_, err = client.Update(ctx, obj, metav1.UpdateOptions{})
	return err
}

// putHugePolicy writes a policy of empty rules, of which edition 0 has none.
func (t *trial) putHugePolicy(ctx context.Context, i, edition int) error {
	policy := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("huge-", i)}}
	if edition > 0 {
		policy.Spec.Ingress = make([]networkingv1.NetworkPolicyIngressRule, emptyRules+edition-1)
	}
	return put(ctx, t.admin.NetworkingV1().NetworkPolicies(policySpace), policy, edition)
}

// putHugeBinding writes a binding with names so short that etcd takes it. Edition 0 has no subjects.
func (t *trial) putHugeBinding(ctx context.Context, i, edition int) error {
	binding := &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("huge-", i)},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
	}
	for n := range min(edition, 1) * subjects {
		name := strconv.FormatInt(int64(n+edition), 36)
		binding.Subjects = append(binding.Subjects, rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Name: name})
	}
	return put(ctx, t.admin.RbacV1().RoleBindings(bindingSpace), binding, edition)
}

// putDensePolicy writes a policy that admits many hosts on many ports. No two are adjacent, so none merge.
func (t *trial) putDensePolicy(ctx context.Context, namespace string, i, edition int) error {
	var rule networkingv1.NetworkPolicyIngressRule
	for n := range densePolicies {
		host := &networkingv1.IPBlock{CIDR: fmt.Sprintf("10.%d.%d.%d/32", edition, i, 2*n)}
		rule.From = append(rule.From, networkingv1.NetworkPolicyPeer{IPBlock: host})
		rule.Ports = append(rule.Ports, networkingv1.NetworkPolicyPort{Port: new(intstr.FromInt(1000 + 2*n))})
	}
	return put(ctx, t.admin.NetworkingV1().NetworkPolicies(namespace), &networkingv1.NetworkPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("dense-", i)},
		Spec:       networkingv1.NetworkPolicySpec{Ingress: []networkingv1.NetworkPolicyIngressRule{rule}},
	}, edition)
}

func (t *trial) putSetting(ctx context.Context, name, spec string, edition int) error {
	return put(ctx, t.admin.CoreV1().ConfigMaps(teamSpaceName), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{labels.PodSetting: "true"}},
		Data:       map[string]string{"spec": spec},
	}, edition)
}

// putPodSetting writes a pod setting of 1 KB.
func (t *trial) putPodSetting(ctx context.Context, i, edition int) error {
	var spec strings.Builder
	spec.WriteString("env:\n")
	for n := 0; spec.Len() < 1000; n++ {
		fmt.Fprintf(&spec, "  - {name: SETTING_%d_%d, value: 'https://${team}.example.com/${namespace}/%d'}\n", i, n, edition)
	}
	return t.putSetting(ctx, fmt.Sprint("setting-", i), spec.String(), edition)
}

func (t *trial) addPodSettings(ctx context.Context) error {
	return each(ctx, podSettings, func(ctx context.Context, i int) error { return t.putPodSetting(ctx, i, 0) })
}

// putAliases writes a pod setting whose aliases expand to 500 MB.
func (t *trial) putAliases(ctx context.Context, edition int) error {
	spec := fmt.Sprintf("args: [&a %s%s]", strings.Repeat("x", 50_000+edition), strings.Repeat(", *a", aliases))
	return t.putSetting(ctx, "aliases", spec, edition)
}

func (t *trial) addNotebook(ctx context.Context, namespace string, i int) error {
	resource := schema.GroupVersionResource{Group: "kubeflow.org", Version: "v1", Resource: "notebooks"}
	notebook := &unstructured.Unstructured{}
	notebook.SetGroupVersionKind(resource.GroupVersion().WithKind("Notebook"))
	notebook.SetName(fmt.Sprint("notebook-", i))
	_, err := t.Dynamic.Resource(resource).Namespace(namespace).Create(ctx, notebook, metav1.CreateOptions{})
	return err
}

func (t *trial) addNotebooks(ctx context.Context, namespace string, count int) error {
	return each(ctx, count, func(ctx context.Context, i int) error { return t.addNotebook(ctx, namespace, i) })
}
