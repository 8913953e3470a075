package manual

import (
	"maps"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/rights"
)

// A right is one verb on one resource, or on one URL. With no name, it covers all objects.
type right struct{ verb, group, resource, name string }

func expand(rules ...rbacv1.PolicyRule) (all []right) {
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, verb := range rule.Verbs {
			for _, url := range rule.NonResourceURLs {
				all = append(all, right{verb: verb, resource: url})
			}
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, name := range names {
						all = append(all, right{verb, group, resource, name})
					}
				}
			}
		}
	}
	return all
}

// rolesIn returns the rights of each role in the files, under its kind and name, as the page's headings have them.
func rolesIn(t *testing.T, names ...string) map[string][]right {
	t.Helper()
	roles := map[string][]right{}
	for _, name := range names {
		for _, object := range harness.Parse(t, read(t, name)) {
			if kind := object.GetKind(); kind == "Role" || kind == "ClusterRole" {
				var role rbacv1.ClusterRole
				harness.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role))
				roles[kind+" "+role.Name] = expand(role.Rules...)
			}
		}
	}
	if len(roles) == 0 {
		t.Fatalf("there is no role in %q", names)
	}
	return roles
}

func TestShippedRolesHaveExactlyTheDocumentedRights(t *testing.T) {
	// test/release checks that the chart renders the same objects. Not every other file is a manifest.
	shipped := rolesIn(t, slices.DeleteFunc(files(t, ".yaml", "manifests"), func(name string) bool {
		return strings.HasPrefix(name, "manifests/chart/") || !strings.Contains(read(t, name), rbacv1.GroupName+"/")
	})...)
	page := rights.Read(t, root)
	for title := range page {
		if _, found := shipped[title]; !found && strings.Contains(title, "Role ") {
			t.Errorf("%s describes %s, which is not shipped", rights.Path, title)
		}
	}
	for _, role := range slices.Sorted(maps.Keys(shipped)) {
		if len(shipped[role]) == 0 && strings.Contains(page[role], "It has no rules") {
			continue
		}
		var documented []right
		for _, rule := range page.Rules(t, role) {
			documented = append(documented, expand(rule.PolicyRule)...)
		}
		for _, r := range without(shipped[role], documented) {
			t.Errorf("%s has %+v, which %s does not list", role, r, rights.Path)
		}
		for _, r := range without(documented, shipped[role]) {
			t.Errorf("%s lacks %+v, which %s lists", role, r, rights.Path)
		}
	}
}

func without(all, some []right) []right {
	return slices.DeleteFunc(slices.Clone(all), func(r right) bool { return slices.Contains(some, r) })
}

func TestEachRuleOfTheDaemonHasItsReason(t *testing.T) {
	for _, name := range append(files(t, "rbac.yaml", "manifests/components"), "manifests/rbac.yaml") {
		lines := strings.Split(read(t, name), "\n")
		rules := 0
		for i, line := range lines {
			if strings.HasPrefix(line, "  - apiGroups:") {
				if rules++; !strings.HasPrefix(lines[i-1], "  #") {
					t.Errorf("%s:%d: this rule has no reason above it", name, i+1)
				}
			}
		}
		if rules == 0 && !slices.Contains(lines, "rules: []") {
			t.Errorf("%s has no rule", name)
		}
	}
}
