package copies

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

// serve gives the scene a Secret, and copies of it in namespaces that are Ready.
func (s *scene) serve(names ...string) {
	s.Helper()
	s.grant(secrets)
	s.putSecret(source, "one")
	s.copies(secretEntry)
	s.join(names...)
	for _, name := range names {
		s.waitReady(name, "Reconciled")
		s.waitSecret(name, "one")
	}
}

func TestACopyFollowsItsSourceIsRepairedAndGoesWithItsEntry(t *testing.T) {
	t.Parallel()
	s := newScene(t, "follow")
	s.grant(secrets, configMaps)
	s.putSecret(source, "one")
	s.create(configMaps, source, "NAME", `{data: {ca.crt: one}, binaryData: {der: AAEC},
metadata: {labels: {trust: corp, app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: ca}}}`)
	s.copies(secretEntry, configMapEntry)
	s.join(first, second)
	for _, namespace := range []string{first, second} {
		s.waitReady(namespace, "Reconciled")
		s.waitSecret(namespace, "one")
		s.waitField(configMaps, namespace, "NAME", "binaryData", "{der: AAEC}")
	}
	s.waitField(configMaps, first, "NAME", "metadata labels", `{trust: corp, app.kubernetes.io/managed-by: hedgerow,
hedgerow.dev/copy: "true", hedgerow.dev/feature: tenant, hedgerow.dev/tenant: NAME}`)
	s.waitField(configMaps, first, "NAME", "metadata annotations",
		"{hedgerow.dev/source: NAME-source/NAME, hedgerow.dev/copied-keys: trust}")

	s.putSecret(source, "two")
	s.waitSecret(second, "two")
	s.patch(configMaps, source, "NAME", "{metadata: {labels: {trust: null}}}")
	s.waitField(configMaps, first, "NAME", "metadata labels trust", "null")
	s.patch(configMaps, source, "NAME", "{binaryData: null}")
	s.waitField(configMaps, second, "NAME", "binaryData", "null")

	// In a port, this would be a default.
	s.patch(configMaps, source, "NAME", "{data: {protocol: TCP}}")
	s.waitField(configMaps, second, "NAME", "data protocol", "TCP")

	s.waitSecret(first, "two")
	s.patch(secrets, first, "NAME", "{stringData: {injected: x}, metadata: {labels: {theirs: stays}}}")
	s.waitSecret(first, "two")
	s.waitField(secrets, first, "NAME", "metadata labels theirs", "stays")
	s.waitEvent(first, "DriftRepaired", "Secret NAME had been changed")
	if told := s.events(first, "DriftRepaired"); strings.Contains(told, "ConfigMap") {
		t.Errorf("an edit of the source is told as a repair:\n%s", told)
	}
	s.delete(secrets, first, "NAME")
	s.waitSecret(first, "two")

	// A server that cannot stream a list refuses one watch first.
	reads := s.requests(harness.Mark{}).Verb("get", "watch").Resource("secrets")
	if len(reads.Where(func(r harness.Request) bool { return r.Code == http.StatusOK })) != 1 {
		t.Errorf("want one watch for the entry, got:\n%s", reads)
	}

	s.copies(configMapEntry)
	s.waitGone(secrets, first)
	s.waitGone(secrets, second)
	s.waitField(configMaps, first, "NAME", "data", "{ca.crt: one, protocol: TCP}")
	s.label(first, labels.Tenant, "null")
	s.waitGone(configMaps, first)
	s.waitReady(first, "")
	s.waitSecret(source, "two")
}

// wantOrder waits for the daemon's writes in a namespace to include these, each a verb and a resource, in this order.
func (s *scene) wantOrder(since harness.Mark, namespace string, want ...string) {
	s.Helper()
	cluster.Eventually(s, func() error {
		writes, last := s.requests(since).Writes().In(s.fill(namespace)), -1
		for _, write := range want {
			i := slices.IndexFunc(writes, func(r harness.Request) bool { return r.Verb+" "+r.Resource == write })
			if i <= last {
				return fmt.Errorf("want %q in this order, got:\n%s", want, writes)
			}
			last = i
		}
		return nil
	})
}

func TestAMissingSourceHoldsItsCopiesAndNewAccess(t *testing.T) {
	t.Parallel()
	s := newScene(t, "missing")
	s.serve(first)
	s.wantOrder(harness.Mark{}, first, "create networkpolicies", "patch secrets", "create rolebindings")

	s.delete(secrets, source, "NAME")
	s.waitReady(first, "SourceMissing", "Secret NAME does not exist in namespace NAME-source")
	s.join(second)
	s.waitReady(second, "SourceMissing")
	s.wantWallsAndNoAccess(second)
	s.waitSecret(first, "one")
	s.waitAccess(first, "edit:NAME-devs")

	s.putSecret(source, "two")
	s.waitSecret(first, "two")
	s.waitReady(second, "Reconciled")
	s.wantOrder(harness.Mark{}, second, "patch secrets", "create rolebindings")
}

func TestSomeoneElsesObjectStays(t *testing.T) {
	t.Parallel()
	s := newScene(t, "conflict")
	s.serve(first)
	s.create(namespaces, "", second, "{}")
	s.putSecret(second, "theirs")
	s.join(second)
	s.waitReady(second, "NameConflict", "Secret NAME is someone else's")
	s.waitAccess(second, "edit:NAME-devs")
	s.label(second, labels.Tenant, "null")
	s.waitReady(second, "")
	s.waitSecret(second, "theirs")

	s.join(second)
	s.waitReady(second, "NameConflict")
	s.delete(secrets, second, "NAME")
	s.waitSecret(second, "one")
	s.waitReady(second, "Reconciled")
}

func TestACopyFollowsTheProfileAndTheTenant(t *testing.T) {
	t.Parallel()
	s := newScene(t, "move")
	s.serve(first)
	s.create(namespaces, "", "NAME-vault", "{}")
	s.putSecret("NAME-vault", "vault")
	s.configure(`
NAME: {`+devs+`, copy: `+secretEntry+`}
NAME-vault: {`+devs+`, copy: {kind: Secret, name: NAME, from: NAME-vault}}
NAME-bare: {`+devs+`}`, `
NAME: {profile: NAME}
NAME-other: {profile: NAME-vault}
NAME-bare: {profile: NAME-bare}`)

	s.label(first, labels.Profile, "NAME-vault")
	s.waitSecret(first, "vault")
	s.label(first, labels.Profile, "NAME-typo")
	s.waitReady(first, "UnknownProfile")
	s.waitSecret(first, "vault")
	s.waitAccess(first, "edit:NAME-devs")
	s.label(first, labels.Profile, "null")
	s.waitSecret(first, "one")

	mark := cluster.Audit.Mark()
	s.label(first, labels.Tenant, "NAME-other")
	s.waitSecret(first, "vault")
	s.wantOrder(mark, first, "delete rolebindings", "update secrets", "create rolebindings")

	mark = cluster.Audit.Mark()
	s.label(first, labels.Tenant, "NAME-bare")
	s.waitAccess(first, "edit:NAME-bare-devs")
	s.wantOrder(mark, first, "delete secrets", "create rolebindings")
}

// The daemon takes each finalizer off after 10 seconds, with an update.
func TestWhatAFinalizerKeepsHasNotGone(t *testing.T) {
	t.Parallel()
	const hold = "{metadata: {finalizers: [example.com/hold]}}"
	s := newScene(t, "held")
	s.serve(first, second)
	s.create(namespaces, "", "NAME-vault", "{}")
	s.putSecret("NAME-vault", "vault")
	s.configure("NAME: {"+devs+"}", `
NAME: {profile: NAME, copy: `+secretEntry+`}
NAME-other: {profile: NAME, copy: {kind: Secret, name: NAME, from: NAME-vault}}
NAME-bare: {profile: NAME}`)
	s.patch(roleBindings, first, "hedgerow-tenant-profile-NAME-edit", hold)
	s.patch(secrets, second, "NAME", hold)

	mark := cluster.Audit.Mark()
	s.label(first, labels.Tenant, "NAME-other")
	s.label(second, labels.Tenant, "NAME-bare")
	s.waitAccess(first, "edit:NAME-other-devs")
	s.wantOrder(mark, first, "update rolebindings", "update secrets")
	s.wantOrder(mark, second, "update secrets", "create rolebindings")
}

func TestASourceInOneOfTheTenantsNamespacesIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, "own")
	s.serve(first, source)
	s.waitField(secrets, source, "NAME", "metadata labels", "null")
}

// refuse has admission refuse the daemon's writes of the scene's Secret, or warn of them, in words that quote it.
func (s *scene) refuse(action, operations string) {
	s.Helper()
	s.create(policies, "", "NAME", `
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [`+operations+`]}]
    namespaceSelector:
      {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [NAME-1, NAME-probe]}]}
  validations:
    - expression: "false"
      messageExpression: "'over quota: ' + string((object == null ? oldObject : object).data.key)"`)
	s.create(policyBindings, "", "NAME", "{spec: {policyName: NAME, validationActions: ["+action+"]}}")

	s.create(namespaces, "", "NAME-probe", "{}")
	probe := s.fill(`{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: NAME-probe}, data: {key: cXVvdGVk}}`)
	cluster.Eventually(s, func() error {
		_, err := cluster.KubectlInput(s.Context(), probe,
			"create", "--dry-run=server", "--validate=false", "--warnings-as-errors", "-f", "-")
		if err == nil || !strings.Contains(err.Error(), "over quota: cXVvdGVk") {
			return fmt.Errorf("the policy does not quote a Secret: %w", err)
		}
		return nil
	})
}

// TestMain looks for the content in all that was said.
func TestARefusedCopyHoldsNeitherTheWallsNorTheOthers(t *testing.T) {
	t.Parallel()
	s := newScene(t, "refused")
	s.refuse("Deny", "CREATE")
	s.grant(secrets, configMaps)
	s.putSecret(source, "one")
	s.create(configMaps, source, "NAME", "{data: {a: b}}")
	s.copies(secretEntry, configMapEntry)
	s.join(first)
	s.waitReady(first, "WriteFailed", "cannot create Secret NAME", "ValidatingAdmissionPolicy 'NAME' refused it")
	s.waitEvent(source, "WriteFailed", "in namespace NAME-1")
	s.wantWallsAndNoAccess(first)
	s.waitField(configMaps, first, "NAME", "data", "{a: b}")

	s.delete(policyBindings, "", "NAME")
	s.waitAccess(first, "edit:NAME-devs")
}

func TestAWarningThatQuotesASecretIsNotLogged(t *testing.T) {
	t.Parallel()
	s := newScene(t, "warned")
	s.refuse("Warn", "CREATE, UPDATE, DELETE")
	s.serve(first)
	s.putSecret(source, "two")
	s.waitSecret(first, "two")
	s.copies()
	s.waitGone(secrets, first)
}

func TestASourceThatMustNotBeCopiedIsReported(t *testing.T) {
	t.Parallel()
	for words, secret := range map[string]string{
		"a service account's token": `{type: kubernetes.io/service-account-token,
metadata: {annotations: {kubernetes.io/service-account.name: ci}}}`,
		"larger than 1 MiB":           "{stringData: {key: " + strings.Repeat("x", 900<<10) + "}}",
		"labels and annotations take": "{metadata: {annotations: {note: " + strings.Repeat("x", 7<<10) + "}}}",
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, "unfit")
			s.grant(secrets, configMaps)
			s.create(secrets, source, "NAME", secret)
			s.create(configMaps, source, "NAME", "{data: {a: b}}")
			s.copies(secretEntry, configMapEntry)
			s.join(first)
			s.waitReady(first, "CopyRefused", words)
			s.wantWallsAndNoAccess(first)
			s.waitGone(secrets, first)
			s.waitField(configMaps, first, "NAME", "data", "{a: b}")
		})
	}
}

func TestASecretThatCannotBeUpdatedIsReplaced(t *testing.T) {
	t.Parallel()
	s := newScene(t, "fixed")
	s.serve(first)
	s.patch(secrets, first, "NAME", "{immutable: true, data: "+secretData("edited")+"}")
	s.waitSecret(first, "one")
	for _, next := range []struct{ word, fields string }{
		{"typed", "type: example.com/token"}, {"sealed", "immutable: true"}, {"sealed again", "immutable: true"},
	} {
		s.delete(secrets, source, "NAME")
		s.create(secrets, source, "NAME", "{"+next.fields+", data: "+secretData(next.word)+"}")
		s.waitSecret(first, next.word)
	}
	s.waitReady(first, "Reconciled")
}

func TestACopyComesAndGoesStageByStage(t *testing.T) {
	s := newScene(t, "staged")
	s.grant(secrets)
	s.putSecret(source, "one")
	const tenants = "NAME: {profile: NAME}\nNAME-late: {profile: NAME}"
	parts.rest = s.fill("rollout: {stages: [{tenants: [NAME], soak: manual}]}")
	s.configure("NAME: {}", tenants)
	s.join(first, second)
	s.label(second, labels.Tenant, "NAME-late")
	s.waitReady(first, "Reconciled")
	s.waitReady(second, "Reconciled", "tenant NAME-late")
	rollout := func(command string) {
		t.Helper()
		cluster.Eventually(t, func() error {
			result, err := cluster.Hedgerow(t.Context(), "rollout", command)
			if err == nil && result.Code != 0 {
				return fmt.Errorf("rollout %s: %s%s", command, result.Stdout, result.Stderr)
			}
			return err
		})
	}

	cluster.SetConfig(t, s.configText("NAME: {copy: "+secretEntry+"}", tenants))
	s.waitSecret(first, "one")
	harness.Must(t, daemon.WaitIdle(t.Context()))
	s.waitGone(secrets, second)
	rollout("undo")
	s.waitGone(secrets, first)

	cluster.SetConfig(t, s.configText("NAME: {copy: ["+secretEntry+"]}", tenants))
	s.waitSecret(first, "one")
	rollout("promote")
	s.waitSecret(second, "one")
	s.configure("NAME: {copy: ["+secretEntry+"]}", tenants)

	parts.rest = ""
	cluster.SetConfig(t, s.configText("NAME: {}", tenants))
	s.waitGone(secrets, first)
	s.putSecret(source, "two")
	s.waitSecret(second, "two")
	rollout("promote")
	s.waitGone(secrets, second)
	s.configure("NAME: {}", tenants)
}
