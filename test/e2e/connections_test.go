package e2e

import (
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/test/harness"
)

// It is serial, since all tests share the one list of entries.
func TestAllowOpensBothEnds(t *testing.T) {
	shop, bank := unique("shop"), unique("bank")
	prod, dev := newNamespace(t, tenantIs+shop), newNamespace(t, tenantIs+shop)
	payments, ledger := newNamespace(t, tenantIs+bank), newNamespace(t, tenantIs+bank)
	entries := func(port int) string {
		return fmt.Sprintf(`connections:
  allow:
    - {from: {namespace: %[1]s, podSelector: app=checkout}, to: {namespace: %[2]s, podSelector: app=api}, ports: %[3]d}
    - {from: {namespace: %[4]s}, to: {tenant: %[5]s}, ports: 8888}
    - {from: {tenant: %[6]s}, to: {cidrs: 10.20.3.4}, ports: 5432}
    - {from: {namespace: %[1]s-typo}, to: {tenant: %[5]s-typo}}`, prod, payments, port, dev, bank, shop)
	}
	setConfig(t, "%s", entries(9898))
	checkout, api := podIn(prod, "app=checkout"), podIn(payments, "app=api")
	wantReach(t, allowedOnly(checkout, api, "9898"), allowedOnly(podIn(dev), podIn(ledger), "8888"),
		allowedOnly(checkout, hostAt("10.20.3.4"), "5432"), denied(api, checkout), denied(podIn(prod), api),
		denied(checkout, podIn(payments)), denied(checkout, podIn(ledger, "app=api")))
	waitConverged(t, prod, dev, payments, ledger)
	for _, command := range []string{"check", "status " + prod} {
		cli(t, command, 0, `connections.allow[3].from.namespace: there is no namespace "`+prod+`-typo"`,
			`connections.allow[3].to.tenant: there is no tenant "`+bank+`-typo"`)
	}

	t.Log("An edit writes one policy at each of its two ends.")
	settle(t)
	mark := cluster.Audit.Mark()
	setConfig(t, "%s", entries(9899))
	wantReach(t, allowedOnly(checkout, api, "9899"))
	settle(t)
	for namespace, want := range map[string]int{prod: 1, payments: 1, dev: 0, ledger: 0} {
		if writes := objectWrites(t, mark, namespace); len(writes) != want {
			t.Errorf("want %d writes in %s, got:\n%s", want, namespace, writes)
		}
	}

	t.Log("A source follows the fences at its destination, even one that would admit it.")
	setConfig(t, "%s\nnotebooks: {from: {namespace: %s}}", entries(9899), dev)
	label(t, ledger, "hedgerow.dev/notebooks=true")
	waitReady(t, ledger)
	wantReach(t, denied(podIn(dev), podIn(ledger, "notebook-name=lab")), allowedOnly(podIn(dev), podIn(ledger), "8888"))

	t.Log("A pause keeps an end as it is, and the entry's removal takes the rest away.")
	annotate(t, payments, "hedgerow.dev/paused=true")
	waitReason(t, payments, "Paused")
	setConfig(t, "connections: {allow: []}")
	waitNothingOwned(t, prod, "connections")
	if kept := ownedPolicies(t, payments, "connections"); len(kept) != 2 {
		t.Errorf("the paused namespace has %d of its 2 policies", len(kept))
	}
	annotate(t, payments, "hedgerow.dev/paused-")
	waitNothingOwned(t, payments, "connections")
}

func TestSameNamespaceLetsATeamsPoliciesDecide(t *testing.T) {
	t.Parallel()
	tenant := unique("acme")
	ns, sibling := newNamespace(t, tenantIs+tenant), newNamespace(t, tenantIs+tenant)
	createPolicy(t, ns, "db", `{podSelector: {matchLabels: {app: db}},
		ingress: [{from: [{podSelector: {matchLabels: {app: web}}}], ports: [{port: 5432}]}]}`)
	createPolicy(t, ns, "out", `{podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}`)
	waitWarning(t, ns, "PolicyCancelled", "NetworkPolicy db ", "network.sameNamespace")

	setConfig(t, `tenants: {%s: {network: {sameNamespace: false}}}`, tenant)
	web, db := podIn(ns, "app=web"), podIn(ns, "app=db")
	wantReach(t, allowedOnly(web, db, "5432"), denied(podIn(ns), db), denied(db, web),
		allowed(podIn(sibling), db), allowed(web, hostAt(harness.DNSServiceIP), "53/UDP"))
	waitNoCondition(t, ns, "hedgerow.dev/Warning")
}
