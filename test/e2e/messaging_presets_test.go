package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

func portsFrom(first, last int) (ports []string) {
	for port := first; port <= last; port++ {
		ports = append(ports, strconv.Itoa(port))
	}
	return ports
}

func TestEveryPresetOpensItsPortsAndNoOthers(t *testing.T) {
	t.Parallel()
	type ports struct{ client, member []string }
	rabbitMQ := ports{
		[]string{"5672", "5671", "5552", "5551"},
		slices.Concat([]string{"4369", "25672"}, portsFrom(6000, 6500), portsFrom(35672, 35682)),
	}
	presets := map[string]ports{
		"confluent":         {[]string{"9071"}, []string{"9072", "9074"}},
		"redpanda":          {[]string{"9093"}, []string{"33145", "9644"}},
		"kafka":             {[]string{"9092"}, []string{"9093", "9094"}},
		"strimzi":           {[]string{"9092", "9093"}, []string{"9090", "9091"}},
		"zookeeper":         {[]string{"2181"}, []string{"2888", "3888"}},
		"nats":              {[]string{"4222"}, []string{"6222"}},
		"rabbitmq":          rabbitMQ,
		"rabbitmq-operator": rabbitMQ,
		"redis":             {[]string{"6379", "26379"}, []string{"16379"}},
		"mosquitto":         {[]string{"1883", "8883"}, nil},
		"pulsar": {
			[]string{"6650", "6651"},
			[]string{"8080", "8443", "3181", "2181", "2888", "3888", "2281", "6648", "6649", "6750", "6751"},
		},
	}
	stack, brokers := unique("events"), ""
	for name := range presets {
		brokers += fmt.Sprintf("{name: %[1]s, preset: %[1]s, podSelector: name=%[1]s, clients: [{podSelector: uses=%[1]s}]},",
			name)
	}
	setConfig(t, `messaging: {%s: {brokers: [%s]}}`, stack, brokers)
	ns := newNamespace(t, messagingIs+stack, tenantIs+unique("acme"))
	remote := newNamespace(t, clientOf(ns), tenantIs+unique("globex"))
	waitReady(t, ns, remote)

	var flows []flow
	for name, ports := range presets {
		broker := podIn(ns, "name="+name)
		fromAfar := allowedOnly(podIn(remote), broker, ports.client...)
		if name == "zookeeper" {
			fromAfar = denied(podIn(remote), broker)
		}
		flows = append(flows, fromAfar,
			allowedOnly(broker, broker, slices.Concat(ports.client, ports.member)...),
			allowedOnly(podIn(ns, "uses="+name), broker, ports.client...),
			denied(podIn(ns), broker), denied(podIn("default", "name="+name), broker), denied(hostAt(publicIPv4), broker))
	}
	wantReach(t, flows...)

	for _, component := range []string{"rabbitmq-operator", "messaging-topology-operator"} {
		is, operated := "app.kubernetes.io/component="+component, podIn(ns, "name=rabbitmq-operator")
		wantPresetReach(t, ns, allowedOnly(podIn("rabbitmq-system", is), operated, "15672", "15671"),
			denied(podIn("default", is), operated), denied(podIn("rabbitmq-system"), operated),
			denied(podIn("rabbitmq-system", is), podIn(ns, "name=rabbitmq")))
	}
}

// ageFences spares the minutes that the daemon waits before it looks for a fence's pods.
func ageFences(t *testing.T, ns string) {
	t.Helper()
	record := getNamespace(t, ns).Annotations["hedgerow.dev/applied"]
	annotate(t, ns, "hedgerow.dev/applied="+regexp.MustCompile(`"since":"\d+`).ReplaceAllString(record, `"since":"2000`))
}

func TestPodsAreReadForAnEmptyFenceOnceAResyncAndNotForARepair(t *testing.T) {
	serial(t)
	stack := unique("events")
	setConfig(t, kafkaStack, stack, "name=kafka")
	ns := newNamespace(t, messagingIs+stack)
	waitReady(t, ns)
	restartDaemon(t) // Its next resync is then far off.
	settle(t)

	mark := cluster.Audit.Mark()
	reads := func() harness.Requests { return cluster.RequestsSince(t, mark).In(ns).Resource("pods") }
	ageFences(t, ns)
	cluster.Eventually(t, func() error { return same(1, len(reads())) })
	fence := ownedPolicies(t, ns)[0].Name
	deletePolicy(t, ns, fence)
	waitEvent(t, ns, "DriftRepaired", fence)
	settle(t)
	if all := reads(); len(all) != 1 || !strings.HasSuffix(all[0].URI, "?resourceVersion=0") {
		t.Errorf("want one read of pods, which the API server may answer from its cache; got %v", all)
	}

	restartDaemon(t, "--resync", "1s")
	cluster.Eventually(t, func() error { return same(true, len(reads()) > 1) })
	createPod(t, ns, "kafka-0", "app=kafka")
	waitWarning(t, ns, "FenceEmpty")
}

func TestFenceThatMissesItsBrokerIsAWarning(t *testing.T) {
	t.Parallel()
	stack, ns := unique("events"), newNamespace(t)
	setConfig(t, kafkaStack, stack, "name=kafka")
	createPod(t, ns, "kafka-0", "app=kafka")
	cli(t, "plan --label "+ns+":"+messagingIs+stack+" "+ns, 1, "FenceEmpty", "name=kafka")
	label(t, ns, messagingIs+stack)
	waitReady(t, ns)
	cli(t, "status --wait "+ns, 0, "FenceEmpty")
	harness.Must(t, same("", cluster.Condition(t, ns, warningCondition).Reason))

	ageFences(t, ns)
	waitWarning(t, ns, "FenceEmpty", "broker kafka", "name=kafka")

	createPod(t, ns, "kafka-1", "name=kafka")
	label(t, ns, "spares=the-poll")
	waitNoCondition(t, ns, warningCondition)
}

func TestThreeBrokersWithZooKeeperAndWithKRaft(t *testing.T) {
	t.Parallel()
	stack, monitoring := unique("events"), newNamespace(t)
	setConfig(t, `
messaging:
  %s:
    brokers:
      - {name: zookeeper, preset: zookeeper, podSelector: name=zookeeper, clients: [{podSelector: name=kafka}]}
      - name: kafka
        preset: kafka
        podSelector: name in (kafka,kraft-controller)
        clients: [{podSelector: app=orders}, {namespace: %s, ports: [9404]}]
`, stack, monitoring)
	ns := newNamespace(t, messagingIs+stack, tenantIs+unique("acme"))
	waitReady(t, ns)

	member := func(name string, ordinal int) reach.Endpoint {
		return podIn(ns, "name="+name, fmt.Sprintf("statefulset.kubernetes.io/pod-name=%s-%d", name, ordinal))
	}
	for i := range 3 {
		kafka, zookeeper, controller := member("kafka", i), member("zookeeper", i), member("kraft-controller", i)
		flows := []flow{
			allowedOnly(podIn(ns, "app=orders"), kafka, "9092"), denied(podIn(ns, "app=orders"), zookeeper),
			denied(podIn(ns, "app=orders"), controller, "9093"), allowedOnly(podIn(monitoring), kafka, "9404"),
		}
		for j := range 3 {
			flows = append(flows,
				allowed(member("zookeeper", j), zookeeper, "2888", "3888"), allowedOnly(member("kafka", j), zookeeper, "2181"),
				allowed(member("kraft-controller", j), controller, "9093"), allowed(member("kafka", j), controller, "9093"),
				allowed(member("kafka", j), kafka, "9092", "9094"))
		}
		wantReachNow(t, flows...)
	}
}

// newAmbientHome returns a tenant's namespace in an ambient mesh, with a stack that has these further keys and clients.
func newAmbientHome(t *testing.T, keys, clients string) (ns, mesh string) {
	t.Helper()
	mesh, stack := unique("mesh"), unique("events")
	setConfig(t, `
meshes: {%s: {namespace: %s, mode: ambient}}
messaging: {%s: {brokers: [{name: kafka, preset: kafka, podSelector: name=kafka, clients: [%s]}], %s}}`,
		mesh, newNamespace(t), stack, clients, keys)
	ns = newNamespace(t, tenantIs+unique("acme"), meshIs+mesh, messagingIs+stack)
	waitReady(t, ns)
	return ns, mesh
}

func TestAmbientFenceAdmitsProbesAndTheTunnelFromItsPeers(t *testing.T) {
	t.Parallel()
	ns, mesh := newAmbientHome(t, "untrusted: user-code", "{podSelector: app=orders}")
	member, client := newNamespace(t, meshIs+mesh), newNamespace(t, tenantIs+unique("globex"), clientOf(ns))
	waitReady(t, member, client)
	waitWarning(t, ns, "PortsNotEnforced")
	broker, probe := brokerIn(ns), hostAt("169.254.7.127")
	wantReach(t,
		allowed(probe, broker, "9092", "8080"), allowed(hostAt("fd16:9254:7127:1337:ffff:ffff:ffff:ffff"), broker, "8080"),
		allowed(broker, broker, "15008"), allowedOnly(podIn(ns, "app=orders"), broker, "9092", "15008"),
		allowedOnly(podIn(client), broker, "9092", "15008"), denied(podIn(client), podIn(ns, "app=web")),
		denied(podIn(ns, "app=web"), broker), denied(podIn(ns, "app=orders", "user-code=x"), broker),
		denied(podIn(member), broker), denied(hostAt(publicIPv4), broker))

	label(t, ns, "hedgerow.dev/mesh-")
	wantReach(t, denied(probe, broker),
		allowedOnly(podIn(ns, "app=orders"), broker, "9092"), allowedOnly(podIn(client), broker, "9092"))
	waitNoCondition(t, ns, warningCondition)
}

func TestAmbientTunnelIsNeverOpenToEveryone(t *testing.T) {
	t.Parallel()
	for _, keys := range []string{"restart: false", "untrusted: user-code"} {
		t.Run(keys, func(t *testing.T) {
			t.Parallel()
			ns, _ := newAmbientHome(t, keys, "{any: true, ports: [9404]}")
			wantReachNow(t, allowedOnly(podIn("default"), brokerIn(ns), "9404"))
		})
	}
}
