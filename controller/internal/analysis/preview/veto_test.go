package preview

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/internal/analysis/inventory"
	"hedgerow.dev/hedgerow/controller/internal/analysis/rehearsal"
	"hedgerow.dev/hedgerow/controller/internal/model"
	"hedgerow.dev/hedgerow/test/harness"
)

func TestPlanSaysWhichConfigWouldBeRejected(t *testing.T) {
	namespace := func(name, labels string) string {
		return "--- {apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {" + labels + "}}}\n"
	}
	const (
		never = "connections:\n  never:\n  - {from: {namespace: nowhere}, to: {tenant: pay}}\n" +
			"  - {from: {namespace: staging}, to: {tenant: pay}}\n"
		shop, pay = "hedgerow.dev/tenant: shop", "hedgerow.dev/tenant: pay"
		payAdmits = "tenants: {pay: {network: {ingress: [{any: true, ports: [443]}]}}}\n"
		kafka     = "messaging: {events: {brokers: [{name: kafka, preset: kafka, podSelector: app=kafka}]}}\n"
		theirs    = "--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: theirs, namespace: pay}, " +
			"spec: {ingress: [{ports: [{port: 443}]}]}}\n"
		istiod = "--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: istiod, namespace: istio-system}}\n"
	)
	unwalled := namespace("staging", "") + namespace("pay", pay)
	for name, c := range map[string]struct {
		old, next, objects string
		// rejected is a phrase of the rejection, if there is one.
		rejected string
		broken   bool
	}{
		"a rule":           {next: payAdmits, objects: unwalled, rejected: "a pod in pay on 443/TCP", broken: true},
		"the other's wall": {next: payAdmits, objects: namespace("staging", shop) + namespace("pay", pay)},
		"open already":     {next: payAdmits, objects: unwalled + theirs, broken: true},
		"open by the old":  {old: payAdmits, next: payAdmits, objects: unwalled, broken: true},
		"a further port": {next: strings.Replace(payAdmits, "443", "443, 444", 1), objects: unwalled + theirs,
			rejected: "444/TCP", broken: true},
		"walls taken away": {next: "profiles: {default: {network: {isolate: none}}}\n", objects: unwalled,
			rejected: "pay has no ingress wall", broken: true},
		"a label that it sets": {next: "tenants: {pay: {namespaces: [staging]}}\n", objects: unwalled,
			rejected: "staging is labelled hedgerow.dev/tenant=pay", broken: true},
		"a namespace that it creates": {next: "tenants: {pay: {namespaces: [staging]}}\n", objects: namespace("pay", pay),
			rejected: "a pod in staging", broken: true},
		"a client's egress": {next: kafka, rejected: "a pod labelled app=kafka in pay", broken: true,
			objects: namespace("staging", shop+", client.hedgerow.dev/pay: 'true'") +
				namespace("pay", pay+", hedgerow.dev/messaging: events")},
		"a new mesh": {next: "meshes: {main: {namespace: istio-system}}\n", rejected: "member-of=main", broken: true,
			objects: namespace("staging", shop+", hedgerow.dev/mesh: main") +
				namespace("pay", pay+", hedgerow.dev/mesh: main") + istiod},
		"behind the backstop": {next: payAdmits + "cluster: {backstop: true}\n", objects: unwalled, rejected: "443/TCP"},
		"it would open anyway": {next: payAdmits, broken: true, objects: namespace("staging", "") +
			"--- {apiVersion: v1, kind: Namespace, metadata: {name: pay, labels: {" + pay + ", hedgerow.dev/profile: open}}}\n" +
			"--- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: hedgerow-tenant-ingress, " +
			"namespace: pay, labels: {app.kubernetes.io/managed-by: hedgerow, hedgerow.dev/feature: tenant}}, spec: {}}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			head := "version: 1\n" + never
			if strings.Contains(c.objects, "profile: open") {
				head += "profiles: {open: {network: {isolate: none}}}\n"
			}
			files, err := inventory.FromFiles([]string{inventory.Stdin}, strings.NewReader(head+c.old+c.objects), "home", "")
			harness.Must(t, err)
			source, err := rehearsal.FromFiles(files)
			harness.Must(t, err)
			path := filepath.Join(t.TempDir(), "next.yaml")
			harness.Must(t, os.WriteFile(path, []byte(head+c.next), 0o600))
			result, err := Run(t.Context(), source, Options{Config: path})
			harness.Must(t, err)

			if notes := strings.Join(result.Notes, "\n"); strings.Count(notes, "there is no") != 1 ||
				!strings.Contains(notes, `connections.never[0].from.namespace: there is no namespace "nowhere"`) {
				t.Errorf("want a note of the one namespace that will not exist, got:\n%s", notes)
			}
			problems := result.Problems.List
			i := slices.IndexFunc(problems, func(p model.Problem) bool { return p.Reason == model.ConfigRejected })
			if (i >= 0) != (c.rejected != "") || i >= 0 && (!strings.Contains(problems[i].Message, c.rejected) ||
				!strings.HasPrefix(problems[i].Message, path+":5: connections.never[1]: ")) {
				t.Errorf("want a rejection with %q among %q", c.rejected, problems)
			}
			if slices.ContainsFunc(problems, func(p model.Problem) bool {
				return p.Reason == model.ConnectionForbidden && !p.Warning
			}) != c.broken {
				t.Errorf("want the entry broken: %t; the problems are %q", c.broken, problems)
			}
		})
	}
}
