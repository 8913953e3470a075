//go:build packets && linux

package packets

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"hedgerow.dev/hedgerow/labels"
	"hedgerow.dev/hedgerow/test/harness"
)

const (
	// brokerPatience allows for three JVMs or Erlang nodes that start at once on a busy machine.
	brokerPatience = 3 * time.Minute
	// attemptTimeout ends a client that hangs, so that another can try.
	attemptTimeout = 30 * time.Second
)

// stack is a tenant's namespace with one broker's members, a listed client, and a neighbour that is not listed.
type stack struct {
	broker
	name      string
	living    []*brokerPod
	client    *brokerPod
	neighbour *host
}

// brokerPod runs Debian's programs as a container would, with a root folder, a host name and processes of its own.
type brokerPod struct {
	*host
	// dir is its /tmp, and holds its hosts file and its server's log.
	root, dir string
	env       []string
	stop      func()
}

// newStack creates the pods. Their scripts know the members as broker-0 or $IP_0 and so on, and a member has its $ID.
func newStack(t *testing.T, b *testbed, name string, kind broker, root string) *stack {
	t.Helper()
	b.namespace(t, name, labels.Tenant+"=acme,"+labels.Messaging+"="+name)
	s := &stack{broker: kind, name: name, neighbour: b.pod(t, name, "neighbour", "app=neighbour")}
	s.client = &brokerPod{host: b.pod(t, name, "client", "app=client")}
	hosts := "127.0.0.1 localhost\n" + s.client.ip() + " client\n"
	env := []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/tmp", "LANG=C.UTF-8"}
	for i := range kind.members {
		member := &brokerPod{host: b.pod(t, name, fmt.Sprint("broker-", i), "app=broker")}
		member.env = []string{fmt.Sprint("ID=", i)}
		s.living = append(s.living, member)
		hosts += member.ip() + " " + member.Name + "\n"
		env = append(env, fmt.Sprintf("IP_%d=%s", i, member.ip()))
	}
	for _, p := range append([]*brokerPod{s.client}, s.living...) {
		p.root, p.dir, p.env = root, t.TempDir(), append(p.env, env...)
		harness.Must(t, os.WriteFile(filepath.Join(p.dir, "hosts"), []byte(hosts), 0o600))
	}
	return s
}

func (s *stack) start(t *testing.T) {
	t.Helper()
	for _, member := range s.living {
		ctx, kill := context.WithCancel(t.Context())
		cmd := member.command(ctx, "exec >log 2>&1\n"+s.server)
		cmd.Stderr = t.Output()
		exited := member.start(t, cmd)
		member.stop = func() {
			kill()
			<-exited
		}
	}
}

// kill sends SIGKILL to all of a member's processes.
func (s *stack) kill(member *brokerPod) {
	member.stop()
	s.living = slices.DeleteFunc(s.living, func(p *brokerPod) bool { return p == member })
}

// member returns the living member that some text names, by its host name or its address.
func (s *stack) member(text string) (*brokerPod, error) {
	for _, p := range s.living {
		if text == p.Name || text == p.ip() {
			return p, nil
		}
	}
	return nil, fmt.Errorf("%q is no living member", text)
}

// eventually ends the test, with the end of each server's log, unless an attempt succeeds in time.
func (s *stack) eventually(t *testing.T, what string, attempt func(context.Context) error) {
	t.Helper()
	err := harness.Poll(t.Context(), brokerPatience, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
		return attempt(ctx)
	})
	if err == nil {
		return
	}
	for _, member := range s.living {
		tail, _ := member.run(t.Context(), "tail -n 15 log") // A failure is in the output.
		t.Logf("The log of %s ends:\n%s", member, tail)
	}
	t.Fatalf("%s: %v", what, err)
}

func (p *brokerPod) ip() string { return p.IPs[0].String() }

func (p *brokerPod) command(ctx context.Context, script string) *exec.Cmd {
	const enter = `echo "$2" >/proc/sys/kernel/hostname
		mount -n -t proc proc "$0/proc"
		mount -n --rbind /dev "$0/dev"
		mount -n --bind "$1" "$0/tmp"
		mount -n --bind "$1/hosts" "$0/etc/hosts"
		exec chroot "$0" sh -ec "cd /tmp; $3"`
	cmd := exec.CommandContext(ctx, "sh", "-ec", enter, p.root, p.dir, p.Name, script)
	cmd.Env, cmd.SysProcAttr = p.env, contained()
	return cmd
}

// run runs a shell script in the pod, and returns all that it printed.
func (p *brokerPod) run(ctx context.Context, format string, args ...any) (string, error) {
	script := fmt.Sprintf(format, args...)
	var output strings.Builder
	cmd := p.command(ctx, script)
	cmd.Stdout, cmd.Stderr = &output, &output
	err := p.inside(cmd.Start)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return output.String(), fmt.Errorf("%s ran %s: %w: %s", p, script, err, &output)
	}
	return output.String(), nil
}
