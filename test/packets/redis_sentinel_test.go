//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Each member runs a server and a Sentinel. They talk to each other on the client ports.
const redisSentinelServer = `
cat >sentinel.conf <<END
protected-mode no
sentinel monitor main $IP_0 6379 2
sentinel down-after-milliseconds main 1000
sentinel failover-timeout main 3000
END
[ $ID = 0 ] || follow="--replicaof $IP_0 6379"
redis-server --protected-mode no --repl-diskless-sync-delay 0 $follow &
# A Sentinel that starts before the replicas learns of them only 10 seconds later.
until redis-cli -h $IP_0 info replication | grep -q connected_slaves:2; do sleep 0.1; done
exec redis-sentinel sentinel.conf`

// findMaster is the script with which a client asks a member's Sentinel for the master's address.
const findMaster = "redis-cli -h %s -p 26379 sentinel get-master-addr-by-name main | head -n 1"

func redisSentinel() broker {
	return broker{
		preset: "redis", packages: "redis-server redis-sentinel grep", members: 3, clientPorts: "6379 26379",
		idlePorts: "16379", server: redisSentinelServer,
		leader: func(ctx context.Context, s *stack) (*brokerPod, error) {
			for _, member := range s.living {
				state, err := s.client.run(ctx, "redis-cli -h %s -p 26379 info sentinel", member)
				if err := errors.Join(err, holds(state, "slaves=2,sentinels=3", 1)); err != nil {
					return nil, err
				}
			}
			address, err := s.client.run(ctx, findMaster, s.living[0])
			if err != nil {
				return nil, err
			}
			return s.member(strings.TrimSpace(address))
		},
		// WAIT returns how many replicas have the message.
		publish: func(ctx context.Context, s *stack, topic, message string) error {
			output, err := s.client.run(ctx, `printf 'set %s %s\nwait %d 1000\n' | redis-cli -h $(`+findMaster+`)`,
				topic, message, len(s.living)-1, s.living[0])
			return errors.Join(err, holds(output, fmt.Sprint("OK\n", len(s.living)-1), 1))
		},
		read: func(ctx context.Context, s *stack, topic string) (string, error) {
			return s.client.run(ctx, "redis-cli -h $("+findMaster+") get %s", s.living[0], topic)
		},
	}
}
