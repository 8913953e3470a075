package diagnose

import (
	"path"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestNeededRightsAreTheShippedOnes(t *testing.T) {
	shipped := sets.New[right]()
	for _, obj := range harness.Parse(t, harness.ReadFile(t, "../../../../manifests/rbac.yaml")) {
		var role rbacv1.Role
		harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &role))
		for _, rule := range role.Rules {
			if role.Name != "hedgerow" || slices.Contains(rule.Verbs, "bind") {
				continue
			}
			for _, r := range expand(rule) {
				if role.Kind == "Role" {
					r.Namespace = "home"
				}
				shipped.Insert(r)
			}
		}
	}
	needed := sets.New(daemonRights("home")...)
	for r := range needed.SymmetricDifference(shipped) {
		t.Errorf("in manifests/rbac.yaml: %t, in daemonRights: %t: %v", shipped.Has(r), needed.Has(r), &r)
	}
}

func expand(rule rbacv1.PolicyRule) (all []right) {
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			all = append(all,
				rights(strings.Join(rule.Verbs, " "), path.Join(resource+"."+group, subresource), rule.ResourceNames...)...)
		}
	}
	return all
}
