package e2e

import (
	"testing"

	"hedgerow.dev/hedgerow/controller/reach"
)

// meshAndStack is the config of a mesh and a stack, given the mesh, its control-plane namespace and the stack.
const meshAndStack = `
meshes:
  %s: {namespace: %s}
messaging:
  %s:
    untrusted: user-code
    brokers:
      - name: kafka
        podSelector: name=kafka
        clientPorts: [9092]
        memberPorts: [9093]
        clients: [{podSelector: app=orders}]
`

func TestTenantMeshAndBrokerCompose(t *testing.T) {
	t.Parallel()
	tenant, mesh, stack := unique("acme"), unique("mesh"), unique("events")
	controlPlane, gateway := newNamespace(t), newNamespace(t)
	setConfig(t, meshAndStack+`
tenants:
  %s: {network: {ingress: [{namespace: %s, ports: [80, 9092]}]}}
`, mesh, controlPlane, stack, tenant, gateway)
	home := newNamespace(t, tenantIs+tenant, meshIs+mesh, messagingIs+stack)
	sibling := newNamespace(t, tenantIs+tenant)
	member := newNamespace(t, tenantIs+unique("globex"), meshIs+mesh)
	client := newNamespace(t, tenantIs+unique("initech"), clientOf(home))
	rival := newNamespace(t, tenantIs+unique("hooli"))
	waitReady(t, home, sibling, member, client, rival)

	type expectation func(from, to reach.Endpoint) flow
	all := func(from, to reach.Endpoint) flow { return allowed(from, to) }
	none := func(from, to reach.Endpoint) flow { return denied(from, to) }
	only := func(ports ...string) expectation {
		return func(from, to reach.Endpoint) flow { return allowedOnly(from, to, ports...) }
	}
	broker, web := brokerIn(home), podIn(home, "app=web")
	var flows []flow
	for _, row := range []struct {
		other                       reach.Endpoint
		toBroker, toWeb, fromEither expectation
	}{
		{podIn(home, "app=orders"), only("9092"), all, all},
		{podIn(home, "app=orders", "user-code=x"), none, all, all},
		{podIn(home, "app=other"), none, all, all},
		{podIn(home), none, all, all},
		{podIn(home, "name=zookeeper"), none, all, all},
		{podIn(sibling, "app=orders"), none, all, all},
		{podIn(sibling, "name=kafka"), none, all, all},
		{podIn(member, "app=orders"), none, all, all},
		{podIn(controlPlane, "app=istiod"), none, all, all},
		{podIn(client), only("9092"), none, none},
		{podIn(client, "user-code=x"), none, none, none},
		{podIn(gateway), none, only("80", "9092"), none},
		{podIn(rival, "app=orders"), none, none, none},
		{podIn("default", "app=orders"), none, none, none},
		{hostAt(publicIPv4), none, none, all},
		{hostAt("10.1.2.3"), none, none, none},
	} {
		flows = append(flows, row.toBroker(row.other, broker), row.toWeb(row.other, web),
			row.fromEither(broker, row.other), row.fromEither(web, row.other))
	}
	wantReach(t, append(flows, allowedOnly(broker, broker, "9092", "9093"))...)
}

func TestBrokerStaysFencedAsOtherFeaturesComeAndGo(t *testing.T) {
	t.Parallel()
	tenant, mesh, stack, controlPlane := unique("acme"), unique("mesh"), unique("events"), newNamespace(t)
	setConfig(t, meshAndStack, mesh, controlPlane, stack)
	ns := newNamespace(t, messagingIs+stack)
	waitReady(t, ns)
	createPod(t, ns, "kafka-0", "name=kafka")

	wantThroughout(t, append(fencedFlows(ns)[:2], denied(podIn(controlPlane), brokerIn(ns))), func() {
		label(t, ns, tenantIs+tenant, meshIs+mesh)
		waitReason(t, ns, "Reconciled", "tenant", "mesh", "messaging")
		label(t, ns, "hedgerow.dev/tenant-", "hedgerow.dev/mesh-", "hedgerow.dev/messaging-")
		waitReason(t, ns, "WaitingForPods")
		waitNothingOwned(t, ns, "tenant", "mesh")
		label(t, ns, tenantIs+tenant, meshIs+mesh)
		waitLabels(t, ns, memberOfIs+mesh)
		waitQuota(t, ns, quantities{"pods": "20"})
	})
}

func TestFencingNeverOpensATenantsBroker(t *testing.T) {
	t.Parallel()
	stack := unique("events")
	setConfig(t, kafkaStack, stack, "name=kafka")
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)

	outsider := podIn("default")
	wantThroughout(t, []flow{denied(outsider, brokerIn(ns)), denied(outsider, podIn(ns))}, func() {
		label(t, ns, messagingIs+stack)
		wantReach(t, fencedFlows(ns)...)
		waitReason(t, ns, "Reconciled", "messaging")
		label(t, ns, "hedgerow.dev/messaging-")
		waitNothingOwned(t, ns, "messaging")
		wantReach(t, allowed(podIn(ns), brokerIn(ns)))
	})
}

func TestTenantPodIsIsolatedWhateverItsLabels(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	for _, labels := range [][]string{
		nil, {"name=kafka"}, {"name=kafka", "user-code=x"}, {"name=other"}, {"notebook-name=x"}, {"app=orders"},
	} {
		pod := podIn(ns, labels...)
		wantReachNow(t, denied(podIn("default"), pod), denied(pod, podIn("default")))
	}
}

func TestRetainedMeshPolicyGainsTheCarveOut(t *testing.T) {
	t.Parallel()
	mesh, stack, controlPlane := unique("mesh"), unique("events"), newNamespace(t)
	setConfig(t, meshAndStack, mesh, controlPlane, stack)
	ns, peer := newNamespace(t, meshIs+mesh), newNamespace(t, meshIs+mesh)
	waitReady(t, ns, peer)
	label(t, ns, meshIs+"mistyped")
	waitReason(t, ns, "UnknownMesh")

	label(t, ns, messagingIs+stack)
	wantReach(t, append(fencedFlows(ns),
		denied(podIn(peer), brokerIn(ns)), denied(podIn(controlPlane), brokerIn(ns)),
		allowed(podIn(peer), podIn(ns, "app=web")), denied(podIn("default"), podIn(ns, "app=web")))...)
}

func TestTenantChangeNeverOpensToAThird(t *testing.T) {
	t.Parallel()
	before, after := unique("acme"), unique("globex")
	ns, peer := newNamespace(t, tenantIs+before), newNamespace(t, tenantIs+after)
	waitReady(t, ns, peer)
	wantThroughout(t, []flow{denied(podIn("default"), podIn(ns)), denied(podIn(ns), podIn("default"))}, func() {
		label(t, ns, tenantIs+after)
		wantReach(t, allowed(podIn(peer), podIn(ns)), allowed(podIn(ns), podIn(peer)))
	})
}
