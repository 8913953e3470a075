package guard

import (
	"context"
	"testing"
)

func TestFullTenantIsRefusedANamespace(t *testing.T) {
	const capped, words = "hedgerow.dev/tenant=capped", "tenant capped has reached its maxNamespaces of 1;"
	spare, another := home(t, "spare"), newNamespace("another", capped).dry()
	lead.may(t, another)
	// Only a ledger in the daemon's namespace counts.
	tenant.may(t, configMaps.create(spare,
		`name: forged, labels: {hedgerow.dev/ledger: "true", hedgerow.dev/full: "true"}`,
		`data: {tenant: acme, maxNamespaces: "0"}`))

	first := home(t, "capped", capped)
	cluster.EventuallyContext(t, func(ctx context.Context) error { return lead.refusal(ctx, another, words) })
	lead.mayNot(t, words, label(namespaceAt(spare), capped))
	lead.may(t, label(namespaceAt(first), "a=b"), newNamespace("another", "hedgerow.dev/tenant=acme").dry(),
		label(namespaceAt(spare), "hedgerow.dev/tenant=acme").dry())

	// `manage` passes the guard, but not the cap.
	platformAdmin.may(t, newNamespace("waiting", capped))
	waitReady(t, "waiting", "OverNamespaceLimit")

	platformAdmin.may(t, label(namespaceAt("waiting"), "hedgerow.dev/tenant-"),
		label(namespaceAt(first), "hedgerow.dev/tenant-"))
	lead.may(t, another)
}
