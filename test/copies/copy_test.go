package copies

import (
	"testing"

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
	s.patch(configMaps, source, "NAME", "{binaryData: null, metadata: {labels: {trust: null}}}")
	s.waitSecret(second, "two")
	s.waitField(configMaps, second, "NAME", "binaryData", "null")
	s.waitField(configMaps, second, "NAME", "metadata labels trust", "null")

	s.waitSecret(first, "two")
	s.patch(secrets, first, "NAME", "{stringData: {injected: x}, metadata: {labels: {theirs: stays}}}")
	s.waitSecret(first, "two")
	s.waitField(secrets, first, "NAME", "metadata labels theirs", "stays")
	s.waitEvent(first, "DriftRepaired", "Secret NAME had been changed")
	s.delete(secrets, first, "NAME")
	s.waitSecret(first, "two")

	if reads := s.requests(harness.Mark{}).Verb("get", "list", "watch").Resource("secrets"); len(reads) != 1 {
		t.Errorf("want one watch for the entry, got:\n%s", reads)
	}

	s.copies(configMapEntry)
	s.waitGone(secrets, first)
	s.waitGone(secrets, second)
	s.waitField(configMaps, first, "NAME", "data", "{ca.crt: one}")
	s.label(first, "hedgerow.dev/tenant", "null")
	s.waitGone(configMaps, first)
	s.waitReady(first, "")
	s.waitSecret(source, "two")
}
