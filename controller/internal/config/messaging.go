package config

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

// maxBrokers bounds a stack, whose brokers are compared in pairs.
const maxBrokers = 32

func readStack(v value, presets map[string]brokerPreset) *Stack {
	o := v.object("untrusted", "restart", "restartToken", "workloads", "tolerate", "brokers")
	s := &Stack{
		Untrusted: o.get("untrusted").name(labelKey()),
		Restart:   o.get("restart").boolean(false),
		RestartToken: o.get("restartToken").name(syntax{"token", "one line of at most 253 characters",
			func(s string) bool { return s == "" || len(s) <= 253 && subjectName("").valid(s) }}),
		Workloads: o.get("workloads").name(objectName("ConfigMap name")),
		Tolerate:  o.get("tolerate").patterns(namePattern()),
	}
	items := o.require("brokers", "list at least one").nonEmptyItems("list at least one broker, or remove the stack")
	if len(items) > maxBrokers {
		o.get("brokers").fail("has %d brokers, and at most %d are allowed; split the stack", len(items), maxBrokers)
		return s
	}
	for _, item := range items {
		entry := item.object("name", "preset", "podSelector", "clientPorts", "memberPorts", "remoteClients", "clients")
		b := readBroker(entry, presets)
		s.checkBroker(entry, b)
		s.Brokers = append(s.Brokers, b)
	}
	return s
}

// checkBroker compares b with the stack's earlier brokers.
func (s *Stack) checkBroker(o object, b Broker) {
	if b.Name != "" && slices.ContainsFunc(s.Brokers, func(other Broker) bool { return other.Name == b.Name }) {
		o.get("name").fail("%s is the name of an earlier broker; give each broker a different name", quoted(b.Name))
	}
	if b.Pods.Key == "" {
		return
	}
	if b.Pods.Key == s.Untrusted {
		o.get("podSelector").fail("uses the stack's untrusted key, so the broker's pods could not reach each other; " +
			"select them by another label")
	}
	for _, other := range s.Brokers {
		if other.Pods.Key == b.Pods.Key && selector.Overlap(*canonical(other.Pods), *canonical(b.Pods)) {
			o.get("podSelector").fail("also selects pods of broker %s, which would then accept the clients of both; "+
				"give the brokers different label values", quoted(other.Name))
			return
		}
	}
}

func readBroker(o object, presets map[string]brokerPreset) Broker {
	b := Broker{
		Name:   o.require("name", "give the broker a name").name(dnsLabel("broker name")),
		Preset: oneOf(o.get("preset"), "", slices.Sorted(maps.Keys(presets))...),
		Pods:   readBrokerPods(o.require("podSelector", "name the label of the broker's pods, such as app=kafka")),
	}
	preset := presets[b.Preset]
	if !o.get("preset").present() {
		o.require("clientPorts", "list them, or name a preset")
	}
	b.ClientPorts = o.get("clientPorts").portsOr(preset.clientPorts)
	b.MemberPorts = preset.memberPorts
	if v := o.get("memberPorts"); v.present() {
		b.MemberPorts = readPorts(v.nonNullList().items())
	}
	switch v := o.get("remoteClients"); {
	case v.isKeyword("none"), !v.present() && preset.local:
	case v.isKeyword("all"), !v.present():
		b.RemoteClients = &metav1.LabelSelector{}
	default:
		b.RemoteClients = v.selector()
	}
	b.Clients = slices.Clone(preset.clients)
	for _, r := range o.get("clients").rules(ruleKind{ports: b.ClientPorts}) {
		// Print writes the preset's clients out, and reading that back must not double them.
		if !slices.ContainsFunc(preset.clients, func(given Rule) bool { return reflect.DeepEqual(given, r) }) {
			b.Clients = append(b.Clients, r)
		}
	}
	return b
}

func readBrokerPods(v value) requirement {
	sel := v.selector()
	if sel == nil {
		return requirement{}
	}
	all := selector.Requirements(*sel)
	if len(all) != 1 || all[0].Operator != metav1.LabelSelectorOpIn && all[0].Operator != metav1.LabelSelectorOpExists {
		v.fail("must name exactly one label, because other policies exclude the broker's pods by negating it; " +
			`write key=value, "key in (a,b)" or key`)
		return requirement{}
	}
	return all[0]
}

// brokerPreset holds a broker's usual ports. Admin and metrics ports are never client ports.
type brokerPreset struct {
	clientPorts, memberPorts ports
	clients                  []Rule
	local                    bool // remoteClients defaults to none
}

func brokerPresets() map[string]brokerPreset {
	rabbitMQ := brokerPreset{
		clientPorts: tcp(5672, 5671, 5552, 5551),
		memberPorts: append(tcp(4369, 25672),
			portRange(corev1.ProtocolTCP, 6000, 6500),   // stream replication
			portRange(corev1.ProtocolTCP, 35672, 35682), // rabbitmqctl
		),
	}
	operated := rabbitMQ
	operated.clients = rabbitMQOperators()
	return map[string]brokerPreset{
		// 9093 is the KRaft controller; 9094 is where Bitnami's chart puts the listener between brokers.
		"kafka":             {clientPorts: tcp(9092), memberPorts: tcp(9093, 9094)},
		"strimzi":           {clientPorts: tcp(9092, 9093), memberPorts: tcp(9090, 9091), clients: strimziClients()},
		"confluent":         {clientPorts: tcp(9071), memberPorts: tcp(9072, 9074)},
		"redpanda":          {clientPorts: tcp(9093), memberPorts: tcp(33145, 9644)},
		"zookeeper":         {clientPorts: tcp(2181), memberPorts: tcp(2888, 3888), local: true},
		"nats":              {clientPorts: tcp(4222), memberPorts: tcp(6222)},
		"rabbitmq":          rabbitMQ,
		"rabbitmq-operator": operated,
		"redis":             {clientPorts: tcp(6379, 26379), memberPorts: tcp(16379)},
		"mosquitto":         {clientPorts: tcp(1883, 8883)},
		"pulsar": {clientPorts: tcp(6650, 6651), memberPorts: tcp(
			8080, 8443, 3181, // HTTP, and the bookies
			2181, 2888, 3888, 2281, // ZooKeeper, with TLS
			6648, 6649, // Oxia
			6750, 6751, // the function worker
		)},
	}
}

// rabbitMQOperators admits the cluster and topology operators to the management API. Only a password protects it,
// so they are admitted from their usual namespace alone.
func rabbitMQOperators() []Rule {
	operators := selector.In("app.kubernetes.io/component", "rabbitmq-operator", "messaging-topology-operator")
	return []Rule{podRule(namespacesNamed("rabbitmq-system"), canonical(operators), 15672, 15671)}
}

// strimziClients admits the cluster operator from any namespace, as Strimzi's own policy does: where it runs is not
// known, and these ports require its certificate.
func strimziClients() []Rule {
	operator := canonical(selector.In("strimzi.io/kind", "cluster-operator"))
	helpers := canonical(selector.In("strimzi.io/kind", "Kafka"),
		selector.In("app.kubernetes.io/name", "entity-operator", "kafka-exporter", "cruise-control"))
	return []Rule{podRule(&metav1.LabelSelector{}, operator, 9090, 9091, 8443), podRule(nil, helpers, 9091)}
}
