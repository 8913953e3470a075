package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hedgerow.dev/hedgerow/test/harness"
)

const tierGroup = "policy.networking.k8s.io"

var (
	clusterPolicies = crd{
		group: tierGroup, version: "v1alpha2", kind: "ClusterNetworkPolicy", plural: "clusternetworkpolicies",
	}
	adminPolicies = crd{
		group: tierGroup, version: "v1alpha1", kind: "AdminNetworkPolicy", plural: "adminnetworkpolicies",
	}
	baselinePolicies = crd{
		group: tierGroup, version: "v1alpha1", kind: "BaselineAdminNetworkPolicy", plural: "baselineadminnetworkpolicies",
	}
)

// waitPolicies waits until a kind has so many objects, and returns them.
func waitPolicies(t *testing.T, kind crd, want int) (found []unstructured.Unstructured) {
	t.Helper()
	cluster.Eventually(t, func() error {
		list, err := kind.in("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		found = list.Items
		return same(want, len(found))
	})
	return found
}

func onAdminPolicies(verb string) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{Verb: verb, Group: tierGroup, Resource: adminPolicies.plural}
}

func grantBackstop(t *testing.T) {
	t.Helper()
	component := filepath.Join(cluster.Root, "manifests/components/backstop")
	cluster.MustKubectl(t, "apply", "-k", component)
	t.Cleanup(func() {
		cluster.MustKubectl(t, "delete", "-k", component)
		cluster.WaitRight(t, onAdminPolicies("create"), false)
	})
	cluster.WaitRight(t, onAdminPolicies("create"), true)
}

// This is one story, since an API takes seconds to install.
func TestBackstop(t *testing.T) {
	serial(t)
	tenant, staging := unique("payments"), newNamespace(t)
	walled := newNamespace(t, tenantIs+tenant)
	var cidrs, ports []string
	for i := range 26 {
		cidrs, ports = append(cidrs, fmt.Sprint("10.9.0.", i)), append(ports, fmt.Sprintf("%d-%d/UDP", 3*i+1, 3*i+2))
	}
	setConfig(t, `{cluster: {backstop: true}, connections: {never: [
		{from: {namespace: %[1]s}, to: {tenant: %[2]s, podSelector: app=db}},
		{from: {namespace: %[1]s}, to: {cidrs: [%[3]s]}, ports: [443, %[4]s]}]}}`,
		staging, tenant, strings.Join(cidrs, ", "), strings.Join(ports, ", "))

	t.Log("With no API, the namespaces are warned.")
	waitWarning(t, walled, "APIMissing", "cluster.backstop", clusterPolicies.name())
	cli(t, "status "+walled, 1, "Backstop: not as the config asks", "APIMissing")

	t.Log("Without the rights, the component is named.")
	installCRD(t, adminPolicies)
	installCRD(t, baselinePolicies)
	waitWarning(t, harness.Namespace, "WriteFailed", "manifests/components/backstop")
	waitEvent(t, harness.Namespace, "WriteFailed", "manifests/components/backstop")
	cli(t, "status "+walled, 1, "manifests/components/backstop", "create BaselineAdminNetworkPolicy default")
	cli(t, "plan "+walled, 1, "create BaselineAdminNetworkPolicy default in the cluster", "Objects: 3 to create")

	t.Log("Someone else's default stays.")
	foreign := baselinePolicies.create(t, "", "default", "spec: {subject: {namespaces: {}}}")
	grantBackstop(t)
	restartDaemon(t) // This spares the wait for its next try.
	waitPolicies(t, adminPolicies, 2)
	waitWarning(t, harness.Namespace, "NameConflict", "BaselineAdminNetworkPolicy default")
	harness.Must(t, same(foreign.GetResourceVersion(), waitPolicies(t, baselinePolicies, 1)[0].GetResourceVersion()))
	baselinePolicies.delete(t, "", "default")
	cli(t, "status --wait --timeout 1m "+walled, 0, "Backstop: written")
	waitNoCondition(t, harness.Namespace, warningCondition, readyCondition)

	t.Log("Drift is repaired.")
	adminPolicies.patch(t, "", waitPolicies(t, adminPolicies, 2)[0].GetName(), "spec: {priority: 99}")
	waitEvent(t, harness.Namespace, "DriftRepaired", "AdminNetworkPolicy")
	cli(t, "status "+walled, 0)

	t.Log("The newer API takes over, and each delete follows the creates of its tier.")
	mark := cluster.Audit.Mark()
	installCRD(t, clusterPolicies)
	waitPolicies(t, adminPolicies, 0)
	waitPolicies(t, baselinePolicies, 0)
	settle(t)
	var verbs []string
	for _, r := range cluster.RequestsSince(t, mark).Writes().
		Resource(clusterPolicies.plural, adminPolicies.plural, baselinePolicies.plural) {
		verbs = append(verbs, r.Verb)
	}
	// The API may be listed between the plans of the two tiers, so either can go first.
	const baseline, admin = "create delete", "create create delete delete"
	if got := strings.Join(verbs, " "); got != baseline+" "+admin && got != admin+" "+baseline {
		t.Fatalf("the writes are: %s", got)
	}

	checkBaseline(t, staging, tenant)

	t.Log("The objects are found in whichever version is served, and go with the key, across a restart too.")
	beta := clusterPolicies
	beta.version = "v1beta1"
	serveOnly(t, beta)
	beta.delete(t, "", waitPolicies(t, beta, 3)[0].GetName())
	waitPolicies(t, beta, 3)
	stopDaemon(t)
	setConfig(t, "{}")
	startDaemon(t)
	waitPolicies(t, beta, 0)

	checkWithoutTheRightToList(t, tenant)
}

// checkBaseline follows two namespaces that are labelled while the daemon is down.
func checkBaseline(t *testing.T, staging, tenant string) {
	t.Helper()
	reach := func(to string) string { return fmt.Sprintf("reach %s/app=web %s --port 80", staging, to) }
	stopDaemon(t)
	late, mistyped := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant, profileIs+"unknown")
	cli(t, reach(late+"/app=web"), 1, "hedgerow-backstop-baseline")

	annotate(t, late, "hedgerow.dev/open-until="+time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	startDaemon(t)
	waitWarning(t, late, "Opened")
	settle(t)
	cli(t, reach(late+"/app=web"), 0)
	cli(t, reach(late+"/app=db"), 1, "hedgerow-backstop-never")
	cli(t, reach(mistyped+"/app=web"), 0)

	paused := newNamespace(t)
	annotate(t, paused, "hedgerow.dev/paused=true")
	label(t, paused, tenantIs+tenant)
	clusterPolicies.wait(t, "", "hedgerow-backstop-baseline", func(policy *unstructured.Unstructured) error {
		return mentions(fmt.Sprint(policy.Object["spec"]), paused)
	})
}

// serveOnly adds a version to a definition that has one, with the same schema, and stops serving the first.
func serveOnly(t *testing.T, kind crd) {
	t.Helper()
	operations := []string{
		`{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"}`,
		`{"op": "replace", "path": "/spec/versions/1/name", "value": "` + kind.version + `"}`,
		`{"op": "replace", "path": "/spec/versions/0/served", "value": false}`,
		`{"op": "replace", "path": "/spec/versions/0/storage", "value": false}`,
	}
	cluster.MustKubectl(t, "patch", "crd", kind.name(), "--type=json", "-p", "["+strings.Join(operations, ",")+"]")
}

// checkWithoutTheRightToList runs a daemon with the role of the last release, and a command with the least rights.
func checkWithoutTheRightToList(t *testing.T, tenant string) {
	t.Helper()
	setRules := func(change func([]rbacv1.PolicyRule) []rbacv1.PolicyRule, mayList bool) {
		roles := cluster.Client.RbacV1().ClusterRoles()
		role, err := roles.Get(harness.Context(t), "hedgerow", metav1.GetOptions{})
		harness.Must(t, err)
		role.Rules = change(role.Rules)
		_, err = roles.Update(harness.Context(t), role, metav1.UpdateOptions{})
		harness.Must(t, err)
		cluster.WaitRight(t, onAdminPolicies("list"), mayList)
	}
	stopDaemon(t)
	var shipped []rbacv1.PolicyRule
	setRules(func(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
		shipped = slices.Clone(rules)
		return slices.DeleteFunc(rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.APIGroups, tierGroup) })
	}, false)
	t.Cleanup(func() { setRules(func([]rbacv1.PolicyRule) []rbacv1.PolicyRule { return shipped }, true) })
	startDaemon(t)
	namespace := newNamespace(t, tenantIs+tenant)
	waitReady(t, namespace)

	cluster.MustKubectl(t, "create", "serviceaccount", "reader", "-n", namespace)
	kubeconfig, err := cluster.KubeconfigFor(t.Context(), namespace, "reader")
	harness.Must(t, err)
	grantDocumentedRights(t, namespace+":reader", "hedgerow status")
	cluster.Eventually(t, func() error {
		result, err := cluster.Hedgerow(t.Context(), "status", "--kubeconfig="+kubeconfig, namespace)
		harness.Must(t, err)
		return mentions(result.Stdout+result.Stderr, "Converged.")
	})
}
