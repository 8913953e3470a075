package e2e

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/rights"
)

// documentedRights returns the rules that the manual lists for a command, in the rows whose Where is one of these. It
// leaves out those that the manual calls optional.
func documentedRights(t *testing.T, command string, where ...string) (rules []rbacv1.PolicyRule) {
	t.Helper()
	for _, rule := range rights.Read(t, cluster.Root).Rules(t, command) {
		if slices.Contains(where, rule.Where) && !rule.Optional() {
			rules = append(rules, rule.PolicyRule)
		}
	}
	return rules
}

// grantRights gives a ServiceAccount, written as namespace:name, the rules until the test ends. They apply in one
// namespace, or for "" in the whole cluster.
func grantRights(t *testing.T, account, namespace string, rules []rbacv1.PolicyRule) {
	t.Helper()
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: unique("documented")}, Rules: rules}
	_, err := cluster.Client.RbacV1().ClusterRoles().Create(t.Context(), role, metav1.CreateOptions{})
	harness.Must(t, err)
	binding := "rolebinding"
	if namespace == "" {
		binding = "clusterrolebinding"
	}
	t.Cleanup(func() { cluster.MustKubectl(t, "delete", "clusterrole,"+binding, role.Name, "--namespace="+namespace) })
	cluster.MustKubectl(t, "create", binding, role.Name, "--namespace="+namespace, "--clusterrole", role.Name,
		"--serviceaccount", account)
}

// grantDocumentedRights gives a ServiceAccount what the manual lists for a command that reads the whole cluster.
func grantDocumentedRights(t *testing.T, account, command string) {
	t.Helper()
	// Other tests add meshes meanwhile, so any namespace may be a mesh's.
	grantRights(t, account, "", documentedRights(t, command, "cluster", "a mesh's namespace"))
	grantRights(t, account, "default", documentedRights(t, command, "`default`"))
}
