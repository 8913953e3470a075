package cli

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlanOfCopies(t *testing.T) {
	const (
		copies = `profiles: {default: {copy: [{kind: Secret, name: regcred, from: platform},
  {kind: ConfigMap, name: corp-ca, from: platform}]}}`
		widgets = "profiles: {default: {copy: [{apiVersion: example.com/v1, kind: Widget, name: w, from: platform}]}}"

		fullOfSecrets = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: theirs, namespace: shop},
  spec: {hard: {count/secrets: 5}}, status: {used: {count/secrets: 5}}}`
	)
	secret := func(content string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: regcred, namespace: platform,
  annotations: {checksum: hunter2}}, ` + content + "}"
	}
	files := func(config, token, ca string, more ...string) []string {
		return append(more, namespaceYAML("shop", acme), configYAML(config), secret(token), fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: corp-ca, namespace: platform}, data: {ca: %s}}", ca))
	}
	const token, encoded = "stringData: {token: hunter2}", "aHVudGVyMg"
	secrets, base := []string{"hunter", encoded, "token"}, baseFlag(t, files(copies, token, "one")...)
	planCases{
		"new entries": {
			documents: files("", token, "one"), config: copies, args: "--all", code: exitNo, unwant: secrets,
			want: []string{"create Secret regcred in shop", "content: (not shown)", "create ConfigMap corp-ca", "ca: one"},
		},
		"as JSON": {
			documents: files("", token, "one"), config: copies, args: "-o json", code: exitNo, unwant: secrets,
			want: []string{`"content": "(not shown)"`},
		},
		"changed sources": {
			documents: files(copies, "stringData: {token: hunter3}", "two"), args: base, code: exitNo, unwant: secrets,
			want: []string{"update Secret regcred", "+content: (changed, and not shown)", "-  ca: one", "+  ca: two"},
		},
		"the same Secret, written as data": {
			documents: files(copies, "type: Opaque, data: {token: "+encoded+"==}", "one"), args: base,
			want: []string{"No change."},
		},
		"dropped entries": {
			documents: files(copies, token, "one"), config: "tenants: {}", args: "--all", code: exitNo, unwant: secrets,
			want: []string{"delete Secret regcred in shop", "delete ConfigMap corp-ca in shop"},
		},
		"entries dropped since the base": {
			documents: files("", token, "one"), args: base, code: exitNo, want: []string{"delete Secret regcred in shop"},
		},
		"sources that the files lack": {
			documents: []string{namespaceYAML("shop", acme)}, config: copies, args: "--all", code: exitNo,
			unwant: []string{"SourceMissing"},
			want:   []string{"content: (not read)", "taken to exist: ConfigMap corp-ca in platform, Secret regcred in platform"},
		},
		"sources that only the base has": {
			documents: files(copies, token, "one")[:2], args: base, want: []string{"No change.", "taken to exist"},
		},
		"stringData that is no text": {
			documents: files(copies, "stringData: {pin: 1234}", "one"), code: exitError,
			want: []string{"stringData of Secret platform/regcred is not a string"},
		},
		"a cluster-scoped kind": {
			documents: []string{`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: widgets.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: Widget}}}`,
				namespaceYAML("shop", acme)},
			config: widgets, code: exitNo, want: []string{"ConfigRejected", "a Widget is cluster-scoped"},
		},
		"no room for a new copy": {
			documents: files("", token, "one"), config: copies + "\ntenants: {acme: {quota: {configmaps: 1}}}", code: exitNo,
			want: []string{"QuotaExceeded in shop", "new copies (configmaps is 2, over 1)"},
		},
		"no room for it beside what a quota reports": {
			documents: files("", token, "one", fullOfSecrets), config: copies, code: exitNo,
			want: []string{"ResourceQuota theirs would have no room for: new copies (count/secrets is 6, over 5)"},
		},
		"a copy in the place of another": {
			documents: files(copies, token, "one", fullOfSecrets), config: strings.Replace(copies, "regcred", "other", 1),
			code: exitNo, want: []string{"create Secret other"}, unwant: []string{"QuotaExceeded"},
		},
		"annotations": {
			documents: []string{namespaceYAML("shop", acme)}, code: exitNo, want: []string{"+    cost-centre: acme"},
			config: `profiles: {default: {namespaceAnnotations: {cost-centre: "${tenant}"}}}`,
		},
	}.run(t)
}
