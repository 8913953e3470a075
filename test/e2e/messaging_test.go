package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

// kafkaStack is the config of a stack, given its name and its broker's selector. Pods app=orders are its clients.
const kafkaStack = `
messaging:
  %s:
    untrusted: user-code
    brokers:
      - {name: kafka, preset: kafka, podSelector: %s, clients: [{podSelector: app=orders}]}
`

// newBrokerHome returns a tenant's namespace with a fenced and running broker, the pod kafka-0, and the stack's name.
func newBrokerHome(t *testing.T) (ns, stack string) {
	t.Helper()
	stack = unique("events")
	setConfig(t, kafkaStack, stack, "name=kafka")
	ns = newNamespace(t, tenantIs+unique("acme"), messagingIs+stack)
	waitReady(t, ns)
	createPod(t, ns, "kafka-0", "name=kafka")
	markReady(t, ns, "kafka-0")
	return ns, stack
}

func brokerIn(namespace string) reach.Endpoint { return podIn(namespace, "name=kafka") }

// fencedFlows is what holds for as long as the fence of kafkaStack stands.
func fencedFlows(namespace string) []flow {
	return []flow{
		denied(podIn(namespace, "app=web"), brokerIn(namespace)),
		denied(podIn("default"), brokerIn(namespace)),
		allowed(podIn(namespace, "app=orders"), brokerIn(namespace), "9092"),
	}
}

func TestFenceWithWrittenOutPorts(t *testing.T) {
	t.Parallel()
	stack, monitoring := unique("events"), newNamespace(t)
	setConfig(t, `
messaging:
  %s:
    untrusted: user-code
    brokers:
      - name: queue
        podSelector: app=queue
        clientPorts: [4222]
        memberPorts: [6222]
        clients:
          - podSelector: app in (orders,billing)
          - {namespace: %s, podSelector: app=prometheus, ports: [7777]}
`, stack, monitoring)
	ns := newNamespace(t, messagingIs+stack)
	waitReady(t, ns)

	broker := podIn(ns, "app=queue")
	wantReachNow(t,
		allowedOnly(broker, broker, "4222", "6222"),
		allowedOnly(podIn(ns, "app=orders"), broker, "4222"),
		allowedOnly(podIn(ns, "app=billing"), broker, "4222"),
		allowedOnly(podIn(monitoring, "app=prometheus"), broker, "7777"),
		denied(podIn(ns, "app=web"), broker), denied(podIn(ns, "app=prometheus"), broker),
		denied(podIn(monitoring, "app=orders"), broker), denied(podIn(monitoring, "app=queue"), broker),
		denied(podIn(ns, "app=orders", "user-code=x"), broker), denied(podIn(ns, "app=queue", "user-code=x"), broker),
		denied(podIn(monitoring, "app=prometheus", "user-code=x"), broker),
		denied(hostAt(publicIPv4), broker),
		// Without a tenant, all but the broker's ingress stays open.
		allowed(podIn(monitoring), podIn(ns, "app=web")), allowed(broker, podIn(monitoring)))
}

func TestKafkaAndZooKeeperPresets(t *testing.T) {
	t.Parallel()
	stack := unique("events")
	setConfig(t, `
messaging:
  %s:
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: name=zookeeper, clients: [{podSelector: name=kafka}]}
      - name: kafka
        preset: kafka
        podSelector: name=kafka
        clients: [{podSelector: app=orders}, {podSelector: app=prometheus, ports: [9404]}]
`, stack)
	ns := newNamespace(t, messagingIs+stack, tenantIs+unique("acme"))
	remote := newNamespace(t, clientOf(ns))
	waitReady(t, ns)

	kafka, zookeeper, client := brokerIn(ns), podIn(ns, "name=zookeeper"), podIn(ns, "app=orders")
	wantReachNow(t,
		allowed(zookeeper, zookeeper, "2181", "2888", "3888"),
		allowed(kafka, zookeeper, "2181"), denied(kafka, zookeeper, "2888", "3888"), denied(zookeeper, kafka),
		allowed(kafka, kafka, "9092", "9093"), // 9093 is KRaft's quorum.
		allowed(client, kafka, "9092"), denied(client, kafka, "9093", "9404"), denied(client, zookeeper),
		allowedOnly(podIn(ns, "app=prometheus"), kafka, "9404"),
		allowed(podIn(remote), kafka, "9092"), denied(podIn(remote), kafka, "9093"), denied(podIn(remote), zookeeper))
}

func TestClientLabelOpensBothEnds(t *testing.T) {
	t.Parallel()
	home, _ := newBrokerHome(t)
	ns := newNamespace(t, tenantIs+unique("globex"))
	waitReady(t, ns)
	app := podIn(ns, "app=any")
	wantReachNow(t, denied(app, brokerIn(home)))

	label(t, ns, clientOf(home))
	wantReach(t,
		allowed(app, brokerIn(home), "9092"), denied(app, brokerIn(home), "9093", "22"),
		denied(podIn(ns, "user-code=x"), brokerIn(home)),
		denied(app, podIn(home, "app=web")), denied(brokerIn(home), app))

	label(t, ns, "client.hedgerow.dev/"+home+"=false")
	wantReach(t, denied(app, brokerIn(home)))
	waitNothingOwned(t, ns, "messaging")
}

func TestClientMayComeBeforeItsBroker(t *testing.T) {
	t.Parallel()
	stack, home := unique("events"), unique("late")
	setConfig(t, kafkaStack, stack, "name=kafka")
	ns := newNamespace(t, tenantIs+unique("globex"), clientOf(home))
	waitQuota(t, ns, quantities{"pods": "20"})

	createNamespace(t, home, messagingIs+stack)
	waitReady(t, home)
	wantReach(t, allowed(podIn(ns), brokerIn(home), "9092"), denied(podIn(ns), podIn(home, "app=web")))
}

func TestClientLabelRestrictsNoEgress(t *testing.T) {
	t.Parallel()
	home, _ := newBrokerHome(t)
	ns := newNamespace(t, clientOf(home))
	waitReady(t, ns)
	wantReachNow(t, allowed(podIn(ns), brokerIn(home), "9092"), allowed(podIn(ns), podIn("default")))
}

func TestRemoteClientsCanBeNarrowed(t *testing.T) {
	t.Parallel()
	const config = `messaging: {%s: {brokers: [{name: k, preset: kafka, podSelector: name=kafka, remoteClients: %s}]}}`
	stack := unique("events")
	setConfig(t, config, stack, "app=orders")
	home := newNamespace(t, messagingIs+stack)
	ns := newNamespace(t, tenantIs+unique("globex"), clientOf(home))
	waitReady(t, home, ns)
	orders := podIn(ns, "app=orders")
	wantReach(t, allowed(orders, brokerIn(home), "9092"), denied(podIn(ns, "app=web"), brokerIn(home)))

	setConfig(t, config, stack, "none")
	wantReach(t, denied(orders, brokerIn(home)))
}

func setPodFinalizers(t *testing.T, namespace, name, finalizers string) {
	t.Helper()
	_, err := cluster.Client.CoreV1().Pods(namespace).Patch(harness.Context(t), name, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata": {"finalizers": [%s]}}`, finalizers), metav1.PatchOptions{})
	harness.Must(t, err)
}

func TestFenceGoesOnlyAfterItsLastPod(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	setPodFinalizers(t, ns, "kafka-0", `"example.com/still-stopping"`)
	deletePod(t, ns, "kafka-0")

	wantThroughout(t, fencedFlows(ns), func() {
		label(t, ns, "hedgerow.dev/messaging-")
		waitReason(t, ns, "WaitingForPods", "drop")
	})

	setPodFinalizers(t, ns, "kafka-0", "")
	waitReady(t, ns)
	harness.Must(t, same(ownedObjects{}, owned(t, ns, "messaging")))
	wantReachNow(t, allowed(podIn(ns, "app=web"), brokerIn(ns)), denied(podIn("default"), brokerIn(ns)))
}

func TestDropRemovesAFenceOverRunningPods(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	label(t, ns, "hedgerow.dev/messaging-")
	waitReason(t, ns, "WaitingForPods")

	wantThroughout(t, []flow{denied(podIn("default"), brokerIn(ns))}, func() {
		annotate(t, ns, "hedgerow.dev/drop=messaging")
		waitReady(t, ns)
	})
	harness.Must(t, same(ownedObjects{}, owned(t, ns, "messaging")))
	_, err := cluster.Client.CoreV1().Pods(ns).Get(harness.Context(t), "kafka-0", metav1.GetOptions{})
	harness.Must(t, err)
}

func TestDropWithoutOptOutDropsNothing(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	wantThroughout(t, fencedFlows(ns), func() {
		annotate(t, ns, "hedgerow.dev/drop=messaging")
		label(t, ns, profileIs+"adopt")
		waitNothingOwned(t, ns, "tenant")
	})
}

func TestMistypedStackKeepsBrokersFenced(t *testing.T) {
	t.Parallel()
	ns, stack := newBrokerHome(t)
	wantThroughout(t, fencedFlows(ns), func() {
		label(t, ns, messagingIs+stack+"x")
		waitReason(t, ns, "UnknownStack", stack+"x")
		label(t, ns, messagingIs+stack)
		waitReady(t, ns)
	})
}

func TestRenamedSelectorKeepsRunningBrokersFenced(t *testing.T) {
	t.Parallel()
	ns, stack := newBrokerHome(t)
	web := podIn(ns, "app=web")
	wantThroughout(t, fencedFlows(ns), func() {
		setConfig(t, kafkaStack, stack, "component=broker")
		waitReason(t, ns, "WaitingForPods")
	})
	wantReachNow(t, denied(web, podIn(ns, "component=broker")))

	deletePod(t, ns, "kafka-0")
	waitReady(t, ns)
	wantReachNow(t, allowed(web, brokerIn(ns)), denied(web, podIn(ns, "component=broker")))
}

func TestFenceGoesWhenAnotherCoversItsPods(t *testing.T) {
	t.Parallel()
	ns, stack := newBrokerHome(t)
	wantThroughout(t, fencedFlows(ns), func() {
		setConfig(t, `
messaging:
  %s:
    brokers:
      - {name: renamed, preset: kafka, podSelector: name=kafka, clients: [{podSelector: "app in (orders,billing)"}]}
`, stack)
		wantReach(t, allowed(podIn(ns, "app=billing"), brokerIn(ns), "9092"))
		cluster.Eventually(t, func() error { return same(1, len(ownedPolicies(t, ns, "messaging"))) })
	})
	waitReady(t, ns)
}

func TestFailedPodReadKeepsTheFence(t *testing.T) {
	serial(t)
	ns, _ := newBrokerHome(t)
	deletePod(t, ns, "kafka-0")
	restore := revoke(t, "list", "", "pods")

	wantThroughout(t, fencedFlows(ns), func() {
		label(t, ns, "hedgerow.dev/messaging-")
		cluster.Eventually(t, func() error {
			return mentions(cluster.Condition(t, ns, readyCondition).Message, "pods", "forbidden")
		})
	})

	restore()
	waitNothingOwned(t, ns, "messaging")
}
