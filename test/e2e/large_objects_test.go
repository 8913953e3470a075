package e2e

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// createEmptyRules creates a policy that admits everyone. Each rule takes 2 bytes on the wire, and 48 in memory.
func createEmptyRules(t *testing.T, namespace, name string, rules int) {
	t.Helper()
	_, err := cluster.Client.NetworkingV1().NetworkPolicies(namespace).Create(harness.Context(t),
		&networkingv1.NetworkPolicy{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       networkingv1.NetworkPolicySpec{Ingress: make([]networkingv1.NetworkPolicyIngressRule, rules)},
		}, metav1.CreateOptions{})
	harness.Must(t, err)
}

func TestLargePoliciesThatTakeHedgerowsNamesAreReplacedOrRemoved(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t)
	createEmptyRules(t, ns, "hedgerow-tenant-ingress", 25000)
	createEmptyRules(t, ns, "hedgerow-mine", 25000)
	mergeIntoPolicy(t, ns, "hedgerow-mine", `{"metadata": {"finalizers": ["example.com/keep"]}}`)
	label(t, ns, tenantIs+unique("acme"))
	cluster.Eventually(t, func() error { return absent(getPolicy(t, ns, "hedgerow-mine")) })
	waitReady(t, ns)
	wantReachNow(t, denied(podIn("default"), podIn(ns)), allowed(podIn(ns), podIn(ns)))
}

func TestTemplatesOfACrowdedNamespaceAreFrozenUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	mesh, controlPlane := newMesh(t, "")
	createBindingTemplate(t, controlPlane, "viewers", mesh, viewersTemplate)
	ns := newNamespace(t, meshIs+mesh)
	waitCopies(t, ns, "rolebindings/viewers")
	before := owned(t, ns)
	for i := range 5 {
		_, err := cluster.Client.RbacV1().RoleBindings(controlPlane).Create(harness.Context(t), &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("large-", i)},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "view"},
			Subjects:   []rbacv1.Subject{{Kind: "User", Name: fmt.Sprintf("%0900000d", i)}},
		}, metav1.CreateOptions{})
		harness.Must(t, err)
	}
	createBindingTemplate(t, controlPlane, "later", mesh, viewersTemplate)
	waitWarning(t, ns, "CopiesHeld", "RoleBinding viewers", "RoleBinding later", "too large")
	harness.Must(t, same(before, owned(t, ns)))

	deleteBinding(t, controlPlane, "large-0")
	waitCopies(t, ns, "rolebindings/later", "rolebindings/viewers")
	waitNoCondition(t, ns, warningCondition)
}

// Taking a finalizer off is an update, which needs the spec that the cache has only a digest of.
func TestCopyOfASettingGoesAlthoughItHasAFinalizer(t *testing.T) {
	t.Parallel()
	needCRD(t, podDefaults())
	team := "hedgerow.dev/team=" + unique("ml")
	home, user := newNamespace(t, team, "hedgerow.dev/space=team"), newNamespace(t, team, "hedgerow.dev/space=user")
	settings := cluster.Client.CoreV1().ConfigMaps(home)
	_, err := settings.Create(harness.Context(t), decode[corev1.ConfigMap](t,
		`{metadata: {name: gpu, labels: {hedgerow.dev/pod-setting: "true"}}, data: {desc: first}}`), metav1.CreateOptions{})
	harness.Must(t, err)
	cluster.Eventually(t, func() error { return same(1, len(owned(t, user, "team"))) })
	podDefaults().patch(t, user, "gpu", `{"metadata": {"finalizers": ["example.com/keep"]}}`)
	harness.Must(t, settings.Delete(harness.Context(t), "gpu", metav1.DeleteOptions{}))
	waitNothingOwned(t, user, "team")
}

func TestEndpointSliceThatSomeoneAddsForTheAPIServerIsIgnored(t *testing.T) {
	serial(t)
	const added = "172.18.0.66"
	slices := cluster.Client.DiscoveryV1().EndpointSlices("default")
	_, err := slices.Create(harness.Context(t), decode[discoveryv1.EndpointSlice](t, `
metadata: {name: added, labels: {kubernetes.io/service-name: kubernetes}}
addressType: IPv4
endpoints: [{addresses: [%s]}]
ports: [{name: https, port: 6443}]`, added), metav1.CreateOptions{})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, slices.Delete(harness.Context(t), "added", metav1.DeleteOptions{})) })
	settle(t)
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	wantReachNow(t, denied(podIn(ns), hostAt(added)))
}
