//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"strings"
)

const zooKeeperJava = "/usr/lib/jvm/default-java/bin/java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC " +
	"-cp /usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar org.apache.zookeeper."

// ZooKeeper has no default ports. These are the ones in its manual and in Debian's example.
const zooKeeperServer = `
echo $ID >myid
cat >zoo.cfg <<END
dataDir=/tmp
initLimit=10
syncLimit=5
clientPort=2181
server.0=broker-0:2888:3888
server.1=broker-1:2888:3888
server.2=broker-2:2888:3888
END
exec ` + zooKeeperJava + "server.quorum.QuorumPeerMain zoo.cfg"

func zooKeeper() broker {
	const client = zooKeeperJava + "ZooKeeperMain -server broker-0,broker-1,broker-2 "
	return broker{
		preset: "zookeeper", packages: "zookeeper socat", members: 3, clientPorts: "2181", memberPorts: "2888 3888",
		server: zooKeeperServer,
		leader: func(ctx context.Context, s *stack) (*brokerPod, error) {
			leader := ""
			for _, member := range s.living {
				// A server has a mode only while it is in a quorum.
				state, err := s.client.run(ctx, "echo srvr | socat -t 5 - TCP:%s:2181,shut-none", member)
				if err := errors.Join(err, holds(state, "Mode: ", 1)); err != nil {
					return nil, err
				}
				if strings.Contains(state, "Mode: leader") {
					leader = member.Name
				}
			}
			return s.member(leader)
		},
		// The node exists already if the answer to an earlier attempt was lost.
		publish: func(ctx context.Context, s *stack, topic, message string) error {
			_, err := s.client.run(ctx, client+"create /%[1]s %[2]s || "+client+"set /%[1]s %[2]s", topic, message)
			return err
		},
		read: func(ctx context.Context, s *stack, topic string) (string, error) {
			return s.client.run(ctx, client+"get /%s", topic)
		},
	}
}
