//go:build packets && linux

package packets

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"hedgerow.dev/hedgerow/controller/reach"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// batchSize keeps the packets that await a verdict well within the buffer of the enforcer's socket.
	batchSize = 64
	// grace is how long an answer may take once the enforcer is known to have judged the call.
	grace = 250 * time.Millisecond
	// shownFaults bounds the output of a run in which everything is wrong.
	shownFaults = 20
)

// probe is one attempt to connect, over one address family.
type probe struct {
	from, to            *host
	source, destination netip.Addr
	port                reach.Port
}

func (p probe) String() string {
	return fmt.Sprintf("%s (%s) to %s (%s) on %s", p.from, p.source, p.to, p.destination, p.port)
}

// probesBetween returns a probe for each port, in each family that both hosts have.
func probesBetween(from, to *host, ports ...reach.Port) []probe {
	var probes []probe
	for _, source := range from.IPs {
		for _, destination := range to.IPs {
			if source.Is4() != destination.Is4() {
				continue
			}
			for _, port := range ports {
				probes = append(probes, probe{from, to, source, destination, port})
			}
		}
	}
	return probes
}

// allowedBy gives controller/reach's answer. Each end shows only the address that the packet carries.
func (p probe) allowedBy(network *reach.Network) bool {
	from, to := p.from.Endpoint, p.to.Endpoint
	from.IPs, to.IPs = []netip.Addr{p.source}, []netip.Addr{p.destination}
	return network.Check(from, to, p.port).Allowed()
}

// answered waits for the destination's name, and closes the socket. Only silence counts as blocked: the enforcer drops,
// so a refusal or an unreachable host is a fault of the test bed.
func (p probe) answered(socket *os.File, timeout time.Duration) (bool, error) {
	defer socket.Close()
	if err := socket.SetReadDeadline(time.Now().Add(timeout)); err != nil {
		return false, err
	}
	answer := make([]byte, 64)
	switch n, err := socket.Read(answer); {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%s: %w", p, err)
	case string(answer[:n]) != p.to.Name:
		return false, fmt.Errorf("%s was answered by %q", p, answer[:n])
	}
	return true, nil
}

// connect fails unless the probe is answered in time.
func (p probe) connect(timeout time.Duration) error {
	socket, err := p.from.call(p.destination, p.port)
	if err != nil {
		return fmt.Errorf("%s: %w", p, err)
	}
	answered, err := p.answered(socket, timeout)
	if err == nil && !answered {
		return fmt.Errorf("%s must connect, but had no answer in %s", p, timeout)
	}
	return err
}

// send reports which probes connect. One is blocked only if it is silent twice, since a busy machine can delay an
// answer but never invent one.
func (b *testbed) send(t *testing.T, probes []probe) map[probe]bool {
	t.Helper()
	// Only new flows are judged, and a new socket may get the port of an old one.
	harness.Must(t, run("", "conntrack", "--flush"))
	connected := map[probe]bool{}
	for range 2 {
		silent := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool { return connected[p] })
		answers, err := b.sendOnce(silent)
		if err != nil {
			t.Fatalf("%v\nThe enforcer's log ends:\n%s", err, b.enforcer.Tail(10))
		}
		for i, p := range silent {
			connected[p] = answers[i]
		}
	}
	return connected
}

// sendOnce follows each batch with the control probe, which must connect. The enforcer works in order, so that shows
// both that it is alive and that it has judged the batch. The waits for answers overlap the later batches.
func (b *testbed) sendOnce(probes []probe) ([]bool, error) {
	answers := make([]bool, len(probes))
	var waits errgroup.Group
	for first := 0; first < len(probes); first += batchSize {
		batch := probes[first:min(first+batchSize, len(probes))]
		sockets := make([]*os.File, len(batch))
		for i, p := range batch {
			var err error
			if sockets[i], err = p.from.call(p.destination, p.port); err != nil {
				return nil, fmt.Errorf("%s: %w", p, err)
			}
		}
		if err := b.control.connect(harness.Patience); err != nil {
			return nil, err
		}
		for i, p := range batch {
			waits.Go(func() (err error) {
				answers[first+i], err = p.answered(sockets[i], grace)
				return err
			})
		}
	}
	return answers, waits.Wait()
}

// wantAgreement fails if the packets did anything but what the named judge says.
func wantAgreement(t *testing.T, connected map[probe]bool, judge string, allows func(probe) bool) {
	t.Helper()
	var faults []string
	for p, got := range connected {
		if got && !allows(p) {
			faults = append(faults, fmt.Sprintf("%s connected, but %s blocks it", p, judge))
		} else if !got && allows(p) {
			faults = append(faults, fmt.Sprintf("%s was blocked, but %s allows it", p, judge))
		}
	}
	if len(faults) > 0 {
		slices.Sort(faults)
		t.Errorf("%d of %d probes disagree with %s. The first:\n%s", len(faults), len(connected), judge,
			strings.Join(faults[:min(len(faults), shownFaults)], "\n"))
	}
}

// tally counts outcomes.
type tally map[outcome]int

type outcome struct {
	protocol  corev1.Protocol
	ipVersion int
	connected bool
}

func (c tally) add(connected map[probe]bool) {
	for p, got := range connected {
		version := 6
		if p.source.Is4() {
			version = 4
		}
		c[outcome{p.port.Protocol, version, got}]++
	}
}

// report logs the counts, and fails if a protocol or family was never allowed or never blocked.
func (c tally) report(t *testing.T) {
	t.Helper()
	var allAllowed, allBlocked int
	for _, protocol := range []corev1.Protocol{corev1.ProtocolTCP, corev1.ProtocolUDP} {
		for _, version := range []int{4, 6} {
			allowed, blocked := c[outcome{protocol, version, true}], c[outcome{protocol, version, false}]
			t.Logf("%s over IPv%d: %d allowed, %d blocked", protocol, version, allowed, blocked)
			if allowed == 0 || blocked == 0 {
				t.Errorf("%s over IPv%d must be seen both allowed and blocked", protocol, version)
			}
			allAllowed, allBlocked = allAllowed+allowed, allBlocked+blocked
		}
	}
	t.Logf("%d probes: %d allowed, %d blocked", allAllowed+allBlocked, allAllowed, allBlocked)
}

// parsePorts reads a list such as "443 53/UDP".
func parsePorts(t *testing.T, list string) []reach.Port {
	t.Helper()
	var ports []reach.Port
	for text := range strings.FieldsSeq(list) {
		port, err := reach.ParsePort(text)
		harness.Must(t, err)
		ports = append(ports, port)
	}
	return ports
}
