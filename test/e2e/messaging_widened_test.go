package e2e

import (
	"fmt"
	"testing"

	"hedgerow.dev/hedgerow/controller/reach"
)

func TestWiderPolicyFailsReadyUntilItIsTolerated(t *testing.T) {
	t.Parallel()
	stack := unique("events")
	setConfig(t, oneBroker, stack, "tolerate: [other-*]", "name=kafka")
	ns := newNamespace(t, messagingIs+stack)
	waitReady(t, ns)

	mark := cluster.Audit.Mark()
	createPolicy(t, ns, "legacy-jmx", `{podSelector: {}, ingress: [{ports: [{port: 9999}]}]}`)
	waitReason(t, ns, "FenceWidened", "legacy-jmx", "9999", "tolerate")
	waitEvent(t, ns, "FenceWidened", "legacy-jmx")

	setConfig(t, oneBroker, stack, "tolerate: [legacy-*]", "name=kafka")
	waitWarning(t, ns, "FenceWidened", "legacy-jmx", "9999")
	waitReady(t, ns)

	deletePolicy(t, ns, "legacy-jmx")
	waitNoCondition(t, ns, warningCondition)
	wantBrokerWrites(t, mark, ns)
}

func TestPolicyThatOpensNoBrokerFurtherIsNotReported(t *testing.T) {
	t.Parallel()
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, kafkaStack, stack, "name=kafka")
	for name, spec := range map[string]string{
		"deny-all":   `{podSelector: {}, policyTypes: [Ingress]}`,
		"egress":     `{podSelector: {}, policyTypes: [Egress], egress: [{}]}`,
		"other-name": `{podSelector: {matchLabels: {name: web}}, ingress: [{}]}`,
		"other-key":  `{podSelector: {matchLabels: {app: web}}, ingress: [{}]}`,
		"narrower": `{podSelector: {}, ingress: [{ports: [{port: 9092}], from: [{podSelector: {
			matchLabels: {app: orders, tier: gold}, matchExpressions: [{key: user-code, operator: DoesNotExist}]}}]}]}`,
	} {
		createPolicy(t, ns, name, spec)
	}
	label(t, ns, messagingIs+stack)
	waitReady(t, ns)
	waitNoCondition(t, ns, warningCondition)
}

// Each row is the ingress of a chart's policy by default, and with networkPolicy.allowExternal=false.
func TestOnlyTurningOffBitnamisPolicyClosesIt(t *testing.T) {
	t.Parallel()
	const (
		release = `{matchLabels: {app.kubernetes.io/instance: bus}}`
		clients = `from: [{podSelector: ` + release + `}, {podSelector: {matchLabels: {bus-client: "true"}}}]`
	)
	for chart, ingress := range map[string]string{
		"kafka":    `{ports: [{port: 9092}, {port: 9093}, {port: 9094}], %s}`,
		"redis":    `{ports: [{port: 6379}], %s}, {ports: [{port: 9121}]}`,
		"rabbitmq": `{ports: [{port: 4369}, {port: 5672}, {port: 25672}, {port: 15672}], %s}, {ports: [{port: 9419}]}`,
	} {
		stack, ns := unique("events"), newNamespace(t)
		setConfig(t, `messaging: {%s: {brokers: [{name: a, preset: %s, podSelector: name=%[2]s}]}}`, stack, chart)
		label(t, ns, messagingIs+stack)
		waitReady(t, ns)
		// The chart selects by other labels than the fence, so only a pod shows that they overlap.
		createPod(t, ns, "bus-0", "name="+chart, "app.kubernetes.io/instance=bus")
		for name, peers := range map[string]string{"by-default": "", "not-external": clients} {
			createPolicy(t, ns, name, fmt.Sprintf(`{podSelector: `+release+`, ingress: [`+ingress+`]}`, peers),
				"app.kubernetes.io/managed-by=Helm", "helm.sh/chart="+chart+"-1.0.0")
			waitReason(t, ns, "FenceWidened", name, "set networkPolicy.enabled=false)")
			deletePolicy(t, ns, name)
			waitReady(t, ns)
		}
	}
}

// strimziPod has the labels that Strimzi gives to a component of a Kafka cluster.
func strimziPod(ns, kafkaCluster, component string) reach.Endpoint {
	return podIn(ns, "strimzi.io/kind=Kafka", "strimzi.io/cluster="+kafkaCluster,
		"strimzi.io/name="+kafkaCluster+"-"+component, "app.kubernetes.io/name="+component)
}

// createStrimziPolicy creates what Strimzi generates for the cluster "events", with these rules for its listeners.
func createStrimziPolicy(t *testing.T, ns, listeners string) {
	t.Helper()
	const (
		brokers  = `{matchLabels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka}}`
		operator = `{namespaceSelector: {}, podSelector: {matchLabels: {strimzi.io/kind: cluster-operator}}}`
	)
	createPolicy(t, ns, "events-network-policy-kafka", fmt.Sprintf(`
podSelector: %[1]s
ingress:
  - {ports: [{port: 9090}], from: [{podSelector: %[1]s}, %[2]s]}
  - ports: [{port: 9091}]
    from:
      - podSelector: %[1]s
      - %[2]s
      - podSelector: {matchLabels: {strimzi.io/name: events-entity-operator}}
      - podSelector: {matchLabels: {strimzi.io/name: events-kafka-exporter}}
      - podSelector: {matchLabels: {strimzi.io/name: events-cruise-control}}
  - {ports: [{port: 8443}], from: [%[2]s]}
  - {ports: [{port: 9404}]}
  - %[3]s`, brokers, operator, listeners),
		"strimzi.io/cluster=events", "app.kubernetes.io/managed-by=strimzi-cluster-operator")
}
