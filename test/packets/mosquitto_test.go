//go:build packets && linux

package packets

import (
	"context"
	"errors"
)

// Mosquitto has no clustering. The nearest thing is a bridge: broker-2 forwards every message to broker-0, or to
// broker-1 when that fails. The client publishes at one end of the bridge, and reads at the other.
const mosquittoServer = `
cat >conf <<END
user root
listener 1883
allow_anonymous true
END
[ $ID != 2 ] || cat >>conf <<END
connection upstream
address broker-0:1883 broker-1:1883
topic # out 1
notification_topic bridge
restart_timeout 1
cleansession true
END
exec mosquitto -c conf`

func mosquitto() broker {
	// The bridge ends at the first living member.
	read := func(ctx context.Context, s *stack, topic string) (string, error) {
		return s.client.run(ctx, "mosquitto_sub -h %s -t %s -C 1 -W 2", s.living[0], topic)
	}
	return broker{
		preset: "mosquitto", packages: "mosquitto mosquitto-clients", members: 3, clientPorts: "1883",
		server: mosquittoServer,
		leader: func(ctx context.Context, s *stack) (*brokerPod, error) {
			connected, err := read(ctx, s, "bridge")
			return s.living[0], errors.Join(err, holds(connected, "1", 1))
		},
		publish: func(ctx context.Context, s *stack, topic, message string) error {
			_, err := s.client.run(ctx, "mosquitto_pub -h broker-2 -q 1 --retain -t %s -m %s", topic, message)
			return err
		},
		read: read,
	}
}
