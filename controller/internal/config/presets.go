package config

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hedgerow.dev/hedgerow/controller/internal/selector"
)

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

// rabbitMQOperators admits the cluster and topology operators to the management API. That asks only for a password,
// so they are admitted from their usual namespace alone.
func rabbitMQOperators() []Rule {
	operators := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: namespacesNamed("rabbitmq-system"),
		PodSelector: canonical(
			selector.In("app.kubernetes.io/component", "rabbitmq-operator", "messaging-topology-operator")),
	}
	return []Rule{{Peers: []networkingv1.NetworkPolicyPeer{operators}, Ports: tcp(15672, 15671)}}
}

// strimziClients admits the cluster operator from any namespace, as Strimzi's own policy does: where it runs is not
// known, and these ports ask for its certificate.
func strimziClients() []Rule {
	operator := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{},
		PodSelector:       canonical(selector.In("strimzi.io/kind", "cluster-operator")),
	}
	helpers := networkingv1.NetworkPolicyPeer{PodSelector: canonical(
		selector.In("strimzi.io/kind", "Kafka"),
		selector.In("app.kubernetes.io/name", "entity-operator", "kafka-exporter", "cruise-control"),
	)}
	return []Rule{
		{Peers: []networkingv1.NetworkPolicyPeer{operator}, Ports: tcp(9090, 9091, 8443)},
		{Peers: []networkingv1.NetworkPolicyPeer{helpers}, Ports: tcp(9091)},
	}
}
