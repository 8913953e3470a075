//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"regexp"
)

// Debian's commands in /usr/sbin switch to a user that only an installation creates.
const rabbitMQServer = `
echo secret >.erlang.cookie
chmod 600 .erlang.cookie
echo '[rabbitmq_stream].' >plugins
cat >rabbitmq.conf <<END
loopback_users = none
cluster_formation.peer_discovery_backend = classic_config
cluster_formation.classic_config.nodes.0 = rabbit@broker-0
cluster_formation.classic_config.nodes.1 = rabbit@broker-1
cluster_formation.classic_config.nodes.2 = rabbit@broker-2
END
export RABBITMQ_CONFIG_FILE=/tmp/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=/tmp/plugins
export RABBITMQ_MNESIA_BASE=/tmp/data RABBITMQ_LOG_BASE=/tmp RABBITMQ_LOGS=-
exec /usr/lib/rabbitmq/bin/rabbitmq-server`

// rabbitMQClient takes a member and some Python. The queue is a stream, since that replicates over ports of its own,
// and a message is confirmed only when most replicas have it.
const rabbitMQClient = `python3 - <<END
import pika
channel = pika.BlockingConnection(pika.ConnectionParameters("%s")).channel()
channel.queue_declare("events", durable=True, arguments={"x-queue-type": "stream"})
%s
END`

const rabbitMQRead = `channel.basic_qos(prefetch_count=100)
for _, _, body in channel.consume("events", arguments={"x-stream-offset": "first"}, inactivity_timeout=1):
    if body is None: break
    print(body)`

func rabbitMQ() broker {
	return broker{
		preset: "rabbitmq", packages: "rabbitmq-server python3-pika grep sed socat", members: 3,
		clientPorts: "5672 5552", memberPorts: "4369 25672",
		idlePorts: "6500 35682", // The last of the ranges for streams and for the commands.
		server:    rabbitMQServer,
		leader:    rabbitMQLeader,
		publish: func(ctx context.Context, s *stack, _, message string) error {
			_, err := s.client.run(ctx, rabbitMQClient, s.living[0],
				`channel.confirm_delivery(); channel.basic_publish("", "events", "`+message+`")`)
			return err
		},
		read: func(ctx context.Context, s *stack, _ string) (string, error) {
			return s.client.run(ctx, rabbitMQClient, s.living[1], rabbitMQRead)
		},
	}
}

// rabbitMQLeader returns the stream's writer. It runs RabbitMQ's commands on one member against another.
func rabbitMQLeader(ctx context.Context, s *stack) (*brokerPod, error) {
	// The commands are slow to start, so they wait for the servers.
	for _, member := range s.living {
		if _, err := s.client.run(ctx, "socat /dev/null TCP:%s:5672", member); err != nil {
			return nil, err
		}
	}
	if _, err := s.client.run(ctx, rabbitMQClient, s.living[0], ""); err != nil {
		return nil, err
	}
	status, err := s.living[0].run(ctx,
		"/usr/lib/rabbitmq/bin/rabbitmq-streams --node rabbit@%s stream_status events --formatter csv", s.living[1])
	if err := errors.Join(err, holds(status, `"writer"`, 1), holds(status, `"replica"`, len(s.living)-1)); err != nil {
		return nil, err
	}
	writer := regexp.MustCompile(`"writer","rabbit@([^"]+)"`).FindStringSubmatch(status)
	if writer == nil {
		return nil, errors.New(status)
	}
	return s.member(writer[1])
}
