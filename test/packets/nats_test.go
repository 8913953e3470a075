//go:build packets && linux

package packets

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// NATS has no default port for routes. 6222 is the one in its manual and its chart.
const natsServer = `exec nats-server --name broker-$ID --jetstream --store_dir . --cluster_name main \
	--cluster nats://0.0.0.0:6222 --routes nats://broker-0:6222,nats://broker-1:6222,nats://broker-2:6222`

// natsReply has the fields of JetStream's replies that the test reads.
type natsReply struct {
	Error   *struct{ Description string }
	Message struct{ Data []byte }
	Cluster struct {
		Leader   string
		Replicas []struct{ Current bool }
	}
}

func nats() broker {
	return broker{
		preset: "nats", packages: "nats-server", members: 3, clientPorts: "4222", memberPorts: "6222",
		server: natsServer,
		leader: natsLeader,
		publish: func(ctx context.Context, s *stack, topic, message string) error {
			_, err := natsRequest(ctx, s, "events."+topic, message)
			return err
		},
		read: func(ctx context.Context, s *stack, topic string) (string, error) {
			reply, err := natsRequest(ctx, s, "$JS.API.STREAM.MSG.GET.events", `{"last_by_subj": "events.`+topic+`"}`)
			return string(reply.Message.Data), err
		},
	}
}

// natsLeader returns the leader of a stream with three replicas, which it creates if need be.
func natsLeader(ctx context.Context, s *stack) (*brokerPod, error) {
	reply, err := natsRequest(ctx, s, "$JS.API.STREAM.INFO.events", "")
	if err != nil {
		const stream = `{"name": "events", "subjects": ["events.*"], "num_replicas": 3}`
		_, createErr := natsRequest(ctx, s, "$JS.API.STREAM.CREATE.events", stream)
		return nil, errors.Join(err, createErr)
	}
	current := 1
	for _, replica := range reply.Cluster.Replicas {
		if replica.Current {
			current++
		}
	}
	if current < len(s.living) {
		return nil, fmt.Errorf("only %d members have the stream", current)
	}
	return s.member(reply.Cluster.Leader)
}

// natsRequest speaks the wire protocol from the client's pod, since Debian has no command for it.
func natsRequest(ctx context.Context, s *stack, subject, body string) (reply natsReply, err error) {
	conn, err := s.client.dial(ctx, "tcp", net.JoinHostPort(s.living[0].ip(), "4222"))
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	// A request gets no reply during an election.
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return reply, err
	}
	const request = "CONNECT {\"verbose\": false}\r\nSUB inbox 1\r\nPUB %s inbox %d\r\n%s\r\n"
	if _, err := fmt.Fprintf(conn, request, subject, len(body), body); err != nil {
		return reply, err
	}
	lines := bufio.NewScanner(conn)
	for lines.Scan() {
		if strings.HasPrefix(lines.Text(), "MSG ") && lines.Scan() {
			if err := json.Unmarshal(lines.Bytes(), &reply); err != nil || reply.Error == nil {
				return reply, err
			}
			return reply, fmt.Errorf("%s: %s", subject, reply.Error.Description)
		}
	}
	return reply, errors.Join(fmt.Errorf("%s had no reply", subject), lines.Err())
}
