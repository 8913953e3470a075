package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/test/harness"
)

// brokerYAML has a broker's objects in the wrong order, and in another namespace.
func brokerYAML(name string) string {
	return statefulSetYAML(name) + fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {clusterIP: None, selector: {name: %[1]s}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: default}, data: {retention: 7d}}
`, name)
}

func bothBrokers() map[string]string {
	return map[string]string{"zookeeper": brokerYAML("zookeeper"), "kafka.yaml": brokerYAML("kafka")}
}

func startWrites(name string) []string {
	return []string{"patch configmaps/" + name, "patch services/" + name, "patch statefulsets/" + name}
}

// newManagedKafka returns a namespace with a managed Kafka that has rolled out, and its stack and source's name.
func newManagedKafka(t *testing.T) (ns, stack string) {
	t.Helper()
	installWorkloadRights(t)
	stack = unique("events")
	putWorkloads(t, stack, map[string]string{"kafka": brokerYAML("kafka")})
	setConfig(t, oneBroker, stack, "restart: true, workloads: "+stack, "name=kafka")
	ns = newNamespace(t, messagingIs+stack)
	rollOutStatefulSet(t, ns, "kafka")
	waitReady(t, ns)
	return ns, stack
}

func TestManagedBrokersStartInOrderAndGoInReverse(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	stack := unique("events")
	putWorkloads(t, stack, bothBrokers())
	setConfig(t, twoBrokers, stack, "restart: true\n    workloads: "+stack)

	mark := cluster.Audit.Mark()
	ns := newNamespace(t, messagingIs+stack)
	waitReason(t, ns, "RollingOut", "zookeeper")
	first := slices.Concat([]string{createFence, createFence}, startWrites("zookeeper"))
	wantBrokerWrites(t, mark, ns, first...)
	rollOutStatefulSet(t, ns, "zookeeper")
	rollOutStatefulSet(t, ns, "kafka")
	waitConverged(t, ns)
	wantBrokerWrites(t, mark, ns, slices.Concat(first, startWrites("kafka"))...)

	mark = cluster.Audit.Mark()
	label(t, ns, "hedgerow.dev/messaging-")
	waitReason(t, ns, "WaitingForPods")
	wantBrokerWrites(t, mark, ns)

	setPodFinalizers(t, ns, "kafka-0", `"example.com/still-stopping"`)
	annotate(t, ns, "hedgerow.dev/drop=workloads,messaging")
	waitReason(t, ns, "WaitingForPods", "StatefulSet", "kafka is being deleted")
	wantBrokerWrites(t, mark, ns, "delete statefulsets/kafka")
	setPodFinalizers(t, ns, "kafka-0", "")
	wantBrokerWrites(t, mark, ns,
		"delete statefulsets/kafka", "delete services/kafka", "delete configmaps/kafka",
		"delete statefulsets/zookeeper", "delete services/zookeeper", "delete configmaps/zookeeper",
		"delete policy", "delete policy")
	waitNoCondition(t, ns, readyCondition, fencedCondition)
	harness.Must(t, same("data-kafka-0 data-zookeeper-0", cluster.MustKubectl(t, "get", "pvc", "-n", ns, "-o",
		"jsonpath={.items[*].metadata.name}{.items[*].metadata.deletionTimestamp}")))
}

func TestManagedObjectIsAppliedWhenChangedOrMissing(t *testing.T) {
	t.Parallel()
	ns, stack := newManagedKafka(t)
	mark := cluster.Audit.Mark()
	cluster.MustKubectl(t, "-n", ns, "annotate", "statefulset/kafka", "example.com/owner=data-team")
	cluster.MustKubectl(t, "-n", ns, "patch", "configmap/kafka", "-p", `{"data": {"retention": "1d"}}`)

	upgraded := "# The next release.\n" + strings.Replace(brokerYAML("kafka"), "broker:1", "broker:2", 1)
	putWorkloads(t, stack, map[string]string{"kafka": upgraded})
	waitReason(t, ns, "RollingOut", "kafka")
	rollOutStatefulSet(t, ns, "kafka")
	waitReady(t, ns)
	harness.Must(t, same("broker:2", podsNamed(t, ns, "kafka")[0].Spec.Containers[0].Image))
	set, err := getStatefulSet(t, ns, "kafka")
	harness.Must(t, err)
	harness.Must(t, same("data-team", set.Annotations["example.com/owner"]))

	harness.Must(t, cluster.Client.CoreV1().Services(ns).Delete(harness.Context(t), "kafka", metav1.DeleteOptions{}))
	wantBrokerWrites(t, mark, ns, patchKafka, "patch services/kafka")
}

func TestBadWorkloadsLeaveARunningBrokerAsItIs(t *testing.T) {
	t.Parallel()
	ns, stack := newManagedKafka(t)
	mark := cluster.Audit.Mark()
	// Each text also changes the ConfigMap, which must not be applied either.
	good := strings.Replace(brokerYAML("kafka"), "7d", "1d", 1)
	edit := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	retention := func(policy string) string {
		return edit("  replicas: 1", "  persistentVolumeClaimRetentionPolicy: {"+policy+": Delete}")
	}
	for _, c := range []struct{ text, cause string }{
		{edit("{labels: {name: kafka}}", "{labels: {name: other}}"), "would not select"},
		{retention("whenDeleted"), "volume claims"},
		{edit("      containers:", "      hostNetwork: true\n      containers:"), "hostNetwork"},
		{retention("whenScaled"), "volume claims"},
		{edit("kind: Service", "kind: Secret"), `"Secret"`},
		{edit("replicas:", "replicaz:"), "replicaz"},
		{good[:len(good)-6], "yaml: line"},
		{"", "no manifest"},
	} {
		putWorkloads(t, stack, map[string]string{"kafka": c.text})
		waitReason(t, ns, "InvalidWorkloads", stack, "kafka", c.cause)
	}
	event := waitEvent(t, harness.Namespace, "InvalidWorkloads", "would not select")
	harness.Must(t, same(stack, event.InvolvedObject.Name))

	putWorkloads(t, stack, map[string]string{"kafak": good})
	waitReason(t, ns, "InvalidWorkloads", "no such key", "kafak")
	harness.Must(t, cluster.Client.CoreV1().ConfigMaps(harness.Namespace).Delete(harness.Context(t), stack,
		metav1.DeleteOptions{}))
	waitReason(t, ns, "InvalidWorkloads", "no ConfigMap", "hedgerow.dev/workloads=true")
	// Without an opt-out, and under a mistyped one, drop does nothing.
	annotate(t, ns, "hedgerow.dev/drop=workloads")
	label(t, ns, messagingIs+stack+"x")
	waitReason(t, ns, "UnknownStack")
	label(t, ns, "hedgerow.dev/messaging-", "hedgerow.dev/mesaging="+stack)
	waitReason(t, ns, "InvalidLabel")
	wantBrokerWrites(t, mark, ns)

	label(t, ns, messagingIs+stack, "hedgerow.dev/mesaging-")
	putWorkloads(t, stack, map[string]string{"kafka": good})
	waitReady(t, ns)
	wantBrokerWrites(t, mark, ns, "patch configmaps/kafka")
}

func TestRefusedWorkloadBlocksOnlyTheBrokersAfterIt(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	stack, manifests := unique("events"), bothBrokers()
	manifests["zookeeper"] = strings.Replace(manifests["zookeeper"], "replicas: 1", "replicas: -1", 1)
	putWorkloads(t, stack, manifests)
	setConfig(t, twoBrokers, stack, "workloads: "+stack)
	ns := newNamespace(t, messagingIs+stack, tenantIs+unique("acme"))

	waitReason(t, ns, "WriteFailed", "zookeeper", "spec.replicas")
	harness.Must(t, same(stack, waitEvent(t, harness.Namespace, "WriteFailed", ns, "spec.replicas").InvolvedObject.Name))
	waitQuota(t, ns, quantities{"pods": "20"})
	wantReachNow(t, fencedFlows(ns)...)
	harness.Must(t, absent(getStatefulSet(t, ns, "kafka")))

	putWorkloads(t, stack, bothBrokers())
	waitReason(t, ns, "RollingOut", "zookeeper")
	harness.Must(t, absent(getStatefulSet(t, ns, "kafka")))
}

func TestSomeoneElsesWorkloadIsLeftAloneUntilHandedOver(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	stack, ns := unique("events"), newNamespace(t)
	theirs := decode[corev1.ConfigMap](t, `{metadata: {name: kafka}, data: {theirs: kept}}`)
	_, err := cluster.Client.CoreV1().ConfigMaps(ns).Create(harness.Context(t), theirs, metav1.CreateOptions{})
	harness.Must(t, err)
	putWorkloads(t, stack, map[string]string{"kafka": brokerYAML("kafka")})
	setConfig(t, oneBroker, stack, "workloads: "+stack, "name=kafka")

	mark := cluster.Audit.Mark()
	label(t, ns, messagingIs+stack)
	waitReason(t, ns, "NameConflict", "ConfigMap", "kafka", "app.kubernetes.io/managed-by=hedgerow")
	wantBrokerWrites(t, mark, ns, createFence)

	cluster.MustKubectl(t, "-n", ns, "label", "configmap/kafka", "app.kubernetes.io/managed-by=hedgerow",
		"hedgerow.dev/feature=messaging")
	wantBrokerWrites(t, mark, ns, append([]string{createFence}, startWrites("kafka")...)...)
	merged, err := cluster.Client.CoreV1().ConfigMaps(ns).Get(harness.Context(t), "kafka", metav1.GetOptions{})
	harness.Must(t, err)
	harness.Must(t, same(map[string]string{"theirs": "kept", "retention": "7d"}, merged.Data))
}

func TestWhatKubectlPrintsServesAsWorkloads(t *testing.T) {
	t.Parallel()
	installWorkloadRights(t)
	origin, stack := newNamespace(t), unique("events")
	_, err := cluster.KubectlInput(harness.Context(t), strings.Replace(brokerYAML("kafka"), "default", origin, 1),
		"apply", "-n", origin, "-f", "-")
	harness.Must(t, err)
	putWorkloads(t, stack, map[string]string{
		"kafka": cluster.MustKubectl(t, "get", "-n", origin, "statefulset,service,configmap", "kafka", "-o", "yaml"),
	})
	setConfig(t, oneBroker, stack, "workloads: "+stack, "name=kafka")

	mark := cluster.Audit.Mark()
	ns := newNamespace(t, messagingIs+stack)
	waitReason(t, ns, "RollingOut")
	wantBrokerWrites(t, mark, ns, append([]string{createFence}, startWrites("kafka")...)...)
}

func TestNoBrokerStartsOrRestartsWithoutItsRightsAndFence(t *testing.T) {
	releaseClaimsAtEnd(t)
	removeWorkloadRights(t)
	managed, restarting := unique("events"), unique("events")
	putWorkloads(t, managed, map[string]string{"kafka": brokerYAML("kafka")})
	setConfig(t, `
messaging:
  %[1]s: {workloads: %[1]s, brokers: [{name: kafka, preset: kafka, podSelector: name=kafka}]}
  %[2]s: {restart: true, brokers: [{name: kafka, preset: kafka, podSelector: name=kafka}]}`, managed, restarting)
	// optIn returns two namespaces, in which the broker is yet to start, and to restart.
	optIn := func() []string {
		running := newNamespace(t)
		runStatefulSet(t, running, "kafka")
		label(t, running, messagingIs+restarting)
		return []string{newNamespace(t, messagingIs+managed), running}
	}
	for _, ns := range optIn() {
		waitReason(t, ns, "WriteFailed", workloadsComponent)
		wantReachNow(t, denied(podIn(ns), brokerIn(ns)))
	}

	installWorkloadRights(t)
	revoke(t, "create", "networking.k8s.io", "networkpolicies")
	mark := cluster.Audit.Mark()
	for _, ns := range optIn() {
		waitReason(t, ns, "WriteFailed", "NetworkPolicy")
		wantNoRequests(t, objectWrites(t, mark, ns).Resource("statefulsets", "services", "configmaps"))
	}
}
