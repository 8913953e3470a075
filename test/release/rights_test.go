package release

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestNoRightOfTheDaemonIsTooWide(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]objects{
		"kustomize": kustomize(t, allFolders(t)...),
		"Helm":      render(t, "--set", everything),
	} {
		// That role holds only what the user puts in it.
		delete(install, "ClusterRoleBinding/hedgerow-copies")
		rules := daemonRules(t, install)
		if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return slices.Contains(r.Verbs, "bind") }) {
			t.Errorf("%s: the daemon's own ClusterRole is not among the rules that were found: %v", name, rules)
		}
		for _, rule := range rules {
			if err := tooWide(rule); err != nil {
				t.Errorf("%s: the daemon's rule %s is too wide: %v", name, &rule, err)
			}
		}
	}
}

// allFolders returns every folder of manifests that a user may add to the base.
func allFolders(t *testing.T) []string {
	t.Helper()
	folders := []string{"guard", "monitoring"}
	for _, parent := range []string{"components", "guard/components"} {
		paths, err := filepath.Glob(filepath.Join(clone, "manifests", parent, "*"))
		harness.Must(t, err)
		for _, path := range paths {
			folders = append(folders, parent+"/"+filepath.Base(path))
		}
	}
	return folders
}

// daemonRules returns the rules of every role that an install binds to the daemon. The test ends if such a role is not
// part of the install, as cluster-admin is not.
func daemonRules(t *testing.T, install objects) (rules []rbacv1.PolicyRule) {
	t.Helper()
	includesDaemon := func(s rbacv1.Subject) bool {
		return s.Name == harness.ServiceAccount || s.Name == harness.DaemonUser || s.Name == "system:authenticated" ||
			strings.HasPrefix(s.Name, "system:serviceaccounts")
	}
	for key, object := range install {
		if !strings.HasSuffix(object.GetKind(), "RoleBinding") {
			continue
		}
		binding := decode[rbacv1.RoleBinding](t, install, key)
		if !slices.ContainsFunc(binding.Subjects, includesDaemon) {
			continue
		}
		role := decode[rbacv1.ClusterRole](t, install, binding.RoleRef.Kind+"/"+binding.RoleRef.Name)
		if role.AggregationRule != nil {
			t.Errorf("%s is aggregated, so other roles can add to the daemon's rights", role.Name)
		}
		rules = append(rules, role.Rules...)
	}
	return rules
}

// tooWide says how a rule would let its holder read Secrets, change pods, delete namespaces or gain further rights. The
// one way to gain rights that is allowed is to bind the roles admin, edit and view.
func tooWide(rule rbacv1.PolicyRule) error {
	var errs []error
	words := slices.Concat(rule.Verbs, rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs)
	for _, word := range words {
		if strings.Contains(word, "*") {
			errs = append(errs, fmt.Errorf("it has the wildcard %q", word))
		}
	}
	for _, verb := range rule.Verbs {
		if verb == "escalate" || strings.HasPrefix(verb, "impersonate") || verb == "approve" || verb == "sign" {
			errs = append(errs, fmt.Errorf("it has the verb %s", verb))
		}
	}
	otherRole := func(name string) bool { return name != "admin" && name != "edit" && name != "view" }
	if slices.Contains(rule.Verbs, "bind") && (len(rule.ResourceNames) == 0 ||
		slices.ContainsFunc(rule.ResourceNames, otherRole) || !slices.Equal(rule.Resources, []string{"clusterroles"})) {
		errs = append(errs, errors.New("it binds more than the ClusterRoles admin, edit and view"))
	}
	for _, resource := range rule.Resources {
		for _, verb := range rule.Verbs {
			if forbidden(verb, resource) {
				errs = append(errs, fmt.Errorf("it may %s %s", verb, resource))
			}
		}
	}
	return errors.Join(errs...)
}

func forbidden(verb, resource string) bool {
	switch resource {
	case "secrets", "serviceaccounts/token", "nodes/proxy":
		return true
	case "namespaces":
		return strings.HasPrefix(verb, "delete")
	case "pods", "roles", "clusterroles", "clusterrolebindings":
		return !slices.Contains([]string{"get", "list", "watch", "bind"}, verb)
	}
	// Even `get` on a pod's subresource can run a command in it.
	return strings.HasPrefix(resource, "pods/")
}

// That no shipped right is too wide means something only if tooWide can find one.
func TestTooWide(t *testing.T) {
	t.Parallel()
	for rule, want := range map[string]string{
		"verbs: [bind], resources: [clusterroles], resourceNames: [edit, view]":    "",
		"verbs: [list], resources: [clusterrolebindings]":                          "",
		"verbs: [bind], resources: [clusterroles]":                                 "binds more",
		"verbs: [bind], resources: [clusterroles], resourceNames: []":              "binds more",
		"verbs: [bind], resources: [clusterroles], resourceNames: [cluster-admin]": "binds more",
		"verbs: [bind], resources: [roles], resourceNames: [admin]":                "binds more",
		"verbs: [escalate], resources: [clusterroles], resourceNames: [hedgerow]":  "escalate",
		"verbs: [impersonate], resources: [groups]":                                "impersonate",
		"verbs: ['*'], resources: [pods]":                                          "wildcard",
		"verbs: [get], resources: ['*/status']":                                    "wildcard",
		"verbs: [get], resources: [pods], apiGroups: ['*']":                        "wildcard",
		"verbs: [get], nonResourceURLs: ['/*']":                                    "wildcard",
		"verbs: [list], resources: [configmaps, secrets]":                          "list secrets",
		"verbs: [create], resources: [serviceaccounts/token]":                      "create serviceaccounts/token",
		"verbs: [create], resources: [clusterrolebindings]":                        "create clusterrolebindings",
		"verbs: [get], resources: [pods/exec]":                                     "get pods/exec",
		"verbs: [list, patch], resources: [pods]":                                  "patch pods",
		"verbs: [deletecollection], resources: [namespaces]":                       "deletecollection namespaces",
	} {
		role := parseObjects(t, "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{"+rule+"}]}")
		err := tooWide(decode[rbacv1.Role](t, role, "Role/").Rules[0])
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}
