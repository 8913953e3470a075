package copies

import (
	"testing"

	"hedgerow.dev/hedgerow/labels"
)

func TestAnnotationsAreFilledInRepairedAndPutBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, "notes")
	s.create(namespaces, "", first, "{metadata: {annotations: {owner: ada, same: NAME, theirs: stays}}}")
	s.profile(`namespaceAnnotations: {owner: "${tenant} in ${namespace}", same: "${tenant}", cost: 42, dropped: x}`)
	s.join(first)
	s.waitField(namespaces, "", first, "metadata annotations owner", "NAME in NAME-1")
	s.waitField(namespaces, "", first, "metadata annotations cost", `"42"`)

	s.patch(namespaces, "", first, "{metadata: {annotations: {owner: bob, cost: null}}}")
	s.waitField(namespaces, "", first, "metadata annotations owner", "NAME in NAME-1")
	s.waitField(namespaces, "", first, "metadata annotations cost", `"42"`)

	s.configure(`NAME: {namespaceAnnotations: {owner: "${tenant}", same: "${tenant}", cost: 42, dropped: x}}`,
		"NAME: {profile: NAME, namespaceAnnotations: {cost: 43, dropped: null}}")
	s.waitField(namespaces, "", first, "metadata annotations cost", `"43"`)
	s.waitField(namespaces, "", first, "metadata annotations dropped", "null")

	s.label(first, labels.Profile, "NAME-typo")
	s.waitReady(first, "UnknownProfile")
	s.waitField(namespaces, "", first, "metadata annotations owner", "NAME")

	s.patch(namespaces, "", first, "{metadata: {labels: {"+labels.Tenant+": null, "+labels.Profile+": null}}}")
	s.waitField(namespaces, "", first, "metadata annotations", "{owner: ada, same: NAME, theirs: stays}")
}

func TestAProfilesAccessAddsToTheTenants(t *testing.T) {
	t.Parallel()
	s := newScene(t, "people")
	const profiles = `
NAME: {access: {clusterRole: view, groups: sre}}
NAME-child:
  extends: NAME
  access: {clusterRole: edit, groups: "${tenant}-devs", serviceAccounts: ["ci/${namespace}", runner]}`
	const fromProfile = "edit:ci/NAME-1 edit:NAME-1/runner edit:NAME-devs"
	s.configure(profiles, "NAME: {profile: NAME-child, access: {clusterRole: edit, users: ada}}")
	s.join(first)
	s.waitAccess(first, "edit:ada "+fromProfile+" view:sre")

	// The profile's part is frozen, and the tenant's still follows the config.
	s.label(first, labels.Profile, "NAME-typo")
	s.waitReady(first, "UnknownProfile")
	s.configure(profiles, "NAME: {profile: NAME-child, access: {clusterRole: edit, users: bob}}")
	s.waitAccess(first, "edit:bob "+fromProfile+" view:sre")
	s.label(first, labels.Tenant, "NAME-unlisted")
	s.waitAccess(first, "")

	s.label(first, labels.Profile, "NAME-child")
	s.waitAccess(first, "edit:ci/NAME-1 edit:NAME-1/runner edit:NAME-unlisted-devs view:sre")
	s.label(first, labels.Profile, "NAME")
	s.waitAccess(first, "view:sre")
}

func TestAccessIsRevokedWhileNewAccessIsWithheld(t *testing.T) {
	t.Parallel()
	s := newScene(t, "revoke")
	s.grant(secrets)
	s.profile("access: [{clusterRole: edit, users: [leaves, stays]}, {clusterRole: view, users: leaves}]")
	s.join(first)
	s.waitAccess(first, "edit:leaves edit:stays view:leaves")
	s.profile("access: {clusterRole: edit, users: [comes, stays]}, copy: " + secretEntry)
	s.waitReady(first, "SourceMissing")
	s.waitAccess(first, "edit:stays")
	s.putSecret(source, "one")
	s.waitAccess(first, "edit:comes edit:stays")
}
