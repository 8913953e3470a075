package e2e

import (
	"path/filepath"
	"slices"
	"testing"
)

// applyExample applies an example as its reader would. Its config and its namespaces last until the test ends.
func applyExample(t *testing.T, name string, namespaces ...string) {
	t.Helper()
	borrowConfig(t)
	for _, namespace := range namespaces {
		waitNamespaceGone(t, namespace)
		t.Cleanup(func() { deleteNamespace(t, namespace) })
	}
	cluster.MustKubectl(t, "apply", "-k", filepath.Join(cluster.Root, "manifests", "examples", name))
}

func TestOpenServerlessExample(t *testing.T) {
	releaseClaimsAtEnd(t)
	const ns = "openserverless"
	removeWorkloadRights(t)
	t.Cleanup(func() { removeWorkloadRights(t) })
	mark := cluster.Audit.Mark()
	applyExample(t, "openserverless", ns)
	rollOutStatefulSet(t, ns, "zookeeper")
	rollOutStatefulSet(t, ns, "kafka")
	waitReady(t, ns)
	wantBrokerWrites(t, mark, ns, slices.Concat(
		[]string{createFence, createFence, "patch services/zookeeper", patchZooKeeper}, startWrites("kafka"))...)

	kafka, zookeeper := brokerIn(ns), podIn(ns, "name=zookeeper")
	prometheus := podIn(ns, "app.kubernetes.io/name=prometheus", "app.kubernetes.io/instance=openserverless-prometheus")
	flows := []flow{
		allowedOnly(zookeeper, zookeeper, "2181", "2888", "3888"), denied(zookeeper, kafka),
		allowedOnly(kafka, zookeeper, "2181"), allowedOnly(podIn(ns, "name=invoker"), zookeeper, "2181"),
		denied(podIn(ns, "name=controller"), zookeeper), denied(podIn(ns), kafka),
		allowedOnly(prometheus, kafka, "9071", "9888"), denied(podIn(ns, "app.kubernetes.io/name=prometheus"), kafka),
	}
	for _, name := range []string{"name=controller", "name=invoker", "name=scheduler", "name=kafka"} {
		action := podIn(ns, name, "user-action-pod=true")
		flows = append(flows, allowedOnly(podIn(ns, name), kafka, "9092"), denied(podIn("default", name), kafka),
			denied(action, kafka), denied(action, zookeeper))
	}
	wantReachNow(t, flows...)
}

func TestStrimziExample(t *testing.T) {
	const ns, client = "kafka", "orders"
	applyExample(t, "strimzi", ns, client)
	waitReady(t, ns, client)
	broker := strimziPod(ns, "events", "kafka")
	flows := []flow{
		allowedOnly(broker, broker, "9090", "9091", "9092", "9093", "9404"),
		allowedOnly(podIn("default", "strimzi.io/kind=cluster-operator"), broker, "9090", "9091", "8443", "9404"),
		allowedOnly(podIn(client), broker, "9092", "9093", "9404"),
		allowedOnly(podIn(ns, "strimzi.io/kind=KafkaConnect"), broker, "9092", "9093", "9404"),
		allowedOnly(podIn(ns), broker, "9404"), allowedOnly(strimziPod(ns, "other", "kafka"), broker, "9404"),
	}
	for _, helper := range []string{"entity-operator", "kafka-exporter", "cruise-control"} {
		flows = append(flows, allowedOnly(strimziPod(ns, "events", helper), broker, "9091", "9404"))
	}
	wantReachNow(t, flows...)

	createStrimziPolicy(t, ns, `{ports: [{port: 9092}]}`)
	waitReason(t, ns, "FenceWidened", "events-network-policy-kafka", "9092",
		"networkPolicyPeers that name only strimzi.io/name=events-kafka", "{any: true, ports: [PORT]}",
		"STRIMZI_NETWORK_POLICY_GENERATION")

	deletePolicy(t, ns, "events-network-policy-kafka")
	createStrimziPolicy(t, ns,
		`{ports: [{port: 9092}], from: [{podSelector: {matchLabels: {strimzi.io/name: events-kafka}}}]}`)
	// Unlike the condition, status cannot be left over from the moment with no policy.
	waitConverged(t, ns)
	wantReachNow(t, flows...)
}
