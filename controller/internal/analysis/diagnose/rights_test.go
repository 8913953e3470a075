package diagnose

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

func TestNeededRightsAreTheShippedOnes(t *testing.T) {
	text, err := os.ReadFile("../../../../manifests/rbac.yaml")
	if err != nil {
		t.Fatal(err)
	}
	shipped := sets.New[right]()
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			t.Fatal(err)
		}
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
