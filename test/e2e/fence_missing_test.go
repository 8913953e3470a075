package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

func TestABrokerWhoseFenceIsRefusedIsShut(t *testing.T) {
	t.Parallel()
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, kafkaStack, stack, "name=kafka")
	const allButFences = `expression: "!object.metadata.name.startsWith('hedgerow-messaging-')"`
	admit := refuseIn(t, ns, "CREATE", "networkpolicies", allButFences, func() error {
		probe := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Name: "hedgerow-messaging-probe"}}
		_, err := cluster.Client.NetworkingV1().NetworkPolicies(ns).Create(harness.Context(t), probe,
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
	label(t, ns, tenantIs+unique("acme"), messagingIs+stack)
	waitReason(t, ns, "WriteFailed", "hedgerow-messaging-kafka")
	wantReachNow(t, denied(podIn("default"), brokerIn(ns)), allowed(podIn(ns), podIn(ns, "app=web")))
	admit()
	wantReach(t, fencedFlows(ns)...)
}

func TestABrokerWhoseFenceIsDeletedIsShut(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	annotate(t, ns, "hedgerow.dev/paused=true")
	waitReason(t, ns, "Paused")
	deletePolicy(t, ns, ownedPolicies(t, ns, "messaging")[0].Name)
	wantReachNow(t, denied(podIn("default"), brokerIn(ns)), denied(podIn(ns), brokerIn(ns)))
}

func TestAFenceOutlivesItsRecordAndItsLabel(t *testing.T) {
	t.Parallel()
	ns, _ := newBrokerHome(t)
	wantThroughout(t, fencedFlows(ns), func() {
		// As with `kubectl replace`, both go in one write.
		cluster.MustKubectl(t, "patch", "namespace", ns, "--type=merge", "--patch",
			`{"metadata": {"annotations": null, "labels": {"hedgerow.dev/messaging": null}}}`)
		waitReason(t, ns, "WaitingForPods")
	})
	harness.Must(t, mentions(cluster.Condition(t, ns, fencedCondition).Message, "messaging"))
	deletePod(t, ns, "kafka-0")
	waitNothingOwned(t, ns, "messaging")
}

// It is serial, since each other test's change of the config would parse these addresses again.
func TestABrokerWithThousandsOfClientAddressesIsFenced(t *testing.T) {
	var addresses []string
	for i := range 8000 {
		addresses = append(addresses, fmt.Sprintf("10.200.%d.%d", i/250, i%250))
	}
	stack := unique("events")
	setConfig(t, strings.Replace(kafkaStack, "podSelector: app=orders", "cidrs: [%s]", 1),
		stack, "name=kafka", strings.Join(addresses, ", "))
	ns := newNamespace(t, messagingIs+stack)
	waitReady(t, ns)
	wantReachNow(t, allowed(hostAt("10.200.31.249"), brokerIn(ns), "9092"), denied(hostAt("10.200.32.0"), brokerIn(ns)))
}

func TestBreakGlassThatAQuotaRefusesIsNotOpened(t *testing.T) {
	t.Parallel()
	ns := newNamespace(t, tenantIs+unique("acme"))
	waitReady(t, ns)
	const count = "count/networkpolicies.networking.k8s.io"
	cluster.MustKubectl(t, "create", "quota", "policies", "--namespace", ns, "--hard", count+"=2")
	cluster.Eventually(t, func() error {
		quota, err := cluster.Client.CoreV1().ResourceQuotas(ns).Get(harness.Context(t), "policies", metav1.GetOptions{})
		harness.Must(t, err)
		used := quota.Status.Used[count]
		return same("2", used.String())
	})
	until := openFor(t, ns, time.Hour)
	waitReason(t, ns, "WriteFailed", "hedgerow-open-ingress", "exceeded quota")
	waitNoCondition(t, ns, warningCondition)
	status, err := cluster.Hedgerow(harness.Context(t), "status", ns, "-o", "json")
	harness.Must(t, err)
	if !strings.Contains(status.Stdout, "WriteFailed") || strings.Contains(status.Stdout, "Opened") {
		t.Errorf("status says:\n%s", status.Stdout)
	}
	cluster.MustKubectl(t, "delete", "quota", "policies", "--namespace", ns)
	waitWarning(t, ns, "Opened", until)
}
