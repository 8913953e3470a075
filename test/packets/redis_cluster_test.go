//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Redis Cluster is what uses the preset's member port. Three masters share the slots, and broker-3 is the replica of
// broker-0. The keys' hash tag, {b}, is in a slot of broker-0.
const redisClusterServer = `
redis-server --protected-mode no --cluster-enabled yes --cluster-node-timeout 2000 --repl-diskless-sync-delay 0 \
	--repl-ping-replica-period 1 &
until redis-cli ping && redis-cli -h $IP_0 ping; do sleep 0.1; done
case $ID in
0) redis-cli cluster addslotsrange 0 5460 ;;
1) redis-cli cluster addslotsrange 5461 10922 ;;
2) redis-cli cluster addslotsrange 10923 16383 ;;
esac
[ $ID = 0 ] || redis-cli cluster meet $IP_0 6379
[ $ID != 3 ] || until redis-cli -e cluster replicate $(redis-cli -h $IP_0 cluster myid); do sleep 0.1; done
wait`

func redisCluster() broker {
	return broker{
		preset: "redis", packages: "redis-server", members: 4, clientPorts: "6379", memberPorts: "16379",
		server: redisClusterServer,
		leader: func(ctx context.Context, s *stack) (*brokerPod, error) {
			var slots []string
			for _, member := range s.living {
				// Each range of slots is printed as its two ends, its master, and any replica that is in step.
				state, err := s.client.run(ctx, "redis-cli -h %[1]s cluster slots; redis-cli -h %[1]s cluster info", member)
				err = errors.Join(err, holds(state, "cluster_state:ok", 1), holds(state, "\n6379\n", len(s.living)))
				if err != nil {
					return nil, err
				}
				slots = strings.Fields(state)
			}
			return s.member(slots[2])
		},
		// WAIT returns how many replicas have the message.
		publish: func(ctx context.Context, s *stack, topic, message string) error {
			replicas := len(s.living) - 3
			output, err := s.client.run(ctx, `printf 'set {b}%s %s\nwait %d 1000\n' | redis-cli -c -h broker-1`,
				topic, message, replicas)
			return errors.Join(err, holds(output, fmt.Sprint("OK\n", replicas), 1))
		},
		read: func(ctx context.Context, s *stack, topic string) (string, error) {
			return s.client.run(ctx, "redis-cli -c -h broker-2 get {b}%s", topic)
		},
	}
}
