//go:build packets && linux

package packets

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
	"hedgerow.dev/hedgerow/test/internal/tools"
)

var brokerNames = flag.String("brokers", "", "the brokers that TestBrokers runs, separated by spaces, or all")

// broker says how to run and use a cluster of real servers.
type broker struct {
	preset string
	// packages are Debian's.
	packages string
	members  int
	// The ports are those on which the servers listen. They are written from the servers' manuals, not from the preset.
	clientPorts, memberPorts string
	// idlePorts are member ports on which the servers listen briefly or not at all, so that the test listens itself.
	idlePorts string
	// server is the shell script that each member runs.
	server string
	// leader fails until the living members have formed a cluster. It returns the one whose loss forces a failover.
	leader func(context.Context, *stack) (*brokerPod, error)
	// publish and read run in the client's pod. What read returns must hold the message that was published to a topic.
	publish func(ctx context.Context, s *stack, topic, message string) error
	read    func(ctx context.Context, s *stack, topic string) (string, error)
}

// chosenBrokers returns those that the flag names, and the root folder that holds their programs.
func chosenBrokers(ctx context.Context) (chosen map[string]broker, root string, err error) {
	all := map[string]broker{
		"mosquitto": mosquitto(), "nats": nats(), "rabbitmq": rabbitMQ(), "redis-cluster": redisCluster(),
		"redis-sentinel": redisSentinel(), "zookeeper": zooKeeper(),
	}
	known := slices.Sorted(maps.Keys(all))
	names := strings.Fields(*brokerNames)
	if *brokerNames == "all" {
		names = known
	}
	if len(names) == 0 {
		return nil, "", nil
	}
	chosen = map[string]broker{}
	var packages []string
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, "", fmt.Errorf("unknown broker %q: choose from %s", name, strings.Join(known, ", "))
		}
		chosen[name] = all[name]
		packages = append(packages, strings.Fields(all[name].packages)...)
	}
	root, err = tools.Debian(ctx, packages, os.Stderr)
	return chosen, root, err
}

// stackConfig takes a stack's name and a preset. It names no port.
const stackConfig = `
  %s:
    brokers: [{name: broker, preset: %s, podSelector: app=broker, clients: [{podSelector: app=client}]}]`

func TestBrokers(t *testing.T) {
	chosen, root, err := chosenBrokers(t.Context())
	harness.Must(t, err)
	if len(chosen) == 0 {
		t.Skip("no broker is chosen: run `make test-brokers`")
	}
	b := newTestbed(t)
	config := "version: 1\nmessaging:"
	var stacks []*stack
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		stacks = append(stacks, newStack(t, b, name, chosen[name], root))
		config += fmt.Sprintf(stackConfig, name, chosen[name].preset)
	}
	b.startDaemon(t)
	b.configure(t, config)
	b.waitReady(t, "--selector", labels.Tenant)
	// No server starts before this, so every connection is judged.
	b.startEnforcer(t)

	for _, s := range stacks {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.start(t)
			leader := s.waitForLeader(t)
			s.wantPublished(t, "before")
			s.wantFence(t)

			s.kill(leader)
			t.Logf("%s was killed, and %s took over", leader, s.waitForLeader(t))
			s.wantPublished(t, "after")
			s.wantRead(t, "before")
		})
	}
}

func (s *stack) waitForLeader(t *testing.T) (leader *brokerPod) {
	t.Helper()
	s.eventually(t, fmt.Sprintf("form a cluster of %d", len(s.living)), func(ctx context.Context) (err error) {
		leader, err = s.leader(ctx, s)
		return err
	})
	return leader
}

func messageFor(topic string) string { return "sent-" + topic }

func (s *stack) wantPublished(t *testing.T, topic string) {
	t.Helper()
	s.eventually(t, "publish to "+topic, func(ctx context.Context) error {
		return s.publish(ctx, s, topic, messageFor(topic))
	})
	s.wantRead(t, topic)
}

func (s *stack) wantRead(t *testing.T, topic string) {
	t.Helper()
	s.eventually(t, "read "+topic, func(ctx context.Context) error {
		output, err := s.read(ctx, s, topic)
		return errors.Join(err, holds(output, messageFor(topic), 1))
	})
}

// holds fails unless a program's output has some text at least so many times.
func holds(output, text string, times int) error {
	if got := strings.Count(output, text); got < times {
		return fmt.Errorf("got %q %d times, want %d, in: %s", text, got, times, output)
	}
	return nil
}

// wantFence checks that the neighbour reaches no port of the servers, and the client no member port.
func (s *stack) wantFence(t *testing.T) {
	t.Helper()
	// The walls let the neighbour call other pods, so it is the fence that stops it.
	ordinary := parsePorts(t, "80")
	s.client.serve(t, ordinary...)
	harness.Must(t, probesBetween(s.neighbour, s.client.host, ordinary...)[0].connect(harness.Patience))

	for _, port := range parsePorts(t, s.clientPorts) {
		s.wantRefused(t, port, s.neighbour, func(int) *host { return s.client.host })
	}
	nextMember := func(i int) *host { return s.living[(i+1)%len(s.living)].host }
	for _, member := range s.living {
		member.serve(t, parsePorts(t, s.idlePorts)...)
	}
	for _, port := range parsePorts(t, s.memberPorts+" "+s.idlePorts) {
		s.wantRefused(t, port, s.neighbour, nextMember)
		s.wantRefused(t, port, s.client.host, nextMember)
	}
}

// wantRefused calls a port of each member, from the stranger and then from a host that is admitted. The enforcer works
// in order, so the second call's outcome shows that it has judged the first. Some ports are open only on a leader, so
// one member that accepts the second call is enough.
func (s *stack) wantRefused(t *testing.T, port reach.Port, stranger *host, admitted func(member int) *host) {
	t.Helper()
	var failures []error
	for i, member := range s.living {
		refused, err := stranger.call(member.IPs[0], port)
		harness.Must(t, err)
		accepted, err := admitted(i).call(member.IPs[0], port)
		harness.Must(t, err)
		if err := handshake(accepted, harness.Patience); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the fence drops the call from %s to %s on %s", admitted(i), member, port)
		} else if err != nil {
			failures = append(failures, fmt.Errorf("%s to %s: %w", admitted(i), member, err))
		}
		if err := handshake(refused, grace); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s reached %s on %s (error: %v), but the fence must drop that call", stranger, member, port, err)
		}
	}
	if len(failures) == len(s.living) {
		t.Errorf("no member accepts a connection on %s: %v", port, errors.Join(failures...))
	}
}

// handshake waits until a call is accepted, which is when a write goes through, and closes the socket.
func handshake(socket *os.File, timeout time.Duration) error {
	defer socket.Close()
	if err := socket.SetWriteDeadline(time.Now().Add(timeout)); err != nil {
		return err
	}
	_, err := socket.WriteString("\n")
	return err
}
