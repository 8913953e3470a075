package config

import (
	"fmt"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/resource"
)

const copying = `
version: 1
profiles:
  default:
    access: {clusterRole: view, groups: sre}
    namespaceAnnotations: {cost-centre: "${tenant}", note: "two\nlines ", count: 007, empty: ""}
    copy: {kind: ConfigMap, name: ca, from: platform}
  child:
    access:
      - {clusterRole: view, users: "${namespace}@example.com"}
      - {clusterRole: edit, groups: "${tenant}-devs", serviceAccounts: ["${tenant}-ci/deployer", "${namespace}"]}
    namespaceAnnotations: {note: null, count: null, empty: null}
    copy:
      - {kind: Role, name: "team:reader", from: platform}
      - {apiVersion: example.com/v1, kind: NetworkPolicy, name: ca, from: platform}
  apart: {extends: none, copy: {kind: Secret, name: regcred, from: platform}}
tenants:
  acme:
    profile: child
    namespaceAnnotations: {cost-centre: "42"}
    copy: {kind: Secret, name: regcred, from: acme-vault}
  bare: {namespaceAnnotations: none}
`

func TestCopiesAnnotationsAndAccessAreInherited(t *testing.T) {
	c := mustParse(t, copying)
	for labels, want := range map[[2]string]string{
		{"bare", ""}: "[platform/ca] map[] [{view [sre] [] []}]",
		{"new", "child"}: "[platform/ca platform/team:reader platform/ca] map[cost-centre:${tenant}] " +
			"[{edit [new-devs] [] [{ shop} {new-ci deployer}]} {view [sre] [shop@example.com] []}]",
		// The tenant's own entry takes the place of one in a profile that a label picks.
		{"acme", "apart"}: "[acme-vault/regcred] map[cost-centre:42] []",
	} {
		s, _, _ := c.Settings(labels[0], labels[1])
		var sources []string
		for _, entry := range s.Copies {
			sources = append(sources, entry.From+"/"+entry.Name)
		}
		var access []Access
		for _, a := range s.Access {
			access = append(access, a.Filled(labels[0], "shop"))
		}
		if got := fmt.Sprint(sources, s.NamespaceAnnotations, access); got != want {
			t.Errorf("%v gets\n%s, want\n%s", labels, got, want)
		}
	}
	if len(c.Copies) != 5 {
		t.Errorf("the config has the entries %v, want each of the five once", c.Copies)
	}
	checkRoundTrip(t, c)
}

func TestCopyMistakes(t *testing.T) {
	checkMistakes(t, "profiles: {p: {copy: [{from: platform, %s}]}}", "profiles.p.copy[0]", []mistake{
		{"name: a", "", `is missing "kind"`},
		{"kind: Secret", "", `is missing "name"`},
		{"kind: Secret, name: a, namespace: b", ".namespace", "unknown key"},
		{"kind: ClusterRole, name: a", ".kind", "a ClusterRole is cluster-scoped"},
		{"apiVersion: storage.k8s.io/v1, kind: StorageClass, name: a", ".kind", "is cluster-scoped"},
		{"kind: NetworkPolicy, name: a", ".kind", "use the key network"},
		{"kind: LimitRange, name: a", ".kind", "use the key containerDefaults"},
		{"kind: ResourceQuota, name: a", ".kind", "use the key quota"},
		{"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: a", ".kind", "use the key access"},
		{"kind: secrets, name: a", ".kind", `did you mean "Secret"`},
		{"apiVersion: v1, kind: configmap, name: a", ".kind", `did you mean "ConfigMap"`},
		{"kind: SecretStore, name: a", ".kind", "needs an apiVersion"},
		{"kind: v1/Secret, name: a", ".kind", "as a manifest has it"},
		{"apiVersion: external-secrets.io, kind: SecretStore, name: a", ".apiVersion", "group/version"},
		{"kind: Secret, name: platform/a", ".name", "object name"},
		{`kind: Secret, name: "${tenant}"`, ".name", "object name"},
		{"kind: ConfigMap, name: hedgerow-state", ".name", "reserved"},
		{"kind: ConfigMap, name: kube-root-ca.crt", ".name", "Kubernetes itself"},
		{"kind: ServiceAccount, name: default", ".name", "Kubernetes itself"},
	})
	checkMistakes(t, "tenants: {a: {copy: [{kind: Secret, name: a%s}]}}", "tenants.a.copy[0]", []mistake{
		{"", "", `is missing "from"`},
		{`, from: "${tenant}-vault"`, ".from", "namespace"},
	})
	checkOnlyError(t, "version: 1\nprofiles: {p: {copy: none}}", Error{2, "profiles.p.copy", "cannot be dropped"})
}

func TestTheSameCopyTwiceIsRefusedOnItsSecondLine(t *testing.T) {
	const start = "version: 1\nprofiles:\n  default:\n    copy:\n      - {kind: Secret, name: a, from: one}\n"
	for rest, want := range map[string]Error{
		"      - {kind: Secret, name: a, from: b}":                 {6, "profiles.default.copy[1]", "also copied on line 5"},
		"  child: {copy: [{kind: Secret, name: a, from: one}]}":    {6, "profiles.child.copy[0]", "that this builds on"},
		"tenants: {t: {copy: [{kind: Secret, name: a, from: b}]}}": {6, "tenants.t.copy[0]", "that this builds on"},
		"  p: {extends: none, copy: [{apiVersion: v2, kind: Secret, name: a, from: one}]}": {
			6, "profiles.p.copy[0]", "is copied as v1 on line 5",
		},
	} {
		checkOnlyError(t, start+rest, want)
	}
	var many strings.Builder
	for i := range maxCopies {
		fmt.Fprintf(&many, "      - {kind: Secret, name: s%d, from: one}\n", i)
	}
	checkOnlyError(t, start+many.String(), Error{105, "profiles.default.copy[100]", "at most 100"})
}

func TestPlaceholderAndAnnotationMistakes(t *testing.T) {
	checkMistakes(t, "profiles: {p: {access: [{%s}]}}", "profiles.p.access[0]", []mistake{
		{`clusterRole: edit, groups: ["${tenat}-devs"]`, ".groups[0]", `did you mean "${tenant}"`},
		{`clusterRole: edit, users: ["${tenant"]`, ".users[0]", "write ${tenant} or ${namespace}"},
		{`clusterRole: edit, serviceAccounts: ["${team}/ci"]`, ".serviceAccounts[0]", `"${team}" is not known`},
		{`clusterRole: edit, serviceAccounts: ["${tenant}_ci"]`, ".serviceAccounts[0]", "ServiceAccount name"},
		{`clusterRole: "${tenant}", groups: a`, ".clusterRole", "nothing is filled in here"},
	})
	checkMistakes(t, "profiles: {p: {namespaceAnnotations: {%s}}}", "profiles.p.namespaceAnnotations", []mistake{
		{`a: "${profile}"`, ".a", `"${profile}" is not known`},
		{"a: [b]", ".a", "as text"},
		{"a: ", ".a", "has no value"},
		{"a_: b", ".a_", "annotation key"},
		{"hedgerow.dev/paused: x", ".hedgerow.dev/paused", "hedgerow's own"},
	})
	checkOnlyError(t, "version: 1\ntenants: {t: {namespaceAnnotations: {a: "+strings.Repeat("x", maxAnnotations)+"}}}",
		Error{2, "tenants.t.namespaceAnnotations", "more than 8 KiB"})

	for _, unquoted := range []string{"access: {groups: [${tenant}]}", "namespaceAnnotations: {a: ${tenant}}"} {
		checkOnlyError(t, "version: 1\nprofiles:\n  p:\n    "+unquoted, Error{4, "", "${…} in quotes"})
	}

	warnings := mustParse(t, `{version: 1, tenants: {t: {access: {clusterRole: edit, groups: "${tenant}"}}}}`).Warnings()
	if len(warnings) != 1 || warnings[0].Path != "tenants.t.access" {
		t.Errorf("a placeholder in a tenant's own access gives the warnings %v", warnings)
	}
}

func TestClusterScopedAsksOnceForAKindAndGivesEachLine(t *testing.T) {
	var asked []string
	more := "  more: {copy: {apiVersion: example.com/v1, kind: NetworkPolicy, name: other, from: platform}}"
	errs := ClusterScoped([]byte(copying+more), func(c resource.Copies) bool {
		asked = append(asked, c.Kind)
		return c.Kind == "NetworkPolicy"
	})
	if len(asked) != 1 {
		t.Errorf("it asked about %v, want the one custom kind once", asked)
	}
	if len(errs) != 2 || errs[0].Line != 15 || errs[0].Path != "profiles.child.copy[1]" {
		t.Errorf("got %v", errs)
	}
}
